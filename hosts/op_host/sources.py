"""Which files of a library make up one operator's host code.

The vendor's build links all operators into one library, so each may use the others' code. Here another file is compiled
only if it registers something for this operator, or defines a name that the link misses.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

from davsim.hosts.op_host.linking import Symbol
from davsim.hosts.projects.project import (
    SETS_TILING,
    SOURCE_SUFFIXES,
    Project,
    code_of,
    companion,
    is_calling_layer,
    plain,
)

_DEFINITION = re.compile(r"\bOP_ADD\s*\(\s*(\w+)")
_FOR_OPERATOR = re.compile(r"\b(?:OP_ADD|IMPL_OP\w*)\s*\(\s*(\w+)")
_REGISTRATION = re.compile(r'^\s*[A-Z][A-Z_\d]+\s*\(\s*"?(\w+)', re.MULTILINE)
_STRATEGY = re.compile(r'^\s*\w*REGISTER\w*_TEMPLATE\w*\s*\(\s*"?(\w+)', re.MULTILINE)
"""One of the ways to tile an operator, which its tiling function finds in a table."""
_BODY = r"\([^;{}]*\)[\w\s]*(?::[^;{]*)?(?:\{|=\s*default)"


class Sources:
    def __init__(self, project: Project, operator: str | None) -> None:
        self._project, self._text = project, cache(code_of)
        self._names = {name for path in project.host_sources for name in _DEFINITION.findall(self._text(path))}
        wanted = {name for name in self._names if plain(name) == plain(operator or "")}
        siblings = self._names - wanted if wanted else set()
        self._names -= siblings
        self.own = [path for path in project.host_sources if not self._is_only_for(path, siblings)]
        """The project's files, but for those of its other operators."""

    def _is_only_for(self, path: Path, operators: set[str]) -> bool:
        named = set(_FOR_OPERATOR.findall(self._text(path)))
        return bool(named) and named <= operators

    def registering(self) -> list[Path]:
        """The dependencies' files with functions for this operator. A macro may hide its name from the text."""
        candidates = self._usable(self._project.dependency_sources, other_chips=False)
        found = [path for path in candidates if self._names.intersection(_REGISTRATION.findall(self._text(path)))]
        return found if any(SETS_TILING.search(self._text(path)) for path in (*self.own, *found)) else candidates

    def defining(self, symbols: Sequence[Symbol], headers: Sequence[Path], *, other_chips: bool) -> Iterator[Path]:
        """The files that seem to define these. `headers` are those that the files so far include."""
        if not symbols:
            return
        project = self._project
        folders = dict.fromkeys(header.parent for header in headers if "op_kernel" not in header.parts)
        near = (path for folder in folders for path in sorted(folder.glob("*")) if path.suffix in SOURCE_SUFFIXES)
        listed = [*project.host_sources, *filter(None, map(companion, headers)), *project.borrowed_sources, *near]
        candidates = self._usable((path for path in listed if path not in self.own), other_chips=other_chips)
        neighbours = self._usable(project.neighbour_sources, other_chips=False) if other_chips else []
        found = (list(self.definers(symbol, candidates)) or self.definers(symbol, neighbours) for symbol in symbols)
        for path in dict.fromkeys(chain.from_iterable(found)):
            yield path
            served = set(_FOR_OPERATOR.findall(self._text(path)))
            yield from (other for other in candidates if served.intersection(_STRATEGY.findall(self._text(other))))

    def _usable(self, paths: Iterable[Path], *, other_chips: bool) -> list[Path]:
        found = dict.fromkeys(path.resolve() for path in paths)
        paths = (path for path in found if other_chips or not self._project.is_for_other_chips(path))
        return [path for path in paths if not is_calling_layer(self._text(path)) and "OP_ADD" not in self._text(path)]

    def definers(self, symbol: Symbol, candidates: Sequence[Path]) -> Iterator[Path]:
        name = re.escape(symbol.parts[-1])
        if symbol.mangled.startswith("_ZT"):  # A class's tables go with its functions.
            definition = re.compile(rf"{name}\s*::\s*~?\w+\s*{_BODY}")
        else:
            definition = re.compile(name + r"\s*" + (_BODY if symbol.is_function else rf"(?:{_BODY}|[=[{{;])"))
        for path in candidates:
            text = self._text(path)
            if all(part in text for part in symbol.parts[-2:]):
                starts = (found.start() for found in definition.finditer(text))
                if any(_is_in_scope(text[max(start - 200, 0) : start], symbol) for start in starts):
                    yield path


def _is_in_scope(before: str, symbol: Symbol) -> bool:
    """Whether the text before a name lets it be this symbol: a type or nothing, or else the symbol's own scope."""
    if qualifier := re.search(r"(\w+)\s*(?:<[^<>]*>)?::\s*~?$", before):
        return qualifier[1] in symbol.parts
    return not re.search(r"(?:[\w.(!]|->)$", before)
