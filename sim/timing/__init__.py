"""When each row of a recording is issued, starts and ends.

- The issue pipe goes through a core's rows in program order. It spends each row's `issue` cost, waits for room in the
  queue of the row's pipe, and hands it over: that is `Timing.issue`. It runs its own rows there and then.
- A row starts when it is issued and its pipe is free. It holds the pipe for `busy`, or until the shared paths have
  carried its traffic if that is later, and ends `latency` after that.
- A wait first holds its pipe until the last signal of its event has ended, a barrier until the pipe's earlier work has,
  and a fence until the core's has. A signal ends `latency` after the pipe's earlier work.
- A polled read starts after its source ends. Work behind a gate starts after its source starts, and leaves the pipe
  after its source ends.
- A core finishes one block before it starts the next, and the chip finishes one launch before it starts the next.
- The tasks of a graph are one launch together. A task's block starts when its core is free and the tasks that it waits
  for have ended on all their cores.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, suggest
from davsim.base.jit import jit
from davsim.isa.model.costs import Conditions, Costs
from davsim.isa.model.machine import Machine
from davsim.sim.options import SPELLINGS
from davsim.sim.timing import tasks
from davsim.sim.timing.placement import placed
from davsim.sim.timing.polling import spinning_rows
from davsim.sim.timing.retiming import moved_to
from davsim.sim.timing.schedule import NEVER, SHARE, TICKS, UNBOUNDED, Schedule
from davsim.traces.high_level import implementation_notes
from davsim.traces.recording import GraphRecord, Recording, Timing

__all__ = ["check_options", "costs_of", "estimate", "place_tasks", "retime"]

REPLAY_ROWS = 2_000
"""From this many rows on, `auto` takes the compiled replay. Loading that costs what SimPy takes for so many rows."""

_OVERFLOW = "a full issue queue holds back the instruction that would empty it; timed as if queues had no limit"
_TASKS = "a task graph is uncalibrated, and its runtime's own time to build and schedule it is left out"
_UNFINISHED = "the kernel did not finish; the time is that of the instructions that did"


def check_options(l2: str = "cold", engine: str = "auto") -> None:
    for name, value, option in (("l2", l2, "l2"), ("timing engine", engine, "timing")):
        choices = SPELLINGS[option].choices
        if value not in choices:
            raise ArgumentError(f"unknown {name} {value!r}; {suggest(str(value), choices)}")


def costs_of(recording: Recording, *, l2: str = "cold", without: frozenset[str] = frozenset()) -> Costs:
    """What each row costs on the recording's machine. `without` names some of `Costs.losses` to leave out."""
    check_options(l2=l2)
    ends = tuple(region.address + region.size_bytes for region in recording.regions)
    stream = tasks.in_waves(recording) if recording.graphs else recording
    costs = recording.machine.costs(stream, Conditions(l2 == "warm", without, ends, recording.sites))
    costs.rows[spinning_rows(recording)] = 0
    return costs


