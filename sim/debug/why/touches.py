"""Finds the rows that touch a set of bytes. A key is one number for a byte of any memory of any core in any block."""

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import jit
from davsim.base.raw import Record
from davsim.isa.model.footprints import access_end, run_starts
from davsim.isa.model.records import GLOBAL_SPACE

LOCAL = 1 << 62
"""Keys below this are addresses of global memory."""
_BLOCK_SHIFT, _CORE_SHIFT, _SPACE_SHIFT = 44, 36, 32


def first_key(row: Array, space: int) -> int:
    """That of address 0 of a memory, as this ROW sees it."""
    if space == GLOBAL_SPACE:
        return 0
    return LOCAL | int(row["block"]) << _BLOCK_SHIFT | int(row["core"]) << _CORE_SHIFT | int(space) << _SPACE_SHIFT


def addresses_of(keys: Array) -> tuple[int, Array]:
    """The space and the addresses of keys that are all in one memory."""
    if keys[0] < LOCAL:
        return GLOBAL_SPACE, keys
    return int(keys[0]) >> _SPACE_SHIFT & 15, keys & (1 << _SPACE_SHIFT) - 1


def first_memory(keys: Array) -> Array:
    """An instruction may write a register beside its results."""
    return np.asarray(keys[keys < LOCAL] if keys[0] < LOCAL else keys[keys >> _SPACE_SHIFT == keys[0] >> _SPACE_SHIFT])


def inside(row: Array, accesses: Array, keys: Array) -> Array:
    """For each key, whether one of these accesses of the ROW holds it."""
    found = np.zeros(len(keys), np.bool_)
    for access in accesses:
        starts = np.sort(run_starts(access)) + first_key(row, access["space"])
        run = np.searchsorted(starts, keys, side="right") - 1
        found |= (run >= 0) & (keys < starts[run] + int(access["size"]))
    return found


@jit
def _any_between(keys: Array, start: int, end: int) -> bool:
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) // 2
        if keys[middle] < start:
            low = middle + 1
        else:
            high = middle
    return low < len(keys) and keys[low] < end


@jit
def _meets(keys: Array, row: Record, access: Record) -> bool:
    base = np.int64(0)
    if access.space != GLOBAL_SPACE:
        base = LOCAL | np.int64(row.block) << _BLOCK_SHIFT | np.int64(row.core) << _CORE_SHIFT
        base |= np.int64(access.space) << _SPACE_SHIFT
    if not _any_between(keys, base + access.address, int(base + access_end(access))):
        return False
    for outer in range(access.outer_count):
        for inner in range(access.count):
            start = base + access.address + outer * access.outer_stride + inner * access.stride
            if _any_between(keys, start, start + access.size):
                return True
    return False


@jit
def next_touch(
    keys: Array, modes: int, start: int, stop: int, step: int, work: Array, rows: Array, accesses: Array
) -> int:
    """The first position of `range(start, stop, step)` in `work` whose row touches an ascending key, or -1."""
    for position in range(start, stop, step):
        row = rows[work[position]]
        for number in range(row.access_start, row.access_start + row.access_count):
            if accesses[number].mode & modes and _meets(keys, row, accesses[number]):
                return position
    return -1
