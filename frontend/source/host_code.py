"""Takes the host's code out of a unit, so that the device's build can do without the libraries that only that needs."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from davsim.frontend.source import syntax, tokens

_MARKER = re.compile(r'\s*# \d+ (".*")')
_BLOCK = re.compile(r'(?:inline )?namespace\b[^=]*|extern "C(?:\+\+)?"')
_RECORDS = ("struct", "class", "union", "enum")
_NO_FUNCTION = re.compile(r"\b(?:constexpr|typedef|using|static_assert)\b")


def without_host_code(text: str, host_names: str, is_library: Callable[[str], bool]) -> str:
    """`text` is from `for_device`. Of the user's declarations, those go that are not the device's and are either
    functions or match the pattern `host_names`. Every line keeps its number."""

    def edits() -> Iterator[tuple[int, int, str]]:
        for words in _declarations(text, 0, "", is_library):
            start, end = words[0].start(), words[-1].end()
            whole, outline = text[start:end], [word[0] for word in words]
            if syntax.DEVICE_NOTE in whole or syntax.KERNEL_NOTE in whole:
                continue
            if re.search(host_names, whole) or (_is_function(outline) and not _NO_FUNCTION.search(" ".join(outline))):
                yield start, end, "".join(re.findall(r"\n(?:# \d+ .*)?", whole))

    return tokens.edited(text, edits())


def _declarations(text: str, start: int, file: str, is_library: Callable[[str], bool]) -> Iterator[list[re.Match[str]]]:
    """The outer tokens of each that the user wrote, looking inside namespaces."""
    words: list[re.Match[str]] = []
    for token in tokens.outer(text, start):
        if token["directive"]:
            marker = _MARKER.match(token[0])
            file = syntax.marked_file(marker[1]) if marker else file
        elif words or not (is_library(file) or token[0] == "}"):
            outline = [word[0] for word in words]
            words.append(token)
            if token[0] == "{" and _BLOCK.fullmatch(" ".join(outline)):
                yield from _declarations(text, token.end(), file, is_library)
                words = []
            elif token[0] == ";" or (token[0] == "}" and _is_function(outline)):
                yield words
                words = []


def _is_function(outline: list[str]) -> bool:
    """From a declaration's outer tokens. In a template's head, `class` and `=` say nothing of what follows."""
    depth, plain = 0, []
    for before, word in pairwise(["", *outline]):
        if depth or (before, word) == ("template", "<"):
            depth += {"<": 1, ">": -1}.get(word, 0)
        elif word not in ("(", ")") or before not in ("__attribute__", "alignas", "("):
            plain.append(word)
    if "(" not in plain:
        return False
    head = plain[: plain.index("(")]
    return "operator" in head or not any(word in (*_RECORDS, "=") for word in head)
