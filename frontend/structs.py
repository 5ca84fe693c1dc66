"""Tiling data: which of a kernel's structs a set of named values is meant for."""

from collections.abc import Collection, Iterator, Sequence

from davsim.base.errors import ArgumentError
from davsim.frontend.c_types import CType


def is_plain(ctype: CType) -> bool:
    """Whether it is numbers alone, as what a host hands a kernel is."""
    if ctype.kind == "struct":
        return bool(ctype.members) and all(is_plain(member.ctype) for member in ctype.members)
    return is_plain(ctype.element) if ctype.kind == "array" and ctype.element else ctype.dtype is not None


def _layout(ctype: CType) -> Iterator[object]:
    yield ctype.kind, ctype.size_bytes
    for name, offset, inner in ctype.members:
        yield name, offset, tuple(_layout(inner))


def struct_with(fields: Collection[str], structs: Sequence[CType], name: str) -> CType | None:
    """The struct that has these fields, or failing that the nearest. None if none has any of them."""

    def distance(struct: CType) -> tuple[int, int]:
        own = {member.name for member in struct.members}
        return len(set(fields) - own), len(own - set(fields))

    nearest = min(map(distance, structs), default=(len(fields), 0))
    if nearest[0] == len(fields):
        return None
    found = [struct for struct in structs if distance(struct) == nearest]
    found = [struct for struct in found if "tiling" in struct.name.lower()] or found
    if nearest == (0, 0) and len({tuple(_layout(struct)) for struct in found}) > 1:
        names = " and ".join(struct.name for struct in found)
        raise ArgumentError(f"{name}: {names} have these fields and lay them out differently; pass the bytes instead")
    return found[0]
