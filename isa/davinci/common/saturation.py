"""What the control register says of results that do not fit, as bits of an instruction's mode."""

from dataclasses import replace

from davsim.base.jit import inlined
from davsim.isa.davinci.common.hardware import CTRL_CASTS_WRAP, CTRL_INF_NAN, INITIAL_REGISTERS, REGISTERS
from davsim.isa.model.instruction import Arithmetic
from davsim.isa.numerics.dtypes import DType, bf16, f16
from davsim.isa.semantics.kernels import Formula, rounding_to

SATURATING = 128
WRAPPING = 64


def initial_registers(saturate: bool) -> tuple[int, ...]:
    """Those of a fresh core whose runtime has chosen this saturation mode."""
    registers = list(INITIAL_REGISTERS)
    registers[REGISTERS["ctrl"].index] &= ~(saturate << CTRL_INF_NAN)
    return tuple(registers)


@inlined
def float_mode(ctrl: int) -> int:
    return 0 if ctrl >> CTRL_INF_NAN & 1 else SATURATING


@inlined
def cast_mode(ctrl: int) -> int:
    return WRAPPING if ctrl >> CTRL_CASTS_WRAP & 1 else 0


def saturates(dtype: DType, mode: int) -> bool:
    """f32 always keeps its infinities and NaNs."""
    return bool(mode & SATURATING) and dtype in (f16, bf16)


def in_mode(arithmetic: Arithmetic, mode: int) -> Arithmetic:
    return replace(arithmetic, saturate=True) if saturates(arithmetic.store, mode) else arithmetic


def held_as(dtype: DType, mode: int) -> Formula:
    """What becomes of a partial result."""
    return rounding_to(dtype, saturates(dtype, mode))
