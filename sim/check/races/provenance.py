"""Tells whether two racing stores carry the same data, from where that data came. The values play no part.

Each byte gets an id. In global memory that is a hash of its address and of the store that last wrote it. A copy keeps
ids, and any other instruction hashes its name and its scalars with the ids of the source bytes behind each result byte.
Footprints say which bytes those are: the same share of each source as of the result. Where sizes allow no such
pairing, every result byte depends on all of the source, and stores are alike only if their whole tiles are.
"""

import zlib
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import inlined, jit, native
from davsim.base.raw import Record
from davsim.isa.model.footprints import access_bytes, access_end, accesses_of
from davsim.isa.model.records import GLOBAL_SPACE, ISSUE_PIPE, READ, WRITE, Op
from davsim.isa.model.sites import SiteTrait
from davsim.sim.check.folding import groups
from davsim.sim.check.races.atoms import Atoms, arena_from, atom_at, count_atoms
from davsim.traces.recording import Recording

_MOST_OPERANDS = 64
_OP = np.dtype(
    [
        ("name", "i8"),  # a hash
        ("copies", "?"),
        ("scalars", "i8"),  # a bit for each operand that is scalar data
        (
            "repeat_strides",
            "i1",
            _MOST_OPERANDS,
        ),  # for each operand, the one that gives its step between repeats, or -1
    ],
    align=True,
)
_SOURCE = np.dtype([("start", "i8"), ("end", "i8"), ("operand", "i8")])


class _Program(NamedTuple):
    rows: Array
    accesses: Array
    operands: Array
    ops: Array
    followed: Array
    """By block."""
    is_literal: Array
    """By site."""
    loads_data: Array
    """By row: a scalar load whose value may be what a later scalar operand is made of."""


class _Ids(NamedTuple):
    local: Array
    """By core and byte. Unwritten bytes all have zero; another check minds them."""
    first_byte: Array
    """Of each space in `local`."""
    last_store: Array
    """By atom of global memory."""
    loaded: Array
    """By core: the id of its last scalar load since it last stored a result."""
    read: Array
    sources: Array
    """The stretch of `read` that each operand of the current row has."""
    made: Array
    kept: Array
    kept_at: Array
    """By access: where in `kept` the ids of its bytes go, or -1."""


def same_data(recording: Recording, atoms: Atoms, conflicts: Array) -> Array:
    """For each CONFLICT record of two plain stores to global memory, whether their common bytes have one origin."""
    # One pair that differs makes an error of its whole group, and takes only two blocks to find.
    sites, same = recording.rows["site"], np.zeros(len(conflicts), bool)
    alike = groups(sites[conflicts["first"]], sites[conflicts["second"]])
    leads = [members[0] for members in alike]
    same[leads] = _compared(recording, atoms, conflicts[leads])
    rest = [index for members in alike if same[members[0]] for index in members[1:].tolist()]
    if rest:
        same[rest] = _compared(recording, atoms, conflicts[rest])
    return same


def _compared(recording: Recording, atoms: Atoms, conflicts: Array) -> Array:
    rows, machine = recording.rows, recording.machine
    followed = np.zeros(int(rows["block"].max()) + 1, bool)
    followed[rows["block"][conflicts["first"]]] = followed[rows["block"][conflicts["second"]]] = True
    program = _Program(
        rows,
        recording.accesses,
        recording.operands,
        np.array([_describe(op, machine.ordering.copies(op)) for op in recording.ops], _OP),
        followed,
        np.array([SiteTrait.LITERAL in site.traits for site in recording.sites], bool),
        _data_loads(recording),
    )
    sizes = access_bytes(recording.accesses)
    indices, owners = accesses_of(recording, recording.order)
    largest = int(np.bincount(owners, sizes[indices]).max())
    stores = np.union1d(conflicts["first_access"], conflicts["second_access"])
    kept_at = np.full(len(sizes), -1, np.int64)
    kept_at[stores] = np.cumsum(sizes[stores]) - sizes[stores]
    first_byte = np.cumsum([0, 0, *(memory.size_bytes for memory in machine.memories[GLOBAL_SPACE + 1 :])])
    ids = _Ids(
        local=np.zeros((len(machine.cores), first_byte[-1]), np.uint32),
        first_byte=first_byte,
        last_store=np.zeros(count_atoms(atoms)[0] + 1, np.int32),
        loaded=np.zeros(len(machine.cores), np.int64),
        read=np.empty(largest, np.uint32),
        sources=np.empty(int(rows["access_count"].max()), _SOURCE),
        made=np.empty(largest, np.uint32),
        kept=np.empty(int(sizes[stores].sum()), np.uint32),
        kept_at=kept_at,
    )
    _follow(program, ids, atoms, recording.order)
    same = np.empty(len(conflicts), bool)
    _compare(recording.accesses, ids, np.ascontiguousarray(conflicts), same)
    return same


