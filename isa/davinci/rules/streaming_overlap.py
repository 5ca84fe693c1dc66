"""How the operands may overlap in instructions that are not element-wise: copies, reductions, gathers and sorts."""

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.common.hardware import BLOCK_BYTES, UB
from davsim.isa.davinci.rules.operand_overlap import repeats_of
from davsim.isa.model.footprints import byte_addresses, ends
from davsim.isa.model.ordering import Breach
from davsim.isa.model.records import WRITE, Op, Stream

_APART = ("vgather", "vgatherb", "vbitsort", "vmrgsort4")
"""Any of their results may come from anywhere in the source, and their manual pages allow no overlap."""
_BY_REPEATS = ("reduce", "reduce_repeat", "reduce_block", "compare", "gather", "transpose")
"""Classes of cost."""
_OFFSETS = "src0"
_FIX = "give the result a buffer of its own"


def streaming_breach(stream: Stream, row: int) -> Breach | None:
    op = stream.ops[stream.rows["op"][row]]
    if op.name in _APART:
        ignored = (_OFFSETS,) if op.cost == "gather" else ()
        if len(np.intersect1d(*_operand_bytes(stream, row, op, ignored))):
            return Breach("error", f"the dst of {op.name} overlaps its source; they must be apart", _FIX)
    elif op.name in ("copy_ubuf_to_ubuf", "vtranspose"):
        return _move_breach(op, *_operand_bytes(stream, row, op))
    elif op.cost in _BY_REPEATS and _reads_own_result(stream, row):
        return Breach("error", f"a later repeat of {op.name} reads what an earlier repeat wrote", _FIX)
    return None


def _move_breach(op: Op, written: Array, read: Array) -> Breach | None:
    common, write_places, read_places = np.intersect1d(written, read, return_indices=True)
    if not len(common) or np.array_equal(write_places, read_places):
        return None
    message = f"the dst of {op.name} partly overlaps its src; they must coincide or be apart"
    if op.cost == "copy" and np.all(write_places // BLOCK_BYTES >= read_places // BLOCK_BYTES):
        return Breach("error", message, _FIX, "copy-down")
    return Breach("error", message, _FIX)


def _reads_own_result(stream: Stream, row: int) -> bool:
    """Each operand is taken to give an equal share of its bytes to each repeat."""
    footprint = stream.footprint(row)
    footprint = footprint[footprint["space"] == UB]
    repeats = int(repeats_of(stream, np.array([row]))[0])
    reach = int(ends(footprint).max(initial=0))
    first_write, last_read = np.full(reach, repeats), np.full(reach, -1)
    for operand in np.unique(footprint["operand"]):
        own = footprint[footprint["operand"] == operand]
        addresses = np.sort(byte_addresses(own))
        times = np.arange(len(addresses)) * repeats // len(addresses)
        if own["mode"][0] & WRITE:
            np.minimum.at(first_write, addresses, times)
        else:
            np.maximum.at(last_read, addresses, times)
    return bool(np.any(first_write < last_read))


def _operand_bytes(stream: Stream, row: int, op: Op, ignored: tuple[str, ...] = ()) -> tuple[Array, Array]:
    """The addresses in UB that the row writes, and those that it reads."""
    footprint = stream.footprint(row)
    footprint = footprint[(footprint["space"] == UB) & ~np.isin(footprint["operand"], list(map(op.index, ignored)))]
    writes = footprint["mode"] & WRITE != 0
    return byte_addresses(footprint[writes]), byte_addresses(footprint[~writes])
