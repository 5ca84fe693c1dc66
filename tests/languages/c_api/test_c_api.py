"""Ascend C's C API. Inputs are multiples of a quarter, so every result is exact."""

import re
from pathlib import Path

import numpy as np
import pytest

import davsim

HERE = Path(__file__).parent
SOURCE = (HERE / "vector.cpp").read_text()
HOW = re.findall(r"(\w+),", re.search(r"enum How \{(.*?)\}", SOURCE, re.S)[1])
RNG = np.random.default_rng(0)
X, Y = (RNG.permutation(256).astype(np.float32) / 4 - 32 for _ in range(2))
TILES = np.stack([X.view(np.uint16)[:256], Y.view(np.uint16)[:256]]).reshape(2, 16, 16)
EXPECTED = {
    "ADD": (X + Y)[:-3],
    "STRIDED": X.reshape(16, 16)[:, :8].reshape(2, 64) * Y[:64],
    "SUB_SCALAR": X - 1.5,
    "AXPY": 3 * X,
    "FMA": X * Y + abs(X),
    "ADD_RELU_NARROW": np.maximum(X + Y, 0),
    "FLOOR": np.floor(X),
    "SHIFT": np.trunc(X) // 2,
    "SELECT": np.minimum(X, Y)[:64],
    "SUMS": [*X.reshape(4, 64).sum(1), 0, 0, 0, 0, *Y.reshape(32, 8).max(1)],
    "LARGEST": [X[:64].max(), X[:64].argmax()],
    "GATHER": X[::-1],
    "SORT": [(score, 0) for score in sorted(X[:128], reverse=True)],
    "TRANSPOSE": TILES.transpose(0, 2, 1).ravel().view(np.float32),
    "DEQUANTISE": np.trunc(X) / 2,
    "RAGGED": [7, 7, *X[:3], 7, 7, 7],
    "ATOMIC": np.maximum(X, Y),
    "ARRAYS": 2 * X + X * Y,
    # A count of 5 stays in the mask, as the bits 101.
    "MASK_LEFT": [X[0] + Y[0], 0, X[2] + Y[2]],
}


@pytest.fixture(scope="module")
def run():
    kernel = davsim.compile(HERE / "vector.cpp")
    assert kernel.core == "vector"

    def launch(how):
        z = davsim.output(X.shape, X.dtype)
        return kernel.run(HOW.index(how), X, Y, z, block_dim=1, timing=False), z

    return launch


def line_of(text):
    return SOURCE[: SOURCE.index(text)].count("\n") + 1


@pytest.mark.parametrize("how", EXPECTED)
def test_vector_calls_give_numpys_values(run, how):
    result, z = run(how)
    assert result.ok, "\n".join(map(str, result.findings))
    expected = np.ravel(EXPECTED[how])
    np.testing.assert_array_equal(z, np.pad(expected, (0, z.size - expected.size)))


@pytest.mark.parametrize(
    ("how", "kind", "call", "fix"),
    [
        ("NO_FLAG", "race", "asc_add(z, x, y, N - 3)", "asc_sync_notify(PIPE_MTE2, PIPE_V"),
        ("NO_BARRIER", "race", "asc_relu", "asc_sync_pipe(PIPE_V)"),
        ("TOO_MANY_REPEATS", "bad-operand", "asc_exp", ""),
    ],
)
def test_a_fault_is_found_at_the_users_line_with_a_fix_in_the_c_api(run, how, kind, call, fix):
    found = next(found for found in run(how)[0].findings if found.kind == kind)
    assert f"vector.cpp:{line_of(call)} " in str(found)
    assert fix in str(found)


@pytest.mark.parametrize(
    ("how", "words"),
    [("TOO_LARGE", rf"vector.cpp:{line_of('whole[')}: .*does not fit"), ("SQUEEZE", "asc_squeeze")],
)
def test_what_cannot_run_is_refused_where_it_is_reached(run, how, words):
    with pytest.raises(davsim.Error, match=words):
        run(how)


def test_a_cube_core_hands_its_product_to_the_vector_cores():
    a, b = (RNG.integers(-4, 5, (rows, 48)).astype(np.float16) for rows in (32, 16))
    kernel, c = davsim.compile(HERE / "cube.cpp"), davsim.output((32, 16), np.float32)
    result = kernel.run(a, b, c, block_dim=1, timing=False)
    assert kernel.core == "mix"
    assert not result.findings, "\n".join(map(str, result.findings))
    np.testing.assert_array_equal(c, np.maximum(a.astype(np.float32) @ b.T + 2, 0))


def test_beside_the_cpp_api_pointers_still_get_no_automatic_barrier(tmp_path):
    (tmp_path / "both.cpp").write_text('#include "c_api/sync/sync.h"\n#include "kernel_operator.h"\n' + SOURCE)
    kernel, z = davsim.compile(tmp_path / "both.cpp"), davsim.output(X.shape, X.dtype)
    assert kernel.run(HOW.index("ARRAYS"), X, Y, z, block_dim=1, timing=False).ok
    np.testing.assert_array_equal(z, EXPECTED["ARRAYS"])
    findings = kernel.run(HOW.index("NO_BARRIER"), X, Y, z, block_dim=1, timing=False).findings
    assert "race" in [found.kind for found in findings]


@pytest.mark.parametrize(
    ("outside", "inside", "words"),
    [
        ("", "__ubuf__ int16_t x[16]; asc_abs(x, x, 16);", "asc_abs does not take this type"),
        ("", "asc_loadalign(0, 0);", "asc_loadalign.* for other chips"),
        ("__ubuf__ float x[8];", "", "only inside functions"),
        ('#include "c_api/reg_compute/reg_load.h"', "", "later architecture"),
    ],
)
def test_what_a2_or_davsim_lacks_does_not_compile(tmp_path, outside, inside, words):
    text = f'#include "c_api/asc_simd.h"\n{outside}\n__global__ __vector__ void k() {{ {inside} }}\n'
    (tmp_path / "k.cpp").write_text(text)
    with pytest.raises(davsim.Error, match=words):
        davsim.compile(tmp_path / "k.cpp")
