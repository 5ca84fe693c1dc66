"""The times of `model`, computed in compiled code.

Only the shared paths need the pipes to go in order of time. So each pipe (a lane) runs ahead until it needs a time that
is not known yet, or reaches a shared transfer. When no lane can go on, the earliest arrival at a path, or departure
from one, is taken. Nothing that follows from it can be earlier.
"""

from typing import NamedTuple

import numpy as np

from davsim.base.jit import inlined, jit, native
from davsim.base.raw import Record, pointer, record
from davsim.isa.model.costs import COST, SHARED_PATHS
from davsim.isa.model.records import EDGE, ISSUE_PIPE, ROW, EdgeKind, Kind
from davsim.sim.timing.schedule import NEVER, TICKS, Schedule
from davsim.sim.timing.sharing import ENTRY, HEAP, NOT_DUE, catch_up, least, pop, push, set_alarm

_NONE = -1
_WORK, _SIGNAL, _WAIT, _BARRIER, _FENCE = map(int, (Kind.WORK, Kind.SIGNAL, Kind.WAIT, Kind.BARRIER, Kind.FENCE))
_GATE = int(EdgeKind.GATE)
_ARRIVALS = SHARED_PATHS
"""The heap that follows those of the shared paths."""
# What a lane does next with its row.
_ISSUE, _ENQUEUE, _START, _OCCUPY, _FINISH = range(5)
# Bits of _LINK.roles
_OWN_EVENT, _ROUND, _TARGET = 1, 2, 4
"""The row signals the event that it names; other rows signal that event; an edge leads to the row."""

_LINK = np.dtype(
    [
        ("next_in_core", "i4"),
        ("next_in_pipe", "i4"),
        ("sleeper", "i2"),  # the first lane to wake when a time of this row, or its event, becomes known
        ("roles", "i2"),
    ]
)
_RARE = np.dtype([("raised", "i8"), ("signals_due", "i4"), ("first_edge", "i4")])
"""Touched only for a _ROUND or a _TARGET, so most of it takes no room. `raised` is the latest signal so far."""
_LANE = np.dtype(
    [
        (name, "i8")
        for name in (
            *("index", "issues", "row", "phase"),
            "now",
            "done",  # when all the work that has left the pipe is done
            "next",  # in the list of lanes that are ready, or that sleep on one row
            "paths_due",
            "block",  # an issue lane's
            *("depth", "queued", "oldest", "newest"),  # the last `queued` rows that were issued to this lane
        )
    ]
)
"""Lanes count from 1. Lane 0 stands for none, and its `next` is the first lane that is ready."""


class _State(NamedTuple):
    """Addresses, then counts and times. As a tuple it stays in registers."""

    rows: int
    costs: int
    live: int
    edges: int
    issue: int
    start: int
    end: int
    links: int
    rare: int
    lanes: int
    heaps: int
    row_count: int
    edge_count: int
    pipe_count: int
    first_row: int
    launch_ticks: int
    dispatch_ticks: int
    block_ticks: int


@inlined
def _ticks(cycles: float) -> int:
    return int(np.float64(cycles) * TICKS)


@inlined
def _event(state: _State, row: Record) -> int:
    event = row.event - state.first_row
    return int(event) if 0 <= event < state.row_count else _NONE


@inlined
def _shares(state: _State, row: int, path: int) -> int:
    return int(record(state.costs, COST, row).traffic[path] * record(state.heaps, HEAP, path).shares_per_byte)


@inlined
def _sleep(state: _State, lane: Record, row: int) -> bool:
    link = record(state.links, _LINK, row)
    lane.next, link.sleeper = link.sleeper, lane.index
    return False


@inlined
def _make_ready(state: _State, lane: Record) -> None:
    ready = record(state.lanes, _LANE, 0)
    lane.next, ready.next = ready.next, lane.index


@inlined
def _wake(state: _State, row: int) -> None:
    link = record(state.links, _LINK, row)
    while link.sleeper:
        lane = record(state.lanes, _LANE, np.int64(link.sleeper))
        link.sleeper = lane.next
        _make_ready(state, lane)


@inlined
def _note(state: _State, times: int, row: int, time: int) -> None:
    pointer(times, np.int64)[row] = time
    _wake(state, row)


@inlined
def _after(state: _State, lane: Record, times: int, row: int) -> bool:
    """Like each step below, returns False if the lane has to stop. The step is then taken again from its beginning."""
    time = pointer(times, np.int64)[row]
    if time == NEVER:
        return _sleep(state, lane, row)
    lane.now = max(lane.now, time)
    return True


