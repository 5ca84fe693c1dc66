"""Faults in the use of Ascend C's buffers and queues, from the notes that our headers leave in a recording."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from davsim.frontend.ascendc import api_name, call_arguments
from davsim.isa.columns import operand_column, rows_of
from davsim.isa.dtypes import Array
from davsim.isa.footprints import ends
from davsim.isa.ordering import Breach
from davsim.isa.records import GLOBAL_SPACE, ISSUE_PIPE, WRITE, Kind
from davsim.sim.check.folding import finding, groups, places
from davsim.traces.findings import Finding, Severity
from davsim.traces.recording import Recording

_FREE_IT = "call FreeTensor once for each AllocTensor, after the tensor's last use"
_ROUNDED_DOWN = "{api} handles only {b} of its {a} elements, because it rounds the count down"
_LOOKAHEAD = 8


class _Fault(NamedTuple):
    kind: str
    severity: Severity
    message: str
    """A format string over `api`, `queue`, `a` and `b`."""
    fix: str


# In the order of `Fault` in ascendc/basic/lowering.h.
_FAULTS = (
    _Fault("queue", "error", "DeQue on {queue}, which is empty", "give each DeQue an EnQue before it"),
    _Fault(
        "queue",
        "error",
        "EnQue on {queue}, which is full (depth {a}) or already holds this tensor",
        "DeQue first, or raise the depth in the queue's type",
    ),
    _Fault(
        "queue",
        "error",
        "AllocTensor on {queue}, which has no free buffer: InitBuffer gave it {a}",
        f"{_FREE_IT}, or give the queue more buffers",
    ),
    _Fault("queue", "error", "{api} on a queue that has no buffers", "call InitBuffer for the queue first"),
    _Fault("queue", "error", "FreeTensor on a tensor of {queue} that is already free", _FREE_IT),
    _Fault("queue", "error", "FreeTensor on a tensor that is still in {queue}", "DeQue the tensor before freeing it"),
    _Fault("queue", "error", "EnQue of a tensor of {queue} after FreeTensor", "take a new tensor with AllocTensor"),
    _Fault("queue", "error", "{api} on a tensor that no queue allocated", "pass a tensor from AllocTensor or DeQue"),
    _Fault("queue", "warning", "a tensor of {queue} is never freed", _FREE_IT),
    _Fault("queue", "error", "a tensor is left in {queue}", "give each EnQue a DeQue, and then a FreeTensor"),
    _Fault(
        "queue",
        "error",
        "{api} needs an event id, and all eight for this pair of pipes are taken",
        "use at most eight buffers at one position, or release ids with FreeAllEvent or ReleaseEventID",
    ),
    _Fault("queue", "error", "InitBuffer makes {a} buffers, and the limit is {b}", "merge buffers, or call Reset"),
    _Fault("out-of-bounds", "error", "{api} takes {a} bytes from a pool of {b}", "make the pool larger"),
    _Fault("bad-operand", "warning", _ROUNDED_DOWN, "round the count up, or copy with DataCopyPad"),
    _Fault(
        "overlap",
        "warning",
        "{api} uses UB from byte {b} as scratch, but the pipe has handed out {a} bytes",
        "leave the last 8 KiB of UB free",
    ),
)


class _Declared(NamedTuple):
    row: int
    space: int
    start: int
    size_bytes: int
    count: int  # type: ignore[assignment]

    @property
    def end(self) -> int:
        return self.start + self.size_bytes * self.count


class _Notes:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._declarations = self.rows("note_buffer")

    def rows(self, name: str) -> Array:
        return rows_of(self.recording, lambda op: op.name == name)

    def columns(self, rows: Array, *names: str) -> list[Array]:
        return [operand_column(self.recording, rows, name) for name in names]

    def declared(self, row: int, space: int, *, later: bool = False) -> list[_Declared]:
        """The buffers that the row's block has declared in a memory, up to the row unless `later`."""
        rows, found = self.recording.rows, self._declarations
        for name in ("core", "block"):
            found = found[rows[name][found] == rows[name][row]]
        found = found if later else found[found <= row]
        columns = [column.tolist() for column in self.columns(found, "space", "start", "size_bytes", "count")]
        return [item for item in map(_Declared, found.tolist(), *columns) if item.space == space]

    def owner(self, row: int, space: int, address: int) -> _Declared | None:
        """The buffer most recently declared at an address."""
        return next((item for item in reversed(self.declared(row, space)) if item.start <= address < item.end), None)

    def api(self, row: int) -> str:
        return api_name(self.recording.sites[self.recording.rows["site"][row]])

    def argument(self, row: int, index: int) -> str | None:
        """As the user wrote it."""
        place = self.recording.locate(row)[0]
        text = "\n".join(self.recording.source_line(place.file, place.line + i) for i in range(_LOOKAHEAD))
        arguments = call_arguments(text, self.api(row))
        return arguments[index] if 0 <= index < len(arguments) else None

    def name(self, buffer: _Declared | None, otherwise: str) -> str:
        if buffer is None:
            return otherwise
        if self.api(buffer.row) == "InitBuffer":
            return self.argument(buffer.row, 0) or otherwise
        assigned = re.search(r"(\w+)\s*=[^=]", self.recording.locate(buffer.row)[0].text)
        return assigned[1] if assigned else otherwise


