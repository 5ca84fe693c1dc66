"""Applying a launch's effects again, in another legal order."""

from davsim.sim.check.schedules import adversarial_order, timed_order
from davsim.sim.cores.execution import Execution
from davsim.sim.engine.memory import GlobalMemory
from davsim.sim.engine.replay import replay
from davsim.sim.options import Options
from davsim.sim.timing import estimate
from davsim.traces.findings import Finding


def apply_schedule(options: Options, execution: Execution, before: GlobalMemory, memory: GlobalMemory) -> list[Finding]:
    """Replays on the snapshot `before`, and leaves the outcome in `memory`. Returns a finding if it had to stop."""
    recording = execution.recording
    if not recording.launches[-1].complete:
        return []
    if options.schedule == "timed":
        order, name = timed_order(recording, recording.timing or estimate(recording)), "the timed schedule"
    else:
        order, name = adversarial_order(recording, options.seed), f"the adversarial schedule of seed {options.seed}"
    stopped = replay(recording, execution.forms, before, order)
    for target, source in zip(memory, before, strict=True):
        if not target.read_only:
            target.data[:] = source.data
    if stopped < 0:
        return []
    message = f"under {name} this reads another value, which could change what the kernel does next"
    note = "the replay stopped here, and the arrays hold what had been stored until then"
    return [Finding("race", "error", message, recording.locate(stopped), notes=(note,), _rows=(stopped,))]
