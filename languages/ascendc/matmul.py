"""What Matmul's headers need to know of a launch, and the check of the flags that the vendor's Matmul keeps."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from davsim.isa.model.records import Kind, Scope
from davsim.sim.engine.engine import Engine
from davsim.sim.services import Remark, Request


def team(request: Request) -> int:
    """Four times the number of the group of cores that runs this block, plus the cores in it beside the first.

    Takes the system workspace, whose messages have to arrive even with values off.
    """
    request.engine.unshield(request.arguments[0])
    slots = request.engine.cores["slot"]
    return 4 * int(slots[request.core]) + int(np.count_nonzero(slots == slots[request.core])) - 1


@dataclass
class _Waits:
    """The rows that wait for a cross-core flag, among the first `scanned`. Each core's check adds the newer ones."""

    scanned: int = 0
    rows: list[int] = field(default_factory=list)


_WAITS: WeakKeyDictionary[Engine, _Waits] = WeakKeyDictionary()


def rows_so_far(request: Request) -> int:
    return len(request.engine.peek("rows"))


def check_reserved_flags(request: Request) -> int:
    """Takes the row at which a vector core registered its objects, and their number.

    The vendor's cube core answers object i with flags 2i and 2i + 1, which reach both vector cores. davsim's answers
    through memory, so it would not disturb a kernel's own wait for one of them.
    """
    first_row, objects = request.arguments[:2]
    rows, waits = request.engine.peek("rows"), _WAITS.setdefault(request.engine, _Waits())
    newer = rows[waits.scanned :]
    waits.rows += (
        waits.scanned + np.flatnonzero((newer["kind"] == Kind.WAIT) & (newer["scope"] != Scope.CORE))
    ).tolist()
    waits.scanned = len(rows)
    found = rows[[row for row in waits.rows if row >= first_row]]
    reserved = 2 * objects
    for row in found[(found["core"] == request.core) & (found["channel"] < reserved)]:
        message = (
            f"the kernel waits for cross-core flag {row['channel']}, "
            f"but Matmul raises flags 0 to {reserved - 1} for its own use and may end the wait early"
        )
        fix = f"use a flag from {reserved} up"
        request.remarks.append(Remark("flag", "error", message, int(row["site"]), request.core, fix))
    return 0
