"""A chip's timing parameters: numbers under dotted names, each with its status and source."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from davsim.base.errors import FileError, suggest
from davsim.isa.davinci.common.hardware import SPACES
from davsim.isa.model.instruction import Instruction

STATUSES = {
    "measured": "fitted to measurements on silicon",
    "specified": "stated by the vendor",
    "derived": "worked out from such figures, or taken from another model",
    "guessed": "nothing published bears on it",
    "given": "set by a user's chip file",
}
_LARGEST = 1e7
_LEAST_RATE = 1e-3
_RATES = ("bytes_per_cycle", "gb_per_s", "step_cycles")
_COUNTS = ("queue_depth", "transfers_in_flight", "cache_kib")
_OPEN_TABLES = ("vector", "path")
"""Where a file may add rows, for an instruction or a path that has none of its own."""

Instructions = Callable[[], Mapping[str, Instruction]]
"""Gives the instruction table, which is slow to load and seldom needed."""


class Parameter(NamedTuple):
    value: float
    status: str
    source: str


def is_count(name: str) -> bool:
    return name.endswith(_COUNTS)


def flattened(table: Any, origin: str) -> dict[str, dict[str, Any]]:
    """A file's [timing] with one level of keys. A bare number stands for a `given` value."""
    if not isinstance(table, dict):
        raise FileError(f"{origin}: [timing] must be a table")
    flat: dict[str, dict[str, Any]] = {}
    for name, entry in _leaves(table, ""):
        if name in flat:
            raise FileError(f"{origin}: timing.{name} is given twice")
        flat[name] = _checked(name, entry, f"{origin}: timing.{name}")._asdict()
    return flat


def _leaves(table: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, entry in table.items():
        if isinstance(entry, dict) and not entry.keys() & set(Parameter._fields):
            yield from _leaves(entry, f"{prefix}{key}.")
        else:
            yield prefix + key, entry


def _checked(name: str, entry: Any, where: str) -> Parameter:
    fields = {"status": "given", "source": "", **(entry if isinstance(entry, dict) else {"value": entry})}
    for key in fields:
        if key not in Parameter._fields:
            raise FileError(f"{where}: unknown key {key!r}; {suggest(key, Parameter._fields)}")
    value, status, source = (fields.get(key) for key in Parameter._fields)
    least = 1 if is_count(name) else _LEAST_RATE if name.endswith(_RATES) else 0
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= _LARGEST:
        raise FileError(f"{where} must be a number from {least} to {_LARGEST:,.0f}, not {value!r}")
    if is_count(name) and value != int(value):
        raise FileError(f"{where} must be a whole number, not {value!r}")
    if not isinstance(status, str) or status not in STATUSES:
        raise FileError(f"{where}: unknown status {status!r}; {suggest(str(status), STATUSES)}")
    if not isinstance(source, str):
        raise FileError(f"{where}: source must be text, not {source!r}")
    return Parameter(value, status, source)


def check_names(names: Mapping[str, Any], known: Mapping[str, Any], instructions: Instructions, origin: str) -> None:
    for name in names.keys() - known.keys():
        table, *rest = name.split(".")
        fields = {other.rpartition(".")[2] for other in known if other.startswith(f"{table}.")}
        is_open = table in _OPEN_TABLES and len(rest) == 2 and rest[1] in fields
        if not (is_open and _is_row(table, rest[0], known, instructions)):
            alike = [other for other in known if other.startswith(f"{table}.")] or known
            raise FileError(f"{origin}: unknown timing parameter {name!r}; {suggest(name, alike)}")


def _is_row(table: str, row: str, known: Mapping[str, Any], instructions: Instructions) -> bool:
    if any(name.startswith(f"{table}.{row}.") for name in known):
        return True
    if table == "path":
        source, _, target = row.upper().partition("_TO_")
        return source in SPACES and target in SPACES
    return any(row in (name, name.partition("_")[0], entry.cost) for name, entry in instructions().items())


class Figures:
    """Reads parameters, and remembers the guesses among those that matter."""

    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self._parameters = parameters
        self.guesses: dict[str, None] = {}

    def __getitem__(self, name: str) -> float:
        return float(self._parameters[name].value)

    def find(self, table: str, rows: tuple[str, ...], *fields: str) -> str:
        """The name of the parameter in the first of the rows to have one of the fields."""
        names = (f"{table}.{row}.{field}" for row in rows for field in fields)
        return next(name for name in names if name in self._parameters)

    def rely_on(self, name: str, user: str) -> float:
        if self._parameters[name].status == "guessed":
            self.guesses[user] = None
        return self[name]
