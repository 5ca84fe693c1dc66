"""torch's matrix products give the bits that a kernel does."""

import numpy as np
import pytest

import davsim
from support import EXAMPLES
from support.suites import require_torch

require_torch()

import torch  # noqa: E402

from davsim.hosts.pytorch.products import as_on_cube  # noqa: E402

aten = torch.ops.aten


def in_order(start, a, b):
    """For 16-bit terms, whose products are exact in float32."""
    sums = start.float().numpy()
    for k in range(a.shape[-1]):
        sums = sums + a[..., :, k, None].float().numpy() * b[..., None, k, :].float().numpy()
    return torch.from_numpy(sums).to(a.dtype)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_terms_are_added_in_order_after_the_bias(dtype):
    torch.manual_seed(0)
    a, b, bias = torch.randn(2, 150, 40).to(dtype).mT, torch.randn(2, 150, 530).to(dtype), torch.randn(530).to(dtype)
    out = torch.empty(0, dtype=dtype)
    assert as_on_cube(aten.bmm.out)(self=a, mat2=b, out=out) is out
    assert torch.equal(out, in_order(torch.zeros(()), a, b))
    assert torch.equal(as_on_cube(aten.addmm.default)(self=bias, mat1=a[0], mat2=b[0]), in_order(bias, a[0], b[0]))


def test_the_cube_gives_the_same_bits():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(16, 400)).astype(np.float16), rng.normal(size=(400, 32)).astype(np.float16)
    c = np.zeros((16, 32), np.float32)
    davsim.compile(EXAMPLES / "matmul" / "matmul.cpp").run(a, b, c, 16, 400, 32)
    product = as_on_cube(aten.mm.default)(self=torch.from_numpy(a).float(), mat2=torch.from_numpy(b).float())
    assert np.array_equal(product.numpy(), c)


def test_the_rest_is_left_to_torch():
    x = torch.arange(6.0).view(2, 3)
    scaled = as_on_cube(aten.addmm.default)(self=x[0, :2], mat1=x, mat2=x.T, alpha=2)
    assert torch.equal(scaled, x[0, :2] + 2 * x @ x.T)
    with pytest.raises(RuntimeError, match="cannot be multiplied"):
        as_on_cube(aten.mm.default)(self=x, mat2=x)
    with pytest.raises(RuntimeError, match="dtype"):
        as_on_cube(aten.mm.default)(self=x, mat2=x.T.half())
