"""One core's part of a kernel as a whole LLVM module: the compiler's code, and what it calls of the library."""

import re
from collections.abc import Sequence

from davsim.base.errors import CompileError
from davsim.frontend.ir.text import call_in, split_list, typed_value
from davsim.isa.model.machine import Machine
from davsim.isa.model.target import Target
from davsim.languages.triton import mlir, printing
from davsim.languages.triton.hivm import pipe_number
from davsim.languages.triton.inlining import left_as_calls
from davsim.languages.triton.intrinsics import write_intrinsic
from davsim.languages.triton.library import INTRINSIC, library
from davsim.languages.triton.lines import Lines, quoted
from davsim.languages.triton.mlir import Definition, llvm_type
from davsim.languages.triton.translation import Translation, symbol
from davsim.languages.triton.writer import Writer

_KERNEL = "@kernel"
_NOTE = "{ ptr, ptr, i32 }"
_MARKS = f"""
@kernel.note = private constant [14 x i8] c"davsim.kernel\\00", section "llvm.metadata"
@llvm.global.annotations = appending global [1 x {_NOTE}] [{_NOTE} {{ ptr {_KERNEL}, ptr @kernel.note, i32 0 }}]
attributes #0 = {{ nounwind null_pointer_is_valid }}
attributes #1 = {{ alwaysinline nounwind null_pointer_is_valid }}
attributes #2 = {{ noinline nounwind null_pointer_is_valid }}
"""


class Linker:
    def __init__(self, lowered: str, kind: str, target: Target[Machine]) -> None:
        self._definitions = {definition.symbol: definition for definition in mlir.parse(lowered)}
        self._library, self._target = library(kind), target
        self._declarations: dict[str, str] = {}
        self._functions: dict[str, str] = {}

    def module(self, entry: str, name: str) -> str:
        """`entry` is the compiler's function for this core, and `name` the user's for the kernel."""
        function = self._definitions[entry]
        lines = Lines(name, function.operation.places[-1])
        self._add_kernel(function, lines)
        declarations = [text for name, text in self._declarations.items() if name not in self._functions]
        constants = [_constant(item) for item in self._definitions.values() if item.operation.name != "llvm.func"]
        parts = [self._library.types, *constants, *declarations, *self._functions.values(), _MARKS, lines.text()]
        return "\n".join(parts)

    def _writer(self) -> Writer:
        return Writer(self._target, self._declarations)

    def _add_kernel(self, function: Definition, lines: Lines) -> None:
        out, parameters, arguments = self._writer(), list[str](), list[str]()
        out.location = lines.location(())
        expanded = [llvm_type(kind) for _, kind in function.blocks[0].arguments]
        while len(arguments) < len(expanded):
            kind = expanded[len(arguments)]
            parameters.append(f"{kind} %p{len(parameters)}")
            is_view = kind.startswith("ptr")  # It has become two pointers, an offset, a size and a stride.
            arguments += [*parameters[-1:] * 2, "i64 0", "i64 0", "i64 1"] if is_view else parameters[-1:]
        translation = Translation(function, out, lines)
        body = translation.body(arguments)
        self._functions[_KERNEL] = (
            f"define void {_KERNEL}({', '.join(parameters)}) #0 !dbg {lines.kernel} {{\n{body}\n}}"
        )
        self._add_callees(translation.callees)
        for name in left_as_calls(self._functions, list(map(symbol, translation.callees))):
            self._functions[name] = self._functions[name].replace(" #1 {", " #2 {", 1)

    def _add_callees(self, names: Sequence[str]) -> None:
        for name in names:
            if symbol(name) in self._functions:
                continue
            definition = self._definitions[name]
            returns, kinds = _signature(definition)
            parameters, out = [f"{kind} %p{index}" for index, kind in enumerate(kinds)], self._writer()
            if definition.blocks:
                translation = Translation(definition, out, None)
                self._define(symbol(name), returns, parameters, translation.body(parameters))
                self._add_callees(translation.callees)
            elif printing.FUNCTION.fullmatch(name):
                _write_request(out, name, parameters)
                self._define(symbol(name), returns, parameters, "\n".join([*out.lines, "  ret void"]))
            else:
                self._write_library_call(out, name, returns, parameters)
                self._define(symbol(name), returns, parameters, "\n".join(out.lines))

    def _write_library_call(self, out: Writer, name: str, returns: str, arguments: list[str]) -> None:
        """The compiler passes some functions more or fewer arguments than they take, or wider integers. In registers
        that does no harm, but such a call would not be inlined."""
        if name in self._library.definitions:
            header = call_in(self._library.definitions[name].partition("\n")[0].removeprefix("define "))
            kinds = [typed_value(item)[0] for item in header.arguments]
            arguments = [_narrowed(out, *pair) for pair in zip(arguments, kinds, strict=False)]
            arguments += [f"{kind} zeroinitializer" for kind in kinds[len(arguments) :]]
            if [typed_value(item)[0] for item in arguments] != kinds:
                raise CompileError(f"the compiler calls {name} with other arguments than its own library takes")
        out.emit(f"ret {out.call(returns, f'@{name}', arguments) or 'void'}")
        self._add_from_library(name)

    def _add_from_library(self, start: str) -> None:
        """What is left with only a declaration is refused at the line that calls it, if it is not optimised away."""
        for name in self._library.reached_from([start]):
            if name in self._library.definitions:
                self._functions[f"@{name}"] = self._library.definitions[name]
            elif name in self._library.declarations and f"@{name}" not in self._declarations:
                self._declarations[f"@{name}"] = self._library.declarations[name]
                if name.startswith(INTRINSIC):
                    self._add_intrinsic(name)

    def _add_intrinsic(self, name: str) -> None:
        declared, out = call_in(self._library.declarations[name].removeprefix("declare ")), self._writer()
        parameters = [f"{typed_value(item)[0]} %p{index}" for index, item in enumerate(declared.arguments)]
        result = write_intrinsic(out, name.removeprefix(INTRINSIC), parameters)
        if result is not None:
            self._define(f"@{name}", declared.returns, parameters, "\n".join([*out.lines, f"  ret {result or 'void'}"]))

    def _define(self, name: str, returns: str, parameters: Sequence[str], body: str) -> None:
        self._functions[name] = f"define {returns} {name}({', '.join(parameters)}) #1 {{\n{body}\n}}"


