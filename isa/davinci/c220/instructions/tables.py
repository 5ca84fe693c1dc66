"""Loading the cube's bias table and the fixpipe's buffer from L1."""

from davsim.base.jit import native
from davsim.base.raw import Record
from davsim.isa.davinci.c220.instructions import define
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, BT, FB, FIX, L1, MTE1
from davsim.isa.model.instruction import (
    Address,
    Arithmetic,
    Field,
    Instruction,
    Operand,
    Packed,
    Routine,
    Trait,
    Types,
    layout,
)
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.step import compute, constant, current, load, move, operands, store, touch
from davsim.isa.numerics.dtypes import f16, f32, void
from davsim.isa.semantics.kernels import depends_on, elementwise, same

_DST, _SRC = range(2)
_UNIT_BYTES = 0
_LENGTHS = {"bursts": 4, "burst_units": 16, "src_gap": 32, "dst_gap": 48}
_HALVES = 32
"""In one unit of the bias table's source."""


def _operands(dst: Address) -> tuple[Operand, ...]:
    lengths = (Field(name, 12 if name == "bursts" else 16) for name in _LENGTHS)
    return dst, Address("src", L1, BLOCK_BYTES), Field("widens", 1), *lengths


_LAYOUT = layout(_operands(Address("dst", BT)))


@native
def _geometry(step: Record) -> tuple[int, int, int]:
    """In bytes: the length of a burst in the source, and the strides of the destination and the source."""
    op, unit = operands(step, _LAYOUT), constant(step, _UNIT_BYTES)
    size = op.burst_units * unit
    return size, (size << op.widens) + op.dst_gap * unit, size + op.src_gap * BLOCK_BYTES


@native
def _plan(address: int) -> int:
    step = current(address)
    op, (size, dst_stride, src_stride) = operands(step, _LAYOUT), _geometry(step)
    step.mode = op.widens
    touch(step, _DST, WRITE, op.dst, size << op.widens, op.bursts, dst_stride)
    touch(step, _SRC, READ, op.src, size, op.bursts, src_stride)
    return 0


@native
def _run(address: int) -> int:
    step = current(address)
    op, (size, dst_stride, src_stride), lanes = operands(step, _LAYOUT), _geometry(step), step.scratch
    if not op.widens:
        move(step, (_DST, op.dst, dst_stride), (_SRC, op.src, src_stride), size, op.bursts)
        return 0
    for burst in range(op.bursts):
        for done in range(0, size, 2 * _HALVES):
            load(step, 0, (_SRC, op.src + burst * src_stride + done, 0), lanes, _HALVES, 1, 0)
            compute(step, lanes, lanes, lanes, lanes, _HALVES)
            store(step, (_DST, op.dst + burst * dst_stride + 2 * done, 0), lanes, _HALVES, 1, 0)
    return 0


def _routine(_: Types, widens: int) -> Routine:
    return Routine(_run, Arithmetic(f32, (f16,), elementwise(same), depends_on("a"), f32) if widens else None)


for _name, _pipe, _dst, _options, _summary in (
    (
        "copy_cbuf_to_bt",
        MTE1,
        Address("dst", BT, 64, as_integer=True),
        {"widens": 3},
        "Biases, from f16 to f32 on request",
    ),
    ("copy_cbuf_to_fbuf", FIX, Address("dst", FB, 128), {}, "The fixpipe's tables"),
):
    define(
        Instruction(
            _name,
            _pipe,
            _operands(_dst),
            (("dst", "src", *_options, *_LENGTHS), ("dst", "src", Packed("config", _options | _LENGTHS))),
            _plan,
            "copy",
            _summary,
            ({"dst": void, "src": void},),
            _routine,
            constants=(_dst.align,),
            traits=Trait.COPIES,
        )
    )
