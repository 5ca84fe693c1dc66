"""The suites in suite/, which build schedules for davsim and hold them against TVM's CPU build, and the example."""

import importlib.util
import shutil
from pathlib import Path

from support import EXAMPLES, lacking
from support.suites import davsim, run_suite

if importlib.util.find_spec("tvm") is None:
    lacking("TVM")

SUITE = Path(__file__).with_name("suite")
UNBOUND = """
import tvm
from tvm import te

a = te.placeholder((64,), "float32", "a")
try:
    tvm.compile(te.create_prim_func([a, te.compute((64,), lambda i: a[i] + 1, "b")]), "davsim/npu")
except Exception:
    print("swallowed")
"""


def test_suite(tmp_path):
    files = "host.py", "vector.py", "cube.py", "random_functions.py"
    suite = run_suite(shutil.copytree(SUITE, tmp_path / "suite"), *files)
    assert suite.status == 0, suite.out


def test_the_example_passes(tmp_path):
    done = davsim(tmp_path, "exec", EXAMPLES / "tvm/schedules.py")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "davsim: passed: 3 launches on 910B3" in done.stdout


def test_a_refusal_cannot_be_swallowed(tmp_path):
    (tmp_path / "main.py").write_text(UNBOUND)
    done = davsim(tmp_path, "exec", "main.py")
    assert done.returncode == 2
    assert "block b of main: it has no block binding" in done.stdout + done.stderr
