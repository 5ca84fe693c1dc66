"""Applying a launch's effects again, in another legal order."""

from dataclasses import dataclass

import numpy as np

from davsim.base.errors import ArgumentError, suggest
from davsim.sim.cores.launch import Execution
from davsim.sim.engine.memory import GlobalMemory
from davsim.sim.result import Result
from davsim.sim.verdict.judging import Judging
from davsim.traces.findings import Finding

_NAMES = ("program", "timed", "adversarial")


@dataclass(frozen=True)
class Schedule:
    name: str
    seed: int

    def __post_init__(self) -> None:
        if self.name not in _NAMES:
            raise ArgumentError(f"unknown schedule {self.name!r}; {suggest(str(self.name), _NAMES)}")
        if isinstance(self.seed, bool) or not isinstance(self.seed, int | np.integer) or self.seed < 0:
            raise ArgumentError(f"seed must be a whole number from 0 up, not {self.seed!r}")

    def prepare(self, memory: GlobalMemory, *, values: bool) -> GlobalMemory | None:
        """What `conclude` needs from before the launch; None if the launch's own order is the one wanted."""
        if self.name == "program":
            return None
        if not values:
            raise ArgumentError(f"the {self.name} schedule changes only values, so it cannot go with values off")
        return memory.snapshot()

    def conclude(
        self, judging: Judging, execution: Execution, before: GlobalMemory | None, memory: GlobalMemory
    ) -> Result:
        result = judging.judge(execution.recording)
        result.findings.extend(judging.policy.apply(self._apply(execution, before, memory)))
        result.findings.sort(key=lambda finding: finding.severity)
        return result

    def _apply(self, execution: Execution, before: GlobalMemory | None, memory: GlobalMemory) -> list[Finding]:
        """Leaves the outcome in `memory`. Returns a finding if the replay had to stop."""
        recording = execution.recording
        if before is None or not recording.launches[-1].complete:
            return []
        from davsim.sim.check.schedules import adversarial_order, timed_order
        from davsim.sim.engine.replay import replay
        from davsim.sim.timing import estimate

        if self.name == "timed":
            order, name = timed_order(recording, recording.timing or estimate(recording)), "the timed schedule"
        else:
            order, name = adversarial_order(recording, self.seed), f"the adversarial schedule of seed {self.seed}"
        stopped = replay(recording, execution.forms, before, order)
        for target, source in zip(memory, before, strict=True):
            if not target.read_only:
                target.data[:] = source.data
        if stopped < 0:
            return []
        message = f"under {name} this reads another value, which could change what the kernel does next"
        note = "the replay stopped here, and the arrays hold what had been stored until then"
        return [Finding("race", "error", message, recording.locate(stopped), notes=(note,), _rows=(stopped,))]
