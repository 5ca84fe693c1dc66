"""Python's lines as LLVM's debug information."""

import ast
import linecache
import os
from collections.abc import Sequence
from functools import lru_cache

from davsim.languages.triton.mlir import Place

LIBRARY = "/ascendnpuir/lib/meta_op.bc"
"""Stands for the source of the compiler's library, which comes without lines."""

_FIRST_NODES = (
    "distinct !DICompileUnit(language: DW_LANG_Python, file: !3, emissionKind: LineTablesOnly)",
    '!{i32 2, !"Debug Info Version", i32 3}',
    "!DISubroutineType(types: !{})",
)


def quoted(text: str) -> str:
    """As a string of LLVM's."""
    plain = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\{byte:02X}" for byte in os.fsencode(text)
    )
    return f'"{"".join(plain)}"'


@lru_cache(maxsize=64)
def _outline(source: str) -> dict[int, tuple[int, str]]:
    """For each line in a function, the first line of its statement, and the function's name."""
    outline: dict[int, tuple[int, str]] = {}
    for function in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)):
        for node in ast.walk(function):  # Outer statements come first.
            if isinstance(node, ast.stmt):
                outline |= dict.fromkeys(range(node.lineno, (node.end_lineno or 0) + 1), (node.lineno, function.name))
    return outline


class Lines:
    """The metadata of one module, which has one kernel."""

    def __init__(self, kernel: str, start: Place) -> None:
        self.start = start
        self._outlines: dict[str, dict[int, tuple[int, str]]] = {}
        self._numbers = {text: f"!{number}" for number, text in enumerate(_FIRST_NODES)}
        self.kernel = self._subprogram(kernel, *start)

    def location(self, places: Sequence[Place], library_function: str = "") -> str:
        """`places` is a call chain, innermost first."""
        *inner, outermost = places if places and places[-1][0] == self.start[0] else (*places, self.start)
        node = self._node(f"!DILocation(line: {self._frame(outermost)[2]}, scope: {self.kernel})")
        frames = [self._frame(place) for place in reversed(inner)]
        if library_function:
            frames.append((library_function, LIBRARY, 1))
        for function, file, line in frames:
            scope = self._subprogram(function, file, 0)
            node = self._node(f"!DILocation(line: {line}, scope: {scope}, inlinedAt: {node})")
        return node

    def text(self) -> str:
        nodes = "".join(f"{number} = {text}\n" for text, number in self._numbers.items())
        return f"!llvm.dbg.cu = !{{!0}}\n!llvm.module.flags = !{{!1}}\n{nodes}"

    def _frame(self, place: Place) -> tuple[str, str, int]:
        """Triton places a call at one of its arguments, which may be on any line of the statement."""
        file, line = place
        if file not in self._outlines:
            self._outlines[file] = _outline("".join(linecache.getlines(file)))
        first_line, function = self._outlines[file].get(line, (line, ""))
        return function, file, first_line

    def _subprogram(self, name: str, file: str, line: int) -> str:
        source = self._node(f'!DIFile(filename: {quoted(file)}, directory: "/")')
        fields = f"name: {quoted(name)}, file: {source}, line: {line}, type: !2, spFlags: DISPFlagDefinition, unit: !0"
        return self._node(f"distinct !DISubprogram({fields})")

    def _node(self, text: str) -> str:
        return self._numbers.setdefault(text, f"!{len(self._numbers)}")
