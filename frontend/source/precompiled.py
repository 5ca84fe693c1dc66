"""The headers that every unit of a language starts with are parsed once, not at each edit of a kernel."""

import re
from collections.abc import Sequence
from pathlib import Path

from davsim.base.fingerprint import digest
from davsim.frontend.clang import toolchain
from davsim.frontend.clang.cache import built, code_digest
from davsim.frontend.source.unit import Unit

# Where the preprocessor comes back to the source file from the headers that its command line named.
_END_OF_HEADERS = re.compile(r'\n# \d+ "<built-in>" 2\n(# 1 "[^<\n].*") 2(?=\n)')
_FILE = "headers.pch"


def split(unit: Unit, flags: Sequence[str]) -> tuple[list[str], str]:
    """The arguments that stand for the start of the unit's text, and the rest of it. `flags` are the compiler's."""
    return split_text(unit.text, flags) if unit.language.forced_headers else ([], unit.text)


def split_text(text: str, flags: Sequence[str]) -> tuple[list[str], str]:
    """The same for any preprocessed text, whose start is the headers that `-include` named."""
    end = _END_OF_HEADERS.search(text)
    if end is None:
        return [], text
    # The first line names the source file, and nothing else in the headers does.
    headers = '# 1 "<headers>"' + text[text.index("\n") : end.start() + 1]

    def build(folder: Path) -> None:
        embed = ("-Xclang", "-fmodules-embed-all-files", "-fpch-instantiate-templates")
        toolchain.clang([*flags, *embed, "-S", "-Xclang", "-emit-pch", "-o", folder / _FILE, "-"], headers)

    folder = built("precompiled", digest(headers, list(flags), code_digest("frontend/source/precompiled.py")), build)
    # The cache has checked the file already, by its content.
    arguments = ["-Xclang", "-fno-validate-pch", "-Xclang", "-include-pch", "-Xclang", str(folder / _FILE)]
    return arguments, end[1] + text[end.end() :]
