"""Deals the blocks of tasks out to cores: tasks in the order in which they become ready, each block to the cores that
have been free the longest."""

import heapq
from collections import defaultdict
from dataclasses import replace

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.machine import Machine
from davsim.isa.model.records import Kind, Scope
from davsim.sim.timing.retiming import sorted_by
from davsim.traces.recording import GraphRecord, Recording, Timing
from davsim.traces.tasks import spans_of


def placed(recording: Recording, alone: Timing, start_cycles: float) -> Recording:
    """`alone` times its launches one after another. The result has each core's rows in the order that it runs them."""
    rows, numbers = recording.rows.copy(), np.arange(len(recording.launches))
    in_touch = _in_touch(recording)
    turns = np.zeros(len(rows), np.int64)
    for graph in recording.graphs:
        own = recording.rows_of_launches(graph.launches)
        spans, owners = spans_of(recording, graph, alone)
        order = _place(graph, spans, _Cores(recording.machine, start_cycles), in_touch)
        numbers[[graph.tasks[task].launch for task in order]] = graph.launches
        rows["core"][own] = spans["core"][owners]
        turns[own] = np.where(in_touch[rows["launch"][own]], 0, rows["block"][own])
    rows["launch"] = numbers[rows["launch"]]
    moved = replace(
        recording,
        rows=rows,
        launches=tuple(recording.launches[number] for number in np.argsort(numbers)),
        graphs=tuple(graph.with_launches(numbers.tolist().__getitem__) for graph in recording.graphs),
        timing=None,
    )
    return sorted_by(moved, rows["launch"].astype(np.int64) << 32 | turns)


def _in_touch(recording: Recording) -> Array:
    """For each launch, whether its blocks wait for one another."""
    rows, edges = recording.rows, recording.edges
    found = np.zeros(len(recording.launches), np.bool_)
    found[rows["launch"][(rows["kind"] == Kind.SIGNAL) & (rows["scope"] == Scope.PEERS)]] = True
    across = rows["block"][edges["source"]] != rows["block"][edges["target"]]
    found[rows["launch"][edges["target"][across]]] = True
    return found


class _Cores:
    """A slot is one core, or for a block of several a core of the scarcest kind with those beside it."""

    def __init__(self, machine: Machine, start_cycles: float) -> None:
        kinds = [core.kind for core in machine.cores]
        self._index = [core.index for core in machine.cores]
        self._first, self._count = [kinds.index(kind) for kind in kinds], [kinds.count(kind) for kind in kinds]
        self._groups = min(self._count)
        self._free, self._start_cycles = np.zeros(len(kinds)), start_cycles

    def run(self, spans: Array, ready: float, *, together: bool) -> float:
        """Moves the spans of one task to their cores, and returns when they end."""
        is_mixed = len(np.unique(spans["block"])) < len(spans)
        units = defaultdict(list)
        for number, (block, core) in enumerate(spans[["block", "core"]].tolist()):
            units[self._index[core] // self._width(core, is_mixed) if together else block].append(number)
        end, taken = ready, list[int]()
        for members in units.values():
            choices = np.array([self._choices(core, is_mixed) for core in spans["core"][members].tolist()])
            free = self._free[choices].max(axis=0)
            free[taken] = np.inf
            slot = int(free.argmin())
            spans["core"][members] = cores = choices[:, slot]
            self._free[cores] = max(ready, free[slot])
            np.add.at(self._free, cores, spans["end"][members] - spans["start"][members] + self._start_cycles)
            end = max(end, self._free[cores].max())
            if together:
                taken.append(slot)
        return end

    def _width(self, core: int, is_mixed: bool) -> int:
        return self._count[core] // self._groups if is_mixed else 1

    def _choices(self, core: int, is_mixed: bool) -> Array:
        """For each slot, the core that would take this one's place."""
        width = self._width(core, is_mixed)
        slots = np.arange(self._groups if is_mixed else self._count[core])
        return self._first[core] + slots * width + self._index[core] % width


def _place(graph: GraphRecord, spans: Array, cores: _Cores, in_touch: Array) -> list[int]:
    """Changes the cores of the spans. Returns the tasks that have a launch, in the order in which they were placed."""
    tasks, firsts, counts = np.unique(spans["task"], return_index=True, return_counts=True)
    spans_by_task = {
        task: spans[first : first + count] for task, first, count in zip(tasks, firsts, counts, strict=True)
    }
    followers = defaultdict(list)
    for number, task in enumerate(graph.tasks):
        for earlier in task.after:
            followers[earlier].append(number)
    missing, ready_at = [len(task.after) for task in graph.tasks], [0.0] * len(graph.tasks)
    ready, order = [(0.0, number) for number, count in enumerate(missing) if not count], []
    while ready:
        end, number = heapq.heappop(ready)
        if (launch := graph.tasks[number].launch) >= 0:
            order.append(number)
        if number in spans_by_task:
            end = cores.run(spans_by_task[number], end, together=bool(in_touch[launch]))
        for follower in followers[number]:
            ready_at[follower] = max(ready_at[follower], end)
            missing[follower] -= 1
            if not missing[follower]:
                heapq.heappush(ready, (ready_at[follower], follower))
    return order
