import numpy as np
import pytest

import davsim
from support import EXAMPLES

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(("size", "block_dim"), [(1, 1), (8192, 3), (100_003, 4), (500_000, 64)])
def test_add(size, block_dim):
    x, y = RNG.standard_normal((2, size), np.float32)
    z = davsim.output(size, np.float32)
    result = davsim.compile(EXAMPLES / "add/add.cpp").run(x, y, z, size, block_dim=block_dim)
    assert result.findings == []
    assert result.cycles > 0
    np.testing.assert_array_equal(z, x + y)


@pytest.mark.parametrize("shape", [(1, 1), (3, 9), (33, 1000), (5, 4096)])
def test_softmax(shape):
    x = (4 * RNG.standard_normal(shape)).astype(np.float16)
    y = davsim.output(shape, np.float16)
    assert davsim.compile(EXAMPLES / "softmax/softmax.cpp").run(x, y, *shape, block_dim=4).findings == []
    powers = np.exp(x.astype(float))
    np.testing.assert_allclose(y, powers / powers.sum(axis=1, keepdims=True), rtol=1e-3, atol=1e-7)


@pytest.mark.parametrize(("m", "k", "n"), [(16, 16, 16), (32, 144, 48), (272, 208, 528)])
def test_matmul(m, k, n):
    a, b = RNG.integers(-8, 9, (m, k)).astype(np.float16), RNG.integers(-8, 9, (k, n)).astype(np.float16)
    c = davsim.output((m, n), np.float32)
    kernel = davsim.compile(EXAMPLES / "matmul/matmul.cpp")
    assert kernel.core == "cube"
    assert kernel.run(a, b, c, m, k, n, block_dim=4).findings == []
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b.astype(np.float32))
