"""The condition of a CMake `if`: true, false, or None where it hangs on what only a real build knows."""

import os
import re
from collections.abc import Mapping, Sequence

Truth = bool | None
_FALSE = re.compile(r"|0|OFF|NO?|FALSE|IGNORE|(?:.*-)?NOTFOUND", re.IGNORECASE)
_TRUE = re.compile(r"\d+|ON|Y(?:ES)?|TRUE", re.IGNORECASE)


def is_true(value: str) -> Truth:
    return None if "$" in value else not _FALSE.fullmatch(value)


def negation(truth: Truth) -> Truth:
    return None if truth is None else not truth


def both(*truths: Truth) -> Truth:
    if False in truths:
        return False
    return None if None in truths else True


def either(*truths: Truth) -> Truth:
    return negation(both(*map(negation, truths)))


def decide(words: Sequence[str], known: Mapping[str, str]) -> Truth:
    """`words` are expanded, and those that were in quotes still are. A variable that is not `known` may be anything."""
    for joint, combine in (("OR", either), ("AND", both)):
        if len(parts := _split(words, joint)) > 1:
            return combine(*(decide(part, known) for part in parts))
    match words:
        case ["NOT", *rest]:
            return negation(decide(rest, known))
        case ["(", *inner, ")"]:
            return decide(inner, known)
        case ["DEFINED", name]:
            return True if name in known else None
        case ["TARGET", _]:
            return False  # The usual guard around making a target once.
        case ["EXISTS", path] if os.path.exists(path.strip('"')):  # noqa: PTH110
            return True  # What is not here may be part of the toolkit, or be made by the build.
        case [word]:
            if _TRUE.fullmatch(word) or _FALSE.fullmatch(word):
                return is_true(word)
            return is_true(_value(word, known))
        case [left, test, right]:
            return _compared(_value(left, known), test, _value(right, known))
    return None


def _split(words: Sequence[str], joint: str) -> list[list[str]]:
    parts, depth = [list[str]()], 0
    for word in words:
        depth += {"(": 1, ")": -1}.get(word, 0)
        if word == joint and not depth:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts


def _value(word: str, known: Mapping[str, str]) -> str:
    """A bare word is a variable if there is one of that name. One in capitals may be a variable that was not read."""
    if word.startswith('"'):
        return word.strip('"')
    return known.get(word, f"${{{word}}}" if word.isupper() else word)


def _compared(left: str, test: str, right: str) -> Truth:
    if "${" in left + right:
        return None
    if test == "MATCHES":
        try:
            return re.search(right, left) is not None
        except re.error:
            return None
    return {"STREQUAL": left == right, "IN_LIST": left in right.split(";")}.get(test)
