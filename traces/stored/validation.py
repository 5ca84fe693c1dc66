"""Checks that every index and size of a loaded recording is in range, since compiled code checks none."""

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import access_rows
from davsim.isa.model.records import INHERITED_EVENT, READ, WRITE, EdgeKind, Kind, Scope
from davsim.isa.numerics.dtypes import BY_NAME
from davsim.traces.recording import Recording

_MOST_CYCLES = 1 << 48
_GLOBAL_BYTES = 1 << 56
_MOST_RUNS = 1 << 28


def validate(recording: Recording) -> None:
    """Raises ValueError, which says what is wrong."""
    _tables(recording)
    _rows(recording)
    _ordering(recording)
    _accesses(recording)
    _graphs(recording)
    _timing(recording)


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _within(values: Array, low: int, high: int, name: str) -> None:
    if len(values) and (int(values.min()) < low or int(values.max()) >= high):
        wide = values.astype(np.int64)
        index = int(np.argmax((wide < low) | (wide >= high)))
        raise ValueError(f"{name}[{index}] is {values[index]}, outside {low} to {high - 1}")


def _tables(recording: Recording) -> None:
    for op in recording.ops:
        for info in op.operands:
            known_type = info.dtype in BY_NAME or (info.dtype == "" and info.role != "scalar")
            known_space = info.role != "address" or 0 <= info.space < len(recording.machine.memories)
            _require(known_type and known_space, f"operand {info.name} of {op.name} has no known type or memory")
    for finding in recording.findings:
        _require(all(0 <= row < len(recording.rows) for row in finding._rows), "a finding names a row that is absent")
    if recording.log_lines is not None:
        _require(len(recording.log_lines) == len(recording.rows), "log_lines does not have one entry per row")
        _within(recording.log_lines["file"], 0, len(recording.sources), "log_lines/file")
    for region in recording.regions:
        _require(0 <= region.address < 1 << 62 and 0 <= region.size_bytes < 1 << 62, "an array is outside memory")


def _rows(recording: Recording) -> None:
    rows, machine = recording.rows, recording.machine
    limits = {
        "op": len(recording.ops),
        "kind": len(Kind),
        "pipe": len(machine.pipes),
        "core": len(machine.cores),
        "scope": len(Scope),
        "launch": len(recording.launches),
        "site": len(recording.sites),
        **dict.fromkeys(("block", "scalar_ops", "operand_start", "access_start", "access_count"), 1 << 31),
    }
    for name, limit in limits.items():
        _within(rows[name], 0, limit, f"rows/{name}")
    _require(np.all(np.diff(rows["launch"]) >= 0), "rows mix launches")
    _within(rows["event"], INHERITED_EVENT, len(rows), "rows/event")
    _within(np.where(np.isin(rows["kind"], (Kind.SIGNAL, Kind.WAIT)), rows["channel"], 0), 0, 1 << 15, "rows/channel")
    operand_counts = np.array([len(op.operands) for op in recording.ops], np.int64)[rows["op"]]
    _within(rows["operand_start"] + operand_counts, 0, len(recording.operands) + 1, "the end of the operands of rows")
    ends = rows["access_start"].astype(np.int64) + rows["access_count"]
    _within(ends, 0, len(recording.accesses) + 1, "the end of the footprint of rows")
    _require(rows["access_count"].sum() <= len(recording.accesses), "rows share their footprints")


def _accesses(recording: Recording) -> None:
    accesses = recording.accesses
    _within(accesses["space"], 0, len(recording.machine.memories), "accesses/space")
    for name in ("size", "count", "outer_count"):
        _within(accesses[name], 1, 1 << 31, f"accesses/{name}")
    ran = np.zeros(len(recording.rows) + 1, bool)
    ran[recording.order] = True
    # An instruction that was refused keeps the footprint that it asked for. Nothing walks over that.
    executed = accesses[ran[access_rows(recording)]]
    ends = executed["address"].astype(float) + executed["size"]
    for stride, count in (("stride", "count"), ("outer_stride", "outer_count")):
        _within(executed[stride], 0, (1 << 63) - 1, f"executed accesses/{stride}")
        ends += (executed[count] - 1.0) * executed[stride]
    sizes = np.array([memory.size_bytes or _GLOBAL_BYTES for memory in recording.machine.memories])[executed["space"]]
    _require(np.all((executed["address"] >= 0) & (ends <= sizes)), "an executed instruction is outside its memory")
    runs = executed["count"].astype(np.int64) * executed["outer_count"]
    _require(np.all(runs <= _MOST_RUNS), "an instruction has more bursts than any can")


def _ordering(recording: Recording) -> None:
    rows, order, edges = recording.rows, recording.order, recording.edges
    _within(order, 0, len(rows), "order")
    for name, limit in (("source", len(rows)), ("target", len(rows)), ("kind", len(EdgeKind))):
        _within(edges[name], 0, limit, f"edges/{name}")
    never = len(order)
    position = np.full(len(rows), never)
    position[order] = np.arange(never)
    _require(np.count_nonzero(position < never) == never, "order names a row twice")
    _require(np.all(np.diff(rows["launch"][order]) >= 0), "order mixes launches")
    targets = position[edges["target"]]
    _require(np.all((position[edges["source"]] < targets) | (targets == never)), "order goes against an edge")

    events = rows["event"]
    _require(np.all(rows["kind"][events[events >= 0]] == Kind.SIGNAL), "an event is not named after a signal")
    signals, waits = (np.flatnonzero((rows["kind"] == kind) & (events >= 0)) for kind in (Kind.SIGNAL, Kind.WAIT))
    raised = np.full(len(rows), -1)
    np.maximum.at(raised, events[signals], position[signals])
    waits = waits[position[waits] < never]
    _require(np.all(raised[events[waits]] < position[waits]), "order puts a wait before its signal")


def _graphs(recording: Recording) -> None:
    first_free = 0
    for graph in recording.graphs:
        launches = sorted(task.launch for task in graph.tasks if task.launch >= 0)
        is_inside = launches and first_free <= launches[0] and launches[-1] < len(recording.launches)
        _require(is_inside and launches == list(graph.launches), f"the tasks of {graph.name} name the wrong launches")
        first_free = graph.launches.stop
        last_before: list[int] = []
        for number, task in enumerate(graph.tasks):
            _require(all(0 <= earlier < number for earlier in task.after), f"{task.name} waits for no earlier task")
            awaited = max((last_before[earlier] for earlier in task.after), default=-1)
            _require(task.launch < 0 or awaited < task.launch, f"{task.name} is placed before a task that it waits for")
            last_before.append(max(awaited, task.launch))
            for touch in task.touches:
                is_inside = 0 <= touch.address < _GLOBAL_BYTES and 0 < touch.size_bytes < 1 << 31
                _require(is_inside and touch.mode in (READ, WRITE), f"{task.name} touches no memory")


def _timing(recording: Recording) -> None:
    timing = recording.timing
    if timing is None:
        return
    _require(0 <= timing.cycles < _MOST_CYCLES, f"timing has {timing.cycles} cycles")
    _require(len(timing.issue_cycles) in (0, len(recording.machine.cores)), "timing is for another number of cores")
    _require(all(0 <= cycles < _MOST_CYCLES for cycles in timing.issue_cycles), "timing has impossible issue cycles")
    for name in ("issue", "start", "end"):
        _require(len(getattr(timing, name)) == len(recording.rows), f"timing/{name} does not have one entry per row")
        _within(getattr(timing, name), -1, _MOST_CYCLES, f"timing/{name}")
