"""Storage formats: plain, and NZ. torch's own operators read either, and their results are plain."""

import math
import warnings
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import torch

from davsim.base.errors import NotModelledError
from davsim.hosts.pytorch.npu import Npu
from davsim.hosts.pytorch.operators import run_operator
from davsim.hosts.pytorch.views import Fractal, Shape


class Format(IntEnum):
    UNDEFINED = -1
    NCHW = 0
    NHWC = 1
    ND = 2
    NC1HWC0 = 3
    FRACTAL_Z = 4
    NC1HWC0_C04 = 12
    HWCN = 16
    NDHWC = 27
    FRACTAL_NZ = 29
    NCDHW = 30
    NDC1HWC0 = 32
    FRACTAL_Z_3D = 33
    NC = 35
    NCL = 47


_PLAIN = (Format.ND, Format.NCHW, Format.NHWC, Format.NCDHW, Format.NC, Format.NCL, Format.UNDEFINED)
"""These only name the axes."""
_FRACTAL_ROW_BYTES = 32


def _fractal_of(npu: Npu, tensor: torch.Tensor) -> Fractal | None:
    block = npu.runtime.memory.block_at(tensor.data_ptr()) if npu.fractals else None
    return npu.fractals.get(block) if block else None


def format_of(npu: Npu, tensor: torch.Tensor) -> int:
    return int(Format.FRACTAL_NZ if _fractal_of(npu, tensor) else Format.ND)


def empty_with_format(
    npu: Npu,
    size: Sequence[int],
    *,
    dtype: torch.dtype | None = None,
    acl_format: int = Format.ND,
    width: int | None = None,
    **_: Any,
) -> torch.Tensor:
    """With no `width`, a fractal has 16 columns of any type that is wider than a byte, as in torch_npu."""
    if acl_format in _PLAIN or 0 in size:
        return torch.empty(size, dtype=dtype, device="npu")
    if acl_format != Format.FRACTAL_NZ:
        name = next((item.name for item in Format if item == acl_format), acl_format)
        raise NotModelledError(f"the format {name} is not modelled; only ND and FRACTAL_NZ are")
    item_bytes = (dtype or torch.get_default_dtype()).itemsize
    fractal = Fractal(tuple(size), item_bytes, width or _FRACTAL_ROW_BYTES // min(item_bytes, 2))
    stored = torch.empty(fractal.stored_sizes, dtype=dtype, device="npu")
    npu.native.set_format(stored, Format.FRACTAL_NZ, size)
    block = npu.runtime.memory.block_at(stored.data_ptr())
    assert block
    npu.fractals[block] = fractal
    return stored.resize_(size)


def format_cast(
    npu: Npu, tensor: torch.Tensor, acl_format: int, *, customize_dtype: torch.dtype | None = None
) -> torch.Tensor:
    """As in torch_npu, it is the storage that is cast, in the shape that it was made with, and a view stays a view."""
    if acl_format not in _PLAIN and not npu.allows_internal_formats:
        message = "npu_format_cast leaves the tensor plain, since torch.npu.config.allow_internal_format is False"
        warnings.warn(message, stacklevel=2)
        acl_format = Format.ND
    if format_of(npu, tensor) == (Format.ND if acl_format in _PLAIN else acl_format):
        return tensor
    sizes = npu.native.first_sizes(tensor)
    is_view = sizes != tensor.shape and math.prod(sizes) * tensor.element_size() == tensor.untyped_storage().nbytes()
    whole = tensor.as_strided([math.prod(sizes)], [1], 0).view(sizes) if is_view else tensor
    if acl_format == Format.FRACTAL_NZ and whole.dim() < 2:
        return tensor
    width = _FRACTAL_ROW_BYTES // customize_dtype.itemsize if customize_dtype else None
    cast = empty_with_format(npu, whole.shape, dtype=tensor.dtype, acl_format=acl_format, width=width).copy_(whole)
    return cast.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset()) if is_view else cast


def quantize(npu: Npu, tensor: torch.Tensor, *args: Any) -> torch.Tensor:
    """The result keeps the format. Its fractals are 32 bytes wide, so they hold 64 columns of packed int4."""
    plain: torch.Tensor = run_operator(npu, torch.ops.npu.npu_quantize.default, tensor, *args)
    if not _fractal_of(npu, tensor):
        return plain
    width = _FRACTAL_ROW_BYTES // plain.element_size()
    return empty_with_format(npu, plain.shape, dtype=plain.dtype, acl_format=Format.FRACTAL_NZ, width=width).copy_(
        plain
    )


def gather_pa_kv_cache(npu: Npu, key_cache: torch.Tensor, value_cache: torch.Tensor, *args: Any, **kwargs: Any) -> None:
    """Caches in the format NZ are in the mode PA_NZ."""
    if _fractal_of(npu, key_cache):
        key_cache, value_cache = key_cache.transpose(1, 2), value_cache.transpose(1, 2)
    run_operator(npu, torch.ops.npu.npu_gather_pa_kv_cache.default, key_cache, value_cache, *args, **kwargs)


def empty_like(
    npu: Npu, tensor: torch.Tensor, *, dtype: torch.dtype | None = None, device: Any = None, **options: Any
) -> torch.Tensor:
    """On the device it is contiguous, whatever the strides of the source, and has the source's format."""
    dtype, device = dtype or tensor.dtype, device or tensor.device
    if device.type != "npu":
        return torch.empty(tensor.shape, dtype=dtype, device=device, pin_memory=bool(options.get("pin_memory")))
    keeps_format = options.get("memory_format") in (None, torch.preserve_format) and not tensor.is_cpu
    fractal = _fractal_of(npu, tensor) if keeps_format else None
    width = fractal.width if fractal and fractal.item_bytes == dtype.itemsize else None
    acl_format = Format.FRACTAL_NZ if fractal else Format.ND
    return empty_with_format(npu, tensor.shape, dtype=dtype, acl_format=acl_format, width=width)


def clone(npu: Npu, tensor: torch.Tensor, *, memory_format: torch.memory_format | None = None) -> torch.Tensor:
    """It keeps the format, or else the strides of a tensor with no gaps."""
    is_dense = Shape.of(tensor).axes == [(tensor.nbytes, 1)]
    if is_dense and memory_format in (None, torch.preserve_format) and format_of(npu, tensor) == Format.ND:
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="npu").copy_(tensor)
    return empty_like(npu, tensor, memory_format=memory_format).copy_(tensor)