def _narrowed(out: Writer, argument: str, kind: str) -> str:
    widths = re.fullmatch(r"i(\d+) to i(\d+)", f"{typed_value(argument)[0]} to {kind}")
    is_wider = widths and int(widths[1]) > int(widths[2])
    return out.assign(kind, f"trunc {argument} to {kind}") if is_wider else argument


def _write_request(out: Writer, function: str, arguments: list[str]) -> None:
    """A function that prints or asserts takes a text, its length, the value, and whether to use hexadecimal."""
    if not arguments:
        return
    out.issue("pipe_barrier", pipe_number(out, "ALL"))
    words = out.assign("ptr", "alloca [4 x i64]")
    out.emit(f"store [4 x i64] zeroinitializer, {words}")
    for index, argument in enumerate(arguments):
        out.emit(f"store {argument}, {out.assign('ptr', f'getelementptr i64, {words}, i64 {index}')}")
    addresses = [out.assign("i64", f"ptrtoint {pointer} to i64") for pointer in (_text(out, function), words)]
    out.call("i64", "@davsim_request", [_text(out, printing.SERVICE), *addresses, "i64 0", "i64 0"])


def _text(out: Writer, text: str) -> str:
    name = f"@text.{text}"
    out.declarations[name] = f"{name} = private constant [{len(text) + 1} x i8] c{quoted(text + chr(0))}"
    return f"ptr {name}"


def _signature(function: Definition) -> tuple[str, list[str]]:
    found = re.fullmatch(r"!llvm\.func<(.*?) \((.*)\)>", function.operation.attributes["function_type"])
    assert found
    return llvm_type(found[1]), list(map(llvm_type, split_list(found[2])))


def _constant(variable: Definition) -> str:
    """The compiler's only global variables are the texts that kernels print."""
    attributes = variable.operation.attributes
    kind = llvm_type(attributes["global_type"])
    return f"{symbol(variable.symbol)} = private constant {kind} c{quoted(attributes['value'])}"
