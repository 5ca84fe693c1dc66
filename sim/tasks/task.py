"""A task, as a front end submits it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from davsim.frontend.program import Program
from davsim.traces.findings import Location
from davsim.traces.recording import TaskRecord, Touch


@dataclass(frozen=True, kw_only=True)
class Task:
    """The fields that it shares with `TaskRecord` mean the same."""

    key: Hashable
    name: str
    after: Sequence[Hashable] = ()
    """The keys of the tasks that it waits for."""
    program: Program | None = None
    """With none, it only passes dependencies on."""
    blocks: int = 1
    arguments: Callable[[int, int], Sequence[int]] = lambda block, place: ()
    """The words that a core is called with, by its block and its place in the block's layout."""
    addresses: Sequence[int] = ()
    """In the memory that it finds through its arguments, where that is not common to all tasks."""
    lines: tuple[Location, ...] = ()
    touches: tuple[Touch, ...] = ()
    is_wait: bool = False
    fix: str = TaskRecord.fix
