"""From the launches of a host program to one outcome, as a case has."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from davsim._cases.results.outcome import Outcome, counted, lines_in
from davsim.golden.diagnosis import line_to_dict, suspect_rows
from davsim.hosts.acl.launching import short_name
from davsim.hosts.cxx.process import Call
from davsim.sim.accepted.acceptance import Sorted
from davsim.sim.device import Device
from davsim.sim.result import Result, Trace
from davsim.traces.finding_formats import to_json
from davsim.traces.findings import Finding
from davsim.traces.joining import join, moved
from davsim.traces.recording import WHOLE_GRAPH, LaunchRecord, Recording

_MOST_ROWS_FOR_A_STORY = 2_000_000
"""The last launch's rows are held while the next runs."""


@dataclass(frozen=True, kw_only=True)
class _Launched:
    """A launch's `Result` without its rows. These are the keys of each launch in the JSON."""

    kernel: str
    core: str
    block_dim: int
    file: str
    line: int
    after: list[int]
    instructions: int
    cycles: int | None
    time_us: float | None
    findings: list[Finding]
    accepted: list[Finding]
    notes: list[str]

    def __str__(self) -> str:
        place = f" at {Path(self.file).name}:{self.line}" if self.file else ""
        size = counted(self.block_dim, "task" if self.core == WHOLE_GRAPH else f"{self.core} block")
        return f"{short_name(self.kernel)}{place}, {size}{_time_text([self])}"


class Host(Protocol):
    """A host program, a Python program or a test. Its fields fill in as it runs."""

    findings: list[Finding]
    """At the host's own lines."""
    notes: list[str]
    has_kernels: bool
    status: int | None

    @property
    def device(self) -> Device: ...


