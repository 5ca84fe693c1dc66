"""`davsim build`."""

from pathlib import Path
from typing import Annotated

import typer

from davsim._cli import options, output
from davsim._cli.options import flag
from davsim.base.errors import ArgumentError, FileError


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
    core: Annotated[str | None, flag("--core", "vector|cube|mix", "The cores that every kernel runs on.")] = None,
    auto_sync: options.AutoSync = None,
) -> None:
    """Build host code and kernels into a library that a Python program loads.

    \b
    davsim build binding.cpp add_kernel.cpp -o libadd.so
    davsim build -- python setup.py build_ext --inplace
    """
    from davsim._cases.results.outcome import counted
    from davsim.hosts.kernels.kernel import make_source
    from davsim.hosts.libraries.build import build_library
    from davsim.hosts.libraries.toolkit.environment import run_in_toolkit
    from davsim.hosts.libraries.toolkit.settings import Settings
    from davsim.isa.targets import DEFAULT_CHIP, load_machine

    machine, macros = load_machine(chip or DEFAULT_CHIP), options.parse_defines(defines)
    machine.target.layout_name(core)
    synchronises = options.parse_auto_sync(auto_sync) if auto_sync else None
    for folder in (*(projects or ()), *(library_dirs or ()), *(include_dirs or ())):
        if not folder.is_dir():
            raise FileError(f"{folder}: no such folder")
    typed: list[str] = context.obj
    if "--" in typed:
        if not files or files != typed[typed.index("--") + 1 :] or library or libraries or library_dirs:
            raise ArgumentError(
                "give a command after the `--`; it alone names the sources, the libraries and the output"
            )
        settings = Settings(
            chip=str(Path(chip).resolve()) if chip and Path(chip).is_file() else machine.name,
            include_dirs=[str(folder.resolve()) for folder in include_dirs or ()],
            defines=macros,
            projects=[str(folder.resolve()) for folder in projects or ()],
            core=core,
            auto_sync=synchronises,
        )
        raise typer.Exit(run_in_toolkit(files, settings))

    if library is None:
        raise ArgumentError("name the library with -o, as in -o libadd.so")
    if not (files or projects):
        raise ArgumentError("name the source files, or operator projects with --op")
    paths = list(dict.fromkeys(Path(file).resolve() for file in files or ()))
    options.refuse_overwriting(dict.fromkeys(paths, "a file of the library"), [library])
    kernels = build_library(
        [make_source(path, include_dirs or (), macros) for path in paths],
        library,
        machine,
        libraries=libraries or (),
        library_dirs=[folder.resolve() for folder in library_dirs or ()],
        projects=[make_source(folder, include_dirs or (), macros) for folder in projects or ()],
        core=core,
        auto_sync=synchronises,
    )
    contents = [counted(len(kernels), "kernel")] if kernels or not projects else []
    contents += ["the operators' aclnn functions"] if projects else []
    output.say(f"davsim: built {library}, with {' and '.join(contents)}")
