"""What the CMake files of an operator, and of the library around it, say about its build."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from davsim.base.errors import FileError
from davsim.base.files import read_text
from davsim.hosts.projects.commands import Command, Scope, build_file
from davsim.languages.ascendc.includes import INSTALLED_COMMON

_HOST_TARGET = re.compile(r"tiling|proto|op_?host|infer", re.IGNORECASE)
_OTHER_LAYER = re.compile(r"opapi|aicpu|plugin|(?:^|_)(?:ut|u?tests?)(?:_|$)", re.IGNORECASE)
_KERNEL_OPTIONS = ("add_ops_compile_options", "add_kernel_sources", "npu_op_kernel_options")
_KERNEL_TARGETS = ("ascendc_library", "ascendc_fatbin_library")
_KERNEL_COMMON = re.compile(rf"/ DESTINATION \S*/{INSTALLED_COMMON}(?!\S)")
_CHIP = re.compile(r"(?:ascend|kirin|mc)\d\w*", re.IGNORECASE)
_AUTO_SYNC = re.compile(r"(?:--cce-auto-sync=|AUTO_SYNC )(\w+)")
_DEFINE = re.compile(r"-D(?!_GLIBCXX|_FORTIFY)(\w+)(?:=([^$]*))?")
"""Those left out set up the C++ library, which must be the same in all files of a program."""


@dataclass
class Options:
    """For the compiler, of host code or of kernels."""

    include_dirs: list[Path] = field(default_factory=list)
    defines: dict[str, str] = field(default_factory=dict)
    forced_headers: list[Path] = field(default_factory=list)
    auto_sync: bool | None = None

    def add_flags(self, words: Iterable[str], folder: Path) -> None:
        text = re.sub(r"(?<!\S)(-I|-include) ", r"\1", " ".join(words))
        for flag in text.split():
            if found := _DEFINE.fullmatch(flag):
                self.defines[found[1]] = "1" if found[2] is None else found[2].replace('\\"', '"')
            elif flag.startswith("-I") and (folder / flag[2:]).is_dir():
                self.include_dirs.append(folder / flag[2:])
            elif flag.startswith("-include") and (header := folder / flag.removeprefix("-include")).is_file():
                self.forced_headers = list(dict.fromkeys([*self.forced_headers, header]))
        for setting in _AUTO_SYNC.findall(text):
            self.auto_sync = setting.lower() in ("on", "true")

    def add(self, command: Command) -> None:
        """Takes what a command gives to a target or to a whole folder, whichever it is for."""
        if command.name.endswith("include_directories"):
            self.include_dirs += filter(Path.is_dir, command.paths())
        elif command.name.endswith("compile_definitions"):
            names = command.words if command.name.startswith("add_") else command.words[2:]
            self.add_flags((f"-D{name.removeprefix('-D')}" for name in names), command.folder)
        elif command.name.endswith(("compile_options", "add_definitions")):
            self.add_flags(command.words, command.folder)


@dataclass
class Build:
    sources: list[Path] = field(default_factory=list)
    """The source files of the host code."""
    complete: bool = True
    """No source is hidden behind a variable or a function."""
    patterns: list[str] = field(default_factory=list)
    """What the library's functions look for in an operator's folders, such as `*_tiling*.cpp`."""
    shared_sources: list[Path] = field(default_factory=list)
    """Those that the library builds for all its operators."""
    dependencies: list[str] = field(default_factory=list)
    """Other operators whose code this one uses: the names of their folders, or their paths in the library."""
    tiling_folder: str = ""
    """The name of the folders in `op_host` that are for this chip, whichever chip they are named after."""
    kernel_source: str = ""
    """The kernel's file, as a path in `op_kernel`."""
    host: Options = field(default_factory=Options)
    kernel: Options = field(default_factory=Options)
    files: list[Path] = field(default_factory=list)
    """The CMake files that were read."""


def project_roots(folder: Path) -> Iterator[Path]:
    """This folder and those above it whose CMakeLists.txt starts a project, the nearest first."""
    for candidate in (folder, *folder.parents):
        with suppress(FileError):
            if re.search(r"(?mi)^\s*project\s*\(", read_text(build_file(candidate))):
                yield candidate


