"""Whole 512 B fractals into L0A and L0B."""

from davsim.base.jit import native
from davsim.base.raw import Record
from davsim.isa.davinci.common.hardware import (
    BLOCK_BYTES,
    FRACTAL_BYTES,
    GM,
    L0A,
    L0B,
    L1,
    MTE1,
    MTE2,
    SPACES,
)
from davsim.isa.davinci.common.table import define
from davsim.isa.davinci.instructions.transposes import transpose_fractal
from davsim.isa.model.instruction import Address, Field, Instruction, Operand, Packed, Routine, Signature, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.rules import rule
from davsim.isa.model.step import (
    current,
    element_bits,
    move,
    operands,
    reject,
    touch,
)
from davsim.isa.numerics.dtypes import DType, bf16, f16, f32, i4, i8, i16, i32, u8, u16, u32

DST, SRC = range(2)
LOADABLE = (f16, bf16, f32, i8, u8, i16, u16, i32, u32)
STARTS = {"first": 0, "repeat": 16, "src_stride": 24, "dst_gap": 44}
_NOT_16_BITS = rule("bad-operand", "{op} can transpose only 16-bit elements, not {a}-bit ones")


def load_operands(target: int, source: int) -> tuple[Operand, ...]:
    return (
        Address("dst", target, BLOCK_BYTES if target == L1 else FRACTAL_BYTES),
        Address("src", source, 1 if source == GM else BLOCK_BYTES),
        Field("first", 16),
        Field("repeat", 8),
        Field("src_stride", 16),
        Field("dst_gap", 16),
        Field("sid", 4),
        Field("transpose", 1, is_bool=True),
        Field("descending", 1),
    )


_LAYOUT = layout(load_operands(L0A, L1))


@native
def _geometry(op: Record) -> tuple[int, int, int]:
    """In bytes: the destination's stride, and the source's start and stride."""
    src_stride = op.src_stride * (-FRACTAL_BYTES if op.descending else FRACTAL_BYTES)
    return (op.dst_gap + 1) * FRACTAL_BYTES, op.src + op.first * FRACTAL_BYTES, src_stride


@native
def _plan(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    if op.transpose and element_bits(step, SRC) != 16:
        reject(step, _NOT_16_BITS, element_bits(step, SRC), 0)
    dst_stride, src, src_stride = _geometry(op)
    touch(step, DST, WRITE, op.dst, FRACTAL_BYTES, op.repeat, dst_stride)
    touch(step, SRC, READ, src, FRACTAL_BYTES, op.repeat, src_stride)
    return 0


@native
def _run(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    dst_stride, src, src_stride = _geometry(op)
    if op.transpose:
        for i in range(op.repeat):
            transpose_fractal(step, (DST, op.dst + i * dst_stride), (SRC, src + i * src_stride))
    else:
        move(step, (DST, op.dst, dst_stride), (SRC, src, src_stride), FRACTAL_BYTES, op.repeat)
    return 0


def _define(name: str, target: int, source: int, dtypes: tuple[DType, ...]) -> None:
    start = ("dst", "src", "first", "repeat", "src_stride")
    packed = ("dst", "src", Packed("config", STARTS | {"sid": 40}))
    end = ("sid",) if source == GM else ("sid", "transpose")
    # The 910A has no destination gap and no descending order.
    signatures: tuple[Signature, ...] = (
        (*start, *end),
        (*start, "dst_gap", *end),
        (*start, "dst_gap", *end, "descending"),
        (*packed, *end[1:]),
        (*packed, *end[1:], "descending"),
    )
    define(
        Instruction(
            name,
            MTE2 if source == GM else MTE1,
            load_operands(target, source),
            signatures,
            _plan,
            "load_fractals",
            f"Fractals from {SPACES[source]} to {SPACES[target]}" + ", each transposed on request" * (source == L1),
            tuple({"dst": dtype, "src": dtype} for dtype in dtypes),
            lambda _types, _mode: Routine(_run),
        )
    )


for _route, _target, _source in (
    ("cbuf_to_ca", L0A, L1),
    ("cbuf_to_cb", L0B, L1),
    ("gm_to_ca", L0A, GM),
    ("gm_to_cb", L0B, GM),
):
    _define(f"load_{_route}", _target, _source, LOADABLE)
    _define(f"load_{_route}_s4", _target, _source, (i4,))
_define("load_gm_to_cbuf", L1, GM, LOADABLE)
