"""From a finished run to its outcome: whether it passed, and the words that say so."""

from dataclasses import dataclass, field
from typing import Any

from davsim._cases.model import Case
from davsim._cases.results.concluding import conclude, keep_comparisons
from davsim._cases.results.outcome import Outcome, counted, faults, lines_in
from davsim._cases.running.explaining import Explanation
from davsim._cases.running.streams import is_stream
from davsim.base.arrays import Array
from davsim.golden.compare import Comparison
from davsim.sim.options import Options
from davsim.sim.result import Result
from davsim.traces import usage
from davsim.traces.finding_formats import to_json


@dataclass(frozen=True)
class Run:
    """What is too large to keep in an Outcome."""

    result: "Result"
    outputs: dict[str, Array]
    comparisons: dict[str, Comparison]
    explanation: Explanation
    heading: str = ""
    arrays: dict[str, Any] = field(default_factory=dict)
    """Inputs and outputs."""


def verdict_on(case: Case, run: Run) -> Outcome:
    result, recording = run.result, run.result.trace._recording
    mismatched = [name for name, comparison in run.comparisons.items() if not comparison.ok]
    details = [*map(str, result.findings), *(f"{name}: {comparison}" for name, comparison in run.comparisons.items())]
    details += run.explanation.texts().values()
    ok = result.ok and not mismatched
    unexplained = [name for name in mismatched if not run.explanation.blames_rounding(name)]
    is_kernel = not (is_stream(case) or case.op)
    if unexplained and is_kernel and case.block_dim is None and recording.launches[0].block_dim == 1:
        details.append("note: one block was launched; if the kernel was written for more, give --block-dim")
    reason = _what_passed(case.run_options(), run) if ok else faults(result.findings, mismatched)
    outcome = Outcome(
        status="passed" if ok else "failed",
        reason="; ".join([reason, *_what_was_accepted(result)]),
        details="\n".join(details),
        timing=usage.summary(recording) if recording.timing else "",
        heading=run.heading,
        tiling=result.tiling._to_json() if hasattr(result, "tiling") else {},
        chip=recording.machine.name,
        cycles=result.cycles,
        time_us=result.time_us,
        findings=list(map(to_json, result.findings)),
        accepted=list(map(to_json, result.accepted)),
        added_entries=[entry.to_json() for entry in result._added_entries],
        comparisons={name: comparison.to_dict() for name, comparison in run.comparisons.items()},
        notes=list(recording.notes),
        precision=run.explanation.to_json(),
        reached=lines_in(result._coverage, reached=True),
        missed=lines_in(result._coverage, reached=False),
    )
    keep_comparisons(result, run.comparisons, run.outputs)
    conclude(result, outcome)
    return outcome


def _what_was_accepted(result: "Result") -> list[str]:
    added = sum(entry.count for entry in result._added_entries)
    text = counted(len(result.accepted), "accepted finding") + (f" ({added:,} just added)" if added else "")
    return [text] if result.accepted else []


def _what_passed(options: Options, run: Run) -> str:
    """Says what was not checked as plainly as what was."""
    left_out = [name for name in run.outputs if name not in run.comparisons]
    if run.comparisons:
        parts = [f"{', '.join(run.comparisons)} {'matches' if len(run.comparisons) == 1 else 'match'} the golden"]
        parts += [f"{', '.join(left_out)} NOT compared"] if left_out else []
    else:
        why = "no golden" if options.values else "values are off"
        parts = [f"values NOT compared ({why})"]
    parts += [] if options.check else ["hazards NOT checked"]
    parts += [counted(len(run.result.findings), "warning")] if run.result.findings else []
    if options.check and not run.result.findings:
        parts.append("no new findings" if run.result.accepted else "no findings")
    parts += [f"suppressing {', '.join(options.suppress)}"] if options.suppress else []
    return "; ".join(parts)