class ProgramReport:
    def __init__(self, host: Host, say: Callable[[object], None], *, keeps_rows: bool) -> None:
        """`say` is given each launch as it ends. A loop of like launches is shown, and analysed, once."""
        self._host, self._say, self._keeps_rows = host, say, keeps_rows
        self._launches: list[_Launched] = []
        self._recordings: list[Recording] = []
        self._rankings: dict[int, list[dict[str, Any]]] = {}
        """By the index of a launch."""
        self._coverage: dict[str, dict[int, bool]] = {}
        self._shown: set[object] = set()
        self._at_host = Sorted([], [], [])
        self._last: Result | None = None
        self._story = ""

    def finish(self) -> None:
        """The host has ended, well or not."""
        self._at_host = self._host.device.judge.sift(self._host.findings, None)
        for finding in self._at_host.new:
            self._say(finding)
        has_error = any(finding.severity == "error" for finding in self.findings)
        if self._last and self._host.status and not has_error:
            self._story = _story_of(self._last, len(self._launches))
            if self._story:
                self._say(self._story)
        self._last = None

    @property
    def launch_count(self) -> int:
        return len(self._launches)

    def add(self, call: Call, result: Result) -> None:
        recording = result.trace._recording
        whole = recording.launches[0]
        if recording.graphs:
            whole = LaunchRecord(recording.graphs[0].name, len(recording.launches), WHOLE_GRAPH)
        launched = _Launched(
            kernel=whole.kernel,
            core=whole.core,
            block_dim=whole.block_dim,
            file=call.file,
            line=call.line,
            after=list(recording.launches[0].after or ()),
            instructions=len(result.trace),
            cycles=result.cycles,
            time_us=result.time_us,
            findings=result.findings,
            accepted=result.accepted,
            notes=result.notes,
        )
        self._launches.append(launched)
        self._last = result if len(result.trace) <= _MOST_ROWS_FOR_A_STORY and not recording.graphs else None
        if self._keeps_rows:
            self._recordings.append(recording)
        for file, lines in result._coverage.items():
            known = self._coverage.setdefault(file, {})
            known |= {line: reached or known.get(line, False) for line, reached in lines.items()}
        fresh = [finding for finding in result.findings if finding._identity not in self._shown]
        is_first = str(launched) not in self._shown
        self._shown.update([str(launched), *(finding._identity for finding in fresh)])
        if fresh or is_first:
            self._say("\n".join([f"davsim: launch {len(self._launches)}: {launched}", *map(str, fresh)]))
        if is_first and result.precision and recording.launches[0].complete:
            self._say(result.precision)
            self._rankings[len(self._launches) - 1] = list(map(line_to_dict, result.precision.lines))
            recording.verdicts[f"Precision of launch {len(self._launches)}"] = str(result.precision)

    @property
    def findings(self) -> list[Finding]:
        return _distinct([*(found for launched in self._launches for found in launched.findings), *self._at_host.new])

    @property
    def _accepted(self) -> list[Finding]:
        of_launches = [found for launched in self._launches for found in launched.accepted]
        return _distinct([*of_launches, *self._at_host.accepted])

    def outcome(self) -> Outcome:
        """A program that launches none of its kernels has not shown that they work, and is not judged."""
        host, findings = self._host, self.findings
        failed = host.status != 0 or any(finding.severity == "error" for finding in findings)
        cycles, time_us = _time(self._launches)
        notes = [*(note for launched in self._launches for note in launched.notes), *host.notes]
        return Outcome(
            status="failed" if failed else "error" if host.has_kernels and not self._launches else "passed",
            reason=self._reason(),
            details="\n".join(filter(None, [*map(str, findings), self._story])),
            chip=host.device.machine.name,
            cycles=cycles,
            time_us=time_us,
            findings=list(map(to_json, findings)),
            accepted=list(map(to_json, self._accepted)),
            notes=list(dict.fromkeys(notes)),
            reached=lines_in(self._coverage, reached=True),
            missed=lines_in(self._coverage, reached=False),
        )

    def _reason(self) -> str:
        count, status = len(self._launches), self._host.status
        launches = f"{counted(count, 'launch')} on {self._host.device.machine.name}"
        parts = [launches + _time_text(self._launches) if count else "no kernel was launched, so none was checked"]
        severities = [finding.severity for finding in self.findings]
        parts += [counted(severities.count(level), level) for level in dict.fromkeys(severities)]
        if self._accepted:
            parts.append(counted(len(self._accepted), "accepted finding"))
        if status and status > 0:
            parts.append(f"the program exited with status {status}")
        return "; ".join(parts)

    def result(self) -> Result | None:
        """Of all launches, as one trace. None if there was none, or their rows were not kept."""
        if not self._recordings:
            return None
        recording = join(self._recordings)
        recording.findings += self._host.findings
        if verdict := recording.verdict:
            at_host = self._host.device.judge.policy.dropped(self._host.findings)
            recording.verdict = replace(verdict, suppressed=(*verdict.suppressed, *at_host))
        findings, first_row = [], 0
        for launched in self._launches:
            findings += [moved(finding, first_row) for finding in launched.findings]
            first_row += launched.instructions
        return Result(_distinct([*findings, *self._at_host.new]), Trace(recording), accepted=self._accepted)

    def to_json(self, outcome: Outcome) -> dict[str, Any]:
        launches = []
        for index, launched in enumerate(self._launches):
            facts = asdict(launched)
            facts["findings"] = list(map(to_json, launched.findings))
            facts["accepted"] = list(map(to_json, launched.accepted))
            if index in self._rankings:
                facts["precision"] = {"lines": self._rankings[index]}
            launches.append(facts)
        return {
            "ok": outcome.ok,
            "status": outcome.status,
            "reason": outcome.reason,
            "chip": outcome.chip,
            "program_status": self._host.status,
            "cycles": outcome.cycles,
            "time_us": outcome.time_us,
            "notes": outcome.notes,
            "accepted": len(outcome.accepted),
            "findings": outcome.findings,
            "launches": launches,
        }


def _story_of(result: Result, number: int) -> str:
    """What is odd about the last launch of a program that fails with no error from davsim."""
    from davsim.sim.debug.why.story import tell_without_a_golden

    story = tell_without_a_golden(result.trace._recording, result._coverage)
    heading = f"davsim: if the program failed on a wrong value of launch {number}, look here first:"
    return "\n  ".join([heading, *story.facts, *suspect_rows(story.suspects)]) if story.suspects else ""


def _distinct(findings: list[Finding]) -> list[Finding]:
    """Errors first. What several launches have in common is listed once."""
    first: dict[object, Finding] = {}
    for finding in findings:
        first.setdefault(finding._identity, finding)
    return sorted(first.values(), key=lambda finding: finding.severity)


def _time(launches: list[_Launched]) -> tuple[int, float] | tuple[None, None]:
    if not launches or any(launched.cycles is None for launched in launches):
        return None, None
    return sum(launched.cycles or 0 for launched in launches), sum(launched.time_us or 0 for launched in launches)


def _time_text(launches: list[_Launched]) -> str:
    cycles, time_us = _time(launches)
    return "" if cycles is None else f", {cycles:,} cycles ({time_us:,.2f} us)"
