"""What the vector unit and the cube cost.

UB's 32 B blocks go round 16 groups of banks, and each 64 KiB has its own bank in every group. In one cycle a group
gives one block and takes one block, but not from and to the same bank.
"""

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import inlined
from davsim.base.raw import Record, leading_zeros
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, CTRL_MASK_COUNT, FRACTAL_ROWS, REPEAT_BYTES
from davsim.isa.davinci.common.parameters import Figures
from davsim.isa.davinci.costs.transfers import moved_bytes, operand
from davsim.isa.model.records import READ, WRITE, Op
from davsim.isa.model.step import ceil_div
from davsim.isa.numerics import dtypes

CONFLICTS = "bank conflicts"
_GROUPS = 16
_BANK_BLOCKS = (64 << 10) // BLOCK_BYTES
_CTRL_HF32 = 46
_MOVES = ("copy", "duplicate", "transpose", "gather", "drain")

_WALK = np.dtype([(name, "i8") for name in ("address_at", "block_at", "repeat_at", "bits")])
"""Which operands say where a target's or a source's blocks lie. `bits` is zero if there is no such thing."""
_PLACES = ("repeat", "mask_high", "mask_low", "ctrl", "m", "k", "n")
UNIT = np.dtype(
    [
        *((name, "f8") for name in ("repeat_cycles", "block_cycles", "start_cycles", "latency", "least_cycles")),
        *((name, "f8") for name in ("read_write_cycles", "hf32_cycles")),
        *((f"{name}_at", "i8") for name in _PLACES),
        ("lanes", "i8"),  # of a repeat; for the cube, the k of a step
        ("computes", "i8"),
        ("scatters", "i8"),  # each block of a repeat has an address of its own
        ("counts_each_repeat", "i8"),  # in count mode, the repeat count still holds
        *((name, _WALK) for name in ("dst", "src0", "src1")),
    ]
)


def _describe_operands(entry: Record, op: Op) -> tuple[dict[str, int], list[int]]:
    """The place of each operand that the op has, and the element size of each address."""
    places = {info.name: index for index, info in enumerate(op.operands) if info.role != "absent"}
    for name in _PLACES:
        entry[f"{name}_at"] = places.get(name, -1)
    return places, [dtypes.BY_NAME.get(info.dtype, dtypes.void).bits for info in op.operands if info.role == "address"]


def describe_vector(entry: Record, op: Op, figures: Figures, without: frozenset[str]) -> float:
    """Returns the unit's peak operations per cycle on the op's types."""
    places, bits = _describe_operands(entry, op)
    rows = (op.name, op.name.partition("_")[0], op.cost, "other")
    lanes = 8 * REPEAT_BYTES // max([16, *(bits[:1] if op.name == "vgather" else bits[:3])])
    rates = ("half_repeat_cycles", "repeat_cycles") if lanes == REPEAT_BYTES // 2 else ("repeat_cycles",)
    entry["repeat_cycles"] = figures.rely_on(figures.find("vector", rows, *rates), op.name)
    for name in ("block_cycles", "start_cycles", "latency"):
        entry[name] = figures[figures.find("vector", rows, name)]
    for name in ("least_cycles", "read_write_cycles"):
        entry[name] = figures[f"banks.{name}"]
    entry["lanes"], entry["computes"] = lanes, not set(rows) & set(_MOVES)
    entry["scatters"] = op.name.startswith("scatter_") and CONFLICTS not in without
    entry["counts_each_repeat"] = op.name in ("vcopy", "vreducev2")
    for name in ("dst", "src0", "src1"):
        walk = [places.get(key, -1) for key in (name, f"{name}_block", f"{name}_repeat")]
        if min(walk) >= 0 and CONFLICTS not in without:
            entry[name] = (*walk, dtypes.BY_NAME.get(op.operands[walk[0]].dtype, dtypes.void).bits)
    return float(lanes * entry["computes"])


def describe_cube(entry: Record, op: Op, figures: Figures) -> float:
    _, bits = _describe_operands(entry, op)
    source_bits = bits[1] if len(bits) > 1 else 16
    entry["lanes"], entry["hf32_cycles"] = 8 * BLOCK_BYTES // source_bits, figures["cube.step_cycles"]
    entry["repeat_cycles"] = figures["cube.f32_step_cycles" if source_bits == 32 else "cube.step_cycles"]
    entry["start_cycles"], entry["latency"] = figures["cube.start_cycles"], figures["cube.latency"]
    return float(2 * FRACTAL_ROWS**2 * entry["lanes"] / entry["repeat_cycles"])


