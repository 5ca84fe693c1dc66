"""Sets apart the hazards in what a compiler planned, which no edit of the kernel is sure to mend.

What programs do to the user's tensors stays the user's, and so does whatever would stop a device.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import GLOBAL_SPACE
from davsim.sim.check.disputes import COMPILERS_OWN, judge
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording

_PLANNED_KINDS = ("flag", "overlap", "state")


def planned_conflicts(recording: Recording, conflicts: Array) -> Array:
    """For each, whether it is in the compiler's own memory, or between the cores over which it spread one program."""
    plans = np.array([launch.conventions.compiler_plans for launch in recording.launches])
    if not plans.any():
        return np.zeros(len(conflicts), bool)
    first, second = recording.rows[conflicts["first"]], recording.rows[conflicts["second"]]
    is_spread = (first["block"] == second["block"]) & (first["core"] != second["core"])
    is_own = _in_its_memory(recording, recording.accesses[conflicts["second_access"]])
    return np.asarray(plans[first["launch"]] & (is_spread | is_own))


def with_compilers_excused(recording: Recording, findings: list[Finding]) -> list[Finding]:
    """Races have been judged already. The user can do nothing about any of these, so one stands for each kind."""
    severity, reasons = judge(COMPILERS_OWN)
    others: list[Finding] = []
    by_kind: dict[str, list[Finding]] = {}
    for finding in findings:
        if _is_planned(recording, finding):
            finding = replace(finding, severity=severity, fix=None, notes=(*reasons, *finding.notes[-1:]))
        if reasons[0] in finding.notes:
            by_kind.setdefault(finding.kind, []).append(finding)
        else:
            others.append(finding)
    return [*others, *(_standing_for(first, rest) for first, *rest in by_kind.values())]


def _standing_for(first: Finding, rest: list[Finding]) -> Finding:
    if not rest:
        return first
    places = sorted({(Path(place.file).name, place.line) for finding in rest for place in finding.locations})
    where = ", ".join(f"{file}:{line}" for file, line in places)
    return replace(first, notes=(*first.notes, f"and {len(rest)} more of the compiler's, at {where}"))


def _is_planned(recording: Recording, finding: Finding) -> bool:
    if not finding._rows or not recording.conventions_at(finding._rows[0]).compiler_plans:
        return False
    if finding.kind == "cache":
        return bool(_in_its_memory(recording, recording.footprint(finding._rows[-1])).all())
    return finding.kind in _PLANNED_KINDS


def _in_its_memory(recording: Recording, accesses: Array) -> Array:
    names = {name for launch in recording.launches for name in launch.conventions.compiler_arrays}
    is_own = accesses["space"] != GLOBAL_SPACE
    for region in recording.regions:
        if region.name in names:
            offsets = accesses["address"] - region.address
            is_own |= (offsets >= 0) & (offsets < region.size_bytes)
    return np.asarray(is_own)
