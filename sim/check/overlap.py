"""Instructions whose destination overlaps a source in a way that the machine forbids."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import inlined, jit
from davsim.base.raw import Record
from davsim.isa.model.footprints import access_end, common_bytes
from davsim.isa.model.ordering import Breach
from davsim.isa.model.records import GLOBAL_SPACE, WRITE
from davsim.sim.check.disputes import ONE_CALL
from davsim.sim.check.folding import findings_by_line, groups
from davsim.sim.check.order.library_calls import rows_of_call
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording

_IGNORED, _VALUE, _ADDRESS = range(3)
_ROLES = {"address": _ADDRESS, "field": _VALUE, "register": _VALUE}


def overlap_findings(recording: Recording) -> Iterator[Finding]:
    """Working in place is common, so the machine is asked once for each shape of operands, not once for each row."""
    roles = np.zeros((len(recording.ops), max((len(op.operands) for op in recording.ops), default=0)), np.int8)
    for index, op in enumerate(recording.ops):
        roles[index, : len(op.operands)] = [_ROLES.get(info.role, _IGNORED) for info in op.operands]
    rows, shapes = np.empty((2, len(recording.order)), np.int64)
    count = _in_place(recording.rows, recording.accesses, recording.operands, recording.order, roles, rows, shapes)
    broken: dict[Breach, list[Array]] = {}
    for members in groups(shapes[:count]):
        alike = rows[members]
        if breach := recording.machine.ordering.overlap_breach(recording, int(alike[0])):
            for part in groups(recording.rows["site"][alike]):
                broken.setdefault(_blamed(recording, breach, int(alike[part[0]])), []).append(alike[part])
    findings = [
        found
        for breach, parts in broken.items()
        for found in findings_by_line(recording, "overlap", breach, np.concatenate(parts))
    ]
    seen = set()
    for found in sorted(findings, key=lambda found: found.severity):  # An error speaks for its line.
        if found.locations not in seen or not found.locations:
            seen.add(found.locations)
            yield found


def _blamed(recording: Recording, breach: Breach, row: int) -> Breach:
    """The breach, laid on the library if the caller's operands have no part in it."""
    site = recording.sites[recording.rows["site"][row]]
    if not site.call or breach.loses_data or not _is_inner_step(recording, row):
        return breach
    line = f"{site.frames[0].file.rpartition('/')[2]}:{site.frames[0].line}"
    message = f"{breach.message} (inside this call, at {line})"
    return replace(breach, message=message, fix=None, hazard=breach.hazard or ONE_CALL)


def _is_inner_step(recording: Recording, row: int) -> bool:
    """Whether other statements of the row's library call made the sources that it overlaps, and use its result."""
    others = rows_of_call(recording, row)
    others = others[recording.rows["site"][others] != recording.rows["site"][row]]
    targets, sources = _accesses(recording, [row], writes=True), _accesses(recording, [row], writes=False)
    made = _accesses(recording, others[others < row], writes=True)
    used = _accesses(recording, others[others > row], writes=False)
    overlapped = [source for source in sources if _meets(source, targets)]
    return all(_meets(source, made) for source in overlapped) and any(_meets(target, used) for target in targets)


def _accesses(recording: Recording, rows: Iterable[int], *, writes: bool) -> list[Array]:
    return [access for row in rows for access in recording.footprint(row) if bool(access["mode"] & WRITE) == writes]


def _meets(access: Array, others: list[Array]) -> bool:
    return any(common_bytes(access, other) for other in others)


@jit
def _in_place(
    rows: Array, accesses: Array, operands: Array, order: Array, roles: Array, found: Array, shapes: Array
) -> int:
    """Lists the rows that read where they write, each with a hash of its operands as far as they matter here."""
    count = 0
    for i in range(len(order)):
        row = rows[order[i]]
        meeting = _meeting_operands(accesses, row) if row.access_count > 1 else 0
        if not meeting:
            continue
        shape, origin = meeting << 16 | row.op, -1
        for slot in range(roles.shape[1]):
            if roles[row.op, slot] == _VALUE or (roles[row.op, slot] == _ADDRESS and meeting >> slot & 1):
                value = operands[row.operand_start + slot]
                if roles[row.op, slot] == _ADDRESS:
                    origin = value if origin < 0 else origin
                    value -= origin
                shape = (shape ^ shape >> 29) * 0x5851F42D4C957F2D + value
        found[count], shapes[count] = order[i], shape
        count += 1
    return count


@inlined
def _meeting_operands(accesses: Array, row: Record) -> int:
    """A bit for each source that lies within a destination's span, and for that destination."""
    meeting = 0
    for i in range(row.access_start, row.access_start + row.access_count):
        target = accesses[i]
        if target.mode & WRITE and target.space != GLOBAL_SPACE:
            for j in range(row.access_start, row.access_start + row.access_count):
                source = accesses[j]
                is_source = source.space == target.space and not source.mode & WRITE
                if is_source and source.address < access_end(target) and target.address < access_end(source):
                    meeting |= 1 << source.operand | 1 << target.operand
    return meeting
