"""How long each pipe was busy or stalled, from a recording's times alone."""

from dataclasses import dataclass

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import ISSUE_PIPE, Kind
from davsim.traces import timeline
from davsim.traces.recording import Recording

HOLDING = (Kind.WAIT, Kind.BARRIER, Kind.FENCE)


@dataclass(frozen=True)
class PipeUse:
    """One pipe, on average over the cores of one kind that ran anything."""

    core: str
    pipe: str
    instructions: int
    busy_cycles: float
    stalled_cycles: float
    """With no work in flight, and held at a wait or a barrier."""
    busy: float
    """As a share of the kernel's cycles, like `stalled`."""
    stalled: float


def running_maximum(groups: Array, values: Array) -> Array:
    """Starts again wherever the group changes. No value may be negative."""
    shift = np.cumsum(np.diff(groups, prepend=groups[:1]) != 0) * (int(values.max(initial=0)) + 1)
    maximum: Array = np.maximum.accumulate(values + shift) - shift
    return maximum


def own_cycles(groups: Array, start: Array, end: Array) -> Array:
    """What each interval adds to those of its group that start before it. A group's sum is the length of its union."""
    order = np.lexsort((start, groups))
    groups, begins, ends = groups[order], start[order], end[order]
    earlier_end = np.where(groups[1:] == groups[:-1], running_maximum(groups, ends)[:-1], 0)
    begins[1:] = np.maximum(begins[1:], earlier_end)
    own = np.empty(len(order), np.int64)
    own[order] = np.maximum(ends - begins, 0)
    return own


def busy_and_stalled(recording: Recording) -> tuple[Array, Array]:
    """Cycles, by core and pipe."""
    timing = timeline.timing_of(recording)
    timed = timeline.timed_rows(recording)
    tracks = timeline.tracks_of(recording)
    kinds = recording.rows["kind"][timed]
    shape = (len(recording.machine.cores), len(recording.machine.pipes))

    def covered(rows: Array) -> Array:
        own = own_cycles(tracks[rows], timing.start[rows], timing.end[rows])
        return np.bincount(tracks[rows], own, shape[0] * shape[1]).reshape(shape).astype(float)

    busy = covered(timed[kinds == Kind.WORK])
    stalled = covered(timed[np.isin(kinds, (Kind.WORK, *HOLDING))]) - busy
    busy[:, ISSUE_PIPE] += timing.issue_cycles or 0
    return busy, stalled


def pipe_use(recording: Recording) -> list[PipeUse]:
    machine = recording.machine
    cycles = max(timeline.timing_of(recording).cycles, 1)
    busy, stalled = busy_and_stalled(recording)
    tracks = timeline.tracks_of(recording)[timeline.timed_rows(recording)]
    counts = np.bincount(tracks, minlength=busy.size).reshape(busy.shape)
    uses = []
    for kind in dict.fromkeys(core.kind for core in machine.cores):
        cores = np.array([core.kind == kind for core in machine.cores]) & counts.any(axis=1)
        for pipe in np.flatnonzero((counts + busy)[cores].any(axis=0)):
            mean_busy = float(busy[cores, pipe].mean())
            mean_stalled = float(stalled[cores, pipe].mean())
            figures = (mean_busy, mean_stalled, mean_busy / cycles, mean_stalled / cycles)
            uses.append(PipeUse(kind, machine.pipes[pipe], int(counts[cores, pipe].sum()), *figures))
    return uses


def summary(recording: Recording) -> str:
    """A few lines: the time, and how busy each pipe was."""
    machine, timing = recording.machine, timeline.timing_of(recording)
    lines = [f"{timing.cycles:,} cycles, {timing.cycles / machine.clock_mhz:,.2f} us on {machine.name}"]
    uses = [use for use in pipe_use(recording) if use.busy_cycles]
    for kind in dict.fromkeys(use.core for use in uses):
        lines.append(f"  busy on {kind} cores: " + ", ".join(f"{u.pipe} {u.busy:.0%}" for u in uses if u.core == kind))
    return "\n".join([*lines, *(f"  note: {note}" for note in timing.notes)])
