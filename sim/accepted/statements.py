"""Splits C++ into statements, each with the function that holds it, in a way that its layout does not change.

This reads tokens and brackets only. Where that misjudges odd code, it does so alike for every layout.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from davsim.frontend.source import tokens

_CONTROL = ("if", "for", "while", "switch")
_BLOCK_FOLLOWS = (")", ":", "mutable", "try")
_CALLED = re.compile(r"((?:\w+ :: )*(?:operator\b[^@]*?|(?:~ )?\w+)) @")
_NOT_A_NAME = re.compile(r"__\w+|alignas|decltype|noexcept")
_NAMED_SCOPE = re.compile(r"\b(?:namespace|class|struct|union) (\w+(?: :: \w+)*)")


class Statement(NamedTuple):
    first_line: int
    last_line: int
    function: str
    """With its classes and namespaces."""
    text: str
    """On one line and without comments. Empty for the head of a function."""


class _Scope(NamedTuple):
    name: str
    in_function: bool


@lru_cache(maxsize=64)
def statements_of(source: str) -> list[Statement]:
    splitter, line, done = _Splitter(), 1, 0
    for match in tokens.scan(source):
        line += source.count("\n", done, match.start())
        done = match.start()
        if match["directive"]:
            splitter.take_directive(match["directive"])
        else:
            splitter.take(match[0], line)
    return splitter.statements


class _Splitter:
    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self._scopes = [_Scope("", False)]
        self._scopes_at_if: list[list[_Scope]] = []
        self._tokens: list[str] = []
        self._first_line = self._line = self._depth = 0

    def take_directive(self, directive: str) -> None:
        """Each branch of an `#if` may open the same brace."""
        word = directive.strip().removeprefix("#").strip()
        if word.startswith("if"):
            self._scopes_at_if.append(list(self._scopes))
        elif word.startswith("el") and self._scopes_at_if:
            self._scopes, self._tokens, self._depth = list(self._scopes_at_if[-1]), [], 0
        elif word.startswith("endif") and self._scopes_at_if:
            self._scopes_at_if.pop()

    def take(self, token: str, line: int) -> None:
        if len(self._tokens) == 2 and self._tokens[0] == "if" and "(" not in (self._tokens[1], token):
            self._end_statement()  # Its condition is a macro, as in `if ASCEND_IS_AIV`.
        self._line = line
        if not self._tokens:
            self._first_line = line
        if self._depth == 0 and token == "{" and self._opens_scope():
            self._open_scope()
        elif self._depth == 0 and token in (";", "}"):
            self._end_statement()
            if token == "}" and len(self._scopes) > 1:
                self._scopes.pop()
        elif self._tokens or token not in ("else", "do"):
            self._tokens.append(token)
            if token in tokens.OPENING:
                self._depth += 1
            elif token in tokens.CLOSING and self._depth:
                self._depth -= 1
            if self._depth == 0 and token == ")" and self._tokens[0] in _CONTROL:
                self._end_statement()

    def _opens_scope(self) -> bool:
        """In a function, a brace may instead start a list of values."""
        if not (self._scopes[-1].in_function and self._tokens):
            return True
        is_macro = len(self._tokens) == 1 and self._tokens[0].isupper()
        return is_macro or self._tokens[-1] in _BLOCK_FOLLOWS or "= [" in " ".join(self._tokens)

    def _open_scope(self) -> None:
        outer = self._scopes[-1]
        if outer.in_function:
            self._end_statement()
            self._scopes.append(outer)
            return
        name, is_function = _declared_by(self._tokens)
        self._scopes.append(_Scope("::".join(filter(None, (outer.name, name))), is_function))
        if is_function:
            self.statements.append(Statement(self._first_line, self._line, self._scopes[-1].name, ""))
        self._tokens = []

    def _end_statement(self) -> None:
        if self._tokens:
            self.statements.append(
                Statement(self._first_line, self._line, self._scopes[-1].name, _joined(self._tokens))
            )
        self._tokens = []


def _declared_by(head: list[str]) -> tuple[str, bool]:
    """The name of what a brace outside any function opens, and whether that is a function."""
    text = _without_groups(" ".join(head), r"\( [^()]*\)", "@")
    text = _without_groups(text, r"< [^<>]*> ", "")
    declarator = re.sub(r"@ : .*", "@", text)  # A constructor's initialisers look like calls too.
    names = [name for name in _CALLED.findall(declarator) if not _NOT_A_NAME.fullmatch(name)]
    scopes = _NAMED_SCOPE.findall(text.rpartition("@")[2])
    if scopes or not names:
        return "".join(scopes[-1:]).replace(" ", ""), False
    return names[-1].replace(" ", ""), True


def _without_groups(text: str, innermost: str, mark: str) -> str:
    while re.search(innermost, text):
        text = re.sub(innermost, mark, text)
    return text


def _joined(words: list[str]) -> str:
    """With spaces only between words and after commas."""
    return re.sub(r"(?<![\w,]) | (?!\w)(?<!, )", "", " ".join(words))
