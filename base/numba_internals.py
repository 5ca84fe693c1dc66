"""Every use of a private part of Numba: Python functions and options in, compiled and cached functions out.

The public parts fall short in two ways. `cache=True` keeps stale code after an edit to a callee in another file, and
never finds a closure again. `njit` optimises each function again at every level of the call tree, and once for each
type of integer, which makes a first run twice as long.

`tests/base/test_numba_internals.py` names whatever a new release of Numba has moved.
"""

import hashlib
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from llvmlite import binding as llvm
from numba import types
from numba.core import ccallback, cgutils, codegen, compiler, registry, serialize
from numba.core.runtime import rtsys

from davsim.base.errors import FileError
from davsim.base.files import cache_folder, write_atomically
from davsim.base.fingerprint import digest, fingerprint
from davsim.base.progress import announce

__all__ = ["cached_callback", "cached_dispatcher", "cgutils", "link_only_dispatcher"]

_CHECKSUM_BYTES = 32


def cached_dispatcher(function: Any, options: dict[str, Any]) -> Any:
    """A function that Python can call."""
    options = {**options, "no_cfunc_wrapper": True}
    dispatcher = registry.CPUDispatcher(function, targetoptions=options)
    dispatcher._cache = _Cache(function, options)
    dispatcher.compile_options = options
    return dispatcher


def link_only_dispatcher(function: Any, options: dict[str, Any]) -> Any:
    """A function that only compiled code can call. It counts no references, and takes every integer as an int64."""
    options = {**options, "no_cfunc_wrapper": True, "no_cpython_wrapper": True, "_nrt": False}
    dispatcher = _Widening(function, targetoptions=options, pipeline_class=_LinkOnlyCompiler)
    dispatcher.compile_options = options
    return dispatcher


def cached_callback(function: Any, options: dict[str, Any]) -> Any:
    """A C function that takes int64s and returns one, as `numba.cfunc` gives it."""
    options = {**options, "_nrt": False}
    signature = ((types.int64,) * function.__code__.co_argcount, types.int64)
    callback = ccallback.CFunc(function, signature, locals={}, options=options)
    callback._cache = _Cache(function, {**options, "c": True})
    callback.compile()
    return callback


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