def estimate(recording: Recording, *, l2: str = "cold", engine: str = "auto", costs: Costs | None = None) -> Timing:
    """Times a recording, with `costs` in place of its machine's if they are given. Both engines give the same."""
    check_options(l2, engine)
    costs = costs or costs_of(recording, l2=l2)
    if engine == "replay" or (engine == "auto" and len(recording.rows) >= REPLAY_ROWS):
        from davsim.sim.timing.replay import replay as run
    else:
        from davsim.sim.timing.model import simulate as run

    times = np.full((3, len(recording.rows)), NEVER, np.int64)
    notes = [*costs.notes, *implementation_notes(recording), *([_TASKS] if recording.graphs else [])]
    issuing = np.zeros(len(recording.machine.cores))
    cycles = timed = 0
    for schedule, graph in _schedules(recording, costs, times):
        if graph is None:
            notes += _fill(run, schedule)
        else:
            whole, own = tasks.with_dispatching(schedule, graph, costs)
            notes += _fill(run, whole)
            schedule.issue[:], schedule.start[:], schedule.end[:] = whole.issue[own], whole.start[own], whole.end[own]
        ticks = int(schedule.end.max(initial=schedule.launch_ticks + schedule.block_ticks))
        timed += _settle((schedule.issue, schedule.start, schedule.end), cycles, schedule.rows, schedule.costs, issuing)
        cycles += (ticks + TICKS // 2) // TICKS
    if timed < len(recording.rows) or not all(launch.complete for launch in recording.launches):
        notes.append(_UNFINISHED)
    return Timing(times[0], times[1], times[2], cycles, tuple(dict.fromkeys(notes)), tuple(issuing.tolist()), l2)


def _fill(run: Callable[[Schedule], None], schedule: Schedule) -> list[str]:
    """Returns any notes."""
    run(schedule)
    if np.count_nonzero(schedule.end != NEVER) == np.count_nonzero(schedule.live):
        return []
    schedule.issue[:] = schedule.start[:] = schedule.end[:] = NEVER
    run(replace(schedule, queue_depths=(UNBOUNDED,) * len(schedule.queue_depths)))
    return [_OVERFLOW]


def place_tasks(recording: Recording, *, l2: str = "cold", engine: str = "auto") -> Recording:
    """An untimed copy, with the blocks of its graphs' tasks dealt out to cores by the time that each takes alone."""
    in_a_row = replace(recording, graphs=())
    costs = costs_of(in_a_row, l2=l2)
    return placed(recording, estimate(in_a_row, l2=l2, engine=engine, costs=costs), costs.task_cycles)


def retime(
    recording: Recording, machine: Machine | None = None, *, l2: str = "cold", engine: str = "auto"
) -> Recording:
    """A copy of the recording with new times, for `machine` if one is given."""
    moved = replace(recording) if machine is None else moved_to(recording, machine)
    if moved.graphs and machine is not None:
        moved = place_tasks(moved, l2=l2, engine=engine)
    moved.timing = estimate(moved, l2=l2, engine=engine)
    return moved


@jit
def _settle(times: tuple[Array, Array, Array], first_cycle: int, rows: Array, costs: Array, issuing: Array) -> int:
    """Turns a launch's ticks into cycles, and adds to each core's time spent issuing. Returns how many rows ended."""
    (issue, start, end), ended = times, 0
    for row in range(len(rows)):
        if issue[row] != NEVER:
            issuing[rows[row].core] += costs[row].issue
            issue[row] = first_cycle + (issue[row] + TICKS // 2) // TICKS
        if start[row] != NEVER:
            start[row] = first_cycle + (start[row] + TICKS // 2) // TICKS
        if end[row] != NEVER:
            end[row] = first_cycle + (end[row] + TICKS // 2) // TICKS
            ended += 1
    return ended


def _schedules(recording: Recording, costs: Costs, times: Array) -> Iterator[tuple[Schedule, GraphRecord | None]]:
    """One for each graph, and for each launch outside them."""
    rows, live = recording.rows, recording.executed()
    edges = recording.edges[live[recording.edges["source"]] & live[recording.edges["target"]]]
    edges = edges[np.argsort(edges["target"], kind="stable")]
    starts, targets = [0], np.ascontiguousarray(edges["target"])
    graphs = {number: graph for graph in recording.graphs for number in graph.launches}
    kinds = Counter(core.kind for core in recording.machine.cores)
    if len(recording.launches) > 1:
        starts += np.searchsorted(rows["launch"], np.arange(1, len(recording.launches))).tolist()
    starts.append(len(rows))
    for number, launch in enumerate(recording.launches):
        graph = graphs.get(number)
        if graph and number != graph.launches.start:
            continue
        first, last = starts[number], starts[graph.launches.stop if graph else number + 1]
        slots = kinds.get(launch.core) or min(kinds.values())
        own = edges[slice(*np.searchsorted(targets, [first, last]))]
        own = own[(own["source"] >= first) & (own["source"] < last)]
        own["source"] -= first
        own["target"] -= first
        schedule = Schedule(
            rows=rows[first:last],
            costs=costs.rows[first:last],
            live=live[first:last],
            first_row=first,
            edges=own,
            core_count=len(recording.machine.cores),
            queue_depths=costs.queue_depths,
            shares_per_byte=tuple(TICKS * SHARE / path.bytes_per_cycle for path in costs.paths),
            launch_ticks=int((costs.launch_cycles + costs.crowding_cycles * min(launch.block_dim / slots, 1)) * TICKS),
            dispatch_ticks=int(costs.dispatch_cycles / slots * TICKS),
            block_ticks=int(costs.block_cycles * TICKS),
            issue=times[0, first:last],
            start=times[1, first:last],
            end=times[2, first:last],
        )
        yield schedule, graph
