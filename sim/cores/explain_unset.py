"""Puts into words where undefined bits came from, and the branch, address or operand that they decided."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from davsim.frontend.ir.unset.divisions import QUOTIENT
from davsim.frontend.ir.unset.variables import Line, Variable
from davsim.isa.model.calls import LABEL_BITS, SEVERAL, Use
from davsim.sim.engine.labels import LABELS, MEMORY, PADDING_REGISTER, Origins
from davsim.traces.findings import Finding, Location
from davsim.traces.recording import Recording

NOT_COMPUTED = (
    "control flow or an address depends on data, which values=False does not compute; the estimate may be wrong"
)


class Cause(NamedTuple):
    words: str
    """Such as `memory that was never written`."""
    locations: tuple[Location, ...]
    is_memory: bool = False
    kind: str = "uninitialized"
    fix: str | None = None
    rows: tuple[int, ...] = ()


def distinct(locations: Iterable[Location]) -> tuple[Location, ...]:
    first: dict[tuple[str, int], Location] = {}
    for location in locations:
        first.setdefault((location.file, location.line), location)
    return tuple(first.values())


def _line(recording: Recording, line: Line, note: str) -> Location:
    return Location(*line, note, recording.source_line(*line))


def _variable_cause(recording: Recording, variables: Sequence[Variable], source: int) -> Cause:
    is_several, number = divmod(source, SEVERAL >> LABEL_BITS)
    variable = variables[number - 1]
    if variable.name == QUOTIENT:
        return Cause(QUOTIENT, (_line(recording, variable.line, "divides by zero"),))
    locations = [_line(recording, variable.line, "declared here")]
    if is_several and "." in variable.name:
        return Cause(f"an uninitialised member of {variable.name.partition('.')[0]}", tuple(locations))
    if variable.member_line:
        locations.append(_line(recording, variable.member_line, "the member has no initialiser"))
    return Cause(f"the uninitialised {variable.name}", tuple(locations))


def cause_of(recording: Recording, origins: Origins, label: int) -> Cause:
    origin = origins.table[origins.table["whole"][label]]
    source, row = int(origin["source"]), int(origin["row"])
    if row < 0 or (source != MEMORY and origins.variables is None):
        return Cause("memory that was never written", (), is_memory=True)
    if source == PADDING_REGISTER:
        fix = "set the padding value before the copy, or leave the padding unused"
        return Cause(
            "a padding value that nothing set", recording.locate(row, "pads here"), False, "state", fix, (row,)
        )
    if source != MEMORY and origins.variables:
        return _variable_cause(recording, origins.variables, source)
    if register := recording.machine.unset_rules.register_at(int(origin["space"]), int(origin["start"])):
        locations = recording.locate(row, f"reads {register}")
        return Cause(f"{register}, which nothing set", locations, is_memory=True, rows=(row,))
    unwritten = recording.name_bytes(int(origin["space"]), int(origin["start"]), int(origin["end"]), row)
    locations = recording.locate(row, f"first read of memory that was never written, at {unwritten}")
    return Cause("memory that was never written", locations, is_memory=True, rows=(row,))


def use_finding(recording: Recording, origins: Origins, fault: Any, computes: bool, seen: str) -> Finding | None:
    """For `faults.USES_UNSET`. Its place is that of the load, or minus the number of the variable."""
    (use, label), row, place = divmod(int(fault["b"]), LABELS), int(fault["row"]), int(fault["a"])
    if label:
        cause, loaded = cause_of(recording, origins, label), recording.locate_site(int(fault["place"]), "read here")
    elif origins.variables:
        cause, loaded = _variable_cause(recording, origins.variables, -int(fault["place"])), ()
    else:
        return None
    used, count = recording.locate_site(place, "used here"), int(fault["count"])
    if cause.is_memory and not computes:
        return Finding("uninitialized", "warning", NOT_COMPUTED, distinct(loaded + used), None, count, (seen,))
    if row < 0:
        target = "a branch" if use == Use.BRANCH else "an address"
        if call := recording.sites[place].call:
            target += f" inside {call}"
    else:
        op = recording.ops[recording.rows["op"][row]]
        target = f"the operand {op.operands[use - len(Use)].name} of {recording.sites[place].name(op.name)}"
    message = (
        f"a value that decides {target} comes from {cause.words}"
        if cause.is_memory
        else f"{cause.words} decides {target}"
    )
    at_fault = cause.locations if cause.words == QUOTIENT else ()
    locations = distinct(at_fault + loaded + used + cause.locations)
    rows = (row, *cause.rows) if row >= 0 else cause.rows
    return Finding(cause.kind, "error", message, locations, cause.fix, count, (seen,), rows)
