"""Precision analysis for a case: unasked where an output is wrong, and in full on request."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from davsim.base.progress import announce
from davsim.golden.diagnosis import Diagnosis, line_to_dict
from davsim.sim.precision.public import Judgement
from davsim.sim.result import Result


@dataclass(frozen=True)
class Explanation:
    diagnoses: dict[str, Diagnosis] = field(default_factory=dict)
    """By output."""
    ranking: str = ""
    lines: list[dict[str, Any]] = field(default_factory=list)

    def blames_rounding(self, name: str) -> bool:
        return name in self.diagnoses and self.diagnoses[name].verdict != "logic"

    def texts(self) -> dict[str, str]:
        """By title."""
        said = {f"Diagnosis of {name}": f"{name}: {diagnosis}" for name, diagnosis in self.diagnoses.items()}
        return said | ({"Precision": self.ranking} if self.ranking else {})

    def to_json(self) -> dict[str, Any]:
        diagnoses = {name: diagnosis.to_dict() for name, diagnosis in self.diagnoses.items()}
        return {"diagnoses": diagnoses, "lines": self.lines}


def explain(
    asked: bool | None, result: "Result", judgements: Mapping[str, Judgement], arrays: Mapping[str, Any]
) -> Explanation:
    """`asked` is the option `precision`. `arrays` are the kernel's, by the user's names for them."""
    diagnoses = {name: judgement.diagnosis for name, judgement in judgements.items() if judgement.diagnosis}
    precision = result.precision
    if precision is None or asked is False or not result.trace._recording.launches[-1].complete:
        return Explanation(diagnoses)
    for name, judgement in judgements.items():
        comparison = judgement.comparison
        paired = judgement.check is not None and comparison._bad is not None and comparison._bad.size > 0
        if paired and (asked if comparison.ok else comparison.mismatches):
            announce(f"analysing the precision of {name}")
            found = precision._diagnose(judgement)
            diagnoses |= {name: found} if found.notes or not comparison.ok else {}
    diagnoses = _as_one_story(diagnoses, result, judgements, arrays)
    if not asked or any(diagnosis.verdict == "rounding" for diagnosis in diagnoses.values()):
        return Explanation(diagnoses)
    return Explanation(diagnoses, str(precision), list(map(line_to_dict, precision.lines)))


def _as_one_story(
    diagnoses: dict[str, Diagnosis], result: Result, judgements: Mapping[str, Judgement], arrays: Mapping[str, Any]
) -> dict[str, Diagnosis]:
    """Only the first output with wrong logic is followed back, and none if a finding already names a fault."""
    names = [name for name, diagnosis in diagnoses.items() if diagnosis.verdict == "logic"]
    if not names or not result.ok:
        return diagnoses
    from davsim.sim.debug.why.public import with_story

    first, *others = names
    announce(f"following {first} back")
    told = with_story(diagnoses[first], result, first, judgements[first].comparison, arrays)
    return diagnoses | {first: told} | {name: replace(diagnoses[name], notes=()) for name in others if told.suspects}
