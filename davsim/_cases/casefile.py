"""Reading, finding and writing `case.toml`."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Any, get_args

from davsim._cases.model import SETTINGS, TOLERANCES, Case, absolute, anchored
from davsim._cases.naming import is_case_file
from davsim.base.documents import read_toml
from davsim.base.errors import ArgumentError, Error, FileError, suggest
from davsim.base.files import PathLike, files_below, write_atomically

VERSION = 1
_FLAG_NAMES = {"arg": "args", "out": "outputs", "inputs": "args", "source": "kernel", "reference": "golden"}
_FLAG_NAMES |= {"operator": "op", "project": "op", "attributes": "attrs"}
"""Keys that people try, which are too far from the real ones to be found by spelling."""
_WANTED = {
    "int": "a whole number",
    "float": "a number",
    "string": "a string",
    "bool": "true or false",
    "list": "a list",
    "dict": "a table",
}


def find_cases(folder: Path) -> list[Path]:
    """Every case file under `folder`, following links and leaving out hidden folders."""

    def refuse(error: OSError) -> None:
        raise FileError(f"{error.filename}: {error.strerror}")

    found = []
    for path in files_below(folder, lambda name: not name.startswith("."), refuse):
        if is_case_file(path.name):
            found.append(path)
        elif "." not in path.name and not path.exists():
            raise FileError(f"{path}: this link leads nowhere, and may have been a folder of cases; mend or remove it")
    if not found:
        hint = "; for an operator project, use `davsim op`" * (folder / "op_kernel").is_dir()
        raise FileError(f"{folder}: no case.toml or *.case.toml in this folder or below it{hint}")
    return sorted(found)


def read_case(path: PathLike) -> Case:
    document = read_toml(path)
    version = document.pop("version", VERSION)
    if str(version) not in (f"{VERSION}", f"{VERSION}.0"):
        raise FileError(f"{path}: this davsim reads case files of version {VERSION}, not {version!r}; upgrade it")
    try:
        settings = {name: validated(name, value) for name, value in document.items()}
        if not (settings.get("kernel") or settings.get("op")):
            raise ArgumentError(
                'name the source file, as in kernel = "add.cpp", before the first [table]; '
                'or an operator project, as in op = "."'
            )
    except Error as error:
        raise FileError(f"{path}: {error}") from None
    origin = absolute(os.fspath(path))
    return Case(origin=origin).replaced(anchored(settings, Path(origin).parent))


def validated(name: str, value: Any) -> Any:
    """`value` as the type of the setting `name`."""
    from pydantic import ValidationError

    if name not in SETTINGS:
        raise ArgumentError(f"unknown key {name!r}; {suggest(_FLAG_NAMES.get(name, name), [*SETTINGS, 'version'])}")
    kinds = (SETTINGS[name], *get_args(SETTINGS[name]))
    if isinstance(value, bool) and bool not in kinds:
        raise ArgumentError(f"{name} cannot be {str(value).lower()}")
    if isinstance(value, str) and list[str] in kinds:
        value = [value]
    try:
        return _adapter(name).validate_python(value)
    except ValidationError as error:
        problems = error.errors()
    if name in TOLERANCES and isinstance(value, dict):
        raise ArgumentError(f"{name}.{problems[-1]['loc'][-1]} must be a number, not {problems[-1]['input']!r}")
    key = problems[0]["loc"][:1] if isinstance(value, dict) and problems[0]["input"] is not value else ()
    wanted = dict.fromkeys(_WANTED.get(problem["type"].partition("_")[0], "a valid value") for problem in problems)
    place = ".".join(map(str, (name, *key)))
    raise ArgumentError(f"{place} must be {' or '.join(wanted)}, not {problems[0]['input']!r}")


@cache
def _adapter(name: str) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(SETTINGS[name])


def write_case(case: Case, path: PathLike, comment: str) -> None:
    """Paths are written relative to the file, so that it can be committed beside the kernel."""
    import tomli_w

    folder = os.path.realpath(Path(path).parent)
    settings = {"version": VERSION, **case.with_paths(lambda target: os.path.relpath(target, folder)).settings()}
    if case.chip and case.chip.startswith(os.sep) and not settings["chip"].lower().endswith(".toml"):
        settings["chip"] = f"./{settings['chip']}"
    one_line = re.sub(r"[\x00-\x1f\x7f]", " ", comment)
    write_atomically(path, f"# {one_line}\n{tomli_w.dumps(settings)}")
