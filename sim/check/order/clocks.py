"""Happens-before: for each row, what is certain to be finished when it starts.

A pipe starts its rows in order, and every way of waiting for a pipe waits for all of its earlier work. So what a row
knows of a pipe is one number, the last row up to which that pipe is done, and a clock is one such number per pipe.
Rows share a clock until something changes it.

News of other cores arrives only through the issue pipe. A clock therefore names the last issue-pipe wait that it knows
to have passed, and that wait names a snapshot of what its core then knew of every core. Flags within a core cost the
same however many cores there are.
"""

from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import inlined, jit, native
from davsim.isa.model.records import ISSUE_PIPE, EdgeKind, Kind, Scope
from davsim.traces.recording import Recording

MAX_PIPES = 7
PASSED = MAX_PIPES
"""The slot of a clock that holds the last issue-pipe wait."""
PUBLISHED = PASSED + 1
"""The slot of a snapshot that holds the last write which a polling loop saw."""
NEVER = -1

_LANE = np.dtype(
    [
        ("clock", "i4"),
        ("issue_clock", "i4"),  # the last of the issue pipe's clocks that `clock` includes
        ("last_row", "i4"),
    ]
)


class Clocks(NamedTuple):
    rows: Array
    entry: Array
    """For each row, its entry in `local`; NEVER if it did not run. A wait's is the clock once it has passed."""
    local: Array
    snapshot: Array
    """For an issue-pipe wait, or for the event of a round across cores, its entry in `remote`."""
    remote: Array
    """By snapshot, core and slot."""
    published: Array
    """For each row, whether a polling loop saw its write."""
    in_touch: Array
    """For each block, whether it exchanges a flag or a polled word with another block."""
    in_order: int
    """One bit for each pipe that finishes a row before it starts the next."""


class _Work(NamedTuple):
    lanes: Array
    next_issue_clock: Array
    edges: Array
    first_edge: Array
    """For each row, one more than the index of an edge into it; zero for none."""
    next_edge: Array
    used: Array
    """Entries taken in `local` and in `remote`."""


def compute_clocks(recording: Recording, order: Array, edges: Array) -> Clocks:
    """Rows that `order` leaves out have no effect. An edge between cores must end on the issue pipe.

    A POLL edge orders its source alone. Any other also orders the earlier work of the source's pipe, as a flag does.
    """
    rows, machine = recording.rows, recording.machine
    assert len(machine.pipes) <= MAX_PIPES
    waits, raisers = machine.ordering.earlier_signals(recording)
    if len(waits):
        rows = rows.copy()
        rows["event"][waits] = raisers
    cores = len(machine.cores)
    snapshots = 1 + np.count_nonzero(rows["scope"]) + np.count_nonzero(edges["kind"] == EdgeKind.POLL)
    clocks = Clocks(
        rows=rows,
        entry=np.full(len(rows), NEVER, np.int32),
        local=np.empty((len(order) + 1, PASSED + 1), np.int32),
        snapshot=np.zeros(len(rows) + 1, np.int32),  # The spare entry answers for NEVER.
        remote=np.empty((snapshots, cores, PUBLISHED + 1), np.int32),
        published=np.zeros(len(rows), np.bool_),
        in_touch=_blocks_in_touch(rows, edges),
        in_order=sum(1 << pipe for pipe in machine.ordering.in_order_pipes),
    )
    clocks.local[0] = clocks.remote[0] = NEVER
    lanes = np.zeros((cores, MAX_PIPES), _LANE)
    lanes["last_row"] = NEVER
    for core in range(cores):  # Each core's chain of issue clocks starts from an entry of its own.
        lanes["issue_clock"][core] = len(order) + 1 + core
    links = np.zeros(len(order) + 1 + cores, np.int32), edges, np.zeros(len(rows), np.int32)
    _advance(clocks, _Work(lanes, *links, np.zeros(len(edges), np.int32), np.ones(2, np.int64)), order)
    return clocks


