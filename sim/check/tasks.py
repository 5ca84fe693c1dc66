"""Tasks of a graph that need an order and have none, and tasks that end while they are still storing."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath
from string import Template
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.ordering import Breach
from davsim.isa.model.records import GLOBAL_SPACE, ISSUE_PIPE, READ, Kind
from davsim.sim.check.folding import findings_by_line
from davsim.sim.dependencies.footprint import pieces_of
from davsim.sim.dependencies.needs import needs_of, unmet
from davsim.traces.findings import ACCESS_WORDS, Finding, Location
from davsim.traces.recording import GraphRecord, Recording, TaskRecord
from davsim.traces.tasks import spans_of_rows

_STILL_STORING = Breach(
    "warning",
    "the task may end while this store is under way, and its runtime then starts the tasks that wait for it",
    "end the kernel with\npipe_barrier(PIPE_ALL);",
)


def task_findings(recording: Recording) -> Iterator[Finding]:
    for graph in recording.graphs:
        yield from _missing_edges(recording, graph)
        if not graph.drains:
            late = findings_by_line(recording, "race", _STILL_STORING, _unawaited_stores(recording, graph))
            yield from name_tasks(recording, late)


def name_tasks(recording: Recording, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Says of each finding in a task which one that is."""
    tasks = {task.launch: task for graph in recording.graphs for task in graph.tasks}
    for finding in findings:
        task = tasks.get(int(recording.rows["launch"][finding._rows[0]])) if tasks and finding._rows else None
        yield in_task(finding, task) if task else finding


def in_task(finding: Finding, task: TaskRecord) -> Finding:
    places = " to ".join(f"{PurePath(line.file).name}:{line.line}" for line in task.lines)
    note = f"first in {task.name}, from {places}" if places else f"first in {task.name}"
    return replace(finding, notes=(*finding.notes, note))


def _missing_edges(recording: Recording, graph: GraphRecord) -> Iterator[Finding]:
    """The pairs of tasks that come from the same lines are one finding."""
    alike: dict[object, list[Any]] = {}
    sites = np.append(recording.rows["site"], -1)
    for need in unmet(graph, needs_of(recording, graph)):
        key = tuple((graph.tasks[need[side]["task"]].lines, sites[need[side]["row"]]) for side in ("earlier", "later"))
        alike.setdefault((key, bool(need["shares_line"])), []).append(need)
    folded: dict[object, Finding] = {}
    for first, *others in alike.values():
        found = _missing_edge(recording, graph, first)
        known = folded.setdefault(found._identity, replace(found, count=0))
        folded[found._identity] = replace(known, count=known.count + 1 + len(others))
    for found in folded.values():
        notes = (f"{found.count:,} pairs of tasks lack such an edge",) if found.count > 1 else ()
        yield replace(found, notes=notes)


def _missing_edge(recording: Recording, graph: GraphRecord, need: Any) -> Finding:
    sides = need["earlier"], need["later"]
    earlier, later = (graph.tasks[side["task"]] for side in sides)
    where = recording.name_bytes(GLOBAL_SPACE, int(need["start"]), int(need["end"]))
    fix = Template(later.fix).safe_substitute(earlier=earlier.name, later=later.name)
    if need["shares_line"]:
        kind, message = "cache", f"{earlier.name} and {later.name} write to one cache line, at {where}, in no set order"
        fix = f"give each task whole lines of {recording.machine.ordering.cache_line_bytes} bytes, or {fix}"
    else:
        does, doing = ACCESS_WORDS[sides[1]["mode"]][1], ACCESS_WORDS[sides[0]["mode"]][2]
        kind, message = "race", f"{later.name} {does} {where} while {earlier.name} may still be {doing} it"
    locations: list[Location] = []
    for task, side in zip((earlier, later), sides, strict=True):
        locations += recording.locate(side["row"], ACCESS_WORDS[side["mode"]][0]) if side["row"] >= 0 else ()
        locations += task.lines
    rows = tuple(int(side["row"]) for side in sides if side["row"] >= 0)
    return Finding(kind, "error", message, tuple(dict.fromkeys(locations)), fix, _rows=rows)


def _unawaited_stores(recording: Recording, graph: GraphRecord) -> Array:
    """The last store of a pipe in a block, where the block's scalar program ends without having waited for it."""
    own = recording.rows_of_launches(graph.launches)
    rows = recording.rows[own]
    spans, owners = spans_of_rows(rows, graph)
    pieces, users, _ = pieces_of(recording, np.arange(own.start, own.stop))
    stores = users[pieces["mode"] != READ][::-1] - own.start
    is_complete = np.array([launch.complete for launch in recording.launches])
    stores = stores[(rows["pipe"][stores] != ISSUE_PIPE) & is_complete[rows["launch"][stores]]]
    lasts = stores[np.unique(owners[stores] << 8 | rows["pipe"][stores], return_index=True)[1]]
    found = []
    for store in np.sort(lasts).tolist():
        tail = slice(store, spans["last_row"][owners[store]] + 1)
        if not _is_awaited(rows[tail][owners[tail] == owners[store]]):
            found.append(own.start + store)
    return np.array(found, np.int64)


def _is_awaited(rows: Array) -> bool:
    """Whether a fence or a chain of flags holds the issue pipe until the first of one core's rows is done."""
    pipes, events = {int(rows["pipe"][0])}, set()
    for kind, pipe, event in rows[["kind", "pipe", "event"]].tolist():
        if kind == Kind.SIGNAL and pipe in pipes:
            events.add(event)
        elif kind == Kind.FENCE or (kind == Kind.WAIT and event in events):
            pipes.add(pipe)
    return ISSUE_PIPE in pipes
