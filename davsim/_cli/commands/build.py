"""`davsim build`."""

from pathlib import Path
from typing import Annotated

import typer

from davsim._cli import options, output
from davsim._cli.options import flag
from davsim.base.errors import ArgumentError


def command(
    context: typer.Context,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE... | -- COMMAND...", help="Sources, objects and libraries.")
    ] = None,
    library: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="The library to write.")
    ] = None,
    projects: Annotated[
        list[Path] | None,
        flag("--op", "DIR", "An operator project, or a folder of many, whose aclnn functions to add."),
    ] = None,
    chip: options.Chip = None,
    include_dirs: options.IncludeDirs = None,
    defines: options.Defines = None,
    libraries: options.Libraries = None,
    library_dirs: options.LibraryDirs = None,
    auto_sync: options.AutoSync = None,
) -> None:
    """Build host code and kernels into a library that a Python program loads.

    \b
    davsim build binding.cpp add_kernel.cpp -o libadd.so
    """
    from davsim._cases.results.outcome import counted
    from davsim.hosts.kernels.kernel import make_source
    from davsim.hosts.libraries.build import build_library
    from davsim.isa.targets import DEFAULT_CHIP, load_machine

    if library is None:
        raise ArgumentError("name the library with -o, as in -o libadd.so")
    if not (files or projects):
        raise ArgumentError("name the source files, or operator projects with --op")
    paths, macros = list(dict.fromkeys(Path(file).resolve() for file in files or ())), options.parse_defines(defines)
    options.refuse_overwriting(dict.fromkeys(paths, "a file of the library"), [library])
    kernels = build_library(
        [make_source(path, include_dirs or (), macros) for path in paths],
        library,
        load_machine(chip or DEFAULT_CHIP),
        libraries=libraries or (),
        library_dirs=[folder.resolve() for folder in library_dirs or ()],
        projects=[make_source(folder, include_dirs or (), macros) for folder in projects or ()],
        auto_sync=options.parse_auto_sync(auto_sync) if auto_sync else None,
    )
    output.say(f"davsim: built {library}, with {counted(len(kernels), 'kernel')}")
