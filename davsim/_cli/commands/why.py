"""`davsim why`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from davsim._cli import output
from davsim._cli.case_options import CASE_FLAGS, case_or_project, load_case, refuse_overwriting
from davsim._cli.options import flag
from davsim._cli.outputs import Outputs, status_of
from davsim._cli.run_options import flags_of, with_flags
from davsim.base.errors import ArgumentError

if TYPE_CHECKING:
    from davsim._cases.model import Case
    from davsim._cases.running.verdict import Run


@with_flags(*CASE_FLAGS, *flags_of(Outputs))
def command(
    path: Annotated[Path, typer.Argument(metavar="CASE", help="A kernel, a case file, or the folder of one.")],
    element: Annotated[str | None, typer.Argument(help="Such as 'y[5,0]'; by default the first wrong one.")] = None,
    against: Annotated[
        Path | None, flag("--against", "KERNEL", "Another version: find the first line at which the two differ.")
    ] = None,
    save_outputs: Annotated[Path | None, flag("--save-outputs", "FILE", "Save the outputs as an .npz.")] = None,
    **flags: Any,
) -> None:
    """Show where an element of an output came from: each instruction with its line and values, down to the inputs.

    \b
    davsim why case.toml 'y[5,0]'
    davsim why case.toml --against old_kernel.cpp

    The case runs as under `davsim run`, with the same exit status. With --against, it is also 1 if the versions differ.
    """
    from davsim._cases.arrayfiles import write_npz
    from davsim._cases.running.runner import run_case
    from davsim._cases.running.streams import is_stream
    from davsim._cases.running.verdict import verdict_on

    outputs = Outputs.taken_from(flags)
    case = load_case(case_or_project(path, flags) if path.is_dir() else path, flags)
    if is_stream(case) or not case.run_options().values:
        raise ArgumentError(f"{case.name()}: only a compiled kernel that runs with values can be followed")
    other = _other_version(case, against) if against else None
    for read in filter(None, (case, other)):
        refuse_overwriting(read, [save_outputs, *outputs.paths()])
    run = run_case(case, to_follow=True)
    outcome = outputs.gated(case, verdict_on(case, run))
    for finding in run.result.findings:
        output.say(finding)
    status, facts = status_of([outcome]), None
    if not run.result.trace._recording.launches[-1].complete:
        output.say("the kernel stopped before its end, so no element is followed")
    elif other:
        facts = _compare(run, run_case(other, to_follow=True), element)
        status = output.Status.KERNEL_AT_FAULT if facts else status
    else:
        facts = _follow(run, element)
    output.say(outcome.verdict)
    outputs.write_run(case, outcome, run.result)
    outputs.write([(case, outcome)])
    if save_outputs:
        write_npz(str(save_outputs), run.outputs)
    output.write_json(outputs.json_file, {"ok": not status, "cases": [outcome.to_json(case)], "why": facts})
    raise typer.Exit(status)


def _other_version(case: "Case", path: Path) -> "Case":
    from davsim._cases.model import absolute
    from davsim.base.documents import checked_file

    if case.op:
        if not path.is_dir():
            raise ArgumentError(f"--against {path}: {case.name()} is an operator, so name another operator's folder")
        return replace(case, op=absolute(str(path)))
    return replace(case, kernel=absolute(str(checked_file(path))))


def _follow(run: "Run", element: str | None) -> dict[str, Any]:
    from davsim.sim.debug.why.public import first_wrong, origin_of

    if element is None:
        element = first_wrong(run.comparisons, run.arrays)
        if element is None:
            cause = "no element is wrong" if run.comparisons else "nothing was compared with a golden"
            raise ArgumentError(f"{cause}, so name one to follow, such as '{next(iter(run.outputs), 'y')}[0]'")
        output.say(f"the first wrong element is {element}")
    return _said(origin_of(run.result, element, run.arrays, strict=False))


def _compare(run: "Run", other: "Run", element: str | None) -> dict[str, Any] | None:
    from davsim.sim.debug.why.public import difference_of

    found = difference_of((run.result, other.result), (run.arrays, other.arrays), element)
    if found is None:
        output.say(f"the versions give the same bits in {element or 'every output'}")
        return None
    return _said(found)


def _said(answer: Any) -> dict[str, Any]:
    output.say(answer)
    return {name.lstrip("_"): value for name, value in asdict(answer).items()}