def _describe(op: Op, copies: bool) -> tuple[int, bool, int, list[int]]:
    name = zlib.crc32(" ".join([op.name, *(info.dtype for info in op.operands)]).encode())
    scalars = sum(1 << slot for slot, info in enumerate(op.operands) if info.role == "scalar" or info.name == "value")
    strides = [f"{info.name}_repeat" for info in op.operands]
    slots = [op.index(stride) if stride in op.present else -1 for stride in strides]
    return name, copies, scalars, slots + [-1] * (_MOST_OPERANDS - len(slots))


def _data_loads(recording: Recording) -> Array:
    """Leaves out the loads that steer the program, and those that several blocks make, as they do of tiling data."""
    rows = recording.rows
    steers = np.array([site.steers for site in recording.sites], bool)
    indices, owners = accesses_of(recording, np.flatnonzero(rows["pipe"] == ISSUE_PIPE))
    accesses = recording.accesses[indices]
    is_load = (accesses["mode"] & WRITE == 0) & ~steers[rows["site"][owners]]
    is_global = is_load & (accesses["space"] == GLOBAL_SPACE)
    by_block = np.unique([accesses["address"][is_global], rows["block"][owners[is_global]]], axis=1)
    addresses, blocks = np.unique(by_block[0], return_counts=True)
    is_common = is_global & np.isin(accesses["address"], addresses[blocks > 1])
    found = np.zeros(len(rows), bool)
    found[owners[is_load & ~is_common]] = True
    return found


@inlined
def _mix(state: int, word: int) -> int:
    product = (np.int64(state) * 31 + np.int64(word) + 1) * 0x2545F4914F6CDD1D
    return int((product ^ product >> 32) & 0xFFFFFFFF)


