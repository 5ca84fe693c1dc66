"""Many occurrences of one fault become one finding."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.ordering import Breach
from davsim.sim.check.disputes import judge
from davsim.traces.findings import Finding, occurrence_note
from davsim.traces.recording import Recording


def places(recording: Recording, rows: Array) -> Array:
    """For each row, a number that it shares with the rows from the same user's line, called along the same path."""
    sites = recording.rows["site"][rows]
    numbers = np.zeros(len(recording.sites), np.int64)
    known: dict[object, int] = {}
    for site in np.flatnonzero(np.bincount(sites)).tolist():
        numbers[site] = known.setdefault(_path(recording, site), site)
    return np.asarray(numbers[sites])


def _path(recording: Recording, site: int) -> object:
    return tuple((frame.file, frame.line) for frame in recording.sites[site].user_frames) or site


def runners(recording: Recording, rows: Array) -> Array:
    """For each row, a number for its block's part on its core. Rows with different ones may run side by side."""
    return np.asarray(recording.rows["block"][rows].astype(np.int64) << 16 | recording.rows["core"][rows])


def runner_names(recording: Recording, first: int, second: int) -> tuple[str, str]:
    """Of two rows that may run side by side: their cores, or their blocks if those took turns on one core."""
    one, other = recording.rows[first], recording.rows[second]
    if one["core"] == other["core"] and one["block"] != other["block"]:
        return f"block {one['block']}", f"block {other['block']}"
    return str(recording.machine.cores[one["core"]]), str(recording.machine.cores[other["core"]])


def groups(*keys: Array) -> list[Array]:
    """The indices at which all keys agree, ascending. The groups come in the order of their first members."""
    if not len(keys[0]):
        return []
    order = np.lexsort(keys)
    changes = np.logical_or.reduce([key[order][1:] != key[order][:-1] for key in keys])
    return sorted(np.split(order, np.flatnonzero(changes) + 1), key=lambda members: int(members[0]))


def finding(
    recording: Recording,
    kind: str,
    breach: Breach,
    parts: Sequence[tuple[int, str]],
    occurrences: Array,
    notes: Sequence[str] = (),
) -> Finding:
    """`parts` are the rows of the first occurrence, each with its role. `occurrences` has a row for each time."""
    occurrences = np.asarray(occurrences)
    cores, count = recording.rows["core"][occurrences], len(np.unique(occurrences))
    seen = occurrence_note(count, int(np.count_nonzero(np.bincount(cores))), recording.machine.cores[cores[0]])
    locations = dict.fromkeys(location for row, role in parts for location in recording.locate(row, role))
    rows = tuple(int(row) for row, _ in parts)
    severity, reasons = judge(breach.hazard, breach.severity)
    return Finding(kind, severity, breach.message, tuple(locations), breach.fix, count, (*notes, *reasons, seen), rows)


def findings_by_line(recording: Recording, kind: str, breach: Breach, rows: Array) -> Iterator[Finding]:
    """For a rule that each of these rows breaks by itself."""
    for members in groups(places(recording, rows)):
        row = recording.rows[rows[members[0]]]
        name = recording.ops[row["op"]].name
        message = breach.message.replace(name, recording.sites[row["site"]].name(name), 1)
        found = finding(recording, kind, breach, [(rows[members[0]], "")], rows[members])
        yield replace(found, message=message)
