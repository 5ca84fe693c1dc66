"""What a machine promises about the order of its instructions, and the words in which to ask for more.

The checks in `sim.check` know pipes, footprints and events. All else that they need is here. The defaults describe a
machine with no exemptions, no cache and flags that count without limit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.conventions import Conventions
from davsim.isa.model.records import ISSUE_PIPE, Kind, Op, Scope, Stream
from davsim.isa.model.sites import Site

CONFLICT = np.dtype([("first", "i4"), ("second", "i4"), ("first_access", "i4"), ("second_access", "i4")])
"""Two unordered rows, in the order in which they ran, and an access of each. The accesses share a byte."""

FLUSH = np.dtype([("row", "i8"), ("address", "i8")])
"""A row that writes back and drops the cache line which holds a global address, or with -1 every line."""

IN_ORDER = "in-order"
"""The kind of a conflict that the hardware keeps in order by itself."""


@dataclass(frozen=True)
class Breach:
    """A rule that some rows break."""

    severity: Literal["error", "warning"]
    message: str
    fix: str | None = None
    hazard: str | None = None
    """A name for this way of breaking the rule, by which the checks may judge it more mildly."""
    loses_data: bool = False
    """The rows destroy data that they still need, so no library can mean to do this."""


class Inserted(NamedTuple):
    """An instruction that the vendor's compiler adds to a kernel."""

    op: Op
    operands: tuple[int, ...]
    kind: Kind
    pipe: int
    channel: int = 0


class Ordering:
    in_order_pipes: tuple[int, ...] = (ISSUE_PIPE,)
    """Each finishes an instruction before it starts the next."""
    cache_line_bytes: int = 64
    """Of the cache behind CACHED accesses. At most 64."""
    flush_name: str = "a flush"
    """What writes a cached line back and drops it."""
    across_cores_advice: str = ""
    """How two cores are ordered."""
    gate_name: str = "gate"
    leftover_severity: Literal["error", "warning"] | None = None
    """Of a flag that is still raised when its launch ends; None if that is harmless."""

    def __init__(self, pipes: Sequence[str]) -> None:
        self.pipes = pipes

    def unit(self, pipe: int) -> str:
        """The pipe as the subject of a sentence."""
        return self.pipes[pipe]

    def drained_pipe(self, op: Op) -> int | None:
        """The pipe on which this op acts as a barrier although its rows are of another kind."""
        return None

    def earlier_signals(self, stream: Stream) -> tuple[Array, Array]:
        """Waits that the hardware releases sooner than their recorded signal, and the row that each really follows."""
        return np.empty(0, np.int64), np.empty(0, np.int64)

    def copies(self, op: Op) -> bool:
        """Whether the op moves bytes and keeps their order."""
        return False

    def conflict_kinds(self, stream: Stream, sites: Sequence[Site], conflicts: Array) -> Iterator[tuple[Array, str]]:
        """Masks over CONFLICT records, each with IN_ORDER or a name for its kind. The checks judge the kinds."""
        return iter(())

    def automatic_orderings(self, core_kind: str) -> dict[tuple[int, int], tuple[Inserted, ...]]:
        """For each source and target pipe that the compiler can keep in order, what it inserts before the target."""
        return {}

    def remedy(self, stream: Stream, source: int, target: int, conventions: Conventions) -> str | None:
        """Code that makes the pipe of the row `target` wait for the earlier work of the pipe of the row `source`."""
        return None

    def flag_name(self, stream: Stream, row: int) -> str:
        """Of the flag that a signal or a wait uses."""
        return f"flag {stream.rows['channel'][row]}"

    def flag_capacity(self, scope: Scope) -> int | None:
        """How many signals a flag can hold before they are waited for; None for any number."""
        return None

    def flag_breach(self, stream: Stream, row: int) -> Breach | None:
        """Asked once for each flag that each kind of core uses: what is wrong with using it there."""
        return None

    def flushes(self, stream: Stream) -> Array:
        """FLUSH records, by row."""
        return np.empty(0, FLUSH)

    def overlap_breach(self, stream: Stream, row: int) -> Breach | None:
        """What is wrong with a row whose destination and sources lie in one stretch of memory.

        The answer may depend on the addresses only through their differences, and not on scalar operands.
        """
        return None

    def state_breaches(self, stream: Stream, launches: Sequence[Conventions | None]) -> Iterator[tuple[Array, Breach]]:
        """Rows that rely on a register which was never set, or leave one changed.

        `launches` has the conventions of each launch, or None for one that is not to be judged.
        """
        return iter(())
