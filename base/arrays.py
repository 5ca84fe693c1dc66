"""The type of arrays, and large arrays of zeros in the pages that suit how they are used."""

import mmap
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

HUGE_PAGE_BYTES = 2 << 20
_MAP_NORESERVE = 0x4000


def _mapping(size_bytes: int) -> mmap.mmap:
    return mmap.mmap(-1, max(size_bytes, 1), mmap.MAP_PRIVATE | _MAP_NORESERVE)


def lazy_zeros(size_bytes: int) -> Array:
    """Costs memory only where it is touched."""
    return np.frombuffer(_mapping(size_bytes), np.uint8)


def dense_zeros(count: int, dtype: DTypeLike) -> Array:
    """For items that will mostly be touched. A fault on each small page would cost more than the work on it."""
    size_bytes = count * np.dtype(dtype).itemsize
    if size_bytes < HUGE_PAGE_BYTES // 4:
        return np.zeros(count, dtype)
    mapping = _mapping(-(-size_bytes // HUGE_PAGE_BYTES) * HUGE_PAGE_BYTES)
    with suppress(OSError):  # Not every kernel has huge pages.
        mapping.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(mapping, dtype, count)
