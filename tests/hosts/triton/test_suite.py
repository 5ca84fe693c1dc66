"""The examples, and the suites in suite/."""

import json
import shutil
from pathlib import Path

import pytest

from support import EXAMPLES
from support.suites import assert_names_its_fault, davsim, functions_in, python, require_triton, run_suite

require_triton()

SUITE = Path(__file__).with_name("suite")
FAULTS = functions_in(SUITE / "faulty.py")

PROGRAM = """
import torch
from test_softmax import softmax

softmax(torch.randn(3, 781).npu())
"""
LINKS_NOTHING = """
from davsim.languages.triton.library import library

assert library.cache_info().misses == 0
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = shutil.copytree(SUITE, tmp_path_factory.mktemp("triton") / 'a "suite" 中')
    shutil.copytree(EXAMPLES / "triton", folder, dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRITON_CACHE_DIR", str(folder / "cache"))
        yield folder


@pytest.fixture(scope="module")
def suite(folder):
    return run_suite(folder, "--davsim-npu", "faulty.py", "clean.py", "test_softmax.py", "test_matmul.py")


def test_the_examples_and_clean_tests_pass(suite):
    clean = {name: text for name, text in suite.failures.items() if name not in FAULTS}
    assert len(clean) == len(functions_in(SUITE / "clean.py")) + 4, suite.out
    assert {name: text for name, text in clean.items() if text} == {}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_its_test_and_names_its_lines(suite, name):
    assert_names_its_fault(SUITE / "faulty.py", name, suite.failures[name])


def test_the_summary_says_whose_a_hazard_is_and_which_tensor_is_on_the_cpu(suite):
    assert "x is a tensor on the CPU" in suite.out
    assert "only a warning (compilers-own): this is in the compiler's own synchronisation" in suite.out


def test_coverage_precision_and_cycles_are_at_python_lines_and_a_second_run_compiles_nothing(suite, folder):
    (folder / "program.py").write_text(PROGRAM + LINKS_NOTHING)
    done = davsim(folder, "exec", "program.py", "--coverage", "lines.info", "--precision", "--trace", "t.h5")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "test_softmax.py:15" in done.stdout  # The exponential rounds.
    covered = (folder / "lines.info").read_text()
    assert all(f"DA:{line},1" in covered for line in (14, 15, 16))
    assert "test_softmax.py:14" in davsim(folder, "report", "t.h5").stdout


@pytest.mark.parametrize(
    ("package", "version", "message"),
    [
        ("triton", "3.5.0", "stock Triton is installed"),
        ("triton_ascend", "3.2.9", "tested only with triton-ascend 3.2.0, and 3.2.9 is installed"),
        ("ascendnpu_ir", "1.1.0", "tested only with ascendnpu-ir 1.2.0, and 1.1.0 is installed"),
    ],
)
def test_an_untested_package_is_refused(folder, tmp_path, package, version, message):
    (record := tmp_path / f"{package}-{version}.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: {package.replace('_', '-')}\nVersion: {version}\n")
    program = f"import sys, davsim; sys.path.insert(0, {json.dumps(str(tmp_path))}); davsim.use_npu()\n{PROGRAM}"
    done = python(folder, "-c", program)
    assert done.returncode != 0
    assert message in done.stderr
