"""The chain of instructions that decides when a kernel ends, found from the times alone.

Each row has three moments: its issue, its start and its end. Each moment was held up by one earlier moment, and the
time between the two is charged to a row. Following those links back from the last end accounts for every cycle.
"""

from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.costs import Costs
from davsim.isa.model.records import ISSUE_PIPE, EdgeKind, Kind
from davsim.traces import timeline
from davsim.traces.recording import Recording
from davsim.traces.tasks import last_spans, timed_spans
from davsim.traces.usage import running_maximum

CAUSES = ("compute", "memory", "scalar", "synchronisation", "launch")
_ISSUE, _START, _END = range(3)
_NONE = -1
_ROUNDING_CYCLES = 1.5


class CriticalPath(NamedTuple):
    rows: Array
    """A row can appear more than once."""
    cycles: Array
    """Charged to each of them. The launch is charged to none."""
    causes: dict[str, int]


def find_critical_path(recording: Recording, costs: Costs | None) -> CriticalPath:
    timing, rows = timeline.timing_of(recording), recording.rows
    count, nothing = len(rows), np.zeros(0, np.int64)
    if not (timing.end >= 0).any():
        return CriticalPath(nothing, nothing, {**dict.fromkeys(CAUSES, 0), "launch": timing.cycles})
    times = np.concatenate([timing.issue, timing.start, timing.end, [0]])  # The last entry answers for _NONE.
    issue_cycles = np.full(count, np.inf) if costs is None else costs.rows["issue"]
    links = _Links(recording, times)
    holders = np.concatenate([links.of_issues(costs, issue_cycles), links.of_starts(), links.of_ends()])
    chain = _follow(holders, _END * count + int(timing.end.argmax()))
    steps = -np.diff(np.minimum.accumulate(times[chain]))
    (stage, own) = np.divmod(chain[:-1], count)
    (holder_stage, holder) = np.divmod(chain[1:], count)

    # A row that starts late because an earlier one occupies the pipe: that time is the earlier one's.
    charged = np.where((stage == _START) & (holder_stage == _START), holder, own)
    issuing = stage == _ISSUE
    cycles = np.where(issuing, np.minimum(steps, np.ceil(issue_cycles[own] + 0.5)), steps).astype(np.int64)
    is_work = np.isin(rows["kind"][charged], (Kind.WORK, Kind.STATE))
    pipes = rows["pipe"][charged]
    scalar = issuing | (is_work & (pipes == ISSUE_PIPE))
    computes = is_work & ~scalar & np.isin(pipes, recording.machine.compute_pipes)
    # The latency of arithmetic is hidden unless something waits for the result.
    latency = np.zeros(len(own)) if costs is None else np.minimum(costs.rows["latency"][own], cycles)
    exposed = int(latency[computes & (stage == _END)].sum())
    causes = {
        "compute": int(cycles[computes].sum()) - exposed,
        "memory": int(cycles[is_work & ~scalar & ~computes].sum()),
        "scalar": int(cycles[scalar].sum()),
        "synchronisation": int(cycles[~is_work & ~scalar].sum()) + exposed,
        "launch": timing.cycles - int(cycles.sum()),
    }
    return CriticalPath(charged, cycles, causes)


def _follow(holders: Array, last: int) -> Array:
    """Ends with _NONE. Times from a file could link moments in a circle, so each is visited once."""
    remaining, chain = holders.data, [last]
    while chain[-1] != _NONE:
        chain.append(remaining[chain[-1]])
        remaining[chain[-2]] = _NONE
    return np.array(chain)


