"""The `align` transfers, which count bytes on the GM side. In UB each burst starts a block, and gaps count blocks."""

from davsim.base.jit import native
from davsim.base.raw import Record
from davsim.isa.davinci.c220.instructions import define
from davsim.isa.davinci.common import atomics
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, GM, MTE2, MTE3, REGISTERS, UB
from davsim.isa.davinci.instructions.copies import DST, SRC, UNTYPED, ends
from davsim.isa.model.instruction import Field, Instruction, Operand, Packed, Routine, Trait, Types, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.rules import rule
from davsim.isa.model.step import (
    ceil_div,
    constant,
    current,
    fill,
    move,
    operands,
    reject,
    touch,
)

_ELEMENT_BYTES = 0
_WIDE_PADDING = rule("bad-operand", "{op} pads {a} B on one side of a burst, and at most 32 B are allowed")
_SPLIT_ELEMENT = rule("bad-operand", "{op} has bursts of {a} B, which is not a whole number of {b} B elements")


def _byte_operands(target: int, source: int, register: str) -> tuple[Operand, ...]:
    fields = (("bursts", 12), ("burst_bytes", 21), ("left_pad", 6), ("right_pad", 6), ("src_gap", 32), ("dst_gap", 32))
    return (*ends(target, source), *(Field(name, bits) for name, bits in fields), REGISTERS[register])


_LOAD = layout(_byte_operands(UB, GM, "mov_pad_val"))
_STORE = layout(_byte_operands(GM, UB, "ctrl"))


@native
def _padded_bytes(step: Record) -> int:
    op = operands(step, _LOAD)
    return (
        ceil_div(op.burst_bytes + (op.left_pad + op.right_pad) * constant(step, _ELEMENT_BYTES), BLOCK_BYTES)
        * BLOCK_BYTES
    )


@native
def _check_lengths(step: Record) -> None:
    op, element = operands(step, _LOAD), constant(step, _ELEMENT_BYTES)
    if max(op.left_pad, op.right_pad) * element > BLOCK_BYTES:
        reject(step, _WIDE_PADDING, max(op.left_pad, op.right_pad) * element, 0)
    if op.burst_bytes % element:
        reject(step, _SPLIT_ELEMENT, op.burst_bytes, element)


@native
def _plan_load(address: int) -> int:
    step = current(address)
    op, padded = operands(step, _LOAD), _padded_bytes(step)
    _check_lengths(step)
    if op.burst_bytes:
        touch(step, DST, WRITE, op.dst, padded, op.bursts, padded + op.dst_gap * BLOCK_BYTES)
        touch(step, SRC, READ, op.src, op.burst_bytes, op.bursts, op.burst_bytes + op.src_gap)
    return 0


@native
def _run_load(address: int) -> int:
    step = current(address)
    op, element, padded = operands(step, _LOAD), constant(step, _ELEMENT_BYTES), _padded_bytes(step)
    left, dst_stride = op.left_pad * element, padded + op.dst_gap * BLOCK_BYTES
    end = left + op.burst_bytes
    move(step, (DST, op.dst + left, dst_stride), (SRC, op.src, op.burst_bytes + op.src_gap), op.burst_bytes, op.bursts)
    for burst in range(op.bursts if padded > op.burst_bytes else 0):
        start = op.dst + burst * dst_stride
        if op.left_pad or op.right_pad:
            fill(step, DST, start, left, op.mov_pad_val, element)
            fill(step, DST, start + end, padded - end, op.mov_pad_val, element)
        else:  # With no padding asked for, the last block is filled with the burst's first element.
            move(step, (DST, start + end, element), (DST, start, 0), element, (padded - end) // element)
    return 0


@native
def _store_strides(op: Record) -> tuple[int, int]:
    return op.burst_bytes + op.dst_gap, (ceil_div(op.burst_bytes, BLOCK_BYTES) + op.src_gap) * BLOCK_BYTES


@native
def _plan_store(address: int) -> int:
    step = current(address)
    op = operands(step, _STORE)
    _check_lengths(step)
    step.mode = atomics.atomic_mode(step, op.ctrl)
    dst_stride, src_stride = _store_strides(op)
    touch(step, DST, atomics.store_access(step.mode), op.dst, op.burst_bytes, op.bursts, dst_stride)
    touch(step, SRC, READ, op.src, op.burst_bytes, op.bursts, src_stride)
    return 0


@native
def _run_store(address: int) -> int:
    step = current(address)
    op = operands(step, _STORE)
    dst_stride, src_stride = _store_strides(op)
    atomics.deliver(step, (DST, op.dst, dst_stride), (SRC, op.src, src_stride), op.burst_bytes, op.bursts)
    return 0


def _define_bytes(element_bytes: int, loads: bool) -> None:
    def routine(_: Types, mode: int) -> Routine:
        return Routine(_run_load if loads else _run_store, atomics.arithmetic(mode))

    lengths = {"sid": 0, "bursts": 4, "burst_bytes": 16, "left_pad": 48, "right_pad": 54}
    gaps = {"src_gap": 0, "dst_gap": 32}
    define(
        Instruction(
            f"copy_{'gm_to_ubuf' if loads else 'ubuf_to_gm'}_align_b{8 * element_bytes}",
            MTE2 if loads else MTE3,
            _byte_operands(UB, GM, "mov_pad_val") if loads else _byte_operands(GM, UB, "ctrl"),
            (("dst", "src", *lengths, *gaps), ("dst", "src", Packed("config", lengths), Packed("gaps", gaps))),
            _plan_load if loads else _plan_store,
            "copy",
            "Bursts of bytes from " + ("GM to UB, each padded to whole blocks" if loads else "UB to GM"),
            UNTYPED,
            routine,
            constants=(element_bytes,),
            traits=Trait.COPIES,
        )
    )


for _element_bytes in (1, 2, 4):
    _define_bytes(_element_bytes, loads=True)
    _define_bytes(_element_bytes, loads=False)
