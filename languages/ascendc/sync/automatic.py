"""Automatic synchronisation: a pass that orders conflicting accesses made through Ascend C's tensors.

The vendor's compiler works from the source, and knows an operand only as a stretch of a tensor. So here two accesses
conflict if the spans from their first byte to their last share a granule, or in global memory an array.
"""

from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import inlined, jit
from davsim.isa.model.columns import rows_of
from davsim.isa.model.footprints import access_end
from davsim.isa.model.records import GLOBAL_SPACE, ISSUE_PIPE, WRITE, Kind, Scope
from davsim.isa.model.sites import Site, SiteTrait
from davsim.languages.ascendc.calls import THROUGH_TENSOR
from davsim.languages.ascendc.sync.insertion import NEED, insert_rows
from davsim.sim.check.order.edges import positions
from davsim.traces.recording import Recording

_GRANULE_SHIFT = 5
_PLAIN, _THROUGH_TENSOR, _REFERENCE = range(3)


class _Program(NamedTuple):
    rows: Array
    accesses: Array
    operands: Array
    position: Array
    """Of each row in the order of execution. That of a stuck row is `executed`."""
    executed: int
    role: Array
    sources: Array
    """By core and pipe, a bit for each pipe that is kept in order before it."""
    first_granule: Array
    """For each space, and then the total. Global memory has one for each array."""
    region_starts: Array


class _State(NamedTuple):
    """Each is by core. Rows are counted from one, so that zero means never."""

    touched: Array
    """By pipe, write or not, and granule: the last row to touch it."""
    referenced: Array
    """By granule: whether a tensor has handed out a reference into it."""
    done: Array
    """By source and target pipe: the row before which the source's work is finished, as the target knows."""
    last_position: Array
    block: Array


def with_automatic_sync(recording: Recording) -> Recording:
    """The recording with the flags and barriers that the compiler would add."""
    rows, machine = recording.rows, recording.machine
    seen = np.array(list(map(_is_visible, recording.sites)), bool)
    role = (seen[rows["site"]] & (rows["access_count"] > 0)).astype(np.int8)
    role[rows_of(recording, lambda op: op.name == "note_element")] = _REFERENCE
    if not role.any():
        return recording
    orderings = {kind: machine.ordering.automatic_orderings(kind) for kind in {core.kind for core in machine.cores}}
    # Most kernels never touch a tensor with the scalar unit, and then their copies need not be followed.
    active = np.bincount(rows["pipe"][role != _PLAIN], minlength=len(machine.pipes)) > 0
    sources = np.zeros((len(machine.cores), len(machine.pipes)), np.int64)
    for number, core in enumerate(machine.cores):
        for source, target in orderings[core.kind]:
            sources[number, target] |= int(active[source] and active[target]) << source
    needs = _find_needs(recording, role, sources)
    inserted = {pair: rows for found in orderings.values() for pair, rows in found.items()}
    return insert_rows(recording, needs, inserted) if len(needs) else recording


def _is_visible(site: Site) -> bool:
    """The compiler sees the calls of the API, and by its manual only in functions that are inlined."""
    return THROUGH_TENSOR in site.traits and SiteTrait.OUTLINED not in site.traits


def _find_needs(recording: Recording, role: Array, sources: Array) -> Array:
    machine, (cores, pipes) = recording.machine, sources.shape
    starts = np.array(sorted(region.address for region in recording.regions), np.int64)
    kinds = {core.kind for core, wanted in zip(machine.cores, sources, strict=True) if wanted.any()}
    granules = [
        (memory.size_bytes >> _GRANULE_SHIFT) * any(machine.has_memory(kind, space) for kind in kinds)
        for space, memory in enumerate(machine.memories)
    ]
    granules[GLOBAL_SPACE] = len(starts) + 1
    first = np.cumsum([0, *granules])
    rows, executed = recording.rows, len(recording.order)
    program = _Program(
        rows, recording.accesses, recording.operands, positions(recording), executed, role, sources, first, starts
    )
    state = _State(
        np.zeros((cores, pipes, 2, first[-1]), np.int32),
        np.zeros((cores, first[-1]), np.bool_),
        np.zeros((cores, pipes, pipes), np.int32),
        np.full((cores, pipes), -1, np.int32),
        np.full(cores, -1, np.int64),
    )
    needs = np.empty(len(role) * int(sources.max()).bit_length(), NEED)
    return needs[: _walk(program, state, needs)]