class _Links:
    """For each row's moment, the moment that held it up. A moment is its stage times the row count, plus its row."""

    def __init__(self, recording: Recording, times: Array) -> None:
        self.recording, self.rows, self.times = recording, recording.rows, times
        self.numbers = np.arange(len(self.rows))
        self.end = times[self.moment(_END, self.numbers)]
        ran = np.flatnonzero(self.end >= 0)
        self.tracks = timeline.tracks_of(recording)
        self.cores = self.rows["core"]
        self.by_track, self.by_core = (ran[np.argsort(key[ran], kind="stable")] for key in (self.tracks, self.cores))
        self.last_on_core = self.last_to_end(self.cores, self.by_core)

    def moment(self, stage: int | Array, rows: Array) -> Array:
        return np.where(rows == _NONE, _NONE, stage * len(self.rows) + rows)

    def earlier(self, groups: Array, order: Array, distance: int | Array = 1) -> Array:
        """For each row, the one that far before it in its group."""
        places = np.arange(len(order)) - distance
        there = order[np.maximum(places, 0)]
        found = np.full(len(self.rows), _NONE)
        found[order] = np.where((places >= 0) & (groups[there] == groups[order]), there, _NONE)
        return found

    def last_to_end(self, groups: Array, order: Array) -> Array:
        """For each row, the earlier one of its group that ends last. Nothing but its wait waits for a signal."""
        ends = np.where(self.rows["kind"][order] == Kind.SIGNAL, 0, self.end[order])
        leads = ends == running_maximum(groups[order], ends)
        leader = np.full(len(self.rows) + 1, _NONE)
        leader[order] = order[np.maximum.accumulate(np.where(leads, np.arange(len(order)), 0))]
        found: Array = leader[self.earlier(groups, order)]
        return found

    def later_of(self, stage: int, holders: Array, others: Array) -> Array:
        """`others` where they come after `holders`, yet not after the moment itself."""
        when = self.times[others]
        in_time = when <= self.times[self.moment(stage, self.numbers)]
        return np.where((others != _NONE) & (when >= self.times[holders]) & in_time, others, holders)

    def edge_sources(self, kind: EdgeKind) -> Array:
        edges = self.recording.edges[self.recording.edges["kind"] == kind]
        edges = edges[np.argsort(self.end[edges["source"]], kind="stable")]
        sources = np.full(len(self.rows), _NONE)
        sources[edges["target"]] = edges["source"]
        return sources

    def of_issues(self, costs: Costs | None, issue_cycles: Array) -> Array:
        rows, previous = self.rows, self.earlier(self.cores, self.by_core)
        previous[rows["launch"][previous] != rows["launch"]] = _NONE
        holders = self.moment(np.where(rows["pipe"][previous] == ISSUE_PIPE, _END, _ISSUE), previous)
        if costs is not None:
            held = self.times[self.numbers] - self.times[holders] > issue_cycles + _ROUNDING_CYCLES
            depths = np.array(costs.queue_depths)[rows["pipe"][self.by_track]]
            made_room = self.moment(_START, self.earlier(self.tracks, self.by_track, depths))
            holders = np.where(held, self.later_of(_ISSUE, holders, made_room), holders)
        holders = np.where(rows["block"][previous] != rows["block"], self.moment(_END, self.last_on_core), holders)

        awaited = self.moment(_END, self.awaited_by_launches()[rows["launch"]])
        if self.recording.graphs:
            awaited = self.later_of(_ISSUE, awaited, self.moment(_END, self.last_on_core))
        return np.where(previous == _NONE, awaited, holders)

    def awaited_by_launches(self) -> Array:
        """For each launch, the row that ends last of those that it waits for."""
        recording = self.recording
        by_end = np.argsort(self.end, kind="stable") if len(recording.launches) > 1 else self.numbers[:0]
        last = np.full(len(recording.launches) + 1, _NONE)
        last[self.rows["launch"][by_end]] = by_end
        awaited = np.roll(last, 1)
        for graph in recording.graphs:
            spans = timed_spans(recording, graph, timeline.timing_of(recording))
            before, launches = awaited[graph.launches.start], graph.launches
            for task, span in zip(graph.tasks, last_spans(graph, spans)[1], strict=True):
                if task.launch >= 0:
                    awaited[task.launch] = last[graph.tasks[spans["task"][span]].launch] if span >= 0 else before
            own = last[launches.start : launches.stop]
            awaited[launches.stop] = own[self.times[self.moment(_END, own)].argmax()]
        return awaited

    def of_starts(self) -> Array:
        previous = self.earlier(self.tracks, self.by_track)
        overlaps = self.end[previous] > self.times[self.moment(_START, self.numbers)]
        overlaps |= self.rows["kind"][previous] == Kind.SIGNAL
        queued = (self.times[self.moment(_START, self.numbers)] > self.times[self.numbers]) & (previous != _NONE)
        holders = np.where(queued, self.moment(np.where(overlaps, _START, _END), previous), self.numbers)
        for stage, kind in ((_END, EdgeKind.POLL), (_START, EdgeKind.GATE)):
            sources = self.moment(stage, self.edge_sources(kind))
            just_in_time = self.times[sources] == self.times[self.moment(_START, self.numbers)]
            holders = np.where((sources != _NONE) & just_in_time, sources, holders)
        return holders

    def of_ends(self) -> Array:
        kinds, events = self.rows["kind"], self.rows["event"]
        signals = np.flatnonzero((kinds == Kind.SIGNAL) & (events >= 0))
        awaited = np.select(
            [(kinds == Kind.WAIT) & (events >= 0), kinds == Kind.FENCE, np.isin(kinds, (Kind.SIGNAL, Kind.BARRIER))],
            [
                timeline.last_by_event(events, signals, self.end)[np.maximum(events, 0)],
                self.last_on_core,
                self.last_to_end(self.tracks, self.by_track),
            ],
            self.edge_sources(EdgeKind.GATE),
        )
        return self.later_of(_END, self.moment(_START, self.numbers), self.moment(_END, awaited))
