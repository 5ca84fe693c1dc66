"""Reads a module in MLIR's generic form, whose functions hold blocks of operations with no regions."""

import re
from dataclasses import dataclass, field

from davsim.base.errors import NotModelledError
from davsim.frontend.ir.text import split_list, unescape

Place = tuple[str, int]
"""A file and a line."""

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_OPERATION = re.compile(
    r"\s*(?:(?P<result>%[\w:]+) = )?(?P<name>\$\d+)\((?P<operands>[^)]*)\)(?:\[(?P<successors>[^]]*)\])?"
    r"(?P<attributes>.*?)(?: : \((?P<types>(?:(?! : \().)*)\) -> (?P<type>.*?) loc\((?P<location>.*)\)| \(\{)$"
)
_BLOCK = re.compile(r"\s*\^(?P<label>\w+)(?:\((?P<arguments>.*)\))?:")
_SIMPLE_TYPES = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "index": "i64", "ptr": "ptr"}
_MEMREF = re.compile(
    r"memref<(?P<shape>(?:[\d?]+x)*)(?P<element>\w+)"
    r"(?:, strided<\[(?P<strides>[^]]*)\](?:, offset: (?P<offset>[-\d?]+))?>)?(?:, (?P<space>\d+))?>"
)


@dataclass(frozen=True)
class Memref:
    """The type of a view of memory. None is a figure that is known only at run time."""

    element: str
    shape: tuple[int | None, ...]
    strides: tuple[int | None, ...] | None
    """None if the elements are packed in row order."""
    offset: int | None
    space: int

    @property
    def pointer(self) -> str:
        return f"ptr addrspace({self.space})" if self.space else "ptr"

    @property
    def descriptor(self) -> str:
        """The LLVM type that stands for it."""
        axes = f", [{len(self.shape)} x i64]" * 2 if self.shape else ""
        return f"{{ {self.pointer}, {self.pointer}, i64{axes} }}"


@dataclass
class Operation:
    name: str
    result: str
    operands: list[str]
    successors: list[str]
    attributes: dict[str, str]
    """Properties too. Each is MLIR's text, or a string's content."""
    types: list[str]
    """Of the operands."""
    type: str
    """Of the result."""
    places: tuple[Place, ...]
    """The call chain, innermost first. It may be empty."""


@dataclass
class Block:
    label: str
    arguments: list[tuple[str, str]]
    """Names and types."""
    operations: list[Operation] = field(default_factory=list)


@dataclass
class Definition:
    """A function or a global variable. A declaration has no blocks."""

    operation: Operation
    blocks: list[Block] = field(default_factory=list)

    @property
    def symbol(self) -> str:
        return self.operation.attributes["sym_name"]


def memref(kind: str) -> Memref:
    found = _MEMREF.fullmatch(kind)
    if found is None:
        raise NotModelledError(f"the type {kind}")
    strides = None if found["strides"] is None else tuple(map(_figure, split_list(found["strides"])))
    shape = tuple(map(_figure, found["shape"].split("x")[:-1]))
    return Memref(found["element"], shape, strides, _figure(found["offset"] or "0"), int(found["space"] or 0))


def _figure(text: str) -> int | None:
    return None if text == "?" else int(text)


def llvm_type(kind: str) -> str:
    kind = kind.removeprefix("!llvm.")
    if kind in _SIMPLE_TYPES:
        return _SIMPLE_TYPES[kind]
    if kind in ("()", "void"):
        return "void"
    if re.fullmatch(r"i\d+", kind):
        return kind
    if found := re.fullmatch(r"ptr<(\d+)>", kind):
        return f"ptr addrspace({found[1]})"
    if found := re.fullmatch(r"array<(\d+) x (.*)>", kind):
        return f"[{found[1]} x {llvm_type(found[2])}]"
    if found := re.fullmatch(r"struct<\((.*)\)>", kind):
        return f"{{ {', '.join(map(llvm_type, split_list(found[1])))} }}"
    return memref(kind).descriptor


def parse(text: str) -> list[Definition]:
    definitions: list[Definition] = []
    for line in map(_Line, text.splitlines()):
        indent = len(line.text) - len(line.text.lstrip())
        if indent == 0:  # The module's own first and last lines.
            continue
        if block := _BLOCK.match(line.text):
            definitions[-1].blocks.append(Block(block["label"], _arguments(block["arguments"] or "")))
        elif line.text.startswith("  })"):
            definitions[-1].operation.places = line.places(line.text.rpartition(" loc(")[2][:-1])
        elif indent == 2:
            definitions.append(Definition(line.operation()))
        else:
            blocks = definitions[-1].blocks
            if not blocks:  # The first block of a function with no arguments has no label.
                blocks.append(Block("bb0", []))
            blocks[-1].operations.append(_without_regions(line, definitions[-1]))
    return definitions


def _without_regions(line: "_Line", function: Definition) -> Operation:
    operation = line.operation()
    if line.text.endswith("({"):
        raise NotModelledError(f"the compiler's operation {operation.name} in {function.symbol} is not modelled")
    return operation


def _arguments(text: str) -> list[tuple[str, str]]:
    pairs = (item.partition(" loc(")[0].split(": ", 1) for item in split_list(text))
    return [(name, kind) for name, kind in pairs]


class _Line:
    """Strings may hold any punctuation, so in `text` each is replaced by `$` and its number."""

    def __init__(self, text: str) -> None:
        self._strings: list[str] = []
        self.text = _STRING.sub(self._set_aside, text)

    def _set_aside(self, found: re.Match[str]) -> str:
        self._strings.append(unescape(found[0]))
        return f"${len(self._strings) - 1}"

    def _string(self, text: str) -> str:
        return self._strings[int(text[1:])] if re.fullmatch(r"\$\d+", text) else text

    def operation(self) -> Operation:
        found = _OPERATION.match(self.text)
        if found is None:
            raise NotModelledError(f"this line of the compiler's module is not understood: {self.text.strip()}")
        return Operation(
            name=self._string(found["name"]),
            result=found["result"] or "",
            operands=split_list(found["operands"]),
            successors=[label.removeprefix("^") for label in split_list(found["successors"] or "")],
            attributes=self._attributes(found["attributes"]),
            types=split_list(found["types"] or ""),
            type=found["type"] or "",
            places=self.places(found["location"] or ""),
        )

    def _attributes(self, text: str) -> dict[str, str]:
        attributes = {}
        for start in re.finditer(r"(?:^ <|^ |> )\{", text):
            for item in split_list(text, start.end()):
                name, _, value = item.partition(" = ")
                symbol = value.startswith("@")
                attributes[self._string(name)] = self._string(value[1:] if symbol else value)
        return attributes

    def places(self, location: str) -> tuple[Place, ...]:
        """Of locations that were fused, the first that is known stands for all."""
        if found := re.fullmatch(r"(\$\d+):(\d+):\d+", location):
            return ((self._string(found[1]), int(found[2])),) if int(found[2]) else ()
        if location.startswith("callsite("):
            chain = split_list(location.replace(" at ", ", "), len("callsite("))
            return tuple(place for part in chain for place in self.places(part))
        if location.startswith("fused"):
            return next(filter(None, map(self.places, split_list(location, location.index("[") + 1))), ())
        named = re.fullmatch(r"\$\d+\((.*)\)", location)
        return self.places(named[1]) if named else ()
