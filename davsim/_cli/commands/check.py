"""`davsim check`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from davsim._cli import options, output
from davsim._cli.outputs import Sarif
from davsim._cli.run_options import option_flags, with_flags
from davsim.base.errors import ArgumentError

if TYPE_CHECKING:
    from davsim.traces.coverage import Coverage
    from davsim.traces.findings import Finding
    from davsim.traces.recording import Recording

_TOO_LITTLE = "too little was checked"


@with_flags(*option_flags(["suppress", "warnings_as_errors"]))
def command(
    arguments: Annotated[
        list[str], typer.Argument(metavar="TRACE", help="A trace file, or a folder of the vendor simulator's dumps.")
    ],
    around: Annotated[
        bool, typer.Option("--around", help="Show the instructions near each finding, or with a number near that one.")
    ] = False,
    chip: options.Chip = None,
    json_file: options.Json = None,
    sarif: Sarif = None,
    **flags: Any,
) -> None:
    """Find hazards in a stored trace, or in the vendor simulator's instruction dumps.

    A dump with no error of which too little could be checked exits 2.

    \b
    davsim check add.h5 --around --sarif add.sarif
    """
    from davsim.base.progress import announce
    from davsim.sim.check import check
    from davsim.sim.verdict.policy import Policy
    from davsim.traces import around as neighbourhood
    from davsim.traces.coverage import coverage
    from davsim.traces.finding_formats import to_json, write_sarif
    from davsim.traces.findings import Finding, Location

    path, chosen = _path_and_number(arguments, around)
    policy = Policy(flags["suppress"], bool(flags["warnings_as_errors"]))
    recording = _load(path, chip)
    announce(f"checking {path}")
    found = check(recording)
    findings = policy.apply(found)
    if chosen is not None and not 1 <= chosen <= len(findings):
        raise ArgumentError(f"--around {chosen}: findings count from 1, and {path} has {len(findings)}")
    for number, finding in enumerate(findings, 1):
        output.say(f"{finding}\n")
        if around and chosen in (None, number):
            output.say(f"{neighbourhood.around(recording, finding)}\n")
    covered = coverage(recording)
    gaps = covered.gaps if covered else ()
    for note in recording.notes:
        if note not in gaps:
            output.say(f"note: {note}")
    for gap in gaps:
        output.say(f"unchecked: {gap}")
    failed = any(finding.severity == "error" for finding in findings)
    counts = f"{_counts(findings, len(found) - len(findings))} in {len(recording.order):,} instructions"
    output.say(f"{path}: {_verdict(counts, covered, failed)}")

    plain = [to_json(finding) for finding in findings]
    verdict = "failed" if failed else "incomplete" if gaps else "passed"
    content = {"ok": verdict == "passed", "verdict": verdict, "findings": plain, "notes": list(recording.notes)}
    output.write_json(json_file, (content | {"coverage": asdict(covered)}) if covered else content)
    if sarif:
        place = (Location(str(path), 0),)
        unchecked = [Finding("unchecked", "warning", f"{_TOO_LITTLE}: {gap}", place) for gap in gaps]
        write_sarif(sarif, [*plain, *map(to_json, unchecked)])
    if verdict == "incomplete":
        raise typer.Exit(output.Status.COULD_NOT_RUN)
    output.finish(not failed)


def _counts(findings: "list[Finding]", suppressed: int) -> str:
    severities = Counter(finding.severity for finding in findings)
    counts = [f"{count} {severity}{'s' if count > 1 else ''}" for severity, count in sorted(severities.items())]
    text = ", ".join(counts) or "no findings"
    return f"{text}, {suppressed} suppressed" if suppressed else text


def _verdict(counts: str, covered: "Coverage | None", failed: bool) -> str:
    if covered is None:
        return counts
    if covered.gaps and not failed:
        return f"NOT JUDGED, {_TOO_LITTLE}: {counts.replace('no findings', 'no error')}; {covered}"
    return f"{counts}; {covered}"


def _path_and_number(arguments: list[str], around: bool) -> tuple[Path, int | None]:
    """`--around` may be followed by the number of a finding, which arrives among the arguments."""
    numbers = [item for item in arguments if item.isascii() and item.isdigit()]
    if around and numbers and len(arguments) == 2:
        return Path(arguments[1 - arguments.index(numbers[-1])]), int(numbers[-1])
    if len(arguments) > 1:
        raise ArgumentError(f"give one trace or folder, not {len(arguments)}: {', '.join(arguments)}")
    return Path(arguments[0]), None


def _load(path: Path, chip: str | None) -> "Recording":
    from davsim._interop.opening import open_recording

    recording = open_recording(path, chip)
    if chip is not None:
        from davsim.isa.targets import load_machine

        if load_machine(chip).name != recording.machine.name:
            raise ArgumentError(f"{path} was recorded on {recording.machine.name}; run the kernel again for {chip}")
    return recording
