"""The orders between tasks that their data needs, held against the edges that their graph has.

Each byte's users are taken in the order in which their values were computed. A writer needs the users since the last
writer, and a reader needs the last writer. If those orders hold, all others follow.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import spread
from davsim.isa.model.records import ATOMIC, READ, WRITE
from davsim.sim.dependencies.footprint import PIECE, are_near, pieces_of, runs_of
from davsim.traces.recording import GraphRecord, Recording

_SIDE = np.dtype([(name, "i8") for name in ("task", "row", "mode")])
"""The row is negative for what the runtime touches itself."""
NEED = np.dtype([("earlier", _SIDE), ("later", _SIDE), ("start", "i8"), ("end", "i8"), ("shares_line", "?")])
"""Two tasks, and the first bytes for which they need an order. With `shares_line`, only since they write to one line,
which a scalar store through a data cache writes back whole."""

_USES_AT_ONCE = 1 << 21
_PRECEDENCE = np.zeros(max(READ, WRITE, ATOMIC) + 1, np.int64)
_PRECEDENCE[[WRITE, ATOMIC, READ]] = range(3)
"""Which of a task's uses of a byte stands for them all."""


def needs_of(recording: Recording, graph: GraphRecord) -> Array:
    """One NEED for each pair of tasks."""
    pieces, rows, cached = _pieces(recording, graph)
    found = list(_needs(pieces, rows))
    writes = pieces["mode"] != READ
    if (stores := cached & writes).any():
        line_bytes = recording.machine.ordering.cache_line_bytes
        pieces["address"][stores] -= pieces["address"][stores] % line_bytes
        pieces["size"][stores] = line_bytes
        for needs in _needs(pieces[writes], rows[writes]):
            needs["shares_line"] = True
            found.append(needs)
    needs = np.concatenate([np.empty(0, NEED), *found])
    return np.take(needs, _first_of_each(needs["earlier"]["task"], needs["later"]["task"]))


def _first_of_each(earlier: Array, later: Array) -> Array:
    return np.unique(later << 32 | earlier, return_index=True)[1]


def _pieces(recording: Recording, graph: GraphRecord) -> tuple[Array, Array, Array]:
    """As `pieces_of`, once each, with tasks for places."""
    own = recording.rows_of_launches(graph.launches)
    pieces, rows, cached = pieces_of(recording, own.start + np.flatnonzero(recording.executed()[own]))
    pieces["place"] = graph.task_of_launch[recording.rows["launch"][rows] - graph.launches.start]
    touched = [
        (touch.address, touch.size_bytes, 0, 1, 0, 1, touch.mode, number)
        for number, task in enumerate(graph.tasks)
        for touch in task.touches
    ]
    pieces = np.append(pieces, np.array(touched, PIECE))
    rows, cached = np.append(rows, np.full(len(touched), -1)), np.append(cached, np.zeros(len(touched), np.bool_))
    kept = are_near(pieces, pieces[pieces["mode"] != READ])
    for region in recording.regions:
        if region.role == "private":
            kept &= (pieces["address"] < region.address) | (pieces["address"] >= region.address + region.size_bytes)
    distinct = np.unique(pieces[kept].view(f"V{PIECE.itemsize}"), return_index=True)[1]
    chosen = np.flatnonzero(kept)[np.sort(distinct)]
    return pieces[chosen], rows[chosen], cached[chosen]


