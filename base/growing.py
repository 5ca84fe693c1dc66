"""An array that compiled code can append to, and that Python takes over afterwards."""

import ctypes
import mmap
import weakref
from typing import Any

import numpy as np

from davsim.base.arrays import HUGE_PAGE_BYTES, Array
from davsim.base.jit import inlined, native
from davsim.base.raw import Record, c_function, copy_bytes

GROWING = np.dtype([(name, "i8") for name in ("data", "count", "capacity", "item_bytes", "mapped_bytes", "failed")])
"""`mapped_bytes` is zero while the data comes from `malloc`."""

# A large array gets a mapping of its own in huge pages. Faults on small ones took a fifth of a long run.
_READ_WRITE = mmap.PROT_READ | mmap.PROT_WRITE
_PRIVATE_ANONYMOUS = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
_MREMAP_MAYMOVE, _MADV_HUGEPAGE = 1, 14

_realloc, _free, _mmap, _mremap, _madvise = map(c_function, ("realloc", "free", "mmap", "mremap", "madvise"))
_LIBC = ctypes.CDLL(None)


@native
def _map(items: Record, size_bytes: int) -> int:
    """Moves the items to a mapping of this size. Returns its address, or -1."""
    if items.mapped_bytes:
        return int(_mremap((items.data, items.mapped_bytes, size_bytes, _MREMAP_MAYMOVE)))
    data = _mmap((0, size_bytes, _READ_WRITE, _PRIVATE_ANONYMOUS, -1, 0))
    if data > 0:
        _madvise((data, size_bytes, _MADV_HUGEPAGE))
        copy_bytes(data, items.data, items.count * items.item_bytes)
        _free((items.data,))
    return int(data)


@native
def _grow(items: Record, needed: int) -> None:
    size_bytes = max(2 * needed, 1024) * items.item_bytes
    pages = (size_bytes + HUGE_PAGE_BYTES // 2) // HUGE_PAGE_BYTES
    if pages:
        size_bytes = pages * HUGE_PAGE_BYTES
    data = _map(items, size_bytes) if pages else _realloc((items.data, size_bytes))
    if data <= 0:
        items.failed = 1
    else:
        items.data, items.capacity, items.mapped_bytes = data, size_bytes // items.item_bytes, pages * HUGE_PAGE_BYTES


@inlined
def extend(items: Record, count: int) -> int:
    """Adds `count` unset items and returns the index of the first, or -1 if memory ran out. May move `items.data`."""
    start: int = items.count
    if start + count > items.capacity:
        _grow(items, start + count)
        if items.failed:
            return -1
    items.count = start + count
    return start


def peek(items: Record, dtype: np.dtype[Any]) -> Array:
    """A view that is valid until the array next grows."""
    size_bytes = int(items["count"]) * dtype.itemsize
    held: Any = (ctypes.c_char * size_bytes).from_address(int(items["data"])) if size_bytes else b""
    return np.frombuffer(held, dtype)


def take(items: Record, dtype: np.dtype[Any]) -> Array:
    """Hands the items to numpy without copying, and leaves the array empty."""
    taken = peek(items, dtype)
    block = (int(items["data"]), int(items["mapped_bytes"]))
    if len(taken):
        weakref.finalize(taken.base, _release, *block).atexit = False
    else:
        taken = np.empty(0, dtype)
        _release(*block)
    items["data"] = items["count"] = items["capacity"] = items["mapped_bytes"] = 0
    return taken


def _release(data: int, mapped_bytes: int) -> None:
    if mapped_bytes:
        _LIBC.munmap(ctypes.c_void_p(data), ctypes.c_size_t(mapped_bytes))
    else:
        _LIBC.free(ctypes.c_void_p(data))
