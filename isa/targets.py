"""Finds targets and their chips: a chip's name or file goes in, and a Machine comes out.

A built-in target is a folder of isa/ with a `target.py`. Another package offers its own through the entry-point group
`davsim.targets`, which is read only for a name that is not built in. A chip is a TOML file whose `architecture` names
its target. It may name another chip as its `base`, and give only what differs.
"""

import json
import os
from collections.abc import Iterator, Mapping
from functools import cache, reduce
from pathlib import Path

from davsim.base import plugins
from davsim.base.documents import checked_file, read_toml
from davsim.base.errors import ArgumentError, FileError, suggest
from davsim.base.files import PathLike
from davsim.isa.model.instruction import Form, Instruction
from davsim.isa.model.machine import Machine
from davsim.isa.model.target import Settings, Target

DEFAULT_CHIP = "910B3"
OLDEST_CHIP = "910A"
"""What files that date from before there was a choice were made for."""
CHIP_FORMAT_VERSION = 1

_GROUP = "davsim.targets"
_ROOT = plugins.PACKAGE / "isa"
_MOST_BASES = 32


def load_machine(chip: PathLike = DEFAULT_CHIP) -> Machine:
    """A known chip, whatever the case of its name and with or without `Ascend`, or a user's file."""
    path = _find(os.fspath(chip), Path())
    files = list(_with_bases(path, ()))
    architecture = str(next((settings["architecture"] for _, settings in files if "architecture" in settings), None))
    target = find_target(architecture)
    if target is None:
        names = [*_folders(), *_outside()]
        raise FileError(f"{path}: give a `base` chip or an `architecture`; {suggest(architecture, names)}")
    layers = [target.normalised(settings, str(file)) for file, settings in files]
    return target.machine(reduce(merged, reversed(layers)), str(path))


def restore_machine(family: str, description: str) -> Machine:
    """From what a trace stores. Where generations share a family, the description gives the `architecture`."""
    has_generations = any(folder.parent.name == family for folder in _folders().values())
    name = str(json.loads(description)["architecture"]) if has_generations else family
    target = find_target(name)
    if target is None:
        raise FileError(f"unknown kind of machine {name!r}; install the package that provides it")
    return target.restore(description)


def chip_names() -> list[str]:
    return sorted({path.stem for path in _chip_files() if not path.stem.startswith("_")})


def find_target(name: str) -> Target[Machine] | None:
    return _load_folder(_folders()[name]) if name in _folders() else _outside().get(name)


def built_in_targets() -> list[Target[Machine]]:
    return [_load_folder(folder) for folder in _folders().values()]


def family_of(target: Target[Machine]) -> Iterator[Target[Machine]]:
    """The target, and then the other generations in its folder."""
    yield target
    for name, folder in _folders().items():
        if folder.parent.name == target.family and name != target.name:
            yield _load_folder(folder)


def declared_instructions(target: Target[Machine]) -> Mapping[str, Instruction]:
    """Its own, and those that only other generations have. Libraries name them all, in code that never runs."""
    tables = [member.instructions for member in family_of(target)]
    return dict(sorted({name: entry for table in reversed(tables) for name, entry in table.items()}.items()))


def owner_of(target: Target[Machine], symbol: str) -> Target[Machine]:
    """The first of the target's family that has the instruction of a declared form."""
    return next(member for member in family_of(target) if symbol.partition(".")[0] in member.instructions)


def declared_form(target: Target[Machine], symbol: str) -> Form:
    return owner_of(target, symbol).form(symbol)


def merged(base: Settings, changes: Settings) -> Settings:
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_tables else value
    return result


@cache
def _folders() -> dict[str, Path]:
    files = sorted([*_ROOT.glob("*/target.py"), *_ROOT.glob("*/*/target.py")])
    return {file.parent.name: file.parent for file in files if file.parent.name != "model"}


def _load_folder(folder: Path) -> Target[Machine]:
    target: Target[Machine] = plugins.built_in(folder / "target.py", "TARGET")
    return target


def _outside() -> dict[str, Target[Machine]]:
    return plugins.offered(_GROUP, Target)


def _chip_files() -> Iterator[Path]:
    """The built-in ones come first, so a search for one of them loads no target."""
    yield from _ROOT.glob("*/chips/*.toml")
    yield from _ROOT.glob("*/*/chips/*.toml")
    for target in _outside().values():
        yield from target.chip_folder.glob("*.toml")


def _find(name: str, folder: Path) -> Path:
    if name.lower().endswith(".toml") or os.sep in name:
        return folder / name
    wanted = name.strip().lower().removeprefix("ascend").lstrip(" -")
    for path in _chip_files():
        if path.stem.lower() == wanted:
            return path
    raise ArgumentError(f"unknown chip {name!r}; {suggest(wanted, chip_names())} (`davsim chips` lists them)")


def _with_bases(path: Path, children: tuple[Path, ...]) -> Iterator[tuple[Path, Settings]]:
    if checked_file(path).resolve() in children:
        raise FileError(f"{path}: it is its own base")
    if len(children) > _MOST_BASES:
        raise FileError(f"{path}: more than {_MOST_BASES} bases in a chain")
    settings = read_toml(path)
    version = settings.get("version", CHIP_FORMAT_VERSION)
    if type(version) is not int or version != CHIP_FORMAT_VERSION:
        raise FileError(
            f"{path}: chip format {version!r} is not known to this davsim, which reads {CHIP_FORMAT_VERSION}"
        )
    settings.setdefault("name", path.stem)
    base = settings.pop("base", None)
    yield path, settings
    if base is not None:
        try:
            base_path = _find(str(base), path.parent)
        except ArgumentError as error:
            raise FileError(f"{path}: base: {error}") from None
        yield from _with_bases(base_path, (*children, path.resolve()))
