"""Follows undefined bytes from task to task, and reports those that are left in a graph's results."""

from collections.abc import Iterator

import numpy as np

from davsim.sim.cores.execution import Execution
from davsim.sim.cores.explain import last_writer
from davsim.sim.cores.explain_unset import Cause, cause_of, distinct
from davsim.sim.engine.labels import UNKNOWN, UNWRITTEN
from davsim.sim.engine.memory import Allocation, GlobalMemory
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording

_UNTRACED = Cause("memory that was never written", (), is_memory=True)


class Undefined:
    """A task may store such bytes for a later one to ignore or to overwrite, so only the end is judged."""

    def __init__(self) -> None:
        self._causes: dict[Allocation, Cause] = {}
        """For each tensor that has taken such bytes, where the last of them came from."""

    def follow(self, execution: Execution, memory: GlobalMemory) -> None:
        """After each task, since its labels mean nothing in the next."""
        origins = execution.origins
        has_origins = origins is not None and bool((origins.table["row"] >= 0).any())
        inherited = next((self._causes[item] for item in memory if item in self._causes), None)
        for allocation in (item for item in memory if item.written):
            if inherited:
                self._causes.setdefault(allocation, inherited)
            if origins and has_origins:
                labels = allocation.computed_from_undefined()[1]
                if len(own := labels[labels != UNKNOWN]):
                    self._causes[allocation] = cause_of(execution.recording, origins, int(own[0]))
                    allocation.forget_origins()

    def findings(self, recording: Recording, result: Allocation, *, is_output: bool) -> Iterator[Finding]:
        """`recording` has all the tasks, in the order in which they ran."""
        if result.is_defined(0, len(result.data)):
            return
        labels = result.labels(0, len(result.data))
        of_all = f"of the {len(labels):,} bytes of {result.name}"
        if is_output and len(offsets := np.flatnonzero(labels == UNWRITTEN)):
            message = f"{len(offsets):,} {of_all} were never written, the first at offset {offsets[0]}"
            yield Finding("uninitialized", "error", message)
        if len(offsets := np.flatnonzero(labels > UNWRITTEN)):
            cause, writer = (
                self._causes.get(result, _UNTRACED),
                last_writer(recording, result.address + int(offsets[0])),
            )
            stored = recording.locate(writer, f"stored to {result.name}") if writer >= 0 else ()
            message = f"{len(offsets):,} {of_all} come from {cause.words}, the first at offset {offsets[0]}"
            rows = (writer,) if writer >= 0 else ()
            yield Finding(cause.kind, "error", message, distinct(cause.locations + stored), cause.fix, _rows=rows)
