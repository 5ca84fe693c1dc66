"""Transfers in bursts between global memory, UB and L1. Gaps run from the end of one burst to the start of the next."""

from davsim.base.jit import native
from davsim.base.raw import Record
from davsim.isa.davinci.common import atomics
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, GM, L1, MTE1, MTE2, MTE3, REGISTERS, SPACES, UB, Revision, V
from davsim.isa.davinci.common.table import define
from davsim.isa.model.instruction import Address, Field, Instruction, Operand, Packed, Routine, Types, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.rules import rule
from davsim.isa.model.step import (
    bit_field,
    ceil_div,
    constant,
    current,
    fill,
    move,
    operands,
    reject,
    space_of,
    touch,
    touch_grid,
)
from davsim.isa.numerics.dtypes import void

DST, SRC = range(2)
_UNTYPED = ({"dst": void, "src": void},)
_ELEMENT_BYTES = 0

_NO_SUCH_PADDING = rule("bad-operand", "{op} has padding modes 0 to 8, not {a}", fatal=True)
_PADDING_LAYOUT = rule(
    "bad-operand",
    "{op} in padding mode {a} needs bursts of one block and no source gap, or from mode 6 no destination gap",
)
_WIDE_PADDING = rule("bad-operand", "{op} pads {a} B on one side of a burst, and at most 32 B are allowed")
_SPLIT_ELEMENT = rule("bad-operand", "{op} has bursts of {a} B, which is not a whole number of {b} B elements")


def _ends(target: int, source: int) -> tuple[Operand, ...]:
    sides = (("dst", target), ("src", source))
    return (*(Address(name, space, 1 if space == GM else BLOCK_BYTES) for name, space in sides), Field("sid", 4))


def _block_operands(target: int, source: int, option: str) -> tuple[Operand, ...]:
    lengths = (Field(name, 16) for name in ("burst_blocks", "src_gap", "dst_gap"))
    return (*_ends(target, source), Field("bursts", 12), *lengths, Field(option, 4), REGISTERS["ctrl"])


_BLOCKS = layout(_block_operands(GM, UB, "option"))


@native
def _block_geometry(step: Record) -> tuple[int, int, int]:
    """In bytes: the length of a burst, and the strides of the destination and the source."""
    op = operands(step, _BLOCKS)
    size = op.burst_blocks * (1 if op.option else BLOCK_BYTES)
    padded = ceil_div(size, BLOCK_BYTES) * BLOCK_BYTES
    return size, size + op.dst_gap * BLOCK_BYTES, padded + op.src_gap * BLOCK_BYTES


@native
def _plan_blocks(address: int) -> int:
    step = current(address)
    op = operands(step, _BLOCKS)
    if space_of(step, DST) == GM:
        step.mode = atomics.atomic_mode(step, op.ctrl)
    size, dst_stride, src_stride = _block_geometry(step)
    touch(step, DST, atomics.store_access(step.mode), op.dst, size, op.bursts, dst_stride)
    touch(step, SRC, READ, op.src, size, op.bursts, src_stride)
    return 0


@native
def _run_blocks(address: int) -> int:
    step = current(address)
    op = operands(step, _BLOCKS)
    size, dst_stride, src_stride = _block_geometry(step)
    atomics.deliver(step, (DST, op.dst, dst_stride), (SRC, op.src, src_stride), size, op.bursts)
    return 0


# On the way to L1, padding modes 1 to 5 widen a few bytes to a block, and modes 6 to 8 keep a few bytes of each block.

_PAD_MODE = "pad_mode"
_PADDED = layout((*_block_operands(L1, GM, _PAD_MODE), REGISTERS["padding"]))
_KEPT_BYTES = (BLOCK_BYTES, 1, 2, 4, 8, 16, 4, 8, 16)
_LAST_WIDENING = 5


