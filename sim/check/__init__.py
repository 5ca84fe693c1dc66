"""Hazards, found from a recording alone. One module for each check."""

import numpy as np

from davsim.sim.check.cache import cache_findings
from davsim.sim.check.compilers import with_compilers_excused
from davsim.sim.check.flags import flag_findings
from davsim.sim.check.gates import gate_findings
from davsim.sim.check.overlap import overlap_findings
from davsim.sim.check.races.findings import race_findings
from davsim.sim.check.races.search import find_races, record_polling
from davsim.sim.check.state import state_findings
from davsim.sim.check.tasks import name_tasks, task_findings
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording

__all__ = ["check", "find_races", "record_polling"]


def check(recording: Recording) -> list[Finding]:
    """The findings that execution made and those that follow from the rows: errors first, then in program order."""
    races, modes = find_races(recording), np.ascontiguousarray(recording.accesses["mode"])
    findings = [
        *race_findings(recording, races),
        *flag_findings(recording, races.clocks),
        *gate_findings(recording, modes),
        *overlap_findings(recording),
        *cache_findings(recording, races, modes),
        *state_findings(recording),
    ]
    findings = [*recording.findings, *name_tasks(recording, findings), *task_findings(recording)]
    findings = with_compilers_excused(recording, findings)
    return sorted(findings, key=lambda found: (found.severity, max(found._rows, default=len(recording.rows))))
