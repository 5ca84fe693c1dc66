"""Follows bytes that were never written through copies and arithmetic.

The plane has a byte for each byte of memory, which `labels` explains. A summary per granule spares most instructions
the plane, whose bytes hold only where the summary says MIXED.
"""

import numpy as np

from davsim.base.jit import inlined, native
from davsim.base.raw import Record, address_of, call, copy_bytes, pointer, record, set_bytes
from davsim.isa.model.calls import CALL
from davsim.isa.model.records import READ, ROW, STEERS, WRITE
from davsim.isa.numerics.dtypes import POISON
from davsim.sim.engine import faults
from davsim.sim.engine.execute import access_at, run_plane
from davsim.sim.engine.labels import DEFINED, LABELS, MEMORY, UNKNOWN, UNWRITTEN, label_for, origin_at
from davsim.sim.engine.state import CORE, DEFINEDNESS, ENGINE, FORM, GRANULE_BYTES, MAX_SPACES, TAINT

__all__ = ["DEFINED", "LABELS", "MIXED", "UNWRITTEN", "find_poison", "mark_range", "track"]

MIXED = 2
"""The third state of a granule, beside DEFINED and UNWRITTEN."""

_TAINT_BYTES = TAINT.itemsize
_SCANNED_BYTES = 32 << 10
_SCAN, _EXPAND, _LARGEST, _SETTLE, _TIDY, _MARK = range(6)


@inlined
def _largest(start: int, count: int) -> int:
    found, items = np.uint8(0), pointer(start, np.uint8)
    for i in range(count):
        found = max(found, items[i])
    return int(np.int64(found))


@native
def _expand(plane: int, summary: int, first: int, end: int) -> None:
    states = pointer(summary, np.int8)
    for granule in range(first, end):
        if states[granule] != MIXED:
            set_bytes(plane + granule * GRANULE_BYTES, states[granule], GRANULE_BYTES)
            states[granule] = MIXED


@native
def _summarise(plane: int, summary: int, first: int, end: int) -> None:
    states = pointer(summary, np.int8)
    for granule in range(first, end):
        words = pointer(plane + granule * GRANULE_BYTES, np.int64)
        if states[granule] == MIXED and words[0] | words[1] | words[2] | words[3] == 0:
            states[granule] = DEFINED


@native
def _mark_part(plane: int, summary: int, start: int, end: int, state: int) -> None:
    granule = start // GRANULE_BYTES
    if start < end and pointer(summary, np.int8)[granule] != state:
        _expand(plane, summary, granule, granule + 1)
        set_bytes(plane + start, state, end - start)
        _summarise(plane, summary, granule, granule + 1)


@inlined
def _mark(plane: int, summary: int, start: int, end: int, state: int) -> None:
    first, last = (start + GRANULE_BYTES - 1) // GRANULE_BYTES, end // GRANULE_BYTES
    if start % GRANULE_BYTES:
        _mark_part(plane, summary, start, min(end, first * GRANULE_BYTES), state)
    if end % GRANULE_BYTES and last >= first:
        _mark_part(plane, summary, last * GRANULE_BYTES, end, state)
    set_bytes(summary + first, state, max(last - first, 0))


@inlined
def _plane(core: Record, access: Record) -> int:
    return int(pointer(core.origins, np.int64)[DEFINEDNESS * MAX_SPACES + access.space])


