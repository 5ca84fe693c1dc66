"""An array that compiled code can append to, and that Python takes over afterwards."""

import ctypes
import weakref
from typing import Any

import numpy as np

from davsim.isa.dtypes import Array
from davsim.isa.jit import inlined, native
from davsim.isa.raw import Record, reallocate

GROWING = np.dtype([("data", "i8"), ("count", "i8"), ("capacity", "i8"), ("item_bytes", "i8"), ("failed", "i8")])

_free = ctypes.CDLL(None).free
_free.argtypes, _free.restype = [ctypes.c_void_p], None


@native
def _grow(items: Record, needed: int) -> None:
    capacity = max(2 * needed, 1024)
    data = reallocate(items.data, capacity * items.item_bytes)
    if data == 0:
        items.failed = 1
    else:
        items.data, items.capacity = data, capacity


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
    if len(taken):
        weakref.finalize(taken.base, _free, int(items["data"])).atexit = False
    else:
        taken = np.empty(0, dtype)
        _free(int(items["data"]))
    items["data"] = items["count"] = items["capacity"] = 0
    return taken
