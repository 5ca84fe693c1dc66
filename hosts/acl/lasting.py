"""Global memory that lasts for many launches, of which each uses few of its arrays."""

import numpy as np

from davsim.base.arrays import Array
from davsim.sim.engine.memory import Allocation, GlobalMemory
from davsim.sim.engine.state import REGION


class LastingMemory(GlobalMemory):
    """Works out each array's row of the engine's table once, and not for every launch."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: dict[tuple[bool, int], dict[Allocation, bytes]] = {}

    def table(self, *, computes: bool, tracks: bool, extra_scale: int) -> Array:
        if not computes:  # The launch then works on copies of its own.
            return super().table(computes=computes, tracks=tracks, extra_scale=extra_scale)
        rows, fresh = self._rows.get((tracks, extra_scale), {}), GlobalMemory()
        fresh.allocations = [allocation for allocation in self if allocation not in rows]
        for allocation, row in zip(
            fresh, fresh.table(computes=True, tracks=tracks, extra_scale=extra_scale), strict=True
        ):
            rows[allocation] = row.tobytes()
        live = self._rows[tracks, extra_scale] = {allocation: rows[allocation] for allocation in self}
        return np.frombuffer(bytearray().join(live.values()), REGION)
