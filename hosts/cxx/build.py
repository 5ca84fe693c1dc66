"""From the files of a host program to an executable, and to the device code behind each of its kernels."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from davsim.base.errors import CompileError, FileError, suggest
from davsim.base.files import read_text
from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.language import BuildRules, language_of
from davsim.frontend.module import UNDEFINED, Module
from davsim.frontend.program import DeviceCode, Program
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx import calls, compiler
from davsim.hosts.cxx.dialect import has_device_code
from davsim.hosts.cxx.objects import HostUnit, compile_for_host
from davsim.hosts.cxx.stubs import LAUNCHER
from davsim.isa.model.machine import Machine

_LINKED = re.compile(r"\.(?:o|a|so(?:\.\d+)*)$")
_SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".c", ".asc", ".cce")
RUNTIME_LIBRARIES = ("ascendcl", "acl_rt", "acl_rtc", "acl_op_executor", "nnopbase", "opapi", "runtime")
"""The toolkit's libraries whose calls davsim's runtime defines."""
STOOD_IN_FOR = (
    *RUNTIME_LIBRARIES,
    *("cust_opapi", "runtime_camodel", "c_sec", "tiling_api", "register", "platform", "ascendalog", "unified_dlog"),
    *("ascendc_runtime", "error_manager", "profapi", "msprofiler", "mmpa", "ascend_dump", "graph", "graph_base"),
    *("ge_common_base", "exe_graph", "metadef", "torch_npu"),
)
"""Libraries that a build script would name, and whose part davsim's runtime or its headers play."""
_SPLIT_WORKSPACE = "AscendC::SetSysWorkspaceForce(NAME); NAME = AscendC::GetUserWorkspace(NAME);"


@dataclass(eq=False)
class HostKernel:
    """A kernel that the host's build declares, and the device code in which to find its body."""

    info: KernelInfo
    code: DeviceCode
    auto_sync: bool | None = None
    notes: tuple[str, ...] = ()
    """For each of its launches."""
    _program: Program | None = field(default=None, repr=False)
    variants: dict[int | None, "HostKernel"] = field(default_factory=dict, repr=False)
    """The same kernel, by the tiling key that it was built for."""

    def program(self) -> Program:
        self._program = self._program or self.code.program(self._twin).with_auto_sync(self.auto_sync)
        return self._program

    def _twin(self, module: Module) -> KernelInfo:
        """The same kernel in the device's build."""
        same_name = [kernel for kernel in module.kernels if _plain(kernel.name) == _plain(self.info.name)]
        # The host and each kind of core may see their own definition, under `#if`.
        twins = [kernel for kernel in same_name if kernel.symbol == self.info.symbol]
        twins = twins or [kernel for kernel in same_name if kernel.frame == self.info.frame] or same_name
        if len(twins) != 1:
            file, line, *_ = self.info.frame
            raise CompileError(
                f"{file}:{line}: the device's build does not instantiate {self.info.name}; launch it, or instantiate "
                "it, outside any #if that hides it from the device"
            )
        return twins[0]


def _plain(name: str) -> str:
    """A kernel's name with its template arguments, without what differs between the host's build and the device's."""
    name = re.sub(r"__attribute__\(\(address_space\(\d\)\)\)|__(?:1|cxx11)::|\s", "", name)
    return name.replace("__bf16", "bfloat16_t")


@dataclass(frozen=True)
class HostProgram:
    executable: Path
    kernels: dict[tuple[int, int], HostKernel]
    """By the two numbers that a kernel tells when it is called."""
    has_kernels: bool
    """Also true for a template that nothing instantiates, which is not among `kernels`."""


