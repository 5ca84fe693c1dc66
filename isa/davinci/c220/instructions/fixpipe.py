"""Draining L0C through the fixpipe, which can quantise, rectify and turn fractals into rows on the way.

Unless they become rows, results keep the shape of fractals: 16 columns wide, or 8 with channel split, or for 8-bit and
4-bit results merged into whole blocks.
"""

from functools import cache
from typing import Any

import numpy as np

from davsim.base.errors import NotModelledError
from davsim.base.jit import inlined, native
from davsim.base.raw import Record, pointer, record, set_bytes
from davsim.isa.davinci.c220.instructions import define
from davsim.isa.davinci.common import atomics, quantisation, saturation
from davsim.isa.davinci.common.hardware import (
    BLOCK_BYTES,
    FB,
    FIX,
    FRACTAL_ROWS,
    GM,
    L0C,
    L1,
    REGISTERS,
    SPACES,
)
from davsim.isa.davinci.common.quantisation import WORD_BYTES
from davsim.isa.davinci.instructions.mad import unit_flag_access
from davsim.isa.model.instruction import (
    Address,
    Arithmetic,
    Field,
    Instruction,
    Kernel,
    Native,
    Operand,
    Packed,
    Routine,
    Trait,
    Types,
    layout,
)
from davsim.isa.model.records import GATE_FULL, READ, STEERS
from davsim.isa.model.rules import not_modelled, rule
from davsim.isa.model.step import (
    bit_field,
    ceil_div,
    compute,
    copy_runs,
    current,
    element_bits,
    fetch,
    lane_bytes,
    load,
    operands,
    reject,
    space_of,
    store,
    touch,
    touch_grid,
    value_address,
)
from davsim.isa.numerics.dtypes import DType, bf16, f16, f32, f64, i4, i8, i16, i32, u8
from davsim.isa.semantics.kernels import Formula, compiled, depends_on, elementwise, same, unchanged
from davsim.isa.semantics.lanes import wrapping_into

_DST, _SRC, _TABLE, _SLOPES = range(4)
_ROW_BYTES = 4 * FRACTAL_ROWS
"""One row of a fractal in L0C."""
_SLOPE_BYTES = 4
_NO_RELU, _RELU, _LEAKY_RELU, _PRELU = range(4)
_SCALES, _FROM_TABLE = 32, 64
"""Bits of the mode, beside those of atomics and saturation."""

_NO_QUANT, _F32_TO_F16, _F32_TO_BF16 = 0, 1, 16
_SCALAR_MODES = {
    3: ("REQ8", 8),
    5: ("DEQF16", 16),
    13: ("SHIFTS322S16", 16),
    22: ("REQ4", 4),
    24: ("QF322B8_PRE", 8),
    26: ("QF322S4_PRE", 4),
}
"""With the width of their results. The mode before each takes a word per column from a table."""
_MODES = {
    _NO_QUANT: ("NoQuant", 32),
    _F32_TO_F16: ("F322F16", 16),
    _F32_TO_BF16: ("F322BF16", 16),
    **_SCALAR_MODES,
    **{number - 1: (f"V{name}", bits) for number, (name, bits) in _SCALAR_MODES.items()},
}
_RESULT_BITS = tuple(_MODES.get(number, ("", 0))[1] for number in range(32))
_TABLE_MODES = sum(1 << number - 1 for number in _SCALAR_MODES)

_UNMODELLED = not_modelled("{op} with quantisation mode {quant} and ReLU mode {relu}")
_WRONG_WIDTH = rule(
    "bad-operand", "{op}'s quantisation mode gives {a}-bit results, but dst holds {b}-bit ones", fatal=True
)
_BAD_SPLIT = rule("bad-operand", "{op} can split channels only for 32-bit results that stay in fractals")
_NO_STRIDE = rule("bad-operand", "{op} has a dst_stride of 0, so its results overwrite each other in no fixed order")

_COLUMN = np.dtype([("word", "i8"), ("rectifies", "i8"), ("scale", "f8"), ("slope", "f8")])
"""Scratch memory starts with 16 of these. `slope` scales negative values."""
_COLUMNS_ROOM = 1024


