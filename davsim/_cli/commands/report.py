"""`davsim report`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from davsim._cli import options, output
from davsim.base.files import write_atomically
from davsim.base.progress import announce

if TYPE_CHECKING:
    from davsim.traces.recording import Recording


def _file(flag: str, text: str, metavar: str = "FILE") -> Any:
    return typer.Option(flag, metavar=metavar, help=text)


def command(
    trace: Annotated[
        Path, typer.Argument(metavar="TRACE", help="A file from `davsim run --trace`, or a folder of vendor dumps.")
    ],
    chip: options.Chip = None,
    l2: Annotated[
        str | None, typer.Option("--l2", metavar="cold|warm", help="Time again from this state of L2.")
    ] = None,
    diff: Annotated[Path | None, _file("--diff", "Show what has changed since this other trace.", "BEFORE")] = None,
    advice: Annotated[bool, typer.Option(help="Try changes to the kernel, and time each.")] = True,
    html: Annotated[Path | None, _file("--html", "Write one page with the timeline, which works offline.")] = None,
    markdown: Annotated[Path | None, _file("--markdown", "Write the report for a pull request.")] = None,
    perfetto: Annotated[Path | None, _file("--perfetto", "Write the timeline for ui.perfetto.dev.")] = None,
    profiler: Annotated[
        Path | None,
        _file("--profiler", "Write trace.json and CSV files in the vendor profiler's layout, not Perfetto's.", "DIR"),
    ] = None,
    json_file: options.Json = None,
) -> None:
    """Show where a kernel's time goes, and what to change.

    With --chip, the trace is timed again for that chip. Hazards are shown but do not set the exit status.
    """
    from davsim._interop import profiler as profiler_view
    from davsim.sim.advice import analyse
    from davsim.traces import perfetto as perfetto_view
    from davsim.traces.report import diff as diff_view
    from davsim.traces.report import html as html_view
    from davsim.traces.report import text

    options.refuse_overwriting(
        dict.fromkeys(filter(None, (trace, diff)), "the trace"), [html, markdown, perfetto, json_file]
    )
    recording = _open(trace, chip, l2)
    before = None if diff is None else analyse(_open(diff, chip, l2), advise=False)
    report = analyse(recording, advise=advice and (diff is None or html is not None))
    document, content = text.describe(report), report.as_json()
    if before is not None:
        document = text.describe_change(before, report)
        changes = {name: list(map(asdict, found)) for name, found in diff_view.changes(before, report).items()}
        content |= {"before": before.as_json(), "changes": changes}
    output.say(text.as_text(document))

    announce("writing the report")
    output.write_json(json_file, content)
    if markdown:
        write_atomically(markdown, text.as_markdown(document))
    if html:
        html_view.save(report, recording, html)
    if perfetto:
        perfetto_view.save(recording, perfetto)
    if profiler:
        profiler_view.save(recording, profiler)
    for path in filter(None, (markdown, html, perfetto, profiler)):
        output.say(f"wrote {path}")


def _open(path: Path, chip: str | None, l2: str | None) -> "Recording":
    from davsim._interop.opening import is_dump, open_recording
    from davsim.isa.targets import load_machine
    from davsim.sim.advice import timed

    announce(f"reading {path}")
    machine = load_machine(chip) if chip and not is_dump(path) else None
    return timed(open_recording(path, chip), machine, l2)
