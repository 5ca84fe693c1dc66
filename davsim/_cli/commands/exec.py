"""`davsim exec`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from davsim._cli import options, output
from davsim._cli.options import flag
from davsim._cli.outputs import Outputs, status_of
from davsim._cli.run_options import flags_of, given_options, option_flags, with_flags
from davsim.base.errors import ArgumentError
from davsim.sim.options import SPELLINGS

if TYPE_CHECKING:
    from davsim._cases.model import Case
    from davsim._cases.running.programs import ProgramReport
    from davsim.hosts.acl.program import HostProgram

_VERDICTS = {"passed": "passed", "failed": "failed", "error": "not judged"}


@with_flags(*option_flags(), *flags_of(Outputs))
def command(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE... [-- ARGS]",
            help="Sources, objects and libraries, or one Python file; then the program's own arguments.",
        ),
    ],
    projects: Annotated[
        list[Path] | None, flag("--op", "DIR", "An operator project that the program calls through aclnn or aclop.")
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
    core: Annotated[str | None, flag("--core", "vector|cube|mix", "The cores that every kernel runs on.")] = None,
    auto_sync: options.AutoSync = None,
    **flags: Any,
) -> None:
    """Build and run a host program with its kernels, or run a Python program, checking and timing each launch.

    \b
    davsim exec main.cpp add_kernel.cpp -l gtest -l gtest_main -- --gtest_filter='Add*'
    davsim exec test_add.py
    """
    from davsim._cases.running.programs import ProgramReport
    from davsim.hosts.acl.program import HostProgram, HostRun
    from davsim.hosts.kernels.kernel import make_source
    from davsim.isa.targets import DEFAULT_CHIP, load_machine

    typed: list[str] = context.obj
    arguments = typed[typed.index("--") + 1 :] if "--" in typed else []
    paths = list(dict.fromkeys(Path(file).resolve() for file in files[: len(files) - len(arguments)]))
    if not paths:
        raise ArgumentError("name the program's files before the `--`")
    outputs, given, macros = Outputs.taken_from(flags), given_options(flags), options.parse_defines(defines)
    written = [Path(given["accepted"]) if "accepted" in given else None, outputs.baseline, *outputs.paths()]
    options.refuse_overwriting(dict.fromkeys(paths, "a file of the program"), written)
    if any(path.suffix == ".py" for path in paths):
        if len(paths) > 1 or any((projects, include_dirs, defines, libraries, library_dirs, core, auto_sync)):
            raise ArgumentError(
                "a Python program takes no other file and no flag for a build; use `davsim build` first"
            )
        _run_python(paths[0], arguments, chip, given, outputs)
    folders = dict.fromkeys(folder.resolve() for folder in projects or ())
    program = HostProgram(
        sources=[make_source(path, include_dirs or (), macros) for path in paths],
        projects=[make_source(folder, include_dirs or (), macros) for folder in folders],
        libraries=libraries or (),
        library_dirs=library_dirs or (),
        arguments=arguments,
        core=core,
        auto_sync=options.parse_auto_sync(auto_sync) if auto_sync else None,
    )
    case = _as_case(program, given)
    host = HostRun(program, load_machine(chip or DEFAULT_CHIP), case.run_options())
    report = ProgramReport(host, output.say, keeps_rows=outputs.needs_rows)
    try:
        host.run(report.add)
    finally:
        report.finish()
    _conclude(case, report, outputs)


def _run_python(
    path: Path, arguments: list[str], chip: str | None, given: dict[str, Any], outputs: Outputs
) -> NoReturn:
    from davsim._cases.model import Case
    from davsim._python.programs import run_program
    from davsim._python.settings import started
    from davsim._python.watch import Watch

    session = started(path.parent, given | ({"chip": chip} if chip else {}))
    watch = Watch(session, output.say, keeps_rows=outputs.needs_rows)
    run_program(path, arguments, watch)
    point = _naming_options(given) | ({"args": shlex.join(arguments)} if arguments else {})
    _conclude(Case(origin=str(path), point=point, options=given), watch.report, outputs)


def _conclude(case: "Case", report: "ProgramReport", outputs: Outputs) -> NoReturn:
    outcome = outputs.gated(case, report.outcome())
    for note in outcome.notes:
        output.say(f"davsim: note: {note}")
    output.say(f"davsim: {_VERDICTS[outcome.status]}: {outcome.reason}")
    output.write_json(outputs.json_file, report.to_json(outcome))
    outputs.write([(case, outcome)])
    if result := report.result():
        outputs.write_run(case, outcome, result)
    else:
        for path in filter(None, (outputs.trace, outputs.html)):
            output.complain(f"{path} was not written, since no kernel was launched")
    raise typer.Exit(status_of([outcome]))


def _naming_options(given: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if SPELLINGS[name].names_baseline}


def _as_case(program: "HostProgram", given: dict[str, Any]) -> "Case":
    """Its name, in JUnit and in a baseline, is its first file and whatever else changes the work."""
    from davsim._cases.model import Case

    first, *others = (*program.sources, *program.projects)
    point: dict[str, Any] = {
        "with": "+".join(source.path.name for source in others),
        "core": program.core,
        "auto_sync": program.auto_sync,
        **_naming_options(given),
        "args": shlex.join(program.arguments),
    }
    point = {name: value for name, value in point.items() if value not in (None, "")}
    return Case(origin=str(first.path), point=point | dict(sorted(first.defines.items())), options=given)
