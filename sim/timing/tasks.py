"""Puts a graph of placed tasks into terms that the cost model and the timing engines know."""

from dataclasses import replace

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.costs import COST, Costs
from davsim.isa.model.records import EDGE, ISSUE_PIPE, NO_EVENT, ROW, EdgeKind, Kind
from davsim.sim.timing.schedule import NEVER, TICKS, Schedule
from davsim.traces.recording import GraphRecord, Recording
from davsim.traces.tasks import spans_of_rows

_MOST_JOINERS = 2048
"""Cores that do not exist, on which tasks are joined. The replay numbers the pipes of all cores with 15 bits."""


def in_waves(recording: Recording) -> Recording:
    """With tasks that run side by side numbered as one launch, since costs go by which cores use L2 together."""
    opens = np.ones(len(recording.launches), np.int32)
    for graph in recording.graphs:
        opens[graph.launches.start : graph.launches.stop] = _open_waves(recording, graph)
    rows = recording.rows.copy()
    rows["launch"] = (np.cumsum(opens) - 1)[rows["launch"]]
    return replace(recording, rows=rows)


def _open_waves(recording: Recording, graph: GraphRecord) -> list[bool]:
    """For each launch, whether it needs a core or the result of one in the wave so far."""
    spans, _ = spans_of_rows(recording.rows[recording.rows_of_launches(graph.launches)], graph)
    cores: list[set[int]] = [set() for _ in graph.tasks]
    for task, core in spans[["task", "core"]].tolist():
        cores[task].add(core)
    awaited, opens = _last_awaited(graph), []
    first, taken = -1, set[int]()
    for launch, task in zip(graph.launches, graph.task_of_launch.tolist(), strict=True):
        opens.append(awaited[task] >= first or not taken.isdisjoint(cores[task]))
        if opens[-1]:
            first, taken = launch, set()
        taken |= cores[task]
    return opens


def _last_awaited(graph: GraphRecord) -> list[int]:
    """For each task, the highest launch that it follows, or -1."""
    awaited: list[int] = []
    for task in graph.tasks:
        awaited.append(max((max(graph.tasks[n].launch, awaited[n]) for n in task.after), default=-1))
    return awaited


def with_dispatching(schedule: Schedule, graph: GraphRecord, costs: Costs) -> tuple[Schedule, Array]:
    """The schedule of a graph's rows with further rows that order its tasks, and where in that the given rows are.

    Each core's part of a block gets a row before it, which takes the task's start, and a fence after it. A task with
    several such parts, or with none, also gets a row that joins them. Dependencies are edges between these.
    """
    count = len(schedule.rows)
    spans, _ = spans_of_rows(schedule.rows, graph)
    is_joined = np.bincount(spans["task"], minlength=len(graph.tasks)) != 1
    ranks = np.maximum(_last_awaited(graph), [task.launch for task in graph.tasks])
    joined = np.flatnonzero(is_joined)[np.argsort(ranks[is_joined], kind="stable")]
    joiners = schedule.core_count + np.arange(len(joined)) % _MOST_JOINERS

    keys = [
        3 * np.arange(count) + 1,
        3 * spans["first_row"],
        3 * spans["last_row"] + 2,
        np.full(len(joined), 3 * count),
    ]
    places = np.argsort(np.argsort(np.concatenate(keys), kind="stable"))
    own, begins, fences, joins = np.split(places, np.cumsum([len(key) for key in keys[:-1]]))
    rows, row_costs, live = np.zeros(len(places), ROW), np.zeros(len(places), COST), np.ones(len(places), np.bool_)
    rows["kind"], rows["pipe"], rows["event"] = Kind.WORK, ISSUE_PIPE, NO_EVENT
    rows[own], row_costs[own], live[own] = schedule.rows, schedule.costs, schedule.live
    named = schedule.rows["event"] >= 0
    rows["event"][own[named]] = own[np.clip(schedule.rows["event"][named] - schedule.first_row, 0, count - 1)]
    rows["core"][begins], rows["core"][fences], rows["core"][joins] = spans["core"], spans["core"], joiners
    rows["kind"][fences], row_costs["busy"][begins], rows["block"] = Kind.FENCE, costs.task_cycles, 0

    ends = np.zeros(len(graph.tasks), np.int64)
    ends[spans["task"]], ends[joined] = fences, joins
    pairs = [
        (ends[n], begin) for task, begin in zip(spans["task"], begins, strict=True) for n in graph.tasks[task].after
    ]
    pairs += [(ends[n], ends[task]) for task in joined for n in graph.tasks[task].after]
    pairs += [(fence, ends[task]) for task, fence in zip(spans["task"], fences, strict=True) if is_joined[task]]
    edges = schedule.edges.copy()
    edges["source"], edges["target"] = own[edges["source"]], own[edges["target"]]
    edges = np.concatenate([edges, np.array([(*pair, EdgeKind.POLL) for pair in pairs], EDGE)])

    issue, start, end = np.full((3, len(rows)), NEVER, np.int64)
    whole = replace(
        schedule,
        rows=rows,
        costs=row_costs,
        live=live,
        first_row=0,
        edges=edges[np.argsort(edges["target"], kind="stable")],
        core_count=int(joiners.max(initial=schedule.core_count)) + 1,
        # The runtime's own kernel is launched once, on all cores.
        launch_ticks=int((costs.launch_cycles + costs.crowding_cycles) * TICKS),
        dispatch_ticks=0,
        block_ticks=0,
        issue=issue,
        start=start,
        end=end,
    )
    return whole, own