def _operands(target: int) -> tuple[Operand, ...]:
    return (
        Address("dst", target, 1 if target == GM else BLOCK_BYTES),
        Address("src", L0C, _ROW_BYTES),
        *(Address(name, FB) for name in ("table", "slopes")),
        *(
            Field(name, bits)
            for name, bits in (("sid", 4), ("n", 12), ("m", 16), ("dst_stride", 32), ("src_stride", 16))
        ),
        Field("unit_flag", 2),
        Field("quant", 5, labels=tuple((number, name) for number, (name, _) in sorted(_MODES.items()))),
        Field("relu", 3, labels=tuple(enumerate(("NoRelu", "NormalRelu", "ScalarRelu", "VectorRelu")))),
        *(Field(name, 1, is_bool=True) for name in ("channel_split", "nz2nd")),
        *(REGISTERS[name] for name in ("nd_para", "ctrl", "quant_pre", "fpc", "lrelu_alpha")),
    )


_LAYOUT = layout(_operands(GM))


@native
def _matrices(step: Record) -> tuple[int, int, int]:
    """How many there are, and their strides in bytes in the destination and the source."""
    op = operands(step, _LAYOUT)
    if not op.nz2nd:
        return 1, 0, 0
    dst_stride = bit_field(op.nd_para, 32, 16) * element_bits(step, _DST) // 8
    return bit_field(op.nd_para, 0, 16), dst_stride, bit_field(op.nd_para, 16, 16) * FRACTAL_ROWS * _ROW_BYTES


