"""The user's local variables start unset, in a form that the optimiser cannot fold.

Before optimisation, `mark_unset` turns the zeros that clang gives each variable into a copy from a constant of unknown
content, which also lists the variable's members. The optimiser splits such copies and drops the dead ones as it would
any. Afterwards `resolve_unset` makes the constants that are left zeros again, and numbers their members.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import NotModelledError
from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.text import NAME
from davsim.frontend.source.library import is_shipped
from davsim.isa.model.calls import LABEL_BITS

KNOWN_UNSET = re.compile(r" ; unset bits (\d+) origin (\d+)$")
"""Ends an instruction whose result `resolve_unset` knows to be unset."""

_FOLLOWED_BYTES = 256 << 10
"""Of one variable. A device's whole stack is an eighth of this."""
_REGION_BYTES = 64 << 20
"""The size of `__davsim_unset` in runtime/unset.h."""
_FIRST_NUMBER = 10**9
"""The constants of variables are numbered below this."""

_ZEROING = re.compile(
    rf"^ +#dbg_declare\(ptr %{NAME}, (?P<node>!\d+), .*\n(?:  %\d+ = mul .*\n)?"
    rf"(?P<zeros>  (?:store .*, ptr |call void @llvm\.memset[\w.]*\(ptr (?:align \d+ )?)(?P<address>%{NAME}), "
    r"(?:i8 0, i64 (?P<size>[^,]+),)?"
    r".*?(?P<location>, !dbg !\d+)?, !annotation !\d+\n)",
    re.MULTILINE,
)
_COPY = "@llvm.memcpy.p0.p0.i64"
_CONSTANT = re.compile(r"^@davsim\.unset\.(\d+) = .*!davsim\.members (!\d+)\n", re.MULTILINE)
_FIXED_LOAD = re.compile(
    r"= load (i8|i16|i32|i64|half|bfloat|float|double|ptr|ptr addrspace\(\d+\)), "
    r"ptr (?:getelementptr[a-z ]*\(i8, ptr )?@davsim\.unset\.(\d+)(?:, i64 (\d+)\))?, align .*"
)
_BYTES = {"i8": 1, "i16": 2, "half": 2, "bfloat": 2, "i32": 4, "float": 4}
"""The other types of a fixed load have 8."""
_RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")
_ALIASES = ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type")

Line = tuple[str, int]


class Variable(NamedTuple):
    """A variable, or a member of one."""

    name: str
    """Such as `plan.tiles[].rows`."""
    line: Line
    """The file and line that declare the variable."""
    member_line: Line | None


class _Part(NamedTuple):
    """Bits of an object that hold a value, as opposed to padding."""

    paths: tuple[str, ...]
    """From the object to the member. Bit fields that share a word have the paths of all."""
    first_bit: int
    bits: int
    repeats: tuple[tuple[int, int], ...] = ()
    """For each array of records that it lies in, the count and the stride in bytes."""
    line: Line | None = None


@dataclass
class Unset:
    """The variables of a module that may be read before they are set, laid end to end."""

    variables: list[Variable] = field(default_factory=list)
    bits: Array = field(default_factory=lambda: np.zeros(0, np.uint8))
    """For each byte, the bits that start unset."""
    origins: Array = field(default_factory=lambda: np.zeros(0, np.uint32))
    """For each byte, the origin (see `calls`) that names its variable."""

    def add(self, variable: Variable) -> int:
        """Returns its origin."""
        self.variables.append(variable)
        return len(self.variables) << LABEL_BITS


