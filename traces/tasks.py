"""The blocks of a recording's tasks: which rows each has on each core, and when those ran."""

import numpy as np

from davsim.base.arrays import Array
from davsim.traces.recording import GraphRecord, Recording, Timing

SPAN = np.dtype([(name, "i8") for name in ("task", "block", "core", "first_row", "last_row", "start", "end")])
"""One core's part of one block of a task. Its times are in cycles, and negative if it is not timed."""


def spans_of_rows(rows: Array, graph: GraphRecord) -> tuple[Array, Array]:
    """For a graph's rows: their untimed SPANs, by launch, block and core; and the index of each row's."""
    launches = rows["launch"].astype(np.int64) - graph.launches.start
    keys = (launches << 16 | rows["block"]) << 16 | rows["core"]
    _, firsts, owners = np.unique(keys, return_index=True, return_inverse=True)
    spans = np.full(len(firsts), -1, SPAN)
    spans["task"], spans["first_row"] = graph.task_of_launch[launches[firsts]], firsts
    spans["block"], spans["core"] = rows["block"][firsts], rows["core"][firsts]
    np.maximum.at(spans["last_row"], owners, np.arange(len(rows)))
    return spans, owners


def spans_of(recording: Recording, graph: GraphRecord, timing: Timing) -> tuple[Array, Array]:
    """As `spans_of_rows`, with times, and with rows numbered as in the recording."""
    own = recording.rows_of_launches(graph.launches)
    spans, owners = spans_of_rows(recording.rows[own], graph)
    spans["first_row"] += own.start
    spans["last_row"] += own.start
    spans["start"] = timing.issue[spans["first_row"]]
    np.maximum.at(spans["end"], owners, timing.end[own])
    return spans, owners


def timed_spans(recording: Recording, graph: GraphRecord, timing: Timing) -> Array:
    spans, _ = spans_of(recording, graph, timing)
    return np.compress((spans["start"] >= 0) & (spans["end"] >= spans["start"]), spans)


def critical_spans(graph: GraphRecord, spans: Array) -> list[tuple[int, str]]:
    """The chain that ends last, in order of time. Beside each span, what it waited for; see `CriticalTask`."""
    awaited, ends = last_spans(graph, spans)[1], [*spans["end"].tolist(), -1]
    by_core = np.lexsort((spans["start"], spans["core"]))
    previous = np.full(len(spans), -1)
    previous[by_core[1:]] = np.where(np.diff(spans["core"][by_core]) == 0, by_core[:-1], -1)
    chain: dict[int, str] = {}
    span = int(spans["end"].argmax()) if len(spans) else -1
    while span >= 0 and span not in chain:  # Times from a file could lead in a circle.
        needed, on_core = awaited[spans["task"][span]], int(previous[span])
        chain[span] = "core" if ends[on_core] > ends[needed] else "dependency" if needed >= 0 else "launch"
        span = on_core if chain[span] == "core" else needed
    return list(reversed(chain.items()))


def last_spans(graph: GraphRecord, spans: Array) -> tuple[list[int], list[int]]:
    """For each task, the span that ends last of its own, and of those that it waits for; or -1.

    A task with no span of its own ends with the one that it waits for.
    """
    last, by_end = np.full(len(graph.tasks), -1), np.argsort(spans["end"], kind="stable")
    last[spans["task"][by_end]] = by_end
    own, ends = last.tolist(), [*spans["end"].tolist(), -1]
    awaited: list[int] = []
    for number, task in enumerate(graph.tasks):
        awaited.append(max((own[earlier] for earlier in task.after), key=ends.__getitem__, default=-1))
        if own[number] < 0:
            own[number] = awaited[number]
    return own, awaited
