"""Judges the operands that our Ascend C headers noted: past their view or buffer, freed, or in the API's scratch.

A buffer comes from `InitBuffer` or an allocator. A view is a tensor that was given a size of its own.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import accesses_of, bytes_of, ends
from davsim.isa.model.ordering import Breach
from davsim.isa.model.records import WRITE, Kind
from davsim.languages.ascendc.buffers.data_trail import DataTrail, keeps_all
from davsim.languages.ascendc.buffers.notes import BufferNotes, Declared
from davsim.sim.check.folding import finding, groups, places
from davsim.traces.findings import Finding, Severity
from davsim.traces.recording import Recording

_FREED, _SCRATCH, _UNPLACED, _UNASSIGNED = range(4)
"""`Buffer::State` in ascendc/basic/tensor.h."""
_WITHOUT_MEMORY = {
    _UNPLACED: ("queue", "whose TBuf has no memory", "call InitBuffer for the TBuf before Get"),
    _UNASSIGNED: ("uninitialized", "which was declared but never assigned", "assign it from Get, AllocTensor or DeQue"),
}
"""For each state, the finding's kind, the end of its message, and its fix."""
_BLOCK_BYTES, _REPEAT_BYTES = 32, 256
_MOST_FOLLOWED = 128
"""How many of a line's different oversteps have their data followed, from its first on and from its last back."""


class _Use(NamedTuple):
    """One operand of one instruction."""

    row: int
    space: int
    address: int
    end: int
    view_end: int
    buffer_start: int
    buffer_bytes: int
    argument: int
    writes: int


class _Conflict(NamedTuple):
    use: _Use
    row: int
    """Where the damaged data is read, or where the data that was read is kept."""
    address: int
    """Of one of the bytes."""


def operand_findings(notes: BufferNotes, explained: Array) -> Iterator[Finding]:
    """The lines of the rows `explained` already have a finding for their oversteps."""
    if len(notes.rows("note_operand")):
        yield from _Operands(notes).findings(explained)


