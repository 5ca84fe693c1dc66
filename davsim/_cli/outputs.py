"""The files that commands write about what they ran: their flags, and the writing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from davsim._cli import options, output
from davsim._cli.options import flag

if TYPE_CHECKING:
    from davsim import Result
    from davsim._cases.model import Case
    from davsim._cases.results.baseline import Baseline
    from davsim._cases.results.outcome import Outcome

Sarif = Annotated[Path | None, flag("--sarif", "FILE", "Also write the findings as SARIF.")]


@dataclass(frozen=True)
class Summaries:
    """Of all outcomes together. Each field is a flag."""

    baseline: Annotated[Path | None, flag("--baseline", "FILE", "Fail what takes more cycles than in FILE.")] = None
    max_regression: Annotated[
        str | None, flag("--max-regression", "PERCENT", "The rise that is allowed; 2 by default.")
    ] = None
    update_baseline: Annotated[
        bool, flag("--update-baseline", None, "Write the cycles of what passes to the baseline.")
    ] = False
    coverage: Annotated[
        Path | None, flag("--coverage", "FILE", "Write line coverage: Cobertura if .xml, else LCOV.")
    ] = None
    junit: Annotated[Path | None, flag("--junit", "FILE", "Also write the results as JUnit XML.")] = None
    json_file: options.Json = None

    @classmethod
    def taken_from(cls, flags: dict[str, Any]) -> Self:
        """Removes its own from a command's flags. A baseline that cannot be read stops the command here."""
        taken = cls(**{item.name: flags.pop(item.name) for item in fields(cls)})
        _ = taken.gate
        return taken

    @cached_property
    def gate(self) -> "Baseline | None":
        from davsim._cases.results.baseline import open_baseline

        return open_baseline(self.baseline, self.max_regression, self.update_baseline, "--")

    def paths(self) -> list[Path | None]:
        return [self.coverage, self.junit, self.json_file]

    def gated(self, case: "Case", outcome: "Outcome") -> "Outcome":
        return self.gate.judge(case, outcome) if self.gate else outcome

    def write(self, finished: Sequence[tuple["Case", "Outcome"]]) -> None:
        """All but the JSON, whose form is each command's own."""
        from davsim._cases.results.coverage import Coverage
        from davsim._cases.results.junit import write_junit

        if self.gate:
            self.gate.save()
        if self.coverage:
            Coverage([outcome for _, outcome in finished]).write(self.coverage)
        if self.junit:
            write_junit(self.junit, finished)


@dataclass(frozen=True)
class Outputs(Summaries):
    """Adds those that need a run's findings or rows."""

    sarif: Sarif = None
    trace: Annotated[Path | None, flag("--trace", "FILE", "Save the trace: HDF5, or Perfetto if .json.")] = None
    html: Annotated[Path | None, flag("--html", "FILE", "Save the report as a page.")] = None
    artifacts: Annotated[
        Path | None, flag("--artifacts", "DIR", "Keep the inputs, trace and report of each failure.")
    ] = None

    def paths(self) -> list[Path | None]:
        return [self.trace, self.html, self.sarif, *super().paths()]

    @property
    def needs_rows(self) -> bool:
        return bool(self.trace or self.html or self.artifacts)

    def write_run(self, case: "Case", outcome: "Outcome", result: "Result") -> None:
        from davsim._cases.naming import file_name
        from davsim._cases.results.artifacts import keep_failure, save_page, save_trace
        from davsim._cases.results.concluding import conclude

        conclude(result, outcome)
        if self.trace:
            save_trace(self.trace, result)
        if self.html:
            save_page(self.html, result)
        if self.artifacts and not outcome.ok:
            keep_failure(self.artifacts / file_name(case.name()), result, str(outcome))

    def write(self, finished: Sequence[tuple["Case", "Outcome"]]) -> None:
        from davsim._cases.results.coverage import Coverage
        from davsim.traces.finding_formats import write_sarif

        if self.coverage:
            output.say(Coverage([outcome for _, outcome in finished]))
        super().write(finished)
        if self.sarif:
            findings = [finding for _, outcome in finished for finding in outcome.findings]
            write_sarif(self.sarif, findings, [finding for _, outcome in finished for finding in outcome.accepted])


def status_of(outcomes: Iterable["Outcome"]) -> output.Status:
    statuses = {outcome.status for outcome in outcomes}
    if "error" in statuses:
        return output.Status.COULD_NOT_RUN
    return output.Status.KERNEL_AT_FAULT if "failed" in statuses else output.Status.PASSED
