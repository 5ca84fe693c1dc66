"""Matmul on cube cores alone. Inputs are small whole numbers, so every product is exact."""

from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16

import davsim
from support.matmul import tile, to_nz

TYPES = [("FLOAT16", np.float16, np.float32), ("FLOAT", np.float32, np.float32), ("INT8", np.int8, np.int32)]


@pytest.fixture(scope="module")
def kernel():
    return davsim.compile(Path(__file__).with_name("cube_only.cpp"))


def operands(m, n, k, dtype):
    rng = np.random.default_rng([m, n, k])
    a, b = rng.integers(-4, 5, (m, k)), rng.integers(-4, 5, (k, n))
    return a.astype(dtype), b.astype(dtype), a.astype(float) @ b.astype(float)


def run(kernel, which, a, b, extra, c, tiling, transposed=(0, 0), iterate=0, atomic=0, timing=False):
    options = {"which": which, "transA": transposed[0], "transB": transposed[1], "iterate": iterate, "atomic": atomic}
    result = kernel.run(a, b, extra, c, vars(tiling), options, block_dim=tiling.usedCoreNum, timing=timing)
    assert not result.findings, "\n".join(map(str, result.findings))
    return result


@pytest.mark.parametrize("seed", range(48))
def test_any_shape_with_any_tiling(kernel, seed):
    rng = np.random.default_rng(seed)
    which, transposed = seed % 3, (seed // 3 % 2, seed // 6 % 2)
    name, dtype, wide = TYPES[which]
    m, n, k = (int(rng.choice([1, 7, 16, 64, 100, 129, 300])) for _ in range(3))
    a, b, expected = operands(m, n, k, dtype)
    bias = rng.integers(-9, 9, n).astype(wide) if rng.integers(2) else None
    limits = {"SetBufferSpace": (rng.choice([-1, 20_000, 60_000]), rng.choice([-1, 4096, 16384]), -1, -1)}
    limits |= {"SetDim": rng.integers(1, 5), "SetTraverse": rng.integers(3)}
    tiling = tile(m, n, k, name, transposed=transposed, bias=bias is not None, **limits)
    stored = [np.ascontiguousarray(x.T if flip else x) for x, flip in zip((a, b), transposed, strict=True)]
    c = davsim.output((m, n), wide)
    run(kernel, which, *stored, bias, c, tiling, transposed, iterate=rng.integers(2))
    np.testing.assert_array_equal(c, expected + (0 if bias is None else bias))


@pytest.mark.parametrize("n", [112, 100])
@pytest.mark.parametrize("transposed", [(0, 0), (1, 1)])
def test_nz_in_and_out(kernel, transposed, n):
    a, b, expected = operands(80, n, 144, bfloat16)
    stored = [to_nz(x.T if flip else x) for x, flip in zip((a, b), transposed, strict=True)]
    c = davsim.output((7, 80, 16), bfloat16)
    tiling = tile(80, n, 144, "BF16", "BF16", transposed=transposed, SetFixSplit=(32, 48, 64))
    run(kernel, 4, *stored, None, c, tiling, transposed)
    np.testing.assert_array_equal(c, to_nz(expected.astype(bfloat16)))


def test_each_column_has_its_scale(kernel):
    a, b, expected = operands(40, 100, 70, np.int8)
    scales = (2.0 ** -(np.arange(100) % 4)).astype(np.float32)
    c = davsim.output((40, 100), np.float16)
    tiling = tile(40, 100, 70, "INT8", "FLOAT16", SetFixSplit=(16, 32, -1), SetDequantType=1)
    run(kernel, 3, a, b, scales.view(np.uint32).astype(np.uint64), c, tiling)
    np.testing.assert_array_equal(c, (expected * scales).astype(np.float16))


def test_atomic_addition(kernel):
    a, b, expected = operands(40, 50, 60, np.float16)
    c = np.full((40, 50), 3, np.float32)
    run(kernel, 0, a, b, None, c, tile(40, 50, 60), atomic=1)
    np.testing.assert_array_equal(c, expected + 3)


def test_loads_hide_behind_products(kernel):
    """The cube multiplies 4096 pairs of halves in a cycle."""
    a, b, _ = operands(256, 512, 1024, np.float16)
    tiling, c = tile(256, 512, 1024), davsim.output((256, 512), np.float32)
    overlapped = run(kernel, 0, a, b, None, c, tiling, timing=True).cycles
    vars(tiling).update(dbL0A=1, dbL0B=1, depthA1=1, depthB1=1, stepM=1, stepN=1, stepKa=1, stepKb=1)
    serial = run(kernel, 0, a, b, None, c, tiling, timing=True).cycles
    assert 256 * 512 * 1024 / 4096 < overlapped < 1.6 * 256 * 512 * 1024 / 4096 < serial


@pytest.mark.parametrize(
    ("which", "changes", "message"),
    [
        (0, {"baseK": 0}, "baseK is not positive"),
        (0, {"baseK": 4096}, "do not fit in L0A"),
        (5, {}, "multiplies half, bfloat16_t or float"),
    ],
)
def test_what_cannot_run_is_refused_at_its_line(kernel, which, changes, message):
    a, b, _ = operands(32, 32, 32, np.float16)
    tiling = tile(32, 32, 32)
    vars(tiling).update(changes)
    with pytest.raises(davsim.CompileError, match=rf"cube_only.cpp:\d+: error: IterateAll .*{message}"):
        run(kernel, which, a, b, None, davsim.output((32, 32), np.float32), tiling)
