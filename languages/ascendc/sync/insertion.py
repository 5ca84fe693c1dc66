"""Splices the rows of automatic synchronisation into a recording."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import inlined, jit
from davsim.isa.model.ordering import Inserted
from davsim.isa.model.records import AUTOMATIC, NO_EVENT, ROW, Kind
from davsim.traces.recording import Recording

NEED = np.dtype([("row", "i4"), ("source", "i4"), ("after", "i4")])
"""A row that must wait for a pipe. `after` is the last place in the order of execution that the signal must follow."""


class _Splice(NamedTuple):
    old: Array
    needs: Array
    patterns: Array
    """By source and target pipe: the ROWs to insert, but for their core, block and site."""
    lengths: Array
    rows: Array
    renumbered: Array
    gaps: Array
    """For each inserted row, its number and how many of the old rows ran before it."""


def insert_rows(recording: Recording, needs: Array, inserted: dict[tuple[int, int], tuple[Inserted, ...]]) -> Recording:
    """`needs` are in the order of their rows."""
    old, pipes = recording.rows, len(recording.machine.pipes)
    uses = np.bincount(needs["source"] * pipes + old["pipe"][needs["row"]], minlength=pipes**2).reshape(pipes, pipes)
    patterns = np.zeros((pipes, pipes, max(map(len, inserted.values()))), ROW)
    ops, operands, lengths = list(recording.ops), list[int](), np.zeros_like(uses)
    for source, target in np.argwhere(uses).tolist():
        lengths[source, target] = len(inserted[source, target])
        for row, new in zip(patterns[source, target], inserted[source, target], strict=False):
            if new.op not in ops:
                ops.append(new.op)
            row["op"], row["kind"], row["pipe"], row["channel"] = ops.index(new.op), new.kind, new.pipe, new.channel
            row["marks"], row["operand_start"] = AUTOMATIC, len(recording.operands) + len(operands)
            operands += new.operands

    added = int((uses * lengths).sum())
    rows, renumbered = np.empty(len(old) + added, ROW), np.empty(len(old), np.int32)
    splice = _Splice(old, needs, patterns, lengths, rows, renumbered, np.empty((added, 2), np.int32))
    order = np.empty(len(recording.order) + added, np.int32)
    _splice(splice, recording.order, np.zeros(len(old) + 2, np.int32), order)
    edges = recording.edges.copy()
    edges["source"], edges["target"] = renumbered[edges["source"]], renumbered[edges["target"]]
    return replace(
        recording,
        rows=rows,
        ops=tuple(ops),
        operands=np.concatenate([recording.operands, np.array(operands, np.int64)]),
        edges=edges,
        order=order,
        findings=[
            replace(found, _rows=tuple(int(renumbered[row]) for row in found._rows)) for found in recording.findings
        ],
    )


@jit
def _splice(splice: _Splice, old_order: Array, spare: Array, order: Array) -> None:
    for place in range(len(old_order)):
        spare[old_order[place]] = place
    added = need = 0
    for number in range(len(splice.old)):
        while need < len(splice.needs) and splice.needs[need].row == number:
            added = _add_pattern(splice, need, added, spare[number])
            need += 1
        splice.renumbered[number] = number + added
        splice.rows[number + added] = splice.old[number]
        spare[number] = 0
    for number in range(len(splice.old)):
        if splice.old[number].event >= 0:
            splice.rows[splice.renumbered[number]].event = splice.renumbered[splice.old[number].event]
    _merge_orders(splice, old_order, spare, order)


@inlined
def _add_pattern(splice: _Splice, index: int, added: int, place: int) -> int:
    need = splice.needs[index]
    target, first = splice.old[need.row], need.row + added
    length = splice.lengths[need.source, target.pipe]
    for step in range(length):
        splice.rows[first + step] = splice.patterns[need.source, target.pipe, step]
        row = splice.rows[first + step]
        row.core, row.block, row.launch, row.site = target.core, target.block, target.launch, target.site
        row.access_start, row.event = target.access_start, NO_EVENT if row.kind == Kind.BARRIER else first
        splice.gaps[added + step, 0] = first + step
        splice.gaps[added + step, 1] = need.after + 1 if row.kind == Kind.SIGNAL else place
    return int(added + length)


@inlined
def _merge_orders(splice: _Splice, old_order: Array, before: Array, order: Array) -> None:
    """A counting sort of the new rows into the gaps of the old order. `before` starts as zeros."""
    for i in range(len(splice.gaps)):
        before[splice.gaps[i, 1] + 1] += 1
    for place in range(len(old_order)):
        before[place + 1] += before[place]
        order[place + before[place + 1]] = splice.renumbered[old_order[place]]
    for i in range(len(splice.gaps)):
        gap = splice.gaps[i, 1]
        order[gap + before[gap]] = splice.gaps[i, 0]
        before[gap] += 1
