"""Runs Triton-Ascend's own compilation with no CANN. Its "binary" is then the last module of the open compiler."""

import inspect
import os
import shlex
from functools import cache
from pathlib import Path
from typing import Any

import wrapt
from triton.backends import Backend, backends
from triton.backends.ascend import compiler
from triton.compiler import ASTSource

from davsim.base.fingerprint import digest
from davsim.frontend.clang.cache import built, code_digest
from davsim.languages.triton import package
from davsim.languages.triton.atomics import with_atomics_as_stores

_LAST_STEP = """#!/bin/sh
# Stands in for the closed last step. The compiler asks for its version, and writes what that version would take.
if [ "$1" = --version ]; then echo "hivmc 0.2.0 (000000 2026-01-01)"; exit; fi
for output; do :; done
cp "$1" "$output.o"
"""
_COMPILER = """#!/bin/sh
BISHENG_INSTALL_PATH=$(dirname "$0") exec {compiler} "$@"
"""


class _Backend(compiler.AscendBackend):  # type: ignore[misc]
    def hash(self) -> str:
        """Triton's cache may be shared with a machine that has a device, and must not give it these binaries."""
        return f"davsim-{digest(_LAST_STEP, package.VERSION, code_digest('languages/triton/atomics.py'))}-{self.target}"

    def add_stages(self, stages: dict[str, Any], options: Any) -> None:
        super().add_stages(stages, options)
        if "ttadapter" in stages and "npubin" in stages:
            last = stages["npubin"]
            stages["npubin"] = lambda module, metadata: last(with_atomics_as_stores(module), metadata)


def install() -> None:
    os.environ["TRITON_DISABLE_LINE_INFO"] = "0"
    compiler._get_npucompiler_path = lambda: str(_tools() / "bishengir-compile")
    # Each of these would run the compiler to read its help, for every kernel.
    compiler._check_bishengir_api_change = lambda: True
    compiler._check_bishengir_is_regbased = lambda: False
    backends["ascend"] = Backend(_Backend, backends["ascend"].driver)
    wrapt.wrap_function_wrapper(ASTSource, "hash", _with_file)


def _with_file(hash_of: Any, source: Any, _args: object, _kwargs: object) -> str:
    """A cached module names its file, and Triton's key covers only the text."""
    return digest(hash_of(), inspect.getfile(source.fn.fn))


@cache
def _tools() -> Path:
    real = shlex.quote(str(package.folder() / "bin" / "bishengir-compile"))
    scripts = {"hivmc": _LAST_STEP, "bishengir-compile": _COMPILER.format(compiler=real)}

    def write(folder: Path) -> None:
        for name, text in scripts.items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o755)

    return built("triton", digest(*scripts.values()), write)
