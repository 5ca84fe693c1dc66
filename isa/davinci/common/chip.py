"""Chips are TOML files. One may name another as its `base` and give only what differs."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from davsim.base.documents import checked_file, read_toml
from davsim.base.errors import ArgumentError, FileError, suggest
from davsim.base.files import PathLike
from davsim.isa.davinci.common.hardware import Revision
from davsim.isa.davinci.common.parameters import Parameter, check_names, flattened

DEFAULT_CHIP = "910B3"
FORMAT_VERSION = 1
_FOLDER = Path(__file__).parents[1] / "chips"
_CORE_KINDS = {Revision.C100: ("unified",), Revision.C220: ("cube", "vector")}
_MEMORIES = ("GM", "L2", "L1", "L0A", "L0B", "L0C", "UB", "BT", "FB")
_KEYS = ("version", "name", "architecture", "clock_mhz", "cores", "memory_kib", "calibration", "sources", "timing")
_MOST_BASES = 32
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
    revision: Revision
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


def chip_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml") if not path.stem.startswith("_"))


def load_chip(name_or_path: PathLike) -> Chip:
    """A built-in chip, whatever the case of its name and with or without `Ascend`, or a user's file."""
    path = _find(os.fspath(name_or_path), Path())
    settings = _read(path, ())
    check_names(settings["timing"], _defaults()["timing"], str(path))
    return chip_from_settings(settings, str(path))


def chip_from_settings(settings: dict[str, Any], origin: str) -> Chip:
    """Another release may have stored them: a timing parameter that is absent takes its default, and any is allowed."""
    _refuse_unknown(settings, _KEYS, origin)
    settings = _merged(_defaults(), {**settings, "timing": flattened(settings.get("timing", {}), origin)})
    architectures = {revision.name.lower(): revision for revision in Revision}
    architecture = str(settings.get("architecture"))
    if architecture not in architectures:
        raise FileError(f"{origin}: give a `base` chip or an `architecture`; {suggest(architecture, architectures)}")
    revision = architectures[architecture]
    clock_mhz = settings.get("clock_mhz")
    if isinstance(clock_mhz, bool) or not isinstance(clock_mhz, int | float) or not 1 <= clock_mhz <= 1e5:
        raise FileError(f"{origin}: clock_mhz must be a number from 1 to 100,000, not {clock_mhz!r}")
    cores = _counts(settings, "cores", _CORE_KINDS[revision], range(1, 1025), origin)
    memory_kib = _counts(settings, "memory_kib", _MEMORIES, range(1 << 32), origin)
    for memory in _MEMORIES[2:]:
        if memory_kib[memory] > (largest := _LARGEST_WORKED_ON_KIB.get(memory, _LARGEST_BUFFER_KIB)):
            raise FileError(f"{origin}: memory_kib.{memory} is in KiB, and at most {largest}")
    if revision == Revision.C220 and cores["vector"] != 2 * cores["cube"]:
        raise FileError(f"{origin}: cores.vector must be twice cores.cube, since each cube core has two vector cores")
    name, calibration, sources = settings.get("name"), settings.get("calibration", "none"), settings["sources"]
    if not isinstance(name, str) or not name.strip() or min(name) < " ":
        raise FileError(f"{origin}: name must be a line of text, not {name!r}")
    if not isinstance(calibration, str) or calibration not in CALIBRATIONS:
        raise FileError(f"{origin}: unknown calibration {calibration!r}; {suggest(str(calibration), CALIBRATIONS)}")
    if not isinstance(sources, dict) or not all(isinstance(text, str) for text in sources.values()):
        raise FileError(f"{origin}: [sources] must be a table of texts")
    memory_bytes = {memory: kib * 1024 for memory, kib in memory_kib.items()}
    timing = {key: Parameter(**entry) for key, entry in settings["timing"].items()}
    return Chip(name, revision, clock_mhz, cores, memory_bytes, calibration, timing, sources, settings)


def chip_text(chip: Chip, changes: dict[str, Parameter], sources: dict[str, str]) -> str:
    """A chip file that stands alone: `chip` with these parameters changed."""
    import tomli_w

    document = {
        "version": FORMAT_VERSION,
        "name": chip.name,
        "calibration": chip.calibration,
        **{key: chip.settings[key] for key in ("architecture", "clock_mhz", "cores", "memory_kib")},
        "sources": chip.sources | sources,
        "timing": {name: parameter._asdict() for name, parameter in (chip.timing | changes).items()},
    }
    return tomli_w.dumps(document)


@cache
def _defaults() -> dict[str, Any]:
    settings = _read(_FOLDER / "_timing.toml", ())
    return {key: settings[key] for key in ("sources", "timing")}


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


def _find(name: str, folder: Path) -> Path:
    if name.lower().endswith(".toml") or os.sep in name:
        return folder / name
    wanted = name.strip().lower().removeprefix("ascend").lstrip(" -")
    for path in _FOLDER.glob("*.toml"):
        if path.stem.lower() == wanted:
            return path
    raise ArgumentError(f"unknown chip {name!r}; {suggest(wanted, chip_names())} (`davsim chips` lists them)")


def _read(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    if checked_file(path).resolve() in children:
        raise FileError(f"{path}: it is its own base")
    if len(children) > _MOST_BASES:
        raise FileError(f"{path}: more than {_MOST_BASES} bases in a chain")
    settings = read_toml(path)
    version = settings.get("version", FORMAT_VERSION)
    if type(version) is not int or version != FORMAT_VERSION:
        raise FileError(f"{path}: chip format {version!r} is not known to this davsim, which reads {FORMAT_VERSION}")
    settings["timing"] = flattened(settings.get("timing", {}), str(path))
    settings.setdefault("name", path.stem)
    base = settings.pop("base", None)
    if base is None:
        return settings
    try:
        base_path = _find(str(base), path.parent)
    except ArgumentError as error:
        raise FileError(f"{path}: base: {error}") from None
    return _merged(_read(base_path, (*children, path.resolve())), settings)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables else value
    return merged