class _Types:
    def __init__(self, debug: DebugInfo) -> None:
        self._debug = debug
        self._parts: dict[str, list[_Part]] = {}

    def _resolved(self, node: str) -> str:
        while self._debug.fields(node).get("tag") in _ALIASES:
            node = self._debug.fields(node).get("baseType", "")
        return node

    def size_bytes(self, node: str) -> int:
        """Zero for an array whose length varies."""
        return int(self._debug.fields(self._resolved(node)).get("size", 0)) // 8

    def parts(self, node: str) -> list[_Part]:
        if node not in self._parts:
            self._parts[node] = list(self._find_parts(self._resolved(node)))
        return self._parts[node]

    def _find_parts(self, node: str) -> Iterator[_Part]:
        fields = self._debug.fields(node)
        if fields.get("tag") == "DW_TAG_array_type":
            yield from self._elements(fields["baseType"], self.size_bytes(node) or _FOLLOWED_BYTES)
        elif fields.get("tag") not in _RECORDS:
            yield _Part(("",), 0, 8 * self.size_bytes(node))
        elif not self._starts_as_zeros(node):
            yield from self._members(node)

    def _starts_as_zeros(self, record: str) -> bool:
        """The classes of our own headers may count on that. Their plain structs are the user's to fill."""
        fields = self._debug.fields(record)
        is_plain = fields["tag"] != "DW_TAG_class_type" and "DIFlagNonTrivial" not in fields.get("flags", "")
        return not is_plain and is_shipped(self._debug.declared_at(record).file)

    def _elements(self, element: str, size_bytes: int) -> Iterator[_Part]:
        stride = max(self.size_bytes(element), 1)
        count = min(size_bytes, _FOLLOWED_BYTES) // stride
        for part in self.parts(element):
            paths = tuple(f"[]{path}" for path in part.paths)
            if part.bits == 8 * stride:
                yield part._replace(paths=paths, bits=8 * stride * count)
            else:
                yield part._replace(paths=paths, repeats=((count, stride), *part.repeats))

    def _members(self, record: str) -> Iterator[_Part]:
        debug = self._debug
        nodes = debug.members(record)
        for node in nodes:
            fields, name, frame = debug.fields(node), debug.name(node), debug.declared_at(node)
            offset, line = int(fields.get("offset", 0)), None if frame.library or not name else frame[:2]
            if "BitField" not in fields.get("flags", ""):
                for part in self.parts(fields["baseType"]):
                    paths = tuple(f".{name}{path}" if name else path for path in part.paths)
                    yield part._replace(paths=paths, first_bit=offset + part.first_bit, line=part.line or line)
            elif name:
                sharers = (other for other in nodes if debug.fields(other).get("extraData") == fields["extraData"])
                yield _Part(tuple(f".{debug.name(other)}" for other in sharers), offset, int(fields["size"]), (), line)


