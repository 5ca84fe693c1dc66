"""Two pytest plugins with which `.ci/run` runs the suite in stages, each test once and none left out."""

import pytest


class OnlyOnce:
    """Leaves out the tests that a file lists, and adds to it those that pass."""

    def __init__(self, path):
        self._path = path
        self._earlier = set(path.read_text().splitlines()) if path.exists() else set()
        self._passed = set()

    def pytest_collection_modifyitems(self, config, items):
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in self._earlier])
        items[:] = [item for item in items if item.nodeid not in self._earlier]

    def pytest_runtest_logreport(self, report):
        if report.when == "call" and report.passed:
            self._passed.add(report.nodeid)
        elif report.failed:
            self._passed.discard(report.nodeid)

    def pytest_sessionfinish(self, session):
        if not hasattr(session.config, "workerinput"):  # Under xdist, the controller hears of every test.
            self._path.write_text("".join(f"{name}\n" for name in sorted(self._earlier | self._passed)))


class NoSkipping:
    """Fails a test or a module that skips, for whatever reason."""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self):
        return _failed_if_skipped((yield))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self):
        return _failed_if_skipped((yield))


def _failed_if_skipped(report):
    if report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"no test may skip here. {report.longrepr[-1]}"
    return report
