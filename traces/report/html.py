"""A report as one HTML page that needs nothing else."""

import base64
import json
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from davsim.base.arrays import Array
from davsim.base.files import PathLike, write_atomically
from davsim.isa.model.records import Kind
from davsim.traces import timeline, usage
from davsim.traces.disassembly import mnemonic
from davsim.traces.recording import Recording
from davsim.traces.report import roofline_plot, tables
from davsim.traces.report.model import Report
from davsim.traces.tasks import critical_spans, last_spans, timed_spans

MOST_WITH_OPERANDS = 200_000
"""Beyond this many instructions, only those of findings show their operands, which would be most of the page."""
_MOST_LINES_IN_FULL = 400
_CONTEXT_LINES = 3

Line = tuple[str, int]


class _SourceLine(NamedTuple):
    id: str
    number: int | str
    text: str
    figures: tuple[str, ...] = ("",) * 4
    heat: int = 0
    severity: str = ""


def save(report: Report, recording: Recording, path: PathLike) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.tests["verbatim"] = lambda cell: isinstance(cell, tables.Verbatim)
    severities = {
        (place.file, place.line): finding.severity
        for finding in sorted(report.findings, key=lambda finding: finding.severity == "error")
        for place in finding.locations
    }
    page = environment.get_template("page.html").render(
        report=report,
        headline=tables.headline(report),
        sections=tables.tables(report),
        plot=roofline_plot.lay_out(report.roofline),
        listings=_listings(report, recording, severities),
        timeline=_timeline(report, recording, severities),
    )
    write_atomically(path, page.encode(errors="replace"))


def _line_id(recording: Recording, file: str, line: int) -> str:
    return f"line-{list(recording.sources).index(file)}-{line}" if file in recording.sources else ""


def _listings(report: Report, recording: Recording, severities: dict[Line, Any]) -> dict[str, list[_SourceLine]]:
    """A line's figures include those of the lines that it calls."""
    totals: dict[Line, Array] = defaultdict(lambda: np.zeros(4, np.int64))
    for site, figures in zip(recording.sites, report._sites, strict=True):
        for line in {(frame.file, frame.line) for frame in site.user_frames} if figures[0] else ():
            totals[line] += figures
    listings = {}
    for file, text in recording.sources.items():
        count = text.rstrip("\n").count("\n") + 1
        notable = [line for name, line in (*totals, *severities) if name == file]
        reach = count if count <= _MOST_LINES_IN_FULL else _CONTEXT_LINES
        shown = sorted({n for line in notable for n in range(max(line - reach, 1), min(line + reach, count) + 1)})
        lines = []
        for previous, number in zip([0, *shown], shown, strict=False):
            if number > previous + 1:
                lines.append(_SourceLine("", "...", ""))
            figures = totals[file, number].tolist() if (file, number) in totals else [0] * 4
            lines.append(
                _SourceLine(
                    _line_id(recording, file, number),
                    number,
                    recording.source_line(file, number),
                    tuple(f"{figure:,}" if figure else "" for figure in figures),
                    round(55 * (figures[3] / max(report.cycles, 1)) ** 0.5),
                    severities.get((file, number), ""),
                )
            )
        if lines:
            listings[file] = lines
    return listings


def _timeline(report: Report, recording: Recording, severities: dict[Line, Any]) -> dict[str, Any]:
    """What page.js draws. Each pipe has a lane of work and, below it, one of synchronisation."""
    timing = timeline.timing_of(recording)
    shown = timeline.timed_rows(recording)
    is_sync = ~np.isin(recording.rows["kind"], (Kind.WORK, Kind.STATE))
    lane_of = timeline.tracks_of(recording) * 2 + is_sync
    shown = shown[np.lexsort((timing.start[shown], lane_of[shown]))]
    lanes = lane_of[shown]
    start = timing.start[shown]
    end = timing.end[shown]
    # Instructions in flight together share a lane: each bar is the time that its instruction adds to the earlier ones.
    right = usage.running_maximum(lanes, end)
    position = np.full(len(recording.rows), -1)
    position[shown] = np.arange(len(shown))
    marked = [[int(position[row]) for row in finding._rows if position[row] >= 0] for finding in report.findings]
    detail, details = _details(recording, shown, [index for indices in marked for index in indices])
    sources, targets = position[timeline.arrows(recording)].T
    columns = {
        "start": start,
        "end": end,
        "left": right - usage.own_cycles(lanes, start, end),
        "right": right,
        "op": recording.rows["op"][shown],
        "site": recording.rows["site"][shown],
        "row": shown,
        "detail": detail,
        "marks": np.isin(shown, report._critical_rows),
        "sources": sources,
        "targets": targets,
    }
    return {
        "cycles": max(timing.cycles, int(end.max(initial=1))),
        "pipes": recording.machine.pipes,
        "ops": [mnemonic(op) for op in recording.ops],
        "lanes": _lanes(recording, lanes),
        **_tasks(recording),
        "sites": [_site(recording, site, severities) for site in range(len(recording.sites))],
        "findings": [
            {
                "severity": finding.severity,
                "message": f"{finding.severity}[{finding.kind}]: {finding.message}",
                "at": at,
            }
            for finding, at in zip(report.findings, marked, strict=True)
        ],
        "details": _packed(json.dumps(details).encode()),
        "columns": {
            name: _packed(np.diff(values.astype(np.int64), prepend=0).astype("<f8").tobytes())
            for name, values in columns.items()
        },
    }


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


def _tasks(recording: Recording) -> dict[str, Any]:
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
            lines = "\n".join(f"{tables.place(line)}  {tables.excerpt(line.text, 160)}" for line in task.lines)
            tasks.append({"name": task.name, "kernel": kernel, "after": awaited, "lines": lines})
        for span, (task, block, core, _, _, start, end) in enumerate(spans.tolist()):
            place = {"task": first_task + task, "block": block, "core": str(recording.machine.cores[core])}
            bars.append({**place, "start": start, "end": end, "critical": span in critical})
    return {"tasks": tasks, "bars": bars}


def _site(recording: Recording, site: int, severities: dict[Line, Any]) -> dict[str, Any]:
    places = recording.locate_site(site)
    return {
        "lines": [_line_id(recording, place.file, place.line) for place in places],
        "text": "\n".join(f"{tables.place(place)}  {tables.excerpt(place.text, 160)}" for place in places),
        "severity": severities.get((places[0].file, places[0].line)) if places else None,
    }


def _details(recording: Recording, shown: Array, marked: list[int]) -> tuple[Array, list[str]]:
    chosen = np.arange(len(shown)) if len(shown) <= MOST_WITH_OPERANDS else np.array(marked, np.int64)
    numbers = {"": 0}
    detail = np.zeros(len(shown), np.int64)
    detail[chosen] = [
        numbers.setdefault(text, len(numbers)) for _, text in timeline.instruction_texts(recording, shown[chosen])
    ]
    return detail, list(numbers)


def _packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 3)).decode()
