"""The names of files. The pytest plugin asks about every file, so this imports next to nothing."""

import re
import zlib
from pathlib import Path

_LONGEST_BYTES = 150


def is_case_file(name: str) -> bool:
    return name == "case.toml" or (name.endswith(".case.toml") and not name.startswith("."))


def file_name(label: str) -> str:
    """A name that any file system and CI service accepts. Labels that differ in more than separators keep apart."""
    name = re.sub(r"[^\w.=+-]+", "-", label).strip("-.")
    if len(name.encode()) > _LONGEST_BYTES or not name or re.search(r"[^\w.=+ ,-]", label):
        shortened = name.encode()[:_LONGEST_BYTES].decode(errors="ignore")
        return f"{shortened}-{zlib.crc32(label.encode(errors='replace')):08x}"
    return name


def metadata_files(kernel: str, graph: str) -> list[Path]:
    """Where the compiler's description of a launch may lie, nearest first."""
    files = (Path(kernel), Path(graph))
    stems = (*(file.stem for file in files), "kernel_meta")
    folders = [folder for file in files for folder in (file.parent, file.parent / "kernel_meta")]
    named = [folder / f"{stem}.json" for folder in folders for stem in stems]
    return list(dict.fromkeys([*named, *(path for folder in folders for path in sorted(folder.glob("*.json")))]))
