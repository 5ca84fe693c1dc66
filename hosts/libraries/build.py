"""From source files to a shared library. Only host code is compiled; the notes say where the kernels are."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from davsim.base.errors import CompileError
from davsim.base.files import cache_folder, read_bytes, replacing
from davsim.base.fingerprint import digest
from davsim.frontend.clang import toolchain
from davsim.frontend.clang.cache import code_digest
from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx import compiler
from davsim.hosts.cxx.build import device_libraries, link_arguments, sorted_inputs, with_kernels_named
from davsim.hosts.cxx.objects import HostUnit, InLibrary, compile_for_host
from davsim.hosts.cxx.stubs import LAUNCHER
from davsim.hosts.libraries import bindings, manifest, stand_ins
from davsim.hosts.op_api import entries
from davsim.hosts.op_api.catalog import Catalog
from davsim.hosts.op_api.folders import Settings, folders_in
from davsim.hosts.projects.cmake import kernel_options
from davsim.hosts.projects.keyed import with_options
from davsim.isa.model.machine import Machine


def build_library(
    sources: Sequence[Source],
    output: Path,
    machine: Machine,
    *,
    libraries: Sequence[str] = (),
    library_dirs: Sequence[Path] = (),
    projects: Sequence[Source] = (),
    core: str | None = None,
    auto_sync: bool | None = None,
) -> list[KernelInfo]:
    """`sources` may also be objects and libraries. Returns the kernels of those that are not."""
    catalog = catalog_of(projects, machine)
    compiled, linked = sorted_inputs(catalog.with_headers(sources))
    companions = device_libraries(source.path for source in compiled)
    extension = {"TORCH_EXTENSION_NAME": output.name.partition(".")[0]}

    def build(source: Source) -> HostUnit:
        source = replace(source, machine=machine, companions=companions, defines={**extension, **source.defines})
        options = kernel_options(source.path, machine.target.configuration_names(machine.name)[0])
        if options is None:
            return compile_file(source, core, auto_sync)
        return compile_file(with_options(source, options), core, options.auto_sync if auto_sync is None else auto_sync)

    units = compiler.in_parallel(build, compiled)
    kernels = [kernel for unit in units for kernel in unit.kernels]
    note = manifest.Library(
        tuple(str(source.path) for source in sources), tuple(map(manifest.Input.of, projects)), core, auto_sync
    )
    inputs = [*(unit.object_file for unit in units), *link_arguments(linked, libraries, library_dirs)]
    try:
        link_library(inputs, output, note, catalog)
    except compiler.UndefinedSymbolsError as error:
        raise with_kernels_named(error, [kernel.name for kernel in kernels]) from None
    return kernels


def catalog_of(projects: Sequence[Source], machine: Machine) -> Catalog:
    return Catalog([folder for item in projects for folder in folders_in(item, Settings(machine))])


def compile_file(
    source: Source, core: str | None, auto_sync: bool | None, flags: Sequence[str] = (), standard: int = 17
) -> HostUnit:
    """`flags` are for the preprocessor. A file that includes torch gets what that needs, and is not optimised."""
    content, generation = digest(read_bytes(source.path)), source.machine.target.name
    note = manifest.KernelFile(manifest.Input.of(source), content, generation, core, auto_sync)
    try:
        return _compile(source, note, (*flags, *bindings.python_flags()), standard, "-O1")
    except CompileError as error:
        header = bindings.missed_header(error, bindings.TORCH_HEADER)
        if header is None:
            raise
    flags = (*bindings.torch_flags(source.path, header), *flags, *bindings.python_flags())
    return _compile(source, note, flags, max(standard, bindings.TORCH_STANDARD), "-O0")


def _compile(source: Source, note: manifest.KernelFile, flags: tuple[str, ...], standard: int, level: str) -> HostUnit:
    def describe(number: int, kernels: list[KernelInfo]) -> str:
        lines = manifest.assembly(replace(note, number=number, kernels=tuple(kernels)))
        return "".join('module asm "{}"\n'.format(line.replace('"', r"\22")) for line in lines)

    identity = digest(note, manifest.version(), code_digest("hosts/libraries/manifest.py"))
    language = "-std=gnu17" if compiler.is_c(source.path) else f"-std=gnu++{standard}"
    library = InLibrary(flags, language, level, identity, describe)
    try:
        return compile_for_host(source, library=library)
    except CompileError as error:
        raise bindings.with_advice(error) from None


def link_library(
    inputs: Sequence[str | Path], output: Path, note: manifest.Library, catalog: Catalog, *, whole: bool = True
) -> compiler.UndefinedSymbolsError | None:
    """`inputs` are as for g++. A `whole` library may leave only Python's symbols undefined. Any other must only have
    the kernels that it launches by name, and what else it leaves undefined is returned."""
    with tempfile.TemporaryDirectory(dir=cache_folder("host"), prefix=".") as scratch:
        described, library = Path(scratch) / "note.o", Path(scratch) / output.name
        assembly = "\n".join([*manifest.assembly(note), '.section .note.GNU-stack,"",%progbits\n'])
        toolchain.clang(["-c", "-xassembler", "-", "-o", described], assembly)
        arguments = ["-shared", *inputs, described, stand_ins.runtime_object()]
        if catalog.folders:
            arguments.append(entries.forwarders(catalog.exports()))
        if compiler.has_libstdcxx():
            # A kernel must not be taken for a function of that name in another library.
            arguments.append("-Wl,-Bsymbolic-functions")
        missing = _undefined(arguments, library)
        if missing and any(map(bindings.is_torch_symbol, missing.symbols)) and (torch := bindings.torch_folder()):
            arguments += bindings.torch_libraries(torch)
            missing = _undefined(arguments, library)
        if missing:
            own = [symbol for symbol in missing.symbols if not bindings.is_python_symbol(symbol)]
            missing = compiler.UndefinedSymbolsError(missing.advice, own) if own else None
            if missing and (whole or any(symbol.startswith(LAUNCHER) for symbol in own)):
                raise missing
            compiler.link(arguments, library)
        with replacing(output) as temporary:
            shutil.copyfile(library, temporary)
            shutil.copymode(library, temporary)
    return missing


def _undefined(arguments: Sequence[str | Path], library: Path) -> compiler.UndefinedSymbolsError | None:
    """Links the library, unless a symbol is undefined."""
    try:
        compiler.link([*arguments, "-Wl,-z,defs"], library)
    except compiler.UndefinedSymbolsError as error:
        return error
    return None
