"""Running cases one after another, for `davsim run` and `davsim op`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from davsim._cli import check_options, ci_options, options, output
from davsim._cli.case_options import flag, load_case, refuse_overwriting, with_case_flags
from davsim.base.errors import ArgumentError, Error

if TYPE_CHECKING:
    from davsim._cases.model import Case
    from davsim._cases.results.outcome import Outcome


def with_run_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the flags of a case and those of `run_files`. It receives them all as `**flags`."""
    first, _ = inspect.signature(command).parameters.values()
    _, *rest = inspect.signature(run_files).parameters.values()
    command.__signature__ = inspect.Signature([first, *rest])  # type: ignore[attr-defined]
    return with_case_flags(command)


def run_files(
    files: list[Path],
    trace: Annotated[Path | None, flag("--trace", "FILE", "Save the trace: HDF5, or Perfetto if .json.")] = None,
    html: Annotated[Path | None, flag("--html", "FILE", "Save the report as a page.")] = None,
    save_outputs: Annotated[Path | None, flag("--save-outputs", "FILE", "Save the outputs as an .npz.")] = None,
    artifacts: Annotated[Path | None, flag("--artifacts", "DIR", "Keep a trace and a report of each failure.")] = None,
    baseline: ci_options.BaselineFile = None,
    max_regression: ci_options.MaxRegression = None,
    update_baseline: ci_options.UpdateBaseline = False,
    coverage: ci_options.CoverageFile = None,
    junit: ci_options.Junit = None,
    sarif: check_options.Sarif = None,
    json_file: options.Json = None,
    **flags: Any,
) -> None:
    from davsim._cases.arrayfiles import write_npz
    from davsim._cases.model import Case
    from davsim._cases.naming import file_name
    from davsim._cases.results import artifacts as keeping
    from davsim._cases.results.baseline import open_baseline
    from davsim._cases.results.coverage import Coverage
    from davsim._cases.results.junit import write_junit
    from davsim._cases.results.outcome import could_not_run, count_accepted, tally
    from davsim._cases.running.runner import attempt
    from davsim.traces.finding_formats import write_sarif

    alone = len(files) == 1
    if not alone and (trace or html or save_outputs):
        raise ArgumentError(f"--trace, --html and --save-outputs take one case, not {len(files)}; try --artifacts DIR")
    gate = open_baseline(baseline, max_regression, update_baseline, "--")

    finished: list[tuple[Case, Outcome]] = []
    for file in files:
        try:
            case = load_case(file, flags)
        except Error as error:
            case, outcome, run = Case(kernel=str(file)), could_not_run(error), None
        else:
            refuse_overwriting(case, [trace, html, save_outputs, coverage, junit, sarif, json_file])
            outcome, run = attempt(case)
        outcome = gate.judge(case, outcome) if gate else outcome
        finished.append((case, outcome))
        _show(case, outcome, alone)
        if run and trace:
            keeping.save_trace(trace, run.result)
        if run and html:
            keeping.save_page(html, run.result)
        if run and save_outputs:
            write_npz(str(save_outputs), run.outputs)
        if run and artifacts and not outcome.ok:
            keeping.keep_failure(artifacts / file_name(case.name()), run.result, str(outcome))
        del run  # Its arrays, before the next case makes its own.

    outcomes = [outcome for _, outcome in finished]
    if gate:
        gate.save()
    if coverage:
        lines = Coverage(outcomes)
        output.say(lines)
        lines.write(coverage)
    if not alone:
        output.say(tally(outcomes))
    if junit:
        write_junit(junit, finished)
    if sarif:
        findings = [finding for outcome in outcomes for finding in outcome.findings]
        write_sarif(sarif, findings, [finding for outcome in outcomes for finding in outcome.accepted])
    status = ci_options.status_of(outcomes)
    cases = [outcome.to_json(case) for case, outcome in finished]
    output.write_json(json_file, {"ok": not status, "accepted": count_accepted(outcomes), "cases": cases})
    raise typer.Exit(status)


def _show(case: "Case", outcome: "Outcome", alone: bool) -> None:
    if alone and outcome.status == "error":
        output.complain(f"error: {outcome.details if outcome.cycles is None and outcome.details else outcome.reason}")
    elif alone:
        output.say(outcome)
    else:
        time = (
            ""
            if outcome.cycles is None
            else f" ({outcome.cycles:,} cycles, {outcome.time_us:,.2f} us on {outcome.chip})"
        )
        output.say(f"{case.name()}: {outcome.verdict}{time}")
        for note in outcome.all_notes:
            output.say(f"    note: {note}")
        if outcome.details and (outcome.findings or not outcome.ok):
            output.say("".join(f"    {line}\n" for line in outcome.details.split("\n")))