def read_build(root: Path, folders: Sequence[Path], chip: str) -> Build:
    """`folders` are the operator's own, its top one first. `chip` is as in `AddConfig`."""
    build, scope = Build(), _scope(root, chip)
    library, above = Options(), {folders[0], *folders[0].parents}
    kernel_sources: dict[str, str] = {}
    for command in _commands(scope, folders):
        name, words, is_own = command.name, command.words, command.folder in folders and not command.in_function
        target = words[0] if words and name.startswith("target_") else None
        for_host = target is not None and _HOST_TARGET.search(target) and not _OTHER_LAYER.search(target)
        is_above = command.folder in above and not command.in_function
        if name in _KERNEL_OPTIONS:
            chips = [word.lower() for word in words if _CHIP.fullmatch(word)]
            if (is_own or is_above) and (not chips or chip in chips):
                build.kernel.add_flags(words, command.folder)
            if is_own and command.is_certain and name == "add_kernel_sources":
                kernel_sources |= dict.fromkeys(chips or ["any"], "".join(_values(words, "KERNEL_SRC")))
        elif name == "install" and words[:1] == ["DIRECTORY"] and _KERNEL_COMMON.search(" ".join(words)):
            build.kernel.include_dirs += filter(Path.is_dir, command.paths()[:1])
        elif name == "file" and command.in_function and words[:1] in (["GLOB"], ["GLOB_RECURSE"]):
            build.patterns += filter(None, map(_pattern, words[2:]))
        elif name.startswith("ascendc_"):
            continue
        elif name == "target_sources" and not is_own:
            build.shared_sources += filter(Path.is_file, command.paths())
        elif is_own and (for_host or target is None or name == "target_include_directories"):
            build.host.add(command)
            _add_sources(build, command, chip)
        elif (for_host or (is_above and target is None)) and (command.is_certain or "include" in name):
            library.add(command)  # A folder too many does no harm, but a macro may.
    build.kernel.include_dirs += build.host.include_dirs
    build.host.include_dirs += library.include_dirs
    build.host.defines = library.defines | build.host.defines
    build.host.forced_headers = list(dict.fromkeys([*library.forced_headers, *build.host.forced_headers]))
    build.kernel_source = kernel_sources.get(chip, kernel_sources.get("any", ""))
    build.files = scope.files
    return build


def _pattern(word: str) -> str | None:
    """The end of a path with wildcards, if that says more than the suffix of a source file."""
    *folders, name = re.sub(r"\$\{\w+\}", "*", word).split("/")
    if not name.endswith(".cpp"):
        return None
    if name != "*.cpp":
        return re.sub(r"\*+", "*", name)
    return f"{folders[-1]}/{name}" if folders and re.fullmatch(r"\w+", folders[-1]) else None


def _values(words: Sequence[str], keyword: str) -> list[str]:
    """The arguments that follow a keyword, up to the next one."""
    rest = words[words.index(keyword) + 1 :] if keyword in words else ()
    return list(takewhile(lambda word: not re.fullmatch(r"[A-Z_]+", word), rest))


def _add_sources(build: Build, command: Command, chip: str) -> None:
    name, words = command.name, command.words
    if name == "target_sources":
        build.sources += filter(Path.is_file, command.paths())
        build.complete &= not any("$" in word for word in words[1:])
    elif re.fullmatch(r"add_\w*modules\w*|aux_source_directory", name):
        build.complete = False
        build.dependencies += takewhile(str.islower, _values(words, "DEPENDENCIES"))
        units, folders = _values(words, "COMPUTE_UNIT"), _values(words, "TILING_DIR")
        if chip in units and len(units) == len(folders):
            build.tiling_folder = folders[units.index(chip)]
    elif name == "set" and words and re.fullmatch(r"\w+(?<!_apt)_depends", words[0]):
        build.dependencies += takewhile(str.islower, words[1:])


def kernel_options(kernel: Path, chip: str) -> Options | None:
    """Those of the `ascendc_library` that a kernel file is part of, if it is part of one."""
    for root in project_roots(kernel.parent):
        # Whoever names the file wants the part of the project that builds it, be that part on by default or not.
        for scope in (_scope(root, chip), _scope(root, chip, options_on=True)):
            commands = list(_commands(scope, [kernel.parent]))
            holders = (item.words[0] for item in commands if item.name in _KERNEL_TARGETS and kernel in item.paths())
            if target := next(holders, None):
                options = Options()
                for command in commands:
                    if command.name.startswith("ascendc_") and command.words[:1] == [target]:
                        options.add(command)
                return options
    return None


def _scope(root: Path, chip: str, *, options_on: bool = False) -> Scope:
    given = {"ASCEND_COMPUTE_UNIT": chip}
    if options_on:
        given |= dict.fromkeys(re.findall(r"(?mi)^\s*option\s*\(\s*(\w+)", read_text(build_file(root))), "ON")
    return Scope.of_project(root, given)


def _commands(scope: Scope, wanted: Sequence[Path], seen: set[Path] | None = None) -> Iterator[Command]:
    """Those of the folders on the way to the `wanted` ones, and of the shared folders that these add by name."""
    seen = {scope.folder} if seen is None else seen
    steps = (step for folder in wanted for step in (folder, *folder.parents))
    below = list(dict.fromkeys(step for step in steps if step.parent == scope.folder != step))
    for command in scope.commands():
        yield command
        if command.name == "add_subdirectory" and not command.in_function:
            below += [folder for folder in command.paths()[:1] if _is_shared(folder)]
    for folder in below:
        if folder not in seen:
            seen.add(folder)
            yield from _commands(scope.inside(folder), wanted, seen)


def _is_shared(folder: Path) -> bool:
    is_operator = any((place / "op_kernel").is_dir() for place in (folder, folder.parent))
    return not is_operator and not _OTHER_LAYER.search(folder.name)
