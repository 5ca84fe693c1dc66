"""One source file as the host sees it, compiled to an object."""

import pickle
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from davsim.base.errors import CompileError
from davsim.base.files import read_text
from davsim.base.fingerprint import digest
from davsim.frontend.clang.encodings import files_in
from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.language import installed
from davsim.frontend.source import syntax
from davsim.frontend.source.diagnostics import POINTER_MISMATCH
from davsim.frontend.source.library import is_shipped
from davsim.frontend.source.unit import LANGUAGE_FLAGS, Source, cce_flags, preprocess
from davsim.hosts.cxx import block_loads, compiler, stubs, watching
from davsim.hosts.cxx.dialect import has_device_code

_DEFINES_KERNEL = re.compile(r'"davsim\.kernel"[^;{]*\{')
_ASKS_FOR_DEVICE = re.compile(r"#\s*(?:el)?if.*(?:__CCE_AICORE__|__NPU_ARCH__|__DAV_)")
_HAS_HOST_CODE = re.compile(r"<<<|\bmain\s*\(")
_INGREDIENTS = (
    *(f"hosts/cxx/{name}.py" for name in ("objects", "block_loads", "stubs", "watching")),
    "frontend/ir/**/*.py",
    "frontend/c_types.py",
)
_KERNELS = "kernels.pickle"
_NOTE_LOADS = ("-Xclang", "-fsanitize-coverage-type=1", "-Xclang", "-fsanitize-coverage-trace-loads")
"""runtime.c has the functions that this has the code call."""


@dataclass(frozen=True)
class HostUnit:
    object_file: Path
    number: int
    """What its kernels tell when they are called, to set them apart from those of other files."""
    kernels: list[KernelInfo]
    has_kernels: bool
    is_watched: bool
    files: frozenset[str]
    """The source, and all that it includes."""


@dataclass(frozen=True)
class InLibrary:
    """For a file of a shared library. That runs inside Python's process, where its memory cannot be watched."""

    flags: tuple[str, ...]
    """For the preprocessor. The headers that they name with `-include` are precompiled."""
    standard: str
    level: str
    identity: str
    """Differs between any two builds of the file whose kernels may differ."""
    describe: Callable[[int, list[KernelInfo]], str]
    """Takes the unit's number and its kernels, and gives IR to add. What it says must follow from `identity`."""


def compile_for_host(source: Source, *, watched: bool = False, library: InLibrary | None = None) -> HostUnit:
    """Code that shares memory with the device is `watched` (see watching.py) without being asked."""
    more = (*library.flags, library.standard) if library else ()
    if compiler.is_c(source.path):
        return _compile(source, compiler.preprocess(source, *more), watched, library)
    if source.path.suffix not in (".asc", ".cce") and not has_device_code(read_text(source.path)):
        text = compiler.preprocess(source, *more)
        if not has_device_code(text) and not _includes_kernel_api(text):
            return _compile(source, text, watched, library)

    @cache
    def seen_as(core: str | None, address_spaces: bool) -> str:
        flags = [*cce_flags(source, core, address_spaces), "-DDAVSIM_HOST", "-D__NPU_HOST__", *more]
        return syntax.for_host(compiler.preprocess(source, *flags), address_spaces)

    def compile_as(core: str | None) -> HostUnit:
        address_spaces = core is not None and preprocess(source, core).language.address_spaces == "required"
        text = seen_as(core, address_spaces)
        try:
            return _compile(source, text, watched, library, *LANGUAGE_FLAGS)
        except CompileError as error:
            if not POINTER_MISMATCH.search(str(error)) or (converted := syntax.with_pointers_converted(text)) == text:
                raise
        return _compile(source, converted, watched, library, *LANGUAGE_FLAGS)

    def kernel_count(core: str | None) -> int:
        try:
            return seen_as(core, False).count(syntax.KERNEL_NOTE)
        except CompileError:
            return 0

    view = None
    if _ASKS_FOR_DEVICE.search(text := read_text(source.path)) and not _HAS_HOST_CODE.search(text):
        # The vendor's build makes a launcher for each kernel that the device's build has, whatever the host's has.
        view = max([None, *source.machine.target.macros], key=kernel_count)
    try:
        return compile_as(view)
    except CompileError as error:
        # Declarations outside device functions may need what only the device's build has.
        try:
            return compile_as("vector")
        except CompileError:
            raise error from None


def _includes_kernel_api(text: str) -> bool:
    """Whether it includes a header that a language ships for kernels, which needs the prelude."""
    return any(language.owns(file) for file in filter(is_shipped, files_in(text)) for language in installed())


def _plant_stubs(watched: bool, library: InLibrary | None, module: str, folder: Path) -> str:
    number = int(digest(module, library.identity if library else "")[:15], 16)
    module, kernels = stubs.plant(module, number)
    if library:
        module += library.describe(number, kernels) if kernels else ""
    else:
        if watched := watched or watching.shares_memory(module):
            module = watching.plant(module)
        module = block_loads.plant(module)
    (folder / _KERNELS).write_bytes(pickle.dumps((number, kernels, watched)))
    # Without its version, the debug information is dropped, which halves the time.
    return re.sub(r"^!llvm\.dbg\.cu = .*\n", "", module, flags=re.MULTILINE).replace("Debug Info Version", "-")


def _compile(source: Source, text: str, watched: bool, library: InLibrary | None, *flags: str) -> HostUnit:
    mentions_kernels = "davsim.kernel" in text
    flags += ("-g" if mentions_kernels else "-gline-tables-only",)
    passes = compiler.IrPass(partial(_plant_stubs, watched, library), _INGREDIENTS, _NOTE_LOADS, f"{watched}")
    if library:
        flags += (library.standard, "-fno-strict-return")
        passes = passes._replace(flags=(), key=library.identity if mentions_kernels else "", level=library.level)
    precompile = library is not None and "-include" in library.flags
    object_file = compiler.compile_object(source.path, text, *flags, precompile=precompile, ir_pass=passes)
    number, kernels, is_watched = pickle.loads(object_file.with_name(_KERNELS).read_bytes())
    has_kernels = bool(kernels) or _DEFINES_KERNEL.search(text) is not None
    return HostUnit(object_file, number, kernels, has_kernels, is_watched, files_in(text))
