"""Each way in which tiling and tensors reach a kernel."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

import davsim

LIBRARY = Path(__file__).parent / "library"
XS = [np.arange(6, dtype=np.int16).reshape(2, 3), np.array([-4], np.int16)]
UB_BYTES = 192 * 1024 - 256
ATTRS = {"sizes": [5, 6, -7], "flag": True}
FIELDS = {"cores": 40, "inner": {"flag": 1, "sizes": [5, 6, -7], "scale": 2.5}, "tensors": 2, "ubBytes": UB_BYTES}
SEEN = [40, 2, UB_BYTES, 1, 5, 5, -7, 1, 16 << 20, 77, 2, 0]


@pytest.fixture(scope="module")
def echo():
    return davsim.compile_op(LIBRARY / "echo")


@pytest.fixture(scope="module")
def pick():
    return davsim.compile_op(LIBRARY / "pick")


def test_generated_structs_macros_lists_and_workspace(echo):
    result = echo.run({"xs": XS}, attrs=ATTRS)
    assert result.findings == []
    assert result.outputs["seen"].tolist() == SEEN
    assert [y.tolist() for y in result.outputs["ys"]] == [x.tolist() for x in XS]
    tiling = result.tiling
    assert (tiling.fields, tiling.key, tiling.block_dim, tiling.workspace_bytes) == (FIELDS, 10, 1, (16 << 20) + 64)
    assert tiling.data == struct.pack("<H6x Bx3hf4x b7x Q", 40, 1, 5, 6, -7, 2.5, 2, UB_BYTES)
    assert "inner={flag=1 sizes=[5,6,-7] scale=2.5}" in str(result)
    assert "automatic synchronisation is off" in str(result)


def test_the_host_sees_the_chosen_chip():
    result = davsim.compile_op(LIBRARY / "echo", chip="910B1").run({"xs": XS}, attrs=ATTRS)
    assert result.outputs["seen"][0] == 48


def test_an_optional_input_picks_another_key_and_struct(echo):
    result = echo.run({"xs": XS, "bias": np.array([100])}, attrs=ATTRS)
    assert (result.tiling.key, result.tiling.fields) == (20, {"bias": 100})
    assert result.outputs["seen"][7] == 0
    np.testing.assert_array_equal(result.outputs["ys"][0], XS[0] + 100)


def test_overrides(echo):
    seen = echo.run({"xs": XS}, attrs=ATTRS, tiling={"cores": 3, "inner": {"scale": 8}}).outputs["seen"]
    assert seen.tolist() == [3, *SEEN[1:4], 16, *SEEN[5:]]
    result = echo.run({"xs": XS}, attrs=ATTRS, tiling=struct.pack("<q", 9), tiling_key=20, workspace=128)
    assert (result.outputs["ys"][1].tolist(), result.tiling.workspace_bytes) == ([5], (16 << 20) + 128)


def test_a_workspace_without_the_systems_part(echo):
    result = echo.run({"xs": XS}, attrs={**ATTRS, "fault": "skimp"})
    assert [finding.kind for finding in result.findings] == ["out-of-bounds"]
    assert "GetLibApiWorkSpaceSize" in result.tiling.notes[-1]


def test_given_tiling_replaces_a_host_that_does_not_compile():
    broken = davsim.compile_op(LIBRARY / "echo", defines={"BROKEN": 1})
    with pytest.raises(davsim.CompileError, match=r"(?s)echo.cpp:8: .*some_other_toolkit.*give --tiling"):
        broken.run({"xs": XS}, attrs=ATTRS, outputs={"seen": davsim.output(12, np.int64)})
    outputs = {"seen": davsim.output(12, np.int64)}
    result = broken.run({"xs": XS}, attrs=ATTRS, outputs=outputs, tiling=FIELDS, tiling_key=10)
    assert result.ok
    assert outputs["seen"].tolist() == SEEN
    assert "echo.cpp is left out" in str(result.tiling)


def test_with_no_definition_arrays_go_by_the_kernels_parameters(tmp_path):
    shutil.copytree(LIBRARY / "pick/op_kernel", tmp_path / "op_kernel")
    x, outputs = np.arange(6, dtype=np.float32), {"y": davsim.output(3, np.float32), "shape": np.zeros(2, np.uint64)}
    bare = davsim.compile_op(tmp_path)
    with pytest.raises(davsim.ArgumentError, match="defines no operator"):
        bare.run({"x": x}, outputs=outputs)
    result = bare.run({"x": x}, outputs=outputs, tiling={"start": 0, "length": 6}, tiling_key=1 << 8)
    assert (result.ok, outputs["y"].tolist()) == (True, [0, 2, 4])


@pytest.mark.parametrize(("dtype", "step", "key"), [(np.float32, 2, 1 << 8), (np.int32, -7, 3 | 3 << 8 | 1 << 12)])
def test_template_arguments_and_a_plain_struct(pick, dtype, step, key):
    x = np.arange(30, dtype=dtype)
    result = pick.run({"x": x}, attrs={"step": step})
    assert (result.tiling.key, result.tiling.fields) == (key, {"start": 1, "length": 30})
    np.testing.assert_array_equal(result.outputs["y"], np.sign(step) * x[1 :: abs(step)])
    assert result.findings == []


def test_a_static_shape_makes_the_tiling_a_constant():
    known = davsim.compile_op(LIBRARY / "pick", defines={"KNOWN_LENGTH": 6})
    inputs = {"x": np.arange(6, dtype=np.float32)}
    assert known.run(inputs, attrs={"step": 2}, static=True).outputs["y"].tolist() == [1, 3, 5]
    with pytest.raises(davsim.CompileError, match="constant expression"):
        known.run(inputs, attrs={"step": 2})


def test_a_lone_template_kernel_takes_a_key():
    kernel = davsim.compile(LIBRARY / "pick/op_kernel/pick.cpp")
    x, y, shape = np.arange(9, dtype=np.int32), np.zeros(2, np.int32), np.zeros(2, np.uint64)
    assert kernel.run(x, y, shape, None, tiling={"start": 0, "length": 9}, tiling_key=3 | 3 << 8 | 1 << 12).ok
    assert y.tolist() == [0, -7]
    with pytest.raises(davsim.ArgumentError, match=r"needs a tiling key; its key holds T \(8 bits\), STEP"):
        kernel.run(x, y, shape, None, tiling={"start": 0, "length": 9})


def test_a_lone_kernel_takes_a_key(cli, tmp_path):
    (tmp_path / "keyed.cpp").write_text("""
        #include "kernel_operator.h"
        constexpr int SECOND = 2;
        extern "C" __global__ __aicore__ void keyed(__gm__ int* y) {
            KERNEL_TASK_TYPE(1, KERNEL_TYPE_AIV_ONLY);
            KERNEL_TASK_TYPE(2, KERNEL_TYPE_AIC_ONLY);
            if (TILING_KEY_IS(1UL)) *y = 0;
        #if TILING_KEY_VAR == 2
            *y = 20 + g_coreType;
        #endif
            if (TILING_KEY_IS(SECOND)) dcci(y, ENTIRE_DATA_CACHE);
        }""")
    np.save(tmp_path / "y.npy", np.array([21], np.int32))
    line = f"run {tmp_path}/keyed.cpp --out y=i32[1] --golden {tmp_path}/y.npy"
    assert cli(f"{line} --tiling-key 2").status == 0
    assert "needs a tiling key; its keys are 1, 2" in cli(line).err
    assert "no kernel for the tiling key 3; its keys are 1, 2" in cli(f"{line} --tiling-key 3").err
    assert "attrs is a setting of operator projects" in cli(f"{line} --attr a=1").err


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("fail", "failed: it returned GRAPH_FAILED"),
        ("follow null", r"crashed: null pointer at .*echo.cpp:17"),
        ("overflow", "overflowed its buffer of 65536 bytes"),
        ("oversize", "overflowed its buffer: it set a size of 65,537 bytes"),
        ("throw", "crashed: aborted.*out of ideas"),
        ("exit", "ended its process"),
        ("skip the blocks", "set 0 blocks"),
    ],
)
def test_a_tiling_function_that_misbehaves_is_reported_with_its_log(echo, fault, message):
    with pytest.raises(davsim.Error, match=f"(?s)the tiling function.*{message}") as raised:
        echo.run({"xs": XS}, attrs={"sizes": [0], "fault": fault})
    assert f"echo.cpp:15: about to {fault}" in str(raised.value)


@pytest.mark.parametrize(
    ("inputs", "keywords", "message"),
    [
        (
            {"xs": np.zeros(2, np.float16)},
            {},
            "does not support xs=f16; it supports\n  xs=f32 bias=i64 -> seen=i64 ys=f32\n  xs=i16 ",
        ),
        ({"xs": [XS[0], np.zeros(1)]}, {}, "must have one type"),
        ({"xs": XS, "bias": [np.zeros(1)]}, {}, "bias: it takes one array"),
        ({"xs": XS, "bais": None}, {}, "no input 'bais'; did you mean 'bias'"),
        ({}, {}, "no array for the input xs"),
        ({"xs": XS}, {"attrs": {}}, r"no value for the attribute sizes \(ListInt\)"),
        ({"xs": XS}, {"attrs": {"sizes": [1.5]}}, "sizes takes a whole number, not 1.5"),
        ({"xs": XS}, {"attrs": {"size": 1}}, "did you mean 'sizes'"),
        ({"xs": XS}, {"formats": {"xs": "NDD"}}, "unknown format 'NDD'"),
        ({"xs": XS}, {"tiling": {"core": 1}}, "EchoTiling has no field 'core'"),
        ({"xs": XS}, {"tiling": b"1234"}, "EchoTiling has 40 bytes, not 4"),
        ({"xs": XS}, {"tiling_key": 11}, "its keys are 10, 20"),
        ({"xs": XS}, {"tiling_key": -1}, "tiling_key must be a whole number"),
    ],
)
def test_bad_arguments(echo, inputs, keywords, message):
    with pytest.raises(davsim.ArgumentError, match=message):
        echo.run(inputs, **{"attrs": ATTRS, **keywords})


@pytest.mark.parametrize(
    ("step", "message"), [(3, "T=0, STEP=3, NEGATE=0, which ASCENDC_TPL_SEL"), (5, "5 is not a declared value of STEP")]
)
def test_template_arguments_with_no_kernel(pick, step, message):
    with pytest.raises(davsim.ArgumentError, match=message):
        pick.run({"x": np.zeros(4, np.float32)}, attrs={"step": step})
