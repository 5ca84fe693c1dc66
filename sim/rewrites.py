"""Marks the stores to global memory that change nothing which the launch has already written.

Ascend C kernels often let every core store the same result, or step a ragged tail back over its neighbour's bytes.
PTO's unsplit queues have both vector cores push the same tile.
Such stores race, but no order of them gives other values.
"""

import numpy as np

from davsim.isa.jit import native
from davsim.isa.raw import Record, copy_bytes, pointer
from davsim.isa.records import REWRITE

KEPT_BYTES = 256 << 10
"""A store that spans more of what was written is not examined."""


@native
def keep_earlier(engine: Record, region: Record, start: int, end: int) -> None:
    """Before a store to these offsets. What was written is known only by its lowest and highest offset."""
    start, end = max(start, 0), min(end, region.size_bytes)
    if region.written_end == 0:
        region.written_start = start
    engine.kept_start = max(start, region.written_start)
    size = min(end, region.written_end) - engine.kept_start
    engine.kept_bytes = size if 0 < size <= KEPT_BYTES else 0
    copy_bytes(engine.kept, region.plane0 + engine.kept_start, engine.kept_bytes)
    region.written_start, region.written_end = min(start, region.written_start), max(end, region.written_end)


@native
def mark_if_unchanged(engine: Record, region: Record, row: Record) -> None:
    before, after = pointer(engine.kept, np.uint8), pointer(region.plane0 + engine.kept_start, np.uint8)
    for i in range(engine.kept_bytes):
        if before[i] != after[i]:
            return
    row.marks |= REWRITE if engine.kept_bytes else 0