def _needs(pieces: Array, rows: Array) -> Iterator[Array]:
    """Memory is cut wherever a run of bytes starts or ends, and the cuts are taken a stretch at a time."""
    numbered = pieces.copy()
    numbered["place"] = np.arange(len(pieces))
    starts, ends, owners = runs_of(numbered)
    cuts = np.unique(np.concatenate([starts, ends]))
    firsts, lasts = np.searchsorted(cuts, starts), np.searchsorted(cuts, ends)
    users = np.cumsum(np.bincount(firsts, minlength=len(cuts)) - np.bincount(lasts, minlength=len(cuts)))
    stretches = np.flatnonzero(np.diff(np.cumsum(users) // _USES_AT_ONCE, prepend=-1))
    tasks, modes = pieces["place"][owners], pieces["mode"][owners]
    for low, high in pairwise([*stretches.tolist(), len(cuts)]):
        first, last = np.clip(firsts, low, high), np.clip(lasts, low, high)
        segments, runs = spread(first, last - first)
        earlier, later = (runs[side] for side in _successive(segments, tasks[runs], modes[runs]))
        chosen = _first_of_each(tasks[earlier], tasks[later])
        earlier, later = earlier[chosen], later[chosen]
        needs = np.zeros(len(chosen), NEED)
        for name, side in (("earlier", earlier), ("later", later)):
            needs[name]["task"], needs[name]["row"], needs[name]["mode"] = tasks[side], rows[owners[side]], modes[side]
        needs["start"], needs["end"] = (
            np.maximum(starts[earlier], starts[later]),
            np.minimum(ends[earlier], ends[later]),
        )
        yield needs


def _successive(segments: Array, tasks: Array, modes: Array) -> tuple[Array, Array]:
    """Pairs of indices of these uses. Reads in a row form a group, as do atomic updates, and each needs the last."""
    order = np.lexsort((_PRECEDENCE[modes], tasks, segments))
    opens_task = (np.diff(segments[order], prepend=-1) != 0) | (np.diff(tasks[order], prepend=-1) != 0)
    uses = order[opens_task]
    # A task that uses a byte in two ways contends with every other.
    ways = np.bitwise_or.reduceat(modes[order], np.flatnonzero(opens_task)) if len(uses) else modes
    opens_segment = np.diff(segments[uses], prepend=-1) != 0
    opens_group = opens_segment | (np.diff(ways, prepend=0) != 0) | ~np.isin(ways, (READ, ATOMIC))
    firsts, groups = np.flatnonzero(opens_group), np.cumsum(opens_group) - 1
    before = firsts[np.maximum(groups - 1, 0)]
    earlier, later = spread(before, np.where(opens_segment[firsts[groups]], 0, firsts[groups] - before))
    return uses[earlier], uses[later]


def _ancestors(graph: GraphRecord) -> list[int]:
    """For each task, a bit for each one that is certain to end before it starts."""
    found: list[int] = []
    for task in graph.tasks:
        bits = 0
        for earlier in task.after:
            bits |= found[earlier] | 1 << earlier
        found.append(bits)
    return found


def _pairs(needs: Array) -> Iterator[tuple[int, int]]:
    return zip(needs["earlier"]["task"].tolist(), needs["later"]["task"].tolist(), strict=True)


def unmet(graph: GraphRecord, needs: Array) -> Array:
    """Those for which no path leads from the earlier task to the later."""
    ancestors = _ancestors(graph)
    return np.compress([not ancestors[later] >> earlier & 1 for earlier, later in _pairs(needs)], needs)


def needless_edges(graph: GraphRecord, needs: Array) -> list[tuple[int, int]]:
    """Edges that can all be removed with every need still met.

    Left out are those that another path implies, which cost nothing, and those of the runtime's own waits.
    """
    ancestors, wanted = _ancestors(graph), [0] * len(graph.tasks)
    for earlier, later in _pairs(needs):
        wanted[later] |= 1 << earlier
    found = []
    for later in reversed(range(len(graph.tasks))):
        task, implied, direct = graph.tasks[later], 0, wanted[later]
        for earlier in task.after:
            implied |= ancestors[earlier]
        # The edges that stay in any case are asked first, so that no other is kept for what they bring too.
        stays = {n for n in task.after if (direct | implied) >> n & 1 or task.is_wait or graph.tasks[n].is_wait}
        wanted[later] &= ~sum(1 << n for n in stays)
        for earlier in sorted(task.after, key=lambda n: (n not in stays, -n)):
            brought = wanted[later] & (ancestors[earlier] | 1 << earlier)
            wanted[later] ^= brought
            wanted[earlier] |= brought & ancestors[earlier]
            if not brought and earlier not in stays:
                found.append((earlier, later))
    return sorted(found)
