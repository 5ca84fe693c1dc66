"""Pointers that lose their address space. Ascend C is built with none here, so this reads the user's own lines."""

import re
from collections.abc import Iterator

from davsim.frontend.dialect.code import DeviceFunctions, Refusal
from davsim.frontend.diagnostics import source_lines

_LOCATION = re.compile(r"!dbg (!\d+)")
_COMMENT = re.compile(r"//.*|/\*.*?\*/")
_PLAIN = r"(?:const\s+)?(?:float|half|bfloat16_t|u?int(?:8|16|32|64)_t|int|void)\s*\*\s*"
_SPACE = r"(?:const\s+)?(__gm__|__ubuf__)"
_DECLARED = rf"(?:^|[;{{])\s*{_PLAIN}(?:const\s+)?\w+\s*=\s*"
_GIVEN_A_CAST = re.compile(rf"{_DECLARED}(?:\(|reinterpret_cast\s*<)\s*{_SPACE}[\w\s]*\*\s*[)>]")
_GIVEN_A_NAME = re.compile(rf"(?:{_DECLARED}|reinterpret_cast\s*<\s*{_PLAIN}>\s*\(\s*)(\w+)\s*[;)+]")
_MAY_MATCH = re.compile(r"\*\s*(?:>|(?:const\s+)?\w+\s*=)")


def refusals(code: DeviceFunctions) -> Iterator[Refusal]:
    files: dict[str, list[str]] = {}
    for function in code.users:
        start = code.definition(function.name)
        if start is None:
            continue
        if start.file not in files:
            files[start.file] = source_lines(start.file)
        lines = files[start.file]
        frames = (code.debug.frames(location)[0] for location in set(_LOCATION.findall(function.body)))
        numbers = {frame.line for frame in frames if frame.file == start.file and 0 < frame.line <= len(lines)}
        for number in numbers:
            if space := _lost_space(lines[start.line - 1 : number]):
                yield Refusal(
                    start.file,
                    number,
                    f"a pointer to {space} memory cannot become a plain pointer in device code",
                    f"keep the qualifier, as in {space} float*",
                )


def _lost_space(lines: list[str]) -> str | None:
    """In the last of the lines, which start with the function's first."""
    if not lines or not _MAY_MATCH.search(lines[-1]):
        return None
    lines = [_COMMENT.sub("", line) for line in lines]
    if len(lines) > 1 and lines[-2].rstrip().endswith(("__gm__", "__ubuf__")):
        return None
    if cast := _GIVEN_A_CAST.search(lines[-1]):
        return cast[1]
    for name in _GIVEN_A_NAME.findall(lines[-1]):
        declared = rf"\bGM_ADDR\s+{name}\b|(?:^|[(,;{{])\s*{_SPACE}[\w\s]*\*\s*{name}\b"
        if declaration := re.search(declared, "\n".join(lines), re.MULTILINE):
            return declaration[1] or "__gm__"
    return None