@inlined
def _run_start(access: Record, run: int) -> int:
    return int(access.address + run // access.count * access.outer_stride + run % access.count * access.stride)


@inlined
def _runs(access: Record) -> int:
    return int(np.int64(access.count) * access.outer_count)


@jit
def _follow(program: _Program, ids: _Ids, atoms: Atoms, order: Array) -> None:
    for i in range(len(order)):
        row = program.rows[order[i]]
        if program.followed[row.block] and row.access_count:
            _follow_row(program, ids, atoms, order[i])
        for index in range(row.access_start, row.access_start + row.access_count):
            access = program.accesses[index]
            if access.space == GLOBAL_SPACE and access.mode & WRITE:
                ids.loaded[row.core] = 0
                arena = atoms.arenas[arena_from(atoms, GLOBAL_SPACE, access.address)]
                for run in range(_runs(access)):
                    start = _run_start(access, run)
                    for atom in range(atom_at(atoms, arena, start), atom_at(atoms, arena, start + access.size - 1) + 1):
                        ids.last_store[atom] = index + 1


@native
def _follow_row(program: _Program, ids: _Ids, atoms: Atoms, number: int) -> None:
    row = program.rows[number]
    sources = _read_sources(program, ids, atoms, row)
    if program.loads_data[number]:
        ids.loaded[row.core] = _digest(ids.read, 0, ids.sources[0].end)
    first, end = row.access_start, row.access_start + row.access_count
    while first < end:
        last, size = first, 0
        while last < end and program.accesses[last].operand == program.accesses[first].operand:
            if program.accesses[last].mode & WRITE:
                size += _runs(program.accesses[last]) * program.accesses[last].size
            last += 1
        if size:
            _make(program, ids, row, sources, size)
            _write(program, ids, row.core, first, last)
        first = last


@inlined
def _read_sources(program: _Program, ids: _Ids, atoms: Atoms, row: Record) -> int:
    """Fills `read` and `sources`, and returns how many of those there are."""
    count = done = 0
    for index in range(row.access_start, row.access_start + row.access_count):
        access = program.accesses[index]
        if not access.mode & READ:
            continue
        if count == 0 or ids.sources[count - 1].operand != access.operand:
            ids.sources[count].start, ids.sources[count].operand = done, access.operand
            count += 1
        near = arena_from(atoms, GLOBAL_SPACE, access.address)
        is_written = near < atoms.first_arena[GLOBAL_SPACE + 1] and atoms.arenas[near].start < access_end(access)
        for run in range(_runs(access)):
            start = _run_start(access, run)
            for address in range(start, start + access.size):
                if access.space != GLOBAL_SPACE:
                    ids.read[done] = ids.local[row.core, ids.first_byte[access.space] + address]
                else:
                    ids.read[done] = _mix(_mix(0, address), _last_store(ids, atoms, address) if is_written else 0)
                done += 1
        ids.sources[count - 1].end = done
    return count


@inlined
def _last_store(ids: _Ids, atoms: Atoms, address: int) -> int:
    number = arena_from(atoms, GLOBAL_SPACE, address)
    if number == atoms.first_arena[GLOBAL_SPACE + 1] or atoms.arenas[number].start > address:
        return 0
    return int(np.int64(ids.last_store[atom_at(atoms, atoms.arenas[number], address)]))


@inlined
def _digest(values: Array, start: int, end: int) -> int:
    state = 0
    for i in range(start, end):
        state = _mix(state, values[i])
    return state


@inlined
def _make(program: _Program, ids: _Ids, row: Record, sources: int, size: int) -> None:
    """Fills `made` with the ids of one result."""
    op = program.ops[row.op]
    if op.copies and sources == 1 and ids.sources[0].end == size:
        for byte in range(size):
            ids.made[byte] = ids.read[byte]
        return
    seed = op.name
    for slot in range(_MOST_OPERANDS):
        if op.scalars >> slot & 1:
            seed = _mix(seed, program.operands[row.operand_start + slot])
            seed = _mix(seed, 0 if program.is_literal[row.site] else ids.loaded[row.core])
    for byte in range(size):
        ids.made[byte] = seed
    for number in range(sources):
        source = ids.sources[number]
        stride = op.repeat_strides[source.operand]
        _mix_in(ids, source, size, stride >= 0 and program.operands[row.operand_start + stride] == 0)


@inlined
def _mix_in(ids: _Ids, source: Record, size: int, is_reread: bool) -> None:
    """`is_reread` says that every repeat reads the same bytes of this source, as it does of a bias."""
    length = source.end - source.start
    if length % size == 0:
        share = length // size
        for byte in range(size):
            start = source.start + byte * share
            ids.made[byte] = _mix(ids.made[byte], _digest(ids.read, start, start + share))
    elif size % length == 0:
        for byte in range(size):
            offset = byte % length if is_reread else byte // (size // length)
            ids.made[byte] = _mix(ids.made[byte], ids.read[source.start + offset])
    else:
        whole = _digest(ids.read, source.start, source.end)
        for byte in range(size):
            ids.made[byte] = _mix(_mix(ids.made[byte], whole), byte)


@inlined
def _write(program: _Program, ids: _Ids, core: int, first: int, end: int) -> None:
    done = 0
    for index in range(first, end):
        access = program.accesses[index]
        for run in range(_runs(access) if access.mode & WRITE else 0):
            if access.space != GLOBAL_SPACE:
                start = ids.first_byte[access.space] + _run_start(access, run)
                for byte in range(access.size):
                    ids.local[core, start + byte] = ids.made[done + byte]
            elif ids.kept_at[index] >= 0:
                for byte in range(access.size):
                    ids.kept[ids.kept_at[index] + run * access.size + byte] = ids.made[done + byte]
            done += access.size


@jit
def _compare(accesses: Array, ids: _Ids, conflicts: Array, same: Array) -> None:
    for i in range(len(conflicts)):
        same[i] = _agree(accesses, ids, conflicts[i].first_access, conflicts[i].second_access)


@inlined
def _agree(accesses: Array, ids: _Ids, first: int, second: int) -> bool:
    one, other = accesses[first], accesses[second]
    for run in range(_runs(one)):
        start = _run_start(one, run)
        for outer in range(other.outer_count):
            base, step = other.address + outer * other.outer_stride, max(other.stride, 1)
            lowest, highest = (start - other.size - base) // step + 1, (start + one.size - 1 - base) // step
            for inner in range(max(lowest, 0) if other.stride else 0, min(highest + 1, other.count)):
                other_run = outer * other.count + inner
                other_start = _run_start(other, other_run)
                mine = ids.kept_at[first] + run * one.size - start
                theirs = ids.kept_at[second] + other_run * other.size - other_start
                for address in range(max(start, other_start), min(start + one.size, other_start + other.size)):
                    if ids.kept[mine + address] != ids.kept[theirs + address]:
                        return False
    return True
