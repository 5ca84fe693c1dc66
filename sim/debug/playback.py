"""The memory of a finished launch as it was at any moment, found by executing its recorded rows up to there."""

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.calls import CALL
from davsim.isa.model.records import AUTOMATIC, GLOBAL_SPACE, Kind
from davsim.sim.cores.kept import KeptLaunch
from davsim.sim.engine.engine import ONE_AT_A_TIME, Engine
from davsim.sim.engine.hardware import Hardware
from davsim.sim.engine.replay import Replay
from davsim.sim.limits import Limits


class Playback:
    """A moment is a count of executed rows. Going back starts again from the first. Close it when done."""

    def __init__(self, kept: KeptLaunch) -> None:
        self._kept, self.recording = kept, kept.execution.recording
        rows, order = self.recording.rows, self.recording.order
        self.order = order[rows["marks"][order] & AUTOMATIC == 0]
        """The source's own rows, as they were executed."""
        self.positions = np.full(len(rows), len(self.order), np.int32)
        """By row, its place in `order`. That of a row which never ran is past the end."""
        self.positions[self.order] = np.arange(len(self.order))
        self._newest = np.maximum.accumulate(self.order)
        self._call = np.zeros(1, CALL)
        """Where a scalar load reports its undefined bits. No program reads them."""
        self._replay: Replay | None = None
        self._executed = 0

    def executed_before(self, issued: int) -> int:
        """The moment at which the row `issued` was about to be issued."""
        return int(np.searchsorted(self._newest, np.int32(issued)))

    def issued_after(self, rows: Array) -> Array:
        """For each of these rows, how many had been issued once it had run."""
        return np.asarray(self._newest[self.positions[rows]] + 1)

    def read(self, moment: int, row: int, space: int, start: int, end: int) -> tuple[Array, Array]:
        """A copy of the bytes, and whether each is undefined. Local ones are those of the row's block and core."""
        with ONE_AT_A_TIME:
            replay = self._seek(moment)
            first, values, labels = self._held(replay, row, space, start, end)
        data, undefined = np.zeros(end - start, np.uint8), np.ones(end - start, bool)
        inside = slice(first - start, first - start + len(values))
        data[inside], undefined[inside] = values, labels != 0
        return data, undefined

    def close(self) -> None:
        if self._replay:
            with ONE_AT_A_TIME:
                self._replay.engine.close()
        self._replay = None

    def _held(self, replay: Replay, row: int, space: int, start: int, end: int) -> tuple[int, Array, Array]:
        """As far as these bytes exist: the address of the first, their values and their labels."""
        core, block = self.recording.rows[["core", "block"]][row].tolist()
        if space != GLOBAL_SPACE and replay.engine.cores["block"][core] == block:
            return max(start, 0), *replay.engine.local_memory(core).read(space, max(start, 0), max(end, 0))
        for allocation in replay.engine.hardware.memory if space == GLOBAL_SPACE else ():
            first, last = max(start - allocation.address, 0), min(end - allocation.address, len(allocation.data))
            if first < last:
                return allocation.address + first, allocation.data[first:last], allocation.labels(first, last)
        return start, np.zeros(0, np.uint8), np.zeros(0, np.uint8)

    def _seek(self, moment: int) -> Replay:
        if self._replay is None or moment < self._executed:
            self.close()
            self._replay, self._executed = self._start(), 0
        if len(rows := self.order[self._executed : moment]):
            self._replay.run(rows[self.recording.rows["kind"][rows] == Kind.WORK])
        self._executed = moment
        return self._replay

    def _start(self) -> Replay:
        recording, forms, memory = self.recording, self._kept.execution.forms, self._kept.before.snapshot()
        for allocation in memory:
            if allocation.role != "array":
                allocation.mark_poison_unwritten()
        table = [forms.get(op) or next(iter(forms.values())) for op in recording.ops]
        engine = Engine(Hardware(recording.machine, memory), table, Limits(), tracks=True)
        engine.set(call=self._call.ctypes.data)
        return Replay(recording, engine)
