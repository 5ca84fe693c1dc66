"""From an operator's host files to a program that answers questions about them."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from davsim.base.errors import CompileError, Error
from davsim.base.files import read_text
from davsim.base.fingerprint import digest
from davsim.base.progress import announce
from davsim.frontend.clang import encodings, toolchain
from davsim.frontend.clang.cache import built, code_digest
from davsim.frontend.source import precompiled
from davsim.frontend.source.diagnostics import errors_in, explain
from davsim.frontend.source.unit import Source, expand, is_library
from davsim.hosts.cxx import compiler
from davsim.hosts.op_host import salvage
from davsim.hosts.op_host.gaps import toolkit_gap
from davsim.hosts.projects.headers import HOST_FOLDERS, Finder, host_folders
from davsim.hosts.projects.project import Project, companion

# Projects are written for GCC, which lets these pass.
_LENIENCY = ("c++11-narrowing", "non-pod-varargs", "register", "reserved-user-defined-literal", "enum-enum-conversion")
_LANGUAGE = ("-std=gnu++17", *(f"-Wno-{warning}" for warning in _LENIENCY), "-ferror-limit=0")
_CODE = (
    *("-xc++-cpp-output", *_LANGUAGE, "-O0", "-fsigned-char", "-ffp-contract=off", "-fno-strict-return"),
    *("-ftrivial-auto-var-init=zero", "-fsanitize=integer-divide-by-zero,null", "-fno-sanitize-ignorelist"),
    *("-ffunction-sections", "-fdata-sections"),
)
_MACROS = {"DAVSIM_OPERATOR_HOST": "1", "OPS_UTILS_LOG_SUB_MOD_NAME": '"OP_TILING"', "OPS_UTILS_LOG_PACKAGE_TYPE": '""'}
_OBJECT, _PROGRAM, _UNDEFINED = "host.o", "op_host", "undefined.txt"


@dataclass(frozen=True)
class HostBuild:
    executable: Path
    errors: Mapping[Path, Error]
    """By the files that were left out."""
    gaps: Mapping[Path, str]
    """For those of them that need what davsim lacks, what that is. They are often for other chips."""
    undefined: str
    """The linker's complaint, if the program names functions that it lacks."""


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
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            done.update(zip(fresh, pool.map(attempt, fresh), strict=True))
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
    return built("headers", digest(text), lambda folder: (folder / name).write_text(text, errors="replace")) / name


def _compile(source: Source) -> _Object:
    flags = ["-xc++", *_LANGUAGE, "-include", str(HOST_FOLDERS[0] / "prelude.h")]
    text = expand(source, flags, compiler.system_flags(cxx=True))

    def build(folder: Path) -> None:
        announce(f"compiling {source.path.name} for the host")
        headers, rest = precompiled.split_text(text, _CODE)
        while True:
            try:
                toolchain.clang([*_CODE, *headers, "-c", "-o", folder / _OBJECT, "-"], rest)
            except CompileError as error:
                before, rest = rest, _without_refused_zeros(rest, error)
                if rest == before:
                    raise explain(error) from None
            else:
                return

    folder = built("host", digest(text, _CODE, code_digest("frontend/source/precompiled.py")), build)
    files = (os.path.normpath(file) for file in encodings.files_in(text) if file.startswith("/"))
    return _Object(folder / _OBJECT, frozenset(file for file in files if not is_library(file) and "/usr/" not in file))


def _without_refused_zeros(text: str, error: CompileError) -> str:
    """GCC lets an array of variable length be initialised, and clang does not. Ours all start as zeros anyway."""
    for first, *_ in errors_in(str(error)):
        if first.message.startswith("variable-sized object may not be initialized"):
            line = "".join(read_text(first.file).split("\n")[first.line - 1 : first.line])
            for name in re.findall(r"(\w+)\s*\[", line):
                text = re.sub(rf"(\b{name} *\[[^;=]*\]) *=? *\{{ *0? *\}}", r"\1", text)
    return text


def _link(objects: list[Path]) -> Path:
    """The vendor builds the files into separate libraries, so two may define one name. A function that only other chips
    call may be missing."""

    def build(folder: Path) -> None:
        flags, undefined = ["-Wl,--gc-sections", "-Wl,--allow-multiple-definition"], ""
        try:
            compiler.link([*objects, *flags], folder / _PROGRAM)
        except CompileError as error:
            undefined = ", ".join(re.findall(r"^  (.*)", str(error), re.MULTILINE))
            if not undefined:
                raise
            compiler.link([*objects, *flags, "-Wl,--unresolved-symbols=ignore-all"], folder / _PROGRAM)
        (folder / _UNDEFINED).write_text(undefined)

    return built("host", digest([path.parent.name for path in objects], code_digest("hosts/cxx/compiler.py")), build)
