"""Finds the rows of the turns that a polling loop spun in vain, so that they can be left untimed.

How many turns were recorded is an accident of execution.
"""

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import GLOBAL_SPACE, ISSUE_PIPE, REREAD, WRITE, EdgeKind, Kind, Stream

_LONGEST_TURN = 64
"""In rows. Anything longer between two reads is taken for real work."""


def spinning_rows(stream: Stream) -> Array:
    """The rows of every turn that came before the last one of its wait."""
    rows = stream.rows
    targets = np.unique(stream.edges["target"][stream.edges["kind"] == EdgeKind.POLL])
    turns = [np.empty(0, np.int64)]
    if not len(targets):
        return turns[0]
    stores = _stores(stream)
    for core in np.unique(rows["core"][targets]):
        program = np.flatnonzero(rows["core"] == core)
        successes = np.searchsorted(program, targets[rows["core"][targets] == core])
        starts, done = _idle_turns(stream, program, successes, stores), len(program)
        for position in successes[::-1].tolist():
            if position < done:
                done = last = _read_behind(stream, program, position)
                while done in starts:
                    done = starts[done]
                turns.append(program[done:last])
    return np.concatenate(turns)


def _read_behind(stream: Stream, program: Array, position: int) -> int:
    """A loop that polls by copying decides with a later load from its own memory."""
    for earlier in range(position, max(position - _LONGEST_TURN, -1), -1):
        if GLOBAL_SPACE in stream.footprint(program[earlier])["space"]:
            return earlier
    return position


def _idle_turns(stream: Stream, program: Array, successes: Array, stores: Array) -> dict[int, int]:
    """For each repeated read that follows a turn in vain, where that turn began. All are positions in `program`."""
    rows = stream.rows
    sites, is_reread = rows["site"][program], rows["marks"][program] & REREAD != 0
    reads = np.flatnonzero(np.isin(sites, sites[is_reread]))
    reads = reads[np.argsort(sites[reads], kind="stable")]
    starts, ends = reads[:-1], reads[1:]
    is_turn = (sites[starts] == sites[ends]) & is_reread[ends] & (ends - starts <= _LONGEST_TURN)
    starts, ends = starts[is_turn], ends[is_turn]

    def holds(positions: Array, firsts: Array) -> Array:
        return np.asarray(np.searchsorted(positions, firsts) < np.searchsorted(positions, ends))

    # A turn that saw one store of several goes on waiting. One that then set a pipe to work ended a wait.
    work = np.flatnonzero((rows["kind"][program] == Kind.WORK) & (rows["pipe"][program] != ISSUE_PIPE))
    is_busy = (holds(work, starts + 1) & holds(successes, starts)) | holds(np.flatnonzero(stores[program]), starts)
    return dict(zip(ends[~is_busy].tolist(), starts[~is_busy].tolist(), strict=True))


def _stores(stream: Stream) -> Array:
    """For each row, whether it writes global memory."""
    accesses, firsts = stream.accesses, stream.rows["access_start"]
    writes = np.flatnonzero((accesses["space"] == GLOBAL_SPACE) & (accesses["mode"] & WRITE != 0))
    return np.asarray(np.searchsorted(writes, firsts) < np.searchsorted(writes, firsts + stream.rows["access_count"]))
