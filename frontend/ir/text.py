"""Just enough of the syntax of LLVM IR."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

NAME = r'(?:[-\w.$]+|"[^"]*")'
LOCAL = re.compile(f"%{NAME}")
_DEFINITION = re.compile(rf"^(define [^\n]*?@({NAME})\([^\n]*)\n(.*?)^}}$", re.MULTILINE | re.DOTALL)
_INSTRUCTION = re.compile(rf"^  (?:(%{NAME}) = )?(?:(?:tail|notail|musttail) )?(\w+) ?(.*)", re.MULTILINE)
_LOCATION = re.compile(r"!dbg (!\d+)")
_PUNCTUATION = re.compile(r'"[^"]*"|[][(){}<>,]')
_ATTRIBUTES = re.compile(
    r"(?:(?:noundef|nonnull|zeroext|signext|inreg|noalias|nofree|readonly|readnone|writeonly|writable|returned|immarg"
    r"|dead_on_unwind|dead_on_return|align \d+|alignstack\(\d+\)|initializes\((?:\([^)]*\),? ?)*\)"
    r"|(?:byval|sret|captures|range|nofpclass|dereferenceable\w*)\((?:\"[^\"]*\"|[^)])*\))(?: |$))*"
)
_CALLEE = re.compile(rf"(?<!\w)([@%]{NAME})\(")
_CALL_FLAGS = re.compile(r"^(?:(?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc|\w+cc) )*")
_ATTACHMENT = re.compile(r",? ![\w.]+ !\d+")
_SIMPLE_TYPE = re.compile(rf"ptr addrspace\(\d+\)|%{NAME}|\w+")


@dataclass
class Function:
    name: str
    header: str
    body: str
    span: tuple[int, int]

    @property
    def parameters(self) -> list[str]:
        return split_list(self.header, self.header.index(f"@{self.name}(") + len(self.name) + 2)

    @property
    def location(self) -> str:
        return location_in(self.header)


class Instruction(NamedTuple):
    name: str
    """Of its result, or empty."""
    opcode: str
    rest: str
    """All that follows the opcode."""

    @property
    def operands(self) -> str:
        """`rest`, without the location and what follows that."""
        return self.rest.partition(", !dbg ")[0]

    @property
    def location(self) -> str:
        return location_in(self.rest)

    @property
    def callee(self) -> str:
        """Empty unless it calls a function by name."""
        found = _CALLEE.search(self.rest) if self.opcode == "call" else None
        return found[1][1:] if found and found[1].startswith("@") else ""

    @property
    def inputs(self) -> list[str]:
        """The local values that it uses. Labels and the names of types come too."""
        return LOCAL.findall(self.rest)


def instruction_in(line: str) -> Instruction:
    """Its fields are empty if the line holds none."""
    found = _INSTRUCTION.match(line)
    return Instruction(*found.groups("")) if found else Instruction("", "", "")


def instructions(text: str) -> list[Instruction]:
    return [Instruction(*groups) for groups in _INSTRUCTION.findall(text)]


def location_in(line: str) -> str:
    """The debug node of an instruction, a function's header or a variable; empty if it has none."""
    found = _LOCATION.search(line)
    return found[1] if found else ""


def reach(starts: Iterable[str], following: Callable[[str], Iterable[str]], stops: Collection[str] = ()) -> list[str]:
    """The starts and all that follows from them, in the order in which it is found. Nothing follows from `stops`."""
    found = dict.fromkeys(starts)
    pending = list(found)
    while pending:
        name = pending.pop()
        if name not in stops:
            fresh = dict.fromkeys(other for other in following(name) if other not in found)
            found |= fresh
            pending += fresh
    return list(found)


class Call(NamedTuple):
    returns: str
    callee: str
    """With its `@` or `%`."""
    arguments: list[str]


def call_in(rest: str) -> Call:
    """`rest` is what follows the word `call`."""
    found = _CALLEE.search(rest)
    if found is None:
        return Call("void", "", [])
    _, result = typed_value(f"void {_CALL_FLAGS.sub('', rest[: found.start()])}")
    return Call(typed_value(result)[0], found[1], split_list(rest, found.end()))


def without_attachments(text: str) -> str:
    return _ATTACHMENT.sub("", text)


def size_of(kind: str) -> str:
    """A constant operand with the size of a type in bytes."""
    return f"i64 ptrtoint (ptr getelementptr ({kind}, ptr null, i64 1) to i64)"


def functions(module: str) -> list[Function]:
    return [Function(found[2], found[1], found[3], found.span()) for found in _DEFINITION.finditer(module)]


def split_list(text: str, start: int = 0) -> list[str]:
    """The comma-separated items from `start` up to the bracket that closes the list, or the end."""
    items, depth, end = [], 0, len(text)
    for mark in _PUNCTUATION.finditer(text, start):
        depth += (mark[0] in "[({<") - (mark[0] in "])}>")
        if depth < 0:
            end = mark.start()
            break
        if depth == 0 and mark[0] == ",":
            items.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*items, text[start:end].strip()] if text[start:end].strip() else items


def typed_value(item: str) -> tuple[str, str]:
    """The type and the value of an operand, without the attributes between them."""
    if simple := _SIMPLE_TYPE.match(item):
        end = simple.end()
    else:
        depth = end = 0
        for mark in _PUNCTUATION.finditer(item):
            depth, end = depth + (mark[0] in "[({<") - (mark[0] in "])}>"), mark.end()
            if depth == 0:
                break
    rest = item[end:].lstrip()
    attributes = _ATTRIBUTES.match(rest)
    return item[:end], rest[attributes.end() if attributes else 0 :]


def unescape(quoted: str) -> str:
    data = quoted.strip('"').encode(errors="surrogateescape")
    plain = re.sub(
        rb"\\([0-9A-F]{2}|\\)", lambda found: b"\\" if found[1] == b"\\" else bytes.fromhex(found[1].decode()), data
    )
    return plain.decode(errors="surrogateescape")
