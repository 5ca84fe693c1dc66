"""Whole 512 B fractals into L0A and L0B."""

from davsim.isa.davinci.hardware import BLOCK_BYTES, FRACTAL_BYTES, GM, L0A, L0B, L1, MTE1, MTE2, SPACES
from davsim.isa.davinci.instructions.transposes import transpose_fractal
from davsim.isa.davinci.table import define
from davsim.isa.dtypes import bf16, f16, f32, i8, i16, i32, u8, u16, u32
from davsim.isa.instruction import Address, Field, Instruction, Operand, Routine, Signature, layout
from davsim.isa.jit import native
from davsim.isa.raw import Record
from davsim.isa.records import READ, WRITE
from davsim.isa.rules import rule
from davsim.isa.step import current, element_bits, move, operands, reject, touch

_DST, _SRC = range(2)
_NOT_16_BITS = rule("bad-operand", "{op} can transpose only 16-bit elements, not {a}-bit ones")


def _operands(target: int, source: int) -> tuple[Operand, ...]:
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


_LAYOUT = layout(_operands(L0A, L1))


@native
def _geometry(op: Record) -> tuple[int, int, int]:
    """In bytes: the destination's stride, and the source's start and stride."""
    src_stride = op.src_stride * (-FRACTAL_BYTES if op.descending else FRACTAL_BYTES)
    return (op.dst_gap + 1) * FRACTAL_BYTES, op.src + op.first * FRACTAL_BYTES, src_stride


@native
def _plan(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    if op.transpose and element_bits(step, _SRC) != 16:
        reject(step, _NOT_16_BITS, element_bits(step, _SRC), 0)
    dst_stride, src, src_stride = _geometry(op)
    touch(step, _DST, WRITE, op.dst, FRACTAL_BYTES, op.repeat, dst_stride)
    touch(step, _SRC, READ, src, FRACTAL_BYTES, op.repeat, src_stride)
    return 0


@native
def _run(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    dst_stride, src, src_stride = _geometry(op)
    if op.transpose:
        for i in range(op.repeat):
            transpose_fractal(step, (_DST, op.dst + i * dst_stride), (_SRC, src + i * src_stride))
    else:
        move(step, (_DST, op.dst, dst_stride), (_SRC, src, src_stride), FRACTAL_BYTES, op.repeat)
    return 0


def _define(name: str, target: int, source: int) -> None:
    start = ("dst", "src", "first", "repeat", "src_stride")
    end = ("sid",) if source == GM else ("sid", "transpose")
    # The 910A has no destination gap and no descending order.
    signatures: tuple[Signature, ...] = (
        (*start, *end),
        (*start, "dst_gap", *end),
        (*start, "dst_gap", *end, "descending"),
    )
    define(
        Instruction(
            name,
            MTE2 if source == GM else MTE1,
            _operands(target, source),
            signatures,
            _plan,
            "load_fractals",
            f"Fractals from {SPACES[source]} to {SPACES[target]}" + ", each transposed on request" * (source == L1),
            tuple({"dst": dtype, "src": dtype} for dtype in (f16, bf16, f32, i8, u8, i16, u16, i32, u32)),
            lambda _types, _mode: Routine(_run),
        )
    )


_define("load_cbuf_to_ca", L0A, L1)
_define("load_cbuf_to_cb", L0B, L1)
_define("load_gm_to_ca", L0A, GM)
_define("load_gm_to_cb", L0B, GM)
_define("load_gm_to_cbuf", L1, GM)
