"""What an operator's CMake files say about its build. They are read, never run, so conditions count as true."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from davsim.base.files import read_text

_WORD = re.compile(r'"(?:\\.|[^"\\])*"|#.*|[()]|[^\s()"#]+')
_HOST_TARGET = re.compile(r"tiling|proto|op_?host|infer", re.IGNORECASE)
_KERNEL_OPTIONS = ("add_ops_compile_options", "add_kernel_sources", "npu_op_kernel_options")
_OTHER_CHIPS = re.compile(r"(?:ascend|kirin|mc)\d\w*", re.IGNORECASE)
_AUTO_SYNC = re.compile(r"(?:--cce-auto-sync=|AUTO_SYNC )(\w+)")


@dataclass
class Build:
    sources: list[Path] = field(default_factory=list)
    """The source files of the host code."""
    complete: bool = True
    """No source is hidden behind a variable or a function."""
    include_dirs: list[Path] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)
    """The folder names of other operators, whose host code this one calls."""
    host_defines: dict[str, str] = field(default_factory=dict)
    kernel_defines: dict[str, str] = field(default_factory=dict)
    auto_sync: bool | None = None


def build_file(folder: Path) -> Path:
    return folder / "CMakeLists.txt"


def _commands(folder: Path, variables: dict[str, str]) -> Iterator[tuple[str, list[str]]]:
    variables |= {"CMAKE_CURRENT_SOURCE_DIR": str(folder), "CMAKE_CURRENT_LIST_DIR": str(folder)}
    name, words, depth = "", list[str](), 0
    for word in _WORD.findall(read_text(build_file(folder)) if build_file(folder).is_file() else ""):
        depth += (word == "(") - (word == ")")
        if word == ")" and depth == 0:
            if name == "set" and words:
                variables[words[0]] = ";".join(words[1:])
            yield name, words
            words = []
        elif word[0] not in "#()" and depth:
            word = re.sub(r"\$\{(\w+)\}", lambda use: variables.get(use[1], use[0]), word.strip('"'))
            words += filter(None, word.split(";"))
        elif word[0] not in "#()":
            name = word.lower()


def read_build(root: Path, folders: list[Path], chip: str) -> Build:
    """`root` only lends its variables and the options of all kernels. `chip` is as in `AddConfig`."""
    build, variables = Build(), {"CMAKE_SOURCE_DIR": str(root), "PROJECT_SOURCE_DIR": str(root)}
    for folder in dict.fromkeys([root, *folders]):
        for name, words in _commands(folder, variables):
            paths = [folder / word for word in words if "$" not in word]
            for_host = bool(words) and _HOST_TARGET.search(words[0]) is not None
            if name in _KERNEL_OPTIONS:
                _add_options(build, words, folder, chip)
            elif name == "target_compile_definitions" and for_host:
                build.host_defines |= _defines(f"-D{word.removeprefix('-D')}" for word in words[2:])
            elif folder not in folders:
                continue
            elif name == "target_sources" and for_host:
                build.sources += filter(os.path.isfile, paths)
                build.complete &= not any("$" in word for word in words)
            elif re.fullmatch(r"add_\w*modules\w*|aux_source_directory", name):
                build.complete = False
                listed = words[words.index("DEPENDENCIES") + 1 :] if "DEPENDENCIES" in words else []
                build.dependencies += takewhile(str.islower, listed)
            elif name in ("target_include_directories", "include_directories"):
                build.include_dirs += filter(os.path.isdir, paths)
    return build


def _defines(flags: Iterable[str]) -> dict[str, str]:
    found = (re.fullmatch(r"-D(\w+)(?:=([^$]*))?", flag) for flag in flags)
    return {match[1]: "1" if match[2] is None else match[2].replace('\\"', '"') for match in found if match}


def _add_options(build: Build, words: list[str], folder: Path, chip: str) -> None:
    chips = [word.lower() for word in words if _OTHER_CHIPS.fullmatch(word)]
    if chips and chip not in chips:
        return
    flags = " ".join(words).split()
    build.kernel_defines |= _defines(flags)
    build.include_dirs += filter(os.path.isdir, (folder / flag[2:] for flag in flags if flag.startswith("-I")))
    for setting in _AUTO_SYNC.findall(" ".join(flags)):
        build.auto_sync = setting.lower() in ("on", "true")
