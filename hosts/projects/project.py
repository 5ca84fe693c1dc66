"""The files of an operator project: which are host code, which is the kernel, and where their headers are."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

from davsim.base.documents import read_json
from davsim.base.errors import FileError
from davsim.base.files import files_below, read_text
from davsim.frontend.source import tokens
from davsim.hosts.projects import cmake

SOURCE_SUFFIXES = (".cpp", ".cc", ".cxx", ".asc")
HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".inc", ".inl")
_NO_SOURCES = re.compile(r"examples?|tests?|build(?:_out)?|\..*")
_OTHER_LAYERS = re.compile(r"op_api|op_graph|framework")
_OTHER_CHIPS = re.compile(r"arch(?!22|32)\d+|ascend(?!910)\w+")
"""A2's folder was once called arch32."""
_CALLING_LAYER = re.compile(
    r"#\s*include\s*[<\"].*(?:opdev/(?:op_dfx|make_op_executor)|aclnn_\w+)\.h|\bOpExecute\w*Context\b"
)
_HOST_CODE = re.compile(r"\b(?:OP_ADD|IMPL_OP_\w+|TilingContext|InferShapeContext)\b")
SETS_TILING = re.compile(r"\.\s*(?:Set)?Tiling\s*\(")
_ESSENTIAL = (re.compile(r"\bOP_ADD\b"), SETS_TILING)
_SHARED_HEADERS = ("", "common/inc", "src/common/inc", "common/include", "src/utils/inc")
_SETTINGS_FILE = "scripts/kernel/binary_config/ascendc_config.json"


def code_of(path: Path) -> str:
    """The file's text without its comments."""
    return tokens.without_comments(read_text(path))


def files_under(
    folder: Path,
    suffixes: tuple[str, ...],
    skipped: Sequence[re.Pattern[str]] = (_NO_SOURCES, _OTHER_LAYERS, _OTHER_CHIPS),
) -> Iterator[Path]:
    paths = files_below(folder, lambda name: not any(pattern.fullmatch(name) for pattern in skipped))
    return (path for path in paths if path.name.endswith(suffixes))


def is_calling_layer(text: str) -> bool:
    """Whether a file launches operators, as the aclnn layer does, and has none of their host functions."""
    return _CALLING_LAYER.search(text) is not None and not _HOST_CODE.search(text)


def is_project(folder: Path) -> bool:
    return (folder / "op_kernel").is_dir()


def plain(name: str) -> str:
    """The same for an operator's name and for its kernel's, wherever the underscores went."""
    return name.replace("_", "").lower()


