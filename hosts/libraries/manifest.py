"""What a built library says of itself, as JSON in ELF notes: one for the library, and one for each file with kernels.

A file's note is part of its object, so it survives archives, other linkers and `strip`.
"""

import json
import struct
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from davsim.base.errors import FileError
from davsim.frontend.c_types import CType, Member
from davsim.frontend.ir.prepare import KernelInfo
from davsim.frontend.source.unit import Source
from davsim.isa.model.sites import Frame

_FORMAT = 2
"""Changes with the notes, and with what a library's code sends to Python."""
_OWNER = b"davsim\0"
_HEAD = struct.Struct("3I")


@dataclass(frozen=True)
class Input:
    """A source file or an operator project, with its options."""

    path: str
    include_dirs: tuple[str, ...]
    defines: Mapping[str, str]
    companions: tuple[str, ...] = ()

    @classmethod
    def of(cls, source: Source) -> "Input":
        folders, companions = tuple(map(str, source.include_dirs)), tuple(map(str, source.companions))
        return cls(str(source.path), folders, dict(source.defines), companions)

    def source(self) -> Source:
        folders, companions = tuple(map(Path, self.include_dirs)), tuple(map(Path, self.companions))
        return Source(Path(self.path), folders, self.defines, companions=companions)


@dataclass(frozen=True)
class KernelFile:
    input: Input
    content: str
    """The file's digest when it was built."""
    generation: str
    core: str | None
    auto_sync: bool | None
    number: int = 0
    """With its place in `kernels`, what a kernel tells when it is called."""
    kernels: tuple[KernelInfo, ...] = ()


@dataclass(frozen=True)
class Library:
    sources: tuple[str, ...]
    projects: tuple[Input, ...]
    """The operator projects of `--op`."""
    core: str | None
    auto_sync: bool | None


Note = KernelFile | Library


@cache
def version() -> str:
    try:
        return f"{metadata.version('davsim')} (format {_FORMAT})"
    except metadata.PackageNotFoundError:
        return f"not installed (format {_FORMAT})"


def assembly(note: Note) -> list[str]:
    """The lines that put the note in an object."""
    fields = {"version": version(), "kind": type(note).__name__, **asdict(note)}
    data = json.dumps(fields, default=sorted).encode()
    whole = _HEAD.pack(len(_OWNER), len(data), 1) + _OWNER.ljust(8, b"\0") + data.ljust(_padded(len(data)), b"\0")
    return ['.pushsection .note.davsim,"a",%note', ".p2align 2", f".byte {','.join(map(str, whole))}", ".popsection"]


def notes_in(segment: bytes, library: str) -> Iterator[Note]:
    """`segment` is one of the library's segments of notes."""
    at = 0
    while at + _HEAD.size <= len(segment):
        owner_size, size, _ = _HEAD.unpack_from(segment, at)
        owner, start = segment[at + _HEAD.size :][:owner_size], at + _HEAD.size + _padded(owner_size)
        at = start + _padded(size)
        if owner == _OWNER:
            yield _note(json.loads(segment[start : start + size]), library)


def _padded(size: int) -> int:
    return -(-size // 4) * 4


def _note(fields: dict[str, Any], library: str) -> Note:
    if (built_by := fields.pop("version")) != version():
        raise FileError(f"{library} was built by davsim {built_by}, and this is {version()}; build it again")
    if fields.pop("kind") == Library.__name__:
        return Library(
            tuple(fields["sources"]),
            tuple(Input(**item) for item in fields["projects"]),
            fields.get("core"),
            fields["auto_sync"],
        )
    fields.update(input=Input(**fields["input"]), kernels=tuple(map(_kernel, fields["kernels"])))
    return KernelFile(**fields)


def _kernel(fields: dict[str, Any]) -> KernelInfo:
    parameters, annotations = _members(fields["parameters"]), frozenset(fields["annotations"])
    return KernelInfo(fields["symbol"], fields["name"], Frame(*fields["frame"]), parameters, annotations)


def _members(items: list[Any]) -> tuple[Member, ...]:
    return tuple(Member(name, offset, _ctype(*ctype)) for name, offset, ctype in items)


def _ctype(name: str, kind: str, size_bytes: int, element: list[Any] | None, members: list[Any]) -> CType:
    return CType(name, kind, size_bytes, _ctype(*element) if element else None, _members(members))
