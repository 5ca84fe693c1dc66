"""Runs a case to its end, and opens a debugger on that run."""

from pathlib import Path
from typing import Any

from davsim._cases.results.outcome import Outcome
from davsim._cases.running.runner import run_case
from davsim._cases.running.verdict import verdict_on
from davsim._cli.case_options import case_or_project, load_case, refuse_without_values
from davsim.sim.debug.debugger import Debugger


def open_debugger(path: Path, flags: dict[str, Any]) -> tuple[Debugger, Outcome]:
    case = load_case(case_or_project(path, flags) if path.is_dir() else path, flags)
    refuse_without_values(case, "davsim debug")
    run = run_case(case, to_follow=True)
    return Debugger(run.result), verdict_on(case, run)
