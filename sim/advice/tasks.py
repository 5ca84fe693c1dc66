"""The parts of a report that are about task graphs: the critical tasks, idle cores, and edges that no data needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from davsim.sim.dependencies.needs import needless_edges, needs_of
from davsim.sim.timing import estimate, place_tasks
from davsim.traces import timeline, usage
from davsim.traces.findings import Finding
from davsim.traces.recording import GraphRecord, Recording
from davsim.traces.report.model import Advice, CriticalTask, IdleCores, NeedlessEdge
from davsim.traces.tasks import critical_spans, timed_spans

Edges = list[tuple[int, int]]
_LEAST_GAIN = 0.005


def critical_tasks(recording: Recording) -> Iterator[CriticalTask]:
    for graph in recording.graphs:
        spans = timed_spans(recording, graph, timeline.timing_of(recording))
        for span, waited_for in critical_spans(graph, spans):
            task, core, start, end = spans[["task", "core", "start", "end"]][span].tolist()
            yield CriticalTask(
                graph.tasks[task].name, str(recording.machine.cores[core]), start, end - start, waited_for
            )


def idle_cores(recording: Recording) -> Iterator[IdleCores]:
    by_graph = [timed_spans(recording, graph, timeline.timing_of(recording)) for graph in recording.graphs]
    cycles = sum(int(spans["end"].max() - spans["start"].min()) for spans in by_graph if len(spans))
    if not cycles:
        return
    spans, kinds = np.concatenate(by_graph), np.array([core.kind for core in recording.machine.cores])
    for kind in dict.fromkeys(kinds.tolist()):
        own, available = spans[kinds[spans["core"]] == kind], int(np.count_nonzero(kinds == kind))
        busy = int((own["end"] - own["start"]).sum()) / available
        any_busy = int(usage.own_cycles(np.zeros(len(own), np.int64), own["start"], own["end"]).sum())
        yield IdleCores(
            kind, len(np.unique(own["core"])), available, len(own), 1 - busy / cycles, 1 - any_busy / cycles
        )


def needless(recording: Recording, findings: Sequence[Finding]) -> list[Edges]:
    """For each graph. None is named after an error, since tasks may not have done all that they would."""
    has_errors = any(finding.severity == "error" for finding in findings)
    return [[] if has_errors else needless_edges(graph, needs_of(recording, graph)) for graph in recording.graphs]


def described(recording: Recording, needless: list[Edges]) -> Iterator[NeedlessEdge]:
    for graph, edges in zip(recording.graphs, needless, strict=True):
        for earlier, later in edges:
            yield NeedlessEdge(graph.tasks[earlier].name, graph.tasks[later].name, graph.tasks[later].lines[:1])


def advise(recording: Recording, needless: list[Edges]) -> Iterator[Advice]:
    if not any(needless):
        return
    l2, graphs = timeline.timing_of(recording).l2, tuple(map(_without, recording.graphs, needless))
    before, after = (
        estimate(place_tasks(variant, l2=l2), l2=l2).cycles
        for variant in (recording, replace(recording, graphs=graphs))
    )
    if 1 - after / before >= _LEAST_GAIN:
        edges = list(described(recording, needless))
        lines = tuple(dict.fromkeys(line for edge in edges for line in edge.locations))
        message = f"remove the edges that no data needs ({len(edges):,}), so that more tasks run side by side"
        yield Advice("needless-edges", message, lines, before - after, 1 - after / before)


def _without(graph: GraphRecord, edges: Edges) -> GraphRecord:
    removed = set(edges)
    tasks = (
        replace(task, after=tuple(earlier for earlier in task.after if (earlier, number) not in removed))
        for number, task in enumerate(graph.tasks)
    )
    return replace(graph, tasks=tuple(tasks))
