"""Turns clang's output into a message about the user's own lines."""

import re
from typing import NamedTuple

from davsim.frontend.unit import is_library
from davsim.isa.errors import CompileError, FileError
from davsim.isa.files import read_text

_MOST_ERRORS = 8
_MOST_NOTES = 3
_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?(error|note): (.*)$", re.MULTILINE)
_SPACE_NAMES = ("", "__gm__", "__ubuf__", "__cbuf__", "__ca__", "__cb__", "__cc__", "__fbuf__", "__biasbuf__")


class Diagnostic(NamedTuple):
    file: str
    line: int
    level: str
    message: str


def errors_in(output: str) -> list[list[Diagnostic]]:
    """Each error, followed by its notes."""
    output = re.sub(r"__attribute__\(\(address_space\(([1-8])\)\)\)", lambda found: _SPACE_NAMES[int(found[1])], output)
    groups: list[list[Diagnostic]] = []
    for file, line, level, message in _DIAGNOSTIC.findall(output):
        if level == "error" or not groups:
            groups.append([])
        groups[-1].append(Diagnostic(file, int(line), level, message))
    return groups


def user_line(group: list[Diagnostic]) -> Diagnostic:
    """An error inside a library's template belongs to the line that instantiated it."""
    return next((item for item in group if not is_library(item.file)), group[0])


def explain(error: CompileError) -> CompileError:
    groups = errors_in(str(error))
    if not groups:
        return error
    shown = list(dict.fromkeys(map(_render, groups)))
    rest = [f"and {len(shown) - _MOST_ERRORS} more errors"] * (len(shown) > _MOST_ERRORS)
    return CompileError("\n".join(shown[:_MOST_ERRORS] + rest))


def _render(group: list[Diagnostic]) -> str:
    place, notes = user_line(group), [item for item in group[1:] if not item.message.startswith("in instantiation")]
    lines = [f"{place.file}:{place.line}: error: {group[0].message}", *_quote(place)]
    if place is not group[0]:
        lines.append(f"  note: in {group[0].file.rpartition('/')[2]}:{group[0].line}")
    for note in list(dict.fromkeys(notes))[:_MOST_NOTES]:
        lines.append(f"  note: {'' if is_library(note.file) else f'{note.file}:{note.line}: '}{note.message}")
    return "\n".join(lines)


def _quote(place: Diagnostic) -> list[str]:
    try:
        return [f"    {text.strip()[:200]}" for text in read_text(place.file).split("\n")[place.line - 1 : place.line]]
    except FileError:
        return []
