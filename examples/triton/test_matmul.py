"""A tiled matmul with a ReLU, whose tiles are tuned by simulated time. Run it with `pytest --davsim-npu`."""

import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.autotune([triton.Config({"TILE": tile, "DEPTH": 64}) for tile in (16, 64)], key=["m", "n", "k"])
@triton.jit
def matmul_kernel(c, a, b, m, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, DEPTH):
        steps = start + tl.arange(0, DEPTH)
        left = tl.load(a + rows * k + steps[None, :], mask=(rows < m) & (steps[None, :] < k), other=0.0)
        right = tl.load(b + steps[:, None] * n + columns, mask=(steps[:, None] < k) & (columns < n), other=0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, tl.maximum(total, 0.0), mask=(rows < m) & (columns < n))


def matmul_relu(a, b):
    (m, k), n = a.shape, b.shape[1]
    c = torch.empty(m, n, dtype=torch.float32, device=a.device)
    matmul_kernel[lambda meta: (triton.cdiv(m, meta["TILE"]), triton.cdiv(n, meta["TILE"]))](c, a, b, m, n, k)
    return c


def test_matmul():
    a, b = torch.randn(200, 144).half(), torch.randn(144, 176).half()
    expected = (a.double() @ b.double()).relu().float()
    torch.testing.assert_close(matmul_relu(a.npu(), b.npu()).cpu(), expected, rtol=1e-4, atol=1e-4)
