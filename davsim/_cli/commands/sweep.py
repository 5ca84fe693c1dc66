"""`davsim sweep`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from davsim._cli import options, output
from davsim._cli.case_options import CASE_FLAGS, case_or_project, load_case, refuse_overwriting
from davsim._cli.options import flag
from davsim._cli.outputs import Summaries, status_of
from davsim._cli.run_options import flags_of, with_flags
from davsim.base.errors import ArgumentError

if TYPE_CHECKING:
    from davsim._sweeps.sweep import Row


@with_flags(*CASE_FLAGS, *flags_of(Summaries))
def command(
    path: Annotated[
        Path, typer.Argument(help="A case file, a folder with a case.toml, a kernel or an operator project.")
    ],
    over: Annotated[
        list[str] | None, flag("--over", "NAME=VALUES", "An axis, such as n=1,15..17 or TILE=256..4096*2.")
    ] = None,
    where: Annotated[
        list[str] | None, flag("--where", "CONDITION", "Keep only such points, as in 'TILE <= n'.")
    ] = None,
    per: Annotated[list[str] | None, flag("--per", "AXIS", "Rank separately for each value of this axis.")] = None,
    best: Annotated[
        int | None, flag("--best", "N", "Search: save the best N as case files, and fail only if none passes.")
    ] = None,
    save: Annotated[Path | None, flag("--save", "DIR", "Where --best writes; ./best by default.")] = None,
    results: Annotated[Path | None, flag("--results", "FILE", "Keep every result here, and reuse those in it.")] = None,
    jobs: Annotated[int | None, flag("--jobs", "N", "Local processes; one a CPU by default.")] = None,
    scheduler: Annotated[str | None, flag("--scheduler", "ADDRESS", "Run on this Dask cluster.")] = None,
    send: Annotated[list[Path] | None, flag("--send", "PATH", "A further file or folder that the case needs.")] = None,
    max_candidates: Annotated[int | None, flag("--max-candidates", "N", "The largest grid; 100000 by default.")] = None,
    **flags: Any,
) -> None:
    """Run a case over a grid of shapes, macros, tiling fields and chips, and rank what passes by cycles.

    A sweep that is killed resumes when the same command is run again.
    """
    from davsim._cases.limits import reading_under
    from davsim._cases.results.coverage import Coverage
    from davsim._cases.results.outcome import count_accepted, tally
    from davsim._sweeps import grid
    from davsim._sweeps.sweep import Sweep, check_groups, mixes_sizes, ranked, save_best

    for name, count in (("--best", best), ("--jobs", jobs), ("--max-candidates", max_candidates)):
        if count is not None and count < 1:
            raise ArgumentError(f"{name} must be at least 1")
    if save is not None and best is None:
        raise ArgumentError("--save needs --best N")
    summaries = Summaries.taken_from(flags)
    case = load_case(case_or_project(path, flags) if path.is_dir() else path, flags)
    refuse_overwriting(case, [results, *summaries.paths()])
    if not (over or case.sweep):
        raise ArgumentError("nothing to sweep; give --over NAME=VALUES, or a [sweep] table in the case file")
    with reading_under(case.setting("limits")):
        axes = options.parse_assignments("--over", over)
        cases = grid.candidates(case, axes, where or (), max_candidates or grid.DEFAULT_MOST_CANDIDATES)
        check_groups(cases, per or ())
        sweep = Sweep(cases, results, send or ())
        if sweep.resumed:
            output.complain(f"resuming: {sweep.resumed} of {len(cases)} results are already stored")
        finished = sweep.run(jobs, scheduler)
    finished = [(candidate, summaries.gated(candidate, outcome)) for candidate, outcome in finished]

    rows, outcomes = ranked(finished, per or ()), [outcome for _, outcome in finished]
    lines = Coverage(outcomes)
    output.say(_table(rows, fixed=case.point))
    for text in filter(None, (_first_drop(rows, searching=best is not None), str(lines))):
        output.say(f"\n{text}")
    output.say(f"\n{tally(outcomes)}")
    for note in dict.fromkeys(note for outcome in outcomes for note in outcome.all_notes):
        output.say(f"note: {note}")
    if best and mixes_sizes(rows):
        output.say("note: candidates with outputs of different sizes were ranked together; --per AXIS keeps them apart")
    for saved in save_best(rows, best, save or Path("best")) if best else ():
        output.say(f"saved {saved}")
    summaries.write(finished)
    status = status_of(outcomes)
    if best:
        served = {row.group for row in rows if row.rank}
        status = status_of(row.outcome for row in rows if row.group not in served)
    entries = [{"rank": row.rank, **row.outcome.to_json(row.case)} for row in rows]
    totals: dict[str, Any] = {"ok": not status, "accepted": count_accepted(outcomes)}
    output.write_json(summaries.json_file, totals | {"cases": entries, "coverage": lines.to_json()})
    sweep.forget()
    raise typer.Exit(status)


def _table(rows: list["Row"], fixed: dict[str, Any]) -> str:
    """Flags that hold for the whole sweep, which are `fixed`, get no column."""
    axes = list(
        dict.fromkeys(name for row in rows for name, value in row.case.point.items() if fixed.get(name) != value)
    )
    cells = [["rank", *axes, "cycles", "us", "result"]]
    for row in rows:
        outcome = row.outcome
        timed = outcome.ok and outcome.cycles is not None
        times = [f"{outcome.cycles:,}", f"{outcome.time_us:.2f}"] if timed else ["-", "-"]
        cells.append(
            [str(row.rank or "-"), *(str(row.case.point.get(name, "")) for name in axes), *times, outcome.verdict]
        )
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join([*map(str.rjust, line[:-1], widths), line[-1]]) for line in cells)


def _first_drop(rows: list["Row"], searching: bool) -> str:
    """One failure in full, unless failures were expected."""
    if searching and any(row.rank for row in rows):
        return ""
    row = next((row for row in rows if not row.outcome.ok and row.outcome.details), None)
    return f"first failure, {row.case.name()}:\n{row.outcome.details}" if row else ""
