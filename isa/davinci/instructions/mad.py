"""The matrix multiply-add. It works on whole fractals of m and n, and on exactly k terms."""

from functools import partial

from davsim.base.jit import inlined, native
from davsim.base.raw import Record, record, set_bytes
from davsim.isa.davinci.common import hardware
from davsim.isa.davinci.common.hardware import (
    BLOCK_BYTES,
    BT,
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    L0A,
    L0B,
    L0C,
    REGISTERS,
    SPR,
    M,
)
from davsim.isa.davinci.common.products import SHAPE, hf32_product, product, product_depends, sparse_product
from davsim.isa.davinci.common.table import define
from davsim.isa.model.instruction import (
    Address,
    Arithmetic,
    Field,
    Instruction,
    Operand,
    Packed,
    Routine,
    Signature,
    Trait,
    Types,
    layout,
)
from davsim.isa.model.records import GATE_EMPTY, GATE_FLIP, READ, WRITE
from davsim.isa.model.rules import not_modelled
from davsim.isa.model.step import (
    SCRATCH_BYTES,
    bit_field,
    ceil_div,
    compute,
    constant,
    copy_runs,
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
    value_address,
)
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import DType, bf16, f16, f32, i4, i8, i32
from davsim.isa.semantics.kernels import add

_C, _A, _B, _BIAS, _INDICES = range(5)
_OPERANDS: tuple[Operand, ...] = (
    Address("dst", L0C, 64),
    Address("a", L0A, FRACTAL_BYTES),
    Address("b", L0B, FRACTAL_BYTES),
    Address("bias", BT, 64, as_integer=True),
    Address("indices", SPR),
    *(Field(name, 12) for name in ("m", "k", "n")),
    Field("unit_flag", 2),
    *(Field(name, 1, is_bool=True) for name in ("k_align", "from_bias", "from_zero", "weight_offset")),
    Field("feature_offset", 8),
    Field("smask_offset", 7),
    REGISTERS["ctrl"],
)
_LAYOUT = layout(_OPERANDS)
_IS_SPARSE = 0
_C_LANES = FRACTAL_ROWS * FRACTAL_ROWS
_HF32_EVEN, _HF32_AWAY = 1, 2
_OFFSETS = not_modelled("{op} with an offset for its features or weights")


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


@inlined
def _b_fractals(step: Record, k: int, n: int) -> int:
    return ceil_div(k, 1 + constant(step, _IS_SPARSE)) * n


