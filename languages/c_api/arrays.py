"""Rewrites variables in local memory, such as `__ubuf__ float x[256];`, which clang cannot place.

Each becomes a reference to room that parts/arrays.h gives out. That header also puts a mark beside every qualifier of a
local memory, since a build without address spaces would leave no trace of them.
"""

import re

_MARK = r"__davsim_local_(\d)__"
_ATTRIBUTE = r"(?:__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)|alignas\s*\([^()]*\))"
_TYPE = rf"(?:{_ATTRIBUTE}|[\w:\s]|<[^;{{}}=]*>)"
_VARIABLE = rf"(\w+)\s*((?:\[[^];]*\]\s*)*)((?:{_ATTRIBUTE}\s*)*)"
# From the mark to the end of a declaration in which nothing is a pointer, a reference or a function.
_DECLARED = re.compile(rf"{_MARK}(?P<type>{_TYPE}*?)(?<=[\s>)])(?P<variables>{_VARIABLE}(?:,\s*{_VARIABLE})*);")
_LEADING = re.compile(rf"(?:[;{{}}]|^# \d+ .*$)\s*(?P<words>{_TYPE}*)\Z", re.MULTILINE)
_LONGEST_LEADING = 200


def _rewritten(whole: re.Match[str]) -> str:
    text, pieces, done = whole[0], [], 0
    for declared in _DECLARED.finditer(text):
        leading = _LEADING.search(text, max(declared.start() - _LONGEST_LEADING, 0), declared.start())
        if leading is None or re.search(r"\b(?:typedef|using)\b", leading["words"]):
            continue
        start = leading.start("words")
        line_breaks = "\n" * text.count("\n", start, declared.end())
        pieces += [text[done:start], _references(leading["words"], declared), line_breaks]
        done = declared.end()
    return re.sub(_MARK, "", "".join([*pieces, text[done:]]))


def _references(leading: str, declared: re.Match[str]) -> str:
    element = re.sub(r"\b(?:static|extern)\b", "", f"{leading} {declared['type']}")
    place = "dynamic_array" if re.search(r"\bextern\b", leading) else "array"
    statements = ['static_assert(sizeof __func__ > 1, "davsim takes variables in local memory only inside functions");']
    for name, extents, attributes in re.findall(rf"{_VARIABLE}(?:,\s*|$)", declared["variables"]):
        alias = f"__davsim_type_of_{name}"
        typedef = f"typedef {element} {alias}{extents} {attributes};"
        address = f"::davsim::c_api::{place}<{declared[1]}, {alias}>(alignof({alias}), [] {{}})"
        statements += [
            re.sub(r"\balignas\s*(\([^()]*\))", r"__attribute__((aligned\1))", typedef),
            f"{alias}& {name} = *({alias}*){address};",
        ]
    return " ".join(" ".join(statements).split())


REWRITES = ((r"(?s)\A.*__davsim_local_\d__.*", _rewritten),)
"""One match for the whole of a text that has a mark, since a declaration starts before its mark."""
