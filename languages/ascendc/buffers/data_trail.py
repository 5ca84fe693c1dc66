"""Follows bytes of one core's local memory through a recording: who wrote them, who reads them, and where they go."""

from collections.abc import Iterator

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import accesses_of, bytes_of, ends
from davsim.isa.model.records import GLOBAL_SPACE, ISSUE_PIPE, READ, WRITE
from davsim.traces.recording import Recording

_MOST_STEPS = 256


def keeps_all(recording: Recording, row: int) -> bool:
    """A copy out or a scalar load keeps all that it reads. Vector code often drops the surplus lanes of a repeat."""
    return bool(recording.rows["pipe"][row] == ISSUE_PIPE or GLOBAL_SPACE in recording.footprint(row)["space"])


class DataTrail:
    """The accesses of one block on one core to one memory, in program order. A row's reads come before its writes."""

    def __init__(self, recording: Recording, core: int, block: int, space: int) -> None:
        self._recording, self._space = recording, space
        rows = np.flatnonzero((recording.rows["core"] == core) & (recording.rows["block"] == block))
        indices, owners = accesses_of(recording, rows)
        here = np.flatnonzero(recording.accesses["space"][indices] == space)
        here = here[np.lexsort((recording.accesses["mode"][indices[here]] & WRITE, owners[here]))]
        self._indices, self._rows = indices[here], owners[here]
        self._accesses = recording.accesses[self._indices]
        self._ends = ends(self._accesses)

    def _meeting(self, addresses: Array, eligible: Array) -> Array:
        if not len(addresses):
            return np.empty(0, np.int64)
        return np.flatnonzero(eligible & (self._accesses["address"] <= addresses[-1]) & (self._ends > addresses[0]))

    def _touches(self, order: Array, addresses: Array) -> Iterator[tuple[int, Array]]:
        """Each of these accesses that is the first among them to touch some of the bytes, and those bytes."""
        for i in order[:_MOST_STEPS].tolist():
            touched = np.isin(addresses, bytes_of(self._accesses[i : i + 1]))
            if touched.any():
                yield i, addresses[touched]
                addresses = addresses[~touched]
            if not len(addresses):
                return

    def written_before(self, row: int, addresses: Array, skipped: Array) -> Array:
        """Which of the bytes an earlier row wrote. `skipped` are indices of accesses that do not count."""
        eligible = (self._rows < row) & (self._accesses["mode"] & WRITE != 0) & ~np.isin(self._indices, skipped)
        found = [touched for _, touched in self._touches(self._meeting(addresses, eligible)[::-1], addresses)]
        return np.sort(np.concatenate([addresses[:0], *found]))

    def next_reader(self, row: int, addresses: Array, skipped: Array) -> int | None:
        """The first later row that reads one of the bytes before it is written again."""
        eligible = (self._rows > row) & ~np.isin(self._indices, skipped)
        touches = self._touches(self._meeting(addresses, eligible), addresses)
        return next((int(self._rows[i]) for i, _ in touches if self._accesses["mode"][i] & READ), None)

    def keeper(self, row: int, addresses: Array) -> int | None:
        """The row at which what `row` reads from these bytes reaches global memory or the scalar unit, if it does."""
        if keeps_all(self._recording, row):
            return row
        carried = self._recording.machine.byte_moves(self._recording, row, self._space).results(addresses)
        for _ in range(_MOST_STEPS):
            later = self._meeting(carried, self._rows > row)
            if not len(later):
                return None
            row = int(self._rows[later[0]])
            moves = self._recording.machine.byte_moves(self._recording, row, self._space)
            if keeps_all(self._recording, row) and np.isin(carried, moves.read).any():
                return row
            carried = np.union1d(np.setdiff1d(carried, moves.written), moves.results(carried))
        return None
