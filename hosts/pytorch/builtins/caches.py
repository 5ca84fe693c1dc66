"""Scattering and gathering by index.

A paged cache has the axes (block, token, head, element). In the mode PA_NZ they are (block, run, token, element), where
a token's elements are cut into runs of 32 bytes.
"""

import torch
from torch import Tensor

from davsim.hosts.pytorch.builtins.table import builtin, builtin_as, not_modelled, refuse_given


def _checked(operator: str, indices: Tensor) -> Tensor:
    """torch would count a negative index from the end."""
    if not indices.is_meta and (indices < 0).any():
        raise not_modelled(operator, "a negative index")
    return indices.long()


@builtin_as("(Tensor(a!) self, Tensor indices, Tensor updates) -> Tensor(a!)")
def npu_scatter_nd_update_(self: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    """The last axis of `indices` has a place along the first axes of `self`."""
    return self.index_put_(_checked("npu_scatter_nd_update", indices).unbind(-1), updates)


@builtin()
def npu_scatter_nd_update(self: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return npu_scatter_nd_update_(self.clone(), indices, updates)


@builtin("key_cache", "value_cache")
def npu_scatter_pa_kv_cache(
    key: Tensor,
    value: Tensor,
    key_cache: Tensor,
    value_cache: Tensor,
    slot_mapping: Tensor,
    *,
    compress_lens: Tensor | None = None,
    compress_seq_offsets: Tensor | None = None,
    seq_lens: Tensor | None = None,
    cache_mode: str | None = "PA_NZ",
) -> None:
    """A token whose slot is negative is left out."""
    name = "npu_scatter_pa_kv_cache"
    refuse_given(name, compress_lens=compress_lens, compress_seq_offsets=compress_seq_offsets, seq_lens=seq_lens)
    if cache_mode not in (None, "Norm", "PA_NZ"):
        raise not_modelled(name, f"cache_mode={cache_mode!r}")
    if key.is_meta:
        return
    is_kept = slot_mapping >= 0
    slots = slot_mapping[is_kept].long()
    for tokens, cache in ((key, key_cache), (value, value_cache)):
        blocks = cache.transpose(1, 2) if cache_mode == "PA_NZ" else cache
        block_size = blocks.shape[1]
        blocks[slots // block_size, slots % block_size] = tokens[is_kept].reshape(len(slots), *blocks.shape[2:])


@builtin("key", "value")
def npu_gather_pa_kv_cache(
    key_cache: Tensor,
    value_cache: Tensor,
    block_tables: Tensor,
    seq_lens: Tensor,
    key: Tensor,
    value: Tensor,
    *,
    seq_offset: Tensor | None = None,
    is_seq_lens_cumsum: bool = False,
) -> None:
    """One sequence after another. Each starts with the whole of the block that its offset falls in."""
    if key.is_meta:
        return
    block_size = key_cache.shape[1]
    lengths = (seq_lens.diff() if is_seq_lens_cumsum else seq_lens).long()
    sequences = torch.repeat_interleave(lengths)[: len(key)]
    places = torch.arange(len(sequences), device="cpu") - (lengths.cumsum(0) - lengths)[sequences]
    columns = places // block_size + (0 if seq_offset is None else seq_offset[sequences] // block_size)
    blocks = _checked("npu_gather_pa_kv_cache", block_tables[sequences, columns])
    for tokens, cache in ((key, key_cache), (value, value_cache)):
        tokens[: len(places)] = cache[blocks, places % block_size].reshape(len(places), *tokens.shape[1:])