@native
def _widths(step: Record) -> tuple[int, int, int]:
    """In columns: of all that is written, of a fractal of the result, and of what is moved at a time."""
    op, bits = operands(step, _LAYOUT), element_bits(step, _DST)
    if op.nz2nd:
        return op.n, max(op.n, 1), FRACTAL_ROWS
    group = FRACTAL_ROWS // 2 if op.channel_split and bits == 32 else FRACTAL_ROWS
    return ceil_div(op.n, group) * group, max(group, 8 * BLOCK_BYTES // bits), group


@native
def _place(step: Record, column: int) -> tuple[int, int]:
    """In bytes: where a column starts in a matrix of the result, and the stride of its rows."""
    op, bits, (columns, fractal, _) = operands(step, _LAYOUT), element_bits(step, _DST), _widths(step)
    if op.nz2nd:
        return column * bits // 8, op.dst_stride * bits // 8
    index, inside = divmod(column, fractal)
    return index * op.dst_stride * BLOCK_BYTES + inside * bits // 8, min(fractal, columns - index * fractal) * bits // 8


@inlined
def _tables(op: Record) -> tuple[int, int]:
    """The addresses of the quantisation words and of the slopes."""
    return bit_field(op.fpc, 8, 8) * 128, bit_field(op.fpc, 0, 8) * 64


@native
def _touch_result(step: Record, access: int) -> None:
    op, bits, (count, dst_matrix, _) = operands(step, _LAYOUT), element_bits(step, _DST), _matrices(step)
    columns, fractal, _ = _widths(step)
    if op.nz2nd:
        touch_grid(
            step, _DST, access, op.dst, ceil_div(op.n * bits, 8), (op.m, _place(step, 0)[1]), (count, dst_matrix)
        )
        return
    (whole, rest), stride = divmod(columns, fractal), op.dst_stride * BLOCK_BYTES
    touch(step, _DST, access, op.dst, op.m * fractal * bits // 8, whole, stride)
    touch(step, _DST, access, op.dst + whole * stride, op.m * rest * bits // 8, 1, 0)


@native
def _plan(address: int) -> int:
    step = current(address)
    op, bits, (count, _, src_matrix) = operands(step, _LAYOUT), element_bits(step, _DST), _matrices(step)
    if op.relu > _PRELU or _RESULT_BITS[op.quant] == 0:
        return reject(step, _UNMODELLED, 0, 0)
    if _RESULT_BITS[op.quant] != bits:
        return reject(step, _WRONG_WIDTH, _RESULT_BITS[op.quant], bits)
    if op.channel_split and (bits != 32 or op.nz2nd):
        reject(step, _BAD_SPLIT, 0, 0)
    if min(op.m, op.n, count) == 0:
        return 0
    if op.dst_stride == 0 and (op.m > 1 if op.nz2nd else op.n > _widths(step)[1]):
        reject(step, _NO_STRIDE, 0, 0)
    atomic = atomics.atomic_mode(step, op.ctrl) if space_of(step, _DST) == GM else 0
    per_column = _TABLE_MODES >> op.quant & 1
    step.mode = (
        atomic | saturation.float_mode(op.ctrl) | _SCALES * (op.relu != 0 or _quantises(op)) | _FROM_TABLE * per_column
    )
    _touch_result(step, atomics.store_access(atomic))
    mode, groups = READ | unit_flag_access(op.unit_flag, GATE_FULL), ceil_div(op.n, FRACTAL_ROWS)
    touch_grid(step, _SRC, mode, op.src, op.m * _ROW_BYTES, (groups, op.src_stride * _ROW_BYTES), (count, src_matrix))
    touch(step, _TABLE, READ, _tables(op)[0], op.n * WORD_BYTES, per_column, 0)
    touch(step, _SLOPES, READ | STEERS, _tables(op)[1], op.n * _SLOPE_BYTES, op.relu == _PRELU, 0)
    return 0


@inlined
def _quantises(op: Record) -> bool:
    return bool(op.quant != _NO_QUANT and op.quant != _F32_TO_F16 and op.quant != _F32_TO_BF16)


@native
def _describe_columns(step: Record, first: int) -> None:
    """For the fractal that starts at this column."""
    op = operands(step, _LAYOUT)
    words = pointer(value_address(step, _TABLE, _tables(op)[0]), np.int64)
    slopes = pointer(value_address(step, _SLOPES, _tables(op)[1]), np.int32)
    for i in range(FRACTAL_ROWS):
        column, index = record(step.scratch, _COLUMN, i), min(first + i, op.n - 1)
        column.word = words[index] if step.mode & _FROM_TABLE else op.quant_pre * _quantises(op)
        column.rectifies = op.relu != _NO_RELU
        column.scale = quantisation.scale_of(column.word) if _quantises(op) else 1.0
        alpha = np.int64(slopes[index]) if op.relu == _PRELU else op.lrelu_alpha * (op.relu == _LEAKY_RELU)
        column.slope = column.scale if op.relu == _NO_RELU else quantisation.scale_of(alpha)


@native
def _load_table(step: Record, first: int, lanes: int) -> None:
    """A lane for each element of the fractal, so that definedness follows the table."""
    op, row_bytes = operands(step, _LAYOUT), FRACTAL_ROWS * lane_bytes(step)
    set_bytes(lanes, 0, row_bytes)
    load(
        step, 2, (_TABLE, _tables(op)[0] + first * WORD_BYTES, WORD_BYTES), lanes, 1, min(op.n - first, FRACTAL_ROWS), 1
    )
    copy_runs(lanes, lanes, row_bytes, op.m, row_bytes, 0)


@native
def _drain_fractals(step: Record, target: int, source: int, first: int) -> None:
    """One column of fractals of one matrix."""
    op, (columns, _, group), width = operands(step, _LAYOUT), _widths(step), lane_bytes(step)
    count, loaded, end = op.m * FRACTAL_ROWS, step.scratch + _COLUMNS_ROOM, min(first + FRACTAL_ROWS, columns)
    old, table, out = loaded + 8 * count, loaded + 16 * count, loaded + 24 * count
    if step.mode & _SCALES:
        _describe_columns(step, first)
    if step.mode & _FROM_TABLE:
        _load_table(step, first, table)
    for column in range(first, end if step.mode & atomics.MODE_MASK else first, group):
        (offset, stride), lanes = _place(step, column), old + (column - first) * width
        load(step, 1, (_DST, target + offset, stride), lanes, min(group, end - column), op.m, FRACTAL_ROWS)
    compute(step, out, fetch(step, 0, _SRC, source, loaded, count), old, table, count)
    for column in range(first, end, group):
        (offset, stride), lanes = _place(step, column), out + (column - first) * width
        store(step, (_DST, target + offset, stride), lanes, min(group, end - column), op.m, FRACTAL_ROWS)


@native
def _run(address: int) -> int:
    step = current(address)
    op, (count, dst_matrix, src_matrix) = operands(step, _LAYOUT), _matrices(step)
    for matrix in range(count):
        for index in range(ceil_div(op.n, FRACTAL_ROWS)):
            source = op.src + matrix * src_matrix + index * op.src_stride * _ROW_BYTES
            _drain_fractals(step, op.dst + matrix * dst_matrix, source, index * FRACTAL_ROWS)
    return 0


@inlined
def _shifted(value: Any, column: Record) -> Any:
    return min(max(np.int64(value) >> quantisation.shift_of(column.word), -32768), 32767)


@inlined
def _scaled(value: Any, column: Record) -> Any:
    """A plain ReLU gives zero even for minus infinity."""
    return value * column.scale if not value < 0 else value * column.slope if column.slope else 0.0


@cache
def _conversion(source: DType, target: DType) -> Formula:
    """`convert(value, column)`, short of the rounding to a float type."""
    wrap, bits = wrapping_into(target), target.bits

    @inlined
    def from_integer(value: Any, column: Record) -> Any:
        narrowed = _shifted(value, column) if quantisation.shifts_first(column.word) else np.int64(value)
        return np.float32(_scaled(np.float32(narrowed), column))

    scaled = _scaled if source.is_float or source is target else from_integer
    if target is i16:
        return inlined(lambda value, column: _shifted(value, column) if value >= 0 or not column.rectifies else 0)
    if bits <= 8:
        return inlined(
            lambda value, column: wrap(quantisation.quantised(np.float32(scaled(value, column)), column.word, bits))
        )
    return scaled


@cache
def _scaling(convert: Formula, finish: Formula) -> Kernel:
    @cache
    def build(lane: Any) -> Native:
        @native
        def scale(step: int, out: int, a: int, old: int, _: int, count: int) -> int:
            for i in range(count):
                value = convert(pointer(a, lane)[i], record(current(step).scratch, _COLUMN, i & (FRACTAL_ROWS - 1)))
                pointer(out, lane)[i] = finish(lane(value), pointer(old, lane)[i])
            return 0

        return scale

    return build


@inlined
def _replace(a: Any, b: Any) -> Any:
    return a


@cache
def _combination(atomic: int, target: DType, rounding: Formula) -> Formula:
    """What is stored, given the result and what memory holds."""
    if atomic == 0:
        return _replace
    dtype, formula = atomics.decode(atomic)
    if dtype is not target:
        raise NotModelledError(f"an atomic {dtype} store of {target} data")
    combine, wrap = compiled(formula), wrapping_into(target)
    if target.is_float:
        return inlined(lambda a, b: combine(rounding(a), b))
    return inlined(lambda a, b: wrap(np.int64(combine(a, b))))


def _routine(types: Types, mode: int) -> Routine:
    source, target, atomic = types["src"], types["dst"], mode & atomics.MODE_MASK

    def kernel(rounding: Formula) -> Kernel:
        finish = _combination(atomic, target, rounding)
        return (
            _scaling(_conversion(source, target), finish) if mode & _SCALES else elementwise(finish if atomic else same)
        )

    loads = (source, target if atomic else None, f32 if mode & _FROM_TABLE else None)
    depends = depends_on(*(name for name, dtype in zip(("a", "b", "dst"), loads, strict=True) if dtype))
    lane = source if source.is_float or source is target else f64
    arithmetic = Arithmetic(
        lane, loads, kernel(saturation.held_as(target, mode)), depends, target, exact=kernel(unchanged)
    )
    return Routine(_run, saturation.in_mode(arithmetic, mode))


_SHAPE = {"sid": 0, "n": 4, "m": 16, "dst_stride": 32}
_OPTIONS = {"src_stride": 0, "unit_flag": 32, "quant": 34, "relu": 39, "channel_split": 42, "nz2nd": 43}
_PAIRS = (
    *((target, f32) for target in (f32, f16, bf16, i8, u8)),
    *((target, i32) for target in (i32, f16, i16, i8, u8)),
)

for _route, _target in (("gm", GM), ("cbuf", L1)):
    for _suffix, _pairs in (("", _PAIRS), ("_b4", ((i4, f32), (i4, i32)))):
        define(
            Instruction(
                f"copy_matrix_cc_to_{_route}{_suffix}",
                FIX,
                _operands(_target),
                (
                    ("dst", "src", *_SHAPE, *_OPTIONS),
                    ("dst", "src", Packed("shape", _SHAPE), Packed("options", _OPTIONS)),
                ),
                _plan,
                "fixpipe",
                f"A matrix from L0C to {SPACES[_target]}, as fractals or as rows, with quantisation and ReLU",
                tuple({"dst": to, "src": held} for to, held in _pairs),
                _routine,
                traits=Trait.COPIES,
            )
        )
