"""The times of `model`, computed in compiled code.

Only the shared paths need the pipes to go in order of time. So each pipe (a lane) runs ahead until it needs a time that
is not known yet, or reaches a shared transfer. When no lane can go on, the earliest arrival at a path, or departure
from one, is taken. Nothing that follows from it can be earlier.
"""

import numpy as np

from davsim.isa.costs import COST
from davsim.isa.jit import from_python, inlined, native
from davsim.isa.raw import Record, pointer, record
from davsim.isa.records import EDGE, ISSUE_PIPE, ROW, EdgeKind, Kind
from davsim.sim.timing.schedule import NEVER, TICKS, Schedule
from davsim.sim.timing.sharing import ENTRY, HEAP, NOT_DUE, catch_up, least, pop, push, set_alarm

_NONE = -1
_WORK, _SIGNAL, _WAIT, _BARRIER, _FENCE = map(int, (Kind.WORK, Kind.SIGNAL, Kind.WAIT, Kind.BARRIER, Kind.FENCE))
_GATE = int(EdgeKind.GATE)
# What a lane does next with its row.
_ISSUE, _ENQUEUE, _START, _OCCUPY, _FINISH = range(5)

_LINK = np.dtype(
    [
        ("raised", "i8"),  # for the row that names an event: the latest of its signals so far
        ("signals_due", "i4"),
        ("next_in_core", "i4"),
        ("next_in_pipe", "i4"),
        ("first_edge", "i4"),
        ("sleeper", "i4"),  # the first lane to wake when a time of this row, or its event, becomes known
    ]
)
_LANE = np.dtype(
    [
        (name, "i8")
        for name in (
            *("index", "row", "phase"),
            "now",
            "done",  # when all the work that has left the pipe is done
            "next",  # in the list of lanes that are ready, or that sleep on one row
            "paths_due",
            "block",  # an issue lane's
            *("depth", "queued", "oldest", "newest"),  # the last `queued` rows that were issued to this lane
        )
    ]
)
_STATE = np.dtype(
    [
        (name, "i8")
        for name in (
            *("rows", "costs", "live", "edges", "issue", "start", "end", "links", "lanes", "heaps"),  # addresses
            *("row_count", "edge_count", "pipe_count", "path_count", "first_row"),
            *("launch_ticks", "dispatch_ticks", "block_ticks"),
            "ready",
        )
    ]
)


@inlined
def _ticks(cycles: float) -> int:
    return int(np.float64(cycles) * TICKS)


@inlined
def _event(state: Record, row: Record) -> int:
    event = row.event - state.first_row
    return int(event) if 0 <= event < state.row_count else _NONE


@inlined
def _shares(state: Record, row: int, path: int) -> int:
    return int(record(state.costs, COST, row).traffic[path] * record(state.heaps, HEAP, path).shares_per_byte)


@inlined
def _sleep(state: Record, lane: Record, row: int) -> bool:
    link = record(state.links, _LINK, row)
    lane.next, link.sleeper = link.sleeper, lane.index
    return False


@inlined
def _wake(state: Record, row: int) -> None:
    link = record(state.links, _LINK, row)
    while link.sleeper != _NONE:
        lane = record(state.lanes, _LANE, np.int64(link.sleeper))
        link.sleeper, lane.next, state.ready = lane.next, state.ready, lane.index


@inlined
def _note(state: Record, times: int, row: int, time: int) -> None:
    pointer(times, np.int64)[row] = time
    _wake(state, row)


@inlined
def _after(state: Record, lane: Record, times: int, row: int) -> bool:
    """Like each step below, returns False if the lane has to stop. The step is then taken again from its beginning."""
    time = pointer(times, np.int64)[row]
    if time == NEVER:
        return _sleep(state, lane, row)
    lane.now = max(lane.now, time)
    return True


