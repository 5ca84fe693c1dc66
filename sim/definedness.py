"""Follows bytes that were never written through copies and arithmetic.

The plane has a byte for each byte of memory: 0 if defined, UNWRITTEN, or the label of the instruction that first read
the unwritten bytes that it came from. A summary per granule spares most instructions the plane, whose bytes hold only
where the summary says MIXED.
"""

from functools import cache

import numpy as np

from davsim.isa.calls import CALL
from davsim.isa.dtypes import POISON, u8
from davsim.isa.instruction import Arithmetic, Native
from davsim.isa.jit import inlined, native
from davsim.isa.raw import Record, pointer, record, set_bytes
from davsim.isa.records import READ, ROW, STEERS, WRITE
from davsim.isa.step import current, plane_address
from davsim.sim import faults
from davsim.sim.code import Binding
from davsim.sim.execute import access_at, run_plane
from davsim.sim.state import CORE, DEFINEDNESS, ENGINE, FORM, GRANULE_BYTES, MAX_SPACES, SITE

DEFINED, UNWRITTEN, MIXED = range(3)
LABELS = 256
"""The last stands for any origin beyond those."""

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


@native
def _visit(core: Record, access: Record, action: int, label: int, floor: int) -> int:
    """Does one thing to every run of an access. `label` is the state for _MARK, and for _SETTLE the new origin."""
    plane = pointer(core.origins, np.int64)[DEFINEDNESS * MAX_SPACES + access.space]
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
                    items[i] = max(np.uint8(label) if items[i] == UNWRITTEN else items[i], np.uint8(floor))
                _summarise(plane, summary, first, end)
    return found


@native
def _visit_all(engine: Record, core: Record, row: Record, modes: int, action: int, label: int) -> int:
    found = 0
    for number in range(row.access_start, row.access_start + row.access_count):
        if access_at(engine, number).mode & modes:
            found = max(found, _visit(core, access_at(engine, number), action, label, engine.fed))
    return found


@native
def _label(engine: Record, index: int) -> int:
    rows, site = pointer(engine.origin_rows, np.int64), record(engine.rows.data, ROW, index).site
    for label in range(UNWRITTEN + 1, engine.origin_count):
        if record(engine.rows.data, ROW, rows[label]).site == site:
            return label
    if engine.origin_count < LABELS - 1:
        rows[engine.origin_count] = index
        engine.origin_count += 1
        return int(engine.origin_count - 1)
    return LABELS - 1


@native
def _propagate(engine: Record, core: Record, index: int, routines: int) -> int:
    """The slow path. Returns the definedness of what the row read, taken together."""
    row = record(engine.rows.data, ROW, index)
    _visit_all(engine, core, row, READ | WRITE, _EXPAND, 0)
    worst, label = _visit_all(engine, core, row, READ, _LARGEST, 0), LABELS - 1
    if worst:
        label = _label(engine, index)
    for number in range(row.access_start, row.access_start + row.access_count):
        access = access_at(engine, number)
        origin = _visit(core, access, _LARGEST, 0, 0) if worst and access.mode & STEERS else 0
        if origin:
            faults.report(engine, faults.STEERS_ACCESS, index, pointer(engine.origin_rows, np.int64)[origin], number, 0)
    run_plane(engine, core, routines, DEFINEDNESS)
    _visit_all(engine, core, row, WRITE, _SETTLE, label)
    _visit_all(engine, core, row, READ, _TIDY, 0)
    return label if worst == UNWRITTEN else worst


@native
def track(engine_address: int, core_address: int, index: int, routines: int) -> int:
    """Follows one row. If it has no `routines` it is not being computed, and what it writes is unknown."""
    engine, core = record(engine_address, ENGINE, 0), record(core_address, CORE, 0)
    row, origin = record(engine.rows.data, ROW, index), 0
    if routines and (engine.fed or _visit_all(engine, core, row, READ, _SCAN, 0)):
        origin = _propagate(engine, core, index, routines)
    else:
        _visit_all(engine, core, row, WRITE, _MARK, DEFINED if routines else UNWRITTEN)
    if record(engine.forms, FORM, row.op).returns:
        request = record(engine.call, CALL, 0)
        site = record(engine.sites, SITE, request.site)
        site.origin, site.row = origin, index
        request.undefined |= origin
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


@cache
def _loader(bits: int) -> Native:
    element = np.dtype(f"u{max(bits // 8, 1)}").type

    @native
    def load(step: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int) -> int:
        for run in range(runs):
            source = plane_address(current(step), operand, address + run * stride)
            out = pointer(lanes + run * pitch, np.uint8)
            for i in range(count):
                word, found = np.int64(pointer(source, element)[i if bits >= 8 else i * bits // 8]), np.uint8(0)
                for byte in range(max(bits // 8, 1)):
                    found = max(found, np.uint8(word >> 8 * byte))
                out[i] = found
        return 0

    return load


@cache
def _storer(bits: int) -> Native:
    element = np.dtype(f"u{max(bits // 8, 1)}").type

    @native
    def store(step: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int) -> int:
        for run in range(runs):
            target = pointer(plane_address(current(step), operand, address + run * stride), element)
            labels = pointer(lanes + run * pitch, np.uint8)
            for i in range(count):
                if bits >= 8:
                    target[i] = np.int64(labels[i]) * 0x0101010101010101
                elif bits == 1:
                    # One label serves eight lanes of a mask. Padding at the end of a row must not taint its neighbours.
                    target[i // 8] = min(labels[i], target[i // 8]) if i % 8 else labels[i]
                else:
                    target[i * bits // 8] = max(labels[i], target[i * bits // 8]) if i * bits % 8 else labels[i]
        return 0

    return store


def bind(arithmetic: Arithmetic) -> Binding:
    loads = tuple(_loader(dtype.bits) if dtype else None for dtype in arithmetic.loads)
    return Binding(u8, loads, arithmetic.depends(np.uint8), _storer(arithmetic.store.bits))
