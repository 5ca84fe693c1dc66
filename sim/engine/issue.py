"""Turns a call from the program into a row: decodes the operands, plans the footprint, checks both, and dispatches."""

import numpy as np

from davsim.base.growing import extend
from davsim.base.jit import inlined, native
from davsim.base.raw import Record, address_of, call, pointer, record
from davsim.isa.model.calls import CALL, USE, Status
from davsim.isa.model.records import (
    ACCESS,
    CONTINUES,
    EDGE,
    GLOBAL_SPACE,
    INHERITED_EVENT,
    ISSUE_PIPE,
    NO_EVENT,
    ROW,
    Kind,
)
from davsim.isa.model.rules import FATAL
from davsim.isa.model.step import OPERAND
from davsim.sim.engine import faults
from davsim.sim.engine.execute import access_at, is_small
from davsim.sim.engine.operands import changes_plan, field_of, plan
from davsim.sim.engine.queues import dispatch, drain, enqueue, push, queue_at, turn_for
from davsim.sim.engine.state import CORE, ENGINE, FORM, PIPE_QUEUES, RECENT, RECENT_OPERANDS

_ROW_BYTES, _ACCESS_BYTES, _EDGE_BYTES = ROW.itemsize, ACCESS.itemsize, EDGE.itemsize


@inlined
def _given(arguments: int, registers: int, spec: Record) -> int:
    """An operand as the program gave it."""
    if spec.source < 0:
        return int(spec.default)
    return field_of(pointer(registers if spec.from_register else arguments, np.int64)[spec.source], spec)


@native
def _decode(engine: Record, core: Record, form: Record) -> int:
    """Fills the step's operands. Returns a bit for each that did not fit its field."""
    arguments, registers = record(engine.call, CALL, 0).operands, core.registers
    specs, values, cut = form.specs, pointer(engine.step.operands, np.int64), 0
    for i in range(form.operand_count):
        spec = record(specs, OPERAND, i)
        given = _given(arguments, registers, spec)
        values[i] = kept = (given & spec.kept ^ spec.sign) - spec.sign
        if kept != given and spec.width == 64:
            cut |= 1 << i
    return cut


@native
def _first_that_matters(engine: Record, form: Record, access_start: int, cut: int) -> int:
    """Kernels pass anything for a stride that is never taken. An operand matters if changing it changes the plan."""
    for i in range(form.operand_count):
        if cut >> i & 1 and changes_plan(engine, form, access_start, i, 1):
            return i
    return -1


@native
def _check_addresses(engine: Record, core: Record, form: Record, index: int) -> None:
    row, values, used = record(engine.rows.data, ROW, index), pointer(engine.step.operands, np.int64), 0
    for number in range(row.access_start, row.access_start + row.access_count):
        used |= 1 << access_at(engine, number).operand
    for i in range(form.operand_count):
        spec = record(form.specs, OPERAND, i)
        if used >> i == 0:
            break
        if used >> i & 1 and values[i] & (spec.align - 1):
            faults.report(engine, faults.MISALIGNED, index, -1, i, spec.align)
    space = record(form.specs, OPERAND, 0).space
    if used == 0 and space > GLOBAL_SPACE and not 0 <= values[0] < pointer(core.capacities, np.int64)[space]:
        faults.report(engine, faults.IDLE_OUTSIDE, index, -1, 0, 0)


@native
def _share_operands(engine: Record, start: int, count: int) -> int:
    """Loops repeat their operands, so the newest are dropped if they were stored lately. Returns where they are."""
    values, key = pointer(engine.operands.data, np.int64), count
    for i in range(start, start + count):
        key = key * 31 + values[i]
    key = key * 0x2545F4914F6CDD1D >> 32
    recent = record(engine.recent_operands, RECENT, key >> 8 & RECENT_OPERANDS - 1)
    if recent.key == key and recent.start + count <= start:
        differences = 0
        for i in range(count):
            differences |= values[recent.start + i] ^ values[start + i]
        if not differences:
            engine.operands.count = start
            return int(np.int64(recent.start))
    recent.key, recent.start = key, start
    return start


@native
def _append_row(engine: Record, core: Record, request: Record, operand_start: int, access_start: int) -> None:
    row, step = record(engine.rows.data, ROW, engine.step.row), engine.step
    row.op = request.form
    row.kind = step.kind
    row.pipe = step.pipe
    row.core = core.index
    row.block = core.block
    row.launch = 0
    row.channel, row.scope, row.mode, row.event = step.channel, step.scope, step.mode, NO_EVENT
    row.marks = CONTINUES if request.continues else 0
    row.site, row.scalar_ops = request.place, min(request.scalar_ops, 0x7FFFFFFF)
    row.operand_start = operand_start
    row.access_start = access_start
    row.access_count = engine.accesses.count - access_start


