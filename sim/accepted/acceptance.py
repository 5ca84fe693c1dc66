"""Tells a launch's accepted findings from its new ones."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple

from davsim.base.errors import ArgumentError, FileError
from davsim.base.files import PathLike
from davsim.sim.accepted.entries import Entry, Place, add_entries, read_entries
from davsim.sim.accepted.keys import entry_for, entry_for_host
from davsim.sim.scope import current_scope
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording

_ONE_TOO_MANY = "the file of accepted findings allows fewer with this text; any of the copies may be the new one"


class Sorted(NamedTuple):
    new: list[Finding]
    accepted: list[Finding]
    added: list[Entry]
    """What an update put in the file."""


class Acceptance:
    def __init__(self, path: PathLike, update: bool) -> None:
        """With `update`, every finding is accepted and added to the file."""
        self._path, self._update = path, update
        self._folder = Path(os.path.realpath(path)).parent
        if update:
            add_entries(path, ())
        elif not os.path.lexists(path):
            raise FileError(
                f"{path}: no such file of accepted findings; create it with --update-accepted "
                "(--davsim-update-accepted in pytest)"
            )
        self._entries = read_entries(path)

    def sort(self, findings: list[Finding], recording: Recording | None) -> Sorted:
        if recording is None:
            keys = [entry_for_host(finding, self._folder) for finding in findings]
        else:
            keys = [entry_for(finding, recording, self._folder) for finding in findings]
        unmatched = self._unmatched(keys)
        added = []
        if self._update and unmatched:
            counts = Counter(keys)
            added = [replace(key, count=counts[key]) for key in {keys[index] for index in unmatched}]
            add_entries(self._path, added)
            unmatched = []
        current_scope().accepted_count += len(findings) - len(unmatched)
        new = [self._explained(findings[index], keys[index]) for index in unmatched]
        return Sorted(new, [finding for index, finding in enumerate(findings) if index not in unmatched], added)

    def _unmatched(self, keys: list[Entry]) -> list[int]:
        """An entry serves its `count` of findings, and first those that it was written for."""
        room, waiting = {entry: entry.count for entry in self._entries}, list(range(len(keys)))
        for fits in (Entry.__eq__, self._covers):
            for index in list(waiting):
                if entry := next((entry for entry in room if room[entry] and fits(entry, keys[index])), None):
                    room[entry] -= 1
                    waiting.remove(index)
        return waiting

    def _explained(self, finding: Finding, key: Entry) -> Finding:
        is_copy = any(self._covers(entry, key) for entry in self._entries)
        return replace(finding, notes=(*finding.notes, _ONE_TOO_MANY)) if is_copy else finding

    def _covers(self, entry: Entry, key: Entry) -> bool:
        """Places need not pair off, since joining lines can make one of two."""
        if entry.kind != key.kind or (entry.severity, key.severity) == ("warning", "error"):
            return False
        agree = [[self._agree(stored, found) for found in key.places] for stored in entry.places]
        return all(map(any, agree)) and all(map(any, zip(*agree, strict=True)))

    def _agree(self, stored: Place, found: Place) -> bool:
        """A file that is no longer where it was is known by its name."""
        if stored.function != found.function or _squeezed(stored).isdisjoint(_squeezed(found)):
            return False
        has_moved = PurePath(stored.file).name == PurePath(found.file).name and not os.path.lexists(
            self._folder / stored.file
        )
        return stored.file == found.file or has_moved


def _squeezed(place: Place) -> set[str]:
    """A formatter may also break a long string in two."""
    return {"".join(text.split()).replace('""', "") for text in place.statements}


def open_acceptance(path: PathLike | None, update: bool) -> Acceptance | None:
    if path:
        return Acceptance(path, update)
    if update:
        raise ArgumentError("--update-accepted needs a file: give --accepted FILE, or the key `accepted` in the case")
    return None