def buffer_findings(recording: Recording) -> list[Finding]:
    notes = _Notes(recording)
    return [*_exceeded(notes), *_faults(notes), *_operands(notes)]


def _exceeded(notes: _Notes) -> Iterator[Finding]:
    recording, rows = notes.recording, notes.rows("note_buffer")
    space, start, size, count = notes.columns(rows, "space", "start", "size_bytes", "count")
    capacity = np.array([memory.size_bytes for memory in recording.machine.memories])[space]
    beyond = start + size * count > capacity
    rows, space = rows[beyond], space[beyond]
    for members in groups(space):
        row, memory = int(rows[members[0]]), recording.machine.memories[space[members[0]]]
        buffers = notes.declared(row, int(space[members[0]]), later=True)
        table = [
            (notes.name(item, "buffer"), f"{item.count} x {item.size_bytes}", f"ends at {item.end}") for item in buffers
        ]
        widths = [max(len(line[column]) for line in table) for column in (0, 1)]
        lines = [f"{name:<{widths[0]}}  {sizes:>{widths[1]}} bytes  {end}" for name, sizes, end in table]
        needed = max(item.end for item in buffers)
        message = f"the buffers in {memory.name} need {needed} bytes, and it has {memory.size_bytes}"
        fix = f"free {needed - memory.size_bytes} bytes with smaller tiles or fewer buffers"
        first_on_core = rows[members][np.unique(recording.rows["core"][rows[members]], return_index=True)[1]]
        parts = [(row, "first to not fit")]
        yield finding(recording, "out-of-bounds", Breach("error", message, fix), parts, first_on_core, lines)


def _faults(notes: _Notes) -> Iterator[Finding]:
    recording, rows = notes.recording, notes.rows("note_fault")
    codes, spaces, starts, a, b = notes.columns(rows, "fault", "space", "start", "a", "b")
    # Kernels may round down on purpose, so that is worth a word only where it may explain missing data.
    data_missing = any(found.kind == "uninitialized" for found in recording.findings)
    for members in groups(codes, places(recording, rows), spaces, starts):
        first = members[0]
        row, fault = int(rows[first]), _FAULTS[codes[first]]
        if fault.message == _ROUNDED_DOWN and not data_missing:
            continue
        queue = notes.owner(row, int(spaces[first]), int(starts[first]))
        message = fault.message.format(api=notes.api(row), queue=notes.name(queue, "a queue"), a=a[first], b=b[first])
        parts = [(row, ""), *([(queue.row, "its buffers")] if queue else [])]
        if queue is None or _is_first_of(queue, starts[first], starts[(codes == codes[first])]):
            yield finding(recording, fault.kind, Breach(fault.severity, message, fault.fix), parts, rows[members])


def _is_first_of(queue: _Declared, start: int, starts: Array) -> bool:
    """A fault in each buffer of one queue is one fault."""
    return not ((queue.start <= starts) & (starts < start)).any()


def _operands(notes: _Notes) -> Iterator[Finding]:
    recording, rows = notes.recording, notes.rows("note_operand")
    if not len(rows):
        return
    space, address, start, size, argument, freed = notes.columns(
        rows, "space", "address", "start", "size_bytes", "argument", "freed"
    )
    users = _next_work(recording, rows)
    reach, writes = _reach(recording, users, space, address)
    used = reach > address
    for is_freed, wrong in ((True, freed != 0), (False, (freed == 0) & ((reach > start + size) | (address < start)))):
        chosen = np.flatnonzero(used & wrong)
        # Of a line's faults, the worst stands for all: a write, and of those the one that goes furthest.
        chosen = chosen[np.lexsort((start[chosen] + size[chosen] - reach[chosen], ~writes[chosen]))]
        for members in groups(places(recording, rows[chosen])):
            i = chosen[members[0]]
            use = _Use(int(users[i]), *(int(column[i]) for column in (space, address, reach, start, size, argument)))
            describe = _use_after_free if is_freed else _overrun
            yield describe(notes, use, bool(writes[i]), users[chosen[members]])


