"""Sorting and merging, largest first. An item is 8 bytes: a score at its start, and an index in its upper half.

Equal scores keep their order. A NaN lies beyond the infinity of its sign, so that kernels can pad with minus NaN.
"""

import numpy as np

from davsim.base.jit import inlined, native
from davsim.base.raw import Record, copy_bytes, pointer, set_bytes
from davsim.isa.davinci.c220.instructions import define
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, SPR, UB, VMS4_SR, V
from davsim.isa.davinci.instructions.reductions import REGISTER_BYTES
from davsim.isa.model.instruction import Address, Field, Instruction, Operand, Packed, Routine, Spread, Trait, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.step import current, element_bits, fill, operands, plane_address, touch, value_address
from davsim.isa.numerics.dtypes import f16, f32, u32

_DST, _SCORES, _INDICES = range(3)
_ITEM_BYTES, _INDEX_BYTES, _RUN = 8, 4, 32
_EXHAUSTED = -(1 << 62)


@inlined
def _key(step: Record, address: int) -> int:
    """An integer that orders as the score at this address of UB does."""
    host, short = value_address(step, _DST, address), element_bits(step, _DST) == 16
    bits = np.int64(pointer(host, np.int16)[0]) if short else np.int64(pointer(host, np.int32)[0])
    return int(-(bits & (0x7FFF if short else 0x7FFFFFFF)) if bits < 0 else bits)


_SORT_OPERANDS: tuple[Operand, ...] = (
    *(Address(name, UB, BLOCK_BYTES) for name in ("dst", "scores", "indices")),
    Field("repeat", 8),
)
_SORT = layout(_SORT_OPERANDS)


