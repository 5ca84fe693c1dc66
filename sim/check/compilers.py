"""Sets apart the hazards in what a compiler planned, which no edit of the kernel is sure to mend."""

from dataclasses import replace

from davsim.isa.model.records import GLOBAL_SPACE
from davsim.sim.check.disputes import COMPILERS_OWN, judge
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording

_ALWAYS_PLANNED = ("flag", "overlap", "state")
_BETWEEN_ACCESSES = ("race", "cache")


def with_compilers_excused(recording: Recording, findings: list[Finding]) -> list[Finding]:
    """What is done to the user's tensors stays the user's, and so does whatever would stop a device."""
    severity, reasons = judge(COMPILERS_OWN)
    return [
        replace(finding, severity=severity, fix=None, notes=(*reasons, *finding.notes[-1:]))
        if _is_planned(recording, finding)
        else finding
        for finding in findings
    ]


def _is_planned(recording: Recording, finding: Finding) -> bool:
    if not finding._rows or not recording.conventions_at(finding._rows[0]).compiler_plans:
        return False
    if finding.kind in _BETWEEN_ACCESSES:
        return not _meet_in_a_tensor(recording, finding._rows[0], finding._rows[-1])
    return finding.kind in _ALWAYS_PLANNED


def _meet_in_a_tensor(recording: Recording, first: int, second: int) -> bool:
    """Whether both rows touch one array in global memory, other than the compiler's own."""

    def tensors(row: int) -> set[str]:
        accesses = (access for access in recording.footprint(row) if access["space"] == GLOBAL_SPACE)
        return {region.name for access in accesses if (region := recording.region_near(int(access["address"])))}

    return bool((tensors(first) & tensors(second)).difference(recording.conventions_at(first).compiler_arrays))