@native
def _plan(address: int) -> int:
    step = current(address)
    op, (m, k, n, row) = operands(step, _LAYOUT), _fractals(step)
    if op.feature_offset or op.weight_offset:
        return reject(step, _OFFSETS, 0, 0)
    if op.from_bias:  # Unless it has an argument of its own, the bias's address is the upper half of `dst`.
        op.dst, op.bias = bit_field(op.dst, 0, 32), op.bias | bit_field(op.dst, 32, 32)
    if element_bits(step, _A) == 32 and op.ctrl >> hardware.CTRL_HF32 & 1:
        step.mode = _HF32_AWAY if op.ctrl >> hardware.CTRL_HF32_TIES_AWAY & 1 else _HF32_EVEN
    if m and k and n:
        mode = (WRITE if op.from_zero or op.from_bias else READ | WRITE) | unit_flag_access(op.unit_flag, GATE_EMPTY)
        touch(step, _C, mode, op.dst, 4 * _C_LANES * m, n, 4 * _C_LANES * m)
        # With m = 1, A is a plain vector.
        touch(step, _A, READ, op.a, k * (BLOCK_BYTES if op.m == 1 else FRACTAL_BYTES), m, row * FRACTAL_BYTES)
        b_bytes = _b_fractals(step, k, n) * FRACTAL_BYTES
        touch(step, _B, READ, op.b, b_bytes, 1, 0)
        touch(step, _BIAS, READ, op.bias, 4 * op.n, op.from_bias > op.from_zero, 0)
        touch(step, _INDICES, READ, hardware.SPARSE_INDICES + op.b // 4, b_bytes // 4, constant(step, _IS_SPARSE), 0)
    return 0


@native
def _start_from_bias(step: Record, c: int, spare: int) -> None:
    op, (m, _, n, _), row_bytes = operands(step, _LAYOUT), _fractals(step), FRACTAL_ROWS * lane_bytes(step)
    set_bytes(spare, 0, n * row_bytes)
    load(step, 2, (_BIAS, op.bias, 0), spare, op.n, 1, 0)
    for column in range(n):
        rows = m * FRACTAL_ROWS
        copy_runs(c + column * rows * row_bytes, spare + column * row_bytes, row_bytes, rows, row_bytes, 0)


@native
def _terms(step: Record, slot: int, operand: int, address: int, lanes: int, count: int) -> int:
    """HF32 rounds its terms in place, so it needs a copy."""
    if step.mode == 0:
        return fetch(step, slot, operand, address, lanes, count)
    load(step, slot, (operand, address, 0), lanes, count, 1, 0)
    return lanes


@native
def _run(address: int) -> int:
    step = current(address)
    op, room = operands(step, _LAYOUT), SCRATCH_BYTES // 4
    m, k, n, row = _fractals(step)
    k0 = 8 * BLOCK_BYTES // element_bits(step, _A)
    shape, a = record(step.scratch, SHAPE, 0), step.scratch + room
    shape.m_fractals, shape.n_fractals, shape.k, shape.k0, shape.a_fractals_per_row = m, n, op.k, k0, row
    shape.spare, shape.indices = step.scratch + 1024, value_address(step, _INDICES, hardware.SPARSE_INDICES + op.b // 4)
    if op.m == 1:
        set_bytes(a, 0, k * FRACTAL_ROWS * k0 * lane_bytes(step))
        load(step, 0, (_A, op.a, BLOCK_BYTES), a, k0, k, FRACTAL_ROWS * k0)
    else:
        a = _terms(step, 0, _A, op.a, a, ((m - 1) * row + k) * FRACTAL_ROWS * k0)
    b = _terms(step, 1, _B, op.b, step.scratch + 2 * room, _b_fractals(step, k, n) * FRACTAL_ROWS * k0)
    c = fetch(step, 2, _C, op.dst, step.scratch + 3 * room, 0 if op.from_zero or op.from_bias else m * n * _C_LANES)
    if op.from_zero:
        set_bytes(c, 0, m * n * _C_LANES * lane_bytes(step))
    elif op.from_bias:
        _start_from_bias(step, c, shape.spare)
    compute(step, c, a, b, step.scratch, 0)
    if c != plane_address(step, _C, op.dst):
        store(step, (_C, op.dst, 0), c, m * n * _C_LANES, 1, 0)
    return 0


def _routine(sparse: bool, types: Types, mode: int) -> Routine:
    total, loads = types["dst"], (types["a"], types["b"], types["dst"])
    if sparse:
        kernel, depends = sparse_product(product, add), sparse_product(product_depends, floats.maximum)
        return Routine(_run, Arithmetic(total, loads, kernel, depends, total))
    kernel = hf32_product(floats.NEAREST if mode == _HF32_EVEN else floats.AWAY) if mode else product
    return Routine(_run, Arithmetic(total, loads, kernel, product_depends, total, exact=product))


_ADDRESSES, _SIZES = ("dst", "a", "b"), ("m", "k", "n")
_SHORT = (*_SIZES, "unit_flag", "k_align", "from_bias", "from_zero")
_LONG = (*_SIZES, "feature_offset", "smask_offset", "unit_flag", "k_align", "weight_offset", "from_bias", "from_zero")
_CONFIG = Packed("config", dict(zip(_LONG, (0, 12, 24, 36, 44, 55, 58, 57, 62, 63), strict=True)))
_SIGNATURES: tuple[Signature, ...] = (
    (*_ADDRESSES, *_SIZES, "from_zero"),
    *((*_ADDRESSES, *bias, *rest) for rest in (_SHORT, _LONG) for bias in ((), ("bias",))),
    (*_ADDRESSES, _CONFIG),
)
_SPARSE_SIGNATURES = ((*_ADDRESSES, *_SIZES, "unit_flag", "from_bias", "from_zero"), (*_ADDRESSES, _CONFIG))


def _define(name: str, summary: str, terms: tuple[DType, ...], sparse: bool = False) -> None:
    totals = (f32 if term.is_float else i32 for term in terms)
    define(
        Instruction(
            name,
            M,
            _OPERANDS,
            _SPARSE_SIGNATURES if sparse else _SIGNATURES,
            _plan,
            "mad",
            summary,
            tuple(
                {"dst": total, "a": term, "b": term, "bias": total} for total, term in zip(totals, terms, strict=True)
            ),
            partial(_routine, sparse),
            constants=(sparse,),
            bounded=terms[0].is_float,
            traits=Trait.SUMS,
        )
    )


_define(
    "mad", "a b, plus dst, a bias or nothing. f32 terms round to HF32 on request. Exact for i8", (f16, bf16, f32, i8)
)
_define("mad_s4", "`mad` for 4-bit terms", (i4,))
_define("mad_sp", "`mad` for a 4:2 sparse b", (i8,), sparse=True)