@jit
def _walk(program: _Program, state: _State, needs: Array) -> int:
    count, pipes = 0, program.sources.shape[1]
    for number in range(len(program.rows)):
        row = program.rows[number]
        _note_order(program.rows, state, number)
        if program.role[number] == _REFERENCE:
            space, address = program.operands[row.operand_start], program.operands[row.operand_start + 1]
            state.referenced[row.core, _granule(program, space, address)] = True
        elif row.access_count and program.sources[row.core, row.pipe] and _is_seen(program, state, number):
            waits = _conflicts(program, state, number)
            for source in range(pipes):
                after = max(state.last_position[row.core, source], state.last_position[row.core, ISSUE_PIPE])
                # A row that ran ahead of the work that it should wait for is left to the race check.
                if waits >> source & 1 and after < program.position[number] < program.executed:
                    needs[count].row, needs[count].source, needs[count].after = number, source, after
                    count += 1
                    _finish(state, row.core, source, row.pipe, number)
        state.last_position[row.core, row.pipe] = program.position[number]
    return count


@inlined
def _finish(state: _State, core: int, source: int, target: int, number: int) -> None:
    """What the issue pipe has waited for is finished for every pipe."""
    for pipe in range(state.done.shape[2]):
        if pipe == target or target == ISSUE_PIPE:
            state.done[core, source, pipe] = max(state.done[core, source, pipe], number)


@inlined
def _note_order(rows: Array, state: _State, number: int) -> None:
    """Takes in the kernel's own flags and barriers, so as not to repeat them."""
    row = rows[number]
    if row.kind == Kind.FENCE or row.block != state.block[row.core]:
        state.block[row.core] = row.block
        for source in range(state.done.shape[1]):
            _finish(state, row.core, source, ISSUE_PIPE, number)
    if row.kind == Kind.BARRIER:
        _finish(state, row.core, row.pipe, row.pipe, number)
    elif row.kind == Kind.WAIT and row.scope == Scope.CORE and 0 <= row.event < number:
        _finish(state, row.core, rows[row.event].pipe, row.pipe, row.event)


@inlined
def _granule(program: _Program, space: int, address: int) -> int:
    index = max(address, 0) >> _GRANULE_SHIFT
    if space == GLOBAL_SPACE:
        index, end = 0, len(program.region_starts)
        while index < end:
            middle = (index + end) // 2
            index, end = (middle + 1, end) if program.region_starts[middle] <= address else (index, middle)
    return int(min(program.first_granule[space] + index, program.first_granule[space + 1] - 1))


@inlined
def _is_seen(program: _Program, state: _State, number: int) -> bool:
    row = program.rows[number]
    if program.role[number] == _THROUGH_TENSOR:
        return True
    access = program.accesses[row.access_start]
    return bool(row.pipe == ISSUE_PIPE and state.referenced[row.core, _granule(program, access.space, access.address)])


@inlined
def _conflicts(program: _Program, state: _State, number: int) -> int:
    """A bit for each pipe with unfinished work that conflicts with the row. Also marks what the row touches."""
    row, waits = program.rows[number], 0
    for marking in range(2):
        for i in range(row.access_start, row.access_start + row.access_count):
            access = program.accesses[i]
            start = _granule(program, access.space, access.address)
            end = _granule(program, access.space, access_end(access) - 1) + 1
            writes = np.int64(access.mode & WRITE != 0)
            if marking:
                marks = state.touched[row.core, row.pipe, writes, start:end]
                for j in range(len(marks)):
                    marks[j] = number + 1
                continue
            for source in range(program.sources.shape[1]):
                if program.sources[row.core, row.pipe] >> source & 1:
                    for earlier_writes in range(1 - writes, 2):
                        marks, latest = state.touched[row.core, source, earlier_writes, start:end], np.int32(0)
                        for j in range(len(marks)):
                            latest = max(latest, marks[j])
                        waits |= (1 if latest > state.done[row.core, source, row.pipe] else 0) << source
    return waits
