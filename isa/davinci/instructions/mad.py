"""The matrix multiply-add. It works on whole fractals of m and n, and on exactly k terms."""

from davsim.isa.davinci.hardware import BLOCK_BYTES, FRACTAL_BYTES, FRACTAL_ROWS, L0A, L0B, L0C, M
from davsim.isa.davinci.products import SHAPE, product, product_depends
from davsim.isa.davinci.table import define
from davsim.isa.dtypes import bf16, f16, f32, i8, i32
from davsim.isa.instruction import Address, Arithmetic, Field, Instruction, Routine, Types, layout
from davsim.isa.jit import native
from davsim.isa.raw import Record, record, set_bytes
from davsim.isa.records import GATE_EMPTY, GATE_FLIP, READ, WRITE
from davsim.isa.rules import not_modelled
from davsim.isa.step import (
    SCRATCH_BYTES,
    ceil_div,
    compute,
    current,
    element_bits,
    fetch,
    lane_bytes,
    load,
    operands,
    plane_address,
    reject,
    store,
    touch,
)

_C, _A, _B = range(3)
_OPERANDS = (
    Address("dst", L0C, 64),
    Address("a", L0A, FRACTAL_BYTES),
    Address("b", L0B, FRACTAL_BYTES),
    *(Field(name, 12) for name in ("m", "k", "n")),
    Field("unit_flag", 2),
    *(Field(name, 1, is_bool=True) for name in ("k_align", "from_bias", "from_zero")),
)
_LAYOUT = layout(_OPERANDS)
_C_LANES = FRACTAL_ROWS * FRACTAL_ROWS
_BIAS = not_modelled("{op} starting from the bias table")


@native
def unit_flag_access(unit_flag: int, awaited: int) -> int:
    """2 waits for the unit flags to be in the awaited state; 3 then flips them too."""
    return (awaited if unit_flag >= 2 else 0) | (GATE_FLIP if unit_flag == 3 else 0)


@native
def _fractals(step: Record) -> tuple[int, int, int, int]:
    """Along m, k and n, and in each row of fractals of A."""
    op, bits = operands(step, _LAYOUT), element_bits(step, _A)
    along_k = ceil_div(op.k * bits, 8 * BLOCK_BYTES)
    row = along_k + along_k % 2 if op.k_align and bits == 32 else along_k
    return ceil_div(op.m, FRACTAL_ROWS), along_k, ceil_div(op.n, FRACTAL_ROWS), row


@native
def _plan(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    if op.from_bias and not op.from_zero:
        return reject(step, _BIAS, 0, 0)
    m, k, n, row = _fractals(step)
    if m and k and n:
        mode = (WRITE if op.from_zero else READ | WRITE) | unit_flag_access(op.unit_flag, GATE_EMPTY)
        touch(step, _C, mode, op.dst, 4 * _C_LANES * m, n, 4 * _C_LANES * m)
        # With m = 1, A is a plain vector.
        touch(step, _A, READ, op.a, k * (BLOCK_BYTES if op.m == 1 else FRACTAL_BYTES), m, row * FRACTAL_BYTES)
        touch(step, _B, READ, op.b, n * FRACTAL_BYTES, k, n * FRACTAL_BYTES)
    return 0


@native
def _run(address: int) -> int:
    step = current(address)
    op, room = operands(step, _LAYOUT), SCRATCH_BYTES // 4
    m, k, n, row = _fractals(step)
    k0 = 8 * BLOCK_BYTES // element_bits(step, _A)
    shape, a = record(step.scratch, SHAPE, 0), step.scratch + room
    shape.m_fractals, shape.n_fractals, shape.k, shape.k0, shape.a_fractals_per_row = m, n, op.k, k0, row
    shape.spare = step.scratch + 1024
    if op.m == 1:
        set_bytes(a, 0, k * FRACTAL_ROWS * k0 * lane_bytes(step))
        load(step, 0, (_A, op.a, BLOCK_BYTES), a, k0, k, FRACTAL_ROWS * k0)
    else:
        a = fetch(step, 0, _A, op.a, a, ((m - 1) * row + k) * FRACTAL_ROWS * k0)
    b = fetch(step, 1, _B, op.b, step.scratch + 2 * room, k * n * FRACTAL_ROWS * k0)
    c = fetch(step, 2, _C, op.dst, step.scratch + 3 * room, m * n * _C_LANES)
    if op.from_zero:
        set_bytes(c, 0, m * n * _C_LANES * lane_bytes(step))
    compute(step, c, a, b, step.scratch, 0)
    if c != plane_address(step, _C, op.dst):
        store(step, (_C, op.dst, 0), c, m * n * _C_LANES, 1, 0)
    return 0


def _routine(types: Types, _: int) -> Routine:
    total = types["dst"]
    return Routine(_run, Arithmetic(total, (types["a"], types["b"], total), product, product_depends, total))


_START = ("dst", "a", "b", "m", "k", "n")
define(
    Instruction(
        "mad",
        M,
        _OPERANDS,
        ((*_START, "from_zero"), (*_START, "unit_flag", "k_align", "from_bias", "from_zero")),
        _plan,
        "mad",
        "dst = a b, or dst += a b",
        tuple({"dst": total, "a": term, "b": term} for total, term in ((f32, f16), (f32, bf16), (f32, f32), (i32, i8))),
        _routine,
        bounded=True,
    )
)
