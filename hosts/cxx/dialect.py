"""Where host code, which is written for GCC, needs help to pass through clang in two steps."""

import re

_RAW_STRING = r'R"([^\s()\\]{0,16})\((?s:.*?)\)\1"'
_ZEROED_ARRAY = re.compile(r"(\w+)((?:\s*\[[^\]]*\])+)\s*=?\s*\{\s*(?:0|'\\0'|false|nullptr)?\s*\}\s*;")
_VARIABLE_ARRAY = re.compile(r"^(.*):(\d+):\d+: error: variable-sized object may not be initialized", re.MULTILINE)
_LINE_MARKER = re.compile(r'# (\d+) "(.*)"')


def without_raw_strings(text: str) -> str:
    """They may hold device code that the program compiles as it runs."""
    return re.sub(_RAW_STRING, '""', text)


def with_true_lines(text: str) -> str:
    """clang's preprocessor does not count the lines of a raw string, and makes up for them with blank ones."""

    def shortened(found: re.Match[str]) -> str:
        inner = found[0].count("\n") - len(found[2])
        return found[0][:-inner] if 0 < inner < len(found[2]) else found[0]

    return re.sub(rf"{_RAW_STRING}[^\n]*(\n+)", shortened, text)


def with_arrays_zeroed(text: str, errors: str) -> str:
    """`char log[size] = {0};` becomes a declaration and a fill, where clang says that its length is variable."""
    places = {(file, int(line)) for file, line in _VARIABLE_ARRAY.findall(errors)}
    lines, file, number = text.split("\n"), "", 0
    for index, line in enumerate(lines if places else ()):
        if (file, number) in places:
            lines[index] = _ZEROED_ARRAY.sub(r"\1\2; __builtin_memset(\1, 0, sizeof \1);", line)
        marker = _LINE_MARKER.match(line)
        file, number = (marker[2], int(marker[1])) if marker else (file, number + 1)
    return "\n".join(lines)
