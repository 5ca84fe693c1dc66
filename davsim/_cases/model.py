"""What a case says. Its settings are its own fields and those of `Options`.

Each setting is a key of `case.toml` and an axis of sweeps. The flag for a field here goes in `_cli/case_options.py`.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, get_origin

from davsim._cases.limits import limits_from
from davsim._cases.specs import with_file
from davsim.base.files import PathLike
from davsim.sim.options import DEFAULTS, SPELLINGS, Options, options_from

_COMPILE = {"compile": True}
_NOT_A_SETTING: dict[str, Any] = {"setting": False}
_NAMING_PATHS: tuple[str, ...] = ("kernel", "op", "include_dirs", "golden", "tiling")
_NAMING_PATHS += tuple(name for name, spelling in SPELLINGS.items() if spelling.names_file)
_SHARED_NAMES = ("args", "outputs")
TOLERANCES = ("rtol", "atol")
OTHER_OUTPUTS = "*"
"""In a table of tolerances, the key for every output that the table does not name."""
Tolerance = float | dict[str, float] | None


@dataclass(frozen=True, kw_only=True)
class Case:
    kernel: str = ""
    op: str | None = None
    """The folder of an operator project, in place of a kernel."""
    chip: str | None = field(default=None, metadata=_COMPILE)
    entry: str | None = field(default=None, metadata=_COMPILE)
    core: str | None = field(default=None, metadata=_COMPILE)
    auto_sync: bool | None = field(default=None, metadata=_COMPILE)
    include_dirs: list[str] = field(default_factory=list, metadata=_COMPILE)
    defines: dict[str, bool | int | float | str] = field(default_factory=dict, metadata=_COMPILE)

    vars: dict[str, bool | int | float | str] = field(default_factory=dict)
    """Names for use in shapes, types and expressions."""
    args: dict[str, Any] = field(default_factory=dict)
    outputs: dict[str, str | list[str]] = field(default_factory=dict)
    block_dim: int | str | None = None
    tiling: dict[str, Any] | str | None = None
    tiling_key: int | str | None = None
    attrs: dict[str, Any] = field(default_factory=dict)
    formats: dict[str, str] = field(default_factory=dict)
    workspace: int | str | None = None
    static: bool | None = None
    edges: bool | str = False
    options: dict[str, Any] = field(default_factory=dict, metadata=_NOT_A_SETTING)
    """The fields of `Options` that were given, as a case file has them."""

    golden: str | None = None
    standard: str | None = None
    rtol: Tolerance = None
    atol: Tolerance = None
    uncompared: list[str] = field(default_factory=list)
    compare_as: dict[str, str] = field(default_factory=dict)

    sweep: dict[str, Any] = field(default_factory=dict)

    origin: str = field(default="", metadata=_NOT_A_SETTING)
    """The file that the user named: the case file, or else the kernel or the project."""
    point: dict[str, Any] = field(default_factory=dict, metadata=_NOT_A_SETTING)
    """What flags or a sweep changed, which tells this case from others of the same origin."""

    def name(self, start: PathLike | None = None) -> str:
        """Such as `add/case.toml[n=17]`, with the path as seen from `start` if that is given."""
        file = self.origin or self.op or self.kernel
        path = shown(file) if start is None else os.path.relpath(file, start)
        return f"{path}[{describe_point(self.point)}]" if self.point else path

    def compile_keywords(self) -> dict[str, Any]:
        names = (setting.name for setting in fields(self) if setting.metadata.get("compile"))
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def run_keywords(self) -> dict[str, Any]:
        return self.options | {"limits": limits_from(self.setting("limits"))}

    def run_options(self) -> Options:
        return options_from(self.run_keywords())

    def setting(self, name: str) -> Any:
        if name not in SPELLINGS:
            return getattr(self, name)
        container = get_origin(SPELLINGS[name].written)
        return self.options.get(name, container() if container else DEFAULTS[name])

    def replaced(self, settings: Mapping[str, Any]) -> "Case":
        own = {name: value for name, value in settings.items() if name not in SPELLINGS}
        options = {name: value for name, value in settings.items() if name in SPELLINGS}
        return replace(self, **own, options=self.options | options)

    def overridden(self, changes: Mapping[str, Any]) -> "Case":
        """Tables are merged and lists are joined; anything else is replaced."""
        merged: dict[str, Any] = {}
        if "standard" in changes:
            merged = dict.fromkeys(TOLERANCES)
        elif any(OTHER_OUTPUTS in by_output(changes.get(name)) for name in TOLERANCES):
            merged = {"standard": None}
        for name, other in (_SHARED_NAMES, reversed(_SHARED_NAMES)):
            merged[name] = {key: spec for key, spec in getattr(self, name).items() if key not in changes.get(other, ())}
        for name, value in changes.items():
            old = merged.get(name, self.setting(name))
            if name in TOLERANCES and (isinstance(old, dict) or isinstance(value, dict)):
                value = by_output(old) | by_output(value)
            elif isinstance(old, dict) and isinstance(value, dict):
                value = old | value
            elif isinstance(old, list):
                value = value + [item for item in old if item not in value]
            merged[name] = value
        return self.replaced(merged)

    def settings(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        plain = Case()
        return {name: self.setting(name) for name in SETTINGS if self.setting(name) != plain.setting(name)}

    def paths(self) -> list[str]:
        """The files and folders that it names."""
        named: list[str] = []

        def note(path: str) -> str:
            named.append(path)
            return path

        change_paths(self.settings(), note)
        return named

    def with_paths(self, change: Callable[[str], str]) -> "Case":
        return self.replaced(change_paths(self.settings(), change))


SETTINGS: dict[str, Any] = {
    setting.name: setting.type for setting in fields(Case) if setting.metadata.get("setting", True)
} | {name: spelling.written for name, spelling in SPELLINGS.items() if spelling.in_case_files}
"""The type of each key of a case file."""


def by_output(tolerance: Tolerance) -> dict[str, float]:
    if tolerance is None:
        return {}
    return tolerance if isinstance(tolerance, dict) else {OTHER_OUTPUTS: tolerance}


def change_paths(settings: Mapping[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    """Applies `change` to every file and folder that `settings` name."""
    changed = dict(settings)
    for name, value in settings.items():
        if name in _SHARED_NAMES:
            changed[name] = {key: with_file(spec, change) for key, spec in value.items()}
        elif name in _NAMING_PATHS and isinstance(value, list):
            changed[name] = [change(path) for path in value]
        elif isinstance(value, str) and (name in _NAMING_PATHS or (name == "chip" and names_chip_file(value))):
            changed[name] = change(value)
    return changed


def anchored(settings: Mapping[str, Any], folder: PathLike) -> dict[str, Any]:
    """Makes paths absolute, taking them as relative to `folder`."""
    return change_paths(settings, lambda path: absolute(path, folder))


def absolute(path: str, folder: PathLike = os.curdir) -> str:
    if "\0" in path:
        return path  # Whoever opens it says so.
    joined = os.path.join(folder, os.path.expanduser(path))  # noqa: PTH111, PTH118
    if "\\" in path and not os.path.lexists(joined):  # Typed on Windows.
        return absolute(path.replace("\\", "/"), folder)
    # `..` after a symbolic link cannot be removed by looking at the text.
    return os.path.realpath(joined) if os.pardir in joined.split(os.sep) else os.path.abspath(joined)  # noqa: PTH100, PTH206


def shown(path: str) -> str:
    """Relative to the current folder, if it lies within that."""
    relative = os.path.relpath(path)
    return path if relative.startswith(os.pardir + os.sep) else relative


def names_chip_file(chip: str) -> bool:
    return chip.lower().endswith(".toml") or os.sep in chip


def describe_point(point: Mapping[str, Any]) -> str:
    return ",".join(f"{name}={value}" for name, value in point.items())
