"""The operators and aclnn functions of some projects, by name, and the headers that declare those functions."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from davsim.base.errors import ArgumentError, FileError
from davsim.base.files import read_text
from davsim.frontend.source.unit import Source
from davsim.hosts.cxx.generated import folder_with
from davsim.hosts.op_api import generated
from davsim.hosts.op_api.entries import FIRST_CALL, Kind, kind_of
from davsim.hosts.op_api.folders import Folder, library_of
from davsim.hosts.operators.operator import Operator
from davsim.hosts.projects.headers import include_line
from davsim.hosts.projects.project import SOURCE_SUFFIXES

_INNER = "aclnnInner"
"""The prefix of a generated function that a hand-written one wraps."""
_INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">\n]+)', re.MULTILINE)
_TEXTS = (*SOURCE_SUFFIXES, ".c", ".c++", ".cce")
_UTILITIES = '#pragma once\n#define ACLNN_API __attribute__((visibility("default")))\n'


@dataclass(frozen=True)
class Written:
    name: str
    folder: Folder

    @property
    def file(self) -> Path:
        return self.folder.written[self.name][0]

    @property
    def kinds(self) -> list[Kind]:
        return list(map(kind_of, self.folder.written[self.name][1]))


@dataclass(frozen=True)
class Generated:
    name: str
    folder: Folder
    operator_name: str
    version: int
    takes_arrays: bool = True

    @property
    def operator(self) -> Operator:
        return self.folder.operator(self.operator_name)

    @property
    def parameters(self) -> list[generated.Parameter]:
        return generated.parameters(self.operator._definition, self.version, arrays=self.takes_arrays)

    @property
    def kinds(self) -> list[Kind]:
        return [kind_of(parameter.c_type) for parameter in self.parameters]


Function = Written | Generated
"""A pair of calls. Its name is that of the second."""


def _generated(folder: Folder, *, takes_arrays: bool) -> Iterator[Generated]:
    for operator, versions in folder.versions.items():
        for version in sorted(versions):
            stem = f"{operator}V{version}" if version else operator
            for prefix in ("aclnn", _INNER):
                name = prefix + stem if takes_arrays else f"{prefix}{stem}Tensor"
                yield Generated(name, folder, operator, version, takes_arrays)


class Catalog:
    def __init__(self, folders: Sequence[Folder]) -> None:
        self.folders = folders
        self._libraries: dict[Path, Catalog] = {}

    @cached_property
    def _functions(self) -> dict[str, list[Function]]:
        """A hand-written function takes the place of a generated one of the same name."""
        found: dict[str, list[Function]] = {}
        ranks: list[list[Function]] = [
            [item for folder in self.folders for item in _generated(folder, takes_arrays=False)],
            [item for folder in self.folders for item in _generated(folder, takes_arrays=True)],
            [Written(name, folder) for folder in self.folders for name in folder.written],
        ]
        for rank in ranks:
            found |= {item.name: [] for item in rank}
            for item in rank:
                found[item.name].append(item)
        return found

    def exports(self) -> list[str]:
        """The names of the C functions that programs may call."""
        public = {name: items[0] for name, items in self._functions.items() if not name.startswith(_INNER)}
        seconds = [name for name, item in public.items() if isinstance(item, Written) or item.takes_arrays]
        return [*(name + FIRST_CALL for name in public), *seconds]

    def _library(self, near: Folder) -> "Catalog":
        root = near.project.root
        if root not in self._libraries:
            self._libraries[root] = Catalog(library_of(near))
        return self._libraries[root]

    def function(self, name: str, near: Folder | None = None) -> Function | None:
        """`near` is the project whose code asks. It may use the rest of its library, as if all were installed."""
        found = self._functions.get(name, [])
        if not found:
            return self._library(near).function(name) if near else None
        chosen = _chosen([item.folder for item in found], name, near)
        function = next(item for item in found if item.folder is chosen)
        return self._as_declared(function) if isinstance(function, Generated) and name in chosen.declared else function

    def _as_declared(self, function: Generated) -> Function:
        """Its project has a header for it, and no source. The header may be a copy of the generated one."""
        for other in self._library(function.folder).folders:
            if function.name in other.written:
                return Written(function.name, other)
        header, parameters = function.folder.declared[function.name]
        if list(map(kind_of, parameters)) != function.kinds:
            raise FileError(f"{header}: no source defines {function.name}, and the generated one has other parameters")
        return function

    def operator(self, name: str, near: Folder | None = None) -> Operator | None:
        found = [folder for folder in self.folders if name in folder.versions]
        if not found:
            return self._library(near).operator(name) if near else None
        return _chosen(found, name, near).operator(name)

    def api_sources_near(self, near: Folder) -> list[Path]:
        return [path for folder in (*self.folders, *self._library(near).folders) for path in folder.api_sources]

    def with_headers(self, sources: Sequence[Source]) -> list[Source]:
        """The same files, able to include the aclnn headers that they name. Generating one compiles its operator."""
        if not self.folders:
            return list(sources)
        files = {f"{folder}aclnn_util.h": _UTILITIES for folder in ("", "aclnnop/", "op_api/")}
        for name in sorted({name for source in sources for name in _missing_headers(source)}):
            is_ours = name.startswith(("aclnn_", "aclnnop/", f"{_INNER}_")) and name not in files
            if is_ours and (text := self._header(Path(name).name)):
                files[name] = text
        folder = folder_with(files)
        return [replace(source, include_dirs=(*source.include_dirs, folder)) for source in sources]

    def _header(self, name: str) -> str | None:
        for path in (place / name for folder in self.folders for place in folder.api_folders):
            if path.is_file():
                return f"{include_line(path)}\n"
        for item, *_ in self._functions.values():
            if isinstance(item, Generated) and item.takes_arrays:
                prefix = _INNER if item.name.startswith(_INNER) else "aclnn"
                if name in generated.header_names(prefix, item.name.removeprefix(prefix)):
                    return generated.header(item.name, item.operator._definition, item.version)
        return None


def _chosen(folders: Sequence[Folder], name: str, near: Folder | None) -> Folder:
    if near and near in folders:
        return near
    first, *others = dict.fromkeys(folders)
    if others:
        raise ArgumentError(f"{first.path} and {others[0].path} both define {name}; give only one of them")
    return first


def _missing_headers(source: Source) -> Iterator[str]:
    """What the file and its own headers include, and its folders do not hold."""
    seen, waiting = {source.path}, [source.path] if source.path.is_file() and source.path.suffix in _TEXTS else []
    while waiting:
        path = waiting.pop()
        for name in _INCLUDE.findall(read_text(path)):
            places = (Path(os.path.normpath(folder / name)) for folder in (path.parent, *source.include_dirs))
            found = next(filter(os.path.isfile, places), None)
            if found is None:
                yield name
            elif found not in seen:
                seen.add(found)
                waiting.append(found)
