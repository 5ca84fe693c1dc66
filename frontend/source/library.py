"""Tells the user's files from library code: davsim's headers, the compiler's, and those of each language."""

from functools import cache
from pathlib import Path

from davsim.base.files import cache_folder
from davsim.frontend.clang import toolchain
from davsim.frontend.language import installed

INCLUDE = Path(__file__).resolve().parents[1] / "include"
_OWN_FOLDERS = (INCLUDE, INCLUDE / "host")


def shipped_folders() -> tuple[Path, ...]:
    """The include folders of davsim and of its languages, in the order in which they are searched."""
    return (*_OWN_FOLDERS, *(folder for language in installed() for folder in language.include_dirs))


def is_shipped(file: str) -> bool:
    return file.startswith(_prefixes(shipped_folders()))


@cache
def _prefixes(folders: tuple[Path, ...]) -> tuple[str, ...]:
    return tuple(f"{folder}/" for folder in folders)


def is_library(file: str) -> bool:
    return file.startswith(_system_folders()) or is_shipped(file) or any(item.owns(file) for item in installed())


@cache
def _system_folders() -> tuple[str, ...]:
    return tuple(f"{folder}/" for folder in (toolchain.root(), cache_folder("headers"), "/usr/include"))
