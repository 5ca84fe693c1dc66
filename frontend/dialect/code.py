"""The functions that a unit's kernels can reach, from its unoptimised IR."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from davsim.frontend.dialect.spelling import SourceText
from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.text import NAME, Function, Instruction, functions, instructions, reach
from davsim.frontend.source.syntax import DEVICE_NOTE, KERNEL_NOTE
from davsim.isa.model.sites import Frame

_SYMBOL = re.compile(f"@({NAME})")
_ANNOTATIONS = re.compile(r"\n@llvm\.global\.annotations = .*")


class Refusal(NamedTuple):
    file: str
    line: int
    message: str
    fix: str


def _annotation(module: str, note: str) -> re.Pattern[str] | None:
    """Matches each entry of the module's annotations that gives a symbol this note."""
    end = module.find(f' c"{note}\\00", section "llvm.metadata"')
    if end < 0:
        return None
    string = module[module.rfind("\n", 0, end) + 1 : end].partition(" ")[0]
    return re.compile(rf"\{{ ptr @({NAME}), ptr {re.escape(string)},")


def _annotated(module: str, note: str) -> set[str]:
    entry, annotations = _annotation(module, note), _ANNOTATIONS.search(module)
    return set(entry.findall(annotations[0])) if entry and annotations else set()


def without_device_marks(module: str) -> str:
    """Only this check reads them, and the search for kernels is slow with thousands of annotations."""
    entry = _annotation(module, DEVICE_NOTE)
    return _ANNOTATIONS.sub(lambda line: entry.sub("{", line[0]), module, count=1) if entry else module


class DeviceFunctions:
    def __init__(self, module: str, debug: DebugInfo, preprocessed: str) -> None:
        self.module, self.debug, self.source = module.partition("\n!llvm.")[0], debug, SourceText(preprocessed)
        self.defined = {function.name: function for function in functions(self.module)}
        self.kernels = sorted(_annotated(self.module, KERNEL_NOTE) & self.defined.keys())
        self.marked = _annotated(self.module, DEVICE_NOTE).union(self.kernels)
        self.callees: dict[str, list[str]] = {}
        """For each function that a kernel can reach."""
        reach(self.kernels, self._find_callees)

    def _find_callees(self, name: str) -> list[str]:
        named = dict.fromkeys(_SYMBOL.findall(self.defined[name].body))
        self.callees[name] = [symbol for symbol in named if symbol in self.defined]
        return self.callees[name]

    @cached_property
    def users(self) -> list[Function]:
        """Those that the user wrote."""
        return [self.defined[name] for name in self.callees if self.is_users(name)]

    def node(self, symbol: str) -> dict[str, str]:
        """The fields of a function's debug node."""
        return self.debug.fields(self.defined[symbol].location)

    def definition(self, symbol: str) -> Frame | None:
        location = self.defined[symbol].location if symbol in self.defined else ""
        return self.debug.scope(location) if location else None

    def is_users(self, symbol: str) -> bool:
        frame = self.definition(symbol)
        return frame is not None and not frame.library

    def is_constexpr(self, symbol: str) -> bool:
        frame = self.definition(symbol)
        return frame is not None and "constexpr" in self.source.declaration(frame)

    def frame(self, instruction: Instruction) -> Frame:
        return self.debug.frames(instruction.location)[0]

    def offset(self, instruction: Instruction) -> int | None:
        """Where in the preprocessed text clang puts its expression: at a name, or at the operator."""
        if not instruction.location:
            return None
        column = int(self.debug.fields(instruction.location).get("column", 0))
        return self.source.offset(self.frame(instruction), column)

    def refusal(self, instruction: Instruction, message: str, fix: str) -> Refusal:
        frame = self.frame(instruction)
        return Refusal(frame.file, frame.line, message, fix)

    def calls(self, function: Function) -> Iterator[Instruction]:
        return (item for item in instructions(function.body) if item.location and item.callee)
