"""The pytest plugin. Every pytest run on the machine loads it, so it imports davsim's machinery only when used."""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import ExitStack
from copy import copy
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from davsim._cases.naming import is_case_file
from davsim._pytest.keys import PROPERTIES
from davsim.sim.scope import Scope, current_scope, entered

if TYPE_CHECKING:
    from davsim import Kernel, Result

_KERNELS = pytest.StashKey[dict[str, "Kernel"]]()
_CASE_NAMES = pytest.StashKey[dict[Path, Path]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    option = parser.getgroup("davsim").addoption
    option("--davsim-chip", metavar="CHIP", help="the chip for case files, and for kernels that name none")
    option(
        "--davsim-npu", nargs="?", const="", metavar="=CHIP", help="give torch an npu device; errors fail their test"
    )
    option("--davsim-sweep", action="store_true", help="make each point of a case's [sweep] a test")
    option("--davsim-artifacts", metavar="DIR", help="where failures leave a trace and a report (davsim-failures)")
    option("--davsim-baseline", metavar="FILE", help="fail a test that takes more cycles than in FILE")
    option("--davsim-max-regression", metavar="PERCENT", help="the rise in cycles that is allowed (2)")
    option("--davsim-update-baseline", action="store_true", help="write the cycles of passing tests to the baseline")
    option("--davsim-accepted", metavar="FILE", help="fail only on findings that FILE does not accept")
    option("--davsim-update-accepted", action="store_true", help="add the findings of this run to that file")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser, args: list[str]) -> None:
    """A conftest.py may import torch_npu."""
    known = early_config.known_args_namespace
    if known.davsim_npu is None:
        return
    if "--davsim-npu" in args:  # Only `=` gives it a chip. The parser took the next word, which is a path.
        args[:] = ["--davsim-npu=" if word == "--davsim-npu" else word for word in args]
        known = early_config.known_args_namespace = parser.parse_known_args(args, namespace=copy(known))
    from davsim._pytest.npu import start_npu

    start_npu(early_config, known)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "davsim: a test collected from a case file")
    names = ("chip", "baseline", "max_regression", "update_baseline", "accepted", "update_accepted")
    config.pluginmanager.register(_Totals(config))
    scope, stack = Scope(), ExitStack()
    stack.enter_context(entered(scope))
    config.add_cleanup(stack.close)
    if any(config.getoption(f"davsim_{name}") for name in names):
        from davsim._pytest.cases import check_options

        check_options(config, scope)


class _Totals:
    """Gathers what the reports of all workers say, for the summary and for JUnit."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._accepted = config, 0

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._accepted += getattr(report, "davsim_accepted", 0)
        for name, value in getattr(report, "davsim_properties", ()):
            self._add_to_junit(name, value)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        if self._accepted:
            self._add_to_junit("accepted", self._accepted)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._accepted:
            terminalreporter.write_line(
                f"davsim: {self._accepted:,} accepted finding{'s' if self._accepted > 1 else ''}"
            )

    def _add_to_junit(self, name: str, value: object) -> None:
        """To the suite, since the schema allows no properties in a case."""
        for plugin in self._config.pluginmanager.get_plugins():
            if type(plugin).__name__ == "LogXML":
                plugin.add_global_property(name, value)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if not is_case_file(file_path.name):
        return None
    names = parent.config.stash.setdefault(_CASE_NAMES, {})
    if names.setdefault(file_path.parent.resolve() / file_path.name, file_path) != file_path:
        return None  # The same case again, through a linked folder.
    from davsim._pytest.cases import CaseFile

    return CaseFile.from_parent(parent, path=file_path)


@pytest.fixture(scope="session")
def davsim_chip(pytestconfig: pytest.Config) -> str:
    """The chip given with --davsim-chip, or the default one."""
    from davsim._pytest.cases import chosen_chip
    from davsim.isa.targets import DEFAULT_CHIP

    return chosen_chip(pytestconfig) or DEFAULT_CHIP


@pytest.fixture(scope="module")
def davsim_kernel(request: pytest.FixtureRequest) -> Callable[..., Kernel]:
    """`davsim.compile`, done once for each kernel in a session. Paths start from the test file's folder."""
    import davsim
    from davsim._cases.model import anchored
    from davsim._pytest.cases import chosen_chip

    kernels = request.config.stash.setdefault(_KERNELS, {})

    def compile_once(path: str | Path, *, chip: str | Path | None = None, **keywords: Any) -> Kernel:
        __tracebackhide__ = True
        folders = keywords.pop("include_dirs", ())
        folders = [folders] if isinstance(folders, str | Path) else folders
        chip = chip or chosen_chip(request.config)
        paths = {"kernel": str(path), "include_dirs": list(map(str, folders))} | ({"chip": str(chip)} if chip else {})
        keywords |= anchored(paths, request.path.parent)
        key = repr(sorted(keywords.items()))
        if key not in kernels:
            kernels[key] = _watched(davsim.compile(keywords.pop("kernel"), **keywords))
        return kernels[key]

    return compile_once


def _watched(kernel: Kernel) -> Kernel:
    """Lets a test that fails by any assertion keep its trace."""
    run = kernel.run

    @wraps(run)
    def run_and_note(*args: Any, **keywords: Any) -> Result:
        __tracebackhide__ = True
        scope = current_scope()
        scope.latest_result = None
        result = scope.latest_result = run(*args, **keywords)
        return result

    kernel.run = run_and_note  # type: ignore[method-assign]
    return kernel


# The older kind of wrapper, since the plugin is loaded by whichever pytest is installed.
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    scope = current_scope()
    report.davsim_accepted, scope.accepted_count = scope.accepted_count, 0
    if report.when == "call" and PROPERTIES in item.stash:
        report.davsim_properties = item.stash[PROPERTIES]
    if scope.latest_result and report.failed:
        from davsim._pytest.cases import keep_artifacts

        keep_artifacts(item, report, scope.latest_result)
    if report.when != "setup":
        scope.latest_result = None
