"""The suites in suite/, whose kernels are loaded with ctypes."""

import re
import shutil
from pathlib import Path

import pytest

from support.suites import assert_names_its_fault, davsim, functions_in, require_torch, run_suite

require_torch()

SUITE = Path(__file__).with_name("suite")
FAULTS = functions_in(SUITE / "faulty.py")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(SUITE, tmp_path_factory.mktemp("torch") / "suite")
    built = davsim(folder, "build", "kernels.cpp", "-o", "libkernels.so")
    assert built.returncode == 0, built.stderr
    return folder


@pytest.fixture(scope="module")
def suite(folder):
    """The faults come first, so that any which outlasts its test shows."""
    return run_suite(folder, "--davsim-npu", "faulty.py", "clean.py", "built_in.py")


def test_clean_tests_pass(suite):
    clean = {name: text for name, text in suite.failures.items() if name not in FAULTS}
    assert len(clean) > 40, suite.out
    assert {name: text for name, text in clean.items() if text} == {}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_its_test_and_names_its_lines(suite, name):
    text = suite.failures[name]
    assert text.startswith("davsim: "), text
    assert "traceback entries are hidden" not in text
    assert_names_its_fault(SUITE / "faulty.py", name, text)


def test_the_summary_has_each_test_with_its_cycles(suite):
    summary = suite.out.partition("= davsim =")[2]
    assert re.search(r"clean.py::test_events_give_simulated_time: 3 launches on 910B3, [\d,]+ cycles", summary)
    assert re.search(r"faulty.py::test_race: 1 launch .*; 1 error", summary)
    assert "so they are spare room" in summary
    assert "note: the built-in operator npu_rms_norm runs on the CPU: not simulated, not timed" in summary
