"""Device code that a host program compiles as it runs.

Its binary holds the source and the options, so a program may keep it in a file and load it in a later run.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from davsim.base.errors import ArgumentError, CompileError, NotModelledError, suggest
from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.module import Module
from davsim.frontend.program import DeviceCode, Program, build_program
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx.generated import folder_with
from davsim.hosts.projects.keyed import refuse_keyless
from davsim.isa.model.machine import Machine

_MAGIC = b"davsim device source 1\n"
_WITHOUT_EFFECT = re.compile(r"-(?:O.?|g\w*|w|W.*|fPIC|std=(?:c|gnu)\+\+1[147]|xasc)|--npu-arch=dav-2201")
_SOC = re.compile(r"--npu-soc=Ascend910(?:B|_93).*")
_AUTO_SYNC = {"--cce-auto-sync": True, "--cce-auto-sync=on": True, "--cce-auto-sync=off": False}


class UnsupportedError(NotModelledError):
    """Its message is only the name of what is not modelled."""


@dataclass
class Binary:
    name: str
    text: str
    headers: dict[str, str] = field(default_factory=dict)
    expressions: list[str] = field(default_factory=list)
    """Kernels that the program asked for by name, templates among them."""
    options: list[str] = field(default_factory=list)

    def to_bytes(self) -> bytes:
        return _MAGIC + json.dumps(asdict(self)).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Binary":
        if not data.startswith(_MAGIC):
            raise UnsupportedError("a binary that this version of davsim's aclrtcCompileProg did not make")
        try:
            found = cls(**json.loads(data[len(_MAGIC) :]))
            texts = [found.name, found.text, *found.headers.values(), *found.expressions, *found.options]
        except (ValueError, TypeError, AttributeError):
            texts = []
        if not texts or not all(isinstance(text, str) for text in texts):
            raise ArgumentError("the binary is damaged or cut short")
        return found

    def source(self) -> Source:
        main = re.sub(r"[^\w.-]", "_", Path(self.name).stem or "default_program") + ".asc"
        for name in self.headers:
            if not Path(name).parts or Path(name).is_absolute() or ".." in Path(name).parts:
                raise UnsupportedError(f"a header named {name!r}")
        folders, defines = _preprocessor_options(self.options)
        folder = folder_with({**self.headers, main: self.text}, is_library=False)
        return Source(folder / main, (folder, *folders), defines)

    @property
    def auto_sync(self) -> bool | None:
        return next((_AUTO_SYNC[option] for option in reversed(self.options) if option in _AUTO_SYNC), None)


def _preprocessor_options(options: Sequence[str]) -> tuple[list[Path], dict[str, str]]:
    folders, defines, remaining = [], {}, iter(options)
    for option in remaining:
        if option.startswith("-I"):
            folders.append(Path(option[2:].strip() or next(remaining, "")).resolve())
        elif option.startswith("-D"):
            name, equals, value = (option[2:].strip() or next(remaining, "")).partition("=")
            defines[name] = value if equals else "1"
        elif not (_WITHOUT_EFFECT.fullmatch(option) or _SOC.fullmatch(option) or option in _AUTO_SYNC):
            raise UnsupportedError(f"the option {option}")
    return folders, defines


class Kernels:
    """The kernels of a binary. Its source is compiled when this is made."""

    def __init__(self, binary: Binary, machine: Machine, core: str | None) -> None:
        source = binary.source()
        self.binary, self._code = binary, DeviceCode(source, machine, core)
        self.by_expression = {
            name: build_program(replace(source, instantiate=name), machine, name, core) for name in binary.expressions
        }
        if not binary.expressions:
            self._code.first_kind()

    def named(self, name: str) -> Program:
        """By its symbol, or by a name that only one kernel has."""
        program = self._find(name)
        refuse_keyless(program, self._code.source, "")
        return program

    def _find(self, name: str) -> Program:
        for program in self.by_expression.values():
            if program.main.kernel.symbol == name:
                return program
        kernels = self._code.module(self._code.first_kind()).kernels
        found = [k.symbol for k in kernels if k.symbol == name] or [k.symbol for k in kernels if k.name == name]
        if len(found) != 1:
            symbols = [kernel.symbol for kernel in (*kernels, *(p.main.kernel for p in self.by_expression.values()))]
            raise ArgumentError(f"no kernel is named {name}; {suggest(name, symbols) if symbols else 'there are none'}")
        return self._code.program(lambda module: _with_symbol(module, found[0]))


def _with_symbol(module: Module, symbol: str) -> KernelInfo:
    for kernel in module.kernels:
        if kernel.symbol == symbol:
            return kernel
    raise CompileError(f"{symbol} is not defined for every kind of core that runs it")
