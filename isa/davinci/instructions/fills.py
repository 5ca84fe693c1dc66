"""A constant into blocks of L1, or into fractals of L0A and L0B."""

from davsim.base.jit import native
from davsim.base.raw import Record
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, FRACTAL_BYTES, L0A, L0B, L1, MTE1, MTE2, REGISTERS, SPACES
from davsim.isa.davinci.common.table import define
from davsim.isa.model.instruction import (
    Address,
    Field,
    Instruction,
    Operand,
    Packed,
    Register,
    Routine,
    Scalar,
    Types,
    layout,
)
from davsim.isa.model.records import WRITE
from davsim.isa.model.step import constant, current, element_bits, fill, move, operands, touch
from davsim.isa.numerics.dtypes import bf16, f16, f32, i16, i32, u16, u32

_UNIT_BYTES = 0
_CONFIG = Packed("config", {"repeat": 0, "units": 16, "gap": 32})
_FIELDS = tuple(Field(name, 15) for name in _CONFIG.starts)
_LAYOUT = layout((Address("dst", L1), *_FIELDS, Field("value")))
_TYPES = tuple({"dst": dtype} for dtype in (f16, bf16, f32, i16, u16, i32, u32))


@native
def _geometry(step: Record) -> tuple[int, int]:
    """The size and the stride of a repeat, in bytes."""
    op, unit = operands(step, _LAYOUT), constant(step, _UNIT_BYTES)
    return op.units * unit, (op.units + op.gap) * unit


@native
def _plan(address: int) -> int:
    step = current(address)
    op, (size, stride) = operands(step, _LAYOUT), _geometry(step)
    touch(step, 0, WRITE, op.dst, size, op.repeat, stride)
    return 0


@native
def _run(address: int) -> int:
    step = current(address)
    op, (size, stride) = operands(step, _LAYOUT), _geometry(step)
    fill(step, 0, op.dst, size, op.value, element_bits(step, 0) // 8)
    move(step, (0, op.dst + stride, stride), (0, op.dst, 0), size, op.repeat - 1)
    return 0


def _define(name: str, space: int, value: Operand, types: tuple[Types, ...]) -> None:
    unit, held = BLOCK_BYTES if space == L1 else FRACTAL_BYTES, isinstance(value, Register)
    define(
        Instruction(
            name,
            MTE2 if space == L1 else MTE1,
            (Address("dst", space, unit), *_FIELDS, value),
            (("dst", _CONFIG) if held else ("dst", _CONFIG, value.name),),
            _plan,
            "fill",
            f"Fills {SPACES[space]} with " + ("the value of `set_l0_set_value`" if held else "a value"),
            types,
            lambda _types, _mode: Routine(_run),
            constants=(unit,),
        )
    )


for _space, _buffer in ((L1, "cbuf"), (L0A, "ca"), (L0B, "cb")):
    _define(f"set_{SPACES[_space].lower()}_2d", _space, REGISTERS["l0_set_value"], _TYPES)
    _define(f"create_{_buffer}_matrix", _space, Field("value"), _TYPES)
    _define(f"create_{_buffer}_matrix_bf16", _space, Scalar("value"), ({"dst": bf16, "value": bf16},))
