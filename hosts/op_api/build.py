"""From a file of hand-written aclnn functions to a program that calls them.

The vendor links the op_api code of all operators into one library. Here another project's file is compiled only if it
defines a name that the link misses.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from davsim.base.errors import CompileError, Error
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx import compiler
from davsim.hosts.op_api import entries
from davsim.hosts.op_api.catalog import Catalog
from davsim.hosts.op_api.folders import Folder
from davsim.hosts.op_host import linking
from davsim.hosts.op_host.build import MACROS, HostObject, compile_file
from davsim.hosts.op_host.sources import Sources
from davsim.hosts.projects.headers import Finder, forwarding, host_folders
from davsim.hosts.projects.project import companion

_INCLUDE = Path(__file__).with_name("include")
_PRELUDE = _INCLUDE / "op_api_prelude.h"
_HELD = {
    "opdev/op_executor.h": """
        op_dfx op_def op_errno op_arg_def op_config op_cache object fast_vector small_vector shape_utils format_utils
        data_type_utils tensor_view_utils platform framework_op aicpu/aicpu_task aicpu/aicpu_kernel_launcher""",
    "runtime/context.h": "base runtime/base",
    "aclnn_kernels/layout.h": "cast contiguous pad reshape slice transdata transpose",
}
"""Our header that holds what each of these, in the same folder, does."""
_LEVEL0 = (
    *("abs", "add", "axpy", "broadcast_to", "div", "expand", "fill", "maximum", "minimum", "mul", "muls", "ones_like"),
    *("realdiv", "reduce_sum_op", "squeeze", "sub", "tensor_move", "unsqueeze", "zero_op"),
)
_C_FUNCTION = re.compile(r"acl|rt[A-Z]|Nnopbase|Hccl|Hcom")
_NOT_REAL = {"stub", "tests"}
"""Folders whose files define the toolkit's functions as ones that do nothing."""


@dataclass(frozen=True)
class ApiBuild:
    executable: Path
    errors: Mapping[Path, Error]
    """Of the files of other projects that seem to define something that is missing."""


def _own_folders() -> tuple[Path, ...]:
    held = {
        f"{Path(holder).parent}/{stem}.h": _INCLUDE / holder
        for holder, stems in _HELD.items()
        for stem in stems.split()
    }
    return _INCLUDE, forwarding(held)


class ApiBuilder:
    def __init__(self, folder: Folder, catalog: Catalog) -> None:
        self._folder, self._catalog, project = folder, catalog, folder.project
        self._finder, self._sources = Finder(project, host=True), Sources(project, None)
        level0 = {f"level0/{stem}.h": _INCLUDE / "aclnn_kernels" / "level0.h" for stem in _LEVEL0}
        self._base = replace(
            folder.source,
            include_dirs=(
                *folder.source.include_dirs,
                *_own_folders(),
                *folder.api_folders,
                *project.host_include_dirs,
                *host_folders(),
                forwarding({name: project.find_header(name) or ours for name, ours in level0.items()}),
            ),
            defines=MACROS | project.build.host.defines | dict(folder.source.defines),
        )
        self._done: dict[Path, HostObject | Error] = {}

    def build(self, file: Path) -> ApiBuild:
        """The project's level-0 files are always linked, since one may have the name of an operator of ours."""
        written = {name: path for name, (path, _) in self._folder.written.items()}
        paths = [file, *(path for path in self._folder.api_sources if path not in written.values())]
        self._add(paths)
        for made in map(self._done.get, paths):
            if isinstance(made, Error):
                raise made
        driver = Source(Path(__file__).with_name("driver.cpp"), (*_own_folders(), *host_folders()), MACROS)
        names = [name + end for name, path in written.items() if path == file for end in (entries.FIRST_CALL, "")]
        ours = [compile_file(driver, (), prelude=_PRELUDE).file, entries.callers(names)]
        while True:
            objects = [made for made in map(self._done.get, paths) if isinstance(made, HostObject)]
            files = [*(made.file for made in objects), *ours]
            missing = linking.undefined_in(files)
            fresh = [path for path in self._definers(missing, objects) if path not in paths]
            if not fresh:
                break
            self._add(fresh)
            paths += fresh
        calls = [symbol.mangled for symbol in missing if symbol.mangled.startswith("aclnn")]
        others = [
            symbol._replace(is_function=symbol.is_function or bool(_C_FUNCTION.match(symbol.mangled)))
            for symbol in missing
            if symbol.mangled not in calls
        ]
        errors = {path: made for path in paths if isinstance(made := self._done[path], Error)}
        return ApiBuild(linking.program([*files, entries.forwarders(calls)], others), errors)

    def _definers(self, missing: Sequence[linking.Symbol], objects: Sequence[HostObject]) -> list[Path]:
        """Another project's aclnn function runs in that project's own program."""
        headers = sorted({header for made in objects for header in made.headers})
        beside = (path for folder in dict.fromkeys(item.parent for item in headers) for path in folder.glob("*.cpp"))
        near = _real([*filter(None, map(companion, headers)), *sorted(beside)])
        found = []
        for symbol in missing:
            paths = list(self._sources.definers(symbol, self._folder.api_sources))
            if not paths and not symbol.mangled.startswith("aclnn"):
                paths = list(self._sources.definers(symbol, near))
                paths = paths or list(self._sources.definers(symbol, self._catalog.api_sources_near(self._folder)))
            found += paths
        return list(dict.fromkeys(found))

    def _add(self, paths: Iterable[Path]) -> None:
        fresh = [path for path in paths if path not in self._done]
        self._done.update(zip(fresh, compiler.in_parallel(self._attempt, fresh), strict=True))

    def _attempt(self, path: Path) -> HostObject | Error:
        try:
            (source,) = self._catalog.with_headers([replace(self._base, path=path)])
            return self._finder.retrying(source, partial(compile_file, forced=(), prelude=_PRELUDE))
        except CompileError as error:
            return error


def _real(paths: Iterable[Path]) -> list[Path]:
    return [path for path in dict.fromkeys(paths) if _NOT_REAL.isdisjoint(path.parts[-5:])]
