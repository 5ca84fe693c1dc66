"""Finds the visits to L2 that a kernel's hints send straight to HBM."""

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import jit
from davsim.isa.model.records import GLOBAL_SPACE, READ, WRITE, Stream

_HINT = np.dtype([(name, "i8") for name in ("row", "launch", "core", "start", "end", "modes", "earlier")])
"""`earlier` is the core's hint before this one, or -1."""
_REMEMBERED = 32
"""How many of a core's latest hints count."""


@jit
def _mark(visits: Array, hints: Array, latest: Array, rows: Array, accesses: Array) -> None:
    taken = 0
    for visit in visits:
        while taken < len(hints) and hints[taken].row < visit.row:
            hints[taken].earlier, latest[hints[taken].core] = latest[hints[taken].core], taken
            taken += 1
        position, index = rows[visit.row].access_start, latest[visit.core]
        while accesses[position].space != GLOBAL_SPACE:
            position += 1
        for _ in range(_REMEMBERED):
            if index < 0 or hints[index].launch != visit.launch:
                break
            if hints[index].start <= accesses[position].address < hints[index].end:
                visit.bypasses = hints[index].modes & accesses[position].mode != 0
                break
            index = hints[index].earlier


def mark_bypasses(stream: Stream, visits: Array, array_ends: tuple[int, ...]) -> None:
    ops = [index for index, op in enumerate(stream.ops) if op.cost == "l2_hint"]
    if not ops:
        return
    numbers = np.flatnonzero(np.isin(stream.rows["op"], ops))
    rows, hints = stream.rows[numbers], np.zeros(len(numbers), _HINT)
    start, size, reads, writes = (stream.operands[rows["operand_start"] + place] for place in range(4))
    ends = np.array([*sorted(array_ends), np.iinfo(np.int64).max])
    hints["row"], hints["launch"], hints["core"], hints["start"] = numbers, rows["launch"], rows["core"], start
    hints["end"] = np.where(size > 0, start + size, ends[np.searchsorted(ends[:-1], start, "right")])
    hints["modes"] = READ * (reads != 0) | WRITE * (writes != 0)
    _mark(visits, hints, np.full(int(stream.rows["core"].max()) + 1, -1), stream.rows, stream.accesses)
