"""Instruction records: all that checking and timing know of a program, whatever the machine.

Two conventions hold on every machine: pipe 0 issues instructions to the others, and space 0 is global memory, shared
by all cores. Every other space is private to a core. The numbers here are stored in traces: never renumber.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from davsim.base.arrays import Array

ISSUE_PIPE = 0
GLOBAL_SPACE = 0


class Kind(IntEnum):
    WORK = 0
    """Occupies its pipe and touches its footprint."""
    SIGNAL = 1
    """Raises its event once all earlier work of its pipe is done. Does not hold back later work."""
    WAIT = 2
    """Holds its pipe until every signal of its event has happened. On the issue pipe, that holds the whole core."""
    BARRIER = 3
    """Holds its pipe until that pipe's earlier work is done."""
    FENCE = 4
    """Holds the issue pipe until the earlier work of every pipe of the core is done."""
    STATE = 5
    """Sets or reads a register as it is issued."""
    NOTE = 6
    """An annotation. No hardware runs it and it takes no time."""


class Scope(IntEnum):
    """Who takes part in a signal or a wait."""

    CORE = 0
    PEERS = 1
    """All cores of the signaller's kind signal, and all are released."""
    SIBLINGS = 2
    """The same, among the cores of that kind that run one block."""
    PARTNERS = 3
    """A block's cores of the signaller's kind signal, and its cores of the other kind are released."""
    REMOTE = 4
    """A wait for any of the last three."""


NO_EVENT = -1
"""The event of a signal that completed no round, of a wait that was never released, and of all other rows."""
INHERITED_EVENT = -2
"""The event of a wait that was released by a flag which an earlier launch left raised."""

# Bits of ROW.marks
AUTOMATIC = 1
"""Not in the source: added as the vendor's compiler would add it."""
REREAD = 2
"""Reads a global address that this core read lately, with no write of its own since, as a polling loop does."""
CONTINUES = 8
"""No call into a library has begun since this core's previous row. Bit 4, in stored traces, means nothing."""

ROW = np.dtype(
    [
        ("op", "i2"),  # index into Stream.ops
        ("kind", "i1"),
        ("pipe", "i1"),
        ("core", "i2"),
        ("channel", "i2"),  # which flag or queue a signal or wait uses
        ("scope", "i1"),
        ("marks", "i1"),
        ("mode", "i2"),  # which of its op's behaviours the operands chose
        ("block", "i4"),
        ("launch", "i4"),
        ("site", "i4"),
        ("scalar_ops", "i4"),  # scalar instructions since this core's previous row
        ("event", "i4"),  # shared by the signals and the waits of one round: the row number of one of those signals
        ("operand_start", "i4"),
        ("access_start", "i4"),
        ("access_count", "i4"),
    ],
    align=True,
)

# Bits of ACCESS.mode
READ = 1
WRITE = 2
ATOMIC = 4
"""With READ and WRITE: an indivisible update."""
STEERS = 8
"""With READ: the bytes are addresses or offsets, not data."""
CACHED = 16
"""Goes through the core's scalar data cache."""
GATE_EMPTY = 32
"""Waits until the gate of every granule that it touches is empty. Gates are what DaVinci calls unit flags."""
GATE_FULL = 64
GATE_FLIP = 128
"""Leaves those gates in the other state."""

ACCESS = np.dtype(
    [
        # The bytes address + i * stride + j * outer_stride + [0, size), for i < count and j < outer_count.
        # Masks are already applied, strides are never negative, and levels that are contiguous are merged.
        ("address", "i8"),
        ("stride", "i8"),
        ("outer_stride", "i8"),
        ("size", "i4"),
        ("count", "i4"),
        ("outer_count", "i4"),
        ("mode", "i2"),
        ("space", "i1"),
        ("operand", "i1"),  # which of the op's operands
    ],
    align=True,
)


class EdgeKind(IntEnum):
    GATE = 0
    """The target waited at a gate that the source flipped."""
    POLL = 1
    """The target is the read with which a polling loop saw the source's write."""


EDGE = np.dtype([("source", "i4"), ("target", "i4"), ("kind", "i4")])
"""An ordering between two rows that no event expresses."""


@dataclass(frozen=True)
class OperandInfo:
    name: str
    role: str
    """`address`, `field`, `scalar` (the bits of a value), `register` (its value at issue), or `absent`."""
    space: int = -1
    dtype: str = ""
    labels: tuple[tuple[int, str], ...] = ()
    """Names for the values of a field."""


@dataclass(frozen=True)
class Op:
    """An instruction with its element types."""

    name: str
    operands: tuple[OperandInfo, ...]
    cost: str
    """The class that the machine's cost model knows it by."""

    @cached_property
    def present(self) -> frozenset[str]:
        """The names of the operands that are not absent."""
        return frozenset(info.name for info in self.operands if info.role != "absent")

    def index(self, operand: str) -> int:
        return [info.name for info in self.operands].index(operand)


@dataclass(eq=False, kw_only=True)
class Stream:
    rows: Array
    """One ROW per instruction. The rows of one core are in program order."""
    operands: Array
    """int64. A row's operands start at its `operand_start`, in the order of its op's."""
    accesses: Array
    edges: Array
    order: Array
    """int32. The rows as they were executed, which respects every event and edge. Stuck rows are left out."""
    ops: tuple[Op, ...]

    def operand(self, row: int, name: str) -> int:
        found = self.rows[row]
        return int(self.operands[found["operand_start"] + self.ops[found["op"]].index(name)])

    def executed(self) -> Array:
        """bool, by row: False for those that are stuck."""
        if len(self.order) == len(self.rows):
            return np.ones(len(self.rows), np.bool_)
        found = np.zeros(len(self.rows), np.bool_)
        found[self.order] = True
        return found

    def footprint(self, row: int) -> Array:
        start = self.rows["access_start"][row]
        return self.accesses[start : start + self.rows["access_count"][row]]