@native
def _plan_sort(address: int) -> int:
    step = current(address)
    op = operands(step, _SORT)
    touch(step, _DST, WRITE, op.dst, op.repeat * _RUN * _ITEM_BYTES, 1, 0)
    touch(step, _SCORES, READ, op.scores, op.repeat * _RUN * element_bits(step, _DST) // 8, 1, 0)
    touch(step, _INDICES, READ, op.indices, op.repeat * _RUN * _INDEX_BYTES, 1, 0)
    return 0


@native
def _run_sort(address: int) -> int:
    step = current(address)
    op, element, scale = operands(step, _SORT), element_bits(step, _DST) // 8, step.scale
    keys, items, size = pointer(step.scratch, np.int64), step.scratch + 8 * _RUN, op.repeat * _RUN * _ITEM_BYTES * scale
    set_bytes(items, 0, size)
    for first in range(0, op.repeat * _RUN, _RUN):
        for i in range(_RUN):
            keys[i] = _key(step, op.scores + (first + i) * element) * _RUN - i
        for i in range(_RUN):
            rank = first
            for other in range(_RUN):
                rank += keys[other] > keys[i]
            item, index = items + rank * _ITEM_BYTES * scale, op.indices + (first + i) * _INDEX_BYTES
            copy_bytes(item, plane_address(step, _SCORES, op.scores + (first + i) * element), element * scale)
            copy_bytes(item + _INDEX_BYTES * scale, plane_address(step, _INDICES, index), _INDEX_BYTES * scale)
    copy_bytes(plane_address(step, _DST, op.dst), items, size)
    return 0


define(
    Instruction(
        "vbitsort",
        V,
        _SORT_OPERANDS,
        (("dst", "scores", "indices", "repeat"),),
        _plan_sort,
        "sort",
        "Sorts each 32 scores with their indices",
        tuple({"dst": dtype, "scores": dtype, "indices": u32} for dtype in (f16, f32)),
        lambda _types, _mode: Routine(_run_sort),
        traits=Trait.ROUTES,
    )
)

_LISTS = 4
_FIRST_LIST, _FIRST_LENGTH, _CONSUMED = 1, 1 + _LISTS, 1 + 2 * _LISTS
_LIST_NAMES, _LENGTH_NAMES = (tuple(f"{stem}{i}" for i in range(_LISTS)) for stem in ("list", "length"))
_MERGE_OPERANDS: tuple[Operand, ...] = (
    Address("dst", UB, BLOCK_BYTES),
    *(Address(name, UB, _ITEM_BYTES) for name in _LIST_NAMES),
    *(Field(name, 16) for name in _LENGTH_NAMES),
    Address("consumed", SPR, default=VMS4_SR),
    Field("repeat", 8),
    Field("valid", _LISTS),
    Field("stops_early", 1, is_bool=True),
)
_MERGE = layout(_MERGE_OPERANDS)


@inlined
def _list(step: Record, index: int) -> tuple[int, int]:
    """Its address and its length."""
    words = pointer(step.operands, np.int64)
    return words[_FIRST_LIST + index], words[_FIRST_LENGTH + index] * (operands(step, _MERGE).valid >> index & 1)


@native
def _repeats(step: Record) -> tuple[int, int]:
    """Their number, and their stride in bytes."""
    op, total = operands(step, _MERGE), 0
    for index in range(_LISTS):
        total += _list(step, index)[1]
    return min(op.repeat, 1) if op.stops_early else op.repeat, total * _ITEM_BYTES


@native
def _merge(step: Record, offset: int, out: int) -> int:
    """Merges one repeat into host memory, unless `out` is 0. Returns how many it took of each list, 16 bits each."""
    keys, taken = pointer(step.scratch, np.int64), pointer(step.scratch + 8 * _LISTS, np.int64)
    for index in range(_LISTS):
        start, length = _list(step, index)
        keys[index], taken[index] = _key(step, start + offset) if length else _EXHAUSTED, 0
    while True:
        best = 0
        for index in range(1, _LISTS):
            best = index if keys[index] > keys[best] else best
        if keys[best] == _EXHAUSTED:
            break
        start, length = _list(step, best)
        item = start + offset + taken[best] * _ITEM_BYTES
        if out:
            copy_bytes(out, plane_address(step, _DST, item), _ITEM_BYTES * step.scale)
            out += _ITEM_BYTES * step.scale
        taken[best] += 1
        if taken[best] == length and operands(step, _MERGE).stops_early:
            break
        keys[best] = _key(step, item + _ITEM_BYTES) if taken[best] < length else _EXHAUSTED
    return int(taken[0] | taken[1] << 16 | taken[2] << 32 | taken[3] << 48)


@inlined
def _merged_bytes(consumed: int) -> int:
    return _ITEM_BYTES * (
        (consumed & 0xFFFF) + (consumed >> 16 & 0xFFFF) + (consumed >> 32 & 0xFFFF) + (consumed >> 48 & 0xFFFF)
    )


@native
def _plan_merge(address: int) -> int:
    step = current(address)
    op, (repeats, stride) = operands(step, _MERGE), _repeats(step)
    touch(step, _DST, WRITE, op.dst, stride, 0 if op.stops_early else repeats, stride)
    for index in range(_LISTS):
        start, length = _list(step, index)
        touch(step, _FIRST_LIST + index, READ, start, length * _ITEM_BYTES, repeats, stride)
    touch(step, _CONSUMED, WRITE, VMS4_SR, REGISTER_BYTES, min(repeats, 1), 0)
    return 0


@native
def _late_plan_merge(address: int) -> int:
    step = current(address)
    if operands(step, _MERGE).stops_early:
        touch(step, _DST, WRITE, operands(step, _MERGE).dst, _merged_bytes(_merge(step, 0, 0)), 1, 0)
    return 0


@native
def _run_merge(address: int) -> int:
    step = current(address)
    (repeats, stride), items = _repeats(step), step.scratch + 16 * _LISTS
    for repeat in range(repeats):
        consumed = _merge(step, repeat * stride, items)
        target = plane_address(step, _DST, operands(step, _MERGE).dst + repeat * stride)
        copy_bytes(target, items, _merged_bytes(consumed) * step.scale)
        fill(step, _CONSUMED, VMS4_SR, REGISTER_BYTES, consumed, REGISTER_BYTES)
    return 0


_SOURCES = ("dst", Spread("lists", _LIST_NAMES))
define(
    Instruction(
        "vmrgsort4",
        V,
        _MERGE_OPERANDS,
        (
            (
                *_SOURCES,
                Packed("lengths", {name: 16 * i for i, name in enumerate(_LENGTH_NAMES)}),
                Packed("config", {"repeat": 0, "valid": 8, "stops_early": 12}),
            ),
            (*_SOURCES, "repeat", *_LENGTH_NAMES, "stops_early", "valid"),
        ),
        _plan_merge,
        "sort",
        "Merges up to four sorted lists, to the end or until one runs out",
        tuple(dict.fromkeys(("dst", *_LIST_NAMES), dtype) for dtype in (f16, f32)),
        lambda _types, _mode: Routine(_run_merge),
        late_plan=_late_plan_merge,
    )
)
