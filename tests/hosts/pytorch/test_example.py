"""examples/torch_scale, with its real binding."""

import json
import shutil

import pytest

from support import EXAMPLES
from support.suites import davsim, python, require_torch, run_suite

require_torch()

BLIND = """
import torch

torch.ops.load_library("libscale.so")


def test_blind():
    torch.ops.example.scale(torch.randn(5001).npu(), 2.0)


def test_no_wait():
    x = torch.randn(4096, device="npu")
    with torch.npu.stream(torch.npu.Stream()):
        torch.ops.example.scale(x, 2.0)
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = shutil.copytree(EXAMPLES / "torch_scale", tmp_path_factory.mktemp("torch") / "scale")
    done = davsim(folder, "build", "binding.cpp", "scale.cpp", "-o", "libscale.so")
    assert done.returncode == 0, done.stderr
    (folder / "test_blind.py").write_text(BLIND)
    return folder


@pytest.fixture
def folder(built):
    """A test may edit the kernel, which is compiled at its first launch."""
    kernel = (built / "scale.cpp").read_text()
    yield built
    (built / "scale.cpp").write_text(kernel)
    (built / "pyproject.toml").unlink(missing_ok=True)


def edit(folder, old, new):
    text = (folder / "scale.cpp").read_text()
    assert old in text
    (folder / "scale.cpp").write_text(text.replace(old, new))


def test_it_passes_and_its_cycles_are_gated(folder):
    flags = ("--davsim-npu", "test_scale.py", "--davsim-baseline=cycles.json")
    first = run_suite(folder, *flags, "--davsim-update-baseline")
    assert (first.status, len(first.failures)) == (0, 4), first.out
    baseline = json.loads((folder / "cycles.json").read_text())
    baseline["cycles"]["910B3"]["test_scale.py[test=test_scale[5000]]"] //= 2
    (folder / "cycles.json").write_text(json.dumps(baseline))

    second = run_suite(folder, *flags, "-n1")
    assert [name for name, text in second.failures.items() if "regression" in text] == ["test_scale[5000]"]
    assert second.out.count("cycles equal the baseline") == 3


def test_an_unwritten_tail_and_a_missing_wait_fail_tests_that_compare_nothing(folder):
    edit(folder, "DataCopyPad(yGm[start], yLocal, tile)", "DataCopy(yGm[start], yLocal, count / 8 * 8)")
    failures = run_suite(folder, "--davsim-npu", "test_blind.py").failures
    assert "4 of which were never written, the first at offset 20000" in failures["test_blind"]
    assert all(place in failures["test_blind"] for place in ("test_blind.py:8", "scale.cpp:32", "binding.cpp:22"))
    assert "while torch's normal_ may still be writing it" in failures["test_no_wait"]


def test_a_race_fails_until_the_settings_accept_it(folder):
    edit(folder, "yLocal = yQueue.DeQue<float>();", "")
    edit(folder, "yQueue.EnQue(yLocal);", "")
    text = run_suite(folder, "--davsim-npu=910B4", "test_blind.py::test_blind").failures["test_blind"]
    assert all(part in text for part in ("error[race]", "scale.cpp:27", "scale.cpp:32", "test_blind.py:8"))

    (folder / "pyproject.toml").write_text('[tool.davsim]\nchip = "910B2"\naccepted = "known.toml"\n')
    run_suite(folder, "--davsim-npu", "test_blind.py::test_blind", "--davsim-update-accepted")
    other = run_suite(folder, "--davsim-npu", "test_scale.py", "-k", "5000")
    assert other.status == 0, other.out
    assert "1 launch on 910B2" in other.out
    assert "1 accepted finding" in other.out


def test_use_npu_lists_the_launches(folder):
    program = """
import torch, davsim
launches = davsim.use_npu("910B2", timing=False)
torch.ops.load_library("libscale.so")
x = torch.ones(100).npu()
assert torch.ops.example.scale(x, 3.0).sum().item() == 300
assert [(item.ok, item.cycles) for item in launches] == [(True, None)]
launches = davsim.use_npu("910B2")
with torch.npu.stream(torch.npu.Stream()):
    y = torch.ops.example.scale(x, 3.0)
assert launches[0].ok and launches[0].cycles > 0
y.cpu()
assert [finding.kind for finding in launches[0].findings] == ["race"]
"""
    done = python(folder, "-c", program)
    assert done.returncode == 0, done.stderr
    assert "error[race]: the copy to the host reads y" in done.stderr
