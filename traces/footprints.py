"""Sums over a recording's footprints."""

import numpy as np

from davsim.isa.dtypes import Array
from davsim.isa.records import Stream


def access_rows(stream: Stream) -> Array:
    """For each access, the row that makes it, or -1."""
    counts = stream.rows["access_count"]
    rows = np.repeat(np.arange(len(counts)), counts)
    within = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    owners = np.full(len(stream.accesses), -1)
    owners[stream.rows["access_start"][rows] + within] = rows
    return owners


def access_bytes(accesses: Array) -> Array:
    total: Array = accesses["size"].astype(np.int64) * accesses["count"] * accesses["outer_count"]
    return total


def access_ends(accesses: Array) -> Array:
    last = (accesses["count"] - 1) * accesses["stride"] + (accesses["outer_count"] - 1) * accesses["outer_stride"]
    ends: Array = accesses["address"] + last + accesses["size"]
    return ends