@inlined
def _run_start(access: Record, run: int) -> int:
    return int(access.address + run // access.count * access.outer_stride + run % access.count * access.stride)


@native
def _visit(core: Record, access: Record, action: int, label: int, floor: int) -> int:
    """Does one thing to every run of an access. `label` is the state for _MARK, and for _SETTLE the new origin.

    _SETTLE gives every byte the label `floor` instead, unless that is 0.
    """
    plane = _plane(core, access)
    summary, size, found = pointer(core.summaries, np.int64)[access.space], access.size, 0
    for outer in range(access.outer_count):
        for inner in range(access.count):
            start = access.address + outer * access.outer_stride + inner * access.stride
            first, end = start // GRANULE_BYTES, (start + size - 1) // GRANULE_BYTES + 1
            if action == _SCAN:
                found |= _largest(summary + first, end - first)
            elif action == _MARK:
                _mark(plane, summary, start, start + size, label)
            elif action == _EXPAND:
                _expand(plane, summary, first, end)
            elif action == _LARGEST:
                found = max(found, _largest(plane + start, size))
            elif action == _TIDY:
                _summarise(plane, summary, first, end)
            else:
                items = pointer(plane + start, np.uint8)
                for i in range(size):
                    items[i] = np.uint8(floor) if floor else np.uint8(label) if items[i] == UNWRITTEN else items[i]
                _summarise(plane, summary, first, end)
    return found


@native
def _visit_all(engine: Record, core: Record, row: Record, modes: int, action: int, label: int, floor: int) -> int:
    found = 0
    for number in range(row.access_start, row.access_start + row.access_count):
        if access_at(engine, number).mode & modes:
            found = max(found, _visit(core, access_at(engine, number), action, label, floor))
    return found


@native
def _note_unwritten(core: Record, access: Record, origin: Record) -> None:
    """Gives the origin the first stretch of unwritten bytes in an access, if it has one."""
    labels = pointer(_plane(core, access), np.uint8)
    for run in range(np.int64(access.count) * access.outer_count):
        start = _run_start(access, run)
        for at in range(start, start + access.size):
            if labels[at] == UNWRITTEN:
                origin.space, origin.start, origin.end = access.space, origin.start if origin.end else at, at + 1
            elif origin.end:
                return
        if origin.end:
            return


@native
def _row_label(engine: Record, core: Record, index: int) -> int:
    """The label of the unwritten bytes that a row reads, or UNKNOWN if it reads none."""
    row, known = record(engine.rows.data, ROW, index), engine.whole_end
    label = label_for(engine, MEMORY, row.site, index)
    if engine.whole_end == known:
        return label
    for number in range(row.access_start, row.access_start + row.access_count):
        if access_at(engine, number).mode & READ and not origin_at(engine, label).end:
            _note_unwritten(core, access_at(engine, number), origin_at(engine, label))
    if origin_at(engine, label).end:
        return label
    engine.whole_end = known
    return UNKNOWN


@native
def _steering_label(engine: Record, core: Record, access: Record, run_bits: int) -> int:
    """Of any undefined bit that the access reads. Unless `run_bits` is 0, it reads runs of that many bits."""
    labels, run_bytes = pointer(_plane(core, access), np.uint8), (run_bits + 7) // 8
    for run in range(np.int64(access.count) * access.outer_count):
        start = _run_start(access, run)
        for i in range(access.size):
            is_last = run_bits % 8 != 0 and (i + 1) % run_bytes == 0
            if origin_at(engine, labels[start + i]).bits & ((1 << run_bits % 8) - 1 if is_last else 0xFF):
                return int(engine.row_label if labels[start + i] == UNWRITTEN else np.int64(labels[start + i]))
    return DEFINED


@native
def _check_steering(engine: Record, core: Record, index: int) -> None:
    row = record(engine.rows.data, ROW, index)
    count_bits = record(engine.forms, FORM, row.op).steering_bits
    for number in range(row.access_start, row.access_start + row.access_count):
        if access_at(engine, number).mode & STEERS:
            run_bits = call(count_bits, (address_of(engine),)) if count_bits else 0
            label = _steering_label(engine, core, access_at(engine, number), run_bits)
            if label:
                faults.report(engine, faults.STEERS_ACCESS, index, -1, number, label)


@native
def _give_result(engine: Record, core: Record, access: Record) -> None:
    """Tells the scalar program which bits of the word that it loads are undefined."""
    request, labels = record(engine.call, CALL, 0), pointer(_plane(core, access) + access.address, np.uint8)
    for i in range(access.size - 1, -1, -1):
        request.result_bits |= origin_at(engine, labels[i]).bits << 8 * i
        if labels[i]:
            request.result_label = engine.row_label if labels[i] == UNWRITTEN else origin_at(engine, labels[i]).whole


@native
def _propagate(engine: Record, core: Record, index: int, routines: int, floor: int, filler: int) -> None:
    """The slow path."""
    row = record(engine.rows.data, ROW, index)
    _visit_all(engine, core, row, READ | WRITE, _EXPAND, 0, 0)
    engine.row_label = UNKNOWN
    if _visit_all(engine, core, row, READ, _LARGEST, 0, 0):
        engine.row_label = _row_label(engine, core, index)
        _check_steering(engine, core, index)
        if record(engine.forms, FORM, row.op).returns:
            _give_result(engine, core, access_at(engine, row.access_start))
    engine.step.filler = filler
    run_plane(engine, core, routines, DEFINEDNESS)
    engine.step.filler = 0
    _visit_all(engine, core, row, WRITE, _SETTLE, engine.row_label, floor)
    _visit_all(engine, core, row, READ, _TIDY, 0, 0)


@native
def _take_taint(engine: Record, index: int) -> tuple[int, int]:
    """The `floor` and the `filler` of a row. It is the last to have any, unless it had to wait in a queue."""
    taints = engine.taints
    for number in range(taints.count - 1, -1, -1):
        taint = record(taints.data, TAINT, number)
        if taint.row == index:
            found = taint.floor, taint.filler
            taints.count -= 1
            copy_bytes(address_of(taint), taints.data + taints.count * _TAINT_BYTES, _TAINT_BYTES)
            return found
    return 0, 0


@native
def track(engine_address: int, core_address: int, index: int, routines: int) -> int:
    """Follows one row. If it has no `routines` it is not being computed, and what it writes is unknown."""
    engine, core = record(engine_address, ENGINE, 0), record(core_address, CORE, 0)
    row, (floor, filler) = record(engine.rows.data, ROW, index), _take_taint(engine, index)
    if routines and (floor or filler or _visit_all(engine, core, row, READ, _SCAN, 0, 0)):
        _propagate(engine, core, index, routines, floor, filler)
    else:
        _visit_all(engine, core, row, WRITE, _MARK, DEFINED if routines else UNWRITTEN, 0)
    return 0


@native
def mark_range(plane: int, summary: int, start: int, end: int, state: int) -> int:
    _mark(plane, summary, start, end, state)
    return 1


@inlined
def _count_words(start: int, size_bytes: int, pattern: int) -> int:
    """Of four bytes each. Memory delivers two streams faster than one."""
    count, low, high = np.int32(0), pointer(start, np.int32), pointer(start + size_bytes // 2, np.int32)
    for i in range(size_bytes // 8):
        count = np.int32(count + (low[i] == np.int32(pattern)) + (high[i] == np.int32(pattern)))
    return int(np.int64(count))


@native
def find_poison(values: int, plane: int, summary: int, size_bytes: int) -> int:
    """Marks the 4-byte words of an array that still hold the poison as unwritten. Returns 1."""
    pattern = (POISON if values % 2 == 0 else POISON >> 8 | (POISON & 0xFF) << 8) * 0x0001000100010001
    whole_bytes = size_bytes // 8 * 8
    for first in range(0, whole_bytes, _SCANNED_BYTES):
        end = min(first + _SCANNED_BYTES, whole_bytes)
        poisoned = _count_words(values + first, end - first, pattern)
        if 4 * poisoned == end - first:
            _mark(plane, summary, first, end, UNWRITTEN)
            continue
        for start in range(first, end if poisoned else first, 4):
            if pointer(values + start, np.int32)[0] == np.int32(pattern):
                _mark_part(plane, summary, start, start + 4, UNWRITTEN)
    for start in range(whole_bytes, size_bytes, 4):
        end, differs = min(start + 4, size_bytes), 0
        for at in range(start, end):
            differs |= (pointer(values, np.int8)[at] ^ pattern >> 8 * (at % 2)) & 0xFF
        if not differs:
            _mark_part(plane, summary, start, end, UNWRITTEN)
    return 1
