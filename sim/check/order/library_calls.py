"""Which rows one call into a library issued. It goes by the calls that ran, never by their lines."""

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import AUTOMATIC, CONTINUES
from davsim.sim.check.order.edges import neighbours
from davsim.traces.recording import Recording


def begins_call(recording: Recording, rows: Array) -> Array:
    """For each row, whether a statement of the user's could come between it and its core's previous row."""
    in_library = np.array([bool(site.call) for site in recording.sites], bool)[recording.rows["site"][rows]]
    return np.asarray(~in_library | (recording.rows["marks"][rows] & (CONTINUES | AUTOMATIC) == 0))


def rows_of_call(recording: Recording, row: int) -> Array:
    """All the rows of the executed call that issued this one."""
    on_core = np.flatnonzero(recording.rows["core"] == recording.rows["core"][row])
    calls = np.cumsum(begins_call(recording, on_core))
    return np.asarray(on_core[calls == calls[np.searchsorted(on_core, row)]])


def in_one_call(recording: Recording, first: Array, second: Array) -> Array:
    """For each pair of rows, whether the same call of a library's function issued both."""
    rows = recording.rows
    numbers: dict[object, int] = {}
    callers = [numbers.setdefault((site.call, site.user_frames), len(numbers)) for site in recording.sites]
    caller = np.where([bool(site.call) for site in recording.sites], callers, -1)
    early, late = np.minimum(first, second), np.maximum(first, second)
    early_caller, late_caller = caller[rows["site"][early]], caller[rows["site"][late]]
    together = (early_caller == late_caller) & (early_caller >= 0)
    together &= (rows["core"][early] == rows["core"][late]) & ~begins_call(recording, late)
    if together.any():
        starts = np.flatnonzero(rows["marks"] & (CONTINUES | AUTOMATIC) == 0)
        together[together] = neighbours(recording, starts, late[together], after=False) <= early[together]
    return np.asarray(together)
