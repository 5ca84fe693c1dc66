"""Puts what went wrong during execution into words, at the user's lines."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from davsim.base.errors import NotModelledError
from davsim.isa.model.footprints import ends
from davsim.isa.model.records import ATOMIC, GLOBAL_SPACE, WRITE
from davsim.isa.model.rules import RULES
from davsim.isa.model.sites import Site
from davsim.sim.cores.explain_unset import NOT_COMPUTED, cause_of, distinct, use_finding
from davsim.sim.engine import faults
from davsim.sim.engine.engine import Engine
from davsim.sim.engine.labels import UNWRITTEN, Origins
from davsim.sim.engine.memory import Allocation
from davsim.sim.engine.state import GRANULE_BYTES
from davsim.sim.services import Remark
from davsim.traces.findings import Finding, occurrence_note
from davsim.traces.recording import Recording

_NEAR_BYTES = 1 << 27


def not_modelled_at(site: Site, what: str) -> NotModelledError:
    frame = site.user_frames[0]
    return NotModelledError(f"{frame.file}:{frame.line}: {what} is not modelled")


def raise_limit_advice(name: str) -> str:
    return f"if the loop is meant to run this long, raise the limit on {name} (davsim.Limits, or --limit {name}=N)"


def execution_findings(recording: Recording, engine: Engine, remarks: list[Remark]) -> list[Finding]:
    noted, computes = engine.take("faults"), bool(engine.state["computes"])
    # What follows from an operand that was cut is no news.
    cut_places = set(noted["place"][noted["rule"] == faults.OUT_OF_RANGE].tolist())
    # An overrun that grows from a warning to an error is one fault.
    past_places = set(noted["place"][np.isin(noted["rule"], (faults.PAST_ARRAY, faults.OUTSIDE_ARRAYS))].tolist())
    explained = [
        _explain_fault(recording, engine.origins, fault, computes)
        for fault in noted
        if (
            fault["rule"] == faults.OUT_OF_RANGE
            or fault["place"] not in cut_places
            or RULES[fault["rule"]].kind == "limit"
        )
        and not (fault["rule"] in (faults.READS_NEXT_BLOCK, faults.WRITES_PADDING) and fault["place"] in past_places)
    ]
    findings = [*filter(None, explained), *_explain_remarks(recording, remarks)]
    if engine.state["track"] and computes and recording.launches[-1].complete:
        for allocation in engine.hardware.memory:
            if allocation.role in ("array", "output"):
                findings += undefined_findings(recording, allocation, engine.origins)
    return _fold(findings)


def _fold(findings: Iterable[Finding]) -> list[Finding]:
    """One line can be several sites: in a template, an unrolled helper, or the cube's and the vector's builds."""
    first: dict[object, Finding] = {}
    for finding in findings:
        words = "".join(letter for letter in finding.message.partition("[")[0] if not letter.isdigit())
        first.setdefault(
            (finding.kind, finding.severity, finding.locations, words if finding.locations else finding.message),
            finding,
        )
    return list(first.values())


def _explain_remarks(recording: Recording, remarks: list[Remark]) -> Iterator[Finding]:
    groups: dict[tuple[str, int], list[Remark]] = {}
    for remark in remarks:
        groups.setdefault((remark.kind, remark.place), []).append(remark)
    for first, *rest in groups.values():
        seen = occurrence_note(
            1 + len(rest), len({first.core, *(item.core for item in rest)}), recording.machine.cores[first.core]
        )
        locations = recording.locate_site(first.place)
        yield Finding(
            first.kind, first.severity, first.message, locations, first.fix, 1 + len(rest), (*first.notes, seen)
        )


def _explain_fault(recording: Recording, origins: Origins, fault: Any, computes: bool) -> Finding | None:
    number, row, cause = int(fault["rule"]), int(fault["row"]), int(fault["cause"])
    cores = sum((int(fault[word]) % (1 << 64)).bit_count() for word in ("cores_low", "cores_high"))
    seen = occurrence_note(int(fault["count"]), cores, recording.machine.cores[fault["core"]])
    if number == faults.USES_UNSET:
        return use_finding(recording, origins, fault, computes, seen)
    rule, fix = RULES[number], None
    message, severity = rule.message.format(**_message_fields(recording, fault)), rule.severity
    if rule.kind == "not-modelled":
        raise not_modelled_at(recording.sites[fault["place"]], message)
    locations, rows = recording.locate_site(fault["place"]), tuple(item for item in (row, cause) if item >= 0)
    if cause >= 0:
        locations += recording.locate(cause, "sets the element count")
    if number == faults.STEERS_ACCESS:
        undefined = cause_of(recording, origins, int(fault["b"]))
        if undefined.is_memory and not computes:
            severity, message = "warning", NOT_COMPUTED
        else:
            message += " were never written" if undefined.is_memory else f" come from {undefined.words}"
            locations, rows = locations + undefined.locations, rows + undefined.rows
    if rule.kind == "limit":
        fix = raise_limit_advice("instructions" if number == faults.TOO_MANY_ROWS else "memory_bytes")
    return Finding(rule.kind, severity, message, distinct(locations), fix, int(fault["count"]), (seen,), rows)


def _message_fields(recording: Recording, fault: Any) -> dict[str, object]:
    fields: dict[str, object] = {}
    row, a = int(fault["row"]), int(fault["a"])
    if row >= 0:
        op = recording.ops[recording.rows["op"][row]]
        fields = {info.name: recording.operand(row, info.name) for info in op.operands}
        site = recording.sites[fault["place"]]
        fields["op"] = (site.call or "scalar code") if op.name.startswith("scalar_") else site.name(op.name)
        if fault["rule"] in faults.OPERAND_RULES:
            info, value = op.operands[a], recording.operand(row, op.operands[a].name)
            where = f"{recording.machine.memories[info.space].name} address {value:#x}"
            fields |= {"operand": info.name, "value": where if info.role == "address" else value}
        if fault["rule"] in faults.ACCESS_RULES:
            fields |= _describe_access(recording, recording.accesses[a], int(fault["core"]), row)
    return fields | {"a": a, "b": int(fault["b"])}


def _describe_access(recording: Recording, access: Any, core: int, row: int) -> dict[str, str]:
    space, start, end = int(access["space"]), int(access["address"]), int(ends(access))
    verb = "updates" if access["mode"] & ATOMIC else "writes" if access["mode"] & WRITE else "reads"
    fields = {"access": f"{verb} {recording.name_bytes(space, start, end)}"}
    memory = recording.machine.memories[space]
    kind = recording.machine.cores[core].kind
    region = recording.region_near(start)
    if space != GLOBAL_SPACE:
        if buffer := recording.buffer_holding(space, start, end, row):
            fields["access"] += f" ({buffer.spell(start, end)})"
        present = recording.machine.has_memory(kind, space)
        limit = f"{memory.name} ends at {memory.size_bytes:#x}" if start >= 0 else f"{memory.name} starts at 0"
        return fields | {"memory": limit if present else f"a {kind} core has no {memory.name}"}
    if region is None or not -_NEAR_BYTES < start - region.address < region.size_bytes + _NEAR_BYTES:
        why = "through a null pointer" if 0 <= start < 1 << 20 else "which is in no array"
        return {"access": f"{verb} {memory.name} address {start % (1 << 64):#x}", "excess": why}
    if start < region.address:
        return fields | {"excess": f"{region.address - start} B before the start of {region.name}"}
    excess = end - region.address - region.size_bytes
    return fields | {"excess": f"{excess} B past the end of {region.name} ({region.size_bytes} B)"}


def last_writer(recording: Recording, address: int) -> int:
    """The last row to write this byte of global memory, or -1."""
    accesses = recording.accesses
    near = (accesses["space"] == GLOBAL_SPACE) & (accesses["mode"] & WRITE != 0) & (accesses["address"] <= address)
    covering = []
    for number in np.flatnonzero(near & (ends(accesses) > address)):
        access = accesses[number]
        offsets = address - access["address"] - np.arange(access["outer_count"]) * access["outer_stride"]
        inner = np.minimum(offsets // max(access["stride"], 1), access["count"] - 1)
        if np.any((offsets >= 0) & (offsets - inner * access["stride"] < access["size"])):
            covering.append(number)
    rows = recording.rows[recording.order]
    first = np.searchsorted(covering, rows["access_start"])
    wrote = np.flatnonzero(np.searchsorted(covering, rows["access_start"] + rows["access_count"]) > first)
    return int(recording.order[wrote[-1]]) if len(wrote) else -1


def undefined_findings(recording: Recording, allocation: Allocation, origins: Origins) -> Iterator[Finding]:
    granules, labels = allocation.undefined()
    labels = origins.table["whole"].astype(np.uint8)[labels].ravel()
    for label in np.unique(labels[labels != 0]).tolist():
        chosen = labels == label
        first = int(chosen.argmax())
        offset = int(granules[first // GRANULE_BYTES]) * GRANULE_BYTES + first % GRANULE_BYTES - allocation.lead_bytes
        amount = f"{np.count_nonzero(chosen):,} of the {len(allocation.data):,} bytes of {allocation.name}"
        if label == UNWRITTEN:
            message = f"{amount} were never written, the first at offset {offset}"
            yield Finding(
                "uninitialized", "error", message, recording.locate_site(0, f"{allocation.name} is an output")
            )
            continue
        cause, writer = cause_of(recording, origins, label), last_writer(recording, allocation.address + offset)
        locations, rows = cause.locations, cause.rows
        if writer >= 0:
            locations, rows = locations + recording.locate(writer, f"stored to {allocation.name}"), (*rows, writer)
        message = f"{amount} come from {cause.words}, the first at offset {offset}"
        yield Finding(cause.kind, "error", message, distinct(locations), cause.fix, _rows=rows)
