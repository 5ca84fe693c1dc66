"""From an operator's host files to a program that answers questions about them."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from davsim.base.errors import CompileError, Error
from davsim.frontend.clang import encodings
from davsim.frontend.source.library import is_library
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx import compiler
from davsim.hosts.cxx.generated import folder_with
from davsim.hosts.op_host import linking, salvage
from davsim.hosts.op_host.gaps import toolkit_gap
from davsim.hosts.op_host.sources import Sources
from davsim.hosts.projects.headers import HOST_FOLDERS, TEMPLATE_LIBRARY, Finder, host_folders
from davsim.hosts.projects.project import Project

_FLAGS = (
    *("-O0", "-Wno-non-pod-varargs", "-fno-strict-return", "-ftrivial-auto-var-init=zero"),
    # The driver uses these checks to name the line of a crash.
    *("-fsanitize=integer-divide-by-zero,null", "-fno-sanitize-ignorelist"),
    # The link drops the functions that nothing calls, with the names that they lack.
    *("-ffunction-sections", "-fdata-sections"),
)
_PRELUDE = HOST_FOLDERS[0] / "prelude.h"
MACROS = {"DAVSIM_OPERATOR_HOST": "1", "OPS_UTILS_LOG_SUB_MOD_NAME": '"OP_TILING"', "OPS_UTILS_LOG_PACKAGE_TYPE": '""'}
_FOR_LATER_CHIPS = re.compile(r"regbase|arch(?!22|32)\d+")
"""Such a file is better left out than half built, since it may register a strategy that is tried on any chip."""
_UNKNOWN = r"(?:unknown type name|undeclared identifier) '"
_ON_REQUEST = {
    "DAVSIM_GLOBAL_HALF": "half'",
    "DAVSIM_GLOBAL_LIMITS": r"(?:FLT|L?DBL)_\w+'",
    "DAVSIM_GLOBAL_TILINGS": r"(?:TCube|\w*SoftMax|\w+Norm\w*|Topk|\w*Pad|ConfusionTranspose)Tiling'",
}
"""Global names that only some of the toolkit's headers or releases bring in. A file gets them if it misses them, since
in other files they would clash with its own, with `matmul_tiling::half` or with `optiling::TCubeTiling`."""


@dataclass(frozen=True)
class HostBuild:
    executable: Path
    errors: Mapping[Path, Error]
    """Why each file of the operator's that was left out does not compile."""
    gaps: Mapping[Path, str]
    """The header or name that davsim lacks, for each file left out for that reason. These are often for other chips."""
    borrowed_errors: Mapping[Path, Error]
    """The same as `errors`, for files that its build does not list: the library's, other operators' and stale ones."""


@dataclass(frozen=True)
class HostObject:
    file: Path
    headers: frozenset[Path]


class HostBuilder:
    """`operator` is the one that is wanted, if the project has several and not all are."""

    def __init__(
        self, project: Project, include_dirs: Sequence[Path], defines: Mapping[str, str], operator: str | None
    ) -> None:
        self._project, self._sources, self._finder = project, Sources(project, operator), Finder(project, host=True)
        self._template_finder = Finder(project, host=True, declares_templates=True)
        self._folders = (*include_dirs, *project.host_include_dirs, *host_folders())
        self._macros = MACROS | project.build.host.defines | dict(defines)
        self._done: dict[Path, HostObject | Error] = {}

    def build(self, *, other_chips: bool = False) -> HostBuild:
        """Without `other_chips`, the functions in their folders stay undefined, as do those of operators that this one
        does not list. They are seldom called, and many."""
        self._add(self._sources.own)
        errors = self._errors(filter(self._project.is_built, self._sources.own))
        gaps = {path: gap for path, error in errors.items() if (gap := toolkit_gap(error, self._project))}
        salvaged = list(map(_written, salvage.declarations([*self._project.host_headers, *errors]) if errors else []))
        self._add([*salvaged, *self._sources.registering()])
        driver = driver_object()
        while True:
            objects = [made for made in (driver, *self._done.values()) if isinstance(made, HostObject)]
            files = [made.file for made in objects]
            missing = linking.undefined_in(files)
            headers = sorted({header for made in objects for header in made.headers})
            if not self._add(self._sources.defining(missing, headers, other_chips=other_chips)):
                borrowed = self._errors(path for path in self._done if path not in (*errors, *salvaged))
                return HostBuild(linking.program(files, missing), errors, gaps, borrowed)

    def _add(self, paths: Iterable[Path]) -> bool:
        fresh = [path for path in dict.fromkeys(paths) if path not in self._done]
        self._done.update(zip(fresh, compiler.in_parallel(self._attempt, fresh), strict=True))
        return bool(fresh)

    def _errors(self, paths: Iterable[Path]) -> dict[Path, Error]:
        return {path: made for path in paths if isinstance(made := self._done[path], Error)}

    def _attempt(self, path: Path) -> HostObject | Error:
        source, forced = Source(path, self._folders, self._macros), self._project.build.host.forced_headers
        try:
            return self._finder.retrying(source, partial(_compile_with_globals, forced=forced))
        except CompileError as error:
            if TEMPLATE_LIBRARY in str(error).partition("\n")[0] and not _FOR_LATER_CHIPS.search(path.stem):
                with suppress(CompileError):  # The file may only share headers with the code for later chips.
                    step = partial(_compile_with_globals, forced=forced, edit=salvage.without_template_kernels)
                    return self._template_finder.retrying(source, step)
            return error


def driver_object() -> HostObject:
    return compile_file(Source(Path(__file__).with_name("driver.cpp"), (), MACROS), ())


def _written(text: str) -> Path:
    name = "declarations.cpp"
    return folder_with({name: text}) / name


def _compile_with_globals(source: Source, forced: Sequence[Path], edit: Callable[[str], str] = str) -> HostObject:
    try:
        return compile_file(source, forced, edit)
    except CompileError as error:
        missed = {macro: "1" for macro, name in _ON_REQUEST.items() if re.search(_UNKNOWN + name, str(error))}
        if missed.keys() <= source.defines.keys():
            raise
    return _compile_with_globals(replace(source, defines={**source.defines, **missed}), forced, edit)


def compile_file(
    source: Source, forced: Sequence[Path], edit: Callable[[str], str] = str, *, prelude: Path = _PRELUDE
) -> HostObject:
    """`edit` changes the preprocessed text."""
    flags = [flag for header in (prelude, *forced) for flag in ("-include", str(header))]
    text = edit(compiler.preprocess(source, *flags))
    files = (os.path.normpath(file) for file in encodings.files_in(text) if file.startswith("/"))
    headers = frozenset(Path(file) for file in files if not is_library(file) and "/usr/" not in file)
    return HostObject(compiler.compile_object(source.path, text, *_FLAGS, precompile=True), headers)
