"""Questions about a few ACCESS records, answered in numpy."""

import numpy as np

from davsim.isa.dtypes import Array
from davsim.isa.records import Stream


def run_starts(access: Array) -> Array:
    """The address of each run of one access, in ascending order."""
    outer, inner = np.arange(int(access["outer_count"])), np.arange(int(access["count"]))
    return np.sort(np.add.outer(access["address"] + outer * access["outer_stride"], inner * access["stride"]), None)


def common_bytes(first: Array, second: Array) -> tuple[int, int] | None:
    """The first byte that two accesses share, and one past the last."""
    if first["space"] != second["space"]:
        return None
    mine, theirs = run_starts(first), run_starts(second)
    low = np.searchsorted(theirs + second["size"], mine, side="right")
    high = np.searchsorted(theirs, mine + first["size"]) - 1
    meeting = np.flatnonzero(low <= high)
    if not len(meeting):
        return None
    i, j = meeting[0], meeting[-1]
    return int(max(mine[i], theirs[low[i]])), int(min(mine[j] + first["size"], theirs[high[j]] + second["size"]))


def spread(starts: Array, counts: Array) -> tuple[Array, Array]:
    """All of the ranges `start + [0, count)` in one array, and beside it which range each number came from."""
    source = np.repeat(np.arange(len(counts)), counts)
    return np.arange(len(source)) + (starts - (np.cumsum(counts) - counts))[source], source


def accesses_of(stream: Stream, rows: Array) -> tuple[Array, Array]:
    """The index of every access of these rows, and beside it its row."""
    indices, source = spread(stream.rows["access_start"][rows], stream.rows["access_count"][rows])
    return indices, rows[source]