@native
def _after_sources(state: _State, lane: Record, gate_times: int) -> bool:
    for index in range(record(state.rare, _RARE, lane.row).first_edge, state.edge_count):
        edge = record(state.edges, EDGE, index)
        if edge.target != lane.row:
            break
        if not _after(state, lane, gate_times if edge.kind == _GATE else state.end, edge.source):
            return False
    return True


@inlined
def _after_event(state: _State, lane: Record, event: int) -> bool:
    roles = record(state.links, _LINK, event).roles
    if roles & _ROUND:
        if record(state.rare, _RARE, event).signals_due:
            return _sleep(state, lane, event)
        lane.now = max(lane.now, record(state.rare, _RARE, event).raised)
    return not roles & _OWN_EVENT or _after(state, lane, state.end, event)


@native
def _drain(state: _State, lane: Record) -> bool:
    for index in range(lane.index, lane.index + state.pipe_count):
        other = record(state.lanes, _LANE, index)
        if other.newest != _NONE and pointer(state.end, np.int64)[other.newest] == NEVER:
            return _sleep(state, lane, other.newest)
        lane.now = max(lane.now, other.now, other.done)
    return True


@inlined
def _issue(state: _State, lane: Record, number: int, row: Record) -> bool:
    if lane.phase == _ISSUE:
        if row.block != lane.block:
            if not _drain(state, lane):
                return False
            lane.block = row.block
            lane.now += state.block_ticks
        lane.now += _ticks(record(state.costs, COST, number).issue)
        lane.phase = _ENQUEUE
    if row.pipe != ISSUE_PIPE:
        target = record(state.lanes, _LANE, lane.index + row.pipe)
        if target.queued < target.depth:
            target.queued += 1
        elif _after(state, lane, state.start, target.oldest):
            target.oldest = record(state.links, _LINK, target.oldest).next_in_pipe
        else:
            return False
        target.newest = number
    _note(state, state.issue, number, lane.now)
    lane.phase = _START
    return True


@inlined
def _occupy(state: _State, lane: Record, number: int, row: Record) -> bool:
    paths = 0
    if row.kind == _WORK:
        for path in range(SHARED_PATHS):
            paths += _shares(state, number, path) > 0
        if paths:
            lane.paths_due = paths
            push(record(state.heaps, HEAP, _ARRIVALS), lane.now, lane.index)
    elif row.kind == _WAIT:
        if _event(state, row) != _NONE and not _after_event(state, lane, _event(state, row)):
            return False
    elif row.kind == _BARRIER or row.kind == _FENCE:
        if row.kind == _FENCE and row.pipe == ISSUE_PIPE and not _drain(state, lane):
            return False
        lane.now = max(lane.now, lane.done)
    lane.now += _ticks(record(state.costs, COST, number).busy)
    lane.phase = _FINISH
    return not paths


@inlined
def _finish(state: _State, lane: Record, number: int, row: Record) -> None:
    end = _ticks(record(state.costs, COST, number).latency)
    if row.kind != _SIGNAL:
        end += lane.now
        lane.done = max(lane.done, end)
    else:
        end += max(lane.now, lane.done)
        event = _event(state, row)
        if event != _NONE and event != number:
            rare = record(state.rare, _RARE, event)
            rare.raised, rare.signals_due = max(rare.raised, end), rare.signals_due - 1
            if not rare.signals_due:
                _wake(state, event)
    _note(state, state.end, number, end)


@inlined
def _run_row(state: _State, lane: Record, number: int, row: Record) -> bool:
    has_sources = record(state.links, _LINK, number).roles & _TARGET
    if lane.phase == _START:
        if not _after(state, lane, state.issue, number):
            return False
        if has_sources and not _after_sources(state, lane, state.start):
            return False
        _note(state, state.start, number, lane.now)
        lane.phase = _OCCUPY
    if lane.phase == _OCCUPY and not _occupy(state, lane, number, row):
        return False
    if has_sources and not _after_sources(state, lane, state.end):
        return False
    _finish(state, lane, number, row)
    return True


@inlined
def _run_lane(state: _State, lane: Record) -> None:
    issues, number = lane.issues, lane.row
    while number != _NONE:
        row, link = record(state.rows, ROW, number), record(state.links, _LINK, number)
        if lane.phase < _START and not _issue(state, lane, number, row):
            return
        if (row.pipe == ISSUE_PIPE or not issues) and not _run_row(state, lane, number, row):
            return
        lane.row = number = np.int64(link.next_in_core if issues else link.next_in_pipe)
        lane.phase = _ISSUE if issues else _START


