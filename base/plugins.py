"""Finds the things of which there is one for each folder of davsim, and of which other packages may offer more."""

import importlib
from pathlib import Path
from typing import Any

from davsim.base.errors import Error

PACKAGE = Path(__file__).parents[1]


def built_in(file: Path, variable: str) -> Any:
    """A variable of the module in this file of PACKAGE."""
    module = importlib.import_module(".".join(["davsim", *file.relative_to(PACKAGE).with_suffix("").parts]))
    return getattr(module, variable)


def offered(group: str, kind: type[Any]) -> dict[str, Any]:
    """What the entry points of a group name. Each is an instance of `kind` whose `name` is the entry point's."""
    from importlib.metadata import entry_points

    found = {}
    for entry in entry_points(group=group):
        where = f"the entry point `{entry.name} = {entry.value}` of {group}"
        try:
            value = entry.load()
        except (ImportError, AttributeError) as error:
            raise Error(f"{where} cannot be loaded: {error}") from None
        if not isinstance(value, kind) or value.name != entry.name:
            raise Error(f"{where} must be a {kind.__name__} whose name is {entry.name!r}")
        found[entry.name] = value
    return found
