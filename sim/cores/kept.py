"""A finished launch with the memory that it started from, so that it can be replayed later."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from davsim.sim.cores.execution import Execution
from davsim.sim.engine.memory import Allocation, GlobalMemory


@dataclass(frozen=True, eq=False)
class KeptLaunch:
    execution: Execution
    before: GlobalMemory
    """A snapshot, which is never changed."""
    allocations: tuple[Allocation, ...]
    """The memory itself. Launches that share an array hold it at the same place in the host."""
    arguments: Sequence[Any] = ()
    """The caller's own values, among which are arrays with types and shapes."""
