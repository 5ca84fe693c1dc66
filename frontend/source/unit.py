"""One source file as one kind of core sees it: preprocessed, with the CCE syntax that clang lacks rewritten."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path

from davsim.base.errors import CompileError
from davsim.base.files import cache_folder, read_bytes
from davsim.base.fingerprint import digest
from davsim.frontend.clang import encodings, toolchain
from davsim.frontend.clang.cache import built
from davsim.frontend.source import syntax
from davsim.frontend.source.intrinsics import header_folder
from davsim.frontend.source.user_macros import Shield
from davsim.isa.model.machine import Machine
from davsim.isa.targets import load_machine
from davsim.languages.ascendc import includes as ascendc_includes

INCLUDE = Path(__file__).resolve().parents[1] / "include"
ENTRY_VARIABLE = "__davsim_entry"
LANGUAGE_FLAGS = (
    "-std=gnu++17",
    "-fms-extensions",
    "-Wno-c++11-narrowing",
    "-Wno-register",
    "-ferror-limit=0",
    "-Wno-missing-template-arg-list-after-template-kw",
)

_INCLUDES_ASCENDC = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]kernel_operator\.h[">]', re.MULTILINE)
_NOT_FOUND = re.compile(r"'([\w/]+\.h)' file not found")


@dataclass(frozen=True)
class Source:
    path: Path
    """Absolute."""
    include_dirs: tuple[Path, ...] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    instantiate: str = ""
    """A template kernel with its arguments, which the file itself may never instantiate."""
    companions: tuple[Path, ...] = ()
    """Files that define device functions which this one calls. The device's build reads them first."""
    lone_type: str = ""
    """The kernel's type, if its tiling key gives it one that has no cross-core flags."""
    machine: Machine = field(default_factory=load_machine, compare=False)
    """The chip whose intrinsics, macros and sizes the file sees."""


@dataclass(frozen=True)
class Unit:
    source: Source
    core: str
    address_spaces: bool
    text: str

    @cached_property
    def files(self) -> frozenset[str]:
        return frozenset(map(os.path.normpath, encodings.files_in(self.text)))

    @cached_property
    def language(self) -> str:
        if any(file.startswith(str(ascendc_includes.KERNEL_API)) for file in self.files):
            return "ascendc"
        return "pto" if any(map(is_pto_header, self.files)) else "cce"


def is_pto_header(file: str) -> bool:
    return re.search(r"/pto/(common/|npu/|comm/|pto[-_]\w+\.hpp$)", file) is not None


def is_library(file: str) -> bool:
    return file.startswith(_library_folders()) or is_pto_header(file)


@cache
def _library_folders() -> tuple[str, ...]:
    return tuple(
        f"{folder}/"
        for folder in (INCLUDE, ascendc_includes.INCLUDE, toolchain.root(), cache_folder("headers"), "/usr/include")
    )


def _supplied_header(name: str) -> Path | None:
    """The folder of a header that the vendor's build generates for each kernel, or that its library has."""
    launch = re.fullmatch(r"aclrtlaunch_(\w+)\.h", name)
    text = ascendc_includes.stand_in(name)
    if launch:
        text = f"#pragma once\n#include <davsim/launch_by_name.h>\nDAVSIM_LAUNCH_BY_NAME({launch[1]})\n"
    if text is None:
        return None

    def write(folder: Path) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)

    return built("headers", digest(name, text), write)


def _run_preprocessor(arguments: Sequence[str | Path], more: Sequence[str]) -> str:
    return encodings.preprocessed([*more, *arguments], is_library)


def expand(source: Source, flags: Sequence[str], system_flags: Sequence[str]) -> str:
    """Runs the preprocessor, with the user's headers ahead of ours."""
    generated = header_folder(source.machine.target)
    ours = [
        INCLUDE,
        INCLUDE / "host",
        *(ascendc_includes.INCLUDE / name for name in ("", "ascendc", "op_host", "op_host_api")),
        generated,
    ]
    shield = Shield(source.path, source.defines, (INCLUDE, ascendc_includes.INCLUDE, generated), is_library)
    while True:
        arguments = [
            *flags,
            *(f"-D{name}={value}" for name, value in {**source.machine.constants, **source.defines}.items()),
            *(f"-I{folder}" for folder in (*source.include_dirs, *ours)),
            *system_flags,
        ]
        try:
            return shield.preprocessed(partial(_run_preprocessor, [*arguments, source.path]))
        except CompileError as error:
            missing = _NOT_FOUND.search(str(error))
            supplied = _supplied_header(missing[1]) if missing else None
            if supplied is None or supplied in ours:
                from davsim.frontend.source.diagnostics import explain

                raise explain(error) from None
            ours.append(supplied)


def cce_flags(source: Source, core: str | None, address_spaces: bool) -> list[str]:
    """With no core, those that the vendor's compiler has for the host."""
    target = source.machine.target
    macros = ["__CCE__"]
    if core is not None:
        macros += target.macros.get(target.layout_name(core) or core, ())
    if address_spaces:
        macros.append("DAVSIM_ADDRESS_SPACES")
    prelude = str(INCLUDE / "davsim" / "prelude.h")
    return ["-xc++", *LANGUAGE_FLAGS, *(f"-D{macro}" for macro in macros), "-include", prelude]


def preprocess(source: Source, core: str, address_spaces: bool = True, *, ascendc: bool = False) -> Unit:
    """Ascend C never has address spaces (see the prelude), and its header comes first so that it can be precompiled."""
    ascendc |= _INCLUDES_ASCENDC.search(read_bytes(source.path)) is not None
    address_spaces &= not ascendc
    flags = [
        *cce_flags(source, core, address_spaces),
        *("-include", str(ascendc_includes.KERNEL_API / "kernel_operator.h")) * ascendc,
    ]
    flags += [flag for path in source.companions for flag in ("-include", str(path))]
    # Host code in the same file may include the headers of any library that is installed.
    system_flags = [*toolchain.system_flags(cxx=True), *toolchain.installed_library_flags()]
    text = syntax.for_device(expand(source, flags, system_flags), address_spaces)
    if source.instantiate:
        text += f'\n# 1 "<entry>"\nextern "C" {{ auto* {ENTRY_VARIABLE} = &{source.instantiate}; }}\n'
    unit = Unit(source, core, address_spaces, text)
    return preprocess(source, core, ascendc=True) if not ascendc and unit.language == "ascendc" else unit
