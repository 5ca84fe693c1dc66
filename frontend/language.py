"""What building a kernel needs to know of its language, and the languages that are installed.

`BuildRules` is the first half of `sim.language.Language`. A built-in language is a folder of languages/ whose
`language.py` defines `LANGUAGE`. Another package offers its own through the entry-point group `davsim.languages`.
All are loaded at the first build, so a `language.py` imports anything heavy only when it needs it.
"""

import inspect
import re
import sys
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple

from davsim.base import plugins
from davsim.base.errors import Error
from davsim.base.fingerprint import digest
from davsim.isa.model.machine import Machine
from davsim.isa.model.sites import Frame
from davsim.isa.model.target import Layout

_GROUP = "davsim.languages"
_LONE_NOTE = "davsim.alone="


class KernelFacts(NamedTuple):
    """A compiled kernel, for deciding which cores run it."""

    annotations: frozenset[str]
    callees: Collection[str]
    """The symbol of each function that it can reach."""
    marks: Collection[str]
    """The symbol of each function named `davsim_...` that its file instantiates, reached or not."""
    defines: Mapping[str, str]
    text: str
    """Of the user's files."""
    pipes: Callable[[str], set[str]]
    """Builds it for a kind of core, and gives the names of the pipes that it uses there."""


class BuildRules:
    """The defaults describe plain CCE C."""

    name: str

    # The vendor's compiler lets one file mix languages, so these are asked of every language, for every file.

    include_dirs: tuple[Path, ...] = ()
    """The absolute folders of the headers that the language ships. They are searched after the user's."""
    precedence: int = 1
    """A file that includes the libraries of several languages belongs to the one with the highest."""
    rewrites: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = ()
    """Patterns of preprocessed text that clang refuses, each with what replaces it."""
    core_words: Mapping[str, str] = MappingProxyType({})
    """For a kind of core, a pattern of the words that only code for it has. They choose the build to try first."""
    core_tests: Mapping[str, str] = MappingProxyType({})
    """For a kind of core, a pattern of how code asks whether it is being built for that. Under `any`, for any kind."""

    def owns(self, file: str) -> bool:
        """Whether the file is part of the language's library. A line in there is not the user's to change."""
        return any(file.startswith(f"{folder}/") for folder in self.include_dirs)

    def recognises_files(self, files: Collection[str]) -> bool:
        """Whether a source that includes these files is in this language."""
        return any(map(self.owns, files))

    def recognises_text(self, source: bytes) -> bool:
        """A guess before the preprocessor has run, which spares a second run of it with `forced_headers`."""
        return False

    def stand_in(self, header: str) -> str | None:
        """The text that serves for an include which was not found."""
        return None

    def replaced_headers(self, folder: Path) -> Collection[str]:
        """Those in one of the user's include folders that cannot compile here, and whose `stand_in` is read instead."""
        return ()

    def refuse(self, path: Path, defines: Mapping[str, str], machine: Machine) -> None:
        """Raises an Error if the source asks the language for what it lacks, such as code for this chip."""

    def explain_missing_header(self, header: str, where: str) -> Error | None:
        """For a header of the language's that was not found. `where` is the file and line that include it."""
        return None

    def explain_missing_name(self, name: str) -> str | None:
        """Why a name is not declared, if it is the language's and the user has made no slip. It follows the name."""
        return None

    # These are asked of a file's own language.

    forced_headers: tuple[Path, ...] = ()
    """Read ahead of the source, and precompiled."""
    address_spaces: Literal["required", "preferred", "absent"] = "preferred"
    """Whether `__gm__` and the like are part of a pointer's type; see the prelude. Where they are only preferred, a
    file that does not compile with them is built without."""
    library_namespaces: tuple[str, ...] = ()
    """Their classes are not laid out as the vendor's, so they do not count against a core's stack."""

    def other_obstacles(self, text: str) -> list[str]:
        """Lines to follow the errors of this preprocessed text: what compiles in it, but would stop a run."""
        return []

    def note_statement(self, literal: str) -> str:
        """C++ that adds the text of a string literal to the notes of the run."""
        return f'davsim_request("note", (int64_t){literal});'

    def is_bookkeeping(self, frame: Frame) -> bool:
        """Whether the scalar work in this function and in what is inlined into it takes no time."""
        return False

    def screens_operands(self, frame: Frame) -> bool:
        """Whether this function only tests its arguments for a better message, which is no use of an unset value."""
        return False

    def declared_layout(self, kernel: KernelFacts) -> Layout | None:
        """The cores of one block, if the kernel declares them in another way than `__mix__` and the like."""
        return None

    def likely_cores(self, kernel: KernelFacts) -> str | None:
        """`vector`, `cube` or `mix` for a kernel that declares nothing. With None, its instructions decide."""
        return None

    def lone_type(self, kernel: KernelFacts) -> str:
        """The kernel's declared type, if the chip starts no scheduler of cross-core flags for it."""
        notes = (note for note in kernel.annotations if note.startswith(_LONE_NOTE))
        return next(notes, "").removeprefix(_LONE_NOTE)


def installed() -> tuple[BuildRules, ...]:
    """In order of precedence."""
    return _found_on(tuple(sys.path))


@lru_cache(maxsize=1)
def _found_on(search_path: tuple[str, ...]) -> tuple[BuildRules, ...]:
    """The module search path decides which packages offer entry points."""
    files = sorted(plugins.PACKAGE.glob("languages/*/language.py"))
    languages = {file.parent.name: plugins.built_in(file, "LANGUAGE") for file in files}
    for name, language in plugins.offered(_GROUP, BuildRules).items():
        if name in languages:
            raise Error(f"the entry point `{name}` of {_GROUP} has the name of a built-in language")
        languages[name] = language
    return tuple(sorted(languages.values(), key=lambda language: (-language.precedence, language.name)))


def language_of(files: Collection[str]) -> BuildRules:
    """Of a source that includes these files."""
    return next(language for language in installed() if language.recognises_files(files))


def likely_language(source: bytes, otherwise: BuildRules | None = None) -> BuildRules:
    shown = (language for language in installed() if language.recognises_text(source))
    return next(shown, otherwise or language_of(()))


def rules_digest() -> str:
    """Of the files that define the installed languages, for the key of a build that follows their rules."""
    classes = (kind for language in installed() for kind in type(language).__mro__ if issubclass(kind, BuildRules))
    return digest([Path(file).read_bytes() for file in dict.fromkeys(map(inspect.getfile, classes))])
