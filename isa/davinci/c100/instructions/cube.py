"""Cube transfers that only the 910A has: its img2col, and draining L0C through the vector unit."""

from typing import NamedTuple

from davsim.base.errors import NotModelledError
from davsim.base.jit import native
from davsim.base.raw import Record
from davsim.isa.davinci.c100.instructions import define
from davsim.isa.davinci.common.hardware import (
    BLOCK_BYTES,
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    L0A,
    L0B,
    L0C,
    L1,
    MTE1,
    REGISTERS,
    UB,
    V,
)
from davsim.isa.model.instruction import Address, Arithmetic, Field, Instruction, Operand, Routine, Trait, Types, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.rules import not_modelled, rule
from davsim.isa.model.step import (
    bit_field,
    compute,
    current,
    element_bits,
    fetch,
    fill,
    move,
    operands,
    reject,
    store,
    touch,
)
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import f16, f32, i8, i32, u8
from davsim.isa.semantics.kernels import depends_on, elementwise, same
from davsim.isa.semantics.lanes import lane_for

_DST, _SRC = range(2)
_FOUR_CHANNELS = not_modelled("{op} with CSIZE1")
_ZERO_STEP = rule("bad-operand", "{op} needs strides and filter sizes of at least 1", fatal=True)


def _img2col_operands(target: int) -> tuple[Operand, ...]:
    return (
        Address("dst", target, FRACTAL_BYTES),
        Address("src", L1, BLOCK_BYTES),
        *(Field(name, 8) for name in ("tap_x", "tap_y")),
        *(Field(name, 16, signed=True) for name in ("left", "top")),
        Field("c1", 12),
        *(Field(name, 6) for name in ("stride_w", "stride_h")),
        *(Field(name, 8) for name in ("filter_w", "filter_h", "dilation_w", "dilation_h")),
        Field("jump", 7),
        Field("by_position", 1),
        Field("repeat", 8),
        Field("csize", 1),
        REGISTERS["fmatrix"],
        REGISTERS["padding"],
    )


_IMG2COL = layout(_img2col_operands(L0A))


class _Image(NamedTuple):
    width: int
    height: int
    pad_left: int
    pad_right: int


