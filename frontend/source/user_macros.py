"""Keeps a user's macros out of our headers, and out of what our macros expand to.

Where a macro of the user's has the name of something of ours, the preprocessor reads copies of our headers in which the
name has a prefix, and the prefix is then removed from its output. That output is the same as without the macro, so the
precompiled header is too. The system's headers that ours include get the same treatment.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import filterfalse
from pathlib import Path

from davsim.base.errors import CompileError, FileError
from davsim.base.files import read_text
from davsim.base.fingerprint import digest
from davsim.frontend.clang.cache import built, code_digest
from davsim.frontend.source.syntax import marked_file
from davsim.frontend.source.tokens import COMMENT, LITERAL, without_comments

_PREFIX = "__davsim_ours_"
_DEFINITION = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)", re.MULTILINE)
_CONDITION = re.compile(r"^[ \t]*#[ \t]*(?:if|elif)(?:.*\\\n)*.*", re.MULTILINE)
_REST_OF_LINE = r"(?:.*\\\n)*.*"
_MACRO = rf"(?P<head>^[ \t]*#[ \t]*define[ \t]+\w+(?P<parameters>\([^)]*\))?)(?P<body>{_REST_OF_LINE})"
_DIRECTIVE = rf"^[ \t]*#[ \t]*(?:include|if|el|undef|pragma|error|warning){_REST_OF_LINE}"
_PASTED = re.compile(r"(\w+)\s*(?=##)|##\s*(\w+)")
_MARKER = re.compile(r'\n# \d+ (".*") ([12])( 3)?')
_FILE_IN_ERROR = re.compile(r"^(?:In file included from )?(/.+?):\d+:", re.MULTILINE)


@cache
def _library_text(file: str) -> str:
    """Byte for byte."""
    return Path(file).read_text("latin-1")


@cache
def _headers_in(folders: tuple[Path, ...]) -> frozenset[str]:
    return frozenset(str(path) for folder in folders for path in folder.rglob("*.h"))


class Shield:
    """What is known of one run of the preprocessor. Which files a unit includes is known only afterwards."""

    def __init__(
        self, source: Path, defines: Iterable[str], folders: tuple[Path, ...], is_library: Callable[[str], bool]
    ) -> None:
        """`folders` hold our headers."""
        self._ours, self._is_library = _headers_in(folders), is_library
        self._macros = {name.partition("(")[0] for name in defines}
        self._system: dict[str, bool] = {}
        """Whether one of our headers brought it in."""
        self._users: set[str] = set()
        self._read_macros(str(source))

    def preprocessed(self, run: Callable[[Sequence[str]], str]) -> str:
        """`run` takes more arguments for the preprocessor."""
        renamed = self._renamed()
        while True:
            text, failure = "", None
            try:
                text = run(_overlay(renamed))
                self._learn(text)
            except CompileError as error:
                failure = CompileError(str(error).replace(_PREFIX, ""))
                for file in filterfalse(self._is_library, _FILE_IN_ERROR.findall(str(error))):
                    self._read_macros(file)
            before, renamed = renamed, self._renamed()
            if renamed == before:
                if failure:
                    raise failure
                return text.replace(_PREFIX, "")

    def _read_macros(self, file: str) -> None:
        if file not in self._users:
            self._users.add(file)
            with suppress(FileError):  # A line marker can name a file that is not here.
                self._macros.update(_DEFINITION.findall(read_text(file)))

    def _learn(self, text: str) -> None:
        in_ours = [False]
        for quoted, step, is_system in _MARKER.findall(text):
            if step == "2":
                in_ours = in_ours[:-1] or [False]
                continue
            file = marked_file(quoted)
            if file in self._ours:
                in_ours.append(True)
            elif is_system and Path(file).is_file():
                in_ours.append(in_ours[-1])
                self._system[file] = in_ours[-1] or self._system.get(file, False)
            else:
                in_ours.append(False)
                if not self._is_library(file):
                    self._read_macros(file)

    def _renamed(self) -> dict[str, list[str]]:
        """For each header, the names in it that need the prefix."""
        macros = sorted(name for name in self._macros if not name.startswith(("_", "DAVSIM_")))
        renamed = _occurrences(self._ours, macros)
        # The standard library's own names are reserved ones, apart from those that it offers, which are in lower case.
        included = (file for file, by_ours in self._system.items() if by_ours)
        renamed |= _occurrences(included, [name for name in macros if name[0].islower()])
        names = {name for found in renamed.values() for name in found}
        if names:
            # What our headers test configures them, and what any library defines is the library's macro too.
            names = names.difference(*map(_tested, self._ours), *map(_defined, [*self._ours, *self._system]))
        return {file: kept for file, found in renamed.items() if (kept := [name for name in found if name in names])}


@cache
def _defined(file: str) -> frozenset[str]:
    return frozenset(_DEFINITION.findall(_library_text(file)))


@cache
def _tested(file: str) -> frozenset[str]:
    conditions = re.sub(rf"{LITERAL}|{COMMENT}", "", "\n".join(_CONDITION.findall(_library_text(file))))
    return frozenset(re.findall(r"\w+", conditions))


@cache
def _words(file: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", without_comments(_library_text(file))))


def _occurrences(files: Iterable[str], names: Sequence[str]) -> dict[str, list[str]]:
    found = {
        file: [name for name in names if name in _library_text(file) and name in _words(file)]
        for file in (files if names else ())
    }
    return {file: names for file, names in found.items() if names}


def _with_prefix(text: str, names: Sequence[str]) -> str:
    def in_definition(found: re.Match[str]) -> str:
        # No macro can replace a parameter, or an operand of ##.
        safe = {*re.findall(r"\w+", found["parameters"] or ""), *map("".join, _PASTED.findall(found["body"]))}
        return found["head"] + _with_prefix(found["body"], [name for name in names if name not in safe])

    def replacement(found: re.Match[str]) -> str:
        if found["head"]:
            return in_definition(found)
        return _PREFIX + found[0] if found["name"] else found[0]

    if not names:
        return text
    name = rf"\b(?P<name>{'|'.join(names)})\b(?![\"'])"
    return re.sub(f"{LITERAL}|{COMMENT}|{_MACRO}|{_DIRECTIVE}|{name}", replacement, text, flags=re.MULTILINE)


def _overlay(renamed: Mapping[str, Sequence[str]]) -> list[str]:
    """The arguments that make clang read the copies under the names of the originals."""
    files = sorted(renamed)

    def write(folder: Path) -> None:
        roots = []
        for number, file in enumerate(files):
            (folder / str(number)).write_text(_with_prefix(_library_text(file), renamed[file]), "latin-1")
            roots.append({"type": "file", "name": file, "external-contents": str(number)})
        overlay = {"version": 0, "use-external-names": False, "overlay-relative": True, "roots": roots}
        (folder / "overlay.json").write_text(json.dumps(overlay, ensure_ascii=False), errors="surrogateescape")

    if not files:
        return []
    key = digest(
        [(file, _library_text(file), list(renamed[file])) for file in files],
        code_digest("frontend/source/user_macros.py", "frontend/source/tokens.py"),
    )
    return ["-ivfsoverlay", str(built("renamed", key, write) / "overlay.json")]