def _pieces(parts: list[_Part], size_bytes: int) -> list[tuple[int, int]]:
    """The start and the size of each copy. Copied at once, a struct that fits a word would have one name."""
    starts = sorted({0, *(part.first_bit // 8 for part in parts if size_bytes <= 8 and len(part.paths) == 1)})
    return [(start, end - start) for start, end in pairwise([*starts, size_bytes])]


def _copy(zeroing: re.Match[str], number: int, start: int, length: int | str) -> str:
    target, source = f"%davsim.piece.{number}.{start}", f"getelementptr (i8, ptr @davsim.unset.{number}, i64 {start})"
    return (
        f"  {target} = getelementptr i8, ptr {zeroing['address']}, i64 {start}\n"
        f"  call void {_COPY}(ptr {target}, ptr {source}, i64 {length}, i1 false){zeroing['location'] or ''}\n"
    )


def _declaration(number: int, name: str, line: Line, size_bytes: int, parts: list[_Part]) -> str:
    quoted = json.dumps([name, line, size_bytes, parts]).replace("\\", "\\5C").replace('"', "\\22")
    constant = f"external constant [{size_bytes} x i8], align 64"
    return f'@davsim.unset.{number} = {constant}, !davsim.members !{{!"{quoted}"}}\n'


def unset_number(tag: int, name: str, line: Line, bits: int) -> tuple[str, str]:
    """The symbol and the declaration of a constant that holds an unset integer. Each has its own `tag`."""
    number = _FIRST_NUMBER + tag
    return f"@davsim.unset.{number}", _declaration(number, name, line, -(-bits // 8), [_Part(("",), 0, bits)])


def mark_unset(code: str, debug: DebugInfo) -> str:
    """`code` is a module without its metadata. Variables in library code keep their zeros."""
    types, declarations = _Types(debug), list[str]()

    def copy_instead(found: re.Match[str]) -> str:
        frame, kind = debug.declared_at(found["node"]), debug.fields(found["node"]).get("type", "")
        if frame.library or not types.parts(kind):
            return found[0]
        whole_bytes = types.size_bytes(kind)
        size_bytes, number = min(whole_bytes or _FOLLOWED_BYTES, _FOLLOWED_BYTES), len(declarations)
        declarations.append(_declaration(number, debug.name(found["node"]), frame[:2], size_bytes, types.parts(kind)))
        kept = found[0].removesuffix(found["zeros"]) if size_bytes == whole_bytes else found[0]
        if whole_bytes:
            return kept + "".join(_copy(found, number, *piece) for piece in _pieces(types.parts(kind), size_bytes))
        size, length = found["size"], f"%davsim.length.{number}"
        kept += f"  %davsim.fits.{number} = icmp ult i64 {size}, {size_bytes}\n"
        kept += f"  {length} = select i1 %davsim.fits.{number}, i64 {size}, i64 {size_bytes}\n"
        return kept + _copy(found, number, 0, length)

    code = _ZEROING.sub(copy_instead, code)
    if f"\ndeclare void {_COPY}(" not in code:
        declarations.append(f"declare void {_COPY}(ptr, ptr, i64, i1)\n")
    return f"{code}\n{''.join(declarations)}"


def resolve_unset(module: str, debug: DebugInfo) -> tuple[str, Unset]:
    """A load from a known place in a constant becomes a zero with KNOWN_UNSET. The runtime serves the other uses."""
    unset, nodes = Unset(), dict(_CONSTANT.findall(module))
    module = _CONSTANT.sub("", module)
    starts: dict[str, int] = {}
    for number in dict.fromkeys(re.findall(r"@davsim\.unset\.(\d+)", module)):
        starts[number] = len(unset.bits)
        _lay_out(unset, debug.text(nodes[number]))

    def known(found: re.Match[str]) -> str:
        start = starts[found[2]] + int(found[3] or 0)
        chosen = slice(start, start + _BYTES.get(found[1], 8))
        bits = int.from_bytes(unset.bits[chosen].tobytes(), "little")
        return f"= freeze {found[1]} zeroinitializer ; unset bits {bits} origin {_one_origin(unset, chosen)}"

    module = re.sub(
        r"@davsim\.unset\.(\d+)",
        lambda found: f"getelementptr (i8, ptr @__davsim_unset, i64 {starts[found[1]]})",
        _FIXED_LOAD.sub(known, module),
    )
    return module, unset


def _lay_out(unset: Unset, facts: str) -> None:
    name, (file, line), size_bytes, parts = json.loads(facts)
    size_bytes = -(-size_bytes // 64) * 64
    if len(unset.bits) + size_bytes > _REGION_BYTES:
        raise NotModelledError(
            f"{file}:{line}: more than {_REGION_BYTES >> 20} MiB of local variables are not modelled"
        )
    bits, origins = np.zeros(8 * size_bytes, np.uint8), np.zeros(size_bytes, np.uint32)
    for paths, first_bit, count, repeats, member_line in parts:
        chosen = first_bit + np.arange(count)
        for times, stride_bytes in repeats:
            chosen = np.add.outer(8 * stride_bytes * np.arange(times), chosen).ravel()
        chosen = chosen[chosen < len(bits)]
        names = " or ".join(name + path for path in paths)
        bits[chosen] = 1
        origins[chosen // 8] = unset.add(Variable(names, (file, line), tuple(member_line) if member_line else None))
    unset.bits = np.concatenate([unset.bits, np.packbits(bits, bitorder="little")])
    unset.origins = np.concatenate([unset.origins, origins])


def _one_origin(unset: Unset, chosen: slice) -> int:
    """The optimiser may load several members as one word."""
    origins = list(dict.fromkeys(filter(None, unset.origins[chosen].tolist())))
    if len(origins) < 2:
        return int(origins[0]) if origins else 0
    members = [unset.variables[(origin >> LABEL_BITS) - 1] for origin in origins]
    return unset.add(Variable(" or ".join(dict.fromkeys(item.name for item in members)), members[0].line, None))
