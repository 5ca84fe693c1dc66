"""A timed recording in the Chrome trace event format, which ui.perfetto.dev opens.

A core is a process and a pipe is a thread. Perfetto drops slices that overlap without nesting, so instructions in
flight together get further threads, and so does synchronisation.
"""

import gzip
import itertools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.files import PathLike, replacing
from davsim.isa.model.records import Kind
from davsim.traces import timeline
from davsim.traces.recording import Recording
from davsim.traces.tasks import last_spans, timed_spans

Event = dict[str, Any]


def save(recording: Recording, path: PathLike) -> None:
    """A name that ends in `.gz` gives a compressed file, which Perfetto opens too."""
    about = {"chip": recording.machine.name, "cycles": timeline.timing_of(recording).cycles}
    write_events(path, _events(recording), {"displayTimeUnit": "ns", "otherData": about})


def write_events(path: PathLike, events: Iterable[Event], header: dict[str, Any]) -> None:
    """Streams a Chrome trace, so that its size costs no memory."""
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    remaining = iter(events)
    with replacing(path) as temporary, temporary.open("wb") as raw:
        file = gzip.GzipFile("", "wb", 1, raw, mtime=0) if Path(path).suffix == ".gz" else raw
        with file:
            file.write(encode({**header, "traceEvents": []}).removesuffix("]}").encode())
            separator = b"\n"
            while batch := list(itertools.islice(remaining, 256)):
                file.write(separator + encode(batch)[1:-1].encode())
                separator = b",\n"
            file.write(b"\n]}\n")


def metadata(name: str, pid: object, tid: object, /, **args: object) -> Event:
    return {"ph": "M", "name": name, "pid": pid, "tid": tid, "args": args}


def _events(recording: Recording) -> Iterator[Event]:
    timing = timeline.timing_of(recording)
    shown = timeline.timed_rows(recording)
    rows = recording.rows[shown]
    # Perfetto counts whole nanoseconds, and an arrow needs a slice of some width at each end.
    start, end = (
        np.rint(c[shown] * (1000 / recording.machine.clock_mhz)).astype(int) for c in (timing.start, timing.end)
    )
    start = np.where(rows["kind"] == Kind.SIGNAL, np.maximum(end - 1, 0), start)
    end = np.maximum(end, start + 1)
    tracks = timeline.tracks_of(recording)[shown] * 2 + (rows["kind"] != Kind.WORK)
    places = np.stack([tracks, timeline.lanes(tracks, start, end)], axis=1)
    threads, thread = np.unique(places, axis=0, return_inverse=True)
    first_tid = len(recording.machine.cores) + 1  # Perfetto takes a thread whose id is a process's for its main one.
    pids, tids = rows["core"] + 1, thread.ravel() + first_tid
    yield from _names(recording, threads, first_tid)
    yield from _tasks(recording, first_tid + len(threads), len(rows) + len(recording.edges))

    sites = timeline.site_texts(recording)
    kinds = [kind.name.lower() for kind in Kind]
    columns = (shown, pids, tids, start, end, rows["kind"], rows["site"], rows["block"])
    cycles = (timing.issue[shown], timing.start[shown], timing.end[shown])
    for (name, operands), (row, pid, tid, begins, ends, kind, site, block, *when) in zip(
        timeline.instruction_texts(recording, shown), timeline.zip_columns(*columns, *cycles), strict=True
    ):
        args = {"source": sites[site], "operands": operands, "block": block, "row": row}
        args.update(zip(("issue_cycle", "start_cycle", "end_cycle"), when, strict=True))
        place = {"pid": pid, "tid": tid, "ts": begins / 1000, "dur": (ends - begins) / 1000}
        yield {"ph": "X", "name": name, "cat": kinds[kind], **place, "args": args}

    sources, targets = np.searchsorted(shown, timeline.arrows(recording)).T
    arrives = end[targets] - 1
    leaves = np.clip(arrives, start[sources], end[sources] - 1)
    for phase, slices, moments in (({"ph": "s"}, sources, leaves), ({"ph": "f", "bp": "e"}, targets, arrives)):
        for number, (pid, tid, moment) in enumerate(timeline.zip_columns(pids[slices], tids[slices], moments), 1):
            yield {**phase, "name": "sync", "cat": "sync", "id": number, "pid": pid, "tid": tid, "ts": moment / 1000}


def _tasks(recording: Recording, first_tid: int, arrow: int) -> Iterator[Event]:
    """A further thread for each core, above its pipes. Each task has an arrow from the last that it waited for.

    Threads are numbered from `first_tid`, and arrows from past `arrow`.
    """
    named, mhz = set(), recording.machine.clock_mhz
    for graph in recording.graphs:
        spans = timed_spans(recording, graph, timeline.timing_of(recording))
        start, end = (np.rint(spans[name] * (1000 / mhz)).astype(int).tolist() for name in ("start", "end"))
        places = [{"pid": core + 1, "tid": first_tid + core} for core in spans["core"].tolist()]
        awaited = last_spans(graph, spans)[1]
        for span, (task, block, core) in enumerate(spans[["task", "block", "core"]].tolist()):
            if core not in named:
                named.add(core)
                yield metadata("thread_name", core + 1, first_tid + core, name="tasks")
                yield metadata("thread_sort_index", core + 1, first_tid + core, sort_index=0)
            args = {
                "graph": graph.name,
                "block": block,
                "after": [graph.tasks[n].name for n in graph.tasks[task].after],
            }
            times = {"ts": start[span] / 1000, "dur": max(end[span] - start[span], 1) / 1000}
            yield {"ph": "X", "name": graph.tasks[task].name, "cat": "task", **places[span], **times, "args": args}
            if (source := awaited[task]) >= 0:
                arrow += 1
                flow = {"name": "dependency", "cat": "task", "id": arrow}
                yield {"ph": "s", **flow, **places[source], "ts": max(end[source] - 1, start[source]) / 1000}
                yield {"ph": "f", "bp": "e", **flow, **places[span], "ts": start[span] / 1000}


def _names(recording: Recording, threads: Array, first_tid: int) -> Iterator[Event]:
    machine = recording.machine
    named = set()
    for tid, (track, lane) in enumerate(threads.tolist(), first_tid):
        core, pipe = divmod(track // 2, len(machine.pipes))
        if core not in named:
            named.add(core)
            yield metadata("process_name", core + 1, 0, name=str(machine.cores[core]))
            yield metadata("process_sort_index", core + 1, 0, sort_index=core)
        name = machine.pipes[pipe] + (" sync" if track % 2 else "") + (f" ({lane + 1})" if lane else "")
        yield metadata("thread_name", core + 1, tid, name=name)
        yield metadata("thread_sort_index", core + 1, tid, sort_index=tid)
