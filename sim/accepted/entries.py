"""The file of accepted findings: its entries, reading it, and adding to it."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from davsim.base.documents import check_version, json_text, read_json
from davsim.base.errors import ArgumentError, FileError, suggest
from davsim.base.files import PathLike, updating, write_atomically
from davsim.traces.findings import KINDS, STOPPING

VERSION = 1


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
    from davsim.base.schemas import typed
    from davsim.sim.accepted.schema import StoredEntry

    stored: StoredEntry = typed(StoredEntry, item)
    if stored.kind not in KINDS:
        raise ArgumentError(f"{stored.kind!r} is not a kind of finding; {suggest(stored.kind, KINDS)}")
    if stored.kind in STOPPING:
        raise ArgumentError(f"a {stored.kind} stops the kernel, so there is no result to accept")
    places = sorted({Place(place.file, place.function, tuple(place.statements)) for place in stored.places})
    return Entry(tuple(places), stored.kind, stored.severity or "error", stored.count or 1, stored.reason or "")
