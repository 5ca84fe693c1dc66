"""Pairs of accesses that share a byte, are not both reads or both atomic, and are not ordered.

Each atom of memory remembers two groups of accesses. The current group is one write, or reads, or atomic updates, or
stores that are known to be duplicates; the previous is the group before it. An access that may share with the current
group is checked against the previous one, and any other against the current one. Older accesses need no check: each is
ordered before those groups or has been reported against them. So ordering the pairs found here orders every
conflicting pair.

No instruction touches one byte both atomically and plainly, and the groups rely on that.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from davsim.base.arrays import Array
from davsim.base.jit import inlined, jit
from davsim.isa.model.footprints import access_end
from davsim.isa.model.ordering import CONFLICT
from davsim.isa.model.records import ATOMIC, GLOBAL_SPACE, READ, WRITE
from davsim.sim.check.order.clocks import Clocks, precedes
from davsim.sim.check.races.atoms import Atoms, arena_from, atom_at, count_atoms
from davsim.traces.recording import Recording

# A group is 0 if empty, one more than the index of its only access, or minus the index of its newest link.
# An atom's cell has its current group in the upper half and its previous one in the lower.
_WHOLE, _CURRENT, _NO_CELL = -1, -1 << 32, -1 << 63
_POLL, _DUPLICATE = 1, 8
"""Roles of rows. The second is also a way of sharing, beside READ, WRITE and ATOMIC."""
_LINK = np.dtype([("access", "i4"), ("rest", "i4")])
_USED = np.dtype([("links", "i8"), ("conflicts", "i8")])


class _Sweep(NamedTuple):
    accesses: Array
    roles: Array
    row_of: Array
    has_raced: Array
    reported_with: Array
    """For each access, one more than the index of the last that was found to conflict with it."""
    cells: Array
    local_atoms: int
    links: Array
    conflicts: Array
    used: Array


def find_conflicts(
    recording: Recording, atoms: Atoms, clocks: Clocks, order: Array, polls: ArrayLike = (), duplicates: ArrayLike = ()
) -> Array:
    """CONFLICT records among the rows in `order`, sorted by when their second row ran.

    What the rows `polls` read from global memory is left out. The stores `duplicates` may share its bytes.
    """
    roles = np.zeros(len(recording.rows), np.int8)
    roles[np.asarray(polls, np.int64)], roles[np.asarray(duplicates, np.int64)] = _POLL, _DUPLICATE
    shared_atoms, local_atoms = count_atoms(atoms)
    count = len(recording.accesses)
    room = count + 1024
    while True:
        sweep = _Sweep(
            accesses=recording.accesses,
            roles=roles,
            row_of=np.empty(count, np.int32),
            has_raced=np.zeros(count, np.bool_),
            reported_with=np.zeros(count, np.int32),
            cells=np.zeros(shared_atoms + local_atoms * len(recording.machine.cores), np.int64),
            local_atoms=local_atoms,
            links=np.empty(room, _LINK),
            conflicts=np.empty(room, CONFLICT),
            used=np.zeros(1, _USED),
        )
        _visit_all(sweep, atoms, clocks, order)
        links, conflicts = sweep.used[0].tolist()
        if max(links + 1, conflicts) <= room:
            return sweep.conflicts[:conflicts].copy()
        room = 2 * max(links, conflicts)


@jit
def _visit_all(sweep: _Sweep, atoms: Atoms, clocks: Clocks, order: Array) -> None:
    for i in range(len(order)):
        row = clocks.rows[order[i]]
        # Writes go first. A row's own read would otherwise hide the earlier reads of its pipe from its write.
        for writing in (WRITE, 0):
            for index in range(row.access_start, row.access_start + row.access_count):
                access = sweep.accesses[index]
                polled = access.space == GLOBAL_SPACE and sweep.roles[order[i]] == _POLL
                if access.mode & WRITE == writing and access.mode & (READ | WRITE) and not polled:
                    sweep.row_of[index] = order[i]
                    _visit(sweep, atoms, clocks, index, row.core)


@inlined
def _visit(sweep: _Sweep, atoms: Atoms, clocks: Clocks, index: int, core: int) -> None:
    access = sweep.accesses[index]
    first_cell = 0 if access.space == GLOBAL_SPACE else core * sweep.local_atoms
    # Neighbouring atoms mostly have one history, and then one answer serves them all.
    before, after, part = _NO_CELL, _NO_CELL, _WHOLE
    for number in range(arena_from(atoms, access.space, access.address), atoms.first_arena[access.space + 1]):
        arena = atoms.arenas[number]
        if arena.start >= access_end(access):
            break
        for outer in range(access.outer_count):
            for inner in range(access.count):
                address = access.address + outer * access.outer_stride + inner * access.stride
                start, last = max(address, arena.start), min(address + access.size, arena.end) - 1
                if start > last:
                    continue
                cell, end = first_cell + atom_at(atoms, arena, start), first_cell + atom_at(atoms, arena, last) + 1
                while cell < end:
                    if (sweep.cells[cell] ^ before) & part:
                        before = sweep.cells[cell]
                        after, part = _enter(sweep, clocks, index, before)
                    cell = _replace(sweep.cells, cell, end, before, after, part)


@inlined
def _replace(cells: Array, start: int, end: int, before: int, after: int, part: int) -> int:
    """Changes the bits `part` of cells for as long as they are those of `before`. Returns where it stopped."""
    for cell in range(start, end):
        value = cells[np.uint64(cell)]
        if (value ^ before) & part:
            return cell
        cells[np.uint64(cell)] = after & part | value & ~part
    return end


@inlined
def _enter(sweep: _Sweep, clocks: Clocks, index: int, cell: int) -> tuple[int, int]:
    """Checks an access against an atom's groups. Returns the new cell, and the part of the old one that mattered."""
    current, previous, alone = cell >> 32, cell << 32 >> 32, index + 1 << 32
    if current == 0:
        return alone, _WHOLE
    newest, rest = _split(sweep, current)
    sharing, row, newest_row = _sharing(sweep, index), sweep.row_of[index], sweep.row_of[newest]
    if newest_row == row:
        return cell, _CURRENT
    if sharing == WRITE or sharing != _sharing(sweep, newest):
        _check(sweep, clocks, index, current)
        return alone | (0 if sharing == WRITE else current & ~_CURRENT), _WHOLE
    # An access that this one follows, in its pipe or by waiting, can be forgotten. If it raced with nothing, then
    # neither does this one, whatever the previous group is.
    first, second = clocks.rows[newest_row], clocks.rows[row]
    is_global = sweep.accesses[index].space == GLOBAL_SPACE
    in_one_pipe = first.core == second.core and first.pipe == second.pipe and first.block == second.block
    follows = in_one_pipe or precedes(clocks, newest_row, row, is_global)
    part = _CURRENT if follows and not sweep.has_raced[newest] else _WHOLE
    if part == _WHOLE:
        _check(sweep, clocks, index, previous)
    return _joined(sweep, index, rest if follows else current) << 32 | previous & ~_CURRENT, part


