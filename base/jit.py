"""How davsim uses Numba: compiled on first use, and cached on disk by content.

- `@jit` is ordinary Numba over arrays, callable from Python.
- `@native` is for code over raw addresses (see `raw`). Only compiled code can call it; it allocates nothing, counts no
  references, and takes every integer as an int64, so that one specialisation serves all callers.
- `entry_point` gives a native function a C address.

Keep stored integers signed: Numba turns a mix of int64 and uint64 into float64. Avoid `:=`, which it miscompiles.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from davsim.base.numba_internals import cached_callback, cached_dispatcher, link_only_dispatcher

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "error_model": "numpy", "boundscheck": False}


def jit(function: F) -> F:
    return cast(F, cached_dispatcher(function, {**_OPTIONS, "nogil": True}))


def native(function: F, *, forceinline: bool = False) -> F:
    return cast(F, link_only_dispatcher(function, {**_OPTIONS, "forceinline": forceinline}))


def inlined(function: F) -> F:
    """As `native`, for a small function whose body belongs in its caller's loop."""
    return native(function, forceinline=True)


@cache
def _callback(function: Any) -> Any:
    return cached_callback(function.__wrapped__, _OPTIONS)


def entry_point(function: Callable[..., int]) -> int:
    """The C address of a `@native` function that takes int64s and returns one. It must not raise."""
    return int(_callback(function).address)


def from_python(function: Callable[..., int]) -> Callable[..., int]:
    """The same function, callable from Python."""
    return cast(Callable[..., int], _callback(function).ctypes)