def build_host_program(
    sources: Sequence[Source],
    libraries: Sequence[str],
    library_dirs: Sequence[Path],
    machine: Machine,
    core: str | None,
    folder: Path,
) -> HostProgram:
    """`sources` may also be objects and libraries. The executable goes in `folder`."""
    machine.target.layout_name(core)
    compiled, linked = sorted_inputs(sources)

    def build(source: Source) -> tuple[HostUnit, DeviceCode]:
        code = DeviceCode(source, machine, core)
        try:
            unit = compile_for_host(code.source)
        except CompileError:
            if has_device_code(read_text(source.path)):
                code.first_kind()  # Its errors are the fuller list, since the host's build skips device functions.
            raise
        if unit.kernels:
            companions = device_libraries(other.path for other in compiled if other is not source)
            code = built_device_code(replace(code.source, companions=companions), core, language_of(unit.files))
        return unit, code

    def watch(built: tuple[HostUnit, DeviceCode]) -> tuple[HostUnit, DeviceCode]:
        unit, code = built
        return built if unit.is_watched else (compile_for_host(code.source, watched=True), code)

    units = compiler.in_parallel(build, compiled)
    if any(unit.is_watched for unit, _ in units):
        units = compiler.in_parallel(watch, units)
    kernels = {(unit.number, i): HostKernel(info, code) for unit, code in units for i, info in enumerate(unit.kernels)}
    executable = folder / sources[0].path.stem
    objects = [*(unit.object_file for unit, _ in units), calls.runtime_object()]
    try:
        compiler.link([*objects, *link_arguments(linked, libraries, library_dirs)], executable)
    except compiler.UndefinedSymbolsError as error:
        raise with_kernels_named(error, [kernel.info.name for kernel in kernels.values()]) from None
    return HostProgram(executable, kernels, any(unit.has_kernels for unit, _ in units))


def is_source(path: Path) -> bool:
    return path.suffix.lower() in _SOURCE_SUFFIXES


def sorted_inputs(sources: Sequence[Source]) -> tuple[list[Source], list[Path]]:
    """The files to compile, and the objects and libraries."""
    for source in sources:
        if not source.path.is_file():
            problem = "is a folder; name its files" if source.path.is_dir() else "no such file"
            raise FileError(f"{source.path}: {problem}")
        if not is_source(source.path) and not _LINKED.search(source.path.name):
            raise FileError(f"{source.path}: not a source file ({' '.join(_SOURCE_SUFFIXES)}), an object or a library")
    linked = [source.path for source in sources if _LINKED.search(source.path.name)]
    return [source for source in sources if source.path not in linked], linked


def link_arguments(linked: Sequence[Path], libraries: Sequence[str], library_dirs: Sequence[Path]) -> list[str | Path]:
    """For the user's own objects and libraries, which are then also found at run time."""
    searched = dict.fromkeys([*library_dirs, *(path.parent for path in linked if ".so" in path.name)])
    return [
        *linked,
        *(flag for path in searched for flag in (f"-L{path}", "-Xlinker", "-rpath", "-Xlinker", str(path))),
        *(f"-l{name}" for name in libraries if name not in (*STOOD_IN_FOR, "stdc++")),
    ]


def with_kernels_named(error: compiler.UndefinedSymbolsError, known: Sequence[str]) -> CompileError:
    """Where a kernel is launched by name and no file defines it, that is said in place of the symbol."""
    found = (re.fullmatch(rf"(?:{LAUNCHER}|aclrtlaunch_)(\w+)", symbol) for symbol in error.symbols)
    lines = []
    for name in [launcher[1] for launcher in found if launcher]:
        advice = f"; {suggest(name, known)}" if known else ""
        lines.append(f"no file defines the kernel {name}; add the kernel's file{advice}")
    return CompileError("\n".join(lines)) if lines else error


def workspace_from_end(defines: Mapping[str, str]) -> int | None:
    """How many parameters follow a kernel's workspace, if its build has the vendor's generated entry split that into
    the system's part and the user's."""
    return int("HAVE_TILING" in defines) if "HAVE_WORKSPACE" in defines else None


def built_device_code(source: Source, core: str | None, language: BuildRules | None = None) -> DeviceCode:
    """Built for one kind of core, and with the source's companions only if it needs them."""
    if (position := workspace_from_end(source.defines)) is not None:
        split = _SPLIT_WORKSPACE.replace("NAME", f"{{{position}}}")
        source = replace(source, kernel_prologue=source.kernel_prologue + split)

    def attempt(tried: Source) -> DeviceCode:
        code = DeviceCode(tried, tried.machine, core)
        code.expected_language = language
        code.first_kind()
        return code

    try:
        return attempt(replace(source, companions=()))
    except CompileError as error:
        if UNDEFINED not in str(error) or not source.companions:
            raise
    return attempt(source)


def device_libraries(paths: Iterable[Path]) -> tuple[Path, ...]:
    """The files that have device functions and no kernel, which the vendor's compiler links under `-dc`."""
    texts = {path: read_text(path) for path in paths}
    return tuple(path for path, text in texts.items() if has_device_code(text) and "__global__" not in text)
