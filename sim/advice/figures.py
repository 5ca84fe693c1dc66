"""The parts of a report that are sums over the rows: cores, buffers, paths, source lines and the roofline."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.costs import Costs
from davsim.isa.model.footprints import access_bytes, access_rows, ends
from davsim.isa.model.records import GLOBAL_SPACE, ISSUE_PIPE, Kind
from davsim.sim.advice.critical_path import CriticalPath
from davsim.traces import timeline, usage
from davsim.traces.coverage import are_written
from davsim.traces.recording import Recording
from davsim.traces.report.model import Balance, BufferUse, LineCost, Roofline, Traffic

_SMALLEST_BUFFER_BYTES = 1024
"""A smaller memory stands for registers."""


def balance(recording: Recording) -> Iterator[Balance]:
    cores, timed = recording.machine.cores, timeline.timed_rows(recording)
    ends = np.full(len(cores), -1)
    np.maximum.at(ends, recording.rows["core"][timed], timeline.timing_of(recording).end[timed])
    for kind in dict.fromkeys(core.kind for core in cores):
        own = ends[[core.kind == kind for core in cores]]
        if len(used := own[own >= 0]):
            mean, last = float(used.mean()), int(used.max())
            yield Balance(kind, len(used), len(own), int(used.min()), mean, last, last / mean - 1 if mean else 0.0)


def buffers(recording: Recording) -> Iterator[BufferUse]:
    accesses, stops = recording.accesses, ends(recording.accesses)
    for space, memory in enumerate(recording.machine.memories):
        if memory.size_bytes < _SMALLEST_BUFFER_BYTES:
            continue
        if peak := int(stops[accesses["space"] == space].max(initial=0)):
            yield BufferUse(memory.name, peak, memory.size_bytes)


def _timed_accesses(recording: Recording) -> tuple[Array, Array]:
    """The accesses of the rows that ran, and beside each its row."""
    owners = access_rows(recording)
    ran = (
        (owners >= 0) & (timeline.timing_of(recording).end[owners] >= 0) & (recording.rows["kind"][owners] == Kind.WORK)
    )
    return recording.accesses[ran], owners[ran]


def paths(recording: Recording, costs: Costs | None) -> Iterator[Traffic]:
    """A transfer's bytes are counted in global memory if it has an end there, and otherwise as written."""
    rows, machine = recording.rows, recording.machine
    accesses, owners = _timed_accesses(recording)
    sizes = access_bytes(accesses)
    writes = are_written(recording, accesses, owners)
    ends = []
    for side in (~writes, writes):
        by_size = np.flatnonzero(side)[np.argsort(sizes[side], kind="stable")]
        space = np.full(len(rows), -1)
        space[owners[by_size]] = accesses["space"][by_size]  # The largest access stays.
        main = side & (accesses["space"] == space[owners])
        ends.append((space, np.bincount(owners[main], sizes[main], len(rows))))
    (source, read), (target, written) = ends
    computes = np.isin(rows["pipe"], machine.compute_pipes)
    if costs is not None:
        computes &= costs.rows["operations"] > 0
    transfers = (source >= 0) & (target >= 0) & ~computes & (rows["pipe"] != ISSUE_PIPE)
    moved = np.where(source == GLOBAL_SPACE, read, written)
    routes = source * len(machine.memories) + target
    for route in np.unique(routes[transfers]).tolist():
        own = moved[transfers & (routes == route)]
        from_name, to_name = (machine.memories[space].name for space in divmod(route, len(machine.memories)))
        yield Traffic(from_name, to_name, len(own), int(own.sum()), _per_nanosecond(recording, own.sum()))


def _per_nanosecond(recording: Recording, amount: float) -> float:
    return float(amount) / max(timeline.timing_of(recording).cycles, 1) * recording.machine.clock_mhz / 1000


def roofline(recording: Recording, costs: Costs) -> Iterator[Roofline]:
    """The bandwidth roof is what the shared paths can carry with this kernel's share of cache hits."""
    rows = recording.rows
    machine = recording.machine
    ran = timeline.timing_of(recording).end >= 0
    accesses, _ = _timed_accesses(recording)
    moved = float(access_bytes(accesses[accesses["space"] == GLOBAL_SPACE]).sum())
    traffic = costs.rows["traffic"][ran].sum(axis=0, dtype=np.float64)
    least_cycles = max(
        (carried / path.bytes_per_cycle for carried, path in zip(traffic, costs.paths, strict=False)), default=0
    )
    if not (moved and least_cycles and costs.peak_operations):
        return
    bytes_per_cycle = max(moved / least_cycles, costs.paths[0].bytes_per_cycle)
    peaks = np.array(costs.peak_operations)[rows["op"]]
    ghz = machine.clock_mhz / 1000
    for pipe in machine.compute_pipes:
        own = ran & (rows["pipe"] == pipe) & (peaks > 0)
        operations = costs.rows["operations"][own].astype(np.float64)
        if total := float(operations.sum()):
            kinds = {machine.cores[core].kind for core in np.unique(rows["core"][own])}
            per_cycle = total / (operations / peaks[own]).sum() * sum(core.kind in kinds for core in machine.cores)
            rates = (_per_nanosecond(recording, total), float(per_cycle * ghz), float(bytes_per_cycle * ghz))
            yield Roofline(machine.pipes[pipe], round(total), total / moved, *rates)


def site_cycles(recording: Recording, path: CriticalPath) -> Array:
    """For each site: its instructions, and its busy, stalled and critical cycles."""
    timing = timeline.timing_of(recording)
    timed = timeline.timed_rows(recording)
    sites = recording.rows["site"]
    kinds = recording.rows["kind"][timed]
    tracks = timeline.tracks_of(recording)
    work = timed[kinds == Kind.WORK]
    holds = timed[np.isin(kinds, usage.HOLDING)]
    both = np.concatenate([work, holds])
    busy = usage.own_cycles(tracks[work], timing.start[work], timing.end[work])
    stalled = usage.own_cycles(tracks[both], timing.start[both], timing.end[both])[len(work) :]
    columns = ((timed, None), (work, busy), (holds, stalled), (path.rows, path.cycles))
    totals = [np.bincount(sites[rows], cycles, len(recording.sites)) for rows, cycles in columns]
    return np.stack(totals, axis=1).astype(np.int64)


def lines(recording: Recording, sites: Array) -> list[LineCost]:
    totals: dict[tuple[str, int], Array] = defaultdict(lambda: np.zeros(sites.shape[1], np.int64))
    for site, cycles in zip(recording.sites, sites, strict=True):
        if cycles.any():
            totals[site.user_frames[0][:2] if site.frames else ("(unknown)", 0)] += cycles
    found = [
        LineCost(*place, recording.source_line(*place).strip(), *cycles.tolist()) for place, cycles in totals.items()
    ]
    return sorted(found, key=lambda line: (-line.critical_cycles, -line.busy_cycles, line.file, line.line))
