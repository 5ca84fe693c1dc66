"""Rewrites preprocessed host code, which is written for GCC, where clang would misread or refuse it."""

import os
import re
from collections.abc import Iterator

from davsim.frontend.source import syntax, tokens

_ZEROED_ARRAY = re.compile(r"(\w+)(?:\s*\[[^\]]*\])+(\s*=?\s*\{\s*(?:0|'\\0'|false|nullptr)?\s*\})")
_VARIABLE_ARRAY = re.compile(r"^(.*):(\d+):\d+: error: variable-sized object may not be initialized", re.MULTILINE)
_LINE_MARKER = re.compile(r'# (\d+) (".*")')


def has_device_code(text: str) -> bool:
    """Raw strings do not count. They may hold device code that the program compiles as it runs."""
    return syntax.has_device_code(re.sub(tokens.RAW_STRING, '""', text))


def with_true_lines(text: str) -> str:
    """clang's preprocessor does not count the lines of a raw string, and makes up for them with blank ones."""

    def shortened(found: re.Match[str]) -> str:
        inner = found[0].count("\n") - len(found["breaks"])
        return found[0][:-inner] if 0 < inner < len(found["breaks"]) else found[0]

    return re.sub(rf"{tokens.RAW_STRING}[^\n]*(?P<breaks>\n+)", shortened, text)


def with_arrays_zeroed(text: str, errors: str) -> str:
    """`char log[size] = {0};` becomes a declaration and a fill, on the lines where clang's `errors` refuse it."""
    places = {(os.path.normpath(file), int(line)) for file, line in _VARIABLE_ARRAY.findall(errors)}
    if not places:
        return text
    edits = []
    for start, end in _spans_of_lines(text, places):
        for array in _ZEROED_ARRAY.finditer(text, start, end):
            semicolon = next((token for token in tokens.outer(text, array.end()) if token[0] == ";"), None)
            if semicolon:
                fill = f" __builtin_memset({array[1]}, 0, sizeof {array[1]});"
                edits += [(*array.span(2), ""), (semicolon.end(), semicolon.end(), fill)]
    return tokens.edited(text, sorted(edits))


def _spans_of_lines(text: str, places: set[tuple[str, int]]) -> Iterator[tuple[int, int]]:
    file, number = "", 0
    for line in re.finditer(r"(?m)^.*", text):
        if (file, number) in places:
            yield line.span()
        if marker := _LINE_MARKER.match(line[0]):
            file, number = syntax.marked_file(marker[2]), int(marker[1])
        else:
            number += 1
