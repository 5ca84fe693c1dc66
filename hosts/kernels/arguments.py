"""Checks a call's arguments against the kernel's parameters, and maps its arrays into global memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.frontend.c_types import CType, Member, encode
from davsim.golden.tensors import is_torch_tensor, view_of_torch
from davsim.hosts.kernels.arrays import role_of
from davsim.isa.numerics.dtypes import short_name
from davsim.sim.engine.memory import Allocation, GlobalMemory


@dataclass(frozen=True)
class Parameter:
    """One parameter of a kernel."""

    name: str
    kind: str
    """`pointer`, `scalar` or `struct`."""
    dtype: np.dtype[Any] | None
    """Of a scalar, or of what a pointer points to. None for a struct, and for a pointer that takes any array."""
    type_name: str
    """As the source has it."""


def describe(member: Member) -> Parameter:
    ctype = member.ctype
    if ctype.kind == "pointer" and ctype.element:
        is_bytes = ctype.element.size_bytes <= 1 and ctype.element.name not in ("int8_t", "bool")
        return Parameter(member.name, "pointer", None if is_bytes else ctype.element.dtype, ctype.name)
    return Parameter(member.name, "struct" if ctype.dtype is None else "scalar", ctype.dtype, ctype.name)


@dataclass
class _Pointee:
    position: int
    name: str
    data: Array
    role: str
    unwritable: str = ""
    """Why the kernel's writes cannot reach the caller's array, if they cannot."""

    @property
    def start(self) -> int:
        return int(self.data.ctypes.data)


@dataclass
class Bound:
    words: list[bytes]
    """The bytes of each argument."""
    _unwritable: list[tuple[Allocation, str]] = field(default_factory=list)

    def refuse_lost_writes(self) -> None:
        for allocation, reason in self._unwritable:
            if allocation.written:
                raise ArgumentError(f"{allocation.name}: the kernel writes to this array, which is {reason}")


def bind(kernel: str, members: Sequence[Member], values: Sequence[Any], memory: GlobalMemory) -> Bound:
    if len(values) != len(members):
        names = [member.name for member in members]
        missing = f"; missing {', '.join(names[len(values) :])}" if len(values) < len(names) else ""
        raise ArgumentError(f"{kernel}({', '.join(names)}) takes {len(names)} arguments, not {len(values)}{missing}")
    bound, pointees, count = Bound([]), [], len(members)
    members, values, lists = _with_lists_opened(members, values)
    for position, (member, value) in enumerate(zip(members, values, strict=True)):
        is_pointer = member.ctype.kind == "pointer"
        bound.words.append(bytes(8) if is_pointer else encode(value, member.ctype, member.name))
        if is_pointer and value is not None:
            pointees.append(_pointee(position, member, value))
    for group in _aliases(pointees):
        allocation = _map(group, memory)
        start = allocation.data.ctypes.data
        for pointee in group:
            bound.words[pointee.position] = (allocation.address + pointee.start - start).to_bytes(8, "little")
        bound._unwritable += [(allocation, item.unwritable) for item in group[:1] if allocation.read_only]
    for addresses, first in lists:
        addresses[:] = np.frombuffer(b"".join(bound.words[first : first + len(addresses)]), np.uint64)
    del bound.words[count:]
    return bound


def list_table(shapes: Sequence[tuple[int, ...]]) -> Array:
    """What `ListTensorDesc` reads. It ends with a word for the address of each tensor, which is left as zero."""
    words = [word for i, shape in enumerate(shapes) for word in (len(shape) | i << 32, *(shape or (1,)))]
    return np.array([8 * (1 + len(words)), *words, *[0] * len(shapes)], np.uint64)


def _with_lists_opened(
    members: Sequence[Member], values: Sequence[Any]
) -> tuple[list[Member], list[Any], list[tuple[Array, int]]]:
    """A list of arrays for a byte pointer becomes a table, as `ListTensorDesc` reads it, and its arrays become further
    arguments. Also gives the part of each table that their addresses go in, and the position of its first array."""
    opened, arguments, lists = list(members), list(values), []
    for position, (member, value) in enumerate(zip(members, values, strict=True)):
        is_list = isinstance(value, list | tuple) and all(
            isinstance(v, np.ndarray) or is_torch_tensor(v) for v in value
        )
        if is_list and member.ctype.kind == "pointer" and describe(member).dtype is None:
            table = list_table([tuple(item.shape) for item in value])
            arguments[position] = table
            lists.append((table[len(table) - len(value) :], len(arguments)))
            opened += [member._replace(name=f"{member.name}[{i}]") for i in range(len(value))]
            arguments += value
    return opened, arguments, lists


def _pointee(position: int, member: Member, value: Any) -> _Pointee:
    name, target = member.name, member.ctype.element or CType("void", "bytes", 0)
    if target.kind == "struct" and (
        isinstance(value, Mapping | np.void)
        or (isinstance(value, np.ndarray) and value.dtype.names and value.size == 1)
    ):
        value = encode(value, target, name)
    if isinstance(value, bytes | bytearray):
        return _Pointee(position, name, np.frombuffer(bytearray(value), np.uint8), "array")
    array = array_argument(value, name, member.ctype.name)
    _check_type(array, describe(member))
    role, unwritable = role_of(array), "" if array.flags.writeable else "read-only"
    if not array.flags.c_contiguous or not array.dtype.isnative:
        unwritable = "not contiguous" if array.dtype.isnative else "not in this machine's byte order"
        if role != "array":
            raise ArgumentError(f"{name}: an output has to be contiguous, and this view of one is not")
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    return _Pointee(position, name, array.reshape(-1).view(np.uint8), role, unwritable)


def array_argument(value: Any, name: str, type_name: str) -> Array:
    if isinstance(value, np.ndarray):
        array = np.asarray(value)
    elif is_torch_tensor(value):
        array = view_of_torch(value, name)
    else:
        raise ArgumentError(f"{name}: the kernel takes an array ({type_name}), not {type(value).__name__}")
    if array.dtype.hasobject or array.dtype.kind in "SUmM":
        raise ArgumentError(f"{name}: the kernel takes an array of numbers, not of {array.dtype}")
    return array


def _check_type(array: Array, parameter: Parameter) -> None:
    wanted, given = parameter.dtype, array.dtype.newbyteorder("=")
    if wanted is None or given == wanted or role_of(array) == "workspace":
        return
    # Kernels store booleans as bytes, and take 16-bit floats as their bits.
    if given.itemsize == wanted.itemsize and (given.kind == "b" or (wanted == np.uint16 and given.kind in "fV")):
        return
    raise ArgumentError(
        f"{parameter.name}: the kernel takes {parameter.type_name}, an array of {short_name(wanted)}, "
        f"and was given {short_name(given)}"
    )


def _aliases(pointees: list[_Pointee]) -> list[list[_Pointee]]:
    """Groups that share memory, in the order of the parameters, so that addresses do not depend on the host's."""
    groups: list[list[_Pointee]] = []
    end = 0
    for pointee in sorted(pointees, key=lambda item: item.start):
        if not groups or pointee.start >= end or not len(pointee.data):
            groups.append([])
        groups[-1].append(pointee)
        end = max(end, pointee.start + len(pointee.data))
    return sorted(groups, key=lambda group: min(item.position for item in group))


def _map(group: list[_Pointee], memory: GlobalMemory) -> Allocation:
    first = group[0]
    size_bytes = max(item.start + len(item.data) for item in group) - first.start
    data = np.lib.stride_tricks.as_strided(first.data, (size_bytes,), (1,)) if len(group) > 1 else first.data
    name = "/".join(item.name for item in sorted(group, key=lambda item: item.position))
    return memory.map(name, data, first.role, read_only=all(item.unwritable for item in group))
