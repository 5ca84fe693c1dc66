"""Questions about ACCESS records."""

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import inlined
from davsim.base.raw import Record
from davsim.isa.model.records import READ, WRITE, Stream


@inlined
def access_end(access: Record) -> int:
    """One past its last byte."""
    last_run = (access.count - 1) * access.stride + (access.outer_count - 1) * access.outer_stride
    return int(access.address + last_run + access.size)


def ends(accesses: Array) -> Array:
    """`access_end` of each."""
    last_run = (accesses["count"] - 1) * accesses["stride"] + (accesses["outer_count"] - 1) * accesses["outer_stride"]
    return np.asarray(accesses["address"] + last_run + accesses["size"])


def run_starts(access: Array) -> Array:
    """The address of each run of one access, in the order in which the instruction takes them."""
    outer, inner = np.arange(int(access["outer_count"])), np.arange(int(access["count"]))
    return np.ravel(np.add.outer(access["address"] + outer * access["outer_stride"], inner * access["stride"]))


def byte_addresses(accesses: Array) -> Array:
    """The address of every byte of these accesses, as often as it is touched."""
    runs = [np.add.outer(np.sort(run_starts(access)), np.arange(access["size"])).ravel() for access in accesses]
    return np.concatenate([np.empty(0, np.int64), *runs])


def common_bytes(first: Array, second: Array) -> tuple[int, int] | None:
    """The first byte that two accesses share, and one past the last."""
    if first["space"] != second["space"]:
        return None
    mine, theirs = np.sort(run_starts(first)), np.sort(run_starts(second))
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


def access_bytes(accesses: Array) -> Array:
    total: Array = accesses["size"].astype(np.int64) * accesses["count"] * accesses["outer_count"]
    return total


def access_rows(stream: Stream) -> Array:
    """For each access, the row that makes it, or -1."""
    indices, rows = spread(stream.rows["access_start"], stream.rows["access_count"])
    owners = np.full(len(stream.accesses), -1)
    owners[indices] = rows
    return owners


def bytes_of(accesses: Array) -> Array:
    """The address of every byte of these accesses, ascending."""
    return np.unique(byte_addresses(accesses))


class ByteMoves:
    """One row's accesses to one memory."""

    def __init__(self, stream: Stream, row: int, space: int) -> None:
        self._stream, self._row = stream, row
        self._op = stream.ops[stream.rows["op"][row]]
        footprint = stream.footprint(row)
        footprint = footprint[footprint["space"] == space]
        self._reads = footprint[footprint["mode"] & READ != 0]
        self.read, self.written = bytes_of(self._reads), bytes_of(footprint[footprint["mode"] & WRITE != 0])

    def results(self, carried: Array) -> Array:
        """The bytes that the row is known to compute from these, ascending."""
        return np.empty(0, np.int64)
