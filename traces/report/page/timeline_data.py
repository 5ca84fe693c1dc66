"""What the page's scripts draw. Each pipe has a lane of work and, below it, one of synchronisation."""

import base64
import json
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import Kind
from davsim.traces import timeline, usage
from davsim.traces.disassembly import mnemonic
from davsim.traces.findings import STOPPING, Finding, Location
from davsim.traces.recording import Recording
from davsim.traces.report import tables
from davsim.traces.report.model import Report
from davsim.traces.report.page.source import Source
from davsim.traces.tasks import critical_spans, last_spans, timed_spans

MOST_OPERAND_LISTS = 200_000
"""More would be most of the page. Only findings and the first instruction of each site then show their operands."""
_MARKS = {"critical": 1, "stuck": 2, "signal": 4, "wait": 8}


def describe(report: Report, recording: Recording, findings: Sequence[Finding], source: Source) -> dict[str, Any]:
    rows, kinds = recording.rows, recording.rows["kind"]
    marked_rows = [_rows_of(recording, finding) for finding in findings]
    shown, start, end, stuck = _times(recording, [row for marked in marked_rows for row in marked])
    lanes = (timeline.tracks_of(recording) * 2 + ~np.isin(kinds, (Kind.WORK, Kind.STATE)))[shown]
    order = np.lexsort((start, lanes))
    shown, start, end, stuck, lanes = (values[order] for values in (shown, start, end, stuck, lanes))
    # Instructions in flight together share a lane: each bar is the time that its instruction adds to the earlier ones.
    right = usage.running_maximum(lanes, end)
    position = np.full(len(rows), -1)
    position[shown] = np.arange(len(shown))
    marked = [position[some].tolist() for some in marked_rows]
    detail, details = _details(recording, shown, [index for indices in marked for index in indices])
    sources, targets = position[timeline.arrows(recording)].T
    flags = {
        "critical": np.isin(shown, report._critical_rows),
        "stuck": stuck,
        "signal": kinds[shown] == Kind.SIGNAL,
        "wait": kinds[shown] == Kind.WAIT,
    }
    columns = {
        "start": start,
        "end": end,
        "left": right - usage.own_cycles(lanes, start, end),
        "right": right,
        "op": rows["op"][shown],
        "site": rows["site"][shown],
        "row": shown,
        "block": rows["block"][shown],
        "detail": detail,
        "marks": np.sum([flags[name] * bit for name, bit in _MARKS.items()], axis=0),
        "sources": sources,
        "targets": targets,
    }
    return {
        "cycles": max(timeline.timing_of(recording).cycles, int(end.max(initial=1))),
        "pipes": recording.machine.pipes,
        "ops": [mnemonic(op) for op in recording.ops],
        "lanes": _lanes(recording, lanes),
        **_tasks(recording, source),
        "sites": [_site(recording.locate_site(site), source) for site in range(len(recording.sites))],
        "findings": [
            {"severity": found.severity, "message": f"{found.severity}[{found.kind}]: {found.message}", "at": at}
            for found, at in zip(findings, marked, strict=True)
        ],
        "marks": _MARKS,
        "lacks_operands": bool((detail < 0).any()),
        "details": _packed(json.dumps(details).encode()),
        "columns": {
            name: _packed(np.diff(values.astype(np.int64), prepend=0).astype("<f8").tobytes())
            for name, values in columns.items()
        },
    }


def _rows_of(recording: Recording, finding: Finding) -> list[int]:
    """One that stops the run at no instruction, such as an endless loop, is shown at the last one of its line."""
    if finding._rows or finding.kind not in STOPPING or not finding.locations:
        return list(dict.fromkeys(finding._rows))
    line = finding.locations[0].file, finding.locations[0].line
    sites = [number for number, site in enumerate(recording.sites) if site.frames and site.user_frames[0][:2] == line]
    return list(np.flatnonzero(np.isin(recording.rows["site"], sites))[-1:].tolist())


