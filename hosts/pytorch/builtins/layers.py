"""Norms, activations, rotary embeddings and routing. They compute in float32, and round once."""

import torch
from torch import Tensor
from torch.nn.functional import silu

from davsim.hosts.pytorch.builtins.table import builtin, not_modelled, refuse_given


@builtin()
def npu_dtype_cast(self: Tensor, dtype: torch.dtype, input_dtype: int | None = None) -> Tensor:
    refuse_given("npu_dtype_cast", input_dtype=input_dtype)
    return self.to(dtype, copy=True)


@builtin()
def npu_rms_norm(self: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    """Over as many of the last axes as `gamma` has. The second result is the reciprocal of the root, in float32."""
    x = self.float()
    scale = torch.rsqrt(x.square().mean(tuple(range(-gamma.dim(), 0)), keepdim=True) + epsilon)
    return (x * scale * gamma.float()).to(self.dtype), scale


@builtin()
def npu_gemma_rms_norm(self: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    return npu_rms_norm(self, 1 + gamma.float(), epsilon)


@builtin()
def npu_add_rms_norm(x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor, Tensor]:
    """The last result is the sum."""
    total = x1 + x2
    return *npu_rms_norm(total, gamma, epsilon), total


@builtin()
def npu_silu(self: Tensor) -> Tensor:
    return silu(self)


@builtin()
def npu_fast_gelu(self: Tensor) -> Tensor:
    x = self.float()
    return (x * torch.sigmoid(1.702 * x)).to(self.dtype)


@builtin()
def npu_swiglu(self: Tensor, dim: int = -1) -> Tensor:
    if self.shape[dim] % 2:
        raise RuntimeError(f"npu_swiglu cannot halve axis {dim} of the shape {list(self.shape)}")
    gate, linear = self.float().chunk(2, dim)
    return (silu(gate) * linear).to(self.dtype)


@builtin()
def npu_rotary_mul(
    self: Tensor, r1: Tensor, r2: Tensor, rotary_mode: str = "half", rotate: Tensor | None = None
) -> Tensor:
    """`r1` has the cosines and `r2` the sines. The matrix `rotate` takes the place of the mode."""
    x = self.float()
    if rotate is not None:
        turned = x @ rotate.float()
    elif rotary_mode == "half":
        first, second = x.chunk(2, -1)
        turned = torch.cat([-second, first], -1)
    elif rotary_mode == "interleave":
        turned = torch.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2)
    else:
        raise not_modelled("npu_rotary_mul", f"rotary_mode={rotary_mode!r}")
    return (x * r1.float() + turned * r2.float()).to(self.dtype)


@builtin()
def npu_interleave_rope(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    return npu_rotary_mul(torch.cat([x[..., ::2], x[..., 1::2]], -1), cos, sin)


@builtin()
def npu_moe_gating_top_k_softmax(
    x: Tensor, finished: Tensor | None = None, k: int = 1
) -> tuple[Tensor, Tensor, Tensor]:
    """The weights, their experts, and each one's place if they are counted down the columns.

    Of equal weights the lower expert comes first. A finished row gets the expert after the last.
    """
    ranked = torch.sort(x.float().softmax(-1), dim=-1, descending=True, stable=True)
    weights, experts = ranked.values.narrow(-1, 0, k), ranked.indices.narrow(-1, 0, k)
    if finished is not None:
        experts = experts.masked_fill(finished.unsqueeze(-1), x.shape[-1])
    places = torch.arange(experts.numel(), device=x.device).view(k, -1).t().reshape(experts.shape)
    return weights.to(x.dtype), experts.int(), places.int()
