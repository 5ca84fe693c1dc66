"""Attention, which kernels for it take as their reference. It computes in float32, and rounds once."""

from itertools import product
from typing import Any

import torch
from torch import Tensor

from davsim.hosts.pytorch.builtins.table import builtin_as, not_modelled, refuse_given

_NAME = "npu_fusion_attention"
_AXES = {"BNSD": "BNSD", "BSND": "BSND", "BSH": "BSND", "SBH": "SBND"}
_STATISTIC_COPIES = 8
"""The largest score of a row, and its sum, each fill a block of 32 bytes."""


@builtin_as(
    "(Tensor query, Tensor key, Tensor value, int head_num, str input_layout, Tensor? pse=None, "
    "Tensor? padding_mask=None, Tensor? atten_mask=None, float scale=1., float keep_prob=1., "
    "int pre_tockens=2147483647, int next_tockens=2147483647, int inner_precise=0, int[]? prefix=None, "
    "int[]? actual_seq_qlen=None, int[]? actual_seq_kvlen=None, int sparse_mode=0, bool gen_mask_parallel=True, "
    "bool sync=False) -> (Tensor, Tensor, Tensor, Tensor, int, int, int)"
)
def npu_fusion_attention(
    query: Tensor, key: Tensor, value: Tensor, head_num: int, input_layout: str, *rest: Any, **named: Any
) -> tuple[Tensor, Tensor, Tensor, Tensor, int, int, int]:
    """The results are the attention, each row's largest score and its sum, and what only dropout would fill."""
    q = _by_head(query, input_layout, head_num)
    key_heads = key.shape[-1] // q.shape[-1] if key.dim() == 3 else 0
    k, v = (_by_head(tensor, input_layout, key_heads) for tensor in (key, value))
    k, v = (tensor.repeat_interleave(head_num // tensor.shape[1], dim=1) for tensor in (k, v))
    scale, hidden = _scale_and_mask((*q.shape[:-1], k.shape[-2]), *rest, **named)
    weighted = q.new_empty(*q.shape[:-1], v.shape[-1])
    largest, sums = q.new_empty(*q.shape[:-1], 1), q.new_empty(*q.shape[:-1], 1)
    for head in product(range(len(q)), range(head_num)):  # All scores at once can take tens of gigabytes.
        scores = (q[head] @ k[head].mT * scale).masked_fill(hidden[head], torch.finfo(torch.float32).min)
        largest[head] = scores.amax(-1, keepdim=True)
        powers = (scores - largest[head]).exp()
        sums[head] = powers.sum(-1, keepdim=True)
        weighted[head] = (powers / sums[head]) @ v[head]
    attention = _in_layout(weighted, input_layout).to(query.dtype).contiguous()
    statistics = [column.repeat(1, 1, 1, _STATISTIC_COPIES) for column in (largest, sums)]
    return attention, statistics[0], statistics[1], query.new_empty(0), 0, 0, 0


def _scale_and_mask(
    shape: tuple[int, ...],
    pse: Tensor | None = None,
    padding_mask: Tensor | None = None,
    atten_mask: Tensor | None = None,
    scale: float = 1.0,
    keep_prob: float = 1.0,
    pre_tockens: int = 2**31 - 1,
    next_tockens: int = 2**31 - 1,
    inner_precise: int = 0,
    prefix: list[int] | None = None,
    actual_seq_qlen: list[int] | None = None,
    actual_seq_kvlen: list[int] | None = None,
    sparse_mode: int = 0,
    *_: Any,
    **__: Any,
) -> tuple[float, Tensor]:
    """The mask is true for each score that is left out. With none given, the counts of tokens have no effect."""
    refuse_given(_NAME, pse=pse, padding_mask=padding_mask, prefix=prefix, actual_seq_qlen=actual_seq_qlen)
    if keep_prob != 1:
        raise not_modelled(_NAME, "dropout")
    if atten_mask is None:
        return scale, torch.tensor(False, device="cpu").expand(shape)
    is_banded = sparse_mode == 0 and min(pre_tockens, next_tockens) < max(shape[-2:])
    if sparse_mode not in (0, 1) or is_banded:
        raise not_modelled(_NAME, "a mask that is banded or compressed")
    return scale, atten_mask.bool().expand(shape)


def _by_head(tensor: Tensor, layout: str, heads: int) -> Tensor:
    """In float32, as batch, head, token and channel. `heads` is needed where the layout has no axis for them."""
    if layout not in _AXES:
        raise not_modelled(_NAME, f"input_layout={layout!r}")
    split = tensor.unflatten(-1, (heads, -1)) if layout.endswith("H") else tensor
    return split.float().permute([_AXES[layout].index(axis) for axis in "BNSD"])


def _in_layout(tensor: Tensor, layout: str) -> Tensor:
    arranged = tensor.permute(["BNSD".index(axis) for axis in _AXES[layout]])
    return arranged.flatten(-2) if layout.endswith("H") else arranged
