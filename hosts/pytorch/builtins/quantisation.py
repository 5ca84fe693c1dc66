"""From reals to small integers. Halves round to even, and eight 4-bit values share an int32, the lowest first."""

import torch
from torch import Tensor

from davsim.hosts.pytorch.builtins.table import builtin, not_modelled

INT4 = torch.quint4x2
"""torch_npu takes this for signed values."""
_PLAIN_TYPES = {torch.qint8: torch.int8, torch.quint8: torch.uint8, torch.qint32: torch.int32}

# The fields of a 64-bit quantisation parameter
_SCALE_MASK = 0xFFFFE000
_OFFSET_SHIFT, _OFFSET_BITS = 37, 9
_IS_SIGNED = 1 << 46


def _bounds(dtype: torch.dtype) -> tuple[int, int]:
    return (-8, 7) if dtype == INT4 else (torch.iinfo(dtype).min, torch.iinfo(dtype).max)


def quantised(values: Tensor, dtype: torch.dtype) -> Tensor:
    """Rounded and saturated. NaN gives 0."""
    wide = values.double() if dtype == torch.int32 else values
    whole = wide.round().nan_to_num_().clamp_(*_bounds(dtype))
    if dtype != INT4:
        return whole.to(dtype)
    if values.shape[-1] % 8:
        raise RuntimeError(f"for int4 the last axis must be a multiple of 8, and it is {values.shape[-1]}")
    small = whole.to(torch.int8)
    return (small[..., ::2] & 0xF | small[..., 1::2] << 4).contiguous().view(torch.int32)


def unpacked(packed: Tensor, axis: int) -> Tensor:
    """The 4-bit values of int32 words that are packed along `axis`, as int8."""
    pairs = packed.movedim(axis, -1).clone(memory_format=torch.contiguous_format).view(torch.int8)
    return torch.stack([pairs << 4 >> 4, pairs >> 4], -1).flatten(-2).movedim(-1, axis)


@builtin()
def npu_quantize(
    self: Tensor, scales: Tensor, zero_points: Tensor | None, dtype: torch.dtype, axis: int = 1, div_mode: bool = True
) -> Tensor:
    """Without `div_mode` it multiplies, any axis but -2 means the last, and int32 means packed int4."""
    dtype = _PLAIN_TYPES.get(dtype, dtype)
    if not div_mode:
        axis, dtype = min(axis, -1), INT4 if dtype == torch.int32 else dtype
    if dtype not in ((torch.int8, torch.uint8, torch.int32) if div_mode else (torch.int8, INT4)):
        raise not_modelled("npu_quantize", f"dtype={dtype} and div_mode={div_mode}")

    def along_axis(factors: Tensor) -> Tensor:
        return factors.float().reshape(-1, *[1] * (self.dim() - 1 - axis % self.dim()))

    values = self.float() / along_axis(scales) if div_mode else self.float() * along_axis(scales)
    return quantised(values if zero_points is None else values + along_axis(zero_points), dtype)


def _dynamic_type(operator: str, dst_type: torch.dtype | None, quant_mode: str, dst_type_max: float) -> torch.dtype:
    if dst_type not in (None, torch.int8, INT4):
        raise not_modelled(operator, f"dst_type={dst_type}")
    if quant_mode != "pertoken":
        raise not_modelled(operator, f"quant_mode={quant_mode!r}")
    if dst_type_max:
        raise not_modelled(operator, "dst_type_max")
    return dst_type or torch.int8


def _smoothed(x: Tensor, scales: Tensor | None, group_ends: Tensor | None) -> Tensor:
    if scales is None:
        return x.float()
    if group_ends is not None:
        rows = torch.arange(x.shape[:-1].numel(), device=x.device)
        scales = scales[torch.bucketize(rows, group_ends.long(), right=True)].view(x.shape)
    return x.float() * scales.float()


@builtin()
def npu_dynamic_quant(
    input: Tensor,
    *,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    dst_type: torch.dtype | None = None,
    quant_mode: str = "pertoken",
    dst_type_max: float = 0.0,
) -> tuple[Tensor, Tensor]:
    """Each row gets the scale that makes its largest magnitude the type's highest value."""
    dtype = _dynamic_type("npu_dynamic_quant", dst_type, quant_mode, dst_type_max)
    x = _smoothed(input, smooth_scales, group_index)
    scale = x.abs().amax(-1) / _bounds(dtype)[1]
    return quantised(x / scale.unsqueeze(-1), dtype), scale


@builtin()
def npu_dynamic_quant_asymmetric(
    input: Tensor,
    *,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    dst_type: torch.dtype | None = None,
    quant_mode: str = "pertoken",
    dst_type_max: float = 0.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """Each row gets the scale and the offset that make it span the type's range."""
    dtype = _dynamic_type("npu_dynamic_quant_asymmetric", dst_type, quant_mode, dst_type_max)
    x, (lowest, highest) = _smoothed(input, smooth_scales, group_index), _bounds(dtype)
    scale = (x.amax(-1) - x.amin(-1)) / (highest - lowest)
    offset = highest - x.amax(-1) / scale
    return quantised(x / scale.unsqueeze(-1) + offset.unsqueeze(-1), dtype), scale, offset


@builtin()
def npu_trans_quant_param(scale: Tensor, offset: Tensor | None = None, round_mode: int | None = 0) -> Tensor:
    """The 64-bit parameters that the cube's output stage takes. They keep the top 19 bits of each scale."""
    if round_mode:
        raise not_modelled("npu_trans_quant_param", f"round_mode={round_mode}")
    words = scale.float().view(torch.int32).long() & _SCALE_MASK | _IS_SIGNED
    if offset is None:
        return words
    limit = 1 << _OFFSET_BITS - 1
    return words | offset.round().clamp(-limit, limit - 1).long() % (2 * limit) << _OFFSET_SHIFT


def scale_and_offset(scale: Tensor) -> tuple[Tensor, Tensor | int]:
    """Of real scales, or of 64-bit parameters."""
    if scale.is_floating_point():
        return scale.float(), 0
    words = scale.view(torch.int64)
    offset = words << (64 - _OFFSET_SHIFT - _OFFSET_BITS) >> (64 - _OFFSET_BITS)
    return (words & _SCALE_MASK).int().view(torch.float32), offset