@native
def _after_sources(state: Record, lane: Record, gate_times: int) -> bool:
    for index in range(record(state.links, _LINK, lane.row).first_edge, state.edge_count):
        edge = record(state.edges, EDGE, index)
        if edge.target != lane.row:
            break
        if not _after(state, lane, gate_times if edge.kind == _GATE else state.end, edge.source):
            return False
    return True


@native
def _drain(state: Record, lane: Record) -> bool:
    for index in range(lane.index, lane.index + state.pipe_count):
        other = record(state.lanes, _LANE, index)
        if other.newest != _NONE and pointer(state.end, np.int64)[other.newest] == NEVER:
            return _sleep(state, lane, other.newest)
        lane.now = max(lane.now, other.now, other.done)
    return True


@inlined
def _issue(state: Record, lane: Record, row: Record) -> bool:
    if lane.phase == _ISSUE:
        if row.block != lane.block:
            if not _drain(state, lane):
                return False
            lane.block = row.block
            lane.now += state.block_ticks
        lane.now += _ticks(record(state.costs, COST, lane.row).issue)
        lane.phase = _ENQUEUE
    if row.pipe != ISSUE_PIPE:
        target = record(state.lanes, _LANE, lane.index + row.pipe)
        if target.queued < target.depth:
            target.queued += 1
        elif _after(state, lane, state.start, target.oldest):
            target.oldest = record(state.links, _LINK, target.oldest).next_in_pipe
        else:
            return False
        target.newest = lane.row
    _note(state, state.issue, lane.row, lane.now)
    lane.phase = _START
    return True


@inlined
def _occupy(state: Record, lane: Record, row: Record) -> bool:
    if row.kind == _WORK:
        for path in range(state.path_count):
            lane.paths_due += _shares(state, lane.row, path) > 0
        if lane.paths_due:
            push(record(state.heaps, HEAP, state.path_count), lane.now, lane.index)
    elif row.kind == _WAIT and _event(state, row) != _NONE:
        link = record(state.links, _LINK, _event(state, row))
        if link.signals_due:
            return _sleep(state, lane, _event(state, row))
        lane.now = max(lane.now, link.raised)
    elif row.kind == _BARRIER or row.kind == _FENCE:
        if row.kind == _FENCE and row.pipe == ISSUE_PIPE and not _drain(state, lane):
            return False
        lane.now = max(lane.now, lane.done)
    lane.now += _ticks(record(state.costs, COST, lane.row).busy)
    lane.phase = _FINISH
    return not lane.paths_due


@inlined
def _finish(state: Record, lane: Record, row: Record) -> None:
    latency = _ticks(record(state.costs, COST, lane.row).latency)
    end = (max(lane.now, lane.done) if row.kind == _SIGNAL else lane.now) + latency
    _note(state, state.end, lane.row, end)
    event = _event(state, row)
    if row.kind != _SIGNAL:
        lane.done = max(lane.done, end)
    elif event != _NONE:
        link = record(state.links, _LINK, event)
        link.raised = max(link.raised, end)
        link.signals_due -= 1
        if not link.signals_due:
            _wake(state, event)


@inlined
def _run_row(state: Record, lane: Record, row: Record) -> bool:
    has_sources = record(state.links, _LINK, lane.row).first_edge != _NONE
    if lane.phase == _START:
        if not _after(state, lane, state.issue, lane.row):
            return False
        if has_sources and not _after_sources(state, lane, state.start):
            return False
        _note(state, state.start, lane.row, lane.now)
        lane.phase = _OCCUPY
    if lane.phase == _OCCUPY and not _occupy(state, lane, row):
        return False
    if has_sources and not _after_sources(state, lane, state.end):
        return False
    _finish(state, lane, row)
    return True


@inlined
def _run_lane(state: Record, lane: Record) -> None:
    issues = lane.index % state.pipe_count == ISSUE_PIPE
    while lane.row != _NONE:
        row, link = record(state.rows, ROW, lane.row), record(state.links, _LINK, lane.row)
        if lane.phase < _START and not _issue(state, lane, row):
            return
        if (row.pipe == ISSUE_PIPE or not issues) and not _run_row(state, lane, row):
            return
        lane.row = link.next_in_core if issues else link.next_in_pipe
        lane.phase = _ISSUE if issues else _START


