"""The values plane of a precision replay: the usual loads and stores, watched and, on request, disturbed.

A routine makes the same loads and stores on both planes, the shadow first, so a queue pairs each real value with its
exact one, even where an instruction overwrites its own inputs.
"""

from functools import cache

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import Record, pointer
from davsim.isa.model.instruction import Arithmetic, Native
from davsim.isa.model.step import current
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import DType, f32
from davsim.isa.semantics import lanes
from davsim.sim.engine.code import Binding, bind_values
from davsim.sim.precision.shadow import value_range
from davsim.sim.precision.slots import has_shadow
from davsim.sim.precision.state import context_of, place_of, pop

_LOST_DIGITS = 8.0
"""A result has cancelled if it is this much smaller than its inputs, and its relative error this much larger."""


@cache
def _input_watcher(lane: DType) -> Native:
    lane_type = lane.storage.type

    @native
    def watch(step: Record, buffer: int, count: int, runs: int, pitch: int) -> int:
        context, size, error = context_of(step), 0.0, 0.0
        if context.inputs_used:
            context.input_error = context.input_size = 0.0
            context.inputs_used = context.input_overflows = context.input_underflows = context.input_infinities = 0
        for run in range(runs):
            for i in range(count):
                real = np.float64(pointer(buffer, lane_type)[run * pitch + i])
                exact = pop(context.loaded, real)
                if np.isfinite(exact) and np.isfinite(real):
                    size, error = size + exact * exact, error + (real - exact) * (real - exact)
                context.input_overflows += np.isfinite(exact) and not np.isfinite(real)
                context.input_infinities += real == np.inf
                context.input_underflows += real == 0 and exact != 0
        if size > 0:
            context.input_error = max(context.input_error, np.sqrt(error / size))
            context.input_size = max(context.input_size, np.sqrt(size / (count * runs)))
        return 0

    return watch


@cache
def _loader(dtype: DType, lane: DType) -> Native:
    plain, watch = lanes.loader(dtype, lane), _input_watcher(lane)

    @native
    def load(at: int, operand: int, address: int, stride: int, buffer: int, count: int, runs: int, pitch: int) -> int:
        plain(at, operand, address, stride, buffer, count, runs, pitch)
        return watch(current(at), buffer, count, runs, pitch) if context_of(current(at)).probing else 0

    return load if has_shadow(dtype) else plain


@native
def _watch_float(step: Record, lane: float, format: floats.Format, saturate: int) -> int:
    """`lane` is the result before it is stored. Faults count where they arise, not wherever they then flow."""
    context, place = context_of(step), place_of(step)
    exact, real = pop(context.stored, lane), floats.round_to_format(lane, format, floats.NEAREST)
    smallest_normal, spacing = 2.0**format.min_exponent, 2.0**-format.fraction_bits
    if not np.isfinite(exact):
        context.input_infinities -= exact == np.inf
        place.infinite += exact == np.inf and context.input_infinities < 0
        return 0
    place.inexact += real != lane and np.isfinite(lane)
    if real != real:
        place.first_nan, context.seen_nan = place.first_nan | (context.seen_nan == 0), 1
    elif abs(real) == np.inf:
        if saturate:
            place.saturation += 1
        elif np.isfinite(lane) or context.input_overflows == 0:
            place.overflow += 1
    elif abs(lane) == format.largest and abs(exact) > format.largest * (1 + spacing):
        place.saturation += context.input_error < spacing
    elif abs(lane) < smallest_normal and real != lane:
        place.underflow += 1
    elif lane == 0 and 0 < abs(exact) < smallest_normal * spacing:
        place.underflow += context.input_underflows == 0
    else:
        error, expected = abs(lane - exact), max(context.input_error, spacing / 4) * abs(exact)
        shrank = abs(exact) * _LOST_DIGITS < context.input_size
        place.cancellation += shrank and context.input_error > 0 and error > _LOST_DIGITS * expected
        place.size, place.error = place.size + exact * exact, place.error + error * error
        place.passed_on += expected * expected
    return 0


@native
def _watch_integer(step: Record, lane: float, low: float, high: float) -> int:
    context, place = context_of(step), place_of(step)
    exact = pop(context.stored, lane)
    place.saturation += lane < low or lane > high
    place.flips += high == 1 and context.input_error > 0 and lane != exact
    return 0


@native
def _disturbance(step: Record) -> float:
    context = context_of(step)
    context.noise = context.noise * 6364136223846793005 + 1442695040888963407
    return float(1 + place_of(step).bound * (context.direction or (1 if context.noise < 0 else -1)))


@cache
def _storer(dtype: DType, lane: DType, saturate: bool) -> Native:
    plain, lane_type, (low, high) = lanes.storer(dtype, lane, saturate), lane.storage.type, value_range(dtype)
    format, is_float = floats.FORMATS.get(dtype, floats.FORMATS[f32]), dtype.is_float

    @native
    def store(at: int, operand: int, address: int, stride: int, buffer: int, count: int, runs: int, pitch: int) -> int:
        step, results = current(at), pointer(buffer, lane_type)
        context, place = context_of(step), place_of(step)
        for run in range(runs if context.probing or place.bound else 0):
            for i in range(run * pitch, run * pitch + count):
                if place.bound:
                    results[i] *= _disturbance(step)
                elif is_float:
                    _watch_float(step, np.float64(results[i]), format, int(saturate))
                else:
                    _watch_integer(step, np.float64(results[i]), low, high)
        place.inherited += context.input_overflows + context.input_underflows
        context.inputs_used = 1
        return plain(at, operand, address, stride, buffer, count, runs, pitch)

    return store


def bind(arithmetic: Arithmetic) -> Binding:
    plain, lane = bind_values(arithmetic), arithmetic.lane
    if not lane.is_float:
        return plain
    loads = tuple(_loader(dtype, lane) if dtype else None for dtype in arithmetic.loads)
    return Binding(lane, loads, plain.compute, _storer(arithmetic.store, lane, arithmetic.saturate))
