"""The shadow plane: every instruction's own routine, with float64 lanes that are stored without rounding.

Copies move shadows. Conversions to and from integers keep them, but integer arithmetic resets them to the real value.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from davsim.base.jit import inlined, native
from davsim.base.raw import pointer, record, set_bytes
from davsim.isa.model.instruction import Arithmetic, Form, Native, Routine, Trait
from davsim.isa.model.step import current, on_values, plane_address, value_address
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import DType, bf16, f16, f32, f64
from davsim.isa.semantics.lanes import reader
from davsim.sim.engine.code import Binding
from davsim.sim.precision.slots import SCALE, has_shadow, slot_reader, slot_writer
from davsim.sim.precision.state import (
    CLAMPED,
    DIGITS,
    REAL_INPUTS,
    ROUNDED,
    SCALAR_READ,
    begin_row,
    context_of,
    place_of,
    push,
)


def value_range(dtype: DType) -> tuple[float, float]:
    if dtype.is_float:
        largest = floats.FORMATS[dtype].largest if dtype in floats.FORMATS else np.inf
        return -largest, largest
    low = -(2.0 ** (dtype.bits - 1)) if dtype.kind == "i" else 0.0
    return low, low + 2.0**dtype.bits - 1


@cache
def _loader(dtype: DType) -> Native:
    read, read_shadow, queued = reader(dtype), slot_reader(dtype), has_shadow(dtype)

    @native
    def load(at: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int) -> int:
        step = current(at)
        context, exact = context_of(step), place_of(step).treatment != REAL_INPUTS
        begin_row(step)
        for run in range(runs):
            start, out = address + run * stride, pointer(lanes + 8 * run * pitch, np.float64)
            values, slots = value_address(step, operand, start), plane_address(step, operand, start)
            for i in range(count):
                real = np.float64(read(values, i))
                out[i] = read_shadow(slots, i, real) if exact else real
                if queued and context.probing:
                    push(context.loaded, out[i])
        return 0

    return load


@cache
def _finisher(dtype: DType, saturate: bool) -> Native:
    """`finish(value, treatment)` gives what the shadow stores."""
    (low, high), limited = value_range(dtype), floats.FORMATS.get(dtype, floats.FORMATS[f32])
    unlimited = floats.Format(limited.fraction_bits, -900, np.inf)

    def finish_float(value: float, treatment: int) -> float:
        if saturate and treatment in (CLAMPED, ROUNDED):
            value = min(max(value, low), high) if value == value else 0.0
        if treatment in (ROUNDED, DIGITS):
            value = floats.round_to_format(value, limited if treatment == ROUNDED else unlimited, floats.NEAREST)
        return value

    def finish_integer(value: float, treatment: int) -> float:
        whole = np.trunc(value) if value == value else 0.0
        return min(max(whole, low), high) if treatment in (CLAMPED, ROUNDED) else whole

    return inlined(finish_float if dtype.is_float else finish_integer)  # type: ignore[return-value]


@cache
def _storer(dtype: DType, saturate: bool) -> Native:
    write, finish, kept, clear = slot_writer(dtype), _finisher(dtype, saturate), has_shadow(dtype), _clearer(dtype.bits)

    @native
    def store(at: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int) -> int:
        step = current(at)
        context, treatment = context_of(step), place_of(step).treatment
        begin_row(step)
        for run in range(runs):
            slots, results = plane_address(step, operand, address + run * stride), lanes + 8 * run * pitch
            for i in range(count):
                if context.probing:
                    push(context.stored, pointer(results, np.float64)[i])
                if kept:
                    write(slots, i, finish(pointer(results, np.float64)[i], treatment))
        return 0 if kept else clear(at, operand, address, stride, lanes, count, runs, pitch)

    return store


@cache
def _clearer(bits: int) -> Native:
    @native
    def store(at: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int) -> int:
        for run in range(runs):
            set_bytes(plane_address(current(at), operand, address + run * stride), 0, (count * bits + 7) // 8 * SCALE)
        return 0

    return store


@cache
def _reset_counter(bits: int) -> Native:
    @native
    def load(at: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int) -> int:
        step = current(at)
        for run in range(runs if bits >= 8 else 0):
            slots = pointer(plane_address(step, operand, address + run * stride), np.int32)
            for i in range(count):
                place_of(step).resets += slots[i * bits // 8] != 0
        return 0

    return load


@native
def _nothing(at: int, out: int, a: int, b: int, c: int, count: int) -> int:
    return 0


@cache
def _either(rounding: Native, exact: Native) -> Native:
    @native
    def compute(at: int, out: int, a: int, b: int, c: int, count: int) -> int:
        if place_of(current(at)).treatment == ROUNDED:
            return rounding(at, out, a, b, c, count)
        return exact(at, out, a, b, c, count)

    return compute


def bind(arithmetic: Arithmetic) -> Binding:
    if not arithmetic.lane.is_float:
        counters = tuple(_reset_counter(dtype.bits) if dtype else None for dtype in arithmetic.loads)
        return Binding(arithmetic.lane, counters, _nothing, _clearer(arithmetic.store.bits))
    compute = arithmetic.kernel(np.float64)
    if arithmetic.exact and arithmetic.exact is not arithmetic.kernel:
        compute = _either(compute, arithmetic.exact(np.float64))
    loads = tuple(_loader(dtype) if dtype else None for dtype in arithmetic.loads)
    return Binding(f64, loads, compute, _storer(arithmetic.store, arithmetic.saturate))


# The scalar program is not run again, so a shadow gets through it only when a value is read and then stored as it is.
_ADDRESS, _SIZE_BYTES, _VALUE = range(3)
_F16, _BF16, _F32 = f16.code, bf16.code, f32.code
_read_f16, _read_bf16, _read_f32 = map(reader, (f16, bf16, f32))
_shadow_f16, _shadow_bf16, _shadow_f32 = map(slot_reader, (f16, bf16, f32))
_write_f16, _write_bf16, _write_f32 = map(slot_writer, (f16, bf16, f32))


@native
def _note_read(at: int) -> int:
    step = current(at)
    operands, context = pointer(step.operands, np.int64), context_of(step)
    value, slot = value_address(step, 0, operands[_ADDRESS]), plane_address(step, 0, operands[_ADDRESS])
    read = record(context.reads, SCALAR_READ, context.read_count)
    read.row, read.dtype = step.row, pointer(slot, np.int8)[0] & 15
    if operands[_SIZE_BYTES] == 4 and read.dtype == _F32:
        read.real, read.bits = _read_f32(value, 0), pointer(value, np.uint32)[0]
        read.shadow = _shadow_f32(slot, 0, read.real)
    elif operands[_SIZE_BYTES] == 2 and (read.dtype == _F16 or read.dtype == _BF16):
        read.real = _read_f16(value, 0) if read.dtype == _F16 else _read_bf16(value, 0)
        read.shadow, read.bits = _shadow_f16(slot, 0, _shadow_bf16(slot, 0, read.real)), pointer(value, np.uint16)[0]
    else:
        return 0
    context.read_count += 1
    return 0


@native
def _carry_read(at: int) -> int:
    step = current(at)
    operands, context = pointer(step.operands, np.int64), context_of(step)
    if context.read_count == 0:
        return 0
    read, size = record(context.reads, SCALAR_READ, context.read_count - 1), operands[_SIZE_BYTES]
    if size == (4 if read.dtype == _F32 else 2) and operands[_VALUE] & ((1 << 8 * size) - 1) == read.bits:
        slot, read.stored = plane_address(step, 0, operands[_ADDRESS]), 1
        if read.dtype == _F32:
            _write_f32(slot, 0, read.shadow)
        elif read.dtype == _F16:
            _write_f16(slot, 0, read.shadow)
        else:
            _write_bf16(slot, 0, read.shadow)
    return 0


@cache
def _followed_by(run: Native, on_shadow: Native) -> Native:
    @native
    def both(at: int) -> int:
        run(at)
        return 0 if on_values(current(at)) else on_shadow(at)

    return both


def is_scalar_load(form: Form) -> bool:
    return Trait.POINTER in form.instruction.traits and form.instruction.returns != "void"


def adapt(form: Form, _mode: int, routine: Routine) -> Routine:
    if Trait.POINTER not in form.instruction.traits:
        return routine
    return replace(routine, run=_followed_by(routine.run, _note_read if is_scalar_load(form) else _carry_read))
