"""The part of the pytest plugin that runs case files and keeps what failures leave behind."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Any

import pytest

from davsim._cases.casefile import read_case
from davsim._cases.model import Case, absolute, anchored, describe_point
from davsim._cases.naming import file_name
from davsim._cases.results.baseline import Baseline, open_baseline
from davsim._cases.results.junit import properties_of
from davsim._cases.running.streams import is_stream
from davsim._pytest.keys import PROPERTIES
from davsim.base.errors import Error
from davsim.isa.targets import load_machine
from davsim.sim.scope import Scope, current_scope

if TYPE_CHECKING:
    from davsim import Result

BASELINE = pytest.StashKey[Baseline | None]()


def chosen_chip(config: pytest.Config) -> str | None:
    chip = config.getoption("davsim_npu") or config.getoption("davsim_chip")
    return str(anchored({"chip": chip}, config.invocation_params.dir)["chip"]) if chip else None


def check_options(config: pytest.Config, scope: Scope) -> None:
    """A wrong option stops the run once, rather than failing every test."""
    path, percent, update = (config.getoption(f"davsim_{n}") for n in ("baseline", "max_regression", "update_baseline"))
    try:
        if chip := chosen_chip(config):
            load_machine(chip)
        config.stash[BASELINE] = open_baseline(path, percent, update, "--davsim-")
        _choose_accepted(config, scope)
    except Error as error:
        raise pytest.UsageError(str(error)) from None


def _accepted_file(config: pytest.Config) -> str | None:
    path = config.getoption("davsim_accepted")
    return absolute(path, config.invocation_params.dir) if path else None


def _choose_accepted(config: pytest.Config, scope: Scope) -> None:
    """For every launch, including those of tests that call `Kernel.run` themselves."""
    path, update = _accepted_file(config), config.getoption("davsim_update_accepted")
    if not (path or update) or (not path and config.getoption("davsim_npu") is not None):
        return  # The file may be named in pyproject.toml.
    from davsim.sim.accepted.acceptance import open_acceptance

    open_acceptance(path, update)
    scope.defaults = {"accepted": path, "update_accepted": update}


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            cases = self._cases()
        except Error as error:
            # A failing test, since an error in collection would stop all the others.
            yield CaseItem.from_parent(self, name="case", case=str(error))
            return
        for case in cases:
            name = f"case[{describe_point(case.point)}]" if case.point else "case"
            yield CaseItem.from_parent(self, name=name, case=case)

    def _cases(self) -> list[Case]:
        case, chip = read_case(self.path), chosen_chip(self.config)
        if (accepted := _accepted_file(self.config)) and not is_stream(case):
            case = case.replaced({"accepted": accepted})
        if chip:
            case = replace(case, chip=chip, sweep={name: axis for name, axis in case.sweep.items() if name != "chip"})
        if not self.config.getoption("davsim_sweep"):
            return [case]
        from davsim._sweeps.grid import candidates

        return candidates(case)


class CaseItem(pytest.Item):
    def __init__(self, *, case: Case | str, **keywords: Any) -> None:
        """`case` is the reason, for a file that cannot be read."""
        super().__init__(**keywords)
        self._case = case
        self.add_marker("davsim")

    def runtest(self) -> None:
        if isinstance(self._case, str):
            pytest.fail(self._case, pytrace=False)
        from davsim._cases.running.runner import attempt

        outcome, run = attempt(self._case)
        current_scope().latest_result = run.result if run else None
        if baseline := self.config.stash.get(BASELINE, None):
            outcome = baseline.judge(self._case, outcome)
            baseline.save()
        self.stash[PROPERTIES] = properties_of(self.nodeid, outcome)
        if not outcome.ok:
            pytest.fail("\n\n".join(filter(None, (outcome.verdict, outcome.details))), pytrace=False)
        if outcome.findings or (self._case.setting("values") and not outcome.comparisons):
            self.warn(pytest.PytestWarning("\n".join(filter(None, (outcome.verdict, outcome.details)))))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.nodeid


def keep_artifacts(item: pytest.Item, report: pytest.TestReport, result: "Result") -> None:
    from davsim._cases.results.artifacts import keep_failure

    chosen = item.config.getoption("davsim_artifacts")
    root = item.config.invocation_params.dir / chosen if chosen else item.config.rootpath / "davsim-failures"
    try:
        paths = keep_failure(root / file_name(item.nodeid), result, report.longreprtext)
        note = "\n".join(f"davsim run {quote(str(path))}" if path.suffix == ".toml" else str(path) for path in paths)
    except Error as error:
        note = f"not kept: {error}"
    report.sections.append(("davsim trace and report", note))
