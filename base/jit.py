"""How davsim uses Numba: compiled on first use, and cached on disk by content.

- `@jit` is ordinary Numba over arrays, callable from Python.
- `@native` is for code over raw addresses (see `raw`). Only compiled code can call it; it allocates nothing, counts no
  references, and takes every integer as an int64, so that one specialisation serves all callers.
- `entry_point` gives a native function a C address.

Keep stored integers signed: Numba turns a mix of int64 and uint64 into float64. Avoid `:=`, which it miscompiles.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding as llvm
from numba.core import ccallback, codegen, compiler, registry, serialize, types
from numba.core.runtime import rtsys

from davsim.base.errors import FileError
from davsim.base.files import cache_folder, write_atomically
from davsim.base.fingerprint import digest, fingerprint
from davsim.base.progress import announce

F = TypeVar("F", bound=Callable[..., Any])

_COMMON = {"nopython": True, "error_model": "numpy", "boundscheck": False}
_CHECKSUM_BYTES = 32


def _name_by_content(function: Any, key: str) -> None:
    """Symbols are named after this. Code cached by different processes must not share a name unless it is the same."""
    function.__qualname__ = f"{function.__name__}_{key[:12]}"


class _Cache:
    """Numba's cache interface, with one self-checking file per specialisation, so processes need no lock."""

    cache_path = None

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self._function = function
        self._options = sorted(options.items())

    def _path(self, signature: Any, context: Any) -> Path:
        versions = (numba.__version__, sys.version_info[:2], context.codegen().magic_tuple())
        key = digest(fingerprint(self._function), self._options, str(signature), versions)
        _name_by_content(self._function, key)
        return cache_folder("numba") / f"{self._function.__name__.strip('<>')}-{key}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError):
            data = self._path(signature, context).read_bytes()
            if hashlib.sha256(data[_CHECKSUM_BYTES:]).digest() == data[:_CHECKSUM_BYTES]:
                rtsys.initialize(context)
                return compiler.CompileResult._rebuild(context, *pickle.loads(data[_CHECKSUM_BYTES:]))
        announce("compiling the simulator (first use only)")
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:
            data = serialize.dumps(result._reduce())
            with suppress(FileError):  # A full disk costs only the next start's time.
                write_atomically(self._path(signature, result.target_context), hashlib.sha256(data).digest() + data)

    def flush(self) -> None:
        """Entries are keyed by content and never go stale."""


class _ForLinking(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Code that only ever runs as part of a caller, which optimises it. Numba would otherwise optimise and assemble
    each function again at every level of the call tree, and that is half of a first run's time."""

    _final_module: Any

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Keeps the code for callers, and leaves the JIT only the variables that Numba looks up."""
        self._finalized = True
        self._get_module_for_linking()
        self._finalized = False
        names = [item.name for item in self._final_module.global_variables if item.name.startswith("_ZN08NumbaEnv")]
        variables = "".join(f'\n@"{name}" = common global ptr null' for name in names)
        self._final_module = llvm.parse_assembly(f"{self._codegen._create_empty_module(self.name)}{variables}")


class _LinkOnlyCompiler(compiler.Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        super().__init__(typing, target, _ForLinking(target.codegen(), "native"), *rest)


class _Widening(registry.CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
        def widen(kind: Any) -> Any:
            return types.int64 if isinstance(kind, types.Integer | types.IntEnumMember) else types.unliteral(kind)

        _name_by_content(self.py_func, fingerprint(self.py_func))
        return super().get_call_template(tuple(map(widen, args)), {name: widen(kind) for name, kind in kws.items()})


def jit(function: F) -> F:
    options = {**_COMMON, "no_cfunc_wrapper": True, "nogil": True}
    dispatcher = registry.CPUDispatcher(function, targetoptions=options)
    dispatcher._cache = _Cache(function, options)
    return cast(F, dispatcher)


def native(function: F, *, forceinline: bool = False) -> F:
    options = {
        **_COMMON,
        "no_cfunc_wrapper": True,
        "no_cpython_wrapper": True,
        "_nrt": False,
        "forceinline": forceinline,
    }
    return cast(F, _Widening(function, targetoptions=options, pipeline_class=_LinkOnlyCompiler))


def inlined(function: F) -> F:
    """As `native`, for a small function whose body belongs in its caller's loop."""
    return native(function, forceinline=True)


@cache
def _callback(function: Any) -> Any:
    options = {**_COMMON, "_nrt": False}
    signature = ((types.int64,) * function.__code__.co_argcount, types.int64)
    callback = ccallback.CFunc(function, signature, locals={}, options=options)
    callback._cache = _Cache(function, {**options, "c": True})
    callback.compile()
    return callback


def entry_point(function: Callable[..., int]) -> int:
    """The C address of a `@native` function that takes int64s and returns one. It must not raise."""
    return int(_callback(cast(Any, function).py_func).address)


def from_python(function: Callable[..., int]) -> Callable[..., int]:
    """The same function, callable from Python."""
    return cast(Callable[..., int], _callback(cast(Any, function).py_func).ctypes)
