"""Compiling and linking, as a compiler's command line asks."""

import os
import sys
from pathlib import Path

from davsim.base.errors import ArgumentError, NotModelledError
from davsim.base.files import cache_folder, read_bytes, write_atomically
from davsim.frontend.source.library import is_shipped
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx import compiler
from davsim.hosts.cxx.build import STOOD_IN_FOR, is_source, sorted_inputs, with_kernels_named
from davsim.hosts.cxx.objects import HostUnit
from davsim.hosts.libraries import bindings, manifest, stand_ins
from davsim.hosts.libraries.build import catalog_of, compile_file, link_library
from davsim.hosts.libraries.toolkit.arguments import Invocation
from davsim.hosts.libraries.toolkit.settings import Settings
from davsim.isa.model.machine import Machine
from davsim.isa.targets import load_machine

_SET_BY_DAVSIM = ("_GLIBCXX_USE_CXX11_ABI", "_FORTIFY_SOURCE")
"""The first follows torch, and the second needs an optimising build."""


def run(asked: Invocation, settings: Settings) -> None:
    machine = load_machine(settings.chip)
    given_folders = tuple(map(Path, settings.include_dirs))
    folders = (*given_folders, *filter(_is_projects_own, asked.include_dirs))
    defines = {name: value for name, value in asked.defines.items() if name not in _SET_BY_DAVSIM} | settings.defines
    paths = [path.resolve() for path in asked.inputs if is_source(path) or asked.only_compiles]
    projects = [Source(Path(folder), given_folders, settings.defines) for folder in settings.projects]
    catalog = catalog_of(projects, machine)
    sources, _ = sorted_inputs(
        catalog.with_headers([Source(path, folders, defines, machine=machine) for path in paths])
    )
    core = settings.core or _core(asked, machine)
    auto_sync = asked.auto_sync if settings.auto_sync is None else settings.auto_sync

    def build(source: Source) -> HostUnit:
        flags = [flag for header in asked.forced_headers for flag in ("-include", header)]
        unit = compile_file(source, core, auto_sync, flags, asked.standard)
        if unit.kernels and flags:
            raise NotModelledError(f"{source.path}: -include is not supported for a file with kernels")
        return unit

    units = dict(zip((source.path for source in sources), compiler.in_parallel(build, sources), strict=True))
    if asked.only_compiles:
        for path, unit in units.items():
            _write_object(asked, unit, asked.output or Path(f"{path.stem}.o"))
        return
    inputs = [
        units[item.resolve()].object_file if isinstance(item, Path) and item.resolve() in units else item
        for item in asked.for_linker
        if not _is_stood_in_for(item)
    ]
    note = manifest.Library(
        tuple(map(str, asked.inputs)), tuple(map(manifest.Input.of, projects)), settings.core, settings.auto_sync
    )
    output = asked.output or Path("a.out")
    try:
        undefined = link_library(inputs, output, note, catalog, whole=False)
    except compiler.UndefinedSymbolsError as error:
        raise with_kernels_named(error, []) from None
    if undefined:
        lines = [f"davsim: warning: {output} will load only where another library defines:", *undefined.listed]
        print("\n  ".join(lines), file=sys.stderr)


def program_arguments() -> list[str]:
    """What the system's compiler needs, to link objects that davsim compiled."""
    return ["-xnone", str(stand_ins.runtime_object()), f"-L{stand_ins.folder()}", "-ldl"]


def _is_projects_own(folder: Path) -> bool:
    """davsim brings the headers of the toolkit, of the system and of Python's packages for bindings by itself."""
    brought = [cache_folder("toolkits").resolve(), *bindings.header_folders()]
    is_brought = is_shipped(f"{folder}/") or folder == Path("/usr/include") or any(map(folder.is_relative_to, brought))
    return folder.is_dir() and not is_brought


def _is_stood_in_for(item: str | Path) -> bool:
    if isinstance(item, Path):
        return item.resolve().parent == stand_ins.folder().resolve()
    return item.startswith("-l") and item[2:] in STOOD_IN_FOR


def _core(asked: Invocation, machine: Machine) -> str | None:
    """The kinds of core whose macros name the architecture. A number, as in `dav-2201`, leaves them to each kernel."""
    if not asked.architecture:
        return asked.core
    number = asked.architecture.removeprefix("dav-")
    start = f"__NPU_ARCH__={number}" if number.isdigit() else f"__DAV_{number.upper().replace('-', '_')}_"
    kinds = [kind for kind, macros in machine.target.macros.items() if any(item.startswith(start) for item in macros)]
    if not kinds:
        raise ArgumentError(f"{asked.architecture} is not the architecture of the {machine.name}; see `davsim chips`")
    if number.isdigit() or len(machine.target.macros) == 1:
        return asked.core
    return asked.core or (kinds[0] if len(kinds) == 1 else "mix")


def _write_object(asked: Invocation, unit: HostUnit, output: Path) -> None:
    write_atomically(output, read_bytes(unit.object_file))
    if asked.lists_headers:
        files = sorted(os.path.normpath(file) for file in unit.files if Path(file).is_file())
        words = [file.replace("$", "$$").replace(" ", "\\ ").replace("#", "\\#") for file in files]
        rule = " \\\n ".join([f"{asked.make_target or output}:", *words])
        write_atomically(asked.header_list or output.with_suffix(".d"), f"{rule}\n")
