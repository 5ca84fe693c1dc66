"""From a library's note about a file to the device code of one of its kernels, as the file is now."""

from dataclasses import replace
from pathlib import Path

from davsim.base.errors import ArgumentError, CompileError, FileError
from davsim.base.files import read_bytes
from davsim.base.fingerprint import digest
from davsim.frontend.c_types import CType
from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.program import DeviceCode
from davsim.hosts.cxx.build import HostKernel, built_device_code
from davsim.hosts.libraries.manifest import KernelFile
from davsim.isa.model.machine import Machine


class LoadedFile:
    """A file with kernels, in a library that is loaded."""

    def __init__(self, note: KernelFile, library: str, machine: Machine) -> None:
        self._note, self._library, self._machine = note, library, machine
        self._path = Path(note.input.path)
        self._code: DeviceCode | None = None

    def kernel(self, index: int, core: str | None) -> HostKernel:
        """Compiles it."""
        note, info, target = self._note, self._note.kernels[index], self._machine.target
        if note.generation != target.name:
            raise ArgumentError(
                f"{self._library} was built for another generation of chips than the {self._machine.name}; "
                f"build it again with --chip {self._machine.name}"
            )
        if not self._path.is_file():
            raise FileError(
                f"{self._path}: no such file. {self._library} compiles its kernel {info.name} from there at the first "
                "launch; put the file back, or build the library again"
            )
        is_edited = digest(read_bytes(self._path)) != note.content
        self._code = self._code or built_device_code(replace(note.input.source(), machine=self._machine), core)
        kernel = HostKernel(info, self._code, note.auto_sync)
        if is_edited:
            library = Path(self._library).name
            kernel.notes = (
                f"{self._path.name} was edited after {library} was built: its kernels are new, its host code is not",
            )
            if not any(item.name == info.name for item in self._code.module(self._code.first_kind()).kernels):
                raise CompileError(f"{self._path} no longer defines {info.name}; build {self._library} again")
        now = kernel.program().main.kernel
        if not _takes_same_arguments(info, now):
            raise CompileError(
                f"{now.frame.file}:{now.frame.line}: the parameters of {info.name} have changed since {self._library} "
                f"was built; build it again\n  then: {_signature(info)}\n  now:  {_signature(now)}"
            )
        return kernel


def _takes_same_arguments(then: KernelInfo, now: KernelInfo) -> bool:
    """A parameter may get a new name, but not that of another."""
    places = {item.name: place for place, item in enumerate(then.parameters)}
    stayed = all(places.get(item.name, place) == place for place, item in enumerate(now.parameters))
    return stayed and [_layout(item.ctype) for item in then.parameters] == [
        _layout(item.ctype) for item in now.parameters
    ]


def _layout(ctype: CType) -> object:
    """What the host's build and the device's have in common. Only one of them may have bfloat16_t as a struct."""
    if ctype.name == "bfloat16_t" or ctype.kind == "bfloat":
        return "bfloat"
    element = _layout(ctype.element) if ctype.kind == "array" and ctype.element else None
    return ctype.kind, ctype.size_bytes, element, [(name, at, _layout(inner)) for name, at, inner in ctype.members]


def _signature(kernel: KernelInfo) -> str:
    def spelled(ctype: CType) -> str:
        fields = "".join(f"{spelled(member.ctype)} {member.name}; " for member in ctype.members)
        return f"{ctype.name} {{ {fields}}}" if fields else ctype.name

    return ", ".join(f"{spelled(item.ctype)} {item.name}" for item in kernel.parameters)
