"""Applies one instruction to memory. Its footprint is checked first, so that no routine can reach the host's memory."""

from typing import NamedTuple

import numpy as np

from davsim.base.growing import extend
from davsim.base.jit import inlined, native
from davsim.base.raw import Record, address_of, call, copy_bytes, pointer, record
from davsim.isa.model.calls import GLOBAL_END
from davsim.isa.model.footprints import access_end
from davsim.isa.model.records import ACCESS, GLOBAL_SPACE, REREAD, ROW, WRITE
from davsim.isa.model.step import ROUTINE, ceil_div
from davsim.sim.engine import faults
from davsim.sim.engine.state import (
    DEFINEDNESS,
    EXTRA,
    FORM,
    GRANULE_BYTES,
    MARGIN_BYTES,
    MAX_SPACES,
    RECENT_READS,
    REGION,
    SMALL_BYTES,
    VALUES,
)

_ACCESS_BYTES = ACCESS.itemsize
_ROUTINE_BYTES = ROUTINE.itemsize


class Span(NamedTuple):
    """What an instruction touches of global memory. `region` is -1 if nothing."""

    region: int
    start: int
    end: int
    writes: int


@inlined
def access_at(engine: Record, index: int) -> Record:
    return record(engine.accesses.data, ACCESS, index)


@native
def is_small(engine: Record, start: int, count: int) -> bool:
    total = 0
    for index in range(start, start + count):
        access = access_at(engine, index)
        total += min(np.int64(access.size) * access.count, SMALL_BYTES + 1) * access.outer_count
    return total <= SMALL_BYTES


@native
def _region_near(engine: Record, address: int) -> int:
    """The array that holds the address, or else the nearest; -1 if there are none."""
    low, high = 0, engine.region_count
    while high - low > 1:
        middle = (low + high) // 2
        before, after = record(engine.regions, REGION, middle - 1), record(engine.regions, REGION, middle)
        if address >= (before.address + before.size_bytes + after.address) // 2:
            low = middle
        else:
            high = middle
    return low if engine.region_count else -1


@native
def _judge_global(engine: Record, region: Record, access: Record) -> int:
    """The rule that it breaks, or 0. Transfers move whole blocks, so reading the rest of the last is tolerated."""
    start, end = access.address - region.address, access_end(access) - region.address
    if not 0 <= access.address < GLOBAL_END or start < -MARGIN_BYTES or end > region.size_bytes + MARGIN_BYTES:
        return faults.OUTSIDE_ARRAYS
    blocks_end = ceil_div(region.size_bytes, engine.block_bytes) * engine.block_bytes
    if start < 0:
        return faults.PAST_ARRAY
    if end <= region.size_bytes:
        return 0
    if access.mode & WRITE:
        return faults.WRITES_PADDING if end <= region.size_bytes + region.padding_bytes else faults.PAST_ARRAY
    if end <= blocks_end + engine.block_bytes:
        return 0 if end <= blocks_end else faults.READS_NEXT_BLOCK
    return faults.PAST_ARRAY


@native
def _admit(engine: Record, core: Record, index: int, first: int, end: int) -> Span:
    """Checks the bounds of these accesses of a row. A fault that leaves no way on stops the engine."""
    span = Span(-1, GLOBAL_END, 0, 0)
    for number in range(first, end):
        access, broken = access_at(engine, number), 0
        if access.space != GLOBAL_SPACE:
            capacity = pointer(core.capacities, np.int64)[access.space]
            broken = 0 if 0 <= access.address < capacity and access_end(access) <= capacity else faults.OUTSIDE_BUFFER
        else:
            region = _region_near(engine, access.address) if span.region < 0 else span.region
            start, stop = min(span.start, access.address), max(span.end, access_end(access))
            span = Span(region, start, stop, span.writes | access.mode & WRITE)
            broken = (
                _judge_global(engine, record(engine.regions, REGION, region), access)
                if region >= 0
                else faults.OUTSIDE_ARRAYS
            )
        if broken:
            faults.report(engine, broken, index, engine.step.cause, number, 0)
            if engine.stopped:
                break
    return span


