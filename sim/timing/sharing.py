"""Binary heaps for the compiled replay, and paths whose bandwidth transfers share, as `model._SharedPath` does."""

import numpy as np

from davsim.base.jit import inlined, native
from davsim.base.raw import Record, record
from davsim.sim.timing.schedule import SHARE

NOT_DUE = 1 << 62
ENTRY = np.dtype([("key", "i8"), ("lane", "i8")])
HEAP = np.dtype(
    [
        ("entries", "i8"),  # address
        ("count", "i8"),
        # For a shared path, whose keys are the values of `served` at which its transfers are through:
        ("shares_per_byte", "f8"),
        ("served", "i8"),
        ("updated", "i8"),
        ("due", "i8"),  # when the next transfer is through
    ]
)


@inlined
def least(heap: Record) -> int:
    return int(record(heap.entries, ENTRY, 0).key) if heap.count else NOT_DUE


@inlined
def _put(heap: Record, index: int, key: int, lane: int) -> None:
    entry = record(heap.entries, ENTRY, index)
    entry.key, entry.lane = key, lane


@native
def push(heap: Record, key: int, lane: int) -> None:
    hole = heap.count
    heap.count += 1
    while hole:
        parent = record(heap.entries, ENTRY, (hole - 1) >> 1)
        if parent.key <= key:
            break
        _put(heap, hole, parent.key, parent.lane)
        hole = (hole - 1) >> 1
    _put(heap, hole, key, lane)


@native
def pop(heap: Record) -> int:
    lane: int = record(heap.entries, ENTRY, 0).lane
    heap.count -= 1
    last = record(heap.entries, ENTRY, heap.count)
    hole = 0
    while 2 * hole + 1 < heap.count:
        index = 2 * hole + 1
        # The entry past the end is `last` itself, so it never wins the comparison below.
        index += record(heap.entries, ENTRY, index + 1).key < record(heap.entries, ENTRY, index).key
        child = record(heap.entries, ENTRY, index)
        if last.key <= child.key:
            break
        _put(heap, hole, child.key, child.lane)
        hole = index
    _put(heap, hole, last.key, last.lane)
    return lane


@inlined
def catch_up(path: Record, now: int) -> None:
    if path.count:  # A division takes longer than the test that spares it.
        shares = (now - path.updated) * SHARE
        path.served += shares // path.count if path.count > 1 else shares
    path.updated = now


@inlined
def set_alarm(path: Record) -> None:
    path.due = NOT_DUE
    if path.count:
        path.due = path.updated + (max(least(path) - path.served, 0) * path.count + SHARE - 1) // SHARE
