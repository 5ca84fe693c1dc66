"""Just enough of the syntax of LLVM IR."""

import re
from dataclasses import dataclass

NAME = r'(?:[-\w.$]+|"[^"]*")'
LOCAL = re.compile(f"%{NAME}")
_DEFINITION = re.compile(rf"^(define [^\n]*?@({NAME})\([^\n]*)\n(.*?)^}}$", re.MULTILINE | re.DOTALL)
_PUNCTUATION = re.compile(r'"[^"]*"|[][(){}<>,]')
_ATTRIBUTES = re.compile(
    r"(?:(?:noundef|nonnull|zeroext|signext|inreg|noalias|nofree|readonly|readnone|writeonly|writable|returned|immarg"
    r"|dead_on_unwind|dead_on_return|align \d+|alignstack\(\d+\)|initializes\((?:\([^)]*\),? ?)*\)"
    r"|(?:byval|sret|captures|range|nofpclass|dereferenceable\w*)\((?:\"[^\"]*\"|[^)])*\))(?: |$))*"
)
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