@inlined
def _joined(sweep: _Sweep, index: int, group: int) -> int:
    used = sweep.used[0]
    used.links += group != 0
    if group == 0 or used.links >= len(sweep.links):
        return index + 1
    link = sweep.links[used.links]
    link.access, link.rest = index, group
    return int(-used.links)


@inlined
def _check(sweep: _Sweep, clocks: Clocks, index: int, group: int) -> None:
    row, used = sweep.row_of[index], sweep.used[0]
    is_global = sweep.accesses[index].space == GLOBAL_SPACE
    while group:
        other, group = _split(sweep, group)
        other_row = sweep.row_of[other]
        is_new = other_row != row and sweep.reported_with[other] != index + 1
        if is_new and not precedes(clocks, other_row, row, is_global):
            sweep.reported_with[other], sweep.has_raced[index] = index + 1, True
            if used.conflicts < len(sweep.conflicts):
                found = sweep.conflicts[used.conflicts]
                found.first, found.second, found.first_access, found.second_access = other_row, row, other, index
            used.conflicts += 1


@inlined
def _split(sweep: _Sweep, group: int) -> tuple[int, int]:
    """The newest access of a group, and the group without it."""
    if group > 0:
        return group - 1, 0
    link = sweep.links[-group]
    return int(np.int64(link.access)), int(np.int64(link.rest))


@inlined
def _sharing(sweep: _Sweep, index: int) -> int:
    mode = sweep.accesses[index].mode
    if sweep.accesses[index].space == GLOBAL_SPACE and sweep.roles[sweep.row_of[index]] == _DUPLICATE:
        return _DUPLICATE
    return ATOMIC if mode & ATOMIC else WRITE if mode & WRITE else READ
