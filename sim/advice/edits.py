"""A recording as it would be after a change to the kernel's synchronisation, for checking and timing again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import ISSUE_PIPE, NO_EVENT, Kind, Scope
from davsim.sim.check.order.edges import positions
from davsim.traces.recording import Recording


def without_rows(recording: Recording, removed: Array) -> Recording:
    """They become notes, so every row keeps its number and the scalar work before them stays."""
    rows = recording.rows.copy()
    for name, value in (("kind", Kind.NOTE), ("pipe", ISSUE_PIPE), ("scope", Scope.CORE), ("event", NO_EVENT)):
        rows[name][removed] = value
    return replace(recording, rows=rows, timing=None)


def with_flags_for(recording: Recording, fences: Array, pairs: Sequence[tuple[int, int]]) -> Recording:
    """Each fence becomes a flag from the first pipe of each pair to the second, or a barrier if they are the same."""
    pieces = []
    for source, target in pairs:
        if source == target:
            pieces.append((Kind.BARRIER, source))
        else:
            pieces += [(Kind.SIGNAL, source), (Kind.WAIT, target)]
    copies = np.ones(len(recording.rows), np.int64)
    copies[fences] = len(pieces)
    changed = reordered(recording, np.repeat(np.arange(len(copies)), copies))
    rows, firsts = changed.rows, (np.cumsum(copies) - copies)[fences]
    for offset, (kind, pipe) in enumerate(pieces):
        new = firsts + offset
        rows["kind"][new], rows["pipe"][new] = kind, pipe
        rows["event"][new] = {Kind.SIGNAL: new, Kind.WAIT: new - 1}.get(kind, NO_EVENT)
        if offset:  # The scalar work before the fence is done once.
            rows["scalar_ops"][new] = 0
    return changed


def reordered(recording: Recording, sequence: Array) -> Recording:
    """With the rows `sequence`, which names each at least once. They are still executed in the same order."""
    renumbered = np.empty(len(recording.rows), np.int64)
    renumbered[sequence] = np.arange(len(sequence))
    rows, edges = recording.rows[sequence], recording.edges.copy()
    paired = rows["event"] >= 0
    rows["event"][paired] = renumbered[rows["event"][paired]]
    edges["source"] = renumbered[edges["source"]]
    edges["target"] = renumbered[edges["target"]]
    position = positions(recording)[sequence]
    order = np.argsort(position, kind="stable")[: np.count_nonzero(position < len(recording.order))].astype(np.int32)
    return replace(recording, rows=rows, edges=edges, order=order, findings=[], timing=None)
