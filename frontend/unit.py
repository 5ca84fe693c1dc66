"""One source file as one kind of core sees it: preprocessed, with the CCE syntax that clang lacks rewritten."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from davsim.frontend import encodings, toolchain
from davsim.frontend.cache import built
from davsim.isa.davinci.header import intrinsic_header
from davsim.isa.errors import CompileError
from davsim.isa.files import read_bytes
from davsim.isa.fingerprint import digest

INCLUDE = Path(__file__).resolve().parent / "include"
ENTRY_VARIABLE = "__davsim_entry"
LANGUAGE_FLAGS = ("-std=gnu++17", "-fms-extensions", "-Wno-c++11-narrowing", "-Wno-register", "-ferror-limit=0")

_C220 = ("__CCE_AICORE__=220", "__NPU_ARCH__=2201")
_CORE_MACROS = {
    "unified": ("__CCE_AICORE__=100", "__NPU_ARCH__=1001", "__DAV_C100__"),
    "vector": (*_C220, "__DAV_VEC__", "__DAV_C220_VEC__"),
    "cube": (*_C220, "__DAV_CUBE__", "__DAV_C220_CUBE__"),
}
_ASCENDC_HEADER = "kernel_operator.h"
_REWRITES = (
    # Execution spaces. A macro cannot stand for them, since kernels spell them out.
    (re.compile(r"\[\s*(?:aicore|host\s*,\s*aicore|aicore\s*,\s*host)\s*\]|\[host\](?=\s+[A-Za-z_])"), " "),
    # String literals are in GM on the device, and in no address space here.
    (re.compile(r"__attribute__\(\(address_space\(1\)\)\)(?=\s*const\s+char\b)"), ""),
    (re.compile(r"const\s+__attribute__\(\(address_space\(1\)\)\)(?=\s*char\b)"), "const"),
    # PTO declares this again with a narrower result.
    (re.compile(r"^uint32_t get_block_idx\(\);", re.MULTILINE), ""),
)


@dataclass(frozen=True)
class Source:
    path: Path
    """Absolute."""
    include_dirs: tuple[Path, ...] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    instantiate: str = ""
    """A template kernel with its arguments, which the file itself may never instantiate."""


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
        if any(file.startswith(str(INCLUDE / "ascendc")) for file in self.files):
            return "ascendc"
        return "pto" if any(map(is_pto_header, self.files)) else "cce"


def is_pto_header(file: str) -> bool:
    return re.search(r"/pto/(common/|npu/|comm/|pto[-_]\w+\.hpp$)", file) is not None


def is_library(file: str) -> bool:
    return file.startswith((str(INCLUDE), str(toolchain.root()), str(_generated_headers()))) or is_pto_header(file)


@cache
def _generated_headers() -> Path:
    def write(folder: Path) -> None:
        (folder / "davsim").mkdir()
        (folder / "davsim" / "intrinsics.h").write_text(intrinsic_header())

    return built("headers", digest(intrinsic_header()), write)


def preprocess(source: Source, core: str, address_spaces: bool = True) -> Unit:
    """Ascend C never has address spaces; see the prelude."""
    address_spaces &= _ASCENDC_HEADER.encode() not in read_bytes(source.path)
    macros = [*_CORE_MACROS[core], "__CCE__", *(["DAVSIM_ADDRESS_SPACES"] * address_spaces)]
    arguments = [
        *LANGUAGE_FLAGS,
        *(f"-D{macro}" for macro in macros),
        *(f"-D{name}={value}" for name, value in source.defines.items()),
        *(f"-I{folder}" for folder in source.include_dirs),
        *(f"-I{folder}" for folder in (INCLUDE, INCLUDE / "ascendc", _generated_headers())),
        *toolchain.system_flags(cxx=True),
        *("-include", str(INCLUDE / "davsim" / "prelude.h")),
    ]
    try:
        text = encodings.preprocessed(["-xc++", *arguments, source.path], is_library)
    except CompileError as error:
        from davsim.frontend.diagnostics import explain

        raise explain(error) from None
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    if source.instantiate:
        text += f'\n# 1 "<entry>"\nextern "C" {{ auto* {ENTRY_VARIABLE} = &{source.instantiate}; }}\n'
    unit = Unit(source, core, address_spaces, text)
    return preprocess(source, core, False) if address_spaces and unit.language == "ascendc" else unit
