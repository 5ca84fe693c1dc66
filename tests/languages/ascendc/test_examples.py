"""The Ascend C examples, and tiling data in its three forms."""

import numpy as np
import pytest

import davsim
from support import EXAMPLES

rng = np.random.default_rng(0)


@pytest.fixture(scope="module")
def add():
    return davsim.compile(EXAMPLES / "ascendc_add" / "add.cpp")


def assert_clean(result):
    assert not result.findings, "\n".join(map(str, result.findings))


@pytest.mark.parametrize(
    "tiling",
    [
        {"tileLength": 512, "length": 5003},
        np.array((512, 5003), [("tileLength", "i8"), ("length", "i8")]),
        np.array([(5003, 512)], [("length", "u4"), ("tileLength", "u4")])[0],
        np.array([5003, 512], "u4").tobytes(),
    ],
    ids=["dict", "structured, in another layout", "structured scalar", "bytes"],
)
def test_add_with_a_ragged_tail(add, tiling):
    x, y = rng.random((2, 5003), "f4")
    z = davsim.output(x.shape, x.dtype)
    assert_clean(add.run(x, y, z, tiling=tiling, block_dim=3))
    assert np.array_equal(z, x + y)


@pytest.mark.parametrize(
    ("tiling", "words"),
    [
        ({"length": 8}, "no value for the field tileLength of AddTiling"),
        ({"length": 8, "tileLenght": 8}, "did you mean 'tileLength'"),
        ({"length": -1, "tileLength": 8}, "tiling.length: -1 does not fit"),
        ({"rows": 1}, "no struct that the kernel uses has the fields rows; its structs are AddTiling"),
    ],
)
def test_tiling_that_does_not_fit(add, tiling, words):
    with pytest.raises(davsim.Error, match=words):
        add.run(*np.zeros((3, 8), "f4"), tiling=tiling)


def test_tiling_given_twice(add):
    with pytest.raises(davsim.Error, match="leave no parameter"):
        add.run(*np.zeros((4, 8), "f4"), tiling=b"")


def test_double_buffering_overlaps_loads_with_additions(add, tmp_path):
    def overlaps(kernel):
        result = kernel.run(*np.zeros((3, 65536), "f4"), tiling={"length": 65536, "tileLength": 4096})
        recording = result.trace._recording
        loads, adds = (
            np.flatnonzero([recording.ops[op].name.startswith(name) for op in recording.rows["op"]])
            for name in ("copy_gm_to_ubuf", "vadd")
        )
        start, end = recording.timing.start, recording.timing.end
        return ((start[loads, None] < end[adds]) & (start[adds] < end[loads, None])).any(0).sum()

    single = tmp_path / "single.cpp"
    single.write_text((EXAMPLES / "ascendc_add" / "add.cpp").read_text().replace("Queue, 2,", "Queue, 1,"))
    assert overlaps(davsim.compile(single)) == 0
    assert overlaps(add) >= 14


def test_layer_norm_relies_on_automatic_synchronisation():
    path = EXAMPLES / "ascendc_layer_norm" / "layer_norm.cpp"
    x, (gamma, beta) = rng.normal(size=(7, 333)).astype("f2"), rng.normal(size=(2, 333)).astype("f2")
    y, wide = davsim.output(x.shape, x.dtype), x.astype("f8")
    assert_clean(davsim.compile(path).run(x, gamma, beta, y, 7, 333, 1e-5, block_dim=2))
    expected = (wide - wide.mean(1, keepdims=True)) / np.sqrt(wide.var(1, keepdims=True) + 1e-5) * gamma + beta
    np.testing.assert_allclose(y, expected, rtol=1e-3, atol=1e-3)
    result = davsim.compile(path, auto_sync=False).run(x, gamma, beta, y, 7, 333, 1e-5)
    assert {found.kind for found in result.findings} == {"race"}


def test_matmul_on_cube_and_vector_cores():
    kernel = davsim.compile(EXAMPLES / "ascendc_matmul_relu" / "matmul_relu.cpp")
    a, b = rng.integers(-3, 4, (192, 128)).astype("f2"), rng.integers(-3, 4, (128, 128)).astype("f2")
    c, product = davsim.output((192, 128), "float32"), a.astype("f4") @ b.astype("f4").T
    assert_clean(kernel.run(a, b, c, 0.25, block_dim=3))
    assert kernel.core == "mix"
    assert np.array_equal(c, np.where(product < 0, product / 4, product))
