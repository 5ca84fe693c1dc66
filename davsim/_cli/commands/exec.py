"""`davsim exec`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from davsim._cli import check_options, options, output
from davsim.base.errors import ArgumentError

if TYPE_CHECKING:
    from davsim.hosts.acl.program import LaunchReport, Run


def command(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE... [-- ARGS]", help="Sources, objects and libraries; then the program's own arguments."
        ),
    ],
    projects: Annotated[
        list[Path] | None,
        typer.Option("--op", metavar="DIR", help="An operator project that the program calls through aclnn or aclop."),
    ] = None,
    chip: options.Chip = None,
    include_dirs: options.IncludeDirs = None,
    defines: options.Defines = None,
    libraries: Annotated[
        list[str] | None, typer.Option("-l", "--library", metavar="NAME", help="Link a library.")
    ] = None,
    library_dirs: Annotated[
        list[Path] | None, typer.Option("-L", "--library-dir", metavar="DIR", help="A folder to search for libraries.")
    ] = None,
    core: Annotated[
        str | None, typer.Option("--core", metavar="vector|cube|mix", help="The cores that every kernel runs on.")
    ] = None,
    auto_sync: options.AutoSync = None,
    values: Annotated[bool, typer.Option("--values/--no-values", help="Compute values.")] = True,
    check: Annotated[bool, typer.Option("--check/--no-check", help="Look for hazards.")] = True,
    timing: Annotated[bool, typer.Option("--timing/--no-timing", help="Estimate cycles.")] = True,
    l2: Annotated[str, typer.Option("--l2", metavar="cold|warm", help="The state of L2 at each launch.")] = "cold",
    limits: Annotated[
        list[str] | None, typer.Option("--limit", metavar="NAME=N", help="A limit on each launch: instructions=1e9.")
    ] = None,
    schedule: check_options.Schedule = None,
    seed: Annotated[int, typer.Option("--seed", metavar="N", help="Picks the adversarial schedule.")] = 0,
    suppress: check_options.Suppress = None,
    warnings_as_errors: check_options.WarningsAsErrors = None,
    accepted: check_options.Accepted = None,
    update_accepted: check_options.UpdateAccepted = None,
    trace: Annotated[
        Path | None, typer.Option("--trace", metavar="FILE", help="Save all launches: HDF5, or Perfetto if .json.")
    ] = None,
    sarif: check_options.Sarif = None,
    json_file: options.Json = None,
) -> None:
    """Build and run a host program with its kernels, checking and timing each launch.

    \b
    davsim exec main.cpp add_kernel.cpp -l gtest -l gtest_main -- --gtest_filter='Add*'
    """
    from davsim._cases.limits import limits_from
    from davsim.hosts.acl.program import Run, Settings, execute, identity
    from davsim.hosts.kernels.kernel import make_source
    from davsim.isa.davinci.common.chip import DEFAULT_CHIP, load_chip
    from davsim.isa.davinci.machine import DaVinci
    from davsim.sim.verdict.accepted.acceptance import open_acceptance
    from davsim.sim.verdict.judging import Judging
    from davsim.sim.verdict.policy import Policy
    from davsim.sim.verdict.schedule import Schedule

    typed: list[str] = context.obj
    arguments = typed[typed.index("--") + 1 :] if "--" in typed else []
    paths = list(dict.fromkeys(Path(file).resolve() for file in files[: len(files) - len(arguments)]))
    if not paths:
        raise ArgumentError("name the program's files before the `--`")
    written = [Path(accepted) if accepted else None, trace, sarif, json_file]
    options.refuse_overwriting(dict.fromkeys(paths, "a file of the program"), written)
    sources, folders = (
        [make_source(path, include_dirs or (), options.parse_defines(defines)) for path in group]
        for group in (paths, dict.fromkeys(folder.resolve() for folder in projects or ()))
    )
    policy, acceptance = Policy(suppress, bool(warnings_as_errors)), open_acceptance(accepted, bool(update_accepted))
    settings = Settings(
        machine=DaVinci(load_chip(chip or DEFAULT_CHIP)),
        core=core,
        auto_sync=options.parse_auto_sync(auto_sync) if auto_sync else None,
        values=values,
        judging=Judging(check=check, timing=timing, l2=l2, policy=policy, acceptance=acceptance),
        schedule=Schedule(schedule or "program", seed),
        limits=limits_from(options.parse_assignments("--limit", limits)),
        keeps_recordings=trace is not None,
    )
    run, shown = Run(), set[object]()

    def show(report: "LaunchReport") -> None:
        """A loop of like launches is shown once."""
        fresh = [finding for finding in report.findings if identity(finding) not in shown]
        if fresh or _describe(report) not in shown:
            output.say("\n".join([f"davsim: launch {len(run.launches)}: {_describe(report)}", *map(str, fresh)]))
        shown.update([_describe(report), *map(identity, fresh)])

    try:
        execute(sources, folders, libraries or (), library_dirs or (), arguments, settings, run, show)
    finally:
        for finding in run.host_findings:
            output.say(finding)
    for note in run.notes:
        output.say(f"davsim: note: {note}")
    output.say(f"davsim: {_verdict(run, settings.machine.name)}")
    _write_files(run, settings.machine.name, trace, sarif, json_file)
    if not (run.ok or run.failed):
        raise typer.Exit(output.Status.COULD_NOT_RUN)
    output.finish(run.ok)


def _count(number: int, noun: str, ending: str = "s") -> str:
    return f"{number:,} {noun}{ending * (number != 1)}"


def _time(launches: "list[LaunchReport]") -> tuple[int, float] | tuple[None, None]:
    if not launches or any(report.cycles is None for report in launches):
        return None, None
    return sum(report.cycles or 0 for report in launches), sum(report.time_us or 0 for report in launches)


def _time_text(launches: "list[LaunchReport]") -> str:
    cycles, time_us = _time(launches)
    return "" if cycles is None else f", {cycles:,} cycles ({time_us:,.2f} us)"


def _describe(report: "LaunchReport") -> str:
    place = f" at {Path(report.file).name}:{report.line}" if report.file else ""
    return f"{report.kernel}{place}, {_count(report.block_dim, f'{report.core} block')}{_time_text([report])}"


def _verdict(run: "Run", chip: str) -> str:
    severities = [finding.severity for finding in run.findings]
    parts = [f"{_count(len(run.launches), 'launch', 'es')} on {chip}{_time_text(run.launches)}"]
    parts += [_count(severities.count(level), level) for level in dict.fromkeys(severities)]
    parts += [_count(len(run.accepted), "accepted finding")] if run.accepted else []
    if not run.launches:
        parts[0] = "no kernel was launched, so none was checked"
    if run.status and run.status > 0:
        parts.append(f"the program exited with status {run.status}")
    word = "passed" if run.ok else "failed" if run.failed else "not judged"
    return f"{word}: {'; '.join(parts)}"


def _write_files(run: "Run", chip: str, trace: Path | None, sarif: Path | None, json_file: Path | None) -> None:
    from davsim._cases.results.artifacts import save_trace
    from davsim.sim.result import Result, Trace
    from davsim.traces.finding_formats import to_json, write_sarif
    from davsim.traces.joining import join

    def launch_to_json(report: "LaunchReport") -> dict[str, Any]:
        return asdict(report) | {
            "findings": list(map(to_json, report.findings)),
            "accepted": list(map(to_json, report.accepted)),
        }

    findings, (cycles, time_us) = list(map(to_json, run.findings)), _time(run.launches)
    facts: dict[str, Any] = {"ok": run.ok, "chip": chip, "program_status": run.status}
    facts |= {"cycles": cycles, "time_us": time_us, "notes": run.notes, "accepted": len(run.accepted)}
    output.write_json(json_file, facts | {"findings": findings, "launches": list(map(launch_to_json, run.launches))})
    if sarif:
        write_sarif(sarif, findings, map(to_json, run.accepted))
    if trace and run.recordings:
        save_trace(trace, Result(run.findings, Trace(join(run.recordings))))
    elif trace:
        output.complain(f"{trace} was not written, since no kernel was launched")
