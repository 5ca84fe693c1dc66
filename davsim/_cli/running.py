"""Running cases one after another, for `davsim run` and `davsim op`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from davsim._cli import output, watching
from davsim._cli.case_options import CASE_FLAGS, load_case, refuse_overwriting, refuse_without_values
from davsim._cli.options import flag
from davsim._cli.outputs import Outputs, status_of
from davsim._cli.run_options import flags_of, with_flags
from davsim.base.errors import ArgumentError, Error

if TYPE_CHECKING:
    from davsim._cases.model import Case
    from davsim._cases.results.outcome import Outcome


def run_files(
    files: list[Path],
    save_outputs: Annotated[Path | None, flag("--save-outputs", "FILE", "Save the outputs as an .npz.")] = None,
    watch: Annotated[
        list[str] | None,
        flag("--watch", "FILE:LINE", "Print a line's operands before and after it. Add :core=N, :block=N or :hit=N."),
    ] = None,
    **flags: Any,
) -> None:
    from davsim._cases.arrayfiles import write_npz
    from davsim._cases.model import Case
    from davsim._cases.results.outcome import could_not_run, count_accepted, tally
    from davsim._cases.running.runner import attempt

    alone, outputs = len(files) == 1, Outputs.taken_from(flags)
    if not alone and (outputs.trace or outputs.html or save_outputs):
        raise ArgumentError(f"--trace, --html and --save-outputs take one case, not {len(files)}; try --artifacts DIR")
    if watch and not alone:
        raise ArgumentError(f"--watch takes one case, not {len(files)}")
    choices = watching.parse_choices(watch or [])

    finished: list[tuple[Case, Outcome]] = []
    for file in files:
        try:
            case = load_case(file, flags)
        except Error as error:
            case, outcome, run = Case(kernel=str(file)), could_not_run(error), None
        else:
            refuse_overwriting(case, [save_outputs, *outputs.paths()])
            if choices:
                refuse_without_values(case, "--watch")
            # A case with a golden keeps its inputs anyway.
            outcome, run = attempt(case, to_follow=bool(choices and not (case.golden or case.setting("precision"))))
        if run:
            watching.show(run.result, choices)
        outcome = outputs.gated(case, outcome)
        finished.append((case, outcome))
        _show(case, outcome, alone)
        if run:
            outputs.write_run(case, outcome, run.result)
        if run and save_outputs:
            write_npz(str(save_outputs), run.outputs)
        del run  # Its arrays, before the next case makes its own.

    outcomes = [outcome for _, outcome in finished]
    outputs.write(finished)
    if not alone:
        output.say(tally(outcomes))
    status = status_of(outcomes)
    cases = [outcome.to_json(case) for case, outcome in finished]
    output.write_json(outputs.json_file, {"ok": not status, "accepted": count_accepted(outcomes), "cases": cases})
    raise typer.Exit(status)


with_run_flags = with_flags(*CASE_FLAGS, *flags_of(run_files), *flags_of(Outputs))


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
