"""From a finding to the entry that would accept it, which names no line number, address or absolute path."""

import os
import re
from collections import defaultdict
from pathlib import Path

from davsim.base.files import cache_folder, read_text
from davsim.sim.accepted.entries import Entry, Place
from davsim.sim.accepted.statements import statements_of
from davsim.traces.findings import ON_REQUEST, Finding, Location
from davsim.traces.recording import Recording


def entry_for(finding: Finding, recording: Recording, folder: Path) -> Entry:
    """Paths start from `folder`. A finding with no place is known by its kernel and its words."""
    called = _names_called(finding, recording)
    kernel = recording.sites[0].frames[0]
    places = set()
    for at in (at for at in finding.locations if at.note != ON_REQUEST):
        calls = called[at.file, at.line]
        # As for an output that nothing wrote, which is reported at the kernel's first line.
        is_whole_kernel = not calls and (at.file, at.line) == (kernel.file, kernel.line) and "output" in at.note
        places.add(_place(at, recording.sources.get(at.file, ""), folder, calls, is_whole_kernel))
    if not places:
        places = {
            Place(_file_name(kernel.file, folder), recording.launches[-1].kernel, (_without_numbers(finding.message),))
        }
    return Entry(tuple(sorted(places)), finding.kind, finding.severity)


def entry_for_host(finding: Finding, folder: Path) -> Entry:
    """For a finding at a host program's own lines, whose text no recording holds."""
    places = {_place(at, read_text(at.file) if at.text else "", folder, set(), False) for at in finding.locations}
    unplaced = Place("", "", (_without_numbers(finding.message),))
    return Entry(tuple(sorted(places or {unplaced})), finding.kind, finding.severity)


def _names_called(finding: Finding, recording: Recording) -> dict[tuple[str, int], set[str]]:
    """For each line on the way to the finding's instructions, the functions and intrinsics that it calls there."""
    names: dict[tuple[str, int], set[str]] = defaultdict(set)
    for row in recording.rows[list(finding._rows)]:
        callee = recording.ops[row["op"]].name
        for frame in recording.sites[row["site"]].frames:
            names[frame.file, frame.line].add(callee.partition("<")[0].rpartition("::")[2])
            callee = frame.function
    return names


def _place(location: Location, source: str, folder: Path, called: set[str], is_whole_kernel: bool) -> Place:
    file = _file_name(location.file, folder)
    on_line = [item for item in statements_of(source) if item.first_line <= location.line <= item.last_line]
    heads = [item for item in on_line if not item.text]
    if heads and (len(heads) == len(on_line) or is_whole_kernel):
        return Place(file, heads[0].function, (_without_numbers(location.note),))
    bodies = [item for item in on_line if item.text]
    chosen = [item for item in bodies if called & set(re.findall(r"\w+", item.text))] or bodies
    if not chosen:
        return Place(file, "", (" ".join(location.text.split()),))
    return Place(file, chosen[0].function, tuple(sorted({item.text for item in chosen})))


def _file_name(file: str, folder: Path) -> str:
    """Only the last part, for a file that cannot move with `folder`, such as one that davsim generated."""
    path = Path(os.path.realpath(file))
    is_generated = path.is_relative_to(cache_folder("").resolve()) and not folder.is_relative_to(
        cache_folder("").resolve()
    )
    if is_generated or path.parts[:2] != folder.parts[:2]:
        return path.name
    return os.path.relpath(path, folder)


def _without_numbers(text: str) -> str:
    return re.sub(r"\b\d[\w,]*\b", "N", text)
