"""Shows clang a UTF-8 copy of each source file that is in another encoding.

clang refuses UTF-16. It takes GBK byte by byte, and the second byte of some characters is a backslash, so a comment
that ends in one would swallow the next line of code without a word.
"""

import codecs
import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from davsim.base.errors import CompileError
from davsim.base.files import decode_text
from davsim.base.fingerprint import digest
from davsim.frontend.clang import toolchain
from davsim.frontend.clang.cache import built

SOURCE_EVENT = "davsim.source"
"""An audit event, with the path of each file that a unit is made from."""
_LINE_MARKER = re.compile(r'\n# \d+ "(.*)"')  # Several times as fast as `^`. The first line's file is named again.
_FILE_IN_ERROR = re.compile(r"^(?:In file included from )?(/.+?):\d+:|detected in '(.+)', but", re.MULTILINE)
_MISREAD = re.compile(rb"[\x81-\xfe]\\")


def files_in(preprocessed: str) -> frozenset[str]:
    return frozenset(map(unescaped, set(_LINE_MARKER.findall(preprocessed))))


def unescaped(name: str) -> str:
    """A file's name, from between the quotes of a line marker."""
    return os.fsdecode(name.encode(errors="surrogateescape").decode("unicode_escape").encode("latin-1"))


def preprocessed(arguments: Sequence[str | Path], is_library: Callable[[str], bool]) -> str:
    """Which files a unit includes is known only afterwards, so clang runs again if any of them needs a copy."""
    remapping: list[str] = []
    seen: set[str] = set()
    while True:
        text, failure = "", None
        try:
            text = toolchain.clang(["-E", *remapping, *arguments])
            files = set(files_in(text))
        except CompileError as error:
            failure, files = error, {"".join(groups) for groups in _FILE_IN_ERROR.findall(str(error))}
        copies = {file: copy for file in sorted(files - seen) if not is_library(file) and (copy := _copy_of(file))}
        seen |= files
        if failure and not copies:
            raise failure
        if not copies:
            for file in filter(os.path.isabs, files):
                sys.audit(SOURCE_EVENT, file)
            return text
        for file, copy in copies.items():
            remapping += _remapping(file, copy)


def _remapping(file: str, copy: Path) -> list[str]:
    """clang's flags for reading `copy` under the name `file`. The simple one splits its value at a semicolon."""
    if ";" not in file:
        return ["-Xclang", "-remap-file", "-Xclang", f"{file};{copy}"]
    entry = {"type": "file", "name": file, "external-contents": str(copy)}
    text = os.fsencode(json.dumps({"version": 0, "use-external-names": False, "roots": [entry]}, ensure_ascii=False))
    folder = built("recoded", digest(text), lambda folder: (folder / "overlay").write_bytes(text))
    return ["-ivfsoverlay", str(folder / "overlay")]


def _copy_of(file: str) -> Path | None:
    """None for a file that clang reads correctly as it is."""
    try:
        data = Path(file).read_bytes()
        data.decode()
    except OSError:
        return None
    except UnicodeDecodeError:
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or _MISREAD.search(data):
            text = decode_text(data).encode()
            return built("recoded", digest(text), lambda folder: (folder / "source").write_bytes(text)) / "source"
    return None