@inlined
def cube_cost(cost: Record, operands: Array, unit: Record) -> None:
    m, k, n = operand(operands, unit.m_at, 1), operand(operands, unit.k_at, 1), operand(operands, unit.n_at, 1)
    steps = ceil_div(m, FRACTAL_ROWS) * ceil_div(k, unit.lanes) * ceil_div(n, FRACTAL_ROWS)
    step_cycles = unit.hf32_cycles if operand(operands, unit.ctrl_at, 0) >> _CTRL_HF32 & 1 else unit.repeat_cycles
    cost.busy, cost.latency, cost.operations = unit.start_cycles + steps * step_cycles, unit.latency, 2.0 * m * k * n


@inlined
def _add_block(loads: int, block: int) -> tuple[int, int]:
    """`loads` counts blocks by group, in 4 bits each. Returns it with one more, and the count of that block's group."""
    shift = 4 * (block % _GROUPS)
    return loads + (1 << shift), (loads >> shift & 15) + 1


@inlined
def _count_blocks(walk: Record, operands: Array, repeat: int, lanes: int, loads: int) -> tuple[int, int, int]:
    """Adds one repeat's blocks to `loads`. Returns that, its largest count and the banks."""
    most = banks = 0
    if walk.bits:
        stride = operands[walk.block_at]
        block = operands[walk.address_at] // BLOCK_BYTES + repeat * operands[walk.repeat_at]
        for _ in range(ceil_div(lanes * walk.bits, 8 * BLOCK_BYTES) if stride else 1):
            loads, count = _add_block(loads, block)
            most = max(most, count)
            banks |= 1 << (block % _GROUPS + block // _BANK_BLOCKS % 4 * _GROUPS)
            block += stride
    return loads, most, banks


@inlined
def _same_walk(first: Record, second: Record, operands: Array) -> bool:
    return bool(
        first.bits == second.bits
        and operands[first.address_at] == operands[second.address_at]
        and operands[first.block_at] == operands[second.block_at]
        and operands[first.repeat_at] == operands[second.repeat_at]
    )


@inlined
def _repeat_cycles(unit: Record, operands: Array, repeats: int, lanes: int) -> float:
    """On average. Repeats differ only if the operands move through the groups at different paces."""
    differ, pace = False, -1
    for walk in (unit.dst, unit.src0, unit.src1):
        if walk.bits:
            differ |= pace >= 0 and operands[walk.repeat_at] % _GROUPS != pace
            pace = operands[walk.repeat_at] % _GROUPS
    sampled, cycles = min(repeats, _GROUPS) if differ else 1, 0.0
    for repeat in range(sampled):
        _, writes, written = _count_blocks(unit.dst, operands, repeat, lanes, 0)
        loads, reads, read = _count_blocks(unit.src0, operands, repeat, lanes, 0)
        if unit.src1.bits and not _same_walk(unit.src0, unit.src1, operands):
            _, more, also_read = _count_blocks(unit.src1, operands, repeat, lanes, loads)
            reads, read = max(reads, more), read | also_read
        cycles += max(unit.repeat_cycles, max(reads, writes) + unit.read_write_cycles * ((read & written) != 0))
    return cycles / sampled


@inlined
def _scattered_cycles(footprint: Array, mode: int) -> int:
    """The most blocks that the first repeat reads, or writes, in one group."""
    loads = most = 0
    for access in footprint:
        if access.mode & mode:
            loads, count = _add_block(loads, access.address // BLOCK_BYTES)
            most = max(most, count)
    return most


@inlined
def vector_cost(cost: Record, operands: Array, footprint: Array, unit: Record) -> None:
    low, high = operand(operands, unit.mask_low_at, -1), operand(operands, unit.mask_high_at, -1)
    lanes = min(128 - leading_zeros(high) if high and unit.lanes > 64 else 64 - leading_zeros(low), unit.lanes)
    repeats = operand(operands, unit.repeat_at, -1)
    elements = repeats * lanes
    if unit.mask_low_at >= 0 and operand(operands, unit.ctrl_at, 0) >> CTRL_MASK_COUNT & 1:
        count, times = low & 0xFFFFFFFF, repeats if unit.counts_each_repeat else 1
        elements, repeats, lanes = count * times, ceil_div(count, unit.lanes) * times, min(count, unit.lanes)
    elif repeats < 0:
        for access in footprint:
            repeats = max(repeats, ceil_div(access.size, REPEAT_BYTES) * access.count * access.outer_count)
        repeats = max(repeats, 0)
        elements = repeats * lanes
    each = _repeat_cycles(unit, operands, repeats, lanes) if repeats else 0.0
    if unit.scatters:
        each = max(each, _scattered_cycles(footprint, READ), _scattered_cycles(footprint, WRITE))
    busy = unit.start_cycles + repeats * each
    if unit.block_cycles:
        busy += unit.block_cycles * moved_bytes(footprint, WRITE) / BLOCK_BYTES
    cost.busy = max(busy, unit.least_cycles)
    cost.latency, cost.operations = max(busy + unit.latency - cost.busy, 0.0), elements * unit.computes
