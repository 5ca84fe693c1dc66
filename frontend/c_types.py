"""The C types of a kernel's parameters, and how Python values become their bytes."""

import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from davsim.base.errors import ArgumentError, suggest
from davsim.isa.numerics.dtypes import bf16


class CType(NamedTuple):
    name: str
    kind: str
    """numpy's `f`, `i`, `u` or `b`; or `bfloat`, `pointer`, `array`, `struct`, `bytes`."""
    size_bytes: int
    element: "CType | None" = None
    members: "tuple[Member, ...]" = ()

    @property
    def dtype(self) -> np.dtype[Any] | None:
        """For a number."""
        if self.kind == "bfloat":
            return bf16.storage
        return np.dtype(f"{self.kind}{self.size_bytes}") if len(self.kind) == 1 and self.size_bytes <= 8 else None


class Member(NamedTuple):
    name: str
    offset: int
    ctype: CType


def encode(value: Any, ctype: CType, name: str) -> bytes:
    """`name` is what an error calls the value. A struct takes a mapping, a numpy structured value, or its bytes."""
    if ctype.kind in ("struct", "array") and isinstance(value, bytes | bytearray | memoryview):
        if len(bytes(value)) != ctype.size_bytes:
            raise ArgumentError(f"{name}: {ctype.name} has {ctype.size_bytes} bytes, not {len(bytes(value))}")
        return bytes(value)
    if ctype.kind == "struct":
        return _encode_struct(value, ctype, name)
    if ctype.kind == "array" and ctype.element:
        return _encode_array(value, ctype.element, ctype.size_bytes, name)
    return _encode_number(value, np.dtype(np.uint64) if ctype.dtype is None else ctype.dtype, ctype.name, name)


def _encode_struct(value: Any, ctype: CType, name: str) -> bytes:
    if isinstance(value, np.ndarray | np.void) and value.dtype.names and value.size == 1:
        value = {field: np.asarray(value).reshape(())[field] for field in value.dtype.names}
    elif isinstance(value, np.ndarray):
        return encode(value.tobytes(), ctype, name)
    if not isinstance(value, Mapping):
        raise ArgumentError(f"{name}: the struct {ctype.name} takes a dict or bytes, not {type(value).__name__}")
    members = {member.name: member for member in ctype.members}
    data = bytearray(ctype.size_bytes)
    for key, item in value.items():
        if key not in members:
            raise ArgumentError(f"{name}: {ctype.name} has no field {key!r}; {suggest(str(key), members)}")
        _, offset, inner = members[key]
        data[offset : offset + inner.size_bytes] = encode(item, inner, f"{name}.{key}")
    # Members of a union share their bytes, so one of them is enough.
    given = {members[key].offset for key in value}
    if missing := [member.name for member in ctype.members if member.offset not in given]:
        raise ArgumentError(
            f"{name}: no value for the field{'s' * (len(missing) > 1)} {', '.join(missing)} of {ctype.name}"
        )
    return bytes(data)


def _encode_array(value: Any, element: CType, size_bytes: int, name: str) -> bytes:
    """A short list leaves the rest zero."""
    if not isinstance(value, list | tuple | np.ndarray):
        raise ArgumentError(f"{name}: an array of {element.name} takes a list, not {type(value).__name__}")
    items = value if element.kind == "struct" else np.array(value, object).ravel()
    data = b"".join(encode(item, element, f"{name}[{i}]") for i, item in enumerate(items))
    if len(data) > size_bytes:
        raise ArgumentError(f"{name}: {len(items)} values for an array of {size_bytes // element.size_bytes}")
    return data.ljust(size_bytes, b"\0")


def _encode_number(value: Any, dtype: np.dtype[Any], type_name: str, name: str) -> bytes:
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.ndim == 0):
        value = value.item()
    if not isinstance(value, numbers.Real):
        what = "an array" if isinstance(value, np.ndarray) else repr(value)[:60]
        raise ArgumentError(f"{name}: the kernel takes a number ({type_name}), not {what}")
    if dtype.kind in "iub":
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        number: Any = value
        if not low <= number <= high or number != int(number):
            raise ArgumentError(f"{name}: {value} does not fit {type_name}, a whole number from {low} to {high}")
    with np.errstate(over="ignore"):
        return np.array(value, dtype).tobytes()
