"""Numpy views of other libraries' tensors, without importing those libraries."""

from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.isa.numerics.dtypes import dtype_named


def is_torch_tensor(value: object) -> bool:
    return all(hasattr(value, name) for name in ("data_ptr", "stride", "device", "dtype", "shape"))


class _Memory:
    """Describes a tensor's memory to numpy, and keeps the tensor alive for as long as the array."""

    def __init__(self, tensor: Any, item_bytes: int) -> None:
        self.tensor = tensor
        self.__array_interface__ = {
            "version": 3,
            "data": (tensor.data_ptr(), False),
            "typestr": f"|V{item_bytes}",
            "shape": tuple(tensor.shape),
            "strides": tuple(stride * item_bytes for stride in tensor.stride()),
        }


def view_of_torch(tensor: Any, name: str) -> Array:
    """An array over the tensor's own memory, so that writing to one changes the other."""
    if str(tensor.device) != "cpu":
        raise ArgumentError(f"{name} is a tensor on {tensor.device}; move it to the host with .cpu()")
    if str(getattr(tensor, "layout", "torch.strided")) != "torch.strided":
        raise ArgumentError(f"{name} is a {tensor.layout} tensor; make it dense with .to_dense()")
    if any(hasattr(tensor, flag) and getattr(tensor, flag)() for flag in ("is_conj", "is_neg")):
        raise ArgumentError(f"{name} is a lazily conjugated or negated view; pass a .clone() of it")
    type_name = str(tensor.dtype).rpartition(".")[2]
    try:
        dtype = dtype_named(type_name)
    except TypeError:
        raise ArgumentError(f"{name} has type {tensor.dtype}, which numpy lacks; view it as uint8") from None
    if 0 in tuple(tensor.shape):
        return np.empty(tuple(tensor.shape), dtype)
    return np.asarray(_Memory(tensor, dtype.itemsize)).view(dtype)


def as_array(value: Any, name: str) -> Array:
    """`value` as an array of numbers in the host's byte order. Arrays and tensors are not copied."""
    if is_torch_tensor(value):
        return view_of_torch(value, name)
    try:
        array = np.asarray(value.numpy() if hasattr(value, "numpy") else value)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{name} is not an array of numbers: {error}") from None
    if array.dtype.kind in "OSUMm" or array.dtype.type is np.void:
        held = type(value).__name__ if array.ndim == 0 else f"an array of {array.dtype}"
        raise ArgumentError(f"{name} must be an array of numbers, not {held}")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