def _blocks_in_touch(rows: Array, edges: Array) -> Array:
    across = np.flatnonzero(rows["scope"])
    across = across[rows["event"][across] >= 0]
    sources = rows["block"][np.concatenate([rows["event"][across], edges["source"]])]
    targets = rows["block"][np.concatenate([across, edges["target"]])]
    found = np.zeros(int(rows["block"].max(initial=0)) + 1, np.bool_)
    found[sources[sources != targets]] = found[targets[sources != targets]] = True
    return found


def ordered(clocks: Clocks, first: Array, second: Array, *, anywhere: bool = False) -> Array:
    """`precedes` for each pair of rows."""
    result = np.empty(len(first), np.bool_)
    if len(first):
        _each_precedes(clocks, np.array(first, np.int64), np.array(second, np.int64), anywhere, result)
    return result


@inlined
def precedes(clocks: Clocks, a: int, b: int, anywhere: bool) -> bool:
    """Whether row `a` is finished before row `b` starts, in every legal schedule.

    With `anywhere`, also on whichever cores the blocks run. Global memory needs that: a block goes to any core that
    falls free, so two that took turns on one core here may run side by side on a device.
    """
    first, second = clocks.rows[a], clocks.rows[b]
    if first.launch != second.launch:
        return bool(first.launch < second.launch)
    clock = clocks.entry[b]
    holds_issue = first.pipe == ISSUE_PIPE and (first.kind == Kind.WAIT or first.kind == Kind.STATE)
    slot = PASSED if holds_issue else first.pipe
    if anywhere and first.block != second.block:
        if not (clocks.in_touch[first.block] and clocks.in_touch[second.block]):
            return False
    elif first.core == second.core:
        if first.block != second.block:
            return a < b
        if clocks.local[clock, slot] >= a:
            return True
        if first.pipe == second.pipe and (clocks.in_order >> first.pipe & 1 or first.kind == Kind.WAIT):
            return a < b
    snapshot = clocks.snapshot[clocks.local[clock, PASSED]]
    if clocks.remote[snapshot, first.core, slot] >= a:
        return True
    return bool(clocks.published[a] and clocks.remote[snapshot, first.core, PUBLISHED] >= a)


@jit
def _each_precedes(clocks: Clocks, first: Array, second: Array, anywhere: bool, result: Array) -> None:
    for i in range(len(result)):
        result[i] = precedes(clocks, first[i], second[i], anywhere)


@jit
def _advance(clocks: Clocks, work: _Work, order: Array) -> None:
    for i in range(len(work.edges)):
        target = work.edges[i].target
        work.next_edge[i] = work.first_edge[target]
        work.first_edge[target] = i + 1
    for i in range(len(order)):
        number = order[i]
        row = clocks.rows[number]
        lane = work.lanes[row.core, row.pipe]
        issue_clock = _issue_clock(clocks, work, number)
        holds = row.kind == Kind.WAIT or row.kind == Kind.BARRIER or row.kind == Kind.FENCE
        if holds or issue_clock or work.first_edge[number]:
            clock = work.used[0]
            work.used[0] += 1
            for slot in range(PASSED + 1):
                clocks.local[clock, slot] = max(clocks.local[lane.clock, slot], clocks.local[issue_clock, slot])
            lane.clock = clock
            _hold(clocks, work, number, clock)
        clocks.entry[number] = lane.clock
        lane.last_row = number
        if row.kind == Kind.SIGNAL and row.scope != Scope.CORE and row.event >= 0:
            if clocks.snapshot[row.event] == 0:
                clocks.snapshot[row.event] = _copy_snapshot(clocks, work, 0)
            _tell(clocks, clocks.snapshot[row.event], number, row.pipe)


@inlined
def _issue_clock(clocks: Clocks, work: _Work, number: int) -> int:
    """The issue pipe's clock when it issued this row, or zero if the row's pipe has it already.

    A pipe that waits falls behind the issue pipe, so this need not be the latest.
    """
    row = clocks.rows[number]
    lane = work.lanes[row.core, row.pipe]
    found = 0
    following = work.next_issue_clock[lane.issue_clock]
    while following and clocks.local[following, PASSED] < number:
        found = lane.issue_clock = following
        following = work.next_issue_clock[following]
    return found


