"""Source files that davsim writes for a build."""

from collections.abc import Mapping
from pathlib import Path

from davsim.base.fingerprint import digest
from davsim.frontend.clang.cache import built


def folder_with(files: Mapping[str, str], *, is_library: bool = True) -> Path:
    """A folder in the cache that holds each text under its relative path. Reports pass over the lines of a library."""

    def write(folder: Path) -> None:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, errors="surrogateescape")

    return built("headers" if is_library else "host", digest(sorted(files.items())), write)
