import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

from davsim.traces.stored import hdf5
from support import ROOT

[PLUGIN] = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["pytest11"].values()

TESTS = """
import numpy as np
from hypothesis import given, settings

import davsim
from davsim import strategies
from davsim.testing import assert_passes

def run(kernel, n):
    x, z = np.ones(n, np.float16), davsim.output(n, np.float16)
    return kernel.run(x, z, n), z, 2 * x

def test_good(davsim_kernel, davsim_chip):
    assert davsim_kernel("scale.cpp") is davsim_kernel("./scale.cpp")
    result, z, expected = run(davsim_kernel("scale.cpp"), 300)
    assert_passes(result, z=(z, expected))
    assert davsim_chip == "Ascend910b1"

@settings(deadline=None, derandomize=True, database=None, phases=["generate", "shrink"])
@given(n=strategies.lengths("f16", tile=256))
def test_tail(davsim_kernel, n):
    result, z, expected = run(davsim_kernel("scale.cpp", defines={"LOSE_TAIL": 1}), n)
    assert_passes(result, z=(z, expected))

def test_race(davsim_kernel):
    assert_passes(run(davsim_kernel("scale.cpp", defines={"TRUST_LOOP": 1}), 5)[0])

def test_crash(davsim_kernel):
    assert davsim_kernel("crash.cpp").run(0).ok
"""
CRASH = """
__aicore__ int deeper(int n) { volatile int room[999]; room[0] = n; return deeper(n + 1) + room[n % 999]; }
extern "C" __global__ __aicore__ void crash(int n) { set_vector_mask(0, deeper(n)); }
"""


def run_pytest(*arguments):
    """Gives each test's failure text, or None if it passed."""
    command = [sys.executable, "-m", "pytest", "-p", PLUGIN, "-p", "xdist.plugin", "--junitxml=j.xml", *arguments]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    finished = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert finished.returncode in (0, 1), finished.stdout + finished.stderr
    tests = ElementTree.parse("j.xml").iter("testcase")
    return {f"{test.get('classname')}::{test.get('name')}": test.findtext("failure") for test in tests}


def test_failures_are_told_well_and_kept_under_xdist(folder):
    (folder / "test_it.py").write_text(TESTS)
    (folder / "crash.cpp").write_text(CRASH)
    (folder / "typo.case.toml").write_text("kernal = 1")
    (folder / "tail.case.toml").write_text((folder / "case.toml").read_text() + "[defines]\nLOSE_TAIL = 1")
    failures = run_pytest("-n", "2", "--davsim-chip", "Ascend910b1")
    assert failures.pop("test_it::test_good") is failures.pop("case.toml::case") is None
    assert "n=513" in failures["test_it::test_tail"] and "1 left unwritten" in failures["test_it::test_tail"]
    assert "error[race]" in failures["test_it::test_race"] and "fix: " in failures["test_it::test_race"]
    assert "wrong values in z" in failures["tail.case.toml::case"]
    assert "did you mean 'kernel'" in failures["typo.case.toml::case"]
    assert len(failures) == 5 and all(failures.values())

    kept = {path.name.rpartition("-")[0]: path for path in Path("davsim-failures").iterdir()}
    assert sorted(kept) == ["tail.case.toml-case", *(f"test_it.py-test_{name}" for name in ("crash", "race", "tail"))]
    assert all((path / "report.html").exists() for path in kept.values())
    assert all((path / "replay.toml").exists() for path in kept.values())
    shrunk = hdf5.load(kept["test_it.py-test_tail"] / "trace.h5")
    assert (shrunk.machine.name, shrunk.regions[0].size_bytes) == ("910B1", 2 * 513)
    assert "wrong values in z" in shrunk.verdict.reason and shrunk.verdict.error_maps[0].bounds == ((512, 513),)
    assert [finding.kind for finding in hdf5.load(kept["test_it.py-test_crash"] / "trace.h5").findings] == ["crash"]


def test_sweep_points_are_tests_and_are_gated(folder):
    (folder / "case.toml").write_text((folder / "case.toml").read_text() + "[sweep]\nn = [1, 300]")
    flags = ("--davsim-sweep", "--davsim-baseline=cycles.json")
    assert run_pytest(*flags, "--davsim-update-baseline") == {f"case.toml::case[n={n}]": None for n in (1, 300)}
    baseline = json.loads(Path("cycles.json").read_text())
    baseline["cycles"]["910B3"]["case.toml[n=300]"] //= 2
    Path("cycles.json").write_text(json.dumps(baseline))
    failures = run_pytest(*flags)
    assert failures["case.toml::case[n=1]"] is None and "regression" in failures["case.toml::case[n=300]"]


def test_loading_the_plugin_loads_nothing_heavy():
    code = f"import sys, {PLUGIN}; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "numba", "pydantic", "hypothesis", "h5py"} & set(modules)
