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
_NO_SOURCE = '# 1 "<headers>"'


def split(unit: Unit, flags: Sequence[str]) -> tuple[list[str], str]:
    """The arguments that stand for the start of the unit's text, and the rest of it. `flags` are the compiler's."""
    if unit.language.forced_headers:
        return split_text(unit.text, flags)
    return _split_includes(unit.text, flags) if unit.source.shares_headers else ([], unit.text)


def _split_includes(text: str, flags: Sequence[str]) -> tuple[list[str], str]:
    """The start is all that the source includes before its own first line of code."""
    name = text[: text.index("\n")].removeprefix("# 1 ")
    marker = rf"^# \d+ {re.escape(name)}"
    own_code = re.search(rf"({marker})(?: \d)?(?=\n\s*(?!# \d)\S)", text, re.MULTILINE)
    if own_code is None:
        return [], text
    # What names the source goes, and so does each header that has only macros.
    empty_header = rf'^# 1 (".*") 1\n(?: *\n|# \d+ \1\n)*{marker} 2\n'
    headers = re.sub(rf"(?:{empty_header}|{marker}\n)(?: *\n)*", "", text[: own_code.start()], flags=re.MULTILINE)
    headers = re.sub(rf"{marker} 2\n(?: *\n)*", f"{_NO_SOURCE} 2\n", headers, flags=re.MULTILINE)
    return _precompiled(f"{_NO_SOURCE}\n{headers}", flags), own_code[1] + text[own_code.end() :]


def split_text(text: str, flags: Sequence[str]) -> tuple[list[str], str]:
    """The same for any preprocessed text, whose start is the headers that `-include` named."""
    end = _END_OF_HEADERS.search(text)
    if end is None:
        return [], text
    # The first line names the source file, and nothing else in the headers does.
    headers = _NO_SOURCE + text[text.index("\n") : end.start() + 1]
    return _precompiled(headers, flags), end[1] + text[end.end() :]


def _precompiled(headers: str, flags: Sequence[str]) -> list[str]:
    def build(folder: Path) -> None:
        embed = ("-Xclang", "-fmodules-embed-all-files", "-fpch-instantiate-templates")
        toolchain.clang([*flags, *embed, "-S", "-Xclang", "-emit-pch", "-o", folder / _FILE, "-"], headers)

    folder = built("precompiled", digest(headers, list(flags), code_digest("frontend/source/precompiled.py")), build)
    # The cache has checked the file already, by its content.
    return ["-Xclang", "-fno-validate-pch", "-Xclang", "-include-pch", "-Xclang", str(folder / _FILE)]
