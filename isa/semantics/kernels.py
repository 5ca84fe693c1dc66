"""Turns a function of single values into a kernel over buffers of lanes, for any lane type."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba.extending import is_jitted

from davsim.base.jit import inlined, native
from davsim.base.raw import pointer
from davsim.isa.model.instruction import Kernel, Native
from davsim.isa.model.step import current
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import DType, bf16, f16, f32, i16
from davsim.isa.semantics.lanes import reader

Formula = Callable[..., Any]

_INPUTS = ("a", "b", "dst", "scalar")
_CANONICAL_NAN_BITS = 0x7FFFFFFF


def inputs_of(formula: Formula) -> tuple[str, ...]:
    """A formula says what it reads by naming its parameters `a`, `b`, `dst` (the three load slots) and `scalar`."""
    return tuple(inspect.signature(formula).parameters)


@cache
def compiled(formula: Formula) -> Formula:
    return formula if is_jitted(formula) else inlined(formula)


@inlined
def canonical(value: Any) -> Any:
    """Hosts differ in which NaN arithmetic gives. The cores give this one."""
    return np.float32(value) if value == value else floats.float_from(_CANONICAL_NAN_BITS)


@inlined
def unchanged(value: Any) -> Any:
    return value


def same(a: Any) -> Any:
    return a


def add(a: Any, b: Any) -> Any:
    return a + b


@cache
def rounding_to(dtype: DType, saturate: bool = False) -> Formula:
    """For partial results that the hardware holds in `dtype` while we hold them in a wider lane."""
    narrow = {f16: _through_half, bf16: _through_bfloat, i16: _through_short}.get(dtype, unchanged)
    if not saturate:
        return narrow
    largest = floats.FORMATS[dtype].largest
    return inlined(lambda value: narrow(min(max(value, -largest), largest) if value == value else 0.0))


@inlined
def _through_short(value: Any) -> Any:
    return np.int16(value)


@inlined
def _through_half(value: Any) -> Any:
    return floats.half_to_float(floats.float_to_half(np.float32(value)))


@inlined
def _through_bfloat(value: Any) -> Any:
    return floats.bfloat_to_float(floats.float_to_bfloat(np.float32(value)))


@cache
def _applier(formula: Formula) -> Formula:
    """The formula as a function of the tuple of all inputs."""
    function, picks = compiled(formula), [_INPUTS.index(name) for name in inputs_of(formula)]
    first, second, third = (picks * 3)[:3]
    if len(picks) == 1:
        return inlined(lambda inputs: function(inputs[first]))
    if len(picks) == 2:
        return inlined(lambda inputs: function(inputs[first], inputs[second]))
    return inlined(lambda inputs: function(inputs[first], inputs[second], inputs[third]))


@cache
def elementwise(formula: Formula, scalar: tuple[int, DType] = (0, f32), keeps_bits: bool = False) -> Kernel:
    """`scalar` is the index and type of the scalar operand. With `keeps_bits`, a NaN passes through as it is."""
    apply, scalar_offset, read_scalar = _applier(formula), 8 * scalar[0], reader(scalar[1])

    @cache
    def build(lane: Any) -> Native:
        finish = canonical if lane is np.float32 and not keeps_bits else unchanged

        @native
        def compute(step: int, out: int, a: int, b: int, c: int, count: int) -> int:
            value = lane(read_scalar(current(step).operands + scalar_offset, 0))
            results, first, second, third = pointer(out, lane), pointer(a, lane), pointer(b, lane), pointer(c, lane)
            for i in range(count):
                results[i] = finish(apply((first[i], second[i], third[i], value)))
            return 0

        return compute

    return build


@cache
def depends_on(*names: str) -> Kernel:
    """Definedness for a formula with these inputs. The engine accounts for scalars."""
    uses_a, uses_b, uses_dst = (int(name in names) for name in _INPUTS[:3])
    return elementwise(lambda a, b, dst: max(a * uses_a, b * uses_b, dst * uses_dst))


@cache
def pairwise_tree(combine: Formula, identity: float, rounding: Formula = unchanged) -> Kernel:
    """Combines neighbours, level by level, until each group of lanes is one.

    The kernel takes `(step, out, lanes, shape, spare, count)`. It overwrites `lanes` and `spare`. `shape` points at
    int64s: the lanes in a group, the lanes in a period, and one word per lane of the period that is 0 to leave it out.
    """
    function = compiled(combine)

    @cache
    def build(lane: Any) -> Native:
        finish = canonical if lane is np.float32 else unchanged
        neutral = lane(identity)

        @native
        def compute(step: int, out: int, lanes: int, shape: int, spare: int, count: int) -> int:
            group = pointer(shape, np.int64)[0]
            period = pointer(shape, np.int64)[1]
            enabled = pointer(shape + 16, np.int64)
            for position in range(period):
                if not enabled[position]:
                    for i in range(position, count, period):
                        pointer(lanes, lane)[i] = neutral
            while group > 1:
                group, count = group // 2, count // 2
                source, target = pointer(lanes, lane), pointer(out if group == 1 else spare, lane)
                for i in range(count):
                    target[i] = finish(rounding(function(source[2 * i], source[2 * i + 1])))
                lanes, spare = spare, lanes
            return 0

        return compute

    return build