@inlined
def _hold(clocks: Clocks, work: _Work, number: int, clock: int) -> None:
    """Adds to a new clock all that its row waits for."""
    row = clocks.rows[number]
    if row.kind == Kind.WAIT and row.scope == Scope.CORE and row.event >= 0:
        _learn(clocks, clock, row.event)
    elif row.kind == Kind.BARRIER or row.kind == Kind.FENCE:
        for pipe in range(MAX_PIPES):
            if row.kind == Kind.FENCE or pipe == row.pipe:
                clocks.local[clock, pipe] = work.lanes[row.core, pipe].last_row
    if row.pipe == ISSUE_PIPE or work.first_edge[number]:
        _follow_edges(clocks, work, number, clock)


@native
def _follow_edges(clocks: Clocks, work: _Work, number: int, clock: int) -> None:
    """Also takes in a round across cores, and hands an issue pipe's new clock on to the other pipes."""
    row = clocks.rows[number]
    known = snapshot = clocks.snapshot[clocks.local[clock, PASSED]]
    if row.kind == Kind.WAIT and row.scope != Scope.CORE and row.event >= 0:
        snapshot = _copy_snapshot(clocks, work, known)
        _merge_snapshots(clocks, snapshot, clocks.snapshot[row.event])
    link = work.first_edge[number]
    while link:
        edge = work.edges[link - 1]
        link = work.next_edge[link - 1]
        if edge.kind != EdgeKind.POLL:
            _learn(clocks, clock, edge.source)
        elif clocks.entry[edge.source] != NEVER:
            if snapshot == known:
                snapshot = _copy_snapshot(clocks, work, known)
            pipe = clocks.rows[edge.source].pipe
            clocks.published[edge.source] = True
            _tell(clocks, snapshot, edge.source, pipe if clocks.in_order >> pipe & 1 else PUBLISHED)
    if row.pipe == ISSUE_PIPE:
        for pipe in range(MAX_PIPES):
            clocks.local[clock, pipe] = max(clocks.local[clock, pipe], clocks.remote[snapshot, row.core, pipe])
        clocks.local[clock, PASSED] = number
        clocks.snapshot[number] = snapshot
        lane = work.lanes[row.core, ISSUE_PIPE]
        work.next_issue_clock[lane.issue_clock] = clock
        lane.issue_clock = clock


@inlined
def _learn(clocks: Clocks, clock: int, source: int) -> None:
    """The pipe of `source`, on the same core, is done up to that row."""
    known, pipe = clocks.entry[source], clocks.rows[source].pipe
    if known != NEVER:
        for slot in range(PASSED + 1):
            clocks.local[clock, slot] = max(clocks.local[clock, slot], clocks.local[known, slot])
        clocks.local[clock, pipe] = max(clocks.local[clock, pipe], source)


@native
def _tell(clocks: Clocks, snapshot: int, source: int, source_slot: int) -> None:
    """Adds the row `source` and all that it knows to a snapshot."""
    known, core = clocks.entry[source], clocks.rows[source].core
    _merge_snapshots(clocks, snapshot, clocks.snapshot[clocks.local[known, PASSED]])
    for slot in range(PASSED + 1):
        clocks.remote[snapshot, core, slot] = max(clocks.remote[snapshot, core, slot], clocks.local[known, slot])
    clocks.remote[snapshot, core, source_slot] = max(clocks.remote[snapshot, core, source_slot], source)


@native
def _copy_snapshot(clocks: Clocks, work: _Work, source: int) -> int:
    snapshot: int = work.used[1]
    work.used[1] += 1
    for core in range(clocks.remote.shape[1]):
        for slot in range(PUBLISHED + 1):
            clocks.remote[snapshot, core, slot] = clocks.remote[source, core, slot]
    return snapshot


@native
def _merge_snapshots(clocks: Clocks, target: int, source: int) -> None:
    for core in range(clocks.remote.shape[1] if source else 0):
        for slot in range(PUBLISHED + 1):
            clocks.remote[target, core, slot] = max(
                clocks.remote[target, core, slot], clocks.remote[source, core, slot]
            )
