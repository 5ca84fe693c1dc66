"""What `hset_flag` and `hwait_flag` really order.

The header makes each `hwait_flag` an ordinary set and wait, which follow all of the source pipe's work so far. The
hardware raises the flag earlier: with the first instruction after the `hset_flag` that touches the named memory.
"""

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.common.hardware import BT, FIX, L0A, L0B, L0C, L1, PIPE_T_FIX, UB
from davsim.isa.model.columns import rows_of
from davsim.isa.model.records import NO_EVENT, Kind, Stream

_SPACES = dict(enumerate((L1, L0A, L0B, L0C, UB, BT)))
"""By `mem_t`."""
_FIELDS = ("source", "target", "event", "memory")


def earlier_signals(stream: Stream) -> tuple[Array, Array]:
    """The wait that stands for each `hwait_flag`, and the row that raises its flag, or NO_EVENT."""
    calls = rows_of(stream, lambda op: op.name in ("hset_flag", "hwait_flag"))
    waits, raisers = [], []
    for core in np.unique(stream.rows["core"][calls]):
        program, sets = np.flatnonzero(stream.rows["core"] == core), dict[tuple[int, ...], int]()
        for position in np.searchsorted(program, calls[stream.rows["core"][calls] == core]).tolist():
            row = int(program[position])
            flag = tuple(stream.operand(row, name) for name in _FIELDS)
            if stream.ops[stream.rows["op"][row]].name == "hset_flag":
                sets[flag] = position
            elif flag in sets and position + 2 < len(program):
                waits.append(program[position + 2])
                raisers.append(_raiser(stream, program, sets.pop(flag), position))
    return np.array(waits, np.int64), np.array(raisers, np.int64)


def _raiser(stream: Stream, program: Array, set_at: int, awaited_at: int) -> int:
    """The positions are in `program`, the rows of one core. A virtual flag follows only the work before it."""
    call = int(program[set_at])
    pipe = FIX if stream.operand(call, "source") == PIPE_T_FIX else stream.operand(call, "source")
    space = _SPACES.get(stream.operand(call, "memory"))

    def works(row: int) -> bool:
        return bool(stream.rows["pipe"][row] == pipe and stream.rows["kind"][row] == Kind.WORK)

    if not stream.operand(call, "is_virtual"):
        for row in filter(works, program[set_at:awaited_at]):
            if space in stream.footprint(row)["space"]:
                return int(row)
    return int(next(filter(works, program[set_at::-1]), NO_EVENT))