@native
def _pixel(op: Record, repeat: int, row: int) -> int:
    """The address of the block that one row of one fractal takes, or -1 for padding."""
    word = op.fmatrix
    image = _Image(bit_field(word, 0, 16), bit_field(word, 16, 16), bit_field(word, 32, 8), bit_field(word, 40, 8))
    tap = (op.c1 * op.filter_h + op.tap_y) * op.filter_w + op.tap_x + (0 if op.by_position else repeat)
    span = image.pad_left + image.width + image.pad_right - (op.filter_w - 1) * op.dilation_w - 1
    column = (op.left + image.pad_left) // op.stride_w + row + (FRACTAL_ROWS * repeat if op.by_position else 0)
    down, across = divmod(column, max(span // op.stride_w + 1, 1))
    x = across * op.stride_w - image.pad_left + tap % op.filter_w * op.dilation_w
    y = op.top + down * op.stride_h + tap // op.filter_w % op.filter_h * op.dilation_h
    if not (0 <= x < image.width and 0 <= y < image.height):
        return -1
    return int(op.src + ((tap // (op.filter_w * op.filter_h) * image.height + y) * image.width + x) * BLOCK_BYTES)


@native
def _plan_img2col(address: int) -> int:
    step = current(address)
    op = operands(step, _IMG2COL)
    if op.csize:
        return reject(step, _FOUR_CHANNELS, 0, 0)
    if min(op.stride_w, op.stride_h, op.filter_w, op.filter_h) == 0:
        return reject(step, _ZERO_STEP, 0, 0)
    touch(step, _DST, WRITE, op.dst, FRACTAL_BYTES, op.repeat, op.jump * FRACTAL_BYTES)
    first, count, stride = 0, 0, op.stride_w * BLOCK_BYTES
    for index in range(op.repeat * FRACTAL_ROWS):
        pixel = _pixel(op, index // FRACTAL_ROWS, index % FRACTAL_ROWS)
        if pixel == first + count * stride:
            count += 1
        elif pixel >= 0:
            touch(step, _SRC, READ, first, BLOCK_BYTES, count, stride)
            first, count = pixel, 1
    touch(step, _SRC, READ, first, BLOCK_BYTES, count, stride)
    return 0


@native
def _run_img2col(address: int) -> int:
    step = current(address)
    op = operands(step, _IMG2COL)
    for repeat in range(op.repeat):
        for row in range(FRACTAL_ROWS):
            target, pixel = op.dst + repeat * op.jump * FRACTAL_BYTES + row * BLOCK_BYTES, _pixel(op, repeat, row)
            if pixel < 0:
                fill(step, _DST, target, BLOCK_BYTES, op.padding, 2)
            else:
                move(step, (_DST, target, 0), (_SRC, pixel, 0), BLOCK_BYTES, 1)
    return 0


for _name, _target in (("img2col_cbuf_to_ca", L0A), ("img2col_cbuf_to_cb", L0B)):
    define(
        Instruction(
            _name,
            MTE1,
            _img2col_operands(_target),
            (tuple(operand.name for operand in _img2col_operands(_target)[:-2]),),
            _plan_img2col,
            "img2col",
            "One filter tap at 16 window positions per fractal",
            tuple({"dst": dtype, "src": dtype} for dtype in (f16, i8, u8)),
            lambda _types, _mode: Routine(_run_img2col),
        )
    )


_FRACTAL_LANES = FRACTAL_ROWS * FRACTAL_ROWS
_DRAIN_OPERANDS: tuple[Operand, ...] = (
    Address("dst", UB, BLOCK_BYTES),
    Address("src", L0C, FRACTAL_BYTES),
    Field("sid", 4),
    Field("bursts", 12),
    *(Field(name, 16) for name in ("burst_fractals", "src_gap", "dst_gap")),
    Field("conversion", 4),
)
_DRAIN = layout(_DRAIN_OPERANDS)
_NONE, _TO_HALF, _TO_HALF_RELU = range(3)


@native
def _drain_geometry(step: Record) -> tuple[int, int, int, int]:
    """In bytes, for the destination and then the source: the size of a fractal, and the stride of a burst."""
    op = operands(step, _DRAIN)
    stored, held = _FRACTAL_LANES * element_bits(step, _DST) // 8, _FRACTAL_LANES * element_bits(step, _SRC) // 8
    return stored, op.burst_fractals * stored + op.dst_gap * BLOCK_BYTES, held, (op.burst_fractals + op.src_gap) * held


@native
def _plan_drain(address: int) -> int:
    step = current(address)
    op = operands(step, _DRAIN)
    stored, dst_stride, held, src_stride = _drain_geometry(step)
    step.mode = op.conversion
    touch(step, _DST, WRITE, op.dst, op.burst_fractals * stored, op.bursts, dst_stride)
    touch(step, _SRC, READ, op.src, op.burst_fractals * held, op.bursts, src_stride)
    return 0


@native
def _run_drain(address: int) -> int:
    step = current(address)
    op, out = operands(step, _DRAIN), step.scratch + 8 * _FRACTAL_LANES
    stored, dst_stride, held, src_stride = _drain_geometry(step)
    for burst in range(op.bursts):
        for fractal in range(op.burst_fractals):
            lanes = fetch(step, 0, _SRC, op.src + burst * src_stride + fractal * held, step.scratch, _FRACTAL_LANES)
            compute(step, out, lanes, lanes, lanes, _FRACTAL_LANES)
            store(step, (_DST, op.dst + burst * dst_stride + fractal * stored, 0), out, _FRACTAL_LANES, 1, 0)
    return 0


def _drain(types: Types, mode: int) -> Routine:
    source, target = types["src"], types["dst"]
    if mode not in ((_NONE,) if source is target else (_TO_HALF, _TO_HALF_RELU)):
        raise NotModelledError(f"conversion mode {mode} from {source} to {target}")
    kernel = elementwise(floats.rectified if mode == _TO_HALF_RELU else same)
    return Routine(_run_drain, Arithmetic(lane_for(source), (source,), kernel, depends_on("a"), target))


define(
    Instruction(
        "copy_matrix_cc_to_ubuf",
        V,
        _DRAIN_OPERANDS,
        (tuple(operand.name for operand in _DRAIN_OPERANDS),),
        _plan_drain,
        "drain",
        "Fractals from L0C to UB, narrowed on request",
        tuple({"dst": target, "src": source} for target, source in ((f32, f32), (f16, f32), (i32, i32))),
        _drain,
        traits=Trait.COPIES,
    )
)
