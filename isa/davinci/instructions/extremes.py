"""The largest or smallest element of each repeat, with its index. A register gets those of all repeats together."""

from functools import cache, partial
from typing import Any

import numpy as np

from davsim.base.jit import inlined, native
from davsim.base.raw import Record, pointer, record, reinterpret
from davsim.isa.davinci.common import saturation, vector
from davsim.isa.davinci.common.hardware import MAX_MIN_CNT, SPR, UB, V
from davsim.isa.davinci.common.table import define
from davsim.isa.davinci.common.vector import CHUNK_LANES, DST, EXTRA, SRC0, VECTOR, Sweep, Walk, buffer_address, walk
from davsim.isa.davinci.instructions.reductions import ARGUMENTS, PACKED_ARGUMENTS, REGISTER_BYTES
from davsim.isa.model.instruction import Address, Arithmetic, Field, Instruction, Kernel, Native, Routine, Trait, Types
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.rules import rule
from davsim.isa.model.step import (
    compute,
    current,
    element_bits,
    fill,
    lane_bytes,
    on_values,
    operands,
    reject,
    store,
    touch,
)
from davsim.isa.numerics.dtypes import f16, f32
from davsim.isa.semantics.kernels import Formula

_ORDERS = ("VALUE_INDEX", "INDEX_VALUE", "ONLY_VALUE", "ONLY_INDEX")
_VALUE_INDEX, _INDEX_VALUE, _ONLY_VALUE, _ONLY_INDEX = range(4)
_REGISTER = EXTRA
_INDEX_BYTES = 4
_RESULT_MISALIGNED = rule("misaligned", "{op} has dst at {a}, which is not a multiple of its result's {b} B")

_SEARCH = np.dtype([(name, "i8") for name in ("best", "best_index", "low", "high", "pitch", "first_repeat")])
"""What the kernel takes in place of a second input. `best` is room for a lane; `best_index` starts as -1."""
_SEARCH_BYTES = _SEARCH.itemsize


