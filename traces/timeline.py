"""A timed recording in; out, the rows, lanes, arrows and labels that Perfetto and the HTML page draw."""

import heapq
from collections.abc import Iterator
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.isa.model.records import Kind
from davsim.traces.disassembly import mnemonic, operand_text
from davsim.traces.recording import Recording, Timing


def timing_of(recording: Recording) -> Timing:
    if recording.timing is None:
        raise ArgumentError(
            "this trace has no timing; run with timing=True, or give the saved trace to `davsim report`"
        )
    return recording.timing


def timed_rows(recording: Recording) -> Array:
    """The rows that hardware ran to their end."""
    timing = timing_of(recording)
    return np.flatnonzero((timing.start >= 0) & (timing.end >= timing.start) & (recording.rows["kind"] != Kind.NOTE))


def tracks_of(recording: Recording) -> Array:
    """For each row, one number for its core and pipe."""
    tracks: Array = recording.rows["core"].astype(np.int64) * len(recording.machine.pipes) + recording.rows["pipe"]
    return tracks


def arrows(recording: Recording) -> Array:
    """Pairs of timed rows, from each signal to its wait, and along each edge.

    Where many cores meet, the last signal points to every wait and each other signal to one wait.
    """
    rows, end = recording.rows, timing_of(recording).end
    timed = np.zeros(len(rows), bool)
    timed[timed_rows(recording)] = True
    events = rows["event"]
    signals, waits = (np.flatnonzero(timed & (events >= 0) & (rows["kind"] == k)) for k in (Kind.SIGNAL, Kind.WAIT))
    last_signal, last_wait = (last_by_event(events, some, end) for some in (signals, waits))
    others = signals[last_signal[events[signals]] != signals]
    sources = np.concatenate([last_signal[events[waits]], others, recording.edges["source"]])
    targets = np.concatenate([waits, last_wait[events[others]], recording.edges["target"]])
    pairs = np.stack([sources, targets], axis=1)
    return np.compress(((pairs >= 0) & timed[pairs]).all(axis=1), pairs, axis=0)


def last_by_event(events: Array, rows: Array, end: Array) -> Array:
    latest_first = rows[np.argsort(-end[rows], kind="stable")]
    distinct, first = np.unique(events[latest_first], return_index=True)
    last = np.full(len(events), -1)
    last[distinct] = latest_first[first]
    return last


def lanes(tracks: Array, start: Array, end: Array) -> Array:
    """For each interval, the lowest lane of its track in which it overlaps no other."""
    order = np.lexsort((start, tracks))
    chosen = []
    current = None
    busy: list[tuple[int, int]] = []
    free: list[int] = []
    for track, begins, ends in zip_columns(tracks[order], start[order], end[order]):
        if track != current:
            current, busy, free = track, [], []
        while busy and busy[0][0] <= begins:
            heapq.heappush(free, heapq.heappop(busy)[1])
        chosen.append(heapq.heappop(free) if free else len(busy))
        heapq.heappush(busy, (ends, chosen[-1]))
    result = np.empty(len(order), np.int64)
    result[order] = chosen
    return result


def instruction_texts(recording: Recording, rows: Array) -> Iterator[tuple[str, str]]:
    """The mnemonic and the operands of each of these rows."""
    names = [mnemonic(op) for op in recording.ops]
    seen: dict[tuple[int, bytes], str] = {}
    for index, start in zip_columns(recording.rows["op"][rows], recording.rows["operand_start"][rows]):
        op = recording.ops[index]
        values = recording.operands[start : start + len(op.operands)]
        key = (index, values.tobytes())
        if key not in seen:
            if len(seen) > 1 << 16:
                seen.clear()
            seen[key] = operand_text(recording.machine, op, values.tolist())
        yield names[index], seen[key]


def site_texts(recording: Recording) -> list[str]:
    """For each site, its user frames as `path:line`, innermost first, one to a line."""
    return ["\n".join(f"{frame.file}:{frame.line}" for frame in site.user_frames) for site in recording.sites]


def zip_columns(*columns: Array) -> Iterator[tuple[Any, ...]]:
    """Like `zip`, but it yields Python numbers, which are faster to work with, and converts a few at a time."""
    for start in range(0, len(columns[0]), 1 << 14):
        yield from zip(*(column[start : start + (1 << 14)].tolist() for column in columns), strict=True)