class _Operands:
    def __init__(self, notes: BufferNotes) -> None:
        self.notes, self.recording = notes, notes.recording
        rows = notes.rows("note_operand")
        space, address, view_end, start, size, argument, self.state = notes.columns(
            rows, "space", "address", "view_end", "start", "size_bytes", "argument", "state"
        )
        users = _next_work(self.recording, rows)
        self.accesses, self.access_use = _accesses(self.recording, users, space, address)
        made, reach, writes = self.recording.accesses[self.accesses], address.copy(), np.zeros(len(rows), np.int64)
        np.maximum.at(reach, self.access_use, ends(made))
        np.maximum.at(writes, self.access_use, made["mode"] & WRITE)
        columns = [users, space, address, reach, view_end, start, size, argument, writes]
        self.uses = np.rec.fromarrays(columns, dtype=[(name, "i8") for name in _Use._fields])
        self._trails: dict[tuple[int, int, int], DataTrail] = {}

    def use(self, index: int) -> _Use:
        return _Use(*self.uses[index].tolist())

    def by_line(self, chosen: Array) -> list[Array]:
        indices = np.flatnonzero(chosen & (self.uses["end"] > self.uses["address"]))
        return [indices[members] for members in groups(places(self.recording, self.uses["row"][indices]))]

    def findings(self, explained: Array) -> Iterator[Finding]:
        uses = self.uses
        for line in self.by_line(self.state == _FREED):
            yield self.use_after_free(line)
        for state, (kind, cause, fix) in _WITHOUT_MEMORY.items():
            for line in self.by_line(self.state == state):
                use = self.use(line[0])
                breach = Breach("error", f"{self.subject(use)}, {cause}", fix)
                yield finding(self.recording, kind, breach, [(use.row, "")], uses["row"][line])
        for line in self.by_line((self.state == _SCRATCH) & (uses["writes"] != 0)):
            if conflict := self.first_conflict(line):
                yield self.scratch_damage(conflict, line)
        lines = places(self.recording, np.concatenate([uses["row"], explained]))
        fresh = ~np.isin(lines[: len(uses)], lines[len(uses) :])
        limit = np.minimum(uses["view_end"], uses["buffer_start"] + uses["buffer_bytes"])
        outside = (uses["end"] > limit) | (uses["address"] < uses["buffer_start"])
        for line in self.by_line(outside & fresh & ~np.isin(self.state, (_SCRATCH, *_WITHOUT_MEMORY))):
            yield from self.overstep(line)

    def trail(self, use: _Use) -> DataTrail:
        row = self.recording.rows[use.row]
        key = int(row["core"]), int(row["block"]), use.space
        if key not in self._trails:
            self._trails[key] = DataTrail(self.recording, *key)
        return self._trails[key]

    def buffer_of(self, use: _Use) -> Declared | None:
        """None for a tensor that was made from an address."""
        own = self.notes.owner(use.row, use.space, use.buffer_start)
        is_whole = own and own.size_bytes == use.buffer_bytes and (use.buffer_start - own.start) % own.size_bytes == 0
        return own if is_whole else None

    def foreign_bytes(self, index: int) -> Array:
        """The bytes of a use that belong to another buffer, or to a view that starts after its own."""
        use = self.use(index)
        touched = bytes_of(self.recording.accesses[self.accesses[self.access_use == index]])
        if self.state[index] == _SCRATCH:
            return touched
        views = self.notes.views(use.row, use.space)
        others = (views.starts >= use.view_end) & (views.starts < use.end)
        foreign = np.zeros(len(touched), bool)
        for start, end in set(zip(views.starts[others].tolist(), views.ends[others].tolist(), strict=True)):
            foreign |= (start <= touched) & (touched < end)
        if self.buffer_of(use):
            outside = (touched < use.buffer_start) | (touched >= use.buffer_start + use.buffer_bytes)
            for buffer in self.notes.declared(use.row, use.space):
                foreign |= outside & (buffer.start <= touched) & (touched < buffer.end)
        return np.asarray(touched[foreign])

    def first_conflict(self, line: Array) -> _Conflict | None:
        """A write that damages another's live data, or a read of such data that goes on to a result."""
        shapes = [
            line[members] for members in groups(*(self.uses[name][line] for name in ("address", "end", "writes")))
        ]
        for members in [*shapes[:_MOST_FOLLOWED], *shapes[_MOST_FOLLOWED:][-_MOST_FOLLOWED:]]:
            # What a loop's first round finds unwritten, a later one may find live.
            for index in dict.fromkeys(members[[0, len(members) // 2, -1]].tolist()):
                use, foreign = self.use(index), self.foreign_bytes(index)
                if not len(foreign):
                    continue
                same_view = (self.uses["view_end"] == use.view_end) & (self.state == self.state[index])
                own, trail = self.accesses[same_view[self.access_use]], self.trail(use)
                live = trail.written_before(use.row, foreign, own)
                if use.writes and not len(live) and trail.next_reader(use.row, foreign, own) is not None:
                    break  # It fills several views at once, on purpose.
                row = trail.next_reader(use.row, live, own) if use.writes else trail.keeper(use.row, live)
                if len(live) and row is not None:
                    return _Conflict(use, row, int(live[0]))
        return None

    def subject(self, use: _Use) -> str:
        """With the user's name for the tensor, unless the instruction is so deep in the API that it may be another."""
        site = self.recording.sites[self.recording.rows["site"][use.row]]
        direct = len({frame.function for frame in site.frames if frame.library}) <= 2
        tensor = (self.notes.argument(use.row, use.argument) if direct else None) or "a tensor"
        return f"{self.notes.api(use.row)} {'writes' if use.writes else 'reads'} {tensor}"

    def use_after_free(self, line: Array) -> Finding:
        """Nobody has taken the buffer again. If its next owner does not wait for this access, that is a race."""
        use = self.use(line[np.argmax(self.uses["writes"][line])])
        queue = self.notes.owner(use.row, use.space, use.buffer_start)
        message = f"{self.subject(use)} after FreeTensor gave it back to {self.notes.name(queue, 'its queue')}"
        breach = Breach("warning", message, "move FreeTensor below the tensor's last use")
        parts = [(use.row, ""), *([(queue.row, "its buffers")] if queue else [])]
        return finding(self.recording, "queue", breach, parts, self.uses["row"][line])

    def scratch_damage(self, conflict: _Conflict, line: Array) -> Finding:
        use = conflict.use
        where = self.recording.name_bytes(use.space, use.address, use.end)
        message = f"{self.notes.api(use.row)} uses {where} as scratch, and overwrites data that is still needed"
        parts = [(use.row, ""), (conflict.row, "reads it afterwards")]
        breach = Breach("error", message, "leave the last 8 KiB of UB free")
        return finding(self.recording, "overlap", breach, parts, self.uses["row"][line])

    def overstep(self, line: Array) -> Iterator[Finding]:
        """Of a line's faults, the worst stands for all: a write, and of those the one that goes furthest."""
        uses, rows = self.uses[line], self.uses["row"][line]
        beyond = np.maximum(
            uses["end"] - uses["buffer_start"] - uses["buffer_bytes"], uses["buffer_start"] - uses["address"]
        )
        worst = np.lexsort((uses["view_end"] - uses["end"], -beyond, uses["writes"] == 0, beyond <= 0))[0]
        use = self.use(line[worst])
        found = self.describe(use, rows, None)
        if (found is None or found.severity != "error") and (conflict := self.first_conflict(line)):
            found = self.describe(conflict.use, rows, conflict)
        if found:
            yield found

    def describe(self, use: _Use, rows: Array, conflict: _Conflict | None) -> Finding | None:
        own = self.buffer_of(use)
        if own and (use.address < use.buffer_start or use.end > use.buffer_start + use.buffer_bytes):
            breach, parts = self.past_buffer(use, own)
        elif use.end > use.view_end:
            breach, parts = self.past_view(use, conflict)
        else:
            return None
        if conflict:
            breach = replace(breach, severity="error")
            if conflict.row != use.row:
                parts.append((conflict.row, "reads the damaged data" if use.writes else "keeps the result"))
        touched = self.recording.name_bytes(use.space, use.address, use.end, use.row)
        return finding(self.recording, "out-of-bounds", breach, [(use.row, touched), *parts], rows)

    def past_view(self, use: _Use, conflict: _Conflict | None) -> tuple[Breach, list[tuple[int, str]]]:
        views = self.notes.views(use.row, use.space)
        ends_here = (use.view_end - _BLOCK_BYTES < views.ends) & (views.ends <= use.view_end)
        own = np.flatnonzero(ends_here & (views.starts <= use.address))[-1:]
        message = f"{self.subject(use)} {use.end - use.view_end} bytes past the end of its view"
        parts = [
            (int(views.rows[i]), self.recording.name_bytes(use.space, views.starts[i], views.ends[i], views.rows[i]))
            for i in own
        ]
        if conflict:
            holds = (
                (use.view_end <= views.starts) & (views.starts <= conflict.address) & (conflict.address < views.ends)
            )
            message += ", into the data of another"
            parts += [(int(row), "the other view") for row in views.rows[holds][-1:]]
        return Breach("warning", message, "lower the count or the offset, or make the view larger"), parts

    def past_buffer(self, use: _Use, own: Declared) -> tuple[Breach, list[tuple[int, str]]]:
        recording, notes, buffer_end = self.recording, self.notes, use.buffer_start + use.buffer_bytes
        before = use.address < use.buffer_start
        neighbour = notes.owner(use.row, use.space, use.address if before else max(use.address, buffer_end))
        distance = use.buffer_start - use.address if before else use.end - buffer_end
        name = notes.name(own, "")
        message = (
            f"{self.subject(use)} {distance} bytes {'before the start' if before else 'past the end'} "
            f"of its buffer{f' in {name}' if name else ''}, which has {use.buffer_bytes} bytes"
        )
        parts = [(own.row, recording.name_bytes(use.space, use.buffer_start, buffer_end, own.row))]
        severity: Severity = "warning"
        if neighbour:
            other = "the next buffer of the queue" if neighbour == own else notes.name(neighbour, "the next")
            message += f", into {other}"
            parts += [] if neighbour == own else [(neighbour.row, "its neighbour")]
            severity = "error" if use.writes or keeps_all(recording, use.row) else "warning"
        elif use.writes and distance >= _REPEAT_BYTES and recording.machine.memories[use.space].name == "UB":
            # Less than a repeat is a count that was rounded up.
            message += ", into the part of UB that the API takes as scratch"
            severity = "error"
        return Breach(severity, message, "lower the count or the offset, or make the buffer larger"), parts


def _next_work(recording: Recording, notes: Array) -> Array:
    """For each note, the instruction that it is about; the note itself if the core never got to it."""
    rows = recording.rows
    work, found = np.flatnonzero(rows["kind"] == Kind.WORK), notes.copy()
    for members in groups(rows["core"][notes]):
        own = work[rows["core"][work] == rows["core"][notes[members[0]]]]
        following = np.searchsorted(own, notes[members])
        found[members[following < len(own)]] = own[following[following < len(own)]]
    return found


def _accesses(recording: Recording, users: Array, space: Array, address: Array) -> tuple[Array, Array]:
    """The index of each access that the instructions make through their operands at `address`, and whose it is."""
    indices, rows = accesses_of(recording, users)
    which = np.repeat(np.arange(len(users)), recording.rows["access_count"][users])
    accesses = recording.accesses[indices]
    # An instruction may carry a second address in the upper half of an operand.
    base = recording.operands[recording.rows["operand_start"][rows] + accesses["operand"]] & 0xFFFFFFFF
    mine = (accesses["space"] == space[which]) & (base == address[which])
    return indices[mine], which[mine]
