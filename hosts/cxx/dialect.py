"""Rewrites preprocessed host code, which is written for GCC, where clang would misread or refuse it."""

import os
import re

from davsim.frontend.source import syntax, tokens

_ARRAY = re.compile(r"\w+(?=\s*\[)")
_ZEROS = re.compile(r"=?\s*\{\s*(?:0[.0uUlLfF]*|'\\0'|false|nullptr)?\s*\}")
_VARIABLE_ARRAY = re.compile(r"^(.*):(\d+):(\d+): error: variable-sized object may not be initialized", re.MULTILINE)


def has_device_code(text: str) -> bool:
    """Raw strings do not count. They may hold device code that the program compiles as it runs."""
    if not any(word in text for word in ("__global__", "aicore", "<<<")):  # Many times as fast as the patterns.
        return False
    return syntax.has_device_code(re.sub(tokens.RAW_STRING, '""', text))


def with_true_lines(text: str) -> str:
    """clang's preprocessor does not count the lines of a raw string, and makes up for them with blank ones."""

    def shortened(found: re.Match[str]) -> str:
        inner = found[0].count("\n") - len(found["breaks"])
        return found[0][:-inner] if 0 < inner < len(found["breaks"]) else found[0]

    return re.sub(rf"{tokens.RAW_STRING}[^\n]*(?P<breaks>\n+)", shortened, text)


def with_arrays_zeroed(text: str, errors: str) -> str:
    """`char log[size] = {0};` becomes a declaration and a fill, wherever clang's `errors` refuse it."""
    edits = set()
    for file, number, column in set(_VARIABLE_ARRAY.findall(errors)):
        for line, refused in syntax.places(text, os.path.normpath(file), int(number), int(column)):
            for name in _ARRAY.finditer(text, line.start(), line.end()):
                rest = [token for token in _statement(text, name.end()) if token[0] not in ("[", "]")]
                zeros = _ZEROS.match(text, rest[0].start()) if rest else None
                if zeros and name.start() <= refused < zeros.end():
                    fill = f" __builtin_memset({name[0]}, 0, sizeof {name[0]});"
                    edits.add((*zeros.span(), "\n" * zeros[0].count("\n")))
                    edits.add((rest[-1].end(), rest[-1].end(), fill))
    return tokens.edited(text, sorted(edits))


def _statement(text: str, start: int) -> list[re.Match[str]]:
    """The outer tokens up to and with the next semicolon, or none if a bracket closes first."""
    found = []
    for token in tokens.outer(text, start):
        found.append(token)
        if token[0] == ";":
            return found
    return []
