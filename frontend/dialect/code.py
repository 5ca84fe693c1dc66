"""The functions that a unit's kernels can reach, from its unoptimised IR."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from davsim.frontend.dialect.spelling import SourceText
from davsim.frontend.ir.debug_info import DebugInfo
from davsim.frontend.ir.text import LOCAL, NAME, Function, functions
from davsim.frontend.source.syntax import DEVICE_NOTE, KERNEL_NOTE
from davsim.isa.model.sites import Frame

_SYMBOL = re.compile(f"@({NAME})")
_INSTRUCTION = re.compile(rf"^  (?:(%{NAME}) = )?(?:tail )?(\w+) ?(.*?)(?:, !dbg (!\d+).*)?$", re.MULTILINE)
_CALLEE = re.compile(rf"@({NAME})\(")
_DEFINITION = re.compile(r"!dbg (!\d+)")
_ANNOTATIONS = re.compile(r"\n@llvm\.global\.annotations = .*")


class Refusal(NamedTuple):
    file: str
    line: int
    message: str
    fix: str


class Instruction(NamedTuple):
    name: str
    """Of its result, or empty."""
    opcode: str
    rest: str
    location: str
    """Its debug node, or empty."""

    @property
    def callee(self) -> str:
        found = _CALLEE.search(self.rest) if self.opcode == "call" else None
        return found[1] if found else ""

    @property
    def inputs(self) -> list[str]:
        return LOCAL.findall(self.rest)


def instructions(function: Function) -> list[Instruction]:
    return [Instruction(*groups) for groups in _INSTRUCTION.findall(function.body)]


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
        pending = list(self.kernels)
        while pending:
            name = pending.pop()
            if name not in self.callees:
                named = dict.fromkeys(_SYMBOL.findall(self.defined[name].body))
                self.callees[name] = [symbol for symbol in named if symbol in self.defined]
                pending += self.callees[name]

    @cached_property
    def users(self) -> list[Function]:
        """Those that the user wrote."""
        return [self.defined[name] for name in self.callees if self.is_users(name)]

    def node(self, symbol: str) -> dict[str, str]:
        """The fields of a function's debug node."""
        found = _DEFINITION.search(self.defined[symbol].header)
        return self.debug.fields(found[1]) if found else {}

    def definition(self, symbol: str) -> Frame | None:
        found = _DEFINITION.search(self.defined[symbol].header) if symbol in self.defined else None
        return self.debug.scope(found[1]) if found else None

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
        return (item for item in instructions(function) if item.location and item.callee)
