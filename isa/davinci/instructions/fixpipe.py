"""Draining L0C through the fixpipe, which can narrow, rectify and turn fractals into rows on the way."""

from functools import cache
from typing import Any

from davsim.isa import floats
from davsim.isa.davinci import atomics
from davsim.isa.davinci.hardware import BLOCK_BYTES, FIX, FRACTAL_ROWS, GM, L0C, L1, REGISTERS, SPACES, Revision
from davsim.isa.davinci.instructions.mad import unit_flag_access
from davsim.isa.davinci.table import define
from davsim.isa.dtypes import DType, bf16, f16, f32, i32
from davsim.isa.errors import NotModelledError
from davsim.isa.instruction import Address, Arithmetic, Field, Instruction, Operand, Packed, Routine, Types, layout
from davsim.isa.jit import inlined, native
from davsim.isa.kernels import Formula, compiled, depends_on, elementwise, rounding_to, unchanged
from davsim.isa.raw import Record
from davsim.isa.records import GATE_FULL, READ
from davsim.isa.rules import not_modelled
from davsim.isa.step import (
    bit_field,
    ceil_div,
    compute,
    current,
    element_bits,
    fetch,
    load,
    operands,
    reject,
    space_of,
    store,
    touch,
    touch_grid,
)

_DST, _SRC = range(2)
_ROW_BYTES = 4 * FRACTAL_ROWS
"""One row of a fractal in L0C."""
_RELU = 1 << atomics.MODE_BITS
_NO_QUANT, _F32_TO_F16, _F32_TO_BF16 = 0, 1, 16
_UNMODELLED = not_modelled("{op} with quantisation mode {quant}, ReLU mode {relu} and channel split {channel_split}")


def _operands(target: int) -> tuple[Operand, ...]:
    return (
        Address("dst", target, 1 if target == GM else BLOCK_BYTES),
        Address("src", L0C, _ROW_BYTES),
        *(
            Field(name, bits)
            for name, bits in (("sid", 4), ("n", 12), ("m", 16), ("dst_stride", 32), ("src_stride", 16))
        ),
        *(Field(name, bits) for name, bits in (("unit_flag", 2), ("quant", 5), ("relu", 3))),
        *(Field(name, 1, is_bool=True) for name in ("channel_split", "nz2nd")),
        REGISTERS["nd_para"],
        REGISTERS["ctrl"],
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
def _destination(step: Record) -> tuple[int, int]:
    """In bytes: from row to row, and from one group of 16 columns to the next."""
    op, element = operands(step, _LAYOUT), element_bits(step, _DST) // 8
    if op.nz2nd:
        return op.dst_stride * element, FRACTAL_ROWS * element
    return FRACTAL_ROWS * element, op.dst_stride * BLOCK_BYTES


@native
def _plan(address: int) -> int:
    step = current(address)
    op, bits = operands(step, _LAYOUT), element_bits(step, _DST)
    narrows = op.quant == _F32_TO_F16 or op.quant == _F32_TO_BF16
    if op.relu > 1 or op.channel_split or not (narrows if bits == 16 else op.quant == _NO_QUANT):
        return reject(step, _UNMODELLED, 0, 0)
    atomic = atomics.atomic_mode(step, op.ctrl) if space_of(step, _DST) == GM else 0
    step.mode = atomic | _RELU * op.relu
    count, dst_matrix, src_matrix = _matrices(step)
    (row, group), groups = _destination(step), ceil_div(op.n, FRACTAL_ROWS)
    if op.nz2nd:
        touch_grid(step, _DST, atomics.store_access(atomic), op.dst, op.n * bits // 8, (op.m, row), (count, dst_matrix))
    else:
        touch(step, _DST, atomics.store_access(atomic), op.dst, op.m * row, groups, group)
    mode = READ | unit_flag_access(op.unit_flag, GATE_FULL)
    touch_grid(step, _SRC, mode, op.src, op.m * _ROW_BYTES, (groups, op.src_stride * _ROW_BYTES), (count, src_matrix))
    return 0


@native
def _run(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    count, dst_matrix, src_matrix = _matrices(step)
    (row, group), room = _destination(step), 8 * FRACTAL_ROWS * op.m
    old, out = step.scratch + room, step.scratch + 2 * room
    for matrix in range(count):
        for index in range(ceil_div(op.n, FRACTAL_ROWS)):
            columns = min(op.n - index * FRACTAL_ROWS, FRACTAL_ROWS) if op.nz2nd else FRACTAL_ROWS
            source = op.src + matrix * src_matrix + index * op.src_stride * _ROW_BYTES
            target = (_DST, op.dst + matrix * dst_matrix + index * group, row)
            if step.mode % _RELU:
                load(step, 1, target, old, columns, op.m, FRACTAL_ROWS)
            compute(
                step,
                out,
                fetch(step, 0, _SRC, source, step.scratch, op.m * FRACTAL_ROWS),
                old,
                old,
                op.m * FRACTAL_ROWS,
            )
            store(step, target, out, columns, op.m, FRACTAL_ROWS)
    return 0


@inlined
def _rectified(a: Any) -> Any:
    return floats.maximum(a, type(a)(0))


@cache
def _formula(mode: int, target: DType, rounding: Formula) -> Formula:
    prepare = _rectified if mode & _RELU else unchanged
    if mode % _RELU == 0:
        return lambda a: prepare(a)
    dtype, formula = atomics.decode(mode % _RELU)
    if dtype is not target:
        raise NotModelledError(f"an atomic {dtype} store of {target} data")
    combine = compiled(formula)
    return lambda a, b: combine(rounding(prepare(a)), b)


def _routine(types: Types, mode: int) -> Routine:
    source, target = types["src"], types["dst"]
    kernel, exact = (elementwise(_formula(mode, target, rounding)) for rounding in (rounding_to(target), unchanged))
    loads, depends = ((source, target), depends_on("a", "b")) if mode % _RELU else ((source,), depends_on("a"))
    return Routine(_run, Arithmetic(source, loads, kernel, depends, target, exact=exact))


_SHAPE = {"sid": 0, "n": 4, "m": 16, "dst_stride": 32}
_OPTIONS = {"src_stride": 0, "unit_flag": 32, "quant": 34, "relu": 39, "channel_split": 42, "nz2nd": 43}

for _name, _target in (("copy_matrix_cc_to_gm", GM), ("copy_matrix_cc_to_cbuf", L1)):
    define(
        Instruction(
            _name,
            FIX,
            _operands(_target),
            (("dst", "src", *_SHAPE, *_OPTIONS), ("dst", "src", Packed("shape", _SHAPE), Packed("options", _OPTIONS))),
            _plan,
            "fixpipe",
            f"A matrix from L0C to {SPACES[_target]}, as fractals or as rows",
            tuple({"dst": to, "src": held} for to, held in ((f32, f32), (f16, f32), (bf16, f32), (i32, i32))),
            _routine,
            revisions=(Revision.C220,),
        )
    )