@inlined
def _take_next_event(state: _State) -> bool:
    arrivals = record(state.heaps, HEAP, _ARRIVALS)
    now, leaving = least(arrivals), _NONE
    for index in range(SHARED_PATHS):
        if record(state.heaps, HEAP, index).due < now:
            now, leaving = record(state.heaps, HEAP, index).due, index
    if now == NOT_DUE:
        return False
    if leaving == _NONE:
        lane = record(state.lanes, _LANE, pop(arrivals))
        for index in range(SHARED_PATHS):
            path, shares = record(state.heaps, HEAP, index), _shares(state, lane.row, index)
            if shares > 0:
                catch_up(path, now)
                push(path, path.served + shares, lane.index)
                set_alarm(path)
        return True
    path = record(state.heaps, HEAP, leaving)
    catch_up(path, now)
    while least(path) <= path.served:
        lane = record(state.lanes, _LANE, pop(path))
        lane.now = max(lane.now, now)
        lane.paths_due -= 1
        if not lane.paths_due:
            _make_ready(state, lane)
    set_alarm(path)
    return True


@inlined
def _link_rows(state: _State) -> None:
    for index in range(state.row_count - 1, -1, -1):
        if pointer(state.live, np.int8)[index]:
            link, row = record(state.links, _LINK, index), record(state.rows, ROW, index)
            issuer = record(state.lanes, _LANE, 1 + row.core * state.pipe_count)
            lane, event = record(state.lanes, _LANE, issuer.index + row.pipe), _event(state, row)
            link.next_in_core, link.next_in_pipe = issuer.row, lane.row
            issuer.row = lane.row = lane.oldest = index
            issuer.block = row.block - 1
            issuer.now = state.launch_ticks + max(row.block, 0) * state.dispatch_ticks
            if row.kind == _SIGNAL and event == index:
                link.roles |= _OWN_EVENT
            elif row.kind == _SIGNAL and event != _NONE:
                record(state.links, _LINK, event).roles |= _ROUND
                record(state.rare, _RARE, event).signals_due += 1
    for index in range(state.edge_count - 1, -1, -1):
        target = np.int64(record(state.edges, EDGE, index).target)
        record(state.links, _LINK, target).roles |= _TARGET
        record(state.rare, _RARE, target).first_edge = index


@jit
def _run(state: _State) -> None:
    _link_rows(state)
    ready = record(state.lanes, _LANE, 0)
    while ready.next or _take_next_event(state):
        if ready.next:
            lane = record(state.lanes, _LANE, ready.next)
            ready.next = lane.next
            _run_lane(state, lane)


def replay(schedule: Schedule) -> None:
    pipe_count, count = len(schedule.queue_depths), len(schedule.rows)
    lanes = np.zeros(1 + schedule.core_count * pipe_count, _LANE)
    lanes["index"] = np.arange(len(lanes))
    lanes["next"] = np.roll(lanes["index"], 1)
    lanes["row"] = lanes["newest"] = _NONE
    lanes["issues"][1 + ISSUE_PIPE :: pipe_count] = True
    lanes["phase"] = np.where(lanes["issues"], _ISSUE, _START)
    lanes["depth"][1:] = schedule.queue_depths * schedule.core_count
    heaps, entries = np.zeros(_ARRIVALS + 1, HEAP), np.zeros((_ARRIVALS + 1, len(lanes)), ENTRY)
    heaps["entries"] = [part.ctypes.data for part in entries]
    heaps["shares_per_byte"][: len(schedule.shares_per_byte)] = schedule.shares_per_byte
    heaps["due"] = NOT_DUE

    arrays = {"links": np.zeros(count, _LINK), "rare": np.zeros(count, _RARE), "lanes": lanes, "heaps": heaps}
    arrays |= {name: np.ascontiguousarray(getattr(schedule, name)) for name in ("rows", "costs", "live", "edges")}
    arrays |= {"issue": schedule.issue, "start": schedule.start, "end": schedule.end}
    fields = {name: array.ctypes.data for name, array in arrays.items()}
    fields |= {name: getattr(schedule, name) for name in ("first_row", "launch_ticks", "dispatch_ticks", "block_ticks")}
    _run(_State(**fields, row_count=count, edge_count=len(schedule.edges), pipe_count=pipe_count))
