"""Which values of a function are constant expressions. clang folds only the plainest of them before optimising."""

import re

from davsim.frontend.dialect.code import DeviceFunctions
from davsim.frontend.ir.text import NAME, Function, Instruction, instructions

_GLOBAL = re.compile(f"@{NAME}")


class Values:
    """The instructions of one function, by what they define and use."""

    def __init__(self, code: DeviceFunctions, function: Function) -> None:
        self._code = code
        self.instructions = instructions(function.body)
        self._parameters = {parameter.rpartition(" ")[2] for parameter in function.parameters}
        self.definitions = {item.name: item for item in self.instructions if item.name}
        self._uses: dict[str, list[Instruction]] = {}
        for item in self.instructions:
            for name in item.inputs:
                self._uses.setdefault(name, []).append(item)

    def consumer(self, instruction: Instruction) -> Instruction | None:
        return next(iter(self._uses.get(instruction.name, ())), None)

    def sources(self, instruction: Instruction) -> list[Instruction]:
        return [self.definitions[name] for name in instruction.inputs if name in self.definitions]

    def is_constant(self, instruction: Instruction) -> bool:
        pending, seen = [instruction], {instruction}
        while pending:
            item = pending.pop()
            if not self._may_be_constant(item):
                return False
            sources = self.sources(item)
            if item.opcode == "alloca" and self._is_temporary(item):
                sources = [use for use in self._uses.get(item.name, ()) if use.opcode == "store"]
            fresh = set(sources) - seen
            seen |= fresh
            pending += fresh
        return True

    def _may_be_constant(self, item: Instruction) -> bool:
        """Given that what it reads is."""
        if not self._parameters.isdisjoint(item.inputs):
            return False
        if item.opcode == "alloca":
            return self._is_temporary(item) or self._is_constexpr_variable(item)
        if item.opcode == "call":
            return item.callee.startswith("llvm.") or self._code.is_constexpr(item.callee)
        return all(self._is_constant_global(name) for name in _GLOBAL.findall(item.operands))

    def _is_constant_global(self, name: str) -> bool:
        pattern = rf"\n{re.escape(name)} = (?!external )[\w ()]*\bconstant "
        return re.search(pattern, self._code.module) is not None

    def _is_temporary(self, variable: Instruction) -> bool:
        return variable.name.startswith(("%ref.tmp", "%agg.tmp"))

    def _is_constexpr_variable(self, variable: Instruction) -> bool:
        first = next((use for use in self._uses.get(variable.name, ()) if use.location), None)
        name = re.escape(variable.name.lstrip("%").rstrip("0123456789"))
        line = self._code.source.line(self._code.frame(first)) if first else ""
        return re.search(rf"\bconstexpr\b[^;=]*\b{name}", line) is not None
