"""Loops that wait for another core by reading global memory until it changes.

Such a read is meant to race with the write that it waits for. It is synchronisation, not a fault: what the writer had
finished before that write is finished for whatever follows the loop.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import accesses_of, common_bytes, ends
from davsim.isa.model.records import ATOMIC, GLOBAL_SPACE, ISSUE_PIPE, REREAD, WRITE, EdgeKind
from davsim.sim.check.folding import runners
from davsim.sim.check.order.edges import NO_EDGES, make_edges, neighbours, positions
from davsim.traces.recording import Recording


class Polling(NamedTuple):
    reads: Array
    """The rows that read the polled words."""
    edges: Array


NO_POLLING = Polling(np.empty(0, np.int64), NO_EDGES)


def loop_tests(recording: Recording) -> Array:
    """For each site, whether it is a scalar load that decides when a wait ends (see `frontend/ir/waits.py`)."""
    return np.array(["loop" in site.feeds for site in recording.sites], bool)


def find_polling(recording: Recording, order: Array, conflicts: Array) -> Polling:
    """`conflicts` are those found with no regard for polling. A loop that meets no other core's write is not a poll."""
    rows = recording.rows
    across = conflicts[runners(recording, conflicts["first"]) != runners(recording, conflicts["second"])]
    if not len(across) or not (ends_a_loop := loop_tests(recording)).any():
        return NO_POLLING
    indices, owners = accesses_of(recording, np.sort(order))
    accesses = recording.accesses[indices]
    writes, is_global = accesses["mode"] & WRITE != 0, accesses["space"] == GLOBAL_SPACE
    tests = ~writes & ends_a_loop[rows["site"][owners]] & (rows["pipe"][owners] == ISSUE_PIPE)
    copies = np.unique(owners[is_global & ~writes & (rows["pipe"][owners] != ISSUE_PIPE)])
    copies, copy_tests = _tested_copies(recording, copies, owners[tests & ~is_global], accesses[tests & ~is_global])
    reads = np.concatenate([owners[tests & is_global], copies])
    deciders = np.concatenate([owners[tests & is_global], copy_tests])
    racing = np.isin(reads, np.concatenate([across["first"], across["second"]]))
    addresses = np.zeros(len(rows), np.int64)
    addresses[owners[is_global]] = accesses["address"][is_global]
    polls = np.isin(addresses[reads], addresses[reads[racing]])
    if not polls.any():
        return NO_POLLING
    written = accesses[is_global & writes], owners[is_global & writes]
    edges = np.concatenate([NO_EDGES, *_edges(recording, reads[polls], deciders[polls], *written)])
    # A barrier reads its counter once before it adds to it, to learn the round. That read orders nothing.
    loads = is_global & ~writes & (rows["pipe"][owners] == ISSUE_PIPE)
    polled = accesses["address"][loads & np.isin(owners, reads[polls])]
    counters = np.intersect1d(polled, accesses["address"][is_global & (accesses["mode"] & ATOMIC != 0)])
    return Polling(np.union1d(reads[polls], owners[loads & np.isin(accesses["address"], counters)]), edges)


def _tested_copies(recording: Recording, copies: Array, tests: Array, tested: Array) -> tuple[Array, Array]:
    """The copies from global memory whose data ends a loop, and for each the first scalar load that looks at it.

    That load reads what the copy wrote, or else the copy is seen to repeat, as when a vector sum comes in between.
    """
    rows = recording.rows
    nearest = neighbours(recording, copies, tests, after=False)
    tests, tested, nearest = tests[nearest >= 0], tested[nearest >= 0], nearest[nearest >= 0]
    repeating = rows["site"][copies[rows["marks"][copies] & REREAD != 0]]
    linked = np.isin(rows["site"][nearest], repeating)
    for slot in range(int(rows["access_count"][nearest].max(initial=0))):
        last = rows["access_count"][nearest] - 1
        target = recording.accesses[rows["access_start"][nearest] + np.minimum(slot, last)]
        inside = (target["address"] <= tested["address"]) & (tested["address"] < ends(target))
        linked |= inside & (target["space"] == tested["space"])
    found, first = np.unique(nearest[linked], return_index=True)
    return found, tests[linked][first]


def _edges(recording: Recording, reads: Array, deciders: Array, writes: Array, writers: Array) -> Iterator[Array]:
    """From each write to a polled word, to the first time that each other core's loop saw it."""
    position = positions(recording)
    by_time = np.argsort(position[reads])
    decider_of = dict(zip(reads.tolist(), deciders.tolist(), strict=True))
    indices, readers = accesses_of(recording, reads[by_time])
    is_global = recording.accesses["space"][indices] == GLOBAL_SPACE
    polled, readers = recording.accesses[indices[is_global]], readers[is_global]
    starts, stops = polled["address"], ends(polled)
    near = (writes["address"] < stops.max()) & (ends(writes) > starts.min())
    writes, writers = writes[near], writers[near]
    write_ends = ends(writes)
    for start, stop in sorted(set(zip(starts.tolist(), stops.tolist(), strict=True))):
        same = np.flatnonzero((starts == start) & (stops == stop))
        meeting = np.flatnonzero((writes["address"] < stop) & (write_ends > start))
        exact = (writes["count"][meeting] == 1) & (polled["count"][same[0]] == 1)
        exact[~exact] = [common_bytes(polled[same[0]], write) is not None for write in writes[meeting[~exact]]]
        sources = writers[meeting[exact]]
        for runner in np.unique(runners(recording, readers[same])):
            loop = readers[same][runners(recording, readers[same]) == runner]
            foreign = sources[runners(recording, sources) != runner]
            seen_at = np.searchsorted(position[loop], position[foreign])
            seen = seen_at < len(loop)
            targets = np.array([decider_of[read] for read in loop[seen_at[seen]].tolist()], np.int64)
            yield make_edges(foreign[seen], targets, EdgeKind.POLL)