class _Use(NamedTuple):
    row: int
    space: int
    address: int
    end: int
    buffer_start: int
    buffer_bytes: int
    argument: int


def _next_work(recording: Recording, notes: Array) -> Array:
    """For each note, the instruction that it is about; the note itself if the core never got to it."""
    rows = recording.rows
    work, found = np.flatnonzero(rows["kind"] == Kind.WORK), notes.copy()
    for members in groups(rows["core"][notes]):
        own = work[rows["core"][work] == rows["core"][notes[members[0]]]]
        following = np.searchsorted(own, notes[members])
        found[members[following < len(own)]] = own[following[following < len(own)]]
    return found


def _reach(recording: Recording, users: Array, space: Array, address: Array) -> tuple[Array, Array]:
    """Where the bytes end that each instruction touches through its operand at `address`, and whether it writes."""
    rows = recording.rows[users]
    reach, writes = address.copy(), np.zeros(len(users), bool)
    for slot in range(int(rows["access_count"].max())):
        has = np.flatnonzero(rows["access_count"] > slot)
        accesses = recording.accesses[rows["access_start"][has] + slot]
        # An instruction may carry a second address in the upper half of an operand.
        base = recording.operands[rows["operand_start"][has] + accesses["operand"]] & 0xFFFFFFFF
        mine = (accesses["space"] == space[has]) & (base == address[has])
        reach[has[mine]] = np.maximum(reach[has[mine]], ends(accesses[mine]))
        writes[has[mine]] |= accesses["mode"][mine] & WRITE != 0
    return reach, writes


def _tensor(notes: _Notes, use: _Use) -> str:
    """The user's name for the tensor, unless the instruction lies so deep in the API that it may be another's."""
    site = notes.recording.sites[notes.recording.rows["site"][use.row]]
    direct = len({frame.function for frame in site.frames if frame.library}) <= 2
    return (notes.argument(use.row, use.argument) if direct else None) or "a tensor"


def _use_after_free(notes: _Notes, use: _Use, writes: bool, occurrences: Array) -> Finding:
    queue = notes.owner(use.row, use.space, use.buffer_start)
    message = (
        f"{notes.api(use.row)} {'writes' if writes else 'reads'} {_tensor(notes, use)} "
        f"after FreeTensor gave it back to {notes.name(queue, 'its queue')}"
    )
    breach = Breach("error", message, "move FreeTensor below the tensor's last use")
    parts = [(use.row, ""), *([(queue.row, "its buffers")] if queue else [])]
    return finding(notes.recording, "queue", breach, parts, occurrences)


def _overrun(notes: _Notes, use: _Use, writes: bool, occurrences: Array) -> Finding:
    recording, buffer_end = notes.recording, use.buffer_start + use.buffer_bytes
    own = notes.owner(use.row, use.space, use.buffer_start)
    outside = use.address if use.address < use.buffer_start else max(use.address, buffer_end)
    neighbour = notes.owner(use.row, use.space, outside) if own else None
    where = "before the start" if use.address < use.buffer_start else "past the end"
    distance = use.buffer_start - use.address if use.address < use.buffer_start else use.end - buffer_end
    message = (
        f"{notes.api(use.row)} {'writes' if writes else 'reads'} {_tensor(notes, use)} {distance} bytes {where} "
        f"of {f'its buffer in {notes.name(own, str())}'.removesuffix(' in ')}, which has {use.buffer_bytes} bytes"
    )
    parts = [(use.row, recording.name_bytes(use.space, use.address, use.end))]
    parts += [(own.row, recording.name_bytes(use.space, use.buffer_start, buffer_end))] if own else []
    if neighbour:
        message += f", into {'the next buffer of the queue' if neighbour == own else notes.name(neighbour, 'the next')}"
        parts += [(neighbour.row, "its neighbour")] * (neighbour != own)
    # Vector code often reads whole repeats and drops the surplus lanes. A copy out or a scalar load keeps all.
    keeps = recording.rows["pipe"][use.row] == ISSUE_PIPE or GLOBAL_SPACE in recording.footprint(use.row)["space"]
    severity: Severity = "error" if neighbour and (writes or keeps) else "warning"
    breach = Breach(severity, message, "lower the count or the offset, or make the buffer larger")
    return finding(recording, "out-of-bounds", breach, parts, occurrences)
