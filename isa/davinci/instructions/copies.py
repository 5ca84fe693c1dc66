"""Transfers in bursts between global memory, UB and L1. Gaps run from the end of one burst to the start of the next."""

from davsim.base.jit import native
from davsim.base.raw import Record
from davsim.isa.davinci.common import atomics
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, GM, L1, MTE2, MTE3, REGISTERS, SPACES, UB, V
from davsim.isa.davinci.common.table import SHARED, Table
from davsim.isa.model.instruction import Address, Field, Instruction, Operand, Packed, Routine, Trait, Types, layout
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.rules import rule
from davsim.isa.model.step import (
    bit_field,
    ceil_div,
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
UNTYPED = ({"dst": void, "src": void},)

_NO_SUCH_PADDING = rule("bad-operand", "{op} has padding modes 0 to 8, not {a}", fatal=True)
_PADDING_LAYOUT = rule(
    "bad-operand",
    "{op} in padding mode {a} needs bursts of one block and no source gap, or from mode 6 no destination gap",
)


def ends(target: int, source: int) -> tuple[Operand, ...]:
    sides = (("dst", target), ("src", source))
    return (*(Address(name, space, 1 if space == GM else BLOCK_BYTES) for name, space in sides), Field("sid", 4))


def _block_operands(target: int, source: int, option: str) -> tuple[Operand, ...]:
    lengths = (Field(name, 16) for name in ("burst_blocks", "src_gap", "dst_gap"))
    return (*ends(target, source), Field("bursts", 12), *lengths, Field(option, 4), REGISTERS["ctrl"])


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


def define_blocks(name: str, pipe: int, target: int, source: int, option: str = "", table: Table = SHARED) -> None:
    def routine(_: Types, mode: int) -> Routine:
        return Routine(_run_padded) if pads and mode else Routine(_run_blocks, atomics.arithmetic(mode))

    pads = option == _PAD_MODE
    unpacked = ("dst", "src", "sid", "bursts", "burst_blocks", "src_gap", "dst_gap")
    packed = ("dst", "src", Packed("config", {"sid": 0, "bursts": 4, "burst_blocks": 16, "src_gap": 32, "dst_gap": 48}))
    table.define(
        Instruction(
            name,
            pipe,
            _block_operands(target, source, option or "option") + (REGISTERS["padding"],) * pads,
            (unpacked, packed, (*unpacked, option), (*packed, option)) if option else (unpacked, packed),
            _plan_padded if pads else _plan_blocks,
            "copy",
            f"Bursts of 32 B blocks from {SPACES[source]} to {SPACES[target]}",
            UNTYPED,
            routine,
            traits=Trait.COPIES,
        )
    )


define_blocks("copy_gm_to_ubuf", MTE2, UB, GM)
define_blocks("copy_ubuf_to_gm", MTE3, GM, UB, "byte_mode")
define_blocks("copy_ubuf_to_ubuf", V, UB, UB)
define_blocks("copy_gm_to_cbuf", MTE2, L1, GM, _PAD_MODE)
define_blocks("copy_cbuf_to_gm", MTE3, GM, L1)
