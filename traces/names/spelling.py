"""Reads tensors' names and element types from the text of a kernel. It gives nothing where it cannot be sure."""

import re
from typing import NamedTuple

from davsim.isa.numerics.dtypes import BY_CODE

_BRACKET = re.compile(r"[][(){},]")
_COMMENT = re.compile(r"//.*|/\*.*?\*/")
_PATH = r"[A-Za-z_]\w*(?:(?:\.|->)\w+)*"
_TYPE_ARGUMENT = r"<(?:[^<>]|<[^<>]*>)*>"
_CAST = re.compile(rf"\([\w\s:]+\*\s*\)\s*|\b\w+_cast\s*{_TYPE_ARGUMENT}|\.ReinterpretCast{_TYPE_ARGUMENT}\(\)")
_NOISE = re.compile(r"\bthis->|\btemplate\s+")
_WHOLE = re.compile(rf"({_PATH}?)(?:\.(?:Get{_TYPE_ARGUMENT}|data|GetPhyAddr)\(\))?")
_PART = re.compile(rf"&?({_PATH}?)(?:\.Get{_TYPE_ARGUMENT}\(\))?\s*(?:\[.*\]|\+.*)")
_INDEXED = re.compile(rf"{_PATH}(?:\[[^][]*\])*")
_BY_C_NAME = {dtype.c_name: dtype.name for dtype in BY_CODE if dtype.bits >= 8 and dtype.kind != "v"}


class Argument(NamedTuple):
    text: str
    """In a form that an index can follow, such as `(a + 64)`."""
    variable: str
    """The one that it starts from; empty if there is none."""
    is_whole: bool
    """Whether it points at that variable's first element."""
    is_cast: bool
    elements_in: int = 0
    """For a scalar access such as `x[3]`, which counts as whole: how far it is from the first element."""


def without_comments(line: str) -> str:
    return _COMMENT.sub("", line)


def call_starts(text: str, function: str) -> list[re.Match[str]]:
    return list(re.finditer(rf"\b{re.escape(function)}\s*(?:<[^();]*>)?\s*\(", text))


def call_arguments(text: str, function: str) -> list[str]:
    """Those of the first call of the function in the text, or none."""
    calls = call_starts(text, function)
    arguments, depth, start = [], 0, calls[0].end() if calls else len(text)
    for mark in _BRACKET.finditer(text, start):
        depth += (mark[0] in "[({") - (mark[0] in "])}")
        if depth < 0 or (depth == 0 and mark[0] == ","):
            arguments.append(" ".join(text[start : mark.start()].split()))
            start = mark.end()
        if depth < 0:
            return arguments
    return []


def read_argument(written: str) -> Argument:
    text = _NOISE.sub("", written)
    uncast = _CAST.sub("", text).strip()
    while re.fullmatch(r"\([^()]*\)", uncast):
        uncast = uncast[1:-1].strip()
    whole = _WHOLE.fullmatch(uncast)
    found = whole or _PART.fullmatch(uncast)
    return Argument(
        text if _INDEXED.fullmatch(text) else f"({text})", found[1] if found else "", bool(whole), uncast != text
    )


def receiver(line: str, method: str) -> str:
    """The variable on which a line calls a method, as `sum` in `sum.GetValue(0)`. Empty unless there is just one."""
    found = set(re.findall(rf"({_PATH})\.{re.escape(method)}\b", _NOISE.sub("", line)))
    return found.pop() if len(found) == 1 else ""


def element(line: str, method: str) -> Argument | None:
    """What a scalar load or store on this line goes through: `sum.GetValue(0)`, or with no method `sum[0]`."""
    opening = rf"\.{re.escape(method)}\s*\(" if method else r"\["
    found = re.findall(rf"({_PATH}){opening}\s*(?:(\d+)\s*[]),])?", _NOISE.sub("", line))
    has_others = not method and (line.count("[") > 1 or "*" in line or "->" in line or "(" in line)
    if len({variable for variable, _ in found}) != 1 or has_others:
        return None
    variable, index = found[0]
    is_fixed = len(found) == 1 and index != ""
    return Argument("", variable, is_fixed, True, int(index) if is_fixed else 0)


def assigned(line: str) -> str:
    """The variable that a line assigns or constructs. Empty unless there is just one."""
    found = re.findall(rf"({_PATH})\s*=(?!=)", _NOISE.sub("", line)) or re.findall(r">\s*(\w+)\s*[({]", line)
    return str(found[0]) if len(found) == 1 else ""


def is_taken_from(source: str, variable: str, buffer: str) -> bool:
    """Whether the source gives the variable a whole buffer, as in `x = queue.DeQue<half>();`."""
    call = rf"(?:this->)?{re.escape(buffer)}\.(?:template\s+)?\w+{_TYPE_ARGUMENT}\(\)"
    return re.search(rf"\b{re.escape(variable)}\s*=\s*{call}\s*[;,]", source) is not None


def declared_type(above: str, variable: str) -> str:
    """The element type in the last declaration of a variable in this text; empty if that names no plain type."""
    name = re.escape(variable)
    by_type = rf"(\w+)\s*(?:\*|>\s*&?)\s*{name}\s*[=,;)(]"
    by_value = rf"[\s*]{name}\s*=[^;,=]*?[<(](?:__\w+__\s+)?(\w+)\s*(?:>|\*\s*[>)])"
    by_second = rf"<[\w:]+,\s*(\w+)\s*,[^;<>]*>\s*(?:\w+\s*,\s*)*{name}\s*[,;(]"  # As in Tile<Vec, half, 8, 8> a, b;
    found = re.findall(f"{by_type}|{by_value}|{by_second}", above)
    return _BY_C_NAME.get("".join(found[-1]), "") if found else ""
