"""What a source needs that binds its kernels to Python: the headers and libraries of CPython, pybind11 and torch."""

import importlib.util
import re
import sysconfig
from pathlib import Path

from davsim.base.errors import CompileError, Error
from davsim.base.plugins import PACKAGE
from davsim.hosts.cxx import compiler

TORCH_NPU_INCLUDE = PACKAGE / "hosts" / "pytorch" / "include"
TORCH_STANDARD = 20
TORCH_HEADER = r"(?:torch|torch_npu|ATen|c10|caffe2)/[\w/.]+"
HEADER = rf"{TORCH_HEADER}|pybind11/[\w/.]+|Python\.h|structmember\.h"
NAMES = (
    r"\b(?:at|at_npu|c10|c10_npu|caffe2|py|pybind11|torch|torch_npu)\s*::|\b(?:Py[A-Z_]|(?:C10|PYBIND11|TORCH)_)"
    r"|(?:namespace|=)\s+(?:at|c10|c10_npu|pybind11|torch)\s*;"
)
"""Patterns of those libraries' headers, and of the use of their names."""
_TORCH_LIBRARIES = ("c10", "torch_cpu", "torch", "torch_python")
_TORCH_SYMBOL = re.compile(r"\b(?:c10|at|torch|caffe2)::|^(?:THP|aoti_torch_|torch_)")
_PRECOMPILED = {"torch/extension.h": "torch/extension.h", "torch/torch.h": "torch/all.h", "torch/all.h": "torch/all.h"}
"""By the first header of torch's that a file includes. Any other gets ATen."""
_INSTALL = {
    r"Python\.h": "install Python's headers (Debian: python3-dev)",
    r"pybind11/[\w/.]+": "install pybind11 (pip install pybind11)",
}


def _package(name: str) -> Path | None:
    """Found without importing it."""
    spec = importlib.util.find_spec(name)
    return Path(spec.origin).resolve().parent if spec and spec.origin else None


def torch_folder() -> Path | None:
    return _package("torch")


def _python_folders() -> list[Path]:
    pybind11 = _package("pybind11")
    return [Path(sysconfig.get_path("include")).resolve(), *([pybind11 / "include"] if pybind11 else [])]


def python_flags() -> tuple[str, ...]:
    """For every file. They come last in the search, so torch's own copy of pybind11 goes first."""
    return tuple(f"-isystem{folder}" for folder in _python_folders())


def header_folders() -> list[Path]:
    """All that a file is given by itself, if it needs them."""
    torch = torch_folder()
    return [*_python_folders(), TORCH_NPU_INCLUDE.resolve(), *([torch / "include"] if torch else [])]


def missed_header(error: CompileError, pattern: str) -> str | None:
    found = re.search(f"'({pattern})' file not found", str(error))
    return found[1] if found else None


def with_advice(error: CompileError) -> CompileError:
    advice = [text for pattern, text in _INSTALL.items() if missed_header(error, pattern)]
    return CompileError(f"{error}\n  fix: {advice[0]}") if advice else error


def torch_flags(path: Path, header: str) -> tuple[str, ...]:
    """For the preprocessor, of a file that includes `header` before any other of torch's."""
    torch = torch_folder()
    if torch is None:
        raise Error(f"{path} includes {header}, and PyTorch is not installed; install it (pip install 'davsim[torch]')")
    if not compiler.has_libstdcxx():
        raise Error(f"{path} includes {header}, so it must be built against libstdc++, as PyTorch is; install g++")
    folders = (torch / "include", torch / "include/torch/csrc/api/include", TORCH_NPU_INCLUDE)
    # Releases that could have either ABI name theirs in this file.
    abi = re.findall(r"-D_GLIBCXX_USE_CXX11_ABI=\d", (torch / "share/cmake/Torch/TorchConfig.cmake").read_text())
    forced = [_PRECOMPILED[header]] if header in _PRECOMPILED else ["ATen/ATen.h", "torch/library.h"]
    return (
        *abi[:1],
        *(f"-isystem{folder}" for folder in folders),
        *(flag for name in forced for flag in ("-include", name)),
    )


def is_torch_symbol(symbol: str) -> bool:
    return _TORCH_SYMBOL.search(symbol) is not None


def is_python_symbol(symbol: str) -> bool:
    """The interpreter defines it when it loads the library."""
    return symbol.startswith(("Py", "_Py"))


def torch_libraries(folder: Path) -> list[str]:
    libraries = [f"-l{name}" for name in _TORCH_LIBRARIES]
    return [f"-L{folder / 'lib'}", "-Xlinker", f"-rpath={folder / 'lib'}", "-Wl,--as-needed", *libraries]
