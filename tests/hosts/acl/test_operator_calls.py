"""aclnn, aclop and aclrtc under `davsim exec`."""

import re
from pathlib import Path

import numpy as np
import pytest

from davsim.hosts.acl.calls.binary import Binary, UnsupportedError
from davsim.hosts.op_api import generated
from davsim.hosts.projects.definition import TYPES, Attribute, Definition, Tensor
from support import EXAMPLES
from support.kernels import kernel_file
from support.programs import execute, printed_rows

HOSTS = Path(__file__).parents[1]
PROGRAM = HOSTS / "acl" / "programs" / "operators.cpp"
PROJECTS = ["--op", EXAMPLES / "op_rms_norm", "--op", HOSTS / "operators" / "library" / "echo"]


@pytest.fixture
def run(capfd, tmp_path):
    return lambda steps: execute(capfd, tmp_path, PROGRAM, *PROJECTS, "--", *steps.split())


def test_each_route_launches_on_the_programs_memory(run):
    done = run("norm repeat aclop RmsNorm echo plain echo biased rtc plain")
    assert (done.status, done.findings, printed_rows(done, "status")) == (0, [], [[0]] * 4)
    names = ["rms_norm"] * 3 + ["echo"] * 2 + ["scaled<float>", "plain"]
    assert [launch["kernel"] for launch in done.launches] == names
    assert all(launch["cycles"] > 0 and launch["file"] == str(PROGRAM) for launch in done.launches)
    x = np.array([[1, 2, 3], [-4, 5, 6]])
    y = x / np.sqrt((x * x).mean(axis=1, keepdims=True) + 0.5)
    np.testing.assert_allclose(printed_rows(done, "y"), [y.ravel()] * 2, rtol=1e-5)
    assert printed_rows(done, "seen")[0] == [40, 2, 192 * 1024 - 256, 1, 3, 5, -7, 1, 16 << 20, 77, 2, 0]
    assert printed_rows(done, "ys") == [[5, 1, 2, 3, 4], [105, 101, 102, 103, 104]]
    assert (printed_rows(done, "scaled"), printed_rows(done, "plain")) == ([[7], [7]], [[-3, 9]])


def test_misuse_is_a_finding_at_the_call(run):
    done = run(
        "norm type norm overrun norm freed norm reuse norm null norm tiling echo skimp rtc broken rtc cut rtc unloaded"
    )
    assert printed_rows(done, "status") == [[161002], [107000], [107000], [107000], [161001], [561002], [161002]]
    assert re.search(r"status 176003, log: \S*scale.asc:2: .*absent", done.text)
    expected = [
        ("first", "RmsNorm does not support x=i32"),
        ("first", "68 B past the end of memory"),
        ("second", "after it was freed"),
        ("second", "uses the executor after it was destroyed"),
        ("second", "and needs 16,777,280 B"),
        ("load", "damaged"),
        ("launch", "uses the binary after it was destroyed"),
        ("compile", "absent"),
    ]
    assert (done.status, len(done.findings)) == (1, len(expected))
    for mark, words in expected:
        (found,) = (f for f in done.findings if words in f["message"] and f["locations"][0]["text"].endswith(mark))
        assert found["severity"] == ("warning" if mark == "compile" else "error")


def test_an_operator_that_no_project_has_stops_the_run(run):
    done = run("aclop Abs")
    assert done.status == 2
    assert re.search(r"operators.cpp:\d+: no project defines the operator Abs", done.text)


def test_a_strided_input_needs_auto_contiguous(run):
    (found,) = run("norm strided").findings
    assert (found["severity"], found["fix"]) == ("error", "make x contiguous first")


def test_a_built_in_operator_is_explained(capfd, tmp_path):
    done = execute(capfd, tmp_path, kernel_file('#include "aclnnop/aclnn_add.h"\nint main() {}\n'))
    assert done.status == 2
    assert "built-in operators" in done.text


def test_parameters_follow_the_definition():
    inputs = [Tensor("x"), Tensor("mask", types=[TYPES["BOOL"]], passed_as="Array"), Tensor("k", passed_as="Scalar")]
    definition = Definition("Op", inputs, [Tensor("x"), Tensor("ys", dynamic=True)], [Attribute("n", "Int", 0, False)])
    found = [[item.c_type for item in generated.parameters(definition, 0, arrays=arrays)] for arrays in (True, False)]
    rest = ["const aclScalar*", "int64_t", "const aclTensorList*"]
    assert found == [
        ["const aclTensor*", "const aclBoolArray*", *rest],
        ["const aclTensor*", "const aclTensor*", *rest],
    ]
    assert generated.header_names("aclnn", "FFTNormV2") == {"aclnn_fft_norm_v2.h", "aclnn_f_f_t_norm_v2.h"}


@pytest.mark.parametrize("given", [{"options": ["--npu-arch=dav-3510"]}, {"headers": {"../a.h": ""}}])
def test_a_source_that_cannot_be_built_as_asked(given):
    with pytest.raises(UnsupportedError):
        Binary("name", "", **given).source()
