"""A DaVinci chip file: its settings go in, checked and with default timing, and a Chip comes out."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from davsim.base.documents import read_toml
from davsim.base.errors import FileError, suggest
from davsim.isa.davinci.common.parameters import Parameter, flattened
from davsim.isa.targets import CHIP_FORMAT_VERSION, merged

FOLDER = Path(__file__).parents[1] / "chips"
_MEMORIES = ("GM", "L2", "L1", "L0A", "L0B", "L0C", "UB", "BT", "FB")
_KEYS = ("version", "name", "architecture", "clock_mhz", "cores", "memory_kib", "calibration", "sources", "timing")
_LARGEST_BUFFER_KIB = 1 << 16
_LARGEST_WORKED_ON_KIB = {"UB": 2048, "L0A": 512, "L0B": 512, "L0C": 1024}
"""One instruction may hold a whole buffer's worth of widened lanes in its scratch memory."""
CALIBRATIONS = {
    "measured": "fitted to measurements of this chip",
    "family": "figures measured on other chips with the same cores",
    "none": "no measurement of this chip or its cores",
}


@dataclass(frozen=True, eq=False)
class Chip:
    name: str
    clock_mhz: float
    cores: dict[str, int]
    memory_bytes: dict[str, int]
    calibration: str
    """One of CALIBRATIONS."""
    timing: dict[str, Parameter]
    sources: dict[str, str]
    """What the parameters' short source names stand for."""
    settings: dict[str, Any]
    """The file's content, with its bases merged in."""


def chip_from_settings(settings: dict[str, Any], origin: str, core_kinds: tuple[str, ...]) -> Chip:
    """Another release may have stored them: a timing parameter that is absent takes its default, and any is allowed."""
    _refuse_unknown(settings, _KEYS, origin)
    settings = merged(default_settings(), {**settings, "timing": flattened(settings.get("timing", {}), origin)})
    clock_mhz = settings.get("clock_mhz")
    if isinstance(clock_mhz, bool) or not isinstance(clock_mhz, int | float) or not 1 <= clock_mhz <= 1e5:
        raise FileError(f"{origin}: clock_mhz must be a number from 1 to 100,000, not {clock_mhz!r}")
    cores = _counts(settings, "cores", core_kinds, range(1, 1025), origin)
    memory_kib = _counts(settings, "memory_kib", _MEMORIES, range(1 << 32), origin)
    for memory in _MEMORIES[2:]:
        if memory_kib[memory] > (largest := _LARGEST_WORKED_ON_KIB.get(memory, _LARGEST_BUFFER_KIB)):
            raise FileError(f"{origin}: memory_kib.{memory} is in KiB, and at most {largest}")
    name, calibration, sources = settings.get("name"), settings.get("calibration", "none"), settings["sources"]
    if not isinstance(name, str) or not name.strip() or min(name) < " ":
        raise FileError(f"{origin}: name must be a line of text, not {name!r}")
    if not isinstance(calibration, str) or calibration not in CALIBRATIONS:
        raise FileError(f"{origin}: unknown calibration {calibration!r}; {suggest(str(calibration), CALIBRATIONS)}")
    if not isinstance(sources, dict) or not all(isinstance(text, str) for text in sources.values()):
        raise FileError(f"{origin}: [sources] must be a table of texts")
    memory_bytes = {memory: kib * 1024 for memory, kib in memory_kib.items()}
    timing = {key: Parameter(**entry) for key, entry in settings["timing"].items()}
    return Chip(name, clock_mhz, cores, memory_bytes, calibration, timing, sources, settings)


def chip_text(chip: Chip, changes: dict[str, Parameter], sources: dict[str, str]) -> str:
    """A chip file that stands alone: `chip` with these parameters changed."""
    import tomli_w

    document = {
        "version": CHIP_FORMAT_VERSION,
        "name": chip.name,
        "calibration": chip.calibration,
        **{key: chip.settings[key] for key in ("architecture", "clock_mhz", "cores", "memory_kib")},
        "sources": chip.sources | sources,
        "timing": {name: parameter._asdict() for name, parameter in (chip.timing | changes).items()},
    }
    return tomli_w.dumps(document)


@cache
def default_settings() -> dict[str, Any]:
    path = FOLDER / "_timing.toml"
    settings = read_toml(path)
    return {"sources": settings["sources"], "timing": flattened(settings["timing"], str(path))}


def _counts(settings: dict[str, Any], table: str, keys: tuple[str, ...], allowed: range, origin: str) -> dict[str, int]:
    given = settings.get(table)
    if not isinstance(given, dict):
        raise FileError(f"{origin}: [{table}] must be a table with {', '.join(keys)}")
    _refuse_unknown(given, keys, f"{origin}: [{table}]")
    for key in keys:
        if type(given.get(key)) is not int or given[key] not in allowed:
            limits = f"from {allowed[0]} to {allowed[-1]}"
            raise FileError(f"{origin}: {table}.{key} must be a whole number {limits}, not {given.get(key)!r}")
    return {key: given[key] for key in keys}


def _refuse_unknown(table: dict[str, Any], keys: tuple[str, ...], origin: str) -> None:
    for key in table:
        if key not in keys:
            raise FileError(f"{origin}: unknown key {key!r}; {suggest(key, keys)}")
