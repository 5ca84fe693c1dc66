"""Finds the rows of the turns that a polling loop spun in vain, so that they can be left untimed.

How many turns were recorded is an accident of execution.
"""

from collections.abc import Iterator

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import GLOBAL_SPACE, ISSUE_PIPE, REREAD, WRITE, EdgeKind, Kind, Stream

_LONGEST_TURN = 64
"""In rows. Anything longer between two reads is taken for real work."""


def spinning_rows(stream: Stream) -> Array:
    """The rows of every turn that came before the last one of its wait."""
    rows = stream.rows
    targets = np.unique(stream.edges["target"][stream.edges["kind"] == EdgeKind.POLL])
    turns, successes = [np.empty(0, np.int64)], set(targets.tolist())
    for core in np.unique(rows["core"][targets]):
        program = np.flatnonzero(rows["core"] == core)
        done = len(program)
        for position in np.searchsorted(program, targets[rows["core"][targets] == core])[::-1].tolist():
            if position < done:
                done = position = _read_behind(stream, program, position)
                for turn in _turns_before(stream, program, position, successes):
                    turns.append(turn)
                    done -= len(turn)
    return np.concatenate(turns)


def _read_behind(stream: Stream, program: Array, position: int) -> int:
    """A loop that polls by copying decides with a later load from its own memory."""
    for earlier in range(position, max(position - _LONGEST_TURN, -1), -1):
        if GLOBAL_SPACE in stream.footprint(program[earlier])["space"]:
            return earlier
    return position


def _turns_before(stream: Stream, program: Array, position: int, successes: set[int]) -> Iterator[Array]:
    rows, site = stream.rows, stream.rows["site"][program[position]]
    while rows["marks"][program[position]] & REREAD:
        window = program[max(position - _LONGEST_TURN, 0) : position]
        reads = np.flatnonzero(rows["site"][window] == site)
        if not len(reads):
            return
        turn = window[reads[-1] :]
        # A turn that saw one store of several goes on waiting. One that then set a pipe to work ended a wait.
        works = np.any((rows["kind"][turn[1:]] == Kind.WORK) & (rows["pipe"][turn[1:]] != ISSUE_PIPE))
        if (works and not successes.isdisjoint(turn.tolist())) or any(_stores(stream, row) for row in turn.tolist()):
            return
        yield turn
        position -= len(turn)


def _stores(stream: Stream, row: int) -> bool:
    accesses = stream.footprint(row)
    return bool((accesses["mode"][accesses["space"] == GLOBAL_SPACE] & WRITE).any())
