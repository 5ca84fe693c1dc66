"""Gives a type to memory that a host program allocated as bytes, from the instruction that computed its contents."""

import numpy as np

from davsim.sim.engine.memory import Allocation
from davsim.sim.precision.replays import Output, Replays
from davsim.sim.precision.writers import maker_of, writers_of


def as_computed(replays: Replays, allocation: Allocation) -> Output | None:
    """None if the first byte that was written there is a mere copy."""
    size_bytes = len(allocation.data)
    writers = writers_of(
        replays, Output(allocation.name, allocation.address, (size_bytes,), np.dtype("u1")), size_bytes
    )
    first = int(np.argmax(writers >= 0))
    if writers[first] < 0:
        return None
    maker = maker_of(replays, int(writers[first]), allocation.address + first)
    dtype = replays.place_at(maker).form.types.get("dst") if maker >= 0 else None
    if dtype is None:
        return None
    return Output(allocation.name, allocation.address, (size_bytes // dtype.storage.itemsize,), dtype.storage)
