"""Faults in the use of Ascend C's buffers and queues, from the notes that our headers leave in a recording."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.ordering import Breach
from davsim.languages.ascendc.buffers.notes import BufferNotes, Declared
from davsim.languages.ascendc.buffers.oversteps import operand_findings
from davsim.sim.check.folding import finding, groups, places
from davsim.traces.findings import Finding, Severity
from davsim.traces.recording import Recording

_FREE_IT = "call FreeTensor once for each AllocTensor, after the tensor's last use"
_TOO_LITTLE_SCRATCH = "{api} needs {b} bytes of scratch, and has {a}"
_ROUNDED_DOWN = "{api} handles only {b} of its {a} elements, because it rounds the count down"


class _Fault(NamedTuple):
    kind: str
    severity: Severity
    message: str
    """A format string over `api`, `queue`, `a` and `b`."""
    fix: str
    """A format string over `b`."""
    hazard: str | None = None
    """Its name in the table of disputed rules, which then gives the severity."""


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
    _Fault("queue", "warning", "FreeTensor on a tensor that is still in {queue}", "DeQue the tensor before freeing it"),
    _Fault("queue", "warning", "EnQue of a tensor of {queue} after FreeTensor", "take a new tensor with AllocTensor"),
    _Fault("queue", "error", "{api} on a tensor that no queue allocated", "pass a tensor from AllocTensor or DeQue"),
    _Fault("queue", "warning", "a tensor of {queue} is never freed", _FREE_IT),
    _Fault("queue", "error", "a tensor is left in {queue}", "give each EnQue a DeQue, and then a FreeTensor"),
    _Fault(
        "queue",
        "error",
        "{api} needs an event id, and all eight for this pair of pipes are taken",
        "use at most eight buffers at one position, or release ids with FreeAllEvent or ReleaseEventID",
    ),
    _Fault(
        "queue",
        "error",
        "InitBuffer makes {a} buffers, and the limit is {b}",
        "merge buffers, call Reset, or for a TBufPool raise the number in its type",
    ),
    _Fault("out-of-bounds", "error", "{api} takes {a} bytes from a pool of {b}", "make the pool larger"),
    _Fault("bad-operand", "warning", _ROUNDED_DOWN, "round the count up, or copy with DataCopyPad"),
    _Fault(
        "overlap",
        "warning",
        "{api} uses UB from byte {b} as scratch, but the pipe has handed out {a} bytes",
        "leave the last 8 KiB of UB free",
    ),
    _Fault(
        "queue",
        "error",
        "DeQue on {queue} waits for the flag of another path than the one that EnQue raised",
        "give DeQue the same two positions as EnQue",
    ),
    _Fault(
        "overlap",
        "error",
        "{api} takes memory from address 0, because Reset made the pool forget its place at {a}",
        "call InitBufPool for the pool again after its Reset",
    ),
    _Fault(
        "out-of-bounds", "error", _TOO_LITTLE_SCRATCH, "give it a larger temporary tensor, or leave that much UB free"
    ),
    _Fault(
        "bad-operand",
        "error",
        "{api} keeps its repeats in eight bits, and so skips most of its {a} elements",
        "split it into calls of at most {b} elements",
    ),
    _Fault(
        "uninitialized",
        "error",
        "GetSize of a GlobalTensor that was bound with no size: the manual says 0, and a device leaves it unset",
        "pass the number of elements to SetGlobalBuffer",
    ),
    _Fault(
        "misaligned", "error", "{api} has its result at {a}, which is not a multiple of {b} B", "start it on a fractal"
    ),
    _Fault(
        "bad-operand",
        "error",
        "SyncAll through a workspace counts blocks, so the two vector cores of a mixed block share one counter",
        "call SyncAll<false>",
    ),
    _Fault(
        "bad-operand",
        "error",
        "{api} from ND to NZ into UB follows the manual here, but with these parameters the vendor's code does not",
        "copy each column of blocks with DataCopyPad",
        "nd-to-nz-into-ub",
    ),
    _Fault("bad-operand", "error", "{api} of a matrix does nothing for {a} x {b}", "set hSize and wSize to 16"),
    _Fault("bad-operand", "error", "{api} stores {a} columns as NZ, which needs a multiple of {b}", "round nSize up"),
    _Fault(
        "queue",
        "warning",
        "DeQue on {queue}, which is empty: at depth 1 it gives the last tensor again, and waits for nothing",
        "keep the tensor that the first DeQue gave",
    ),
)


def buffer_findings(recording: Recording) -> list[Finding]:
    notes = BufferNotes(recording)
    # Where a call has too little scratch, that it then oversteps is no news.
    rows = notes.rows("note_fault")
    scant = [fault.message for fault in _FAULTS].index(_TOO_LITTLE_SCRATCH)
    explained = rows[notes.columns(rows, "fault")[0] == scant]
    return [*_exceeded(notes), *_faults(notes), *operand_findings(notes, explained)]


def _exceeded(notes: BufferNotes) -> Iterator[Finding]:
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


def _faults(notes: BufferNotes) -> Iterator[Finding]:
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
            yield finding(
                recording,
                fault.kind,
                Breach(fault.severity, message, fault.fix.format(b=b[first]), fault.hazard),
                parts,
                rows[members],
            )


def _is_first_of(queue: Declared, start: int, starts: Array) -> bool:
    """A fault in each buffer of one queue is one fault."""
    return not ((queue.start <= starts) & (starts < start)).any()
