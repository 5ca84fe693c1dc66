"""Builds device.cpp against the installed torch, and loads it."""

import ctypes
from collections.abc import Sequence
from ctypes import c_int, c_int64, c_void_p
from itertools import count, takewhile
from pathlib import Path

import torch

from davsim.base.errors import CompileError, Error
from davsim.base.fingerprint import digest
from davsim.base.progress import announce
from davsim.frontend.clang import toolchain
from davsim.frontend.clang.cache import built, code_digest
from davsim.hosts.cxx import compiler

_NAME = "libdavsim_torch.so"


def _build(folder: Path) -> None:
    if not compiler.has_libstdcxx():
        raise Error("torch's npu device must be built with torch's own C++ library; install g++ (apt install g++)")
    announce("building torch's npu device")
    home, object_file = Path(torch.__file__).parent, folder / "device.o"
    flags = [f"-D_GLIBCXX_USE_CXX11_ABI={torch.compiled_with_cxx11_abi():d}", f"-isystem{home / 'include'}"]
    flags += ["-std=c++20", "-resource-dir", str(toolchain.root() / "lib")]
    try:
        toolchain.clang([*flags, "-c", Path(__file__).with_name("device.cpp"), "-o", object_file])
    except CompileError as error:
        raise Error(f"the npu device does not build for torch {torch.__version__}; install 2.13\n{error}") from None
    compiler.link(["-shared", object_file, f"-L{home / 'lib'}", "-lc10", "-ltorch_cpu"], folder / _NAME)
    object_file.unlink()
    announce("")


class NativeDevice:
    def __init__(self) -> None:
        key = digest(torch.__version__, torch.version.git_version, code_digest("hosts/pytorch/device.cpp"))
        self._library = library = ctypes.PyDLL(str(built("host", key, _build) / _NAME))
        library.davsim_torch_next_freed.restype = c_void_p
        library.davsim_torch_current_stream.restype = c_int64
        library.davsim_torch_set_format.argtypes = [c_void_p, c_int, c_int64, c_void_p]
        library.davsim_torch_first_size.argtypes = [c_void_p, c_int64]
        library.davsim_torch_first_size.restype = c_int64

    def next_freed(self) -> int | None:
        """The address of a storage that has died since the last call."""
        address: int | None = self._library.davsim_torch_next_freed()
        return address

    def current_stream(self) -> int:
        """This thread's."""
        return int(self._library.davsim_torch_current_stream())

    def first_sizes(self, tensor: torch.Tensor) -> tuple[int, ...]:
        """Those of the tensor for which its storage was made."""
        storage = tensor.untyped_storage()._cdata
        sizes = (self._library.davsim_torch_first_size(storage, axis) for axis in count())
        return tuple(takewhile(lambda size: size >= 0, sizes))

    def set_format(self, stored: torch.Tensor, format: int, sizes: Sequence[int]) -> None:
        """Tells bindings that a fresh tensor holds one of these sizes in this format."""
        storage = stored.untyped_storage()._cdata
        self._library.davsim_torch_set_format(storage, format, len(sizes), (c_int64 * len(sizes))(*sizes))
