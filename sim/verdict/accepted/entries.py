"""The file of accepted findings: its entries, reading it, and adding to it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from davsim.base.documents import check_version, json_text, read_json
from davsim.base.errors import ArgumentError, FileError, suggest
from davsim.base.files import PathLike, updating, write_atomically
from davsim.sim.verdict.policy import STOPPING
from davsim.traces.findings import KINDS

VERSION = 1
_SEVERITIES = ("error", "warning")


@dataclass(frozen=True, order=True)
class Place:
    file: str
    """From the folder of the file of accepted findings."""
    function: str
    statements: tuple[str, ...]
    """Several only if they share a line, and the finding could be about any of them."""


@dataclass(frozen=True, order=True)
class Entry:
    """Entries that differ only in `count` and `reason` are equal."""

    places: tuple[Place, ...]
    kind: str
    severity: str
    count: int = field(default=1, compare=False)
    """How many such findings one launch may have."""
    reason: str = field(default="", compare=False)
    """The owner's own words."""

    def to_json(self) -> dict[str, Any]:
        places = [asdict(place) | {"statements": list(place.statements)} for place in self.places]
        return {
            "kind": self.kind,
            "severity": self.severity,
            "count": self.count,
            "reason": self.reason,
            "places": places,
        }


def read_entries(path: PathLike) -> list[Entry]:
    document = read_json(path)
    if isinstance(document, dict):
        check_version(document.get("version", VERSION), VERSION, path, "accepted findings")
    if not isinstance(document, dict) or not isinstance(document.get("accepted"), list):
        raise FileError(f'{path}: not a file of accepted findings, which has the form {{"accepted": [ENTRY, ...]}}')
    entries = []
    for number, item in enumerate(document["accepted"], 1):
        try:
            entries.append(entry_from(item))
        except ArgumentError as error:
            raise FileError(f"{path}: entry {number}: {error}") from None
    return _merged(entries)


def add_entries(path: PathLike, entries: Iterable[Entry]) -> None:
    """Keeps all that the file has, including what another process has just written."""
    with updating(path):
        old = read_entries(path) if Path(path).exists() else None
        merged = _merged([*(old or ()), *entries])
        items = [entry.to_json() for entry in merged]
        if old is None or items != [entry.to_json() for entry in old]:
            write_atomically(path, json_text({"version": VERSION, "accepted": items}))


def _merged(entries: Iterable[Entry]) -> list[Entry]:
    merged: dict[Entry, Entry] = {}
    for entry in entries:
        known = merged.get(entry, entry)
        merged[entry] = replace(known, count=max(known.count, entry.count), reason=known.reason or entry.reason)
    return sorted(merged.values())


def entry_from(item: Any) -> Entry:
    table = _table(item, required=("kind", "places"), optional=("severity", "count", "reason"))
    kind, severity, count = _text(table, "kind"), table.get("severity", "error"), table.get("count", 1)
    if kind not in KINDS:
        raise ArgumentError(f"{kind!r} is not a kind of finding; {suggest(kind, KINDS)}")
    if kind in STOPPING:
        raise ArgumentError(f"a {kind} stops the kernel, so there is no result to accept")
    if severity not in _SEVERITIES:
        raise ArgumentError(f"severity must be error or warning, not {severity!r}")
    if type(count) not in (int, float) or not count >= 1 or count % 1 != 0:
        raise ArgumentError(f"count must be a whole number from 1 up, not {count!r}")
    if not (isinstance(table["places"], list) and table["places"]):
        raise ArgumentError(f"places must be a list of at least one place, not {table['places']!r}")
    places = tuple(sorted(set(map(_place_from, table["places"]))))
    return Entry(places, kind, severity, int(count), _text(table, "reason"))


def _place_from(item: Any) -> Place:
    table = _table(item, required=("file", "function", "statements"), optional=())
    statements = table["statements"]
    if not (isinstance(statements, list) and statements and all(isinstance(text, str) for text in statements)):
        raise ArgumentError(f"statements must be a list of at least one string, not {statements!r}")
    return Place(_text(table, "file"), _text(table, "function"), tuple(statements))


def _table(item: Any, required: tuple[str, ...], optional: tuple[str, ...]) -> dict[str, Any]:
    """A null is as good as no value."""
    if not isinstance(item, dict):
        raise ArgumentError(f"{item!r} is not an object with {', '.join(required)}")
    for key in item:
        if key not in (*required, *optional):
            raise ArgumentError(f"unknown key {key!r}; {suggest(key, (*required, *optional))}")
    for key in required:
        if item.get(key) is None:
            raise ArgumentError(f"{key} is missing")
    return {key: value for key, value in item.items() if value is not None}


def _text(table: dict[str, Any], key: str) -> str:
    value = table.get(key, "")
    if not isinstance(value, str):
        raise ArgumentError(f"{key} must be a string, not {value!r}")
    return value
