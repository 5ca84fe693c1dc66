"""How many repeats the vector unit runs between two touches of one byte."""

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.common.hardware import REPEAT_BYTES, V
from davsim.isa.davinci.rules.operand_overlap import repeats_of
from davsim.isa.model.footprints import ends
from davsim.isa.model.records import Stream

_LEAST_STEP_BYTES = REPEAT_BYTES // 2


def repeats_apart(stream: Stream, conflicts: Array) -> Array:
    """The least distance of each CONFLICT record. Both of its rows are on the vector pipe of one core."""
    if not len(conflicts):
        return np.empty(0)
    rows = np.flatnonzero(stream.rows["pipe"] == V)
    rows = rows[np.argsort(stream.rows["core"][rows], kind="stable")]
    repeats, before = np.zeros((2, len(stream.rows)), np.int64)
    repeats[rows] = repeats_of(stream, rows)
    before[rows] = np.cumsum(repeats[rows]) - repeats[rows]
    first, second = conflicts["first"], conflicts["second"]
    earlier, later = stream.accesses[conflicts["first_access"]], stream.accesses[conflicts["second_access"]]
    # The distance is linear in the address, so it is least at one end of the bytes that the two have in common.
    edges = np.array([np.maximum(earlier["address"], later["address"]), np.minimum(ends(earlier), ends(later))])
    last_touch = before[first] + _progress(earlier, repeats[first], edges, otherwise=repeats[first])
    next_touch = before[second] + _progress(later, repeats[second], edges, otherwise=0)
    return np.asarray((next_touch - last_touch).min(axis=0))


def _progress(accesses: Array, repeats: Array, addresses: Array, otherwise: Array | int) -> Array:
    """The repeats that are done when each access reaches an address, if it moves steadily up through memory."""
    extent = ends(accesses) - accesses["address"]
    steady = (accesses["size"] >= _LEAST_STEP_BYTES) & (extent >= repeats * _LEAST_STEP_BYTES)
    return np.where(steady, repeats * (addresses - accesses["address"]) / extent, otherwise)
