"""A timed recording in the layouts of the vendor's profiler, for the tools that read those."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.base.files import PathLike, write_atomically
from davsim.isa.davinci import profiler_names as names
from davsim.isa.davinci.machine import DaVinci
from davsim.isa.model.footprints import access_bytes, access_rows
from davsim.isa.model.records import GLOBAL_SPACE, Kind
from davsim.traces import timeline, usage
from davsim.traces.perfetto import Event, metadata, write_events
from davsim.traces.recording import Recording


def save(recording: Recording, folder: PathLike) -> None:
    """`trace.json`, `instr_exe.csv` and `PipeUtilization.csv` for the whole kernel, and the tables of each core."""
    machine = recording.machine
    if not isinstance(machine, DaVinci):
        raise ArgumentError(f"the profiler's layouts are for Ascend chips, not {machine.name}")
    folder, shown = Path(folder), timeline.timed_rows(recording)
    cores = [names.sub_core(core) for core in machine.cores]
    header = {"profilingType": "op", "displayTimeUnit": "ns", "schemaVersion": 2}
    write_events(folder / "trace.json", _events(recording, shown, cores), header)
    _write_csv(folder / "PipeUtilization.csv", _utilization(recording, shown))
    _write_csv(folder / "instr_exe.csv", _by_instruction(recording, shown))
    for core in np.unique(recording.rows["core"][shown]):
        own, name = shown[recording.rows["core"][shown] == core], str(cores[core])
        _write_csv(folder / name / f"{name}_instr_exe.csv", _by_instruction(recording, own))
        _write_csv(folder / name / f"{name}_code_exe.csv", _by_line(recording, own))


def _write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    def inert(cell: object) -> object:
        """A spreadsheet would run such text as a formula."""
        return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell

    text = io.StringIO()
    # The writer quotes a cell that holds either character of its line ending.
    csv.writer(text, lineterminator="\r\n").writerows([inert(cell) for cell in row] for row in rows)
    write_atomically(path, text.getvalue().replace("\r\n", "\n"))


def _addresses(recording: Recording) -> Array:
    """There is no machine code, so each pair of a call site and an instruction gets an address of its own."""
    pairs = recording.rows["site"].astype(np.int64) * len(recording.ops) + recording.rows["op"]
    return np.unique(pairs * len(names.PIPE_NAMES) + recording.rows["pipe"], return_inverse=True)[1] * 4


def _instructions(recording: Recording, rows: Array) -> Iterator[tuple[str, str]]:
    mnemonics = [names.mnemonic(op.name) for op in recording.ops]
    texts = timeline.instruction_texts(recording, rows)
    for op, (_, operands) in zip(recording.rows["op"][rows].tolist(), texts, strict=True):
        yield mnemonics[op], names.detail(mnemonics[op], operands)


def _events(recording: Recording, shown: Array, cores: list[names.SubCore]) -> Iterator[Event]:
    timing, rows, mhz = timeline.timing_of(recording), recording.rows, recording.machine.clock_mhz
    for track in np.unique(timeline.tracks_of(recording)[shown]).tolist():
        core, pipe = divmod(track, len(names.PIPE_NAMES))
        pid, (tid, sort_index, _) = str(cores[core]), names.PIPE_NAMES[pipe]
        yield metadata("process_sort_index", pid, tid, sort_index=cores[core].sort_index)
        yield metadata("thread_sort_index", pid, tid, sort_index=sort_index)

    start = np.where(rows["kind"] == Kind.SIGNAL, np.maximum(timing.end - 1, 0), timing.start)
    tracks, waits = timeline.tracks_of(recording)[shown], rows["kind"][shown] == Kind.WAIT
    # A wait is drawn from where the pipe's earlier instructions end.
    start[shown[waits]] = (timing.end[shown] - usage.own_cycles(tracks, start[shown], timing.end[shown]))[waits]
    sites, pids = timeline.site_texts(recording), [str(core) for core in cores]
    columns = (rows["core"], rows["pipe"], rows["kind"], rows["site"], _addresses(recording), start, timing.end)
    for (name, detail), (row, core, pipe, kind, site, address, begins, ends) in zip(
        _instructions(recording, shown), timeline.zip_columns(shown, *(c[shown] for c in columns)), strict=True
    ):
        tid, _, colour = names.PIPE_NAMES[pipe]
        event = {"name": name, "cname": names.FLAG_COLOURS.get(name, colour), "pid": pids[core], "tid": tid}
        args = {"pc_addr": hex(address), "code": sites[site], "detail": detail}
        if kind in (Kind.SIGNAL, Kind.WAIT):
            event["id"] = f"{pids[core]}_{row}"
            yield {**event, "ph": "B", "ts": begins / mhz, "args": args}
            yield {**event, "ph": "E", "ts": ends / mhz, "args": args}
        else:
            yield {**event, "ph": "X", "ts": begins / mhz, "dur": (ends - begins) / mhz, "args": args}

    pairs = timeline.arrows(recording)
    ends = (column[side] for side in pairs.T for column in (rows["core"], rows["pipe"], timing.end))
    for number, (core, pipe, leaves, to_core, to_pipe, arrives) in enumerate(timeline.zip_columns(*ends)):
        source, target = names.PIPE_NAMES[pipe][0], names.PIPE_NAMES[to_pipe][0]
        flow = {"name": "flow", "cat": f"{source}To{target}", "id": number}
        yield {**flow, "ph": "s", "pid": pids[core], "tid": source, "ts": max(leaves - 1, 0) / mhz}
        yield {**flow, "ph": "t", "pid": pids[to_core], "tid": target, "ts": arrives / mhz}


def _totals(recording: Recording, rows: Array, keys: Array) -> tuple[Array, list[tuple[int, int, str]]]:
    """For each key, most cycles first: a row that has it; and its calls, cycles and running time."""
    timing = timeline.timing_of(recording)
    _, first, group, calls = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    start, end = timing.start[rows], timing.end[rows]
    cycles = np.bincount(group, end - start).astype(np.int64)
    running_us = np.bincount(group, usage.own_cycles(group, start, end)) / recording.machine.clock_mhz
    order = np.argsort(-cycles, kind="stable")
    return rows[first[order]], [(int(calls[i]), int(cycles[i]), f"{round(running_us[i], 2):.6f}") for i in order]


def _by_instruction(recording: Recording, rows: Array) -> Iterator[Sequence[object]]:
    addresses = _addresses(recording)
    examples, totals = _totals(recording, rows, addresses[rows])
    yield "instr", "addr", "pipe", "call_count", "cycles", "running_time(us)", "detail"
    for row, (name, detail), total in zip(examples, _instructions(recording, examples), totals, strict=True):
        yield name, addresses[row], names.PIPE_NAMES[recording.rows["pipe"][row]][0], *total, detail


def _by_line(recording: Recording, rows: Array) -> Iterator[Sequence[object]]:
    places = [text.partition("\n")[0] for text in timeline.site_texts(recording)]
    sites = recording.rows["site"]
    examples, totals = _totals(recording, rows, np.unique(places, return_inverse=True)[1][sites[rows]])
    yield "code", "call_count", "cycles", "running_time(us)"
    for row, total in zip(examples, totals, strict=True):
        yield places[sites[row]], *total


def _utilization(recording: Recording, shown: Array) -> Iterator[Sequence[object]]:
    machine, timing = recording.machine, timeline.timing_of(recording)
    busy, stalled = usage.busy_and_stalled(recording)
    in_global = recording.accesses["space"] == GLOBAL_SPACE
    owners = access_rows(recording)
    tracks = timeline.tracks_of(recording)[owners[in_global & (owners >= 0)]]
    moved = np.bincount(tracks, access_bytes(recording.accesses)[in_global & (owners >= 0)], busy.size)
    yield *names.UTILIZATION_COLUMNS, ""
    lines = []
    for core in np.unique(recording.rows["core"][shown]):
        own = shown[recording.rows["core"][shown] == core]
        cycles = int(timing.end[own].max() - timing.issue[own].min())
        use = names.CoreUse(cycles, busy[core], stalled[core], moved.reshape(busy.shape)[core])
        launch = recording.launches[recording.rows["launch"][own[0]]]
        block = int(recording.rows["block"][own[0]])
        figures = names.utilization(machine.cores[core], launch.core == "mix", use, machine.clock_mhz)
        lines.append([block, *(figures.get(column, "NA") for column in names.UTILIZATION_COLUMNS[1:]), ""])
    yield from sorted(lines, key=lambda line: line[:2])
