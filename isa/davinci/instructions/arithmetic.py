"""Vector arithmetic. Integers wrap, and floats round to nearest after every instruction."""

from typing import Any

import numpy as np

from davsim.isa.davinci.common.elementwise import lanewise, staged
from davsim.isa.model.instruction import Trait
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import bf16, f16, f32, i16, i32, u16, u32
from davsim.isa.semantics.kernels import Formula

FLOATS = (f16, f32)
NUMBERS = (f16, f32, i16, i32)
_ESTIMATE_ERROR = 3e-3
"""The worst that a user measured on a 910B3. Other bounded instructions are good to the last place."""


@lanewise(*NUMBERS, cost="arithmetic", traits=Trait.ADDS | Trait.ACCUMULATES)
def vadd(a: Any, b: Any) -> Any:
    """src0 + src1"""
    return a + b


@lanewise(*NUMBERS, cost="arithmetic", traits=Trait.ADDS)
def vsub(a: Any, b: Any) -> Any:
    """src0 - src1"""
    return a - b


@lanewise(*NUMBERS, cost="arithmetic")
def vmul(a: Any, b: Any) -> Any:
    """src0 * src1"""
    return a * b


@lanewise(*FLOATS, cost="divide", bounded=True)
def vdiv(a: Any, b: Any) -> Any:
    """src0 / src1"""
    return a / b


@lanewise(*NUMBERS, cost="arithmetic", traits=Trait.SELECTS)
def vmax(a: Any, b: Any) -> Any:
    """The larger of src0 and src1"""
    return floats.maximum(a, b)


@lanewise(*NUMBERS, cost="arithmetic", traits=Trait.SELECTS)
def vmin(a: Any, b: Any) -> Any:
    """The smaller of src0 and src1"""
    return floats.minimum(a, b)


@lanewise(*NUMBERS, cost="with_scalar", traits=Trait.ADDS)
def vadds(a: Any, scalar: Any) -> Any:
    """src + scalar"""
    return a + scalar


@lanewise(*NUMBERS, cost="with_scalar")
def vmuls(a: Any, scalar: Any) -> Any:
    """src * scalar"""
    return a * scalar


@lanewise(*NUMBERS, cost="with_scalar", traits=Trait.SELECTS)
def vmaxs(a: Any, scalar: Any) -> Any:
    """The larger of src and the scalar"""
    return floats.maximum(a, scalar)


@lanewise(*NUMBERS, cost="with_scalar", traits=Trait.SELECTS)
def vmins(a: Any, scalar: Any) -> Any:
    """The smaller of src and the scalar"""
    return floats.minimum(a, scalar)


@lanewise(*FLOATS, cost="with_scalar")
def vlrelu(a: Any, scalar: Any) -> Any:
    """src, times the scalar where it is negative"""
    return a * scalar if a < 0 else a


@staged(*FLOATS, i16, cost="arithmetic", traits=Trait.ADDS)
def vaddrelu(held: Formula) -> Formula:
    """ReLU(src0 + src1)"""
    return lambda a, b: floats.rectified(held(a + b))


@staged(*FLOATS, i16, cost="arithmetic", traits=Trait.ADDS)
def vsubrelu(held: Formula) -> Formula:
    """ReLU(src0 - src1)"""
    return lambda a, b: floats.rectified(held(a - b))


@staged(*FLOATS, (f32, f16), cost="with_scalar", bounded=True, traits=Trait.ADDS | Trait.ACCUMULATES)
def vaxpy(held: Formula) -> Formula:
    """src * scalar + dst"""
    return lambda a, scalar, dst: held(a * scalar) + dst


@staged(*FLOATS, (f32, f16), cost="arithmetic", bounded=True, traits=Trait.ADDS | Trait.ACCUMULATES)
def vmla(held: Formula) -> Formula:
    """src0 * src1 + dst"""
    return lambda a, b, dst: held(a * b) + dst


@staged(*FLOATS, cost="arithmetic", bounded=True, traits=Trait.ADDS)
def vmadd(held: Formula) -> Formula:
    """src0 * dst + src1"""
    return lambda a, b, dst: held(a * dst) + b


@staged(*FLOATS, cost="arithmetic", bounded=True, traits=Trait.ADDS)
def vmaddrelu(held: Formula) -> Formula:
    """ReLU(src0 * dst + src1)"""
    return lambda a, b, dst: floats.rectified(held(a * dst) + b)


@lanewise(*FLOATS, i16, cost="unary", traits=Trait.SELECTS)
def vabs(a: Any) -> Any:
    """The magnitude of src"""
    return abs(a)


@lanewise(*FLOATS, i32, cost="unary", traits=Trait.SELECTS)
def vrelu(a: Any) -> Any:
    """src, or zero where it is negative"""
    return floats.rectified(a)


@lanewise(*FLOATS, cost="transcendental", bounded=True, traits=Trait.EXPONENTIAL)
def vexp(a: Any) -> Any:
    """e to the power src"""
    return floats.exp(a)


@lanewise(*FLOATS, cost="transcendental", bounded=True)
def vln(a: Any) -> Any:
    """The natural logarithm of src"""
    return floats.log(a)


@lanewise(*FLOATS, cost="transcendental", bounded=True)
def vsqrt(a: Any) -> Any:
    """The square root of src"""
    return np.sqrt(a)


@lanewise(*FLOATS, cost="transcendental", bounded=True, estimate_error=_ESTIMATE_ERROR)
def vrec(a: Any) -> Any:
    """1 / src. The hardware gives only an estimate"""
    return 1 / a


@lanewise(*FLOATS, cost="transcendental", bounded=True, estimate_error=_ESTIMATE_ERROR)
def vrsqrt(a: Any) -> Any:
    """1 / sqrt(src). The hardware gives only an estimate"""
    return 1 / np.sqrt(np.float64(a))


@lanewise(*NUMBERS, bf16, u16, u32, cost="duplicate", keeps_bits=True, traits=Trait.SELECTS)
def vector_dup(scalar: Any) -> Any:
    """The scalar, in every lane"""
    return scalar
