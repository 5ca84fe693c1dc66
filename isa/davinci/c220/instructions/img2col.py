"""A2's img2col: a window of the matrix whose rows are filter positions and whose columns are taps and channels.

The image is planes of 32 B pixels. Columns run over the channels of a plane, then the taps, then the planes. Channels
that do not fill a plane make a last one of narrower pixels. The window is put together in rows in scratch memory, and
then cut into fractals.
"""

from typing import NamedTuple

import numpy as np

from davsim.base.jit import inlined, native
from davsim.base.raw import Record, pointer, set_bytes
from davsim.isa.davinci.c220.instructions import define
from davsim.isa.davinci.common.hardware import (
    BLOCK_BYTES,
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    L0A,
    L0B,
    L1,
    MTE1,
    REGISTERS,
    SPACES,
)
from davsim.isa.davinci.instructions.fractal_loads import LOADABLE
from davsim.isa.model.instruction import Address, Field, Instruction, Operand, Packed, Routine, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.rules import rule
from davsim.isa.model.step import (
    SCRATCH_BYTES,
    bit_field,
    ceil_div,
    copy_runs,
    current,
    element_bits,
    on_values,
    operands,
    plane_address,
    reject,
    space_of,
    touch,
    touch_grid,
)
from davsim.isa.numerics.dtypes import i4

_DST, _SRC = range(2)
_PADDING_ROOM = 1024
"""Scratch memory starts with a pixel of padding, and the window follows."""
_MOST_BYTES = SCRATCH_BYTES // 16
_TOO_LARGE = rule("out-of-bounds", "{op} writes {a} B, far more than its buffer holds", fatal=True)
_RAGGED_START = rule("bad-operand", "{op} starts at column {a}, which is not a multiple of {b}", fatal=True)
_ODD_CHANNELS = rule(
    "bad-operand", "{op} has {a} channels; what is left after whole blocks must be 4, 8 or 16 B", fatal=True
)
_ZERO_STRIDE = rule("bad-operand", "{op} needs strides of at least 1", fatal=True)

_WINDOW = {"step_k": 0, "step_m": 16, "first_k": 32, "first_m": 48}
_FILTER = {
    "stride_w": 0,
    "stride_h": 6,
    "filter_w": 12,
    "filter_h": 20,
    "dilation_w": 28,
    "dilation_h": 36,
    "filter_w_high": 44,
    "filter_h_high": 45,
    "transpose": 46,
    "second_image": 47,
    "channels": 48,
}


def _operands(target: int) -> tuple[Operand, ...]:
    widths = np.diff([*_FILTER.values(), 64]).tolist()
    return (
        Address("dst", target, FRACTAL_BYTES),
        Address("src", L1, BLOCK_BYTES),
        *(Field(name, 16) for name in _WINDOW),
        *(Field(name, bits, is_bool=bits == 1) for name, bits in zip(_FILTER, widths, strict=True)),
        *(REGISTERS[name] for name in ("fmatrix", "fmatrix_b", "l3d_rpt", "l1_3d_size", "padding")),
    )


_LAYOUT = layout(_operands(L0A))


class _Image(NamedTuple):
    width: int
    height: int
    left: int
    top: int
    filter_w: int
    taps: int
    positions_per_row: int


class _Columns(NamedTuple):
    """One tap of `planes` consecutive planes, the first of which is at `address` in L1 and at `target` in scratch."""

    tap: int
    address: int
    planes: int
    pixel_bytes: int
    target: int


