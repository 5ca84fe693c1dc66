"""Against the PTO headers in the folder that DAVSIM_PTO_INCLUDE names."""

from pathlib import Path

import numpy as np
import pytest

import davsim
from support import pto_include
from support.programs import execute

ADD = Path(__file__).parents[3] / "examples" / "pto" / "add.cpp"
KERNELS = Path(__file__).with_name("pto_kernels.cpp")


@pytest.fixture
def headers():
    return pto_include()


def matrices():
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-8, 9, shape).astype(np.float16) for shape in ((32, 64), (64, 48)))
    return a, b, davsim.output((32, 48), np.float32), a.astype(np.float32) @ b.astype(np.float32)


def test_add(headers):
    kernel = davsim.compile(ADD, entry="add<float, 16>", include_dirs=[headers])
    x, y = np.random.default_rng(0).normal(size=(2, 64, 64)).astype(np.float32)
    z = davsim.output(x.shape, x.dtype)
    result = kernel.run(x, y, z, block_dim=4)
    assert (kernel.core, result.findings) == ("vector", [])
    np.testing.assert_array_equal(z, x + y)


def test_matmul_in_a_file_with_host_code(headers):
    a, b, c, expected = matrices()
    kernel = davsim.compile(KERNELS, entry="matmul", include_dirs=[headers])
    assert (kernel.core, kernel.run(a, b, c).findings) == ("cube", [])
    np.testing.assert_array_equal(c, expected)


def test_mixed_kernel(headers):
    a, b, c, expected = matrices()
    kernel = davsim.compile(KERNELS, entry="doubled", include_dirs=[headers])
    assert (kernel.core, kernel.run(a, b, c, 0).findings) == ("mix", [])
    np.testing.assert_array_equal(c, 2 * expected)


def test_a_race_is_named_at_the_users_lines(headers):
    kernel = davsim.compile(KERNELS, entry="matmul", include_dirs=[headers], defines={"FORGET_TO_WAIT": 1}, core="cube")
    races = [finding for finding in kernel.run(*matrices()[:3]).findings if finding.kind == "race"]
    places = [place for finding in races for place in finding.locations]
    assert {place.file for place in places} == {str(KERNELS)}
    assert {"TMOV(left, aStaged);", "TMATMUL(product, left, right);"} <= {place.text.strip() for place in places}


def test_host_program(headers, capfd, tmp_path):
    done = execute(capfd, tmp_path, KERNELS, "-I", headers)
    assert (done.status, done.findings) == (0, [])
    assert f"corners {2 * 64 * 9} {2 * 64 * 9}\n" in done.text


def test_the_910a_is_refused(headers):
    with pytest.raises(davsim.NotModelledError, match="no code for the 910A; choose a chip such as 910B3"):
        davsim.compile(ADD, "910A", entry="add<float, 16>", include_dirs=[headers])
