"""One launch as both engines see it: what they read, and the times that they fill in.

Engines count in ticks, which are whole fractions of a cycle, so that their sums are exact and equal on every host.
"""

from dataclasses import dataclass

from davsim.base.arrays import Array

TICKS = 256
"""Per cycle. A cost becomes ticks by `int(cycles * TICKS)`."""
SHARE = 1024
"""A shared path divides each tick into this many parts, to split it among its transfers."""
NEVER = -1
UNBOUNDED = 1 << 40
"""The depth of a queue that never fills."""


@dataclass(eq=False, kw_only=True)
class Schedule:
    rows: Array
    costs: Array
    live: Array
    """bool. False for the rows that execution left stuck, which are not timed."""
    first_row: int
    """The number, in the recording, of `rows[0]`. Events name rows by those numbers."""
    edges: Array
    """Those between live rows of this launch, counted from `rows[0]` and sorted by target."""
    core_count: int
    queue_depths: tuple[int, ...]
    shares_per_byte: tuple[float, ...]
    """For each shared path, the parts of a tick that one byte takes."""
    launch_ticks: int
    dispatch_ticks: int
    block_ticks: int
    issue: Array
    """With `start` and `end`: int64 ticks since the launch began, NEVER until an engine fills them in."""
    start: Array
    end: Array
