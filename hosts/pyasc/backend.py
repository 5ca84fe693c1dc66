"""Takes the Ascend C that pyasc emits, and compiles and launches it."""

import ctypes
import os
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from asc._C import ir
from asc.codegen.specialization import Specialization
from asc.language.core.struct import Struct
from asc.lib.host.loader import Loader
from asc.lib.runtime import DeviceInfoType, DeviceModuleType, state
from asc.runtime.compiler import Compiler
from asc.runtime.jit import JITFunction

from davsim.base.errors import NotModelledError
from davsim.base.files import PathLike
from davsim.base.fingerprint import digest
from davsim.frontend.clang.cache import built
from davsim.hosts.kernels import kernel
from davsim.hosts.pyasc.host import HostLibrary
from davsim.isa.model.machine import Machine
from davsim.isa.targets import load_machine
from davsim.sim.result import Result

_CORES = {
    **dict.fromkeys(("AIV_ONLY", "MIX_AIV_HARD_SYNC", "MIX_AIV_1_0"), "0, 1"),
    **dict.fromkeys(("AIC_ONLY", "MIX_AIC_HARD_SYNC", "MIX_AIC_1_0"), "1, 0"),
    "MIX_AIC_1_1": "1, 1",
    "MIX_AIC_1_2": "1, 2",
}
_START = "ffts_cross_core_sync(PIPE_MTE3, c3873_i64)"
"""With this, a cube core raises flag 15 on its vector cores."""
_WITHOUT_EFFECT = frozenset(
    ("SetDevice", "DeviceReset", "DeviceSynchronize", "StreamCreate", "StreamDestroy", "StreamSynchronize",
     "StreamSynchronizeWithTimeout")
)  # fmt: skip
"""There is one device, and a launch is over when it returns."""


@dataclass(frozen=True)
class Emitted:
    """What pyasc takes for a compiled kernel."""

    source: str
    auto_sync: bool
    implicit: tuple[bool, ...]
    """For each parameter, whether pyasc added it."""


class SourceOnly(Compiler):  # type: ignore[misc]
    def __init__(self, options: Any = None) -> None:
        # It looks for the vendor's tools, which are never run.
        with mock.patch.dict(os.environ, PYASC_COMPILER=sys.executable, PYASC_LINKER=sys.executable):
            super().__init__(options)

    def _gen_init_dump_code(self, source: str, func_name: str) -> str:
        """printf needs no buffer here."""
        return source

    def run_compilation(self, source: str, kernel_args: Any = ()) -> Emitted:
        kind = self.options.kernel_type
        if kind is not None:
            source = source.replace("__global__ __aicore__", f"__global__ __mix__({_CORES[kind.name]})")
        implicit = tuple(argument != ir.KernelArgument.Explicit for argument in kernel_args)
        return Emitted(source, bool(self.options.auto_sync), implicit)


@dataclass(eq=False)
class Backend:
    chosen: PathLike | None
    options: dict[str, Any]
    results: list[Result] = field(default_factory=list)
    _emitted: dict[tuple[Any, str], Emitted] = field(default_factory=dict)
    _kernels: dict[tuple[Emitted, PathLike], kernel.Kernel] = field(default_factory=dict)

    def install(self) -> None:
        JITFunction.compiler = SourceOnly
        JITFunction._cache_kernel = lambda function, *arguments: self._emit(function, *arguments)
        JITFunction._run_launcher = lambda function, *arguments: self._launch(function, *arguments)
        Loader.module = HostLibrary(self.chip)
        state.lib = self

    def chip_name(self) -> PathLike:
        return self.chosen or str(state.soc_verison.value)

    def chip(self) -> Machine:
        return load_machine(self.chip_name())

    def _emit(self, function: Any, arguments: dict[str, Any], constants: Any, codegen: Any, options: Any) -> Emitted:
        """In place of pyasc's cache on disk, where a real device's binaries are and would be overwritten."""
        types = {name: function.get_arg_type(value) for name, value in arguments.items()}
        key = function, function._gen_cache_factors(types, constants, codegen, options)
        if options.always_compile or key not in self._emitted:
            module = function._run_codegen(Specialization(types, constants), codegen)
            self._emitted[key] = function._run_compiler(module, replace(options))
        return self._emitted[key]

    def _launch(self, function: Any, emitted: Emitted, launch: Any, arguments: tuple[Any, ...]) -> None:
        name, key = function.fn.__name__, (emitted, self.chip_name())
        if key not in self._kernels:
            path, defines = _saved(name, emitted.source), {"DAVSIM_START_FLAG": 15} if _START in emitted.source else {}
            self._kernels[key] = kernel.compile(path, key[1], defines=defines, auto_sync=emitted.auto_sync)
        given = (value.pack() if isinstance(value, Struct) else value for value in arguments)
        # The one added parameter points to the address of the cross-core flags, which the model does not use.
        values = [np.zeros(1, np.uint64) if added else next(given) for added in emitted.implicit]
        result = self._kernels[key].run(*values, block_dim=launch.core_num, **self.options)
        self.results.append(result)
        for finding in result.findings:
            print(finding, file=sys.stderr)

    def call(self, wrapper: str, *arguments: Any) -> None:
        """The runtime library, as pyasc calls it."""
        name, chip = wrapper.removesuffix("Wrapper"), self.chip()
        if name == "GetSocVersion":
            text = f"Ascend{chip.name}\0".encode()[: arguments[1].value]
            ctypes.memmove(arguments[0], text, len(text))
        elif name == "GetDeviceCount":
            ctypes.c_int32.from_address(arguments[0].value).value = 1
        elif name == "GetDeviceInfo" and arguments[2].value == DeviceInfoType.INFO_TYPE_CORE_NUM.value:
            kinds = {
                DeviceModuleType.RT_MODULE_TYPE_AICORE: "cube",
                DeviceModuleType.RT_MODULE_TYPE_VECTOR_CORE: "vector",
            }
            count = sum(core.kind == kinds.get(DeviceModuleType(arguments[1].value)) for core in chip.cores)
            ctypes.c_int64.from_address(arguments[3].value).value = count
        elif name not in _WITHOUT_EFFECT:
            raise NotModelledError(f"pyasc's runtime call {name} is not modelled; pass arrays to the kernel instead")


def _saved(name: str, source: str) -> Path:
    """Findings point into this file."""
    folder = built("pyasc", digest(name, source), lambda fresh: (fresh / f"{name}.cpp").write_text(source))
    return folder / f"{name}.cpp"
