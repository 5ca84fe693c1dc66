"""How a case ended, as plain data that can be stored and sent between processes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from davsim._cases.model import Case
from davsim.traces.findings import Finding

Lines = dict[str, list[int]]
"""Line numbers by file."""
_NOT_IN_JSON = ("heading", "details", "timing", "reached", "missed", "seconds", "reads", "added_entries")


@dataclass(frozen=True, kw_only=True)
class Outcome:
    status: Literal["passed", "failed", "error"]
    """`failed` blames the kernel; `error` means that davsim could not run it."""
    reason: str
    """One line."""
    details: str = ""
    """Findings and comparisons, in full."""
    timing: str = ""
    heading: str = ""
    """For an operator: its tensors and its tiling."""
    tiling: dict[str, Any] = field(default_factory=dict)
    chip: str = ""
    cycles: int | None = None
    time_us: float | None = None
    findings: list[dict[str, Any]] = field(default_factory=list)
    accepted: list[dict[str, Any]] = field(default_factory=list)
    """The findings that the file of accepted findings covers."""
    added_entries: list[dict[str, Any]] = field(default_factory=list)
    """What an update put in that file."""
    comparisons: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What the run ignored, and why that is safe."""
    precision: dict[str, Any] = field(default_factory=dict)
    reached: Lines = field(default_factory=dict)
    missed: Lines = field(default_factory=dict)
    seconds: float = 0.0
    reads: dict[str, str] = field(default_factory=dict)
    """In a sweep: what its process has read so far, as `sweeps.reads` describes it."""

    @property
    def ok(self) -> bool:
        return self.status == "passed"

    @property
    def verdict(self) -> str:
        return f"{self.status.upper()}: {self.reason}"

    @property
    def all_notes(self) -> list[str]:
        """With an operator's, which are otherwise part of the heading."""
        return [*self.tiling.get("notes", ()), *self.notes]

    def __str__(self) -> str:
        notes = [f"note: {note}" for note in self.notes]
        return "\n".join(filter(None, (self.heading, self.details, *notes, self.timing, self.verdict)))

    def noting(self, note: str) -> "Outcome":
        return replace(self, reason=f"{self.reason}; {note}")

    def to_json(self, case: Case) -> dict[str, Any]:
        hidden = _NOT_IN_JSON if self.tiling else (*_NOT_IN_JSON, "tiling")
        facts = {name: value for name, value in asdict(self).items() if name not in hidden}
        return {"name": case.name(), "point": case.point, "ok": self.ok, **facts, "text": str(self)}


def lines_in(coverage: dict[str, dict[int, bool]], *, reached: bool) -> Lines:
    return {file: [line for line in lines if lines[line] == reached] for file, lines in coverage.items()}


def could_not_run(error: object) -> Outcome:
    text = str(error)
    lines = text.splitlines() or [""]
    reason = next((line for line in lines if "error: " in line), lines[0])
    return Outcome(status="error", reason=reason.strip(), details=text if len(lines) > 1 else "")


def faults(findings: Iterable[Finding], mismatched: Sequence[str]) -> str:
    """One line, such as `race at add.cpp:14; wrong values in z`."""
    errors = [finding for finding in findings if finding.severity == "error"]
    first_of_kind = {finding.kind: finding for finding in reversed(errors)}
    parts = []
    for kind in dict.fromkeys(finding.kind for finding in errors):
        places = first_of_kind[kind].locations
        parts.append(f"{kind} at {Path(places[0].file).name}:{places[0].line}" if places else kind)
    if mismatched:
        parts.append(f"wrong values in {', '.join(mismatched)}")
    return "; ".join(parts)


def tally(outcomes: Iterable[Outcome]) -> str:
    """Such as `3 passed, 1 failed`."""
    outcomes = list(outcomes)
    counts = Counter(outcome.status for outcome in outcomes)
    blind = sum(outcome.ok and not outcome.comparisons for outcome in outcomes)
    parts = [f"{counts['passed']} passed" + (f" ({blind} with values NOT compared)" if blind else "")]
    if counts["failed"]:
        parts.append(f"{counts['failed']} failed")
    if counts["error"]:
        parts.append(f"{counts['error']} could not run")
    accepted = count_accepted(outcomes)
    return ", ".join(parts) + (f"; {counted(accepted, 'accepted finding')}" if accepted else "")


def count_accepted(outcomes: Iterable[Outcome]) -> int:
    return sum(len(outcome.accepted) for outcome in outcomes)


def counted(count: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith("ch") else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"
