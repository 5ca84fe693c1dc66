"""`--davsim-npu`: judges each test by the launches that it made."""

from argparse import Namespace
from collections.abc import Generator
from dataclasses import replace
from typing import Any

import pytest

from davsim._cases.model import Case
from davsim._cases.results.junit import properties_of
from davsim._cases.results.outcome import Outcome, could_not_run, counted
from davsim._pytest.cases import BASELINE
from davsim._pytest.keys import PROPERTIES
from davsim._python.settings import started
from davsim._python.watch import Watch
from davsim.base.errors import Error
from davsim.hosts.npu import advice_for
from davsim.hosts.python.session import Session
from davsim.sim.scope import current_scope

_SUMMARY = pytest.StashKey[dict[str, Any]]()
"""It travels in the test's report, so that it also comes from xdist's workers."""


def start_npu(config: pytest.Config, options: Namespace) -> None:
    flags = {
        "chip": options.davsim_npu or options.davsim_chip,
        "accepted": options.davsim_accepted,
        "update_accepted": options.davsim_update_accepted,
    }
    try:
        session = started(config.rootpath, {name: value for name, value in flags.items() if value})
    except Error as error:
        raise pytest.UsageError(str(error)) from None
    config.pluginmanager.register(_Verdicts(session), "davsim-npu")
    config.pluginmanager.register(_Summary(), "davsim-npu-summary")


def _unsaid(_text: object) -> None:
    """Findings are shown with the failure, or in the summary."""


class _Verdicts:
    """A test answers for its fixtures too, and a file for what it launches when it is imported."""

    def __init__(self, session: Session) -> None:
        self._session, self._watch = session, Watch(session, _unsaid)

    def _concluded(self) -> tuple[Outcome, dict[str, Any]]:
        """Of all since the last time, with its summary."""
        watch = self._watch
        try:
            watch.finish()
        finally:
            self._watch = Watch(self._session, _unsaid)
        outcome = watch.report.outcome()
        if watch.errors:
            unjudged = could_not_run(watch.errors[0])
            lines = [f"  called from {file}:{line}" for file, line in watch.lines_of_error]
            details = "\n".join(filter(None, (outcome.details, unjudged.details, *lines)))
            outcome = replace(outcome, status="error", reason=unjudged.reason, details=details)
        if watch.first_failure:
            current_scope().latest_result = watch.first_failure
        summary = {
            "launches": watch.report.launch_count,
            "line": outcome.reason if watch.report.launch_count or outcome.findings else "",
            "warnings": [str(item) for item in watch.report.findings if item.severity == "warning"],
            "notes": outcome.notes,
        }
        return outcome, summary

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        report = yield
        if isinstance(collector, pytest.Module):
            outcome, report.davsim_summary = self._concluded()
            if not (outcome.ok or report.failed):
                report.outcome, report.longrepr, report.result = "failed", _text(outcome), []
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        yield from self._judging(item, "call")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        yield from self._judging(item, "teardown")

    def _judging(self, item: pytest.Item, phase: str) -> Generator[None, None, None]:
        __tracebackhide__ = True
        raised: BaseException | None = None
        try:
            yield
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            raised = error
        outcome, item.stash[_SUMMARY] = self._concluded()
        if isinstance(raised, Error) and outcome.status == "error":
            raised = None  # The outcome tells of it, with no traceback through davsim.
        # A test of unittest's keeps its failure until the report is made.
        has_failed = bool(getattr(item, "_excinfo", None)) or (raised and not isinstance(raised, pytest.skip.Exception))
        if phase == "call" and item.stash[_SUMMARY]["launches"] and not (has_failed or raised):
            outcome = _gated(item, outcome)
            item.stash[_SUMMARY]["line"] = outcome.reason
            item.stash[PROPERTIES] = properties_of(item.nodeid, outcome)
        if not outcome.ok and has_failed:
            item.add_report_section(phase, "davsim", _text(outcome))
        elif not outcome.ok:
            __tracebackhide__ = False  # Or pytest adds a line to say that all entries are hidden.
            pytest.fail(_text(outcome), pytrace=False)
        if raised:
            raise raised

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if report.when != "setup" and _SUMMARY in item.stash:
            report.davsim_summary = item.stash[_SUMMARY]
        return report

    def pytest_exception_interact(self, call: pytest.CallInfo[Any], report: Any) -> None:
        error = call.excinfo.value if call.excinfo else None
        if advice := error and advice_for(error.__cause__ or error):
            report.sections.append(("davsim", advice))

    def pytest_unconfigure(self) -> None:
        self._watch.finish()


def _gated(item: pytest.Item, outcome: Outcome) -> Outcome:
    baseline = item.config.stash.get(BASELINE, None)
    if baseline is None:
        return outcome
    outcome = baseline.judge(Case(origin=str(item.path), point={"test": item.nodeid.partition("::")[2]}), outcome)
    baseline.save()
    return outcome


def _text(outcome: Outcome) -> str:
    errors = [finding["message"] for finding in outcome.findings if finding["severity"] == "error"]
    heading = errors[0] if errors and outcome.status == "failed" else outcome.reason
    return "\n\n".join(filter(None, (f"davsim: {heading}", outcome.details)))


class _Summary:
    def __init__(self) -> None:
        self._lines: dict[str, None] = {}
        self._warnings: dict[object, str] = {}
        self._notes: dict[str, None] = {}
        self._launch_count = 0

    def pytest_collectreport(self, report: Any) -> None:
        self.pytest_runtest_logreport(report)

    def pytest_runtest_logreport(self, report: Any) -> None:
        summary = getattr(report, "davsim_summary", None)
        if summary is None:
            return
        if summary["line"]:
            self._lines[f"{report.nodeid}: {summary['line']}"] = None
        for text in summary["warnings"]:
            heading, *lines = text.splitlines()
            self._warnings.setdefault((heading.partition(":")[0], *lines[:1]), text)
        self._notes |= dict.fromkeys(summary["notes"])
        self._launch_count += summary["launches"]

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("davsim")
        total = counted(self._launch_count, "launch")
        ending = f"{total} checked" if self._launch_count else "no kernel was launched, so none was checked"
        for line in (*self._lines, *self._warnings.values(), *(f"note: {note}" for note in self._notes), ending):
            terminalreporter.write_line(line)
