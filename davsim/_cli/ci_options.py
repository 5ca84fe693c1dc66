"""The flags that `run` and `sweep` have for CI, and how they end."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from davsim._cli.case_options import flag
from davsim._cli.output import Status

if TYPE_CHECKING:
    from davsim._cases.results.outcome import Outcome

Junit = Annotated[Path | None, flag("--junit", "FILE", "Also write the results as JUnit XML.")]
CoverageFile = Annotated[Path | None, flag("--coverage", "FILE", "Write line coverage: Cobertura if .xml, else LCOV.")]
BaselineFile = Annotated[Path | None, flag("--baseline", "FILE", "Fail a case that takes more cycles than in FILE.")]
MaxRegression = Annotated[str | None, flag("--max-regression", "PERCENT", "The rise that is allowed; 2 by default.")]
UpdateBaseline = Annotated[bool, flag("--update-baseline", None, "Write the cycles of passing cases to the baseline.")]


def status_of(outcomes: Iterable["Outcome"]) -> Status:
    statuses = {outcome.status for outcome in outcomes}
    return (
        Status.COULD_NOT_RUN
        if "error" in statuses
        else Status.KERNEL_AT_FAULT
        if "failed" in statuses
        else Status.PASSED
    )
