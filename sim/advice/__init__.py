"""A timed recording in, a `Report` out: where the kernel's time goes, and which changes would shorten it."""

from collections.abc import Sequence

import numpy as np

from davsim.base.errors import ArgumentError
from davsim.isa.model.costs import Costs
from davsim.isa.model.machine import Machine
from davsim.sim.advice import figures, losses, overlap, tasks
from davsim.sim.advice.critical_path import find_critical_path
from davsim.sim.advice.retiming import Baseline
from davsim.sim.advice.synchronisation import Trials
from davsim.sim.check import check
from davsim.sim.check.races.search import find_races
from davsim.sim.timing import costs_of, retime
from davsim.traces import timeline, usage
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording
from davsim.traces.report.model import Advice, Report


def timed(recording: Recording, machine: Machine | None = None, l2: str | None = None) -> Recording:
    """The recording with its own times if it has them and nothing else is asked for; otherwise timed anew."""
    if recording.timing is not None and machine is None and l2 is None:
        return recording
    if recording.is_vendor_dump:
        raise ArgumentError("a vendor dump has its simulator's times, and cannot be timed again")
    return retime(recording, machine, l2=l2 or (recording.timing.l2 if recording.timing else "cold"))


def analyse(recording: Recording, *, advise: bool = True, findings: Sequence[Finding] | None = None) -> Report:
    """The report on a timed recording. `findings` saves checking it again."""
    timing, machine = timeline.timing_of(recording), recording.machine
    findings = check(recording) if findings is None else findings
    costs = None if recording.is_vendor_dump else costs_of(recording, l2=timing.l2)
    path = find_critical_path(recording, costs)
    pipes = usage.pipe_use(recording)
    sites = figures.site_cycles(recording, path)
    advice, advice_notes = _advice(recording, costs, findings) if advise and costs else ([], [])
    needless = tasks.needless(recording, findings)
    if advise and costs:
        advice += tasks.advise(recording, needless)
    bound, reason = _bound(path.causes, pipes)
    return Report(
        kernel=", ".join(dict.fromkeys(_names(recording))),
        chip=machine.name,
        cycles=timing.cycles,
        time_us=timing.cycles / machine.clock_mhz,
        instructions=int(sites[:, 0].sum()),
        bound=bound,
        bound_reason=reason,
        critical_cycles=path.causes,
        pipes=tuple(pipes),
        cores=tuple(figures.balance(recording)),
        buffers=tuple(figures.buffers(recording)),
        paths=tuple(figures.paths(recording, costs)),
        lines=tuple(figures.lines(recording, sites)),
        roofline=tuple(figures.roofline(recording, costs)) if costs else (),
        critical_tasks=tuple(tasks.critical_tasks(recording)),
        idle_cores=tuple(tasks.idle_cores(recording)),
        needless_edges=tuple(tasks.described(recording, needless)),
        advice=tuple(sorted(advice, key=lambda item: -item.saved_cycles)),
        findings=tuple(findings),
        verdicts=recording.verdicts,
        notes=(*timing.notes, *recording.notes, *advice_notes),
        _sites=sites,
        _critical_rows=np.unique(path.rows),
    )


def _names(recording: Recording) -> list[str]:
    graphs = {number: graph.name for graph in recording.graphs for number in graph.launches}
    return [graphs.get(number, launch.kernel) for number, launch in enumerate(recording.launches)]


def _bound(causes: dict[str, int], pipes: list[usage.PipeUse]) -> tuple[str, str]:
    on_cores = {cause: cycles for cause, cycles in causes.items() if cause != "launch"}
    bound = max(on_cores, key=on_cores.__getitem__)
    total = max(sum(causes.values()), 1)
    reason = f"{bound} takes {causes[bound] / total:.0%} of the critical path"
    if causes["launch"] > causes[bound]:
        reason += f", and the launch itself {causes['launch'] / total:.0%}"
    if pipes:
        busiest = max(pipes, key=lambda use: use.busy)
        reason += f"; the busiest pipe is {busiest.pipe} of the {busiest.core} cores, at {busiest.busy:.0%}"
    return bound, reason


def _advice(recording: Recording, costs: Costs, findings: Sequence[Finding]) -> tuple[list[Advice], list[str]]:
    if not len(recording.rows) or not all(launch.complete for launch in recording.launches):
        return [], []
    baseline = Baseline(recording, costs, timeline.timing_of(recording).l2)
    advice = list(losses.advise(baseline))
    if any(finding.severity == "error" for finding in findings):
        return advice, ["there is no advice on synchronisation until the errors are fixed"]
    races = find_races(recording)
    trials = Trials(baseline, races)
    advice += [*trials.advise(), *overlap.advise(baseline, races)]
    notes = [f"the {trials.untried} flags and barriers that stall least were not tried"] if trials.untried else []
    return advice, notes
