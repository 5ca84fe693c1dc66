"""The moments at which a run stops: breakpoints on lines, watchpoints on bytes, and findings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.isa.model.footprints import access_rows, byte_addresses, ends
from davsim.isa.model.records import GLOBAL_SPACE
from davsim.sim.check.folding import groups
from davsim.sim.debug.expressions import Expression
from davsim.sim.debug.moment import Moment, Subject
from davsim.sim.debug.tensors import as_text
from davsim.sim.debug.visits import Line
from davsim.traces.coverage import are_written
from davsim.traces.findings import STOPPING, Finding

_SHOWN_ELEMENTS = 6


class Stop(NamedTuple):
    moment: Moment
    reason: str
    """`breakpoint`, `watchpoint`, `finding`, `step`, `start` or `end`."""
    text: str = ""
    number: int = 0
    """Of the breakpoint or the watchpoint."""


class Breakpoint:
    def __init__(self, number: int, subject: Subject, line: Line, condition: Expression | None) -> None:
        self.number, self.line, self._condition, self._subject = number, line, condition, subject
        self._rows = subject.visits.passes(line)
        self._hits = np.zeros(len(self._rows), np.int64)
        for members in groups(subject.playback.recording.rows["core"][self._rows]):
            self._hits[members] = 1 + np.arange(len(members))

    def __str__(self) -> str:
        condition = f" if {self._condition.text}" if self._condition else ""
        return f"breakpoint {self.number} at {self.line}{condition}"

    def check(self) -> None:
        """Raises ArgumentError if the condition cannot be worked out at the line's first visit."""
        if self._condition:
            self._condition.value(self._moment(0))

    def stops(self, start: int, end: int) -> Iterator[Stop]:
        """Those whose count of issued rows is from `start` up to `end`, in order."""
        for at in range(*np.searchsorted(self._rows, (start, end))):
            moment, text = self._moment(at), f"breakpoint {self.number}, hit {self._hits[at]}"
            try:
                if self._condition and not self._condition.holds(moment):
                    continue
            except ArgumentError as error:
                text += f"; its condition failed: {error}"
            yield Stop(moment, "breakpoint", text, self.number)

    def _moment(self, at: int) -> Moment:
        row = int(self._rows[at])
        return Moment(self._subject, row, row, self._subject.visits.depth_near(self.line, row), int(self._hits[at]))


class Watchpoint:
    """It stops after each write to its bytes, also one that changes nothing. Local bytes are those of one block."""

    def __init__(self, number: int, moment: Moment, expression: Expression) -> None:
        self.number, self._text, self._subject = number, expression.text, moment.subject
        self._tensor, self._offsets = expression.elements(moment)
        if not self._offsets.size:
            raise ArgumentError(f"{expression.text!r} has no elements")
        playback = moment.subject.playback
        self._owner = "" if self._tensor.space == GLOBAL_SPACE else f" in block {moment.block}"
        writers = self._writers(moment)
        self._rows = writers[np.argsort(playback.positions[writers])]
        self._issued = playback.issued_after(self._rows)

    def __str__(self) -> str:
        return f"watchpoint {self.number} on {self._text}{self._owner}"

    def stops(self, start: int, end: int) -> Iterator[Stop]:
        for at in range(*np.searchsorted(self._issued, (start, end))):
            row = int(self._rows[at])
            moment = Moment(self._subject, int(self._issued[at]), row, 1)
            yield Stop(replace(moment, depth=len(moment.whole_chain)), "watchpoint", "", self.number)

    def describe(self, stop: Stop) -> str:
        playback, row = self._subject.playback, stop.moment.focus
        position, recording = int(playback.positions[row]), playback.recording
        old, new = (
            as_text(self._tensor.read(playback, moment, row, self._offsets), _SHOWN_ELEMENTS)
            for moment in (position, position + 1)
        )
        place = recording.locate(row)[0]
        writer = f"{Line(place.file, place.line)}   {place.text.strip()}"
        return f"watchpoint {self.number}: {self._text} was written by\n  {writer}\n  old  {old}\n  new  {new}"

    def _writers(self, moment: Moment) -> Array:
        playback, tensor = moment.subject.playback, self._tensor
        recording, size = playback.recording, tensor.dtype.itemsize
        accesses, owners = recording.accesses, access_rows(recording)
        low, high = (tensor.address + int(at) * size for at in (self._offsets.min(), self._offsets.max() + 1))
        near = (accesses["space"] == tensor.space) & (accesses["address"] < high) & (ends(accesses) > low)
        chosen = np.flatnonzero(near & (owners >= 0))
        chosen = chosen[playback.positions[owners[chosen]] < len(playback.order)]
        chosen = chosen[are_written(recording, accesses[chosen], owners[chosen])]
        if tensor.space != GLOBAL_SPACE:
            chosen = chosen[np.isin(owners[chosen], moment.rows)]
        shapes, which = np.unique(accesses[chosen], return_inverse=True)
        meets = [
            np.isin((byte_addresses(shapes[i : i + 1]) - tensor.address) // size, self._offsets).any()
            for i in range(len(shapes))
        ]
        return np.unique(owners[chosen[np.array(meets, bool)[which]]])


@dataclass(frozen=True)
class Findings:
    subject: Subject
    findings: list[Finding]

    def stop_at(self, index: int) -> Stop:
        """Before its instruction; of a race, the later one. One that ends the launch or names none is at the end."""
        finding, total = self.findings[index], len(self.subject.playback.recording.rows)
        row = max(finding._rows) if finding.kind == "race" and finding._rows else (*finding._rows, total - 1)[0]
        is_last = finding.kind in STOPPING or not finding._rows
        if is_last:  # Of the blocks that the core ran, only the last one's memory is left.
            cores = self.subject.playback.recording.rows["core"]
            row = int(np.flatnonzero(cores == cores[row])[-1])
        moment = Moment(self.subject, total if is_last else row, row, 1)
        return Stop(replace(moment, depth=len(moment.whole_chain)), "finding", f"finding {index + 1}: {finding}")

    def stops(self, start: int, end: int) -> Iterator[Stop]:
        stops = sorted(map(self.stop_at, range(len(self.findings))), key=lambda stop: stop.moment.issued)
        return (stop for stop in stops if start <= stop.moment.issued < end)