@native
def _image(op: Record) -> _Image:
    word = op.fmatrix_b if op.second_image else op.fmatrix
    width, left, filter_w = bit_field(word, 0, 16), bit_field(word, 32, 8), op.filter_w + 256 * op.filter_w_high
    span = left + width + bit_field(word, 40, 8) - (filter_w - 1) * op.dilation_w - 1
    taps, positions = filter_w * (op.filter_h + 256 * op.filter_h_high), max(span // max(op.stride_w, 1) + 1, 1)
    return _Image(width, bit_field(word, 16, 16), left, bit_field(word, 48, 8), filter_w, taps, positions)


@native
def _extent(step: Record) -> tuple[int, int]:
    """The window's rows and the bytes in each, in whole fractals. Repeats lie below or beside each other."""
    op = operands(step, _LAYOUT)
    rows = ceil_div(op.step_m, FRACTAL_ROWS) * FRACTAL_ROWS
    row_bytes = ceil_div(op.step_k * element_bits(step, _SRC), 8 * BLOCK_BYTES) * BLOCK_BYTES
    repeats = bit_field(op.l3d_rpt, 16, 8)
    return (rows, row_bytes * repeats) if op.l3d_rpt >> 24 & 1 else (rows * repeats, row_bytes)


@inlined
def _transposes(step: Record) -> bool:
    return bool(space_of(step, _DST) == L0B or (operands(step, _LAYOUT).transpose and element_bits(step, _SRC) >= 16))


@native
def _fractals(step: Record) -> tuple[int, int]:
    """Of the result, along the window's rows and along its columns."""
    op, (rows, row_bytes), bits = operands(step, _LAYOUT), _extent(step), element_bits(step, _SRC)
    if not _transposes(step):
        return rows // FRACTAL_ROWS, row_bytes // BLOCK_BYTES
    along_m = rows * bits // (8 * BLOCK_BYTES)
    if space_of(step, _DST) == L0B and rows < op.step_m + FRACTAL_ROWS:
        along_m = min(along_m, ceil_div(op.step_m * bits, 8 * BLOCK_BYTES))
    return along_m, ceil_div(8 * row_bytes // bits, FRACTAL_ROWS)


@native
def _transfer(step: Record, columns: _Columns, row: int, count: int, pixel: int, running: bool) -> None:
    """Declares or collects `count` rows of these columns, from pixel number `pixel` on, or from padding if it is -1."""
    op, size, scale = operands(step, _LAYOUT), columns.pixel_bytes, step.scale
    image = _image(op)
    source, stride, plane_bytes = columns.address + pixel * size, op.stride_w * size, image.width * image.height * size
    if op.l1_3d_size:
        source %= op.l1_3d_size
    if not running:
        touch_grid(step, _SRC, READ, source, size * (pixel >= 0), (count, stride), (columns.planes, plane_bytes))
        return
    pitch = _extent(step)[1] * scale
    for plane in range(columns.planes):
        target = step.scratch + _PADDING_ROOM + row * pitch + (columns.target + plane * image.taps * size) * scale
        start = plane_address(step, _SRC, source + plane * plane_bytes) if pixel >= 0 else step.scratch
        copy_runs(target, start, size * scale, count, pitch, stride * scale * (pixel >= 0))


@native
def _visit_rows(step: Record, columns: _Columns, first_m: int, running: bool) -> None:
    """Cuts the rows into runs that lie all in one line of the image, or all in its padding."""
    op, row = operands(step, _LAYOUT), 0
    image = _image(op)
    while row < op.step_m:
        down, across = divmod(first_m + row, image.positions_per_row)
        x = across * op.stride_w - image.left + columns.tap % image.filter_w * op.dilation_w
        y = down * op.stride_h - image.top + columns.tap // image.filter_w * op.dilation_h
        count = 1 if op.l1_3d_size else min(op.step_m - row, image.positions_per_row - across)
        if x < image.width:
            count = min(count, ceil_div(-x if x < 0 else image.width - x, op.stride_w))
        inside = 0 <= x < image.width and 0 <= y < image.height
        _transfer(step, columns, row, count, y * image.width + x if inside else -1, running)
        row += count


@native
def _visit_repeat(step: Record, first_m: int, first_block: int, target: int, running: bool) -> None:
    op, bits = operands(step, _LAYOUT), element_bits(step, _SRC)
    image, (planes, narrow) = _image(op), divmod(op.channels * bits // 8, BLOCK_BYTES)
    plane_bytes = image.width * image.height * BLOCK_BYTES
    end = first_block + ceil_div(op.step_k * bits, 8 * BLOCK_BYTES)
    whole_end = min(end, planes * image.taps)
    # In a ring buffer, planes are not evenly spaced.
    for block in range(first_block, whole_end if op.l1_3d_size else min(whole_end, first_block + image.taps)):
        count = 1 if op.l1_3d_size else ceil_div(whole_end - block, image.taps)
        offset = (block - first_block) * BLOCK_BYTES
        columns = _Columns(
            block % image.taps, op.src + block // image.taps * plane_bytes, count, BLOCK_BYTES, target + offset
        )
        _visit_rows(step, columns, first_m, running)
    for tap in range(image.taps if narrow else 0):
        offset = (planes * image.taps - first_block) * BLOCK_BYTES + tap * narrow
        if 0 <= offset < (end - first_block) * BLOCK_BYTES:
            _visit_rows(
                step, _Columns(tap, op.src + planes * plane_bytes, 1, narrow, target + offset), first_m, running
            )


@native
def _visit(step: Record, running: bool) -> None:
    op, (rows, row_bytes) = operands(step, _LAYOUT), _extent(step)
    stride = bit_field(op.l3d_rpt, 0, 16)
    repeats = bit_field(op.l3d_rpt, 16, 8)
    first_block = op.first_k * element_bits(step, _SRC) // (8 * BLOCK_BYTES)
    for repeat in range(repeats):
        if op.l3d_rpt >> 24 & 1:
            _visit_repeat(step, op.first_m, first_block + repeat * stride, repeat * (row_bytes // repeats), running)
        else:
            first_m = op.first_m + repeat * stride * FRACTAL_ROWS
            _visit_repeat(step, first_m, first_block, repeat * (rows // repeats) * row_bytes, running)


@native
def _plan(address: int) -> int:
    step = current(address)
    op, bits, (along_m, along_k) = operands(step, _LAYOUT), element_bits(step, _SRC), _fractals(step)
    image, size, narrow_bits = _image(op), along_m * along_k * FRACTAL_BYTES, op.channels * bits % (8 * BLOCK_BYTES)
    if min(size, image.width, image.height, image.taps, op.channels) == 0:
        return 0
    if size > _MOST_BYTES:
        return reject(step, _TOO_LARGE, size, 0)
    if op.first_k * bits % (8 * BLOCK_BYTES):
        return reject(step, _RAGGED_START, op.first_k, 8 * BLOCK_BYTES // bits)
    if narrow_bits % 32 or narrow_bits & (narrow_bits - 1):
        return reject(step, _ODD_CHANNELS, op.channels, 0)
    if op.stride_w == 0 or op.stride_h == 0:
        return reject(step, _ZERO_STRIDE, 0, 0)
    touch(step, _DST, WRITE, op.dst, size, 1, 0)
    _visit(step, False)
    return 0


@native
def _cut(step: Record, target: int, m: int, k: int) -> None:
    """Writes the result's fractal that is `m` along the window's rows and `k` along its columns."""
    window, pitch, block = step.scratch + _PADDING_ROOM, _extent(step)[1] * step.scale, BLOCK_BYTES * step.scale
    if not _transposes(step):
        copy_runs(target, window + m * FRACTAL_ROWS * pitch + k * block, block, FRACTAL_ROWS, block, pitch)
        return
    element = element_bits(step, _SRC) // 8 * step.scale
    per_block, columns = block // element, min(FRACTAL_ROWS, pitch // element - k * FRACTAL_ROWS)
    set_bytes(target + columns * block, 0, (FRACTAL_ROWS - columns) * block)
    for row in range(per_block):
        source = window + (m * per_block + row) * pitch + k * FRACTAL_ROWS * element
        copy_runs(target + row * element, source, element, columns, block, element)


@native
def _run(address: int) -> int:
    step = current(address)
    op, (rows, row_bytes), (along_m, along_k) = operands(step, _LAYOUT), _extent(step), _fractals(step)
    set_bytes(step.scratch, 0, _PADDING_ROOM + rows * row_bytes * step.scale)
    word = op.padding if element_bits(step, _SRC) == 32 else bit_field(op.padding, 0, 16) * 0x10001
    for i in range(BLOCK_BYTES // 4 if on_values(step) else 0):
        pointer(step.scratch, np.int32)[i] = word
    _visit(step, True)
    by_columns = _transposes(step) and space_of(step, _DST) == L0A
    for m in range(along_m):
        for k in range(along_k):
            place = k * along_m + m if by_columns else m * along_k + k
            _cut(step, plane_address(step, _DST, op.dst + place * FRACTAL_BYTES), m, k)
    return 0


for _route, _target, _dtypes in (
    ("ca", L0A, LOADABLE),
    ("ca_s4", L0A, (i4,)),
    ("cb", L0B, tuple(dtype for dtype in LOADABLE if dtype.bits >= 16)),
):
    define(
        Instruction(
            f"img2colv2_cbuf_to_{_route}",
            MTE1,
            _operands(_target),
            (("dst", "src", *_WINDOW, *_FILTER), ("dst", "src", Packed("window", _WINDOW), Packed("filter", _FILTER))),
            _plan,
            "img2col",
            f"A window of an unfolded image into {SPACES[_target]}, transposed" + " on request" * (_target == L0A),
            tuple({"dst": dtype, "src": dtype} for dtype in _dtypes),
            lambda _types, _mode: Routine(_run),
        )
    )
