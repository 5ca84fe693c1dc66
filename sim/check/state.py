"""Registers that a kernel relies on without setting them, or leaves changed for the next."""

from collections.abc import Iterator

from davsim.sim.check.folding import findings_by_line
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording


def state_findings(recording: Recording) -> Iterator[Finding]:
    launches = [launch.conventions if launch.complete else None for launch in recording.launches]
    for rows, breach in recording.machine.ordering.state_breaches(recording, launches):
        yield from findings_by_line(recording, "state", breach, rows)
