"""What waits in a core's pipes at one moment, and which of its flags are raised."""

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import AUTOMATIC, Kind, Scope
from davsim.sim.debug.playback import Playback


def queued(playback: Playback, issued: int, core: int) -> dict[str, list[int]]:
    """By pipe, the rows that have been issued and cannot run yet."""
    recording = playback.recording
    rows = _own(playback, core)
    rows = rows[(rows < issued) & (playback.positions[rows] >= playback.executed_before(issued))]
    rows = rows[recording.rows["kind"][rows] != Kind.NOTE]
    pipes = recording.rows["pipe"][rows]
    return {recording.machine.pipes[pipe]: rows[pipes == pipe].tolist() for pipe in np.unique(pipes).tolist()}


def raised(playback: Playback, issued: int, core: int) -> list[int]:
    """The signals that no wait has taken: the core's own, and one of each round of other cores that it will take."""
    rows, own = playback.recording.rows, _own(playback, core)
    has_run = playback.positions < playback.executed_before(issued)
    signals, waits = (rows["kind"] == kind for kind in (Kind.SIGNAL, Kind.WAIT))
    untaken = own[signals[own] & has_run[own]]
    untaken = untaken[~np.isin(rows["event"][untaken], rows["event"][waits & has_run])]
    awaited = rows["event"][own[waits[own] & ~has_run[own] & (rows["scope"][own] != Scope.CORE)]]
    arrived = np.setdiff1d(awaited[awaited >= 0], [*rows["event"][signals & ~has_run], *rows["event"][untaken]])
    return sorted(map(int, (*untaken, *arrived)))


def _own(playback: Playback, core: int) -> Array:
    """The compiler's automatic flags are left out, since they are added after the run."""
    rows = playback.recording.rows
    return np.flatnonzero((rows["core"] == core) & (rows["marks"] & AUTOMATIC == 0))
