"""The options that several commands take. Each has the default `None`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from davsim.base.errors import ArgumentError


def flag(name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


Chip = Annotated[
    str | None, typer.Option("--chip", metavar="CHIP", help="A name from `davsim chips`, or a chip file of your own.")
]
IncludeDirs = Annotated[
    list[Path] | None, typer.Option("-I", "--include-dir", metavar="DIR", help="A folder to search for headers.")
]
Defines = Annotated[list[str] | None, typer.Option("-D", "--define", metavar="NAME[=VALUE]", help="Define a macro.")]
Libraries = Annotated[list[str] | None, typer.Option("-l", "--library", metavar="NAME", help="Link a library.")]
LibraryDirs = Annotated[
    list[Path] | None, typer.Option("-L", "--library-dir", metavar="DIR", help="A folder to search for libraries.")
]
AutoSync = Annotated[
    str | None,
    typer.Option("--auto-sync", metavar="on|off", help="The compiler's automatic synchronisation; on for Ascend C."),
]
Json = Annotated[Path | None, typer.Option("--json", metavar="FILE", help="Also write the results as JSON.")]


def refuse_overwriting(inputs: Mapping[Path, str], outputs: Iterable[Path | None]) -> None:
    """`inputs` says what each file is."""
    taken = {os.path.realpath(path): what for path, what in inputs.items() if "\0" not in str(path)}
    for path in filter(None, outputs):
        if os.path.realpath(path) in taken and not path.is_char_device():
            raise ArgumentError(f"{path}: writing there would overwrite {taken[os.path.realpath(path)]}")
        taken[os.path.realpath(path)] = "another output"


def parse_defines(defines: Iterable[str] | None) -> dict[str, str]:
    """As a compiler reads them: a bare name means 1, and the last of a name counts."""
    parts = (define.partition("=") for define in defines or ())
    return {name.strip(): value if equals else "1" for name, equals, value in parts}


def parse_auto_sync(value: str) -> bool:
    if value.lower() not in ("on", "true", "off", "false"):
        raise ArgumentError(f"--auto-sync is on or off, not {value!r}")
    return value.lower() in ("on", "true")


def parse_assignments(flag: str, assignments: Iterable[str] | None) -> dict[str, str]:
    """The `NAME=VALUE` pairs given with a repeated `flag`."""
    values: dict[str, str] = {}
    for assignment in assignments or ():
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not (name and equals and value):
            raise ArgumentError(f"{flag} {assignment}: write it as NAME=VALUE")
        if name in values:
            raise ArgumentError(f"{flag} {name} is given twice")
        values[name] = value
    return values
