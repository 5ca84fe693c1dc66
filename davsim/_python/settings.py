"""The table `[tool.davsim]` of a project's pyproject.toml, for programs and tests that cannot be edited."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from davsim._cases.casefile import validated
from davsim._cases.model import Case, anchored
from davsim.base.documents import read_toml
from davsim.base.errors import ArgumentError, Error, FileError, suggest
from davsim.hosts import npu
from davsim.hosts.python.session import Session
from davsim.isa.targets import DEFAULT_CHIP, load_machine
from davsim.sim.options import SPELLINGS
from davsim.sim.verdict.policy import Policy

_KEYS = ("chip", *(name for name, spelling in SPELLINGS.items() if spelling.in_case_files))


def read_settings(folder: Path) -> Case:
    """From the nearest file at or above the folder that has the table. They are keys of case files too."""
    for path in (parent / "pyproject.toml" for parent in (folder, *folder.parents)):
        tools = read_toml(path).get("tool") if path.is_file() else None
        if isinstance(tools, dict) and "davsim" in tools:
            try:
                return _checked(tools["davsim"], path.parent)
            except Error as error:
                raise FileError(f"{path}: [tool.davsim]: {error}") from None
    return Case()


def _checked(table: Any, folder: Path) -> Case:
    if not isinstance(table, dict):
        raise ArgumentError("it must be a table")
    named = {key.replace("-", "_"): value for key, value in table.items()}  # Other tools' tables have hyphens.
    if len(named) < len(table):
        raise ArgumentError("a key is given twice, with a hyphen and with an underscore")
    for key in named:
        if key not in _KEYS:
            raise ArgumentError(f"unknown key {key!r}; {suggest(key, _KEYS)}")
    settings = Case().replaced(anchored({key: validated(key, value) for key, value in named.items()}, folder))
    load_machine(settings.chip or DEFAULT_CHIP)
    Policy(settings.run_options().suppress)
    return settings


def started(folder: Path, flags: Mapping[str, Any]) -> Session:
    """`flags` override the settings of the project that holds the folder."""
    settings = read_settings(folder).overridden(anchored(flags, Path.cwd()))
    return npu.start(load_machine(settings.chip or DEFAULT_CHIP), settings.run_options())
