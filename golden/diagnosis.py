"""The results of precision analysis, and their text: the lines that lose accuracy, a verdict, and advice."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from davsim.golden.compare import jsonable

Verdict = Literal["match", "rounding", "rounding-mode", "estimate", "logic"]
EVENTS = ("overflow", "underflow", "saturation", "cancellation")
_SHOWN = 5


@dataclass(frozen=True, kw_only=True)
class Line:
    """A line of the kernel, with what it does to accuracy. The four counts are of elements."""

    file: str
    line: int
    text: str
    instruction: str
    """The one that rounds most, of those that the line issues."""
    dtype: str
    error: float
    """What it adds to the outputs: the root mean square of error / (|value| + typical |value|)."""
    overflow: int = 0
    underflow: int = 0
    saturation: int = 0
    cancellation: int = 0
    first_nan: bool = False
    callers: tuple[tuple[str, int], ...] = ()
    """The file and line of each call that leads here, innermost first."""
    advice: str = ""

    @property
    def _place(self) -> str:
        return f"{Path(self.file).name}:{self.line}"

    @property
    def _calls(self) -> str:
        return "".join(f"   called from {Path(file).name}:{line}" for file, line in self.callers)

    @property
    def _quoted(self) -> str:
        return f"{self._place}   {shortened(self.text)}{self._calls}"

    def _describe(self) -> str:
        facts = [f"{self.instruction} {self.dtype}", f"adds {self.error:.2g}"]
        facts += [f"{event} x{getattr(self, event)}" for event in EVENTS if getattr(self, event)]
        if self.first_nan:
            facts.append("first NaN")
        return ", ".join(facts)


@dataclass(frozen=True)
class Suspect:
    """A line that may be behind a wrong value."""

    file: str
    line: int
    text: str
    reason: str
    callers: tuple[tuple[str, int], ...] = ()
    """Given only if other calls lead to the line too."""


def suspect_rows(suspects: Sequence[Suspect]) -> list[str]:
    rows = []
    for rank, suspect in enumerate(suspects, 1):
        calls = "".join(f"   called from {Path(file).name}:{line}" for file, line in suspect.callers)
        rows.append(f"{rank}. {Path(suspect.file).name}:{suspect.line}   {shortened(suspect.text)}{calls}")
        rows.append(f"     {suspect.reason}")
    return rows


def shortened(text: str, most: int = 100) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 3] + "..."


def ranking(lines: Sequence[Line]) -> list[str]:
    """The leading lines, and the one that made the first NaN wherever it stands."""
    shown = [(rank, line) for rank, line in enumerate(lines, 1) if rank <= _SHOWN or line.first_nan]
    rows = []
    for rank, line in shown:
        rows += [f"{rank}. {line._quoted}", f"     {line._describe()}"]
    if len(lines) > len(shown):
        rows.append(f"and {len(lines) - len(shown)} lines that add less")
    return rows


def line_to_dict(line: Line) -> dict[str, Any]:
    return {name: jsonable(value) for name, value in asdict(line).items()}


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """Why an output differs from its golden. `str()` gives the whole story."""

    verdict: Verdict
    """`rounding`, `rounding-mode`, `estimate` or `logic`; `match` if there is nothing to explain."""
    message: str
    lines: tuple[Line, ...] = ()
    """For rounding, the worst first. For a rounding mode, the conversions to change. For an estimate, the instructions
    that make one. For logic, the writer of the first bad element."""
    pattern: str = ""
    """For logic: which elements are bad, and how their values relate to the golden's."""
    advice: str = ""
    notes: tuple[str, ...] = ()
    story: tuple[str, ...] = ()
    """For logic: the inputs behind the first bad element and behind a right one, and those that were never read."""
    suspects: tuple[Suspect, ...] = ()
    """For logic: the lines to look at first."""

    def __str__(self) -> str:
        rows = [f"diagnosis[{self.verdict}]: {self.message}"]
        if self.pattern:
            rows.append(f"pattern: {self.pattern}")
        if self.verdict == "rounding" and any(line.error for line in self.lines):
            rows += ranking(self.lines)
        rows += [*self.story, *suspect_rows(self.suspects)]
        rows += self.notes
        if self.advice:
            rows.append(f"advice: {self.advice}")
        return "\n  ".join(rows)

    def to_dict(self) -> dict[str, Any]:
        """The same facts as strict JSON allows them."""
        return asdict(self) | {"lines": [line_to_dict(line) for line in self.lines]}


def advise(line: Line, *, cancels: bool, accumulates: bool, narrows: bool) -> str:
    """`cancels`: it magnifies earlier errors. `accumulates`: it adds terms up. `narrows`: it is a conversion."""
    can_widen = line.dtype in ("f16", "bf16")
    exponential = "exp" in line.instruction

    def or_widen(remedy: str, action: str) -> str:
        return f"{remedy}, or {action} in fp32" if can_widen else remedy

    if line.overflow and exponential:
        return or_widen("subtract the maximum before the exponential", "take it")
    if line.overflow:
        remedy = "scale the operands down first"
        if can_widen:
            remedy = f"{'accumulate' if accumulates else 'keep them'} in fp32, or {remedy}"
        return f"the results pass the largest {line.dtype}: {remedy}"
    if line.saturation:
        return f"the values do not fit {line.dtype} and are clamped: scale them down first, or use a wider type"
    if cancels:
        remedy = "rearrange the formula (for a variance, subtract the mean before squaring)"
        cause = "nearly equal values cancel here, which leaves only the rounding errors of earlier lines"
        return f"{cause}: {or_widen(remedy, 'compute the operands')}"
    if line.underflow and line.error > 2**-10:
        remedy = "subtract the maximum first" if exponential else "scale the operands up first"
        return f"the results are too small for {line.dtype}: {or_widen(remedy, 'keep them')}"
    if accumulates:
        return "accumulate in fp32" if can_widen else "add in blocks or as a tree, so that the partial sums stay small"
    if narrows:
        return f"keep the value wider than {line.dtype} until the last step"
    if can_widen:
        return "compute this step in fp32"
    return "this is the precision of fp32: rearrange the formula, or allow a wider tolerance"
