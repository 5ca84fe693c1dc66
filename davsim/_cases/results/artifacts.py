"""Writes a run's result as a trace file or an HTML page."""

from pathlib import Path

from davsim._cases.results.concluding import conclude
from davsim._cases.results.outcome import Outcome
from davsim.base.progress import announce
from davsim.sim.result import Result
from davsim.traces.verdict import Verdict

_MOST_RUNAWAY_ROWS = 1_000_000


def save_trace(path: Path, result: Result) -> None:
    announce(f"writing {path}")
    if path.name.lower().endswith((".json", ".json.gz")):
        from davsim.sim.advice import timed
        from davsim.traces import perfetto

        perfetto.save(timed(result.trace._recording), path)
    else:
        result.trace.save(path)


def save_page(path: Path, result: Result) -> None:
    from davsim.sim.advice import analyse, timed
    from davsim.traces.report import html

    announce(f"writing {path}")
    recording = timed(result.trace._recording)
    html.save(analyse(recording, advise=result.ok, findings=result.findings), recording, path)


def keep_failure(folder: Path, result: Result, reason: str) -> list[Path]:
    """A long run that passed a limit is too large to show as a page, so it leaves none."""
    from davsim._cases.results.replays import keep_inputs

    result.trace._recording.verdicts["Failure"] = reason
    if (result.trace._recording.verdict or Verdict()).status == "passed":
        conclude(result, Outcome(status="failed", reason="the test failed after this launch, which had no error"))
    paths = [folder / "trace.h5", folder / "report.html"]
    save_trace(paths[0], result)
    if len(result.trace) > _MOST_RUNAWAY_ROWS and any(finding.kind == "limit" for finding in result.findings):
        paths.pop().unlink(missing_ok=True)
    else:
        save_page(paths[1], result)
    return [*paths, *keep_inputs(folder, result)]