def _times(recording: Recording, marked: list[int]) -> tuple[Array, Array, Array, Array]:
    """The rows to show, their starts and ends, and which of them are stuck.

    Timing gives no cycles to a row that never ran. The first of those in each pipe, and those that findings name, are
    put where their pipe had got to. If nothing runs there later, they last until a little after the end of the run.
    """
    timing, timed = timeline.timing_of(recording), timeline.timed_rows(recording)
    tracks, cores = timeline.tracks_of(recording), recording.rows["core"]
    # A vendor dump can have times for rows that it leaves out of its order.
    never_ran = ~recording.executed() & (timing.end < 0) & (recording.rows["kind"] != Kind.NOTE)
    heads = np.flatnonzero(never_ran)[np.unique(tracks[never_ran], return_index=True)[1]]
    wanted = np.union1d(heads, np.array(marked, np.int64))
    extra = wanted[~np.isin(wanted, timed)]
    starts, ends = np.zeros((2, len(extra)), np.int64)
    horizon = timing.cycles + max(timing.cycles // 5, 20)
    for index, row in enumerate(extra.tolist()):
        issued = timing.issue[: row + 1][cores[: row + 1] == cores[row]].max(initial=0)
        is_free = timing.end[:row][tracks[:row] == tracks[row]].max(initial=0) if never_ran[row] else 0
        is_last = not (timing.end[row:][tracks[row:] == tracks[row]] >= 0).any()
        starts[index] = max(issued, is_free)
        ends[index] = max(horizon, starts[index]) if never_ran[row] and is_last else starts[index]
    shown = np.concatenate([timed, extra])
    start, end = np.concatenate([timing.start[timed], starts]), np.concatenate([timing.end[timed], ends])
    return shown, start, end, never_ran[shown]


def _lanes(recording: Recording, lanes: Array) -> list[dict[str, Any]]:
    """The lane of work is there even if it is empty, since it carries the pipe's name."""
    machine, described = recording.machine, []
    used = np.unique(lanes)
    for lane in np.union1d(used, used & ~1).tolist():
        core, pipe = divmod(lane // 2, len(machine.pipes))
        first, last = np.searchsorted(lanes, (lane, lane + 1)).tolist()
        described.append(
            {"core": str(machine.cores[core]), "pipe": pipe, "sync": lane % 2, "first": first, "last": last}
        )
    return described


def _tasks(recording: Recording, source: Source) -> dict[str, Any]:
    """The bars in the lanes of the cores, and the tasks that they belong to. Both are numbered over all graphs."""
    tasks: list[dict[str, Any]] = []
    bars: list[dict[str, Any]] = []
    for graph in recording.graphs:
        spans = timed_spans(recording, graph, timeline.timing_of(recording))
        critical, (last, _) = dict(critical_spans(graph, spans)), last_spans(graph, spans)
        first_task, first_bar = len(tasks), len(bars)
        for task in graph.tasks:
            kernel = recording.launches[task.launch].kernel if task.launch >= 0 else ""
            awaited = sorted({first_bar + last[n] for n in task.after if last[n] >= 0})
            tasks.append({"name": task.name, "kernel": kernel, "after": awaited, "lines": _lines(task.lines, source)})
        for span, (task, block, core, _, _, start, end) in enumerate(spans.tolist()):
            place = {"task": first_task + task, "block": block, "core": str(recording.machine.cores[core])}
            bars.append({**place, "start": start, "end": end, "critical": span in critical})
    return {"tasks": tasks, "bars": bars}


def _lines(places: Iterable[Location], source: Source) -> list[dict[str, str]]:
    return [
        {"id": source.target(place), "place": tables.place(place), "text": tables.excerpt(place.text, 160)}
        for place in places
    ]


def _site(places: Sequence[Location], source: Source) -> dict[str, Any]:
    severity = source.severities.get((places[0].file, places[0].line)) if places else None
    return {"lines": _lines(places, source), "severity": severity}


def _details(recording: Recording, shown: Array, marked: list[int]) -> tuple[Array, list[str]]:
    """For each instruction, the index of its operands' text, or -1 if they are left out; and the texts."""
    ops = recording.rows["op"][shown].astype(np.int64)
    has_operands = np.array([bool(op.operands) for op in recording.ops], bool)[ops]
    keys = ops << 32 | recording.rows["operand_start"][shown] * has_operands
    _, firsts, lists = np.unique(keys, return_index=True, return_inverse=True)
    chosen = np.arange(len(firsts))
    if len(firsts) > MOST_OPERAND_LISTS:
        first_of_site = np.unique(recording.rows["site"][shown], return_index=True)[1]
        chosen = np.unique(lists[[*marked, *first_of_site]])
    numbers: dict[str, int] = {}
    detail = np.full(len(firsts), -1)
    texts = timeline.instruction_texts(recording, shown[firsts[chosen]])
    detail[chosen] = [numbers.setdefault(text, len(numbers)) for _, text in texts]
    return detail[lists], list(numbers)


def _packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 3)).decode()
