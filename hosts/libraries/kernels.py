"""From a library's note about a file to the device code of one of its kernels, as the file is now."""

from dataclasses import replace
from pathlib import Path

from davsim.base.errors import ArgumentError, CompileError, FileError
from davsim.base.files import read_bytes
from davsim.base.fingerprint import digest
from davsim.frontend.c_types import CType
from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.module import unmangled
from davsim.frontend.program import DeviceCode
from davsim.hosts.cxx.build import HostKernel, built_device_code
from davsim.hosts.cxx.generated import folder_with
from davsim.hosts.libraries import bindings
from davsim.hosts.libraries.manifest import KernelFile
from davsim.isa.model.machine import Machine


class LoadedFile:
    """A file with kernels, in a library that is loaded."""

    def __init__(self, note: KernelFile, library: str, machine: Machine) -> None:
        self._note, self._library, self._machine = note, library, machine
        self._path = Path(note.input.path)
        self._emptied: list[str] = []
        self._codes: dict[str, DeviceCode] = {}
        """By the template instance that each is for, if any."""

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
        code = self._device_code(info, core or note.core)
        kernel = HostKernel(info, code, note.auto_sync)
        if is_edited:
            library = Path(self._library).name
            kernel.notes = (
                f"{self._path.name} was edited after {library} was built: its kernels are new, its host code is not",
            )
            if not any(item.name == info.name for item in code.module(code.first_kind()).kernels):
                raise CompileError(f"{self._path} no longer defines {info.name}; build {self._library} again")
        now = kernel.program().main.kernel
        if not _takes_same_arguments(info, now):
            raise CompileError(
                f"{now.frame.file}:{now.frame.line}: the parameters of {info.name} have changed since {self._library} "
                f"was built; build it again\n  then: {_signature(info)}\n  now:  {_signature(now)}"
            )
        return kernel

    def _device_code(self, info: KernelInfo, core: str | None) -> DeviceCode:
        """A file that also binds its kernels to Python is built without its host code, and with its headers empty."""
        source = replace(self._note.input.source(), machine=self._machine)
        while True:
            tried = source
            if self._emptied:
                folders = (*source.include_dirs, folder_with(dict.fromkeys(self._emptied, "")))
                tried = replace(source, include_dirs=folders, host_names=bindings.NAMES, instantiate=_instance(info))
            try:
                if tried.instantiate not in self._codes:
                    self._codes[tried.instantiate] = built_device_code(tried, core)
                return self._codes[tried.instantiate]
            except CompileError as error:
                header = bindings.missed_header(error, bindings.HEADER)
                if header is None or header in self._emptied:
                    raise
                self._emptied.append(header)


def _instance(kernel: KernelInfo) -> str:
    """The full name of a template's instance, which only the host code asks for. Empty for any other kernel."""
    *scopes, _ = unmangled(kernel.symbol).split("::")
    named = [scope for scope in scopes if not scope.startswith("_GLOBAL__N")]
    return "::".join([*named, kernel.name]) if "<" in kernel.name else ""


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
