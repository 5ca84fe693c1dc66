"""Takes the unset bits that the scalar program hands over. Data carries them into memory; any other use is a fault."""

import numpy as np

from davsim.base.growing import extend
from davsim.base.jit import native
from davsim.base.raw import Record, pointer, record
from davsim.isa.model.calls import CALL, LABEL_BITS, USE, Use
from davsim.isa.model.step import OPERAND
from davsim.isa.model.unset import Role
from davsim.sim.engine import faults
from davsim.sim.engine.labels import LABELS, PADDING_REGISTER, label_for, with_bits
from davsim.sim.engine.operands import changes_plan, field_of
from davsim.sim.engine.state import CORE, ENGINE, FORM, TAINT

_EVERY_BYTE = 0x0101010101010101
_FIRST_OPERAND = len(Use)


@native
def _report(engine: Record, request: Record, origin: int, row: int, use: int) -> None:
    """One variable or load makes one fault, at its first use. `explain_unset` reads what is packed here."""
    key = origin >> LABEL_BITS if origin % LABELS else -(origin >> LABEL_BITS)
    faults.report_at(
        engine, faults.USES_UNSET, key, engine.core, (row, -1), (request.place, use * LABELS + origin % LABELS)
    )


@native
def _label_of(engine: Record, request: Record, origin: int) -> int:
    return origin % LABELS or label_for(engine, origin >> LABEL_BITS, request.place, engine.step.row)


@native
def _byte_labels(engine: Record, label: int, unset: int) -> int:
    """A word with the label of each byte of an operand."""
    word = 0
    for shift in range(0, 64, 8):
        word |= with_bits(engine, label, unset >> shift & 0xFF) << shift
    return word


@native
def _matters(engine: Record, form: Record, access_start: int, operand: int, unset: int) -> bool:
    role = pointer(form.roles, np.int64)[operand]
    if role == Role.IGNORED.value:
        return False
    if role != Role.PLACES.value and (form.routines == 0 or engine.accesses.count > access_start):
        return True
    return changes_plan(engine, form, access_start, operand, unset & -unset)


@native
def _follow_operands(engine: Record, core: Record, request: Record, form: Record, access_start: int) -> None:
    floor = filler = 0
    for i in range(form.operand_count):
        spec, role = record(form.specs, OPERAND, i), pointer(form.roles, np.int64)[i]
        unset = origin = 0
        if spec.source >= 0 and not spec.from_register and request.unset >> spec.source & 1:
            unset = field_of(pointer(request.unset_bits, np.int64)[spec.source], spec) & spec.kept
            origin = pointer(request.unset_origins, np.int64)[spec.source]
        if role == Role.SETS_PADDING.value:
            core.padding_label = _label_of(engine, request, origin) if unset else 0
        elif unset and role == Role.DATA.value:
            floor = _label_of(engine, request, origin)
        elif unset and role == Role.FILLS.value:
            filler = _byte_labels(engine, _label_of(engine, request, origin), unset)
        elif unset and _matters(engine, form, access_start, i, unset):
            _report(engine, request, origin, engine.step.row, _FIRST_OPERAND + i)
        elif role == Role.ASKS_FOR_PADDING.value and pointer(engine.step.operands, np.int64)[i]:
            label = core.padding_label
            filler = _EVERY_BYTE * (
                label_for(engine, label, request.place, engine.step.row) if label == PADDING_REGISTER else label
            )
    if (floor or filler) and engine.accesses.count > access_start and extend(engine.taints, 1) >= 0:
        taint = record(engine.taints.data, TAINT, engine.taints.count - 1)
        taint.row, taint.floor, taint.filler = engine.step.row, floor, filler


@native
def follow(address: int, access_start: int) -> int:
    """For the call that the engine holds: a USE, or an instruction that has been planned."""
    engine = record(address, ENGINE, 0)
    request = record(engine.call, CALL, 0)
    if request.form == USE:
        _report(engine, request, pointer(request.unset_origins, np.int64)[0], -1, request.result)
    else:
        core, form = record(engine.cores, CORE, engine.core), record(engine.forms, FORM, request.form)
        _follow_operands(engine, core, request, form, access_start)
    return 0
