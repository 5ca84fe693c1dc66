"""From a recording to a result: checking and timing, as asked for."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from davsim.sim.accepted.acceptance import Sorted, open_acceptance
from davsim.sim.check import check as find_hazards
from davsim.sim.check import record_polling
from davsim.sim.options import Options
from davsim.sim.result import Result, Trace
from davsim.sim.timing import estimate
from davsim.sim.verdict.policy import Policy
from davsim.traces.findings import STOPPING, Finding
from davsim.traces.recording import Recording
from davsim.traces.verdict import Verdict

_ROWS_FOR_A_THREAD = 100_000


class Judge:
    """Make it before a run, so that a mistake in the options costs no time."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self.policy = Policy(options.suppress, options.warnings_as_errors)
        self._acceptance = open_acceptance(options.accepted, options.update_accepted)

    def judge(self, recording: Recording) -> Result:
        # A run that passed a limit is as large as a run can be, and what it did before is beside the point.
        is_runaway = any(finding.kind == "limit" for finding in recording.findings)
        found = recording.findings if is_runaway else self._check_and_time(recording)
        stopping = _stopping(recording)
        recording.verdict = Verdict(
            status="failed" if stopping else "passed",
            unchecked=tuple(_unchecked(self._options, recording, is_runaway)),
            suppressions=self.policy.texts,
        )
        others = self.sift([finding for finding in found if finding not in stopping], recording)
        return Result([], Trace(recording)).with_findings(self.policy.promoted(stopping)).with_findings(*others)

    def sift(self, findings: list[Finding], recording: Recording | None) -> Sorted:
        """Drops what is suppressed, sets apart what is accepted, and promotes the rest if that was asked for.

        Findings at a host's own lines have no recording. Those that stop a run are neither dropped nor accepted.
        """
        stopping = [finding for finding in findings if finding.kind in STOPPING]
        kept = self.policy.kept(finding for finding in findings if finding.kind not in STOPPING)
        new, accepted, added = self._acceptance.sort(kept, recording) if self._acceptance else (kept, [], [])
        new = [*self.policy.promoted(new), *stopping]
        if recording and (verdict := recording.verdict):
            recording.verdict = replace(
                verdict,
                status="failed" if any(finding.severity == "error" for finding in new) else verdict.status,
                suppressed=(*verdict.suppressed, *self.policy.dropped(findings)),
                accepted=(*verdict.accepted, *accepted),
            )
        return Sorted(new, accepted, added)

    def _check_and_time(self, recording: Recording) -> list[Finding]:
        options = self._options
        if not options.timing:
            return self._findings(recording)
        record_polling(recording)
        engine = options.timing if isinstance(options.timing, str) else "auto"
        # Checking only reads the recording, so a long one is checked on a second core while it is timed.
        beside = options.check and len(recording.rows) >= _ROWS_FOR_A_THREAD and len(os.sched_getaffinity(0)) > 1
        with ThreadPoolExecutor(1) as pool:  # It starts no thread until it is given work.
            checking = pool.submit(find_hazards, recording) if beside else None
            recording.timing = estimate(recording, l2=options.l2, engine=engine)
            return checking.result() if checking else self._findings(recording)

    def _findings(self, recording: Recording) -> list[Finding]:
        return find_hazards(recording) if self._options.check else recording.findings


def _unchecked(options: Options, recording: Recording, is_runaway: bool) -> Iterator[str]:
    if is_runaway or not options.check:
        yield "The run did NOT check for races and other hazards of ordering."
    if not options.values:
        yield "Values were NOT computed."
    if not all(launch.complete for launch in recording.launches):
        yield "The kernel did not run to its end, so the rest of it was NOT checked."


def _stopping(recording: Recording) -> list[Finding]:
    """The findings that may be why the kernel did not finish. They can be neither suppressed nor accepted."""
    by_kind = [finding for finding in recording.findings if finding.kind in STOPPING]
    if by_kind or all(launch.complete for launch in recording.launches):
        return by_kind
    return [finding for finding in recording.findings if finding.severity == "error"]
