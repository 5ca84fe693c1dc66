"""Storage formats: plain, and NZ. torch's own operators read either, and their results are plain."""

import warnings
from enum import IntEnum
from typing import Any

import torch

from davsim.base.errors import NotModelledError
from davsim.hosts.pytorch.npu import Fractal, Npu
from davsim.hosts.pytorch.views import Shape, stored_sizes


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


def format_of(npu: Npu, tensor: torch.Tensor) -> int:
    is_fractal = npu.fractals and npu.runtime.memory.block_at(tensor.data_ptr()) in npu.fractals
    return int(Format.FRACTAL_NZ if is_fractal else Format.ND)


def empty_with_format(
    npu: Npu, size: list[int], *, dtype: torch.dtype | None = None, acl_format: int = Format.ND, **_: Any
) -> torch.Tensor:
    if acl_format in _PLAIN or 0 in size:
        return torch.empty(size, dtype=dtype, device="npu")
    if acl_format != Format.FRACTAL_NZ:
        name = next((item.name for item in Format if item == acl_format), acl_format)
        raise NotModelledError(f"the format {name} is not modelled; only ND and FRACTAL_NZ are")
    item_bytes = (dtype or torch.get_default_dtype()).itemsize
    stored = torch.empty(stored_sizes(tuple(size), item_bytes), dtype=dtype, device="npu")
    npu.native.set_format(stored, Format.FRACTAL_NZ, size)
    block = npu.runtime.memory.block_at(stored.data_ptr())
    assert block
    npu.fractals[block] = Fractal(tuple(size), item_bytes)
    return stored.resize_(size)


def format_cast(npu: Npu, tensor: torch.Tensor, acl_format: int, **_: Any) -> torch.Tensor:
    if acl_format not in _PLAIN and not npu.allows_internal_formats:
        message = "npu_format_cast leaves the tensor plain, since torch.npu.config.allow_internal_format is False"
        warnings.warn(message, stacklevel=2)
        acl_format = Format.ND
    if format_of(npu, tensor) == (Format.ND if acl_format in _PLAIN else acl_format):
        return tensor
    return empty_with_format(npu, list(tensor.shape), dtype=tensor.dtype, acl_format=acl_format).copy_(tensor)


def empty_like(
    npu: Npu, tensor: torch.Tensor, *, dtype: torch.dtype | None = None, device: Any = None, **options: Any
) -> torch.Tensor:
    """On the device it is contiguous, whatever the strides of the source, and has the source's format."""
    dtype, device = dtype or tensor.dtype, device or tensor.device
    if device.type != "npu":
        return torch.empty(tensor.shape, dtype=dtype, device=device, pin_memory=bool(options.get("pin_memory")))
    keeps_format = options.get("memory_format") in (None, torch.preserve_format) and not tensor.is_cpu
    acl_format = format_of(npu, tensor) if keeps_format else Format.ND
    return empty_with_format(npu, list(tensor.shape), dtype=dtype, acl_format=acl_format)


def clone(npu: Npu, tensor: torch.Tensor, *, memory_format: torch.memory_format | None = None) -> torch.Tensor:
    """It keeps the format, or else the strides of a tensor with no gaps."""
    is_dense = Shape.of(tensor).axes == [(tensor.nbytes, 1)]
    if is_dense and memory_format in (None, torch.preserve_format) and format_of(npu, tensor) == Format.ND:
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="npu").copy_(tensor)
    return empty_like(npu, tensor, memory_format=memory_format).copy_(tensor)
