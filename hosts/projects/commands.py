"""The commands of CMake files, with their variables filled in. Nothing is run.

A branch is left out only if its condition is known to be false. The body of a loop or a function is read once, where it
is written. A word with a `$` left in it has a part that is not known.
"""

import glob
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from davsim.base.files import read_text
from davsim.hosts.projects.conditions import Truth, both, decide, either, is_true, negation

_WORD = re.compile(r'#\[\[(?s:.*?)\]\]|#.*|[()]|(?:"(?:\\.|[^"\\])*"|\\.|[^\s()"#])+')
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_GENERATOR = re.compile(r"\$<(\w+):((?:(?!\$<)[^>])*)>")


class Command(NamedTuple):
    name: str
    words: list[str]
    folder: Path
    """What its relative paths start from."""
    in_function: bool
    is_certain: bool
    """No condition around it is in doubt."""

    def paths(self) -> list[Path]:
        """The words that name something that exists."""
        found = (os.path.normpath(self.folder / word) for word in self.words if "$" not in word)
        return list(map(Path, filter(os.path.exists, found)))


@dataclass(frozen=True)
class _Branch:
    taken: Truth
    earlier: Truth = False
    """Whether an earlier branch of the same `if` was taken."""


def build_file(folder: Path) -> Path:
    return folder / "CMakeLists.txt"


@dataclass
class Scope:
    """The variables of one folder. Those that are `given` stand for the command line, so no default replaces them."""

    folder: Path
    variables: dict[str, str]
    given: Mapping[str, str]
    files: list[Path]
    """All that were read, in any scope."""
    doubtful: frozenset[str] = frozenset()
    """Variables that were set in a branch which may not be taken. They serve for paths, and decide no condition."""
    in_function: bool = False

    @classmethod
    def of_project(cls, root: Path, given: Mapping[str, str]) -> "Scope":
        return cls(root, {"CMAKE_SOURCE_DIR": str(root), "PROJECT_SOURCE_DIR": str(root), **given}, given, [])

    def inside(self, folder: Path) -> "Scope":
        return replace(self, folder=folder, variables=dict(self.variables))

    def commands(self) -> Iterator[Command]:
        """Those of this folder's CMakeLists.txt, and of the files that it includes."""
        self.variables["CMAKE_CURRENT_SOURCE_DIR"] = str(self.folder)
        return self._read(build_file(self.folder), True, ())

    def _read(self, file: Path, taken: Truth, including: tuple[Path, ...]) -> Iterator[Command]:
        if file in including or not file.is_file():
            return
        self.files.append(file)
        branches, scopes = [_Branch(taken)], [self]
        for name, written in _parsed(read_text(file)):
            scope = scopes[-1]
            scope.variables["CMAKE_CURRENT_LIST_DIR"] = str(file.parent)
            if name in ("if", "elseif", "else", "endif"):
                scope._branch(branches, name, written)
            elif name in ("function", "macro"):
                scopes.append(replace(scope.inside(scope.folder), in_function=True))
            elif name in ("endfunction", "endmacro"):
                scopes = scopes[:-1] or scopes
            elif (active := both(*(branch.taken for branch in branches))) is not False:
                command = Command(name, scope._words(written), scope.folder, scope.in_function, bool(active))
                scope._assign(command, written)
                yield command
                for path in command.paths()[:1] if name == "include" else ():
                    yield from scope._read(path, active, (*including, file))

    def _branch(self, branches: list[_Branch], name: str, written: Sequence[str]) -> None:
        earlier: Truth = False
        if name != "if" and len(branches) > 1:
            last = branches.pop()
            earlier = either(last.earlier, last.taken)
        if name != "endif":
            known = {key: value for key, value in self.variables.items() if key not in self.doubtful}
            holds = True if name == "else" else decide([_expanded(word, known) for word in written], known)
            branches.append(_Branch(both(holds, negation(earlier)), earlier))

    def _words(self, written: Sequence[str]) -> list[str]:
        words = (word[1:-1] if word[0] == word[-1] == '"' else word for word in written if word not in ("(", ")"))
        texts = (_generated(_expanded(word, self.variables)) for word in words)
        return [item for text in texts for item in text.split(";") if item]

    def _assign(self, command: Command, written: Sequence[str]) -> None:
        if assignment := self._assignment(command):
            name, values = assignment
            self.variables[name] = ";".join(values)
            is_certain = command.is_certain and self.doubtful.isdisjoint(_VARIABLE.findall(" ".join(written)))
            self.doubtful = self.doubtful - {name} if is_certain else self.doubtful | {name}

    def _assignment(self, command: Command) -> tuple[str, list[str]] | None:
        match command.name, command.words:
            case "set", [name, *values] if "CACHE" not in values or name not in self.given:
                return name, list(takewhile(lambda word: word not in ("CACHE", "PARENT_SCOPE"), values))
            case "option", [name, _, *default] if name not in self.variables:
                return name, default or ["OFF"]
            case "list", ["APPEND", name, *values]:
                return name, [self.variables.get(name, ""), *values]
            case "list", ["REMOVE_ITEM", name, *values] if name in self.variables:
                return name, [item for item in self.variables[name].split(";") if item not in values]
            case "get_filename_component", [name, path, "ABSOLUTE" | "REALPATH" | "DIRECTORY" as part] if (
                "$" not in path
            ):
                whole = Path(os.path.normpath(self.folder / path))
                return name, [str(whole.parent if part == "DIRECTORY" else whole)]
            case "file", ["GLOB", name, *patterns] if "RELATIVE" not in patterns and "$" not in "".join(patterns):
                found = (path for pattern in patterns for path in glob.glob(pattern, root_dir=self.folder))  # noqa: PTH207
                return name, sorted(str(self.folder / path) for path in found)
            case ("file" | "list" | "string", [*words]) if changed := self.variables.keys() & words[1:]:
                if words[0] not in ("FIND", "GET", "LENGTH", "REMOVE_DUPLICATES", "SORT"):
                    return min(changed), [f"${{{min(changed)}}}"]
        return None


def _parsed(text: str) -> Iterator[tuple[str, list[str]]]:
    name, words, depth = "", list[str](), 0
    for word in _WORD.findall(text):
        if word.startswith("#"):
            continue
        depth += {"(": 1, ")": -1}.get(word, 0)
        if word == ")" and not depth:
            yield name, words[1:]
            words = []
        elif depth:
            words.append(word)
        else:
            name = word.lower()


def _expanded(word: str, variables: Mapping[str, str]) -> str:
    for _ in range(2):  # A name may itself hold a variable.
        word = _VARIABLE.sub(lambda use: variables.get(use[1], use[0]), word)
    return word


def _generated(word: str) -> str:
    """Works out the generator expressions that only choose whether a word is there."""

    def value(found: re.Match[str]) -> str:
        kind, inner = found[1], found[2]
        truth = {"BOOL": is_true(inner), "NOT": negation(is_true(inner)), "COMPILE_LANGUAGE": "CXX" in inner}.get(kind)
        if truth is not None:
            return str(int(truth))
        return {"BUILD_INTERFACE": inner, "1": inner, "0": ""}.get(kind, found[0])

    while (simpler := _GENERATOR.sub(value, word)) != word:
        word = simpler
    return word
