"""Reads C++ text as tokens, and matches its brackets, without running the compiler.

Nothing inside a comment or a literal counts as code. `<` and `>` are not brackets, since only a parser can tell.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

COMMENT = r"//.*(?:(?<=\\)\n.*)*|/\*(?s:.*?)\*/"
RAW_STRING = r'R"(?P<delimiter>[^\s()\\]{0,16})\((?s:.*?)\)(?P=delimiter)"'
# A quote after a digit is a separator, as in 1'000. Each branch starts with a fixed letter, which `re` finds quickly.
LITERAL = rf"""{RAW_STRING}|"(?:\\(?s:.)|[^"\\\n])*"|'(?:(?<![0-9A-Fa-f]')|(?<=u8')|(?<=case'))(?:\\.|[^'\\\n])+'"""

_TOKEN = re.compile(
    rf"(?P<skipped>{COMMENT}|\\\n)|(?P<directive>^[ \t]*#(?:\\\n|/\*(?s:.*?)\*/|[^\n])*)|{LITERAL}|\d[\w.']*|\w+|::|\S",
    re.MULTILINE,
)
_COMMENT_OR_LITERAL = re.compile(f"{COMMENT}|{LITERAL}")
_BRACKET = re.compile(rf"{COMMENT}|{LITERAL}|\(|\)|\[|\]|\{{|\}}")
OPENING, CLOSING = frozenset("([{"), frozenset(")]}")


class Call(NamedTuple):
    head: re.Match[str]
    """From the name to the opening bracket."""
    arguments: list[str]
    end: int
    """The offset after the closing bracket."""


def scan(text: str, start: int = 0) -> Iterator[re.Match[str]]:
    """Words, numbers, literals, `::` and single signs. A directive is one token, whose group `directive` is set."""
    return (token for token in _TOKEN.finditer(text, start) if not token["skipped"])


def without_comments(text: str) -> str:
    """Each becomes one space."""
    return _COMMENT_OR_LITERAL.sub(lambda found: " " if found[0].startswith("/") else found[0], text)


def closing(text: str, opening: int) -> int | None:
    """The offset of the bracket that closes the one at `opening`, or None if the text ends first."""
    depth = 0
    for token in _BRACKET.finditer(text, opening):
        if token[0] in OPENING:
            depth += 1
        elif token[0] in CLOSING:
            depth -= 1
            if depth == 0:
                return token.start()
    return None


def outer(text: str, start: int) -> Iterator[re.Match[str]]:
    """The tokens from `start` on, without those between a pair of brackets. Ends with the bracket around `start`."""
    remaining = scan(text, start)
    while token := next(remaining, None):
        yield token
        if token[0] in CLOSING:
            return
        if token[0] in OPENING:
            end = closing(text, token.start())
            if end is None:
                return
            remaining = scan(text, end)
            yield next(remaining)


def calls(text: str, head: str) -> Iterator[Call]:
    """Each list in brackets that follows the pattern `head`, which ends with the opening one. Lists inside a list that
    was found are passed over. `text` has no comments."""
    end = 0
    for found in re.finditer(head, text):
        last = closing(text, found.end() - 1) if found.start() >= end else None
        if last is not None:
            commas = [token.start() for token in outer(text, found.end()) if token[0] == ","]
            pieces = (text[before + 1 : after].strip() for before, after in pairwise([found.end() - 1, *commas, last]))
            end = last + 1
            yield Call(found, [piece for piece in pieces if piece], end)


def edited(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """Each edit has a start, an end and what replaces that span. They are in order, and do not overlap."""
    pieces, done = [], 0
    for start, end, replacement in edits:
        pieces += [text[done:start], replacement]
        done = end
    return "".join([*pieces, text[done:]])
