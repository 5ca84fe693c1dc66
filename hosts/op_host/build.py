"""From an operator's host files to a program that answers questions about them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from davsim.base.errors import CompileError, Error
from davsim.base.fingerprint import digest
from davsim.frontend.clang import encodings
from davsim.frontend.clang.cache import built, code_digest
from davsim.frontend.source.library import is_library
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx import compiler
from davsim.hosts.cxx.generated import folder_with
from davsim.hosts.op_host import salvage
from davsim.hosts.op_host.gaps import toolkit_gap
from davsim.hosts.projects.headers import HOST_FOLDERS, Finder, host_folders
from davsim.hosts.projects.project import Project, companion

_FLAGS = (
    *("-O0", "-Wno-non-pod-varargs", "-fno-strict-return", "-ftrivial-auto-var-init=zero"),
    # The driver uses these checks to name the line of a crash.
    *("-fsanitize=integer-divide-by-zero,null", "-fno-sanitize-ignorelist"),
    # The link drops the functions that nothing calls, with the names that they lack.
    *("-ffunction-sections", "-fdata-sections"),
)
_MACROS = {"DAVSIM_OPERATOR_HOST": "1", "OPS_UTILS_LOG_SUB_MOD_NAME": '"OP_TILING"', "OPS_UTILS_LOG_PACKAGE_TYPE": '""'}
_PROGRAM, _UNDEFINED = "op_host", "undefined.txt"


@dataclass(frozen=True)
class HostBuild:
    executable: Path
    errors: Mapping[Path, Error]
    """Why each file that was left out does not compile."""
    gaps: Mapping[Path, str]
    """The header or name that davsim lacks, for each file left out for that reason. These are often for other chips."""
    undefined: str
    """The functions that the program names and no file defines, with commas between."""


@dataclass(frozen=True)
class _Object:
    file: Path
    headers: frozenset[str]


def build_host(project: Project, include_dirs: Sequence[Path], defines: Mapping[str, str]) -> HostBuild:
    folders = (*include_dirs, *project.include_dirs, *host_folders())
    macros, finder = _MACROS | project.build.host_defines | dict(defines), Finder(project, host=True)
    done: dict[Path, _Object | Error] = {}

    def attempt(path: Path) -> _Object | Error:
        try:
            return finder.retrying(Source(path, folders, macros), _compile)
        except CompileError as error:
            return error

    def add(paths: Iterable[Path]) -> bool:
        fresh = [path for path in dict.fromkeys(paths) if path not in done]
        done.update(zip(fresh, compiler.in_parallel(attempt, fresh), strict=True))
        return bool(fresh)

    def objects() -> list[_Object]:
        return [made for made in done.values() if isinstance(made, _Object)]

    add(project.host_sources)
    errors = {path: made for path, made in done.items() if isinstance(made, Error)}
    gaps = {path: gap for path, error in errors.items() if (gap := toolkit_gap(error, project))}
    if errors:
        add(map(_written, salvage.declarations([*project.host_headers, *errors])))
    driver = _compile(Source(Path(__file__).with_name("driver.cpp"), (), _MACROS))
    while True:
        folder = _link([made.file for made in (driver, *objects())])
        undefined = (folder / _UNDEFINED).read_text()
        # Operators of one library share code. Its source is beside the header that they include, or another operator's.
        headers = sorted({header for made in objects() for header in made.headers})
        beside = filter(None, map(companion, map(Path, headers)))
        if not undefined or not (add(beside) or add(project.borrowed_sources)):
            return HostBuild(folder / _PROGRAM, errors, gaps, undefined)


def _written(text: str) -> Path:
    name = "declarations.cpp"
    return folder_with({name: text}) / name


def _compile(source: Source) -> _Object:
    text = compiler.preprocess(source, "-include", str(HOST_FOLDERS[0] / "prelude.h"))
    files = (os.path.normpath(file) for file in encodings.files_in(text) if file.startswith("/"))
    headers = frozenset(file for file in files if not is_library(file) and "/usr/" not in file)
    return _Object(compiler.compile_object(source.path, text, *_FLAGS, precompile=True), headers)


def _link(objects: list[Path]) -> Path:
    """The vendor builds the files into separate libraries, so two may define one name. A function that only other chips
    call may be missing."""

    def build(folder: Path) -> None:
        flags, undefined = ["-Wl,--gc-sections", "-Wl,--allow-multiple-definition"], ""
        try:
            compiler.link([*objects, *flags], folder / _PROGRAM)
        except compiler.UndefinedSymbolsError as error:
            undefined = ", ".join(error.listed)
            compiler.link([*objects, *flags, "-Wl,--unresolved-symbols=ignore-all"], folder / _PROGRAM)
        (folder / _UNDEFINED).write_text(undefined)

    return built("host", digest([path.parent.name for path in objects], code_digest("hosts/cxx/compiler.py")), build)
