"""What instructions cost: all that the timing engines know of a machine. Every time is in cycles."""

from dataclasses import dataclass

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.sites import Site

SHARED_PATHS = 3
"""The most paths to global memory that a machine may declare."""

COST = np.dtype(
    [
        ("issue", "f4"),  # the issue pipe's time before it hands the row over, scalar work included
        ("busy", "f4"),  # how long the row holds its pipe when it has the shared paths to itself
        ("latency", "f4"),  # from leaving the pipe to being done; the pipe is free for the next row meanwhile
        ("operations", "f4"),  # arithmetic operations on elements; a multiply-add is two
        ("traffic", "f4", (SHARED_PATHS,)),  # bytes that it puts on each shared path
    ]
)


@dataclass(frozen=True)
class SharedPath:
    """Bandwidth that all cores share. The transfers in flight on it get equal parts."""

    name: str
    bytes_per_cycle: float


@dataclass(frozen=True)
class Conditions:
    warm: bool = False
    """The chip's cache holds what an identical run has just left there, rather than nothing."""
    without: frozenset[str] = frozenset()
    """Losses to leave out, by their names in `Costs.losses`, to see what removing them would gain."""
    array_ends: tuple[int, ...] = ()
    """The address past each array in global memory."""
    sites: tuple[Site, ...] = ()
    """Named by ROW.site."""


@dataclass(eq=False, kw_only=True)
class Costs:
    rows: Array
    """One COST per row."""
    paths: tuple[SharedPath, ...]
    """Named by the index into COST.traffic. The first is main memory."""
    queue_depths: tuple[int, ...]
    """For each pipe, how many rows can have been issued to it and not started."""
    launch_cycles: float = 0
    """From the start of a launch until its first core starts."""
    crowding_cycles: float = 0
    """What a first wave of blocks that fills the chip adds to that, since they all fetch the same code."""
    dispatch_cycles: float = 0
    """How long it takes to start such a wave, one block after another. A smaller wave takes its share of both."""
    block_cycles: float = 0
    """What a core spends at the start of each block, before it issues anything."""
    task_cycles: float = 0
    """What a core spends instead at the start of each block of a task, once the task is ready."""
    peak_operations: tuple[float, ...] = ()
    """For each op, the most operations per cycle that one core's unit does on its types; 0 if it computes nothing."""
    losses: tuple[str, ...] = ()
    """The avoidable costs that this machine's model can leave out."""
    notes: tuple[str, ...] = ()
    """What is uncalibrated among the things that this stream uses."""
