"""Adds to the verdict in a run's trace what is only known after its launches, so that its page can say it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from davsim._cases.results.outcome import Outcome
from davsim.golden.compare import Comparison
from davsim.sim.result import Result
from davsim.traces.verdict import Verdict, map_errors


def conclude(result: Result, outcome: Outcome) -> None:
    """A golden, a baseline, a host or a test can fail a run whose launches passed."""
    recording = result.trace._recording
    verdict = recording.verdict or Verdict()
    recording.verdict = replace(verdict, status=outcome.status, reason=outcome.reason, accepted=tuple(result.accepted))


def keep_comparisons(result: Result, comparisons: Mapping[str, Comparison], outputs: Iterable[str] = ()) -> None:
    """`outputs` are all that could have been compared."""
    if not comparisons:
        return
    recording = result.trace._recording
    verdict = recording.verdict or Verdict()
    left_out = [f"{name} was NOT compared with a golden." for name in outputs if name not in comparisons]
    wrong = {name: found._bad for name, found in comparisons.items() if found.mismatches}
    recording.verdict = replace(
        verdict,
        unchecked=(*verdict.unchecked, *left_out),
        compared=tuple(dict.fromkeys([*verdict.compared, *comparisons])),
        error_maps=tuple(map_errors(name, flags) for name, flags in wrong.items() if flags is not None),
    )
