"""Folders in the forms that Autofuse generates. All were written for these tests."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import davsim
from davsim._cases.model import Case
from davsim._sweeps.sources import dependencies
from support import EXAMPLES

EXAMPLE = EXAMPLES / "autofuse"
INDUCTOR = Path(__file__).with_name("inductor")
KERNEL, HEADER = "device/square_op_kernel.cpp", "device/autofuse_tiling_data.h"
CONSTANTS = {"block_dim": 3, "ub_size": 512, "tiling_key": 1, "s0": 7, "s1": 30, "tile_size": 32, "queue_size": 128}


@pytest.fixture(scope="module")
def square():
    return davsim.compile_op(EXAMPLE)


@pytest.fixture(scope="module")
def scale():
    return davsim.compile_op(INDUCTOR)


def values(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


def run(operator, x, attrs, **keywords):
    return operator.run({"x": x}, outputs={"y": davsim.output(x.shape, x.dtype)}, attrs=attrs, **keywords)


def edited_copy(folder, target, edits):
    shutil.copytree(folder, target)
    for name, old, new in edits:
        text = (target / name).read_text()
        assert old in text
        (target / name).write_text(text.replace(old, new))
    return target


def test_the_example_from_flags(cli):
    arrays = "--arg x=f32[s0,s1] --out y=f32[s0,s1] --attr s0=33 --attr s1=1001"
    finished = cli(f"op {EXAMPLE} {arrays} --golden {EXAMPLE}/ref.py")
    assert finished.status == 0, finished.out + finished.err
    assert "square(x=f32[33,1001]) -> y=f32[33,1001]\ntiling key 0, block_dim 3" in finished.out
    assert "ub_size=196352" in finished.out
    assert "y matches the golden; no findings" in finished.out


@pytest.mark.parametrize(("limits", "key", "blocks"), [({}, 0, 1), ({"aiv_num": 3, "ub_size": 512}, 1, 3)])
def test_the_solver_chooses_the_key_and_the_blocks(square, limits, key, blocks):
    x = values(7, 30)
    result = run(square, x, {"s0": 7, "s1": 30, **limits})
    assert (result.findings, result.tiling.key, result.tiling.block_dim) == ([], key, blocks)
    np.testing.assert_array_equal(result.outputs["y"], x * x)


def test_the_launch_follows_changed_fields(square):
    x = values(7, 30)
    result = run(square, x, {"s0": 7, "s1": 30}, tiling={"tiling_key": 1, "block_dim": 5, "tile_size": 16})
    assert (result.findings, result.tiling.key, result.tiling.block_dim) == ([], 1, 5)
    np.testing.assert_array_equal(result.outputs["y"], x * x)


def test_a_queue_that_is_too_small_is_reported(square):
    result = run(square, values(7, 30), {"s0": 7, "s1": 30}, tiling={"queue_size": 416})
    assert "out-of-bounds" in {finding.kind for finding in result.findings if finding.severity == "error"}


def test_static_tiling_is_not_read_from_global_memory(square):
    x, sizes = values(7, 30), {"s0": 7, "s1": 30}
    result = run(square, x, sizes, static=True)
    assert result.findings == []
    assert result.cycles < run(square, x, sizes).cycles
    np.testing.assert_array_equal(result.outputs["y"], x * x)


def test_a_folder_kept_after_the_static_build_runs_with_its_own_constants(tmp_path):
    edits = [(HEADER, f"uint32_t {name};", f"const uint32_t {name} = {value};") for name, value in CONSTANTS.items()]
    edits.append((KERNEL, "GET_TILING_DATA(t, gm_tiling_data);", "const AutofuseTilingData t;"))
    operator, x = davsim.compile_op(edited_copy(EXAMPLE, tmp_path / "static", edits)), values(7, 30)
    result = run(operator, x, {})
    assert (result.findings, result.tiling.key, result.tiling.block_dim) == ([], 1, 3)
    assert result.tiling.fields == CONSTANTS
    np.testing.assert_array_equal(result.outputs["y"], x * x)
    with pytest.raises(davsim.ArgumentError, match="has its tiling data built in"):
        run(operator, x, {}, tiling={"block_dim": 1})


@pytest.mark.parametrize("static", [False, True])
def test_inductors_form_has_scalars_a_struct_by_value_and_a_whole_workspace(scale, static):
    x = values(2048)
    result = run(scale, x, {"s0": 2048, "factor": 0.5}, static=static)
    assert (result.findings, result.tiling.workspace_bytes) == ([], x.nbytes)
    assert result.tiling.fields == {"block_dim": 8, "ub_size": 196352, "group": {"s0": 2048, "tile_size": 256}}
    np.testing.assert_array_equal(result.outputs["y"], x * np.float32(0.5) + 1)


def test_inductors_static_kernel_has_no_parameter_for_its_tiling(tmp_path):
    kernel = "device/scale_op_kernel.cpp"
    constant = "AutofuseTilingData{.block_dim = 2, .ub_size = 0, .group = {.s0 = 1024, .tile_size = 128}}"
    edits = [(kernel, ", AutofuseTilingData t) {", f") {{ constexpr AutofuseTilingData t = {constant};")]
    edits.append((kernel, ", *tiling_data);", ");"))
    x = values(1024)
    result = run(davsim.compile_op(edited_copy(INDUCTOR, tmp_path / "static", edits)), x, {"factor": 2})
    assert (result.findings, result.tiling.block_dim, result.tiling.workspace_bytes) == ([], 2, x.nbytes)
    np.testing.assert_array_equal(result.outputs["y"], x * 2 + 1)


def test_a_sweep_ranks_the_solvers_own_candidates(cli, tmp_path):
    arrays = "--arg x=f32[s0] --out y=f32[s0] --attr s0=4096 --attr factor=2 --attr aiv_num=2"
    finished = cli(f"sweep {INDUCTOR} {arrays} --over attrs.solution=0..2 --jobs 1 --json {tmp_path}/out.json")
    assert finished.status == 0, finished.out + finished.err
    cases = json.loads((tmp_path / "out.json").read_text())["cases"]
    assert [case["tiling"]["fields"]["group"]["tile_size"] for case in cases] == [1024, 256, 8]


def test_a_sweep_depends_on_every_file_of_the_folder():
    found = set(map(Path, dependencies([Case(op=str(INDUCTOR))])))
    assert {path for path in INDUCTOR.rglob("*") if path.is_file()} <= found


@pytest.mark.parametrize(
    ("attrs", "keywords", "message"),
    [
        ({"s0": 7}, {}, r"no value for the attribute s1"),
        ({"s0": 7, "s1": -1}, {}, r"s1 must be from 0 to 2\*\*32 - 1, not -1"),
        ({"s0": 7, "s1": 30, "ub_size": 64}, {}, r"(?s)64 bytes do not hold four buffers.*was given s0=7 s1=30"),
        ({"s0": 7, "s1": 30}, {"tiling": {"tiling_key": 2}}, "FindBestTilingKey has no kernel"),
        ({"s0": 7, "s1": 30}, {"tiling_key": 2}, "no kernel for the tiling key 2; its keys are 0, 1"),
        ({"s0": 7, "s1": 30}, {"tiling": bytes(8)}, "AutofuseTilingData has 28 bytes, not 8"),
    ],
)
def test_bad_calls(square, attrs, keywords, message):
    with pytest.raises(davsim.Error, match=message):
        run(square, values(7, 30), attrs, **keywords)


def test_every_tensor_and_some_output_must_be_given(square, scale):
    x = values(7, 30)
    with pytest.raises(davsim.ArgumentError, match="no array for y"):
        square.run({"x": x}, attrs={"s0": 7, "s1": 30})
    with pytest.raises(davsim.ArgumentError, match="no output is given"):
        square.run({"x": x, "y": x.copy()}, attrs={"s0": 7, "s1": 30})
    with pytest.raises(davsim.Error, match="there is no solution 3; the search finds 3"):
        run(scale, values(1024), {"s0": 1024, "factor": 1, "solution": 3})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("int64_t AutofuseTiling(", "int64_t Other(", r"no file named \*tiling_func\*.cpp defines AutofuseTiling"),
        ("AutofuseTilingData* tiling", "CVAutofuseTilingData* tiling", "fused with a matmul"),
    ],
)
def test_bad_folders(tmp_path, old, new, message):
    with pytest.raises(davsim.Error, match=message):
        davsim.compile_op(edited_copy(EXAMPLE, tmp_path / "bad", [("host/square_tiling_func.cpp", old, new)]))