@native
def _add_late_footprint(engine: Record, core: Record, index: int, late_plan: int) -> None:
    """A late plan may add only local memory."""
    row, step = record(engine.rows.data, ROW, index), engine.step
    if row.access_start + row.access_count != engine.accesses.count:
        start, data = extend(engine.accesses, row.access_count), engine.accesses.data
        if start < 0:
            engine.stopped = 1
            return
        copy_bytes(
            data + start * _ACCESS_BYTES, data + row.access_start * _ACCESS_BYTES, row.access_count * _ACCESS_BYTES
        )
        row.access_start = start
    first, step.rule = engine.accesses.count, 0
    call(late_plan, (address_of(step),))
    row.access_count += engine.accesses.count - first
    if step.rule:
        faults.report(engine, step.rule, index, -1, step.rule_a, step.rule_b)
    engine.stopped |= engine.accesses.failed
    _admit(engine, core, index, first, engine.accesses.count)


@native
def _map_region(engine: Record, core: Record, region: Record, span: Span) -> bool:
    """Points the core's tables at an array. Returns whether its padded twin stands in for it."""
    origins, start, end = pointer(core.origins, np.int64), span.start - region.address, span.end - region.address
    padded = start < 0 or end > region.size_bytes or (span.writes != 0 and region.read_only != 0)
    origins[VALUES * MAX_SPACES] = (region.padded if padded else region.plane0) - region.address
    origins[DEFINEDNESS * MAX_SPACES] = region.plane1 - region.address
    origins[EXTRA * MAX_SPACES] = region.plane2 - region.address * engine.extra_scale
    pointer(core.summaries, np.int64)[GLOBAL_SPACE] = region.summary - region.address // GRANULE_BYTES
    return bool(padded)


@native
def _copy_inside(region: Record, span: Span, target: int, source: int) -> None:
    start, end = max(span.start - region.address, 0), min(span.end - region.address, region.size_bytes)
    copy_bytes(target + start, source + start, max(end - start, 0))


@native
def _note_polling(engine: Record, core: Record, row: Record, span: Span) -> None:
    if span.writes:
        engine.global_writes += 1
        core.global_writes, core.rereads = core.global_writes + 1, 0
        return
    recent, key = pointer(core.recent_reads, np.int64), span.start + (core.global_writes << 47)
    slot = (span.start * 0x2545F4914F6CDD1D >> 40) % RECENT_READS
    row.marks |= REREAD if recent[slot] == key else 0
    core.rereads, recent[slot] = core.rereads + 1 if recent[slot] == key else 0, key


@native
def run_plane(engine: Record, core: Record, routines: int, plane: int) -> None:
    step = engine.step
    step.routine, step.plane = routines + plane * _ROUTINE_BYTES, core.origins + 8 * plane * MAX_SPACES
    step.scale, step.context = engine.extra_scale if plane == EXTRA else 1, engine.extra_context
    call(record(step.routine, ROUTINE, 0).run, (address_of(step),))


@native
def execute(engine: Record, core: Record, index: int) -> None:
    row, step = record(engine.rows.data, ROW, index), engine.step
    form = record(engine.forms, FORM, row.op)
    span = _admit(engine, core, index, row.access_start, row.access_start + row.access_count)
    if engine.stopped or form.routines == 0 or row.access_count == 0:
        return
    step.operands, step.specs, step.constants = engine.operands.data + 8 * row.operand_start, form.specs, form.constants
    step.row, step.mode, step.values = index, row.mode, core.origins
    region, padded = record(engine.regions, REGION, span.region), False
    runs = engine.computes != 0 or is_small(engine, row.access_start, row.access_count)
    if span.region >= 0:
        _note_polling(engine, core, row, span)
        padded, runs = _map_region(engine, core, region, span), runs and (region.shielded == 0 or form.returns != 0)
        region.written |= span.writes
        if padded and runs:
            _copy_inside(region, span, region.padded, region.plane0)
    if form.late_plan:
        _add_late_footprint(engine, core, index, form.late_plan)
        if engine.stopped:
            return
    routines = pointer(form.routines, np.int64)[row.mode] if runs else 0
    if engine.track:
        call(engine.track, (address_of(engine), address_of(core), index, routines))
    if runs:
        if engine.extra_scale:
            run_plane(engine, core, routines, EXTRA)
        run_plane(engine, core, routines, VALUES)
        if padded and span.writes and not region.read_only:
            _copy_inside(region, span, region.plane0, region.padded)
