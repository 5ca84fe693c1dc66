"""Advice on copies and computation that could overlap: the kernel is timed with only its data holding it back."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import access_rows
from davsim.isa.model.records import GLOBAL_SPACE, ISSUE_PIPE, READ, WRITE, EdgeKind, Kind, Scope
from davsim.sim.advice import edits, figures
from davsim.sim.advice.retiming import Baseline
from davsim.sim.check.order.edges import make_edges, neighbours
from davsim.sim.check.races.search import Races, find_races
from davsim.traces import timeline, usage
from davsim.traces.recording import Recording
from davsim.traces.report.model import Advice

_LEAST_GAIN = 0.04


def advise(baseline: Baseline, races: Races) -> Iterator[Advice]:
    recording, rows = baseline.recording, baseline.recording.rows
    between_pipes = np.isin(rows["kind"], (Kind.SIGNAL, Kind.WAIT, Kind.FENCE)) & (rows["scope"] == Scope.CORE)
    free = edits.without_rows(recording, np.flatnonzero(between_pipes))
    conflicts = find_races(free, atoms=races.atoms).conflicts
    first, second = conflicts["first"], conflicts["second"]
    costs = replace(baseline.costs, rows=baseline.costs.rows.copy())
    costs.rows["busy"][between_pipes] = costs.rows["latency"][between_pipes] = 0

    def held_by(sources: Array) -> Recording:
        edges = make_edges(sources[sources >= 0], second[sources >= 0], EdgeKind.POLL)  # "Starts after it ends".
        return replace(free, edges=np.concatenate([recording.edges, edges]))

    previous = _previous_execution(rows)
    reuses = _reuses_buffer(recording, conflicts) & ~_alternates(recording, previous)[rows["site"][second]]
    exact = baseline.retime(held_by(first), costs)
    with_buffers = held_by(np.where(reuses, previous[first], first))
    doubled, how = baseline.retime(with_buffers, costs), ""
    sequence = _with_early_loads(with_buffers, previous)
    early = baseline.retime(edits.reordered(with_buffers, sequence), replace(costs, rows=costs.rows[sequence]))
    if baseline.gain(early) - baseline.gain(doubled) >= _LEAST_GAIN:
        doubled = early
        how = ", and issue the next tile's loads before computing on this one"
    reuses &= rows["pipe"][first] != rows["pipe"][second]
    if reuses.any() and baseline.gain(doubled) - max(baseline.gain(exact), 0) >= _LEAST_GAIN:
        spaces = np.unique(recording.accesses["space"][conflicts["second_access"][reuses]])
        message = _ask_for_buffers(recording, spaces, how)
        yield baseline.advice("overlap", message, _commonest_sites(rows, second[reuses]), doubled)
    elif baseline.gain(exact) >= 2 * _LEAST_GAIN:
        message = (
            "copy and compute could overlap more: flags and barriers hold back work that does not need them; "
            "set each flag just after the data is ready, and wait for it just before the data is used"
        )
        holding = np.flatnonzero(between_pipes & (rows["kind"] != Kind.SIGNAL))
        yield baseline.advice("overlap", message, _commonest_sites(rows, holding), exact)


def _ask_for_buffers(recording: Recording, spaces: Array, how: str) -> str:
    names = [recording.machine.memories[space].name for space in spaces]
    full = [u.memory for u in figures.buffers(recording) if u.memory in names and 2 * u.peak_bytes > u.capacity_bytes]
    waiting = f"these lines wait to reuse their buffer in {', '.join(names)}"
    if _overlap_share(recording) < 0.5:
        message = f"copy and compute hardly overlap, because {waiting}; double buffer: alternate between two"
    else:
        message = f"copy and compute overlap, but {waiting}; give them one more to alternate with"
    return message + how + (f" ({', '.join(full)} is over half full, so that may take smaller tiles)" if full else "")


def _with_early_loads(recording: Recording, previous: Array) -> Array:
    """The rows in a new sequence, in which each load from global memory follows the load of one iteration before.

    That matters where the scalar unit waits inside the loop, and so issues the next load late.
    """
    rows = recording.rows
    accesses = recording.accesses
    owners = access_rows(recording)
    loads = np.unique(owners[(owners >= 0) & (accesses["space"] == GLOBAL_SPACE) & (accesses["mode"] & WRITE == 0)])
    loads = loads[(rows["pipe"][loads] != ISSUE_PIPE) & (previous[loads] >= 0)]
    # A load stays behind what it waits for, behind word from other cores, and behind whatever may give its address.
    steers = np.array([site.steers for site in recording.sites])
    stops = np.flatnonzero((rows["kind"] == Kind.WAIT) | steers[rows["site"]])
    held = np.full(len(rows), -1)
    held[loads] = neighbours(recording, stops, loads, after=False)
    np.maximum.at(held, recording.edges["target"], recording.edges["source"])
    moves = held[loads] < previous[loads]
    for name in ("block", "launch"):
        moves &= rows[name][loads] == rows[name][previous[loads]]
    places = 2 * np.arange(len(rows))
    places[loads[moves]] = 2 * previous[loads[moves]] + 1
    return np.argsort(places, kind="stable")


def _overlap_share(recording: Recording) -> float:
    """Of the time spent copying or computing, whichever is less, the part in which the core does both."""
    timing = timeline.timing_of(recording)
    timed = timeline.timed_rows(recording)
    rows = recording.rows[timed]
    work = (rows["kind"] == Kind.WORK) & (rows["pipe"] != ISSUE_PIPE)
    computes = np.isin(rows["pipe"], recording.machine.compute_pipes)
    copying, computing, either = (
        int(usage.own_cycles(rows["core"][some], timing.start[timed[some]], timing.end[timed[some]]).sum())
        for some in (work & ~computes, work & computes, work)
    )
    return (copying + computing - either) / max(min(copying, computing), 1)


def _alternates(recording: Recording, previous: Array) -> Array:
    """For each site, whether it never writes where it last wrote, as it would with a single buffer."""
    accesses, owners = recording.accesses, access_rows(recording)
    writes = (accesses["mode"] & WRITE != 0) & (owners >= 0)
    address = np.full(len(previous), -1)
    address[owners[writes]] = accesses["address"][writes]
    later = np.flatnonzero(previous >= 0)
    sites, count = recording.rows["site"][later], len(recording.sites)
    same = np.bincount(sites, address[later] == address[previous[later]], count)
    alternates: Array = (same == 0) & (np.bincount(sites, minlength=count) > 0)
    return alternates


def _reuses_buffer(recording: Recording, conflicts: Array) -> Array:
    """Whether the second row only overwrites bytes on the chip, and takes no value from the first."""
    accesses, owners = recording.accesses, access_rows(recording)
    spaces = accesses["space"].astype(np.int64)
    spaces_read = np.zeros(len(recording.rows), np.int64)
    reads = (accesses["mode"] & READ != 0) & (owners >= 0)
    np.bitwise_or.at(spaces_read, owners[reads], 1 << spaces[reads])
    space = spaces[conflicts["second_access"]]
    earlier = accesses[conflicts["first_access"]]
    may_take_value = (earlier["mode"] & WRITE != 0) & (spaces_read[conflicts["second"]] >> space & 1 == 1)
    reuses: Array = (space != GLOBAL_SPACE) & ~may_take_value
    return reuses


def _previous_execution(rows: Array) -> Array:
    """For each row, the last one before it from the same site on the same core, or -1."""
    keys = rows["site"].astype(np.int64) << 16 | rows["core"]
    order = np.argsort(keys, kind="stable")
    previous = np.full(len(rows), -1)
    previous[order[1:]] = np.where(keys[order[1:]] == keys[order[:-1]], order[:-1], -1)
    return previous


def _commonest_sites(rows: Array, some: Array) -> list[int]:
    sites, counts = np.unique(rows["site"][some], return_counts=True)
    return sorted(sites[np.argsort(-counts, kind="stable")[:4]].tolist())
