"""Memory cut into atoms: runs of bytes that every write covers wholly or not at all.

Two accesses conflict only if one writes, so they share a byte exactly when they share an atom. A tile that is always
written whole is one atom whatever its size, and an array that nothing writes has none.
"""

from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import Error
from davsim.base.jit import inlined, jit
from davsim.base.raw import Record
from davsim.isa.model.footprints import access_end
from davsim.isa.model.records import GLOBAL_SPACE, WRITE
from davsim.traces.recording import Recording

_GAP_BYTES = 1 << 16
"""Writes nearer to one another than this share an arena."""
_REACH_BYTES = 1 << 56
_MOST_BITS = 1 << 35
_TOO_WIDE = "the trace writes to more memory than can be checked for races"

ARENA = np.dtype(
    [
        ("space", "i8"),
        ("start", "i8"),
        ("end", "i8"),
        ("shift", "i8"),  # all writes in it start and end on multiples of 1 << shift
        ("first_bit", "i8"),
    ]
)
"""A stretch of one space that holds writes."""

_HULL = np.dtype([("space", "i8"), ("start", "i8"), ("end", "i8"), ("bits", "i8")])


class Atoms(NamedTuple):
    arenas: Array
    """By space, then by address."""
    first_arena: Array
    """For each space, and one more."""
    starts: Array
    """A bitmap over all arenas, set where an atom starts."""
    ranks: Array
    """The number of bits set before each word of `starts`, and in all."""


def cut_into_atoms(recording: Recording) -> Atoms:
    spaces = len(recording.machine.memories)
    hulls = np.zeros(spaces + len(recording.accesses), _HULL)
    writes = np.empty(len(recording.accesses), np.int32)
    hull_count, write_count = _survey(recording.rows, recording.accesses, recording.order, hulls, spaces, writes)
    arenas, bits = _arenas(hulls[:hull_count])
    first_arena = np.searchsorted(arenas["space"], np.arange(spaces + 1))
    atoms = Atoms(arenas, first_arena, np.zeros(bits // 64, np.int64), np.zeros(bits // 64 + 1, np.int64))
    _mark(atoms, recording.accesses, writes[:write_count])
    return atoms


def count_atoms(atoms: Atoms) -> tuple[int, int]:
    """Those of global memory, which come first, and those of one core's own memories."""
    local_arenas = atoms.arenas[atoms.first_arena[GLOBAL_SPACE + 1] :]
    shared = int(atoms.ranks[local_arenas["first_bit"][0] // 64 if len(local_arenas) else -1])
    return shared, int(atoms.ranks[-1]) - shared


def _arenas(hulls: Array) -> tuple[Array, int]:
    """Merges hulls that are near one another. Also returns the size of their bitmap."""
    hulls = hulls[hulls["end"] > hulls["start"]]
    if not len(hulls):
        return np.empty(0, ARENA), 0
    if hulls["start"].min() < -_REACH_BYTES or hulls["end"].max() > _REACH_BYTES:
        raise Error(_TOO_WIDE)
    hulls = hulls[np.lexsort((hulls["start"], hulls["space"]))]
    base = hulls["space"] * 4 * _REACH_BYTES
    reach = np.maximum.accumulate(base + hulls["end"])
    firsts = np.flatnonzero(np.append(True, (base + hulls["start"])[1:] > reach[:-1] + _GAP_BYTES))
    arenas = np.empty(len(firsts), ARENA)
    arenas["space"], arenas["start"] = hulls["space"][firsts], hulls["start"][firsts]
    arenas["end"] = np.maximum.reduceat(hulls["end"], firsts)
    bits = np.bitwise_or.reduceat(hulls["bits"], firsts)
    arenas["shift"] = np.log2(bits & -bits)
    sizes = (arenas["end"] - arenas["start"] >> arenas["shift"]) // 64 * 64 + 64
    arenas["first_bit"] = np.cumsum(sizes) - sizes
    if sizes.sum() > _MOST_BITS:
        raise Error(_TOO_WIDE)
    return arenas, int(sizes.sum())


@inlined
def arena_from(atoms: Atoms, space: int, address: int) -> int:
    """The first arena of the space that ends after this address, or else the first of the next space."""
    low, high = atoms.first_arena[space], atoms.first_arena[space + 1]
    while low < high:
        middle = (low + high) >> 1
        if atoms.arenas[middle].end > address:
            high = middle
        else:
            low = middle + 1
    return int(low)


@inlined
def atom_at(atoms: Atoms, arena: Record, address: int) -> int:
    bit = arena.first_bit + (address - arena.start >> arena.shift)
    return int(atoms.ranks[bit >> 6] + _count_bits(atoms.starts[bit >> 6] << 63 - (bit & 63)) - 1)


@inlined
def _count_bits(word: int) -> int:
    # The compiler knows this idiom, and emits one instruction for it where there is one.
    bits = np.uint64(word)
    bits -= bits >> np.uint64(1) & np.uint64(0x5555555555555555)
    bits = (bits & np.uint64(0x3333333333333333)) + (bits >> np.uint64(2) & np.uint64(0x3333333333333333))
    bits = bits + (bits >> np.uint64(4)) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64(bits * np.uint64(0x0101010101010101) >> np.uint64(56)))


@jit
def _survey(rows: Array, accesses: Array, order: Array, hulls: Array, spaces: int, writes: Array) -> tuple[int, int]:
    """Lists the writes and their hulls. The first hulls are the open ones, one for each space."""
    hull_count, write_count = spaces, 0
    for i in range(len(order)):
        row = rows[order[i]]
        for index in range(row.access_start, row.access_start + row.access_count):
            access = accesses[index]
            if not access.mode & WRITE:
                continue
            writes[write_count] = index
            write_count += 1
            hull, start, end = hulls[access.space], access.address, access_end(access)
            if end <= start:  # Only a damaged trace has extents that overflow.
                end = 2 * _REACH_BYTES
            apart = start > hull.end + _GAP_BYTES or end < hull.start - _GAP_BYTES
            if hull.bits == 0 or (apart and access.space == GLOBAL_SPACE):
                closed = hulls[hull_count]
                closed.space, closed.start, closed.end, closed.bits = hull.space, hull.start, hull.end, hull.bits
                hull_count += 1
                hull.space, hull.start, hull.end, hull.bits = access.space, start, end, 0
            hull.start, hull.end = min(hull.start, start), max(hull.end, end)
            hull.bits |= start | access.size | access.stride | access.outer_stride
    return hull_count, write_count


@jit
def _mark(atoms: Atoms, accesses: Array, writes: Array) -> None:
    for i in range(len(writes)):
        access = accesses[writes[i]]
        arena = atoms.arenas[arena_from(atoms, access.space, access.address)]
        for outer in range(access.outer_count):
            for inner in range(access.count):
                offset = access.address + outer * access.outer_stride + inner * access.stride - arena.start
                start = arena.first_bit + (offset >> arena.shift)
                end = start + (access.size >> arena.shift)
                atoms.starts[start >> 6] |= 1 << (start & 63)
                atoms.starts[end >> 6] |= 1 << (end & 63)
    for word in range(len(atoms.starts)):
        atoms.ranks[word + 1] = atoms.ranks[word] + _count_bits(atoms.starts[word])