@dataclass(frozen=True)
class Project:
    folder: Path
    chip: str = "ascend910b"
    """The chip's name as `AddConfig` spells it."""

    def __post_init__(self) -> None:
        if not self.folder.is_dir():
            problem = "not a folder" if self.folder.exists() else "no such folder"
            raise FileError(f"{self.folder}: {problem}; name the one that holds op_host and op_kernel")

    @cached_property
    def root(self) -> Path:
        """The top folder of the library that the operator is part of, or else the operator's own."""
        sharing = (up for up in self.folder.parents if any((up / name).is_dir() for name in _SHARED_HEADERS[1:3]))
        return next(chain(cmake.project_roots(self.folder), sharing), self.folder)

    def _part(self, name: str) -> Path:
        return self.folder / name if is_project(self.folder) else self.folder

    @cached_property
    def _folders(self) -> list[Path]:
        return list(dict.fromkeys((self.folder, self._part("op_host"), self._part("op_kernel"))))

    @cached_property
    def build(self) -> cmake.Build:
        return cmake.read_build(self.root, self._folders, self.chip)

    def _with_own_folders(self, named: Sequence[Path]) -> tuple[Path, ...]:
        """The operator's own come before the library's."""
        own = [folder for folder in named if folder.is_relative_to(self.folder)]
        folders = (*self._folders[1:], *own, self.folder, *named, *(self.root / name for name in _SHARED_HEADERS))
        return tuple(dict.fromkeys(folder.resolve() for folder in folders if folder.is_dir()))

    @cached_property
    def host_include_dirs(self) -> tuple[Path, ...]:
        return self._with_own_folders(self.build.host.include_dirs)

    @cached_property
    def kernel_include_dirs(self) -> tuple[Path, ...]:
        return self._with_own_folders(self.build.kernel.include_dirs)

    @property
    def include_dirs(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys((*self.host_include_dirs, *self.kernel_include_dirs)))

    def is_for_other_chips(self, path: Path) -> bool:
        parts = set(Path(os.path.relpath(path.parent, self.root)).parts)
        if path.is_relative_to(self._part("op_host").resolve()):
            parts.discard(self.build.tiling_folder)
        return any(map(_OTHER_CHIPS.fullmatch, parts))

    def _host_files(self, suffixes: tuple[str, ...]) -> list[Path]:
        top, name = self._part("op_host"), self.build.tiling_folder
        folders = [top, *sorted(top.rglob(name))] if _OTHER_CHIPS.fullmatch(name) else [top]
        return [path for folder in folders for path in files_under(folder, suffixes)]

    @cached_property
    def host_sources(self) -> list[Path]:
        found = [path.resolve() for path in self.build.sources if not self.is_for_other_chips(path)]
        own = self._host_files(SOURCE_SUFFIXES)
        if not found or not self.build.complete:
            found += own
        for part in _ESSENTIAL:  # Some build files leave these to a target of the whole library.
            if not any(part.search(code_of(path)) for path in found):
                found += [path for path in own if part.search(code_of(path))]
        texts = {path: code_of(path) for path in found if path.suffix in SOURCE_SUFFIXES}
        return [
            path
            for path, text in texts.items()
            if _HOST_CODE.search(text) or (is_project(self.folder) and not is_calling_layer(text))
        ]

    def is_built(self, source: Path) -> bool:
        """False for a host file that the library's build neither lists nor looks for, as happens to stale ones."""
        build = self.build
        if build.complete or not build.patterns or source in map(Path.resolve, build.sources):
            return True
        return any(map(source.match, build.patterns))

    @cached_property
    def dependency_sources(self) -> list[Path]:
        """The host code of the operators that it depends on, and of those that they depend on, for any chip."""
        groups = (self.root, self.folder.parent, *sorted(self.root.glob("*/")))
        folders, waiting = [self.folder], list(self.build.dependencies)
        while waiting:
            name = waiting.pop(0)
            folder = next((group / name for group in groups if (group / name / "op_host").is_dir()), None)
            if folder and folder not in folders:
                folders.append(folder)
                waiting += cmake.read_build(self.root, [folder, folder / "op_host"], self.chip).dependencies
        return [path for folder in folders[1:] for path in _for_any_chip(folder / "op_host")]

    @cached_property
    def borrowed_sources(self) -> list[Path]:
        """Where the host code may find a function that its own files lack."""
        own = _for_any_chip(self._part("op_host"))
        found = [*filter(self.is_for_other_chips, own), *self.dependency_sources, *self.build.shared_sources]
        return [path for path in dict.fromkeys(found) if path.suffix in SOURCE_SUFFIXES]

    @cached_property
    def neighbour_sources(self) -> list[Path]:
        """The host code of the library's operators beside this one. A full build links it, listed or not."""
        if self.root == self.folder:
            return []
        parts = (part for part in sorted(self.folder.parent.glob("*/op_host")) if part.parent != self.folder)
        return [path for part in parts for path in files_under(part, SOURCE_SUFFIXES)]

    @cached_property
    def host_headers(self) -> list[Path]:
        return self._host_files(HEADER_SUFFIXES)

    @cached_property
    def kernel_sources(self) -> list[Path]:
        """Files that end in `_apt` are for later chips, unless the build names one for this chip."""
        named = self._part("op_kernel") / f"{self.build.kernel_source.removesuffix('.cpp')}.cpp"
        if named.is_file():
            return [named]
        found = list(files_under(self._part("op_kernel"), SOURCE_SUFFIXES))
        if not is_project(self.folder):
            found = [path for path in found if path.parent == self.folder and "__global__" in read_text(path)]
        if not found:
            raise FileError(
                f"{self.folder}: no kernel for A2 or A3 here; name a folder that holds op_host and op_kernel"
            )
        return sorted(found, key=lambda path: (path.stem.endswith("_apt"), len(path.parts)))

    def kernel_source(self, operator: str, stem: str = "") -> Path:
        """The file that best fits the operator. `stem` is the file name that its definition gives, if any."""

        def fit(path: Path) -> tuple[bool, ...]:
            text = code_of(path)
            defines = plain(operator) in map(plain, re.findall(r"\bvoid\s+(\w+)\s*\(", text))
            return path.stem == Path(stem).name, plain(path.stem) == plain(operator), defines, "__global__" in text

        return max(self.kernel_sources, key=fit)

    def auto_sync(self, operator: str) -> bool | None:
        """Whether the build asks the vendor's compiler for automatic synchronisation; None if it does not say."""
        if self.build.kernel.auto_sync is not None:
            return self.build.kernel.auto_sync
        entries = None
        with suppress(FileError):
            entries = read_json(self.root / _SETTINGS_FILE)
        for entry in entries if isinstance(entries, list) else ():
            if (
                isinstance(entry, dict)
                and entry.get("name") == operator
                and self.chip in entry.get("compute_units", ())
            ):
                setting = entry.get("auto_sync")
                setting = setting.get(self.chip) if isinstance(setting, dict) else setting
                return setting if isinstance(setting, bool) else None
        return None

    @cached_property
    def _headers_by_name(self) -> dict[str, list[Path]]:
        headers: dict[str, list[Path]] = {}
        for path in files_under(self.root, HEADER_SUFFIXES + SOURCE_SUFFIXES, [_NO_SOURCES]):
            headers.setdefault(path.name, []).append(path)
        return headers

    def find_header(self, name: str) -> Path | None:
        """Searches the library for a header that no include folder has. The vendor's build copies all kernels into
        sibling folders, without `op_kernel`, and kernels include one another's headers by those paths."""
        tail = "/" + re.sub(r"^(?:\.\.?/)+", "", name)
        found = [
            path
            for path in self._headers_by_name.get(Path(name).name, ())
            if str(path).endswith(tail) or str(path).replace("/op_kernel/", "/").endswith(tail)
        ]

        def fit(path: Path) -> tuple[bool, int]:
            return not self.is_for_other_chips(path), len(os.path.commonpath([path, self.folder]))

        return max(found, key=fit, default=None)

    def build_files(self) -> list[Path]:
        """The CMake files and settings that davsim reads."""
        return [*self.build.files, self.root / _SETTINGS_FILE]


def _for_any_chip(folder: Path) -> Iterator[Path]:
    return files_under(folder, SOURCE_SUFFIXES, (_NO_SOURCES, _OTHER_LAYERS))


def companion(header: Path) -> Path | None:
    """The source file that defines what a header declares."""
    return next(filter(Path.is_file, map(header.with_suffix, SOURCE_SUFFIXES)), None)
