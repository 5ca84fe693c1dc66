"""Generated and hand-written aclnn functions, on views such as torch gives them."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from davsim._cli import main
from support.programs import execute, marks, printed_rows

HERE = Path(__file__).parent
X = np.array([[1, 5, 9], [2, 6, 10]])
"""The input of main.cpp: a view of 0, 1, 2 and so on."""
ND, NZ = 2, 29


@pytest.fixture
def run(capfd, tmp_path):
    arguments = [HERE / "main.cpp", "--op", HERE / "library", "--no-timing", "--"]
    return lambda steps: execute(capfd, tmp_path, *arguments, *steps.split())


def stored(values, start=2, step=1):
    """The output's storage after a call."""
    memory, values = np.arange(12.0), np.ravel(values)
    memory[start::step][: len(values)] = values
    return memory.tolist()


def test_generated_functions_take_views(run):
    done = run("affine plain v2 plain affine rank affine empty")
    assert (done.status, done.findings, len(done.launches)) == (0, [], 3)
    assert printed_rows(done, "y") == [stored(X * 2), stored(X * 2 + 0.5), stored(np.arange(6) * 2, 0), stored([])]
    assert printed_rows(done, "seen")[1:3] == [[203, 203, ND], [10203, 10203, ND]]
    assert [note for note in done.notes if "Contiguous" in note and "not simulated" in note]


def test_hand_written_functions_run_with_their_built_in_operators(run):
    done = run("scale plain scale gaps scale cast scale part scale rearrange scale nz shift plain")
    assert (done.status, done.findings) == (0, [])
    sums = (np.pad(X.T[1:], ((0, 1), (0, 0))) + 1).sum(axis=1)
    assert printed_rows(done, "y") == [
        stored(X * 2),
        stored(X * 2, 0, 2),
        stored(np.arange(6) * 2),
        stored(X.ravel()[:4] * 2),  # The kernel writes the caller's own tensor, so the rest of that stays.
        stored(sums * 2, 0),
        stored(X * 2),
        stored(X + 7),
    ]
    assert printed_rows(done, "seen")[5] == [203, 1_01_16_08, NZ]


def test_faults_are_findings_at_the_call(run):
    expected = {
        "affine gaps": ("bad-operand", r"hands y to the kernel .* strides \[6, 2\]", 0),
        "scale strided": ("bad-operand", r"hands x to the kernel .* strides \[1, 4\]", 561103),
        "scale rank": ("bad-operand", r"aclnn_scale.cpp:\d+: x has the shape \[1, 2, 3\]", 161002),
        "scale skimp": ("out-of-bounds", "workspace of 0 B, and needs 24 B", 161002),
        "scale null": ("crash", r"(?s)crashed.*aclnn_scale.cpp:\d+: null pointer", 561000),
        "scale shape": ("bad-operand", r"ViewCopy fails: the shapes \[2, 3\] and \[3, 2\] differ", 561103),
        "scale tiling": ("bad-operand", "the tiling function of Affine", 561103),
    }
    for steps, (kind, words, status) in expected.items():
        done = run(steps)
        assert (done.status, printed_rows(done, "status")) == (1, [[status]]), steps
        assert [found for found in done.findings if found["kind"] == kind and re.search(words, found["message"])], steps


def test_built_in_operators_are_on_the_stream_and_pass_on_unwritten_bytes(run):
    race, freed, unwritten = run("scale race scale free scale unwritten").findings
    assert (race["kind"], marks(race)) == ("race", {"call: second", "host: clear"})
    assert (freed["kind"], marks(freed)) == ("race", {"call: second", "host: free"})
    assert (unwritten["kind"], unwritten["severity"]) == ("uninitialized", "error")
    assert "8 of which were never written, the first at offset 16" in unwritten["message"]


def test_a_tensor_that_ends_in_the_padding_gets_a_warning_as_a_kernel_does(run):
    done = run("scale padding scale gaps_padding")
    assert (done.status, {found["severity"] for found in done.findings}) == (0, {"warning"})
    assert "4 B past the end" in done.findings[0]["message"]
    doubled = X.ravel()[:5] * 2
    assert printed_rows(done, "y") == [stored(doubled, 7), stored(doubled, 2, 2)]
    assert [(found["kind"], found["severity"]) for found in run("scale beyond").findings] == [
        ("out-of-bounds", "error")
    ]


def test_a_kernel_for_the_ai_cpu_runs_on_the_host(run):
    done = run("on_cpu plain affine plain")
    assert (done.status, done.findings, len(done.launches)) == (0, [], 1)
    assert printed_rows(done, "y")[0] == stored(np.cumsum(X, axis=1) * 0.5 + [[10], [20]])
    assert [note for note in done.notes if "RunningSum" in note and "not simulated" in note]


@pytest.mark.parametrize(
    ("variant", "kind", "words"),
    [
        ("tail", "uninitialized", "4 of which were never written, the first at offset 20"),
        ("garbage", "uninitialized", "come from bytes of .* that were never written"),
        ("overrun", "crash", "RunningSum on the AI CPU, which crashed"),
        ("fail", "crash", r"(?s)returns 1.*running_sum.cpp:\d+: told to fail"),
        ("race", "race", "aclrtMemset"),
        ("gaps", "bad-operand", r"kernel of RunningSum, .* strides \[6, 2\]"),
    ],
)
def test_faults_on_the_ai_cpu(run, variant, kind, words):
    done = run(f"on_cpu {variant}")
    (found,) = done.findings
    assert (done.status, found["kind"], found["severity"]) == (1, kind, "error")
    assert re.search(words, found["message"])


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("scale sort", "aclnnScale calls l0op::Sort"),
        ("scale cpu", "runs Affine on an AI CPU"),
        ("on_cpu other", "no file registers Other"),
        ("broken plain", "broken.cpp"),
    ],
)
def test_what_cannot_run_is_an_error_when_it_is_called(run, steps, words):
    done = run(steps)
    assert done.status == 2
    assert words in done.text


_SCRIPT = """
import ctypes, sys, davsim
from ctypes import byref, c_float, c_int64, c_void_p
launches = davsim.use_npu(timing=False)
library = ctypes.CDLL(sys.argv[1])
library.aclCreateTensor.restype = c_void_p
memory, size, executor, shape = c_void_p(), c_int64(), c_void_p(), (c_int64 * 1)(4)
values, zero, sixteen = (c_float * 4)(1, 2, 3, 4), c_int64(0), c_int64(16)
library.aclrtSetDevice(0)
library.aclrtMalloc(byref(memory), sixteen, 0)
library.aclrtMemcpy(memory, sixteen, values, sixteen, 1)
x = c_void_p(library.aclCreateTensor(shape, c_int64(1), 0, None, zero, 2, shape, c_int64(1), memory))
library.aclnnScaleGetWorkspaceSize(x, b"", c_float(1.5), c_int64(-1), x, None, byref(size), byref(executor))
library.aclnnScale(None, size, executor, None)
library.aclrtSynchronizeStream(None)
library.aclrtMemcpy(values, sixteen, memory, sixteen, 2)
print(list(values), [launch.ok for launch in launches], *(hasattr(library, f"aclnnAffineV{n}") for n in (2, 3)))
"""


def test_a_library_has_the_functions(tmp_path):
    library = tmp_path / "libcust_opapi.so"
    assert main(["build", "--op", str(HERE / "library"), "-o", str(library)]) == 0
    done = subprocess.run([sys.executable, "-c", _SCRIPT, library], capture_output=True, text=True, check=False)
    assert "[1.5, 3.0, 4.5, 6.0] [True] True False" in done.stdout, done.stderr
