"""Pointers that lose their address space. Much code is built with none here, so this reads the user's own lines."""

import re
from collections.abc import Iterator

from davsim.frontend.dialect.code import DeviceFunctions, Refusal
from davsim.frontend.ir.text import instructions
from davsim.frontend.source.diagnostics import source_lines

_COMMENT = re.compile(r"//.*|/\*.*?\*/")
_PLAIN = r"(?:const\s+)?(?:float|half|bfloat16_t|u?int(?:8|16|32|64)_t|int|void)\s*\*\s*"
_SPACE = r"(?:const\s+)?(__gm__|__ubuf__)"
_DECLARED = rf"(?:^|[;{{])\s*{_PLAIN}(?:const\s+)?\w+\s*=\s*"
_GIVEN_A_CAST = re.compile(rf"{_DECLARED}(?:\(|reinterpret_cast\s*<)\s*{_SPACE}[\w\s]*\*\s*[)>]")
_GIVEN_A_NAME = re.compile(rf"(?:{_DECLARED}|reinterpret_cast\s*<\s*{_PLAIN}>\s*\(\s*)(\w+)\s*[;)+]")
_SUSPECT = re.compile(f"{_GIVEN_A_CAST.pattern}|{_GIVEN_A_NAME.pattern}")


def refusals(code: DeviceFunctions) -> Iterator[Refusal]:
    starts = [(function, start) for function in code.users if (start := code.definition(function.name))]
    for file in {start.file for _, start in starts}:
        lines = [_COMMENT.sub("", line) for line in source_lines(file)]
        suspects = [number for number, line in enumerate(lines, 1) if "*" in line and _SUSPECT.search(line)]
        for function, start in starts:
            if start.file != file or not suspects or suspects[-1] < start.line:
                continue
            # The lines that have code in this build.
            frames = (code.frame(item) for item in instructions(function.body) if item.location)
            for number in {frame.line for frame in frames if frame.file == file}.intersection(suspects):
                if space := _lost_space(lines[start.line - 1 : number]):
                    yield Refusal(
                        file,
                        number,
                        f"a pointer to {space} memory cannot become a plain pointer in device code",
                        f"keep the qualifier, as in {space} float*",
                    )


def _lost_space(lines: list[str]) -> str | None:
    """In the last of the lines, which start with the function's first."""
    if not lines or "".join(lines[-2:-1]).rstrip().endswith(("__gm__", "__ubuf__")):
        return None
    if cast := _GIVEN_A_CAST.search(lines[-1]):
        return cast[1]
    for name in _GIVEN_A_NAME.findall(lines[-1]):
        declared = rf"\bGM_ADDR\s+{name}\b|(?:^|[(,;{{])\s*{_SPACE}[\w\s]*\*\s*{name}\b"
        if declaration := re.search(declared, "\n".join(lines), re.MULTILINE):
            return declaration[1] or "__gm__"
    return None
