"""A softmax with one row for each program. Run it with `pytest --davsim-npu`."""

import pytest
import torch
import torch_npu  # noqa: F401
import triton
import triton.language as tl


@triton.jit
def softmax_kernel(y, x, columns, BLOCK: tl.constexpr):
    lanes = tl.arange(0, BLOCK)
    offsets, inside = tl.program_id(0) * columns + lanes, lanes < columns
    row = tl.load(x + offsets, mask=inside, other=-float("inf"))
    powers = tl.exp(row - tl.max(row, axis=0))
    tl.store(y + offsets, powers / tl.sum(powers, axis=0), mask=inside)


def softmax(x):
    y = torch.empty_like(x)
    rows, columns = x.shape
    softmax_kernel[(rows,)](y, x, columns, BLOCK=triton.next_power_of_2(columns))
    return y


@pytest.mark.parametrize("shape", [(3, 781), (64, 1024)])
def test_softmax(shape):
    x = torch.randn(shape)
    torch.testing.assert_close(softmax(x.npu()).cpu(), x.softmax(dim=1))
