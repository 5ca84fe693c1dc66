"""GEMM and ALU: two loops around a run of micro-ops, each of which names an element of up to three buffers."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from davsim.base.jit import inlined, native
from davsim.base.raw import Record, pointer, primitive, set_bytes
from davsim.isa.model.instruction import Address, Field, Native, Operand, layout
from davsim.isa.model.records import READ, STEERS, WRITE
from davsim.isa.model.step import (
    bit_field,
    constant,
    current,
    on_values,
    operands,
    plane_address,
    touch,
    touch_grid,
    value_address,
)
from davsim.isa.vta.config import ACC, INP, UOP, UOP_BYTES, WGT, Config

_UOPS, _DST, _SRC, _WGT = range(4)
_ELEMENT_BYTES, _FIRST_BIT, _INDEX_BITS = -1, 2, 5
"""The constants, each offset by an operand: the size of its elements, and where a micro-op holds its index."""


def loop_operands(source: int) -> tuple[Operand, ...]:
    """The addresses of the three buffers are always zero: the micro-ops say where in them to work."""
    steps = (f"{name}_{level}" for name in ("dst", "src", "wgt") for level in ("outer", "inner"))
    fields = map(Field, ("uop_count", "outer", "inner", *steps, "reset", "use_imm"))
    return (
        Address("uops", UOP),
        Address("dst", ACC),
        Address("src", source),
        Address("wgt", WGT),
        *fields,
        Field("imm", signed=True),
    )


def loop_constants(config: Config, source: int) -> tuple[int, ...]:
    widths = [config.index_bits(space) for space in (ACC, INP, WGT)]
    return (*map(config.element_bytes, (ACC, source, WGT)), 0, widths[0], widths[0] + widths[1], *widths)


_LAYOUT = layout(loop_operands(INP))


class _Walk(NamedTuple):
    """In bytes."""

    address: int
    outer: int
    inner: int


@inlined
def _walk(step: Record, operand: int, uop: int) -> _Walk:
    op, size = operands(step, _LAYOUT), constant(step, _ELEMENT_BYTES + operand)
    word = pointer(value_address(step, _UOPS, op.uops), np.int32)[uop]
    index = bit_field(word, constant(step, _FIRST_BIT + operand), constant(step, _INDEX_BITS + operand))
    outer, inner = ((op.dst_outer, op.dst_inner), (op.src_outer, op.src_inner), (op.wgt_outer, op.wgt_inner))[
        operand - _DST
    ]
    return _Walk(index * size, outer * size, inner * size)


@inlined
def _element(step: Record, operand: int, path: _Walk, outer: int, inner: int) -> int:
    return plane_address(step, operand, path.address + outer * path.outer + inner * path.inner)


@native
def plan_loops(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    touch(step, _UOPS, READ | STEERS, op.uops, op.uop_count * UOP_BYTES, min(op.outer, op.inner, 1), 0)
    return 0


@native
def _touch_loops(step: Record, operand: int, mode: int) -> None:
    op, size = operands(step, _LAYOUT), constant(step, _ELEMENT_BYTES + operand)
    for uop in range(op.uop_count):
        path = _walk(step, operand, uop)
        touch_grid(step, operand, mode, path.address, size, (op.inner, path.inner), (op.outer, path.outer))


@native
def late_plan_gemm(address: int) -> int:
    step = current(address)
    reset = operands(step, _LAYOUT).reset
    _touch_loops(step, _DST, WRITE if reset else READ | WRITE)
    if not reset:
        _touch_loops(step, _SRC, READ)
        _touch_loops(step, _WGT, READ)
    return 0


@native
def late_plan_alu(address: int) -> int:
    step = current(address)
    _touch_loops(step, _DST, READ | WRITE)
    if not operands(step, _LAYOUT).use_imm:
        _touch_loops(step, _SRC, READ)
    return 0


@inlined
def _worst_label(start: int, size: int) -> int:
    found = 0
    for i in range(size):
        found = max(found, int(np.int64(pointer(start, np.uint8)[i])))
    return found


@primitive
def _add_product(_: Any, sums: Any, inputs: Any, weights: Any, block_in: Any, block_out: Any) -> Any:
    """sums += weights @ inputs, as whole vectors. The compiler does not find this form from loops."""
    if not isinstance(block_in, types.IntegerLiteral) or not isinstance(block_out, types.IntegerLiteral):
        return None
    width, height, word = block_in.literal_value, block_out.literal_value, ir.IntType(32)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        def at(address: Any, element: Any, count: int) -> Any:
            return builder.inttoptr(address, ir.VectorType(element, count).as_pointer())

        def widened(address: Any, count: int) -> Any:
            return builder.sext(builder.load(at(address, ir.IntType(8), count), align=1), ir.VectorType(word, count))

        def pick(vector: Any, lanes: Sequence[int]) -> Any:
            return builder.shuffle_vector(vector, vector, ir.VectorType(word, len(lanes))(list(lanes)))

        terms = builder.mul(widened(args[2], width * height), pick(widened(args[1], width), [*range(width)] * height))
        while terms.type.count > height:
            terms = builder.add(*(pick(terms, range(first, terms.type.count, 2)) for first in (0, 1)))
        target = at(args[0], word, height)
        builder.store(builder.add(builder.load(target, align=1), terms), target, align=1)
        return context.get_dummy_value()

    return types.none(types.int64, types.int64, types.int64, block_in, block_out), generate


@cache
def gemm_runner(batch: int, block_in: int, block_out: int) -> Native:
    @inlined
    def multiply(sums: int, inputs: int, weights: int) -> None:
        for row in range(batch):
            _add_product(sums + 4 * row * block_out, inputs + row * block_in, weights, block_in, block_out)

    @native
    def spread_labels(sums: int, inputs: int, weights: int) -> None:
        for lane in range(batch * block_out):
            row, out = divmod(lane, block_out)
            terms = max(
                _worst_label(inputs + row * block_in, block_in), _worst_label(weights + out * block_in, block_in)
            )
            set_bytes(sums + 4 * lane, max(terms, _worst_label(sums + 4 * lane, 4)), 4)

    @native
    def run(address: int) -> int:
        step = current(address)
        op, has_values = operands(step, _LAYOUT), on_values(step)
        for uop in range(op.uop_count):  # Integer sums come out the same in any order.
            dst, src, wgt = _walk(step, _DST, uop), _walk(step, _SRC, uop), _walk(step, _WGT, uop)
            for outer in range(op.outer):
                for inner in range(op.inner):
                    sums, inputs = _element(step, _DST, dst, outer, inner), _element(step, _SRC, src, outer, inner)
                    if op.reset:
                        set_bytes(sums, 0, 4 * batch * block_out)
                    elif has_values:
                        multiply(sums, inputs, _element(step, _WGT, wgt, outer, inner))
                    else:
                        spread_labels(sums, inputs, _element(step, _WGT, wgt, outer, inner))
        return 0

    return run


ALU_FORMULAS: dict[str, Callable[[Any, Any], Any]] = {
    "MIN": lambda a, b: min(a, b),
    "MAX": lambda a, b: max(a, b),
    "ADD": lambda a, b: a + b,
    "SHR": lambda a, b: a >> min(b, 63) if b >= 0 else a << min(-b, 32),
    "MUL": lambda a, b: a * b,
}


@cache
def alu_runner(operation: str) -> Native:
    formula = inlined(ALU_FORMULAS[operation])

    @native
    def run(address: int) -> int:
        step = current(address)
        op, lanes = operands(step, _LAYOUT), constant(step, _ELEMENT_BYTES + _DST) // 4
        use_imm, imm, has_values = op.use_imm, op.imm, on_values(step)
        for outer in range(op.outer):
            for inner in range(op.inner):
                for uop in range(op.uop_count):
                    dst = pointer(_element(step, _DST, _walk(step, _DST, uop), outer, inner), np.int32)
                    src = (
                        dst
                        if use_imm
                        else pointer(_element(step, _SRC, _walk(step, _SRC, uop), outer, inner), np.int32)
                    )
                    for i in range(lanes):
                        dst[i] = formula(dst[i], imm if use_imm else src[i]) if has_values else dst[i] or src[i]
        return 0

    return run
