"""One source file as the host sees it, compiled to an object."""

import pickle
import re
from dataclasses import dataclass
from pathlib import Path

from davsim.base.errors import CompileError
from davsim.base.files import read_text
from davsim.base.fingerprint import digest
from davsim.base.progress import announce
from davsim.frontend.clang import toolchain
from davsim.frontend.clang.cache import built, code_digest
from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.source import syntax
from davsim.frontend.source.diagnostics import explain
from davsim.frontend.source.unit import INCLUDE, LANGUAGE_FLAGS, Source, cce_flags, expand, preprocess
from davsim.hosts.cxx import compiler, dialect, stubs

_CODE_FLAGS = ("-fsigned-char", "-fno-strict-aliasing", "-ffp-contract=off")
_INGREDIENTS = ("hosts/cxx/*.py", "frontend/ir/*.py", "frontend/c_types.py")
_DEFINES_KERNEL = re.compile(r'"davsim\.kernel"[^;{]*\{')
_OBJECT, _KERNELS = "host.o", "kernels.pickle"


@dataclass(frozen=True)
class HostUnit:
    object_file: Path
    number: int
    kernels: list[KernelInfo]
    has_kernels: bool


def has_device_code(text: str) -> bool:
    return syntax.has_device_code(dialect.without_raw_strings(text))


def compile_for_host(source: Source) -> HostUnit:
    is_c = source.path.suffix == ".c"
    system_flags = compiler.system_flags(cxx=not is_c)
    if is_c:
        return _compile(source, expand(source, ["-xc"], system_flags), ["-xcpp-output"])
    if source.path.suffix not in (".asc", ".cce") and not has_device_code(read_text(source.path)):
        text = expand(source, ["-xc++", "-std=gnu++17"], system_flags)
        if not has_device_code(text) and str(INCLUDE / "ascendc") not in text:
            return _compile(source, text, ["-xc++-cpp-output", "-std=gnu++17", "-Wno-c++11-narrowing"])

    def compile_as(core: str | None, address_spaces: bool) -> HostUnit:
        text = expand(
            source, [*cce_flags(source, core, address_spaces), "-DDAVSIM_HOST", "-D__NPU_HOST__"], system_flags
        )
        return _compile(source, syntax.for_host(text, address_spaces), ["-xc++-cpp-output", *LANGUAGE_FLAGS])

    try:
        return compile_as(None, False)
    except CompileError as error:
        # Declarations outside device functions may need what only the device's build has.
        try:
            return compile_as("vector", preprocess(source, "vector").language == "pto")
        except CompileError:
            raise error from None


def _to_ir(flags: list[str], text: str) -> str:
    try:
        return toolchain.clang(flags, text)
    except CompileError as error:
        if (mended := dialect.with_arrays_zeroed(text, str(error))) == text:
            raise
        return toolchain.clang(flags, mended)


def _compile(source: Source, text: str, language: list[str]) -> HostUnit:
    text = dialect.with_true_lines(text)
    key = digest(text, language, code_digest(*_INGREDIENTS))
    number = int(key[:15], 16)

    def build(folder: Path) -> None:
        announce(f"compiling {source.path.name} for the host")
        detail = "-g" if "davsim.kernel" in text else "-gline-tables-only"
        to_ir = ["-O1", "-Xclang", "-disable-llvm-passes", "-fdebug-compilation-dir=/", "-S", "-emit-llvm", "-o-", "-"]
        try:
            module = _to_ir([*language, *_CODE_FLAGS, detail, *to_ir], text)
        except CompileError as error:
            raise explain(error) from None
        module, kernels = stubs.plant(module, number)
        # Without its version, the debug information is dropped, which halves the time.
        module = re.sub(r"^!llvm\.dbg\.cu = .*\n", "", module, flags=re.MULTILINE).replace("Debug Info Version", "-")
        toolchain.clang(["-xir", "-O1", "-c", "-o", folder / _OBJECT, "-"], module)
        (folder / _KERNELS).write_bytes(pickle.dumps(kernels))

    folder = built("host", key, build)
    kernels = pickle.loads((folder / _KERNELS).read_bytes())
    return HostUnit(folder / _OBJECT, number, kernels, bool(kernels) or _DEFINES_KERNEL.search(text) is not None)