@native
def _results(step: Record) -> Walk:
    """Each repeat's result is one element of this walk."""
    op, bits = operands(step, VECTOR), element_bits(step, DST)
    bits = 8 * _INDEX_BYTES if op.option == _ONLY_INDEX else bits if op.option == _ONLY_VALUE else 2 * bits
    return vector.packed_walk(DST, op.dst, op.dst_repeat * bits // 8, bits)


@native
def _plan(address: int) -> int:
    step = current(address)
    step.mode = saturation.float_mode(operands(step, VECTOR).ctrl)
    vector.blame_count(step)
    dst, result_bytes = operands(step, VECTOR).dst, _results(step).bits // 8
    if dst % result_bytes and dst % (element_bits(step, DST) // 8) == 0:  # The operand's own check has the rest.
        reject(step, _RESULT_MISALIGNED, dst, result_bytes)
    whole, rest = vector.sweeps(step, vector.lanes_per_repeat(step))
    for sweep in (whole, rest):
        vector.touch_lanes(step, _results(step), WRITE, Sweep(sweep.first, sweep.repeats, 1, 0))
        vector.touch_lanes(step, walk(step, SRC0), READ, sweep)
    touch(step, _REGISTER, WRITE, MAX_MIN_CNT, REGISTER_BYTES, min(whole.repeats + rest.repeats, 1), 0)
    return 0


@native
def _store_index(step: Record, operand: int, address: int, size: int, value_lane: int, index: int) -> None:
    """An index is as defined as its value. On the other planes it is a constant."""
    element = element_bits(step, DST) // 8
    if on_values(step) or step.scale > 1:
        fill(step, operand, address, size, index, size)
    else:
        store(step, (operand, address, element), value_lane, 1, size // element, 0)


@native
def _store_result(step: Record, address: int, value_lane: int, index: int) -> None:
    order, element = operands(step, VECTOR).option, element_bits(step, DST) // 8
    if order != _ONLY_INDEX:
        store(step, (DST, address + element * (order == _INDEX_VALUE), 0), value_lane, 1, 1, 0)
    if order != _ONLY_VALUE:
        size = _INDEX_BYTES if order == _ONLY_INDEX else element
        _store_index(step, DST, address + element * (order == _VALUE_INDEX), size, value_lane, index)


@native
def _run(address: int) -> int:
    step = current(address)
    source, results, lanes = walk(step, SRC0), _results(step), vector.lanes_per_repeat(step)
    loaded = buffer_address(step, 0)
    state = buffer_address(step, 1)
    indices = buffer_address(step, 2)
    out = buffer_address(step, 3)
    search = record(state, _SEARCH, 0)
    search.best_index, search.pitch = -1, lanes
    for sweep in vector.sweeps(step, lanes):
        search.low, search.high = sweep.low, sweep.high
        most = 1 if vector.feeds_later_repeat(results, source, sweep) else CHUNK_LANES // lanes
        for done in range(0, sweep.repeats, most):
            chunk = vector.part(sweep, done, most)
            search.first_repeat = chunk.first
            vector.gather(step, 0, source, chunk, loaded, lanes)
            compute(step, out, loaded, state, indices, chunk.repeats)
            for i in range(chunk.repeats):
                target = vector.repeat_address(results, chunk.first + i)
                _store_result(step, target, out + i * lane_bytes(step), pointer(indices, np.int64)[i])
    fill(step, _REGISTER, MAX_MIN_CNT, REGISTER_BYTES, 0, 1)
    store(step, (_REGISTER, MAX_MIN_CNT, 0), state, 1, 1, 0)
    _store_index(step, _REGISTER, MAX_MIN_CNT + _INDEX_BYTES, _INDEX_BYTES, state, search.best_index)
    return 0


@cache
def _ranking(lane: Any, largest: bool) -> Formula:
    """A whole number that orders lanes as the search does, since loops over those run as vectors. NaN beats all."""
    if np.issubdtype(lane, np.integer):
        return inlined(lambda value: np.int32(value))
    whole = np.int32 if lane is np.float32 else np.int64
    top, sign = np.iinfo(whole).max, 1 if largest else -1

    @inlined
    def rank(value: Any) -> Any:
        bits = reinterpret(value, lane, whole)
        magnitude = whole(bits & top)
        return whole(sign * (-magnitude if bits < 0 else magnitude)) if value == value else whole(top)

    return rank


@cache
def _search(largest: bool) -> Kernel:
    """The kernel takes `(step, out, lanes, search, indices, repeats)`. The first of equals, or first NaN, wins."""

    @cache
    def build(lane: Any) -> Native:
        rank, whole = _ranking(lane, largest), np.int64 if lane is np.float64 else np.int32
        last = whole(np.iinfo(whole).min)

        @inlined
        def first_best(values: Any, enabled: Any, count: int) -> int:
            best, found = last, np.int32(count)
            for i in range(count):
                best = max(best, whole(rank(values[i]) & enabled[i] | last & ~enabled[i]))
            for i in range(count):
                found = min(found, np.int32(i if (rank(values[i]) == best) & (enabled[i] != 0) else count))
            return int(np.int64(found))

        @native
        def find(step: int, out: int, lanes: int, state: int, indices: int, repeats: int) -> int:
            search, overall = record(state, _SEARCH, 0), pointer(state, lane)
            mask, enabled = Sweep(0, 0, search.low, search.high), pointer(state + _SEARCH_BYTES, np.int32)
            for i in range(search.pitch):
                enabled[i] = -np.int64(vector.is_enabled(mask, i))
            for repeat in range(repeats):
                values = pointer(lanes + repeat * search.pitch * lane_bytes(current(step)), lane)
                found = first_best(values, enabled, search.pitch)
                pointer(out, lane)[repeat], pointer(indices, np.int64)[repeat] = values[found], found
                if search.best_index < 0 or rank(values[found]) > rank(overall[0]):
                    overall[0], search.best_index = values[found], (search.first_repeat + repeat) * search.pitch + found
            return 0

        return find

    return build


def _routine(largest: bool, types: Types, mode: int) -> Routine:
    arithmetic = Arithmetic(f32, (types["dst"],), _search(largest), _search(True), types["dst"])
    return Routine(_run, saturation.in_mode(arithmetic, mode))


_ORDER = Field("order", 2, labels=tuple(enumerate(_ORDERS)))
for _name, _word in (("vcmax", "largest"), ("vcmin", "smallest")):
    define(
        Instruction(
            _name,
            V,
            (
                *vector.vector_operands(16, 16, option=_ORDER, dst=Address("dst", UB, 0)),
                Address("overall", SPR, default=MAX_MIN_CNT),
            ),
            ((*ARGUMENTS, "order"), ARGUMENTS, (*PACKED_ARGUMENTS, "order"), PACKED_ARGUMENTS),
            _plan,
            "reduce_repeat",
            f"The {_word} of each repeat, its index, or both",
            tuple({"dst": dtype, "src0": dtype} for dtype in (f16, f32)),
            partial(_routine, _name == "vcmax"),
            traits=Trait.SELECTS,
        )
    )