@native
def _plan_padded(address: int) -> int:
    step = current(address)
    op = operands(step, _PADDED)
    if op.pad_mode == 0:
        return _plan_blocks(address)
    if op.pad_mode >= len(_KEPT_BYTES):
        return reject(step, _NO_SUCH_PADDING, op.pad_mode, 0)
    step.mode, kept, widens = 1, _KEPT_BYTES[op.pad_mode], op.pad_mode <= _LAST_WIDENING
    if (op.burst_blocks != 1 or op.src_gap != 0) if widens else op.dst_gap != 0:
        reject(step, _PADDING_LAYOUT, op.pad_mode, 0)
    if widens:
        touch(step, DST, WRITE, op.dst, BLOCK_BYTES, op.bursts, (1 + op.dst_gap) * BLOCK_BYTES)
        touch(step, SRC, READ, op.src, kept * op.bursts, 1, 0)
    else:
        touch(step, DST, WRITE, op.dst, kept * op.burst_blocks, op.bursts, kept * op.burst_blocks)
        bursts = (op.bursts, (op.burst_blocks + op.src_gap) * BLOCK_BYTES)
        touch_grid(step, SRC, READ, op.src, kept, (op.burst_blocks, BLOCK_BYTES), bursts)
    return 0


@native
def _run_padded(address: int) -> int:
    step = current(address)
    op = operands(step, _PADDED)
    kept = _KEPT_BYTES[op.pad_mode]
    for burst in range(op.bursts):
        if op.pad_mode <= _LAST_WIDENING:
            block = op.dst + burst * (1 + op.dst_gap) * BLOCK_BYTES
            fill(
                step, DST, block, BLOCK_BYTES, op.padding if kept == 1 else bit_field(op.padding, 16, 16), min(kept, 2)
            )
            move(step, (DST, block, 0), (SRC, op.src + burst * kept, 0), kept, 1)
        else:
            source = (SRC, op.src + burst * (op.burst_blocks + op.src_gap) * BLOCK_BYTES, BLOCK_BYTES)
            move(step, (DST, op.dst + burst * op.burst_blocks * kept, kept), source, kept, op.burst_blocks)
    return 0


def _define_blocks(name: str, pipe: int, target: int, source: int, option: str = "", c100_only: bool = False) -> None:
    def routine(_: Types, mode: int) -> Routine:
        return Routine(_run_padded) if pads and mode else Routine(_run_blocks, atomics.arithmetic(mode))

    pads = option == _PAD_MODE
    unpacked = ("dst", "src", "sid", "bursts", "burst_blocks", "src_gap", "dst_gap")
    packed = ("dst", "src", Packed("config", {"sid": 0, "bursts": 4, "burst_blocks": 16, "src_gap": 32, "dst_gap": 48}))
    define(
        Instruction(
            name,
            pipe,
            _block_operands(target, source, option or "option") + (REGISTERS["padding"],) * pads,
            (unpacked, packed, (*unpacked, option), (*packed, option)) if option else (unpacked, packed),
            _plan_padded if pads else _plan_blocks,
            "copy",
            f"Bursts of 32 B blocks from {SPACES[source]} to {SPACES[target]}",
            _UNTYPED,
            routine,
            revisions=(Revision.C100,) if c100_only else None,
        )
    )


_define_blocks("copy_gm_to_ubuf", MTE2, UB, GM)
_define_blocks("copy_ubuf_to_gm", MTE3, GM, UB, "byte_mode")
_define_blocks("copy_ubuf_to_ubuf", V, UB, UB)
_define_blocks("copy_gm_to_cbuf", MTE2, L1, GM, _PAD_MODE)
_define_blocks("copy_cbuf_to_gm", MTE3, GM, L1)
_define_blocks("copy_ubuf_to_cbuf", MTE3, L1, UB, c100_only=True)
_define_blocks("copy_cbuf_to_ubuf", MTE1, UB, L1, c100_only=True)


# The `align` transfers count bytes on the GM side. On the UB side each burst starts a block, and gaps count blocks.


def _byte_operands(target: int, source: int, register: str) -> tuple[Operand, ...]:
    fields = (("bursts", 12), ("burst_bytes", 21), ("left_pad", 6), ("right_pad", 6), ("src_gap", 32), ("dst_gap", 32))
    return (*_ends(target, source), *(Field(name, bits) for name, bits in fields), REGISTERS[register])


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
            _UNTYPED,
            routine,
            constants=(element_bytes,),
            revisions=(Revision.C220,),
        )
    )


for _element_bytes in (1, 2, 4):
    _define_bytes(_element_bytes, loads=True)
    _define_bytes(_element_bytes, loads=False)
