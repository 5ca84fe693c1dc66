"""A function of the lowered module as LLVM's text. The package has no tool for this step."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from davsim.base.errors import NotModelledError
from davsim.frontend.ir.text import split_list, typed_value
from davsim.frontend.ir.unset.divisions import unset_quotient
from davsim.isa.numerics.dtypes import bf16
from davsim.languages.triton import hivm
from davsim.languages.triton.lines import Lines, quoted
from davsim.languages.triton.mlir import Block, Definition, Operation, Place, llvm_type
from davsim.languages.triton.writer import Writer

_ARITHMETIC = "add sub mul and or xor shl lshr ashr fadd fsub fmul fdiv frem".split()  # noqa: SIM905
_DIVISIONS = ("sdiv", "srem", "udiv", "urem")
_CASTS = "trunc zext sext fptrunc fpext sitofp uitofp bitcast ptrtoint inttoptr addrspacecast".split()  # noqa: SIM905
_PREDICATES = {
    "icmp": "eq ne slt sle sgt sge ult ule ugt uge".split(),  # noqa: SIM905
    "fcmp": "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split(),  # noqa: SIM905
}
_INTRINSICS = re.compile(
    r"[su](?:min|max)|(?:min|max)(?:imum|num)|f?abs|sqrt|fma|floor|ceil|trunc|rint|round(?:even)?|copysign|ct(?:lz|tz|pop)"
)
_WITHOUT_EFFECT = ("annotation.mark", "llvm.intr.assume")
_REALS = {
    "half": np.dtype(np.float16),
    "bfloat": bf16.storage,
    "float": np.dtype(np.float32),
    "double": np.dtype(float),
}
_SUFFIXES = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_GIVEN_INDEX = str(-(1 << 31))
"""In a list of constant indices, the place of one that is an operand."""


def symbol(name: str) -> str:
    """For a function or a constant of the compiler's module, apart from the library's of the same name."""
    return f"@{quoted(f'module.{name}')}"


def _numbers(array: str) -> list[str]:
    """Of an attribute such as `array<i32: 1, 0>`."""
    return split_list(array.partition(": ")[2].removesuffix(">"))


def _constant(text: str, kind: str) -> str:
    number = text.partition(" : ")[0]
    if kind not in _REALS:
        return f"{kind} {number}"
    dtype = _REALS[kind]
    is_bits = number.startswith("0x")
    bits = int(number, 16) if is_bits else int(np.array(float(number), dtype).view(f"u{dtype.itemsize}"))
    return f"{kind} bitcast (i{8 * dtype.itemsize} {bits} to {kind})"


class Translation:
    def __init__(self, function: Definition, out: Writer, lines: Lines | None) -> None:
        """Only the kernel has `lines`. The other functions are inlined into it."""
        self._function, self._out, self._lines = function, out, lines
        self._values: dict[str, str] = {}
        self._incoming: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
        """For each block, those that lead to it, with the values that they pass."""
        self._places: tuple[Place, ...] = ()
        self.callees: list[str] = []

    def body(self, arguments: Sequence[str]) -> str:
        """Follows what the writer holds already. `arguments` are the values of the first block's."""
        out, blocks = self._out, self._function.blocks
        for block in blocks:
            self._values |= {name: f"{llvm_type(kind)} %{name[1:]}" for name, kind in block.arguments}
        self._values |= dict(zip((name for name, _ in blocks[0].arguments), arguments, strict=True))
        out.emit(f"br label %{blocks[0].label}")
        labels = {}
        for block in blocks:
            labels[block.label] = len(out.lines)
            out.lines.append(f"{block.label}:")
            for operation in block.operations:
                self._locate(operation)
                self._translate(operation, block)
        for block in blocks[1:]:
            out.lines[labels[block.label]] += "".join(f"\n  {phi}" for phi in self._phis(block))
        return "\n".join(out.lines)

    def _phis(self, block: Block) -> list[str]:
        phis = []
        for index, (name, kind) in enumerate(block.arguments):
            pairs = (f"[ {typed_value(given[index])[1]}, %{label} ]" for label, given in self._incoming[block.label])
            phis.append(f"%{name[1:]} = phi {llvm_type(kind)} {', '.join(pairs)}")
        return phis

    def _locate(self, operation: Operation) -> None:
        """An operation with no line is taken to be where the last one was."""
        if self._lines:
            self._places = operation.places or self._places
            callee = operation.attributes.get("callee", "").removeprefix("_mlir_ciface_")
            self._out.location = self._lines.location(self._places, callee)

    def _translate(self, operation: Operation, block: Block) -> None:
        try:
            operands = [self._values[name] for name in operation.operands]
            if operation.successors:
                self._branch(operation, operands, block)
            elif operation.name not in _WITHOUT_EFFECT:
                self._values[operation.result] = self._result(operation, operands)
        except NotModelledError as error:
            file, line = self._places[-1] if self._places else (self._function.symbol, 0)
            raise NotModelledError(f"{file}:{line}: {error} is not modelled") from None

    def _branch(self, operation: Operation, operands: list[str], block: Block) -> None:
        targets = operation.successors
        if operation.name == "llvm.br":
            passed = [operands]
            self._out.emit(f"br label %{targets[0]}")
        elif operation.name == "llvm.cond_br":
            split = 1 + int(_numbers(operation.attributes["operandSegmentSizes"])[1])
            passed = [operands[1:split], operands[split:]]
            self._out.emit(f"br {operands[0]}, label %{targets[0]}, label %{targets[1]}")
        else:
            raise NotModelledError(f"the compiler's operation {operation.name}")
        for target, values in zip(targets, passed, strict=True):
            self._incoming[target].append((block.label, values))

    def _result(self, operation: Operation, operands: list[str]) -> str:
        dialect, _, name = operation.name.replace("hivm.hir.", "hivm.").partition(".")
        if operation.name == "builtin.unrealized_conversion_cast":
            return operands[0]
        if dialect == "hivm" and name in hivm.LOWERINGS:
            return hivm.LOWERINGS[name](self._out, operation, operands)
        if dialect == "llvm":
            kind = llvm_type(operation.type)
            for translate in (self._computed, self._moved):
                if (result := translate(name, kind, operation, operands)) is not None:
                    return result
        raise NotModelledError(f"the compiler's operation {operation.name}")

    def _computed(self, name: str, kind: str, operation: Operation, operands: list[str]) -> str | None:
        out = self._out
        if name == "mlir.constant":
            return _constant(operation.attributes["value"], kind)
        if name in ("mlir.undef", "mlir.poison", "mlir.zero"):
            return f"{kind} zeroinitializer"
        if name in _ARITHMETIC:
            return out.assign(kind, f"{name} {operands[0]}, {typed_value(operands[1])[1]}")
        if name in _DIVISIONS:
            return self._divided(name, kind, *(typed_value(operand)[1] for operand in operands))
        if name in _PREDICATES:
            predicate = _PREDICATES[name][int(operation.attributes["predicate"].partition(" ")[0])]
            return out.assign(kind, f"{name} {predicate} {operands[0]}, {typed_value(operands[1])[1]}")
        if name in _CASTS:
            return out.assign(kind, f"{name} {operands[0]} to {kind}")
        if name in ("fptosi", "fptoui"):  # As for C++, so that a value out of range gives the same on every host.
            return out.call(kind, f"@llvm.{name}.sat.{kind}.{_SUFFIXES[typed_value(operands[0])[0]]}", operands)
        if name in ("select", "fneg", "freeze"):
            return out.assign(kind, f"{name} {', '.join(operands)}")
        if name.startswith("intr.") and _INTRINSICS.fullmatch(intrinsic := name.removeprefix("intr.")):
            is_never_poison = ["i1 false"] if intrinsic in ("abs", "ctlz", "cttz") else []
            return out.call(kind, f"@llvm.{intrinsic}.{_SUFFIXES.get(kind, kind)}", [*operands, *is_never_poison])
        return None

    def _moved(self, name: str, kind: str, operation: Operation, operands: list[str]) -> str | None:
        out, attributes = self._out, operation.attributes
        if name == "mlir.addressof":
            return f"{kind} {symbol(attributes['global_name'])}"
        if name in ("insertvalue", "extractvalue"):
            return out.assign(kind, f"{name} {', '.join([*operands, *_numbers(attributes['position'])])}")
        if name == "getelementptr":
            given, constants = iter(operands[1:]), _numbers(attributes["rawConstantIndices"])
            indices = [next(given) if index == _GIVEN_INDEX else f"i32 {index}" for index in constants]
            return out.assign(kind, f"{name} {', '.join([llvm_type(attributes['elem_type']), operands[0], *indices])}")
        if name == "alloca" and kind == "ptr":
            return out.assign(kind, f"alloca {llvm_type(attributes['elem_type'])}, {operands[0]}")
        if name == "load":
            return out.assign(kind, f"load {kind}, {operands[0]}")
        if name == "call":
            self.callees.append(attributes["callee"])
            call = f"call {kind} {symbol(attributes['callee'])}({', '.join(operands)})"
            if kind != "void":
                return out.assign(kind, call)
            out.emit(call)
        elif name == "store":
            out.emit(f"store {', '.join(operands)}")
        elif name == "return":
            out.emit(f"ret {operands[0] if operands else 'void'}")
        else:
            return None
        return ""

    def _divided(self, opcode: str, kind: str, dividend: str, divisor: str) -> str:
        """The lanes that a mask leaves out are often divided by zero, and the host would stop there."""
        out = self._out
        if re.fullmatch(r"[1-9]\d*", divisor):
            return out.assign(kind, f"{opcode} {kind} {dividend}, {divisor}")
        if opcode in ("sdiv", "srem"):  # It would also stop at the most negative number over -1.
            is_minus_one = out.assign("i1", f"icmp eq {kind} {divisor}, -1")
            negated = out.assign(kind, f"sub {kind} 0, {dividend}")
            dividend = typed_value(out.assign(kind, f"select {is_minus_one}, {negated}, {kind} {dividend}"))[1]
            divisor = typed_value(out.assign(kind, f"select {is_minus_one}, {kind} 1, {kind} {divisor}"))[1]
        nonzero = typed_value(out.assign("i1", f"icmp ne {kind} {divisor}, 0"))[1]
        tag, place = len(out.declarations), self._places[-1] if self._places else ("", 0)
        steps, result, declaration = unset_quotient(tag, place, f"{opcode} {kind}", dividend, divisor, nonzero)
        out.declarations[result] = declaration
        for step in steps:
            out.emit(step)
        return f"{kind} {result}"
