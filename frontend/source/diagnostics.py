"""Turns clang's output into a message about the user's own lines."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from davsim.base.errors import CompileError, Error, FileError, NotModelledError
from davsim.base.files import read_text
from davsim.frontend.language import installed
from davsim.frontend.source.library import is_library
from davsim.isa.targets import built_in_targets

_MOST_ERRORS = 8
_MOST_NOTES = 3
_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?(error|note): (.*)$", re.MULTILINE)
_SPACE_NAMES = ("", "__gm__", "__ubuf__", "__cbuf__", "__ca__", "__cb__", "__cc__", "__fbuf__", "__biasbuf__")
_UNKNOWN_NAME = re.compile(
    r"(?:use of undeclared identifier|unknown type name|no (?:member|type|template) named) '(?:\w+::)?(\w+)'"
)
_LIKE_AN_INTRINSIC = re.compile(
    r"v(?!al|ar|ec|er|ie|is|ol)[a-z0-9_]{2,}|mad\w*|\w+_to_(?:gm|ubuf|cbuf|c[abc]|bt|fbuf)\w*"
    r"|(?:copy|load|set|get|wait|img2col|col2img|scatter|create|broadcast|ffts|hset|hwait)_[a-z0-9_]+"
)
_OF_LATER_CHIPS = re.compile(
    r"__sim[dt]_(?:vf|callee)__|__VEC_SCOPE__|asc_vf_call|MicroAPI|RegTensor|MaskReg|vlds|vsts"
    r"|(?:set|wait)_intra_block"
    r"|vector_(?:bool|align|[fsu](?:8|16|32|64)|bf16)|hifloat8_t|(?:float|fp)(?:8|4|4x2)_e\dm\d\w*_t"
)
POINTER_MISMATCH = re.compile(r"not viable: [^'\n]*'[^'\n]*\*[ \w]*'[^\n]* to '[^'\n]*\*[ \w]*'")
"""clang's note on a call that gives one type of pointer for another."""
_LATER = "belongs to a later architecture (A5)"


class UnknownNamesError(CompileError, NotModelledError):
    """The source does not compile because of what davsim does not model."""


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


def only_in_launches(error: CompileError) -> bool:
    groups = errors_in(str(error))
    return bool(groups) and all(re.search(r"<<<|>>>\s*\(", "".join(_quote(group[0]))) for group in groups)


def _lacking(message: str) -> tuple[str, str] | None:
    """The name that one of clang's errors is about and why it is not there, unless it is a slip of the user's."""
    called = re.match(r"device code calls '(\w+)'", message)
    if called and _OF_LATER_CHIPS.fullmatch(called[1]):
        return called[1], _LATER
    found = _UNKNOWN_NAME.match(message)
    if found is None:
        return None
    name = found[1]
    if _OF_LATER_CHIPS.fullmatch(name):
        return name, _LATER
    for language in installed():
        if reason := language.explain_missing_name(name):
            return name, reason
    if _LIKE_AN_INTRINSIC.fullmatch(name):
        return name, "is not declared, and is not an intrinsic that davsim models"
    if re.fullmatch(r"(?:acl(?:rtc?|nn|op|mdl)?|rt)[A-Z]\w+|ACL_\w+", name):
        return name, "is not in the part of acl that davsim provides"
    return None


def explain(error: CompileError, notes: Sequence[str] = ()) -> Error:
    """What davsim lacks is listed in full, and ahead of the other errors, which often only follow from it."""
    groups = errors_in(str(error))
    if not groups:
        return error
    for group in groups:
        if cause := _sole_cause(group):
            return cause
    lacking: dict[tuple[str, str], dict[str, None]] = {}
    others = []
    for group in groups:
        place, found = user_line(group), _lacking(group[0].message)
        if found:
            lacking.setdefault(found, {})[f"{place.file}:{place.line}"] = None
        else:
            others.append(group)
    listed = [render_lacking(*found, *places) for found, places in lacking.items()]
    if any(reason == _LATER for _, reason in lacking):
        listed.append(f"  fix: {architecture_advice()}")
    lines = filter(None, [*listed, render_errors(others), *notes])
    return (UnknownNamesError if lacking else CompileError)("\n".join(lines))


def render_errors(groups: list[list[Diagnostic]]) -> str:
    shown = list(dict.fromkeys(map(_render, groups)))
    rest = [f"and {len(shown) - _MOST_ERRORS} more errors"] if len(shown) > _MOST_ERRORS else []
    return "\n".join([*shown[:_MOST_ERRORS], *rest])


def render_lacking(name: str, reason: str, first: str, *others: str, level: str = "error") -> str:
    later = [place.rpartition("/")[2] for place in others[:_MOST_NOTES]]
    if len(others) > _MOST_NOTES:
        later.append("more")
    line = f"{first}: {level}: '{name}' {reason}"
    return f"{line} (also at {', '.join(later)})" if later else line


def _sole_cause(group: list[Diagnostic]) -> Error | None:
    """After a header that is missing, the other errors say nothing more."""
    message, place = group[0].message, user_line(group)
    where = f"{place.file}:{place.line}"
    if header := re.match(r"'([^']*)' file not found", message):
        return _missing_header(header[1], where)
    return None


def _missing_header(header: str, where: str) -> Error | None:
    if re.fullmatch(r"(?:[\w/]+/)?aclnn_\w+\.h", header):
        return CompileError(
            f"{where}: cannot find {header}; `davsim exec --op DIR` generates the aclnn headers of a project. "
            "CANN's built-in operators are not provided"
        )
    return next(filter(None, (language.explain_missing_header(header, where) for language in installed())), None)


def architecture_advice() -> str:
    titles = ", ".join(target.title for target in built_in_targets() if target.macros)
    return f"davsim models {titles}, so use the kernel's version for one of those"


def _render(group: list[Diagnostic]) -> str:
    place, notes = user_line(group), [item for item in group[1:] if not item.message.startswith("in instantiation")]
    lines = [f"{place.file}:{place.line}: error: {group[0].message}", *_quote(place)]
    if place is not group[0]:
        lines.append(f"  note: in {group[0].file.rpartition('/')[2]}:{group[0].line}")
    for note in list(dict.fromkeys(notes))[:_MOST_NOTES]:
        where = "" if note.level == "fix" or is_library(note.file) else f"{note.file}:{note.line}: "
        lines.append(f"  {note.level}: {where}{note.message}")
    return "\n".join(lines)


def _quote(place: Diagnostic) -> list[str]:
    text = source_line(place.file, place.line).strip()
    return [f"    {text[:200]}"] if text else []


def source_lines(file: str) -> list[str]:
    try:
        return read_text(file).split("\n")
    except FileError:  # A #line directive can name a file that is not here.
        return []


def source_line(file: str, number: int) -> str:
    return "".join(source_lines(file)[number - 1 : number])
