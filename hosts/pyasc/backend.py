"""Takes the Ascend C that pyasc emits, and compiles and launches it."""

import ctypes
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any
from unittest import mock

from asc._C import ir
from asc.codegen.specialization import Specialization
from asc.language.core.struct import Struct
from asc.lib.host.loader import Loader
from asc.lib.runtime import DeviceInfoType, DeviceModuleType, state
from asc.runtime.compiler import Compiler
from asc.runtime.jit import JITFunction

from davsim.base.errors import NotModelledError
from davsim.frontend.program import Program, build_program
from davsim.hosts.kernels.kernel import make_source, saved_source
from davsim.hosts.pyasc.host import HostLibrary
from davsim.isa.model.machine import Machine
from davsim.isa.targets import load_machine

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
    chosen: Callable[[], Machine | None]
    """The chip, unless that is left to pyasc's `set_platform`."""
    run: Callable[[Machine, Program, list[Any], int], None]
    """Launches a program with Python's values, on so many blocks."""
    _emitted: dict[tuple[Any, str], Emitted] = field(default_factory=dict)
    _programs: dict[tuple[Emitted, str], Program] = field(default_factory=dict)

    def install(self) -> None:
        JITFunction.compiler = SourceOnly
        JITFunction._cache_kernel = lambda function, *arguments: self._emit(function, *arguments)
        JITFunction._run_launcher = lambda function, *arguments: self._launch(function, *arguments)
        Loader.module = HostLibrary(self.chip)
        state.lib = self

    def chip(self) -> Machine:
        return self.chosen() or load_machine(str(state.soc_verison.value))

    def _emit(self, function: Any, arguments: dict[str, Any], constants: Any, codegen: Any, options: Any) -> Emitted:
        """In place of pyasc's cache on disk, where a real device's binaries are and would be overwritten."""
        types = {name: function.get_arg_type(value) for name, value in arguments.items()}
        key = function, function._gen_cache_factors(types, constants, codegen, options)
        if options.always_compile or key not in self._emitted:
            module = function._run_codegen(Specialization(types, constants), codegen)
            self._emitted[key] = function._run_compiler(module, replace(options))
        return self._emitted[key]

    def _launch(self, function: Any, emitted: Emitted, launch: Any, arguments: tuple[Any, ...]) -> None:
        name, chip = function.fn.__name__, self.chip()
        if (key := (emitted, chip.name)) not in self._programs:
            path = saved_source("pyasc", name, emitted.source)
            defines = {"DAVSIM_START_FLAG": 15} if _START in emitted.source else {}
            program = build_program(make_source(path, (), defines), chip, None, None)
            self._programs[key] = program.with_auto_sync(emitted.auto_sync)
        given = (value.pack() if isinstance(value, Struct) else value for value in arguments)
        # The one added parameter points to the address of the cross-core flags, which the model does not use.
        values = [bytes(8) if added else next(given) for added in emitted.implicit]
        self.run(chip, self._programs[key], values, launch.core_num)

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
