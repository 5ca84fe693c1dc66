"""Arrays that are marked as a kernel's outputs or its scratch space."""

import math
import operator
import warnings
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.isa.numerics.dtypes import POISON, numpy_dtype


class _Storage(np.ndarray[Any, Any]):
    """Owns the bytes of a marked array, so that every view of the array leads back to the mark."""

    role = "array"


def _poisoned(shape: SupportsIndex | Iterable[SupportsIndex], dtype: np.dtype[Any], role: str) -> Array:
    try:
        sizes = tuple(map(operator.index, shape if isinstance(shape, Iterable) else (shape,)))
        if min(sizes, default=0) < 0:
            raise ValueError
        storage = _Storage(-(-math.prod(sizes) * dtype.itemsize // 2), np.uint16)
    except (TypeError, ValueError):
        raise ArgumentError(f"{shape!r} is not a shape") from None
    except MemoryError:
        raise ArgumentError(f"an array of shape {shape!r} does not fit in this machine's memory") from None
    storage.role = role
    storage.fill(POISON)
    return np.ndarray(sizes, dtype, storage)


def output(shape: SupportsIndex | Iterable[SupportsIndex], dtype: DTypeLike) -> Array:
    """An array for a kernel to fill. It starts poisoned (NaN, for floats), and bytes left unwritten are reported.

    >>> z = davsim.output(x.shape, x.dtype)
    """
    element = numpy_dtype(dtype)
    if isinstance(dtype, str) and dtype in ("i8", "u8"):
        message = f"{dtype!r} is {element} to davsim and {np.dtype(dtype)} to numpy; write the full name that you mean"
        warnings.warn(message, stacklevel=2)
    return _poisoned(shape, element, "output")


def workspace(size_bytes: SupportsIndex) -> Array:
    """Scratch space. It starts poisoned, as an output does, but a kernel need not fill it."""
    return _poisoned(size_bytes, np.dtype(np.uint8), "workspace")


def role_of(array: Array) -> str:
    owner: Any = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    return owner.role if isinstance(owner, _Storage) else "array"
