"""Edges that stand for a flag pair or a barrier which is not among the rows."""

import heapq
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import EDGE, ISSUE_PIPE, Kind, Stream
from davsim.traces.recording import Recording

NO_EDGES = np.empty(0, EDGE)
AS_A_FLAG = -1
"""The kind of these edges. No trace stores one."""


def make_edges(sources: Array, targets: Array, kind: int = AS_A_FLAG) -> Array:
    edges = np.empty(len(sources), EDGE)
    edges["source"], edges["target"], edges["kind"] = sources, targets, kind
    return edges


def edges_before(
    stream: Stream, places: Array, source_pipe: int, target_pipe: int, order: Array | None = None
) -> Array:
    """What a flag from one pipe to another, or a barrier if they are the same, would add just before each of `places`.

    Only rows in `order` are joined.
    """
    rows, order = stream.rows, stream.order if order is None else order
    pipes = rows["pipe"][order]
    sources = neighbours(stream, order[pipes == source_pipe], places, after=False)
    targets = neighbours(stream, order[pipes == target_pipe], places, after=True)
    found = (sources >= 0) & (targets >= 0)
    return make_edges(sources[found], targets[found])


def neighbours(stream: Stream, candidates: Array, places: Array, *, after: bool) -> Array:
    """For each of the rows `places`, the first candidate of its core from there on, or the last before it; or -1."""
    cores = stream.rows["core"]
    # A key has the core above the row. A search that runs off either end lands on the -1, which is no core's.
    keys = np.append(np.sort(cores[candidates].astype(np.int64) << 32 | candidates), -1)
    wanted = cores[places].astype(np.int64) << 32 | places
    slots = np.searchsorted(keys[:-1], wanted)
    found = keys[slots if after else slots - 1]
    return np.where(found >> 32 == wanted >> 32, found & 0xFFFFFFFF, -1)


def implied_edges(recording: Recording, order: Array) -> Array:
    """For the instructions that are barriers as a side effect."""
    drained = [recording.machine.ordering.drained_pipe(op) for op in recording.ops]
    found = [NO_EDGES]
    for pipe in sorted({pipe for pipe in drained if pipe is not None}):
        drains = np.array([other == pipe for other in drained])
        found.append(edges_before(recording, order[drains[recording.rows["op"][order]]], pipe, pipe, order))
    return np.concatenate(found)


def positions(stream: Stream) -> Array:
    """For each row, its place in the order of execution. A row that did not run comes after all."""
    found = np.full(len(stream.rows), len(stream.order), np.int32)
    found[stream.order] = np.arange(len(stream.order), dtype=np.int32)
    return found


def order_with(stream: Stream, edges: Array) -> Array | None:
    """An order of execution that also respects these edges, or None if they close a cycle and the kernel would hang."""
    position = positions(stream)
    if np.all(position[edges["source"]] < position[edges["target"]]):
        return stream.order
    followers, waiting = defaultdict(list), np.zeros(len(stream.order), np.int64)
    extra = np.concatenate([stream.edges, edges])[["source", "target"]].tolist()
    for source, target in (*_precedence(stream), *extra):
        if position[target] < len(stream.order):
            followers[position[source]].append(position[target])
            waiting[position[target]] += 1
    ready, done = np.flatnonzero(waiting == 0).tolist(), []
    while ready:
        done.append(heapq.heappop(ready))
        for follower in followers[done[-1]]:
            waiting[follower] -= 1
            if waiting[follower] == 0:
                heapq.heappush(ready, follower)
    return stream.order[done] if len(done) == len(stream.order) else None


def _precedence(stream: Stream) -> Iterator[tuple[int, int]]:
    """Pairs of rows that start in this order: by their pipes, by issue, and by events."""
    ran = np.sort(stream.order)
    rows = list(zip(ran.tolist(), stream.rows[["kind", "core", "pipe", "event"]][ran].tolist(), strict=True))
    signals, last_rows = defaultdict(list), defaultdict[int, dict[int, int]](dict)
    for row, (kind, _, _, event) in rows:
        if kind == Kind.SIGNAL and event >= 0:
            signals[event].append(row)
    for row, (kind, core, pipe, event) in rows:
        for other, last in last_rows[core].items():
            if other in (pipe, ISSUE_PIPE) or kind == Kind.FENCE:
                yield last, row
        if kind == Kind.WAIT:
            yield from ((signal, row) for signal in signals[event])
        last_rows[core][pipe] = row
