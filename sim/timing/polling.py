"""The turns that a polling loop spun in vain. How many were recorded is an accident of execution, not of timing."""

from collections.abc import Iterator

import numpy as np

from davsim.isa.dtypes import Array
from davsim.isa.records import GLOBAL_SPACE, REREAD, WRITE, EdgeKind, Stream

_LONGEST_TURN = 64
"""In rows. Anything longer between two reads is taken for real work."""


def spinning_rows(stream: Stream) -> Array:
    """The rows of every turn that came before the one in which a loop saw what it waited for."""
    rows = stream.rows
    targets = np.unique(stream.edges["target"][stream.edges["kind"] == EdgeKind.POLL])
    turns, successes = [np.empty(0, np.int64)], set(targets.tolist())
    for core in np.unique(rows["core"][targets]):
        program = np.flatnonzero(rows["core"] == core)
        for position in np.searchsorted(program, targets[rows["core"][targets] == core]).tolist():
            turns.extend(_turns_before(stream, program, position, successes))
    return np.concatenate(turns)


def _turns_before(stream: Stream, program: Array, position: int, successes: set[int]) -> Iterator[Array]:
    rows, site = stream.rows, stream.rows["site"][program[position]]
    while rows["marks"][program[position]] & REREAD:
        window = program[max(position - _LONGEST_TURN, 0) : position]
        reads = np.flatnonzero(rows["site"][window] == site)
        if not len(reads):
            return
        turn = window[reads[-1] :]
        if any(row in successes or _stores(stream, row) for row in turn.tolist()):
            return
        yield turn
        position -= len(turn)


def _stores(stream: Stream, row: int) -> bool:
    accesses = stream.footprint(row)
    return bool((accesses["mode"][accesses["space"] == GLOBAL_SPACE] & WRITE).any())
