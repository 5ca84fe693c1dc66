"""Chips are TOML files. One may name another as its `base` and give only what differs."""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from davsim.isa.davinci.hardware import Revision
from davsim.isa.errors import ArgumentError, FileError, suggest
from davsim.isa.files import PathLike, read_text

DEFAULT_CHIP = "910B3"
FORMAT_VERSION = 1
_FOLDER = Path(__file__).parent / "chips"
_CORE_KINDS = {Revision.C100: ("unified",), Revision.C220: ("cube", "vector")}
_MEMORIES = ("GM", "L2", "L1", "L0A", "L0B", "L0C", "UB", "BT", "FB")
_KEYS = ("version", "name", "architecture", "clock_mhz", "cores", "memory_kib", "timing")


@dataclass(frozen=True, eq=False)
class Chip:
    name: str
    revision: Revision
    clock_mhz: float
    cores: dict[str, int]
    memory_bytes: dict[str, int]
    settings: dict[str, Any]
    """The file's content, with its bases merged in."""


def chip_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml") if not path.stem.startswith("_"))


def load_chip(name_or_path: PathLike) -> Chip:
    """A built-in chip, whatever the case of its name and with or without `Ascend`, or a user's file."""
    path = _find(os.fspath(name_or_path), Path())
    return chip_from_settings(_read(path, ()), str(path))


def chip_from_settings(settings: dict[str, Any], origin: str) -> Chip:
    _refuse_unknown(settings, _KEYS, origin)
    architectures = {revision.name.lower(): revision for revision in Revision}
    architecture = str(settings.get("architecture"))
    if architecture not in architectures:
        raise FileError(f"{origin}: give a `base` chip or an `architecture`; {suggest(architecture, architectures)}")
    revision = architectures[architecture]
    clock_mhz = settings.get("clock_mhz")
    if isinstance(clock_mhz, bool) or not isinstance(clock_mhz, int | float) or not 0 < clock_mhz < 1e6:
        raise FileError(f"{origin}: clock_mhz must be a positive number, not {clock_mhz!r}")
    cores = _counts(settings, "cores", _CORE_KINDS[revision], range(1, 1025), origin)
    memory_kib = _counts(settings, "memory_kib", _MEMORIES, range(1 << 32), origin)
    memory_bytes = {name: kib * 1024 for name, kib in memory_kib.items()}
    return Chip(str(settings["name"]), revision, clock_mhz, cores, memory_bytes, settings)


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
    if path.resolve() in children:
        raise FileError(f"{path}: it is its own base")
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise FileError(f"{path}: not valid TOML: {error}") from None
    if settings.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise FileError(f"{path}: chip format {settings['version']!r} is not known to this davsim; upgrade it")
    settings.setdefault("name", path.stem)
    base = settings.pop("base", None)
    if base is None:
        return settings
    return _merged(_read(_find(str(base), path.parent), (*children, path.resolve())), settings)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables else value
    return merged
