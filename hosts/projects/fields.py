"""Tiling data as named values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from davsim.base.errors import ArgumentError, suggest
from davsim.frontend.c_types import CType, encode


def decode(data: bytes, ctype: CType) -> Any:
    data = data[: ctype.size_bytes].ljust(ctype.size_bytes, b"\0")
    if ctype.kind == "struct":
        return {name: decode(data[offset:], inner) for name, offset, inner in ctype.members}
    if ctype.kind == "array" and ctype.element:
        step = ctype.element.size_bytes
        return [decode(data[start : start + step], ctype.element) for start in range(0, len(data), step or 1)]
    number = np.frombuffer(data, ctype.dtype)[0]
    return float(str(number)) if ctype.kind in ("f", "bfloat") else number.item()


def patched(data: bytes, ctype: CType, fields: Mapping[str, Any], name: str) -> bytes:
    """With these fields changed, and the others as they were."""
    result, members = bytearray(data.ljust(ctype.size_bytes, b"\0")), {member.name: member for member in ctype.members}
    for key, value in fields.items():
        if key not in members:
            raise ArgumentError(f"{name}: {ctype.name} has no field {key!r}; {suggest(str(key), members)}")
        _, offset, inner = members[key]
        span = slice(offset, offset + inner.size_bytes)
        if inner.kind == "struct" and isinstance(value, Mapping):
            result[span] = patched(bytes(result[span]), inner, value, f"{name}.{key}")
        else:
            result[span] = encode(value, inner, f"{name}.{key}")
    return bytes(result)
