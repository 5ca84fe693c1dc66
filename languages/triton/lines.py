"""Python's lines as LLVM's debug information."""

import ast
import linecache
import os
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from davsim.languages.triton.mlir import Place

LIBRARY = "/ascendnpuir/lib/meta_op.bc"
"""Stands for the source of the compiler's library, which comes without lines."""

_FIRST_NODES = (
    "distinct !DICompileUnit(language: DW_LANG_Python, file: !3, emissionKind: LineTablesOnly)",
    '!{i32 2, !"Debug Info Version", i32 3}',
    "!DISubroutineType(types: !{})",
)


class _Statement(NamedTuple):
    function: str
    starts: tuple[int, ...]
    """The first line of each statement of that function that holds it, from the outermost, and then its own."""


def quoted(text: str) -> str:
    """As a string of LLVM's."""
    return '"' + "".join(map(_escaped, os.fsencode(text))) + '"'


def _escaped(byte: int) -> str:
    return chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\{byte:02X}"


@lru_cache(maxsize=64)
def _statements(source: str) -> dict[int, _Statement]:
    """The innermost at each line."""
    found: dict[int, _Statement] = {}

    def visit(node: ast.AST, statement: _Statement) -> None:
        if isinstance(node, ast.stmt):
            if isinstance(node, ast.FunctionDef):
                statement = _Statement(node.name, ())
            statement = statement._replace(starts=(*statement.starts, node.lineno))
            found.update(dict.fromkeys(range(node.lineno, (node.end_lineno or 0) + 1), statement))
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                visit(child, statement)

    visit(ast.parse(source), _Statement("", ()))
    return found


class Lines:
    """The metadata of one module, which has one kernel."""

    def __init__(self, kernel: str, start: Place) -> None:
        self._start = start
        self._files: dict[str, dict[int, _Statement]] = {}
        self._numbers = {text: f"!{number}" for number, text in enumerate(_FIRST_NODES)}
        self.kernel = self._subprogram(kernel, *start)

    def location(self, places: Sequence[Place], library_function: str = "") -> str:
        """`places` is a call chain, innermost first."""
        *inner, outermost = places if places and places[-1][0] == self._start[0] else (*places, self._start)
        node = self._at(outermost[0], self._statement(outermost).starts, self.kernel, "")
        frames = [(place[0], self._statement(place)) for place in reversed(inner)]
        if library_function:
            frames.append((LIBRARY, _Statement(library_function, (1,))))
        for file, (function, starts) in frames:
            node = self._at(file, starts, self._subprogram(function, file, starts[0]), f", inlinedAt: {node}")
        return node

    def text(self) -> str:
        nodes = "".join(f"{number} = {text}\n" for text, number in self._numbers.items())
        return f"!llvm.dbg.cu = !{{!0}}\n!llvm.module.flags = !{{!1}}\n{nodes}"

    def _statement(self, place: Place) -> _Statement:
        """Triton places a call at one of its arguments, which may be on any line of the statement."""
        file, line = place
        if file not in self._files:
            self._files[file] = _statements("".join(linecache.getlines(file)))
        return self._files[file].get(line, _Statement("", (line,)))

    def _at(self, file: str, starts: Sequence[int], scope: str, caller: str) -> str:
        """Code that the optimiser merges from two branches gets the line of the block that holds both."""
        for line in starts[1:-1]:
            scope = self._node(f"distinct !DILexicalBlock(scope: {scope}, file: {self._file(file)}, line: {line})")
        return self._node(f"!DILocation(line: {starts[-1]}, scope: {scope}{caller})")

    def _subprogram(self, name: str, file: str, line: int) -> str:
        fields = f"name: {quoted(name)}, file: {self._file(file)}, line: {line}, type: !2"
        return self._node(f"distinct !DISubprogram({fields}, spFlags: DISPFlagDefinition, unit: !0)")

    def _file(self, file: str) -> str:
        return self._node(f'!DIFile(filename: {quoted(file)}, directory: "/")')

    def _node(self, text: str) -> str:
        return self._numbers.setdefault(text, f"!{len(self._numbers)}")
