"""`.ci/run` relies on this: across its stages each test runs once, and none can be left out."""

import os
import subprocess
import sys

from support import ROOT

CONFTEST = """
import os, pathlib
from support.stages import NoSkipping, OnlyOnce

def pytest_configure(config):
    config.pluginmanager.register(OnlyOnce(pathlib.Path("passed.txt")))
    if os.environ["STAGE"] != "first":
        config.pluginmanager.register(NoSkipping())
"""
TESTS = """
import os, pytest
COMPLETE = os.environ["STAGE"] == "complete"

def test_plain():
    pass

def test_skips():
    COMPLETE or pytest.skip("absent")

@pytest.mark.skipif(not COMPLETE, reason="absent")
def test_marked():
    pass

@pytest.mark.parametrize("found", [1, 2] if COMPLETE else [])
def test_for_each_file(found):
    pass
"""
MODULE = """
import os, pytest
os.environ["STAGE"] == "complete" or pytest.skip("absent", allow_module_level=True)

def test_in_module():
    pass
"""


def test_a_later_stage_runs_exactly_what_has_not_passed(tmp_path):
    for name, text in {"conftest.py": CONFTEST, "test_a.py": TESTS, "test_b.py": MODULE}.items():
        (tmp_path / name).write_text(text)

    def summary(stage):
        variables = {"STAGE": stage, "PYTHONPATH": str(ROOT / "tests"), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        command = [sys.executable, "-m", "pytest", "-q", "--continue-on-collection-errors"]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)
        return done.stdout.splitlines()[-1].partition(" in ")[0]

    assert summary("first") == "1 passed, 4 skipped"
    assert summary("still lacking") == "1 failed, 1 deselected, 3 errors"
    assert summary("complete") == "5 passed, 1 deselected"
