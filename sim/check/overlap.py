"""Instructions whose destination overlaps a source in a way that the machine forbids."""

from collections.abc import Iterator

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import inlined, jit
from davsim.base.raw import Record
from davsim.isa.model.footprints import access_end
from davsim.isa.model.ordering import Breach
from davsim.isa.model.records import GLOBAL_SPACE, WRITE
from davsim.sim.check.folding import findings_by_line, from_library, groups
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
        if breach := recording.machine.ordering.overlap_breach(recording, int(rows[members[0]])):
            broken.setdefault(breach, []).append(rows[members])
    seen = set()
    for breach, parts in sorted(broken.items(), key=lambda item: item[0].severity):
        for found in findings_by_line(recording, "overlap", breach, _unusual(recording, breach, np.concatenate(parts))):
            if found.locations not in seen or not found.locations:
                seen.add(found.locations)
                yield found


def _unusual(recording: Recording, breach: Breach, rows: Array) -> Array:
    return np.compress(~from_library(recording, rows, breach.usual_in), rows)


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
