"""One source file as one kind of core sees it: preprocessed, with the CCE syntax that clang lacks rewritten."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from davsim.base.errors import CompileError
from davsim.base.files import read_bytes, read_text
from davsim.base.fingerprint import digest
from davsim.frontend.clang import encodings, toolchain
from davsim.frontend.clang.cache import built
from davsim.frontend.language import BuildRules, installed, language_of, likely_language
from davsim.frontend.source import syntax
from davsim.frontend.source.diagnostics import explain
from davsim.frontend.source.host_code import without_host_code
from davsim.frontend.source.intrinsics import header_folder
from davsim.frontend.source.library import INCLUDE, is_library, shipped_folders
from davsim.frontend.source.user_macros import Shield
from davsim.isa.model.machine import Machine
from davsim.isa.targets import load_machine

ENTRY_VARIABLE = "__davsim_entry"
LANGUAGE_FLAGS = (
    "-std=gnu++17",
    "-fms-extensions",
    "-Wno-c++11-narrowing",
    "-Wno-register",
    "-ferror-limit=0",
    "-Wno-missing-template-arg-list-after-template-kw",
)

_LAUNCH_HEADER = re.compile(r'["<](aclrtlaunch_\w+\.h)')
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
    kernel_prologue: str = ""
    """Statements that each kernel starts with. `{0}` is its last parameter, and `{1}` the one before."""
    host_names: str = ""
    """A pattern of the names from libraries that the device's build lacks. With one, that build skips host code."""
    shares_headers: bool = False
    """Whether many files start with the same includes, which are then worth precompiling."""
    machine: Machine = field(default_factory=load_machine, compare=False)
    """The chip whose intrinsics, macros and sizes the file sees."""


@dataclass(frozen=True)
class Unit:
    source: Source
    core: str
    language: BuildRules
    address_spaces: bool
    text: str
    files: frozenset[str]
    """The source, and all that it includes."""


def _supplied_header(name: str) -> Path | None:
    """The folder of a header that the vendor's build generates for each kernel, or that a language stands in for."""
    text = next(filter(None, (language.stand_in(name) for language in installed())), None)
    if launch := re.fullmatch(r"aclrtlaunch_(\w+)\.h", name):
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
    ours = [*shipped_folders(), header_folder(source.machine.target)]
    shield = Shield(source.path, source.defines, tuple(ours), is_library)
    # Each header that is missed costs another run, and a binding may launch many kernels.
    ours += filter(None, map(_supplied_header, dict.fromkeys(_LAUNCH_HEADER.findall(read_text(source.path)))))
    replaced = (name for language in installed() for f in source.include_dirs for name in language.replaced_headers(f))
    first = list(filter(None, map(_supplied_header, dict.fromkeys(replaced))))
    while True:
        arguments = [
            *flags,
            *(f"-D{name}={value}" for name, value in {**source.machine.constants, **source.defines}.items()),
            *(f"-I{folder}" for folder in (*first, *source.include_dirs, *ours)),
            *system_flags,
        ]
        try:
            return shield.preprocessed(partial(_run_preprocessor, [*arguments, source.path]))
        except CompileError as error:
            missing = _NOT_FOUND.search(str(error))
            supplied = _supplied_header(missing[1]) if missing else None
            if supplied is None or supplied in ours:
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


def preprocess(source: Source, core: str, address_spaces: bool = True, *, language: BuildRules | None = None) -> Unit:
    """`language` is the one to expect, whose forced headers are read. What the source includes has the last word."""
    expected = language or likely_language(read_bytes(source.path))
    text = _expanded_as(expected, source, core, address_spaces)
    files = _files_in(text)
    found = language_of(files)
    if _language_flags(found, source, core, address_spaces) != _language_flags(expected, source, core, address_spaces):
        text = _expanded_as(found, source, core, address_spaces)
        files = _files_in(text)
    address_spaces = address_spaces and found.address_spaces != "absent"
    text = syntax.for_device(text, address_spaces, found)
    if source.host_names:
        text = without_host_code(text, source.host_names, is_library)
    if source.kernel_prologue:
        text = syntax.with_prologue(text, source.kernel_prologue)
    if source.instantiate:
        text += f'\n# 1 "<entry>"\nextern "C" {{ auto* {ENTRY_VARIABLE} = &{source.instantiate}; }}\n'
    return Unit(source, core, found, address_spaces, text, files)


def _language_flags(language: BuildRules, source: Source, core: str, address_spaces: bool) -> list[str]:
    flags = cce_flags(source, core, address_spaces and language.address_spaces != "absent")
    for header in (*language.forced_headers, *source.companions):
        flags += ["-include", str(header)]
    return flags


def _expanded_as(language: BuildRules, source: Source, core: str, address_spaces: bool) -> str:
    # Host code in the same file may include the headers of any library that is installed.
    system_flags = [*toolchain.system_flags(cxx=True), *toolchain.installed_library_flags()]
    return expand(source, _language_flags(language, source, core, address_spaces), system_flags)


def _files_in(text: str) -> frozenset[str]:
    return frozenset(map(os.path.normpath, encodings.files_in(text)))