@native
def _lacks_routine(engine: Record, form: Record, access_start: int) -> bool:
    count = engine.accesses.count - access_start
    if (
        form.routines == 0
        or count == 0
        or engine.step.rule & FATAL
        or pointer(form.routines, np.int64)[engine.step.mode]
    ):
        return False
    return bool(engine.computes or is_small(engine, access_start, count))


@native
def _status(engine: Record, core: Record) -> int:
    rows = engine.rows.count
    held = rows * (_ROW_BYTES + 4) + engine.operands.count * 8 + engine.accesses.count * _ACCESS_BYTES
    failed = engine.accesses.failed | engine.edges.failed | engine.order.failed | engine.nodes.failed
    if rows > engine.row_limit:
        faults.report(engine, faults.TOO_MANY_ROWS, rows - 1, -1, engine.row_limit, 0)
    elif held + engine.edges.count * _EDGE_BYTES > engine.byte_limit or failed:
        faults.report(engine, faults.TOO_MANY_BYTES, rows - 1, -1, held, 0)
    if engine.stopped:
        return Status.STOPPED.value
    if queue_at(core, PIPE_QUEUES + ISSUE_PIPE).head:
        return Status.BLOCKED.value
    if core.rereads >= core.patience:
        return Status.POLLING.value
    return Status.SLICE.value if rows >= engine.slice_end else Status.PROCEED.value


@native
def _record(engine: Record, core: Record, request: Record, form: Record) -> int:
    step, access_start = engine.step, engine.accesses.count
    operand_start, index = extend(engine.operands, form.operand_count), extend(engine.rows, 1)
    if operand_start < 0 or index < 0:
        engine.rows.count -= int(index >= 0)
        faults.report_at(
            engine, faults.TOO_MANY_BYTES, request.place, core.index, (-1, -1), (8 * engine.operands.count, 0)
        )
        return Status.STOPPED.value
    step.operands, step.specs, step.constants = engine.operands.data + 8 * operand_start, form.specs, form.constants
    step.row, step.registers, step.register_rows = index, core.registers, core.register_rows
    cut = _decode(engine, core, form)
    culprit = _first_that_matters(engine, form, access_start, cut) if cut else -1
    plan(engine, form, access_start)
    if _lacks_routine(engine, form, access_start):
        engine.rows.count, engine.operands.count, engine.accesses.count = index, operand_start, access_start
        engine.needed_mode = step.mode
        return Status.NEEDS_CODE.value
    if engine.follow and (request.unset or form.pads):
        call(engine.follow, (address_of(engine), access_start))
    if form.returns != 2:
        operand_start = _share_operands(engine, operand_start, form.operand_count)
    _append_row(engine, core, request, operand_start, access_start)
    if culprit >= 0:
        given = _given(request.operands, core.registers, record(form.specs, OPERAND, culprit))
        faults.report(engine, faults.OUT_OF_RANGE, index, -1, culprit, given)
    if step.rule:
        faults.report(engine, step.rule, index, -1, step.rule_a, step.rule_b)
    if step.kind == Kind.WORK and not engine.stopped:
        _check_addresses(engine, core, form, index)
    if engine.wait_sites and not engine.stopped:
        turn = turn_for(engine, core, index, request.site)
        if turn != Status.PROCEED.value:
            enqueue(engine, core, index)
            return turn
    if not engine.stopped:
        dispatch(engine, core, index)
    request.result = step.result
    if form.returns == 2:
        pointer(engine.operands.data, np.int64)[operand_start + form.operand_count - 1] = step.result
    return _status(engine, core)


@native
def issue(address: int) -> int:
    """Takes the call that `engine.call` holds from the core `engine.core`, and returns a Status."""
    engine = record(address, ENGINE, 0)
    request, core = record(engine.call, CALL, 0), record(engine.cores, CORE, engine.core)
    request.result_bits = 0
    if request.form == USE:
        if engine.follow:
            call(engine.follow, (address, 0))
        return Status.PROCEED.value
    form = record(engine.forms, FORM, request.form)
    if form.plan == 0:
        engine.needed_mode = -1
        return Status.NEEDS_CODE.value
    return _record(engine, core, request, form)


@native
def advance(address: int, core_index: int, inherited_queue: int) -> int:
    """Runs what a core can of its queued rows, and returns whether it may issue again.

    Unless `inherited_queue` is negative, that flag is first raised, as an earlier launch left it.
    """
    engine = record(address, ENGINE, 0)
    core = record(engine.cores, CORE, core_index)
    if inherited_queue >= 0:
        push(engine, queue_at(core, inherited_queue), INHERITED_EVENT)
    drain(engine, core)
    return int(queue_at(core, PIPE_QUEUES + ISSUE_PIPE).head == 0)
