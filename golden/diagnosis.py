"""What precision analysis has to say: the lines that lose accuracy, a verdict on a mismatch, and advice."""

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
        facts += ["first NaN"] * self.first_nan
        return ", ".join(facts)


def shortened(text: str, most: int = 100) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 3] + "..."


def ranking(lines: Sequence[Line]) -> list[str]:
    """The leading lines, and the one that made the first NaN wherever it stands."""
    shown = [(rank, line) for rank, line in enumerate(lines, 1) if rank <= _SHOWN or line.first_nan]
    rows = []
    for rank, line in shown:
        rows += [f"{rank}. {line._quoted}", f"     {line._describe()}"]
    return rows + [f"and {len(lines) - len(shown)} lines that add less"] * (len(lines) > len(shown))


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

    def __str__(self) -> str:
        rows = [f"diagnosis[{self.verdict}]: {self.message}"]
        rows += [f"pattern: {self.pattern}"] * bool(self.pattern)
        rows += ranking(self.lines) if self.verdict == "rounding" and any(line.error for line in self.lines) else []
        rows += self.notes
        rows += [f"advice: {self.advice}"] * bool(self.advice)
        return "\n  ".join(rows)

    def to_dict(self) -> dict[str, Any]:
        """The same facts as strict JSON allows them."""
        return asdict(self) | {"lines": [line_to_dict(line) for line in self.lines]}


def advise(line: Line, *, cancels: bool, accumulates: bool, narrows: bool) -> str:
    """`cancels`: it magnifies earlier errors. `accumulates`: it adds terms up. `narrows`: it is a conversion."""
    wider = "fp32" if line.dtype in ("f16", "bf16") else ""
    exponential = "exp" in line.instruction
    if line.overflow and exponential:
        return "subtract the maximum before the exponential" + f", or take it in {wider}" * bool(wider)
    if line.overflow:
        remedy = f"{'accumulate' if accumulates else 'keep them'} in {wider}, or " * bool(wider)
        return f"the results pass the largest {line.dtype}: {remedy}scale the operands down first"
    if line.saturation:
        return f"the values do not fit {line.dtype} and are clamped: scale them down first, or use a wider type"
    if cancels:
        return (
            "nearly equal values cancel here, which leaves only the rounding errors of earlier lines: rearrange the "
            "formula (for a variance, subtract the mean before squaring)"
            + f", or compute the operands in {wider}"
            * bool(wider)
        )
    if line.underflow and line.error > 2**-10:
        remedy = "subtract the maximum first" if exponential else "scale the operands up first"
        return f"the results are too small for {line.dtype}: {remedy}" + f", or keep them in {wider}" * bool(wider)
    if accumulates:
        return f"accumulate in {wider}" if wider else "add in blocks or as a tree, so that the partial sums stay small"
    if narrows:
        return f"keep the value wider than {line.dtype} until the last step"
    if wider:
        return f"compute this step in {wider}"
    return "this is the precision of fp32: rearrange the formula, or allow a wider tolerance"