@inlined
def _take_next_event(state: Record) -> bool:
    arrivals = record(state.heaps, HEAP, state.path_count)
    now, leaving = least(arrivals), _NONE
    for index in range(state.path_count):
        if record(state.heaps, HEAP, index).due < now:
            now, leaving = record(state.heaps, HEAP, index).due, index
    if now == NOT_DUE:
        return False
    if leaving == _NONE:
        lane = record(state.lanes, _LANE, pop(arrivals))
        for index in range(state.path_count):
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
            lane.next, state.ready = state.ready, lane.index
    set_alarm(path)
    return True


@inlined
def _link_rows(state: Record) -> None:
    for index in range(state.row_count - 1, -1, -1):
        link, row = record(state.links, _LINK, index), record(state.rows, ROW, index)
        link.first_edge = link.sleeper = _NONE
        if pointer(state.live, np.int8)[index]:
            issuer = record(state.lanes, _LANE, row.core * state.pipe_count)
            lane = record(state.lanes, _LANE, issuer.index + row.pipe)
            link.next_in_core, link.next_in_pipe = issuer.row, lane.row
            issuer.row = lane.row = lane.oldest = index
            issuer.block = row.block - 1
            issuer.now = state.launch_ticks + max(row.block, 0) * state.dispatch_ticks
            if row.kind == _SIGNAL and _event(state, row) != _NONE:
                record(state.links, _LINK, _event(state, row)).signals_due += 1
    for index in range(state.edge_count - 1, -1, -1):
        record(state.links, _LINK, np.int64(record(state.edges, EDGE, index).target)).first_edge = index


@native
def _run(address: int) -> int:
    state = record(address, _STATE, 0)
    _link_rows(state)
    while True:
        if state.ready != _NONE:
            lane = record(state.lanes, _LANE, state.ready)
            state.ready = lane.next
            _run_lane(state, lane)
        elif not _take_next_event(state):
            return 0


def replay(schedule: Schedule) -> None:
    pipe_count, path_count = len(schedule.queue_depths), len(schedule.shares_per_byte)
    lanes = np.zeros(schedule.core_count * pipe_count, _LANE)
    lanes["index"] = np.arange(len(lanes))
    lanes["next"] = lanes["index"] - 1
    lanes["row"] = lanes["newest"] = _NONE
    lanes["phase"] = np.where(lanes["index"] % pipe_count == ISSUE_PIPE, _ISSUE, _START)
    lanes["depth"] = schedule.queue_depths * schedule.core_count
    # The shared paths, then the arrivals at them.
    heaps, entries = np.zeros(path_count + 1, HEAP), np.zeros((path_count + 1, len(lanes)), ENTRY)
    heaps["entries"] = [part.ctypes.data for part in entries]
    heaps["shares_per_byte"][:path_count] = schedule.shares_per_byte
    heaps["due"] = NOT_DUE

    arrays = {"links": np.zeros(len(schedule.rows), _LINK), "lanes": lanes, "heaps": heaps}
    arrays |= {name: np.ascontiguousarray(getattr(schedule, name)) for name in ("rows", "costs", "live", "edges")}
    arrays |= {"issue": schedule.issue, "start": schedule.start, "end": schedule.end}
    state = np.zeros(1, _STATE)
    for name, array in arrays.items():
        state[name] = array.ctypes.data
    for name in ("first_row", "launch_ticks", "dispatch_ticks", "block_ticks"):
        state[name] = getattr(schedule, name)
    state["row_count"], state["edge_count"] = len(schedule.rows), len(schedule.edges)
    state["pipe_count"], state["path_count"], state["ready"] = pipe_count, path_count, len(lanes) - 1
    from_python(_run)(state.ctypes.data)
