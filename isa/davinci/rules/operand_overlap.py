"""How the operands of a vector instruction may overlap.

Within a repeat, a source and the destination coincide or are apart. No repeat reads what an earlier one wrote, except
that a few instructions may accumulate into their second source.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, CTRL_MASK_COUNT, REPEAT_BYTES, UB
from davsim.isa.model.columns import has_operand, operand_column
from davsim.isa.model.footprints import ends
from davsim.isa.model.ordering import Breach
from davsim.isa.model.records import Op, Stream
from davsim.isa.numerics.dtypes import BY_NAME

_VECTORS = ("dst", "src0", "src1")
_ACCUMULATING = ("vadd", "vsub", "vmul", "vmax", "vmin", "vaddrelu", "vsubrelu")
_ACCUMULATING_TYPES = ("f16", "f32", "i32")
_MOST_REPEATS = 1 << 13


class _Operand(NamedTuple):
    name: str
    address: int
    block_bytes: int
    repeat_bytes: int
    bits: int


def _element_bits(op: Op) -> dict[str, int]:
    """Of the operands that are walked by blocks and repeats."""
    return {
        info.name: BY_NAME[info.dtype].bits
        for info in op.operands
        if info.name in _VECTORS and info.space == UB and info.dtype and has_operand(op, f"{info.name}_repeat")
    }


def _lanes(op: Op) -> int:
    return 8 * REPEAT_BYTES // max([16, *_element_bits(op).values()])


def repeats_of(stream: Stream, rows: Array) -> Array:
    """How many repeats each row runs, whether its mask enables lanes or counts elements."""
    lanes = np.array([_lanes(op) for op in stream.ops], np.int64)[stream.rows["op"][rows]]
    counts = operand_column(stream, rows, "ctrl") >> CTRL_MASK_COUNT & 1
    elements = operand_column(stream, rows, "mask_low") & 0xFFFFFFFF
    return np.where(counts, -(-elements // lanes), operand_column(stream, rows, "repeat"))


def overlap_breach(stream: Stream, row: int) -> Breach | None:
    op = stream.ops[stream.rows["op"][row]]
    if not all(has_operand(op, name) for name in ("dst_block", "repeat", "mask_low", "mask_high", "ctrl")):
        return None

    def stride_bytes(name: str) -> int:
        return BLOCK_BYTES * stream.operand(row, name)

    operands = {
        name: _Operand(
            name, stream.operand(row, name), stride_bytes(f"{name}_block"), stride_bytes(f"{name}_repeat"), bits
        )
        for name, bits in _element_bits(op).items()
        if has_operand(op, f"{name}_block") and bits >= 8
    }
    target = operands.pop("dst", None)
    if target is None:
        return None
    dense = target.block_bytes == BLOCK_BYTES and 8 * target.repeat_bytes >= _lanes(op) * target.bits
    sources = [source for source in operands.values() if not (dense and source[1:] == target[1:])]
    breaches = [breach for source in sources for breach in _breaches(stream, row, op, target, source)]
    # One of no special kind is sure to be an error, so it speaks for the row.
    return min(breaches, key=lambda breach: breach.hazard is not None, default=None)


def _breaches(stream: Stream, row: int, op: Op, target: _Operand, source: _Operand) -> Iterator[Breach]:
    repeats, lanes = _enabled(stream, row, op)
    written, read = _addresses(target, repeats, lanes), _addresses(source, repeats, lanes)
    if not (_is_footprint(stream, row, op, target, written) and _is_footprint(stream, row, op, source, read)):
        return  # This instruction walks memory in a way of its own.
    unit = max(target.bits, source.bits) // 8
    written, read = written // unit, read // unit
    fix = "give the result a buffer of its own"
    if target.bits == source.bits and np.any(
        np.isin(repeats << 32 | read, repeats << 32 | written) & (read != written)
    ):
        message = f"the dst of {op.name} partly overlaps its {source.name}; in a repeat they must coincide or be apart"
        if target.block_bytes == BLOCK_BYTES != source.block_bytes and target.address <= source.address:
            yield Breach("error", message, fix, "packing-in-place")
        else:
            yield Breach("error", message, f"{fix}, or put it exactly over the source")
    places, first = np.unique(written, return_index=True)
    slot = np.minimum(np.searchsorted(places, read), len(places) - 1)
    if np.any((places[slot] == read) & (repeats[first[slot]] < repeats)):
        message = f"a later repeat of {op.name} reads, as {source.name}, what an earlier repeat wrote"
        accumulates = op.name in _ACCUMULATING and op.operands[op.index("dst")].dtype in _ACCUMULATING_TYPES
        if target.bits > source.bits:
            yield Breach("error", message, fix, loses_data=True)
        elif not (accumulates and 0 in (source.repeat_bytes, target.repeat_bytes)):
            yield Breach("error", message, f"{fix}, or issue the repeats one by one with barriers between them")
        elif source.name != "src1":
            yield Breach("error", f"{message}; the manuals allow that only for src1", "pass the running total as src1")


def _enabled(stream: Stream, row: int, op: Op) -> tuple[Array, Array]:
    """The repeat and the lane of every element that is computed, in order."""
    lanes, low = _lanes(op), stream.operand(row, "mask_low")
    if stream.operand(row, "ctrl") >> CTRL_MASK_COUNT & 1:
        return np.divmod(np.arange(min(low & 0xFFFFFFFF, _MOST_REPEATS * lanes)), lanes)
    mask = np.array([low, stream.operand(row, "mask_high")], "<i8").view(np.uint8)
    enabled = np.flatnonzero(np.unpackbits(mask, bitorder="little")[:lanes])
    repeats = min(max(stream.operand(row, "repeat"), 0), _MOST_REPEATS)
    return np.repeat(np.arange(repeats), len(enabled)), np.tile(enabled, repeats)


def _addresses(operand: _Operand, repeats: Array, lanes: Array) -> Array:
    block, inside = np.divmod(lanes * (operand.bits // 8), BLOCK_BYTES)
    return np.asarray(operand.address + repeats * operand.repeat_bytes + block * operand.block_bytes + inside)


def _is_footprint(stream: Stream, row: int, op: Op, operand: _Operand, addresses: Array) -> bool:
    footprint = stream.footprint(row)
    own = footprint[footprint["operand"] == op.index(operand.name)]
    if not len(own) or not len(addresses):
        return False
    return bool(own["address"].min() == addresses.min() and ends(own).max() == addresses.max() + operand.bits // 8)
