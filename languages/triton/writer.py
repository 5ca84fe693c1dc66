"""The text of one LLVM function as it is written, and the declarations that it needs."""

from collections.abc import Sequence

from davsim.frontend.ir.text import typed_value
from davsim.isa.model.instruction import SYMBOL_PREFIX, Form, Packed
from davsim.isa.model.machine import Machine
from davsim.isa.model.target import Target

SPACES = {"gm": 1, "ub": 2, "cbuf": 3, "ca": 4, "cb": 5, "cc": 6}
"""The compiler's names for memories, with their address spaces in CCE C as davsim builds it."""
GEOMETRY = {
    "block": "@__davsim_block",
    "blocks": "@__davsim_blocks",
    "subblock": "@__davsim_subblock",
    "subblocks": "@__davsim_subblocks",
}


class Writer:
    """Operands and results are text with the type in front, as in `i64 %3`."""

    def __init__(self, target: Target[Machine], declarations: dict[str, str]) -> None:
        """`declarations` is shared by the functions of a module, and goes by symbol."""
        self.target, self.declarations = target, declarations
        self.lines: list[str] = []
        self.location = ""
        """The debug node of the lines that follow."""

    def emit(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}, !dbg {self.location}" if self.location else f"  {instruction}")

    def assign(self, kind: str, instruction: str) -> str:
        name = f"%t{len(self.lines)}"
        self.emit(f"{name} = {instruction}")
        return f"{kind} {name}"

    def call(self, returns: str, symbol: str, arguments: Sequence[str]) -> str:
        """Of a function that is declared here. The result is empty if it has none."""
        kinds = ", ".join(typed_value(argument)[0] for argument in arguments)
        self.declarations.setdefault(symbol, f"declare {returns} {symbol}({kinds}) #0")
        instruction = f"call {returns} {symbol}({', '.join(arguments)})"
        if returns != "void":
            return self.assign(returns, instruction)
        self.emit(instruction)
        return ""

    def issue(self, name: str, *arguments: str, **types: str) -> str:
        """Hands over an instruction of the table, in the form that has these element types and this many words."""
        form = self._form(name, len(arguments), types)
        returns = "void" if form.instruction.returns == "void" else "i64"
        return self.call(returns, f"@{SYMBOL_PREFIX}{form.symbol}", arguments)

    def geometry(self, name: str) -> str:
        self.declarations[GEOMETRY[name]] = f"{GEOMETRY[name]} = external constant i64"
        return self.assign("i64", f"load i64, ptr {GEOMETRY[name]}")

    def _form(self, name: str, count: int, types: dict[str, str]) -> Form:
        fitting = [
            form
            for form in self.target.instructions[name].by_symbol.values()
            if len(form.arguments) == count and all(form.types[key].name == kind for key, kind in types.items())
        ]
        return max(fitting, key=lambda form: any(isinstance(argument, Packed) for argument in form.arguments))
