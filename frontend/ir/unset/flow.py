"""Adds to a function the code that follows unset bits through its values, its memory and its calls.

runtime/unset.h keeps those of the stack and the module's data. The engine keeps those of the device's memory.
"""

import re
from collections.abc import Callable, Mapping, Sequence

from davsim.frontend.ir.dataflow import Block, Flow
from davsim.frontend.ir.text import NAME, Call, Function, call_in, size_of, split_list, typed_value, without_attachments
from davsim.frontend.ir.unset.rules import NONE, Rules, Value, elements_of, is_integer, is_scalar
from davsim.frontend.ir.unset.variables import KNOWN_UNSET
from davsim.isa.model.calls import Use

DECLARATIONS = """
@__davsim_unset = external constant [0 x i8]
@__davsim_bits = external global [4096 x i8]
@__davsim_origin = external global i32
@__davsim_passed = external global [256 x [128 x i8]]
declare void @__davsim_read_unset(ptr, i64)
declare void @__davsim_write_unset(ptr, i64, i32)
declare void @__davsim_copy_unset(ptr, ptr, i64)
declare void @__davsim_operand(i32, i64, i32)
declare void @__davsim_use(i32, i32, i32)
"""

_SLOTS, _SLOT_BYTES = 256, 128
"""A slot of `__davsim_passed` holds an argument's origin, and 8 bytes on its unset bits."""
_FLAGS = re.compile(
    r"^(?:(?:nuw|nsw|nusw|exact|disjoint|nneg|samesign|inbounds|fast|nnan|ninf|nsz|arcp|contract|afn|reassoc) )*"
)
_CASTS = {"trunc", "zext", "sext", "ptrtoint", "inttoptr", "bitcast", "addrspacecast"}
_CONVERSIONS = {"fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"}
_PERMUTATIONS = re.compile(r"@llvm\.(?:bswap|bitreverse|fshl|fshr)\.i")
_SOURCE = re.compile(
    rf"  (%{NAME}) = (?:load (?!.*@__davsim_(?!unset))|(?:\w+ )?call (?![^@]*@llvm\.)|freeze .* ; unset)"
)
_PLACEHOLDER = re.compile(r"%davsim\.(?:bits|origin)\.\d+")


class UnsetFlow:
    """The function's pass calls these methods as it goes through the instructions."""

    def __init__(
        self, out: list[str], assign: Callable[[str], str], structs: Mapping[str, str], flow: Flow, sources: list[str]
    ) -> None:
        """`out` is the new body, to which `assign` adds too. Unset bits enter only by the values in `sources`."""
        self._out, self._assign, self._rules = out, assign, Rules(assign, structs)
        self._numbers = {name: number for number, name in enumerate(flow.reached_from(sources))}
        # A value may be used above the line that defines it, so these names stand in until `finish`.
        self._defined: dict[str, str] = {}

    def finish(self, body: str) -> str:
        def resolved(name: str) -> str:
            return resolved(self._defined[name]) if name in self._defined else name

        return _PLACEHOLDER.sub(lambda found: resolved(found[0]), body)

    def _emit(self, instruction: str) -> None:
        self._out.append(f"  {instruction}")

    def _placeholders(self, name: str) -> tuple[str, str]:
        return f"%davsim.bits.{self._numbers[name]}", f"%davsim.origin.{self._numbers[name]}"

    def _value(self, operand: str) -> Value:
        kind, name = typed_value(operand)
        if name not in self._numbers:
            return Value(kind, name)
        return Value(kind, name, *(self._defined.get(item, item) for item in self._placeholders(name)))

    def _define(self, name: str, bits: str, origin: str) -> None:
        if name in self._numbers:
            self._defined.update(zip(self._placeholders(name), (bits, origin), strict=True))

    # Values

    def compute(self, name: str, opcode: str, rest: str) -> None:
        """After an instruction that is no load and no call of a function with a body."""
        if opcode == "alloca":
            self._allocated(name, rest)
        if name not in self._numbers:
            return
        if known := KNOWN_UNSET.search(rest):
            self._define(name, known[1] if int(known[1]) else NONE, known[2])
            return
        rest = _FLAGS.sub("", without_attachments(rest))
        if opcode == "phi":
            self._phi(name, split_list(rest))
        elif opcode == "call":
            self._define(name, *self._builtin(call_in(rest)))
        elif opcode in _CASTS or opcode in _CONVERSIONS:
            operand, _, kind = rest.rpartition(" to ")
            self._define(name, self._cast(opcode, self._value(operand), kind), self._value(operand).origin)
        else:
            self._define(name, *self._operation(opcode, split_list(rest)))

    def _phi(self, name: str, items: list[str]) -> None:
        kind, items[0] = typed_value(items[0])
        arrivals = [(self._value(f"{kind} {value}"), label) for value, label in (split_list(item, 1) for item in items)]
        bits, origin = self._placeholders(name)
        self._emit(f"{bits} = phi {self._rules.shape(kind)} {', '.join(f'[{v.bits}, {at}]' for v, at in arrivals)}")
        self._emit(f"{origin} = phi i32 {', '.join(f'[{v.origin}, {at}]' for v, at in arrivals)}")

    def _cast(self, opcode: str, value: Value, kind: str) -> str:
        rules = self._rules
        shape, wanted = rules.shape(value.kind), rules.shape(kind)
        if opcode in _CASTS and is_integer(shape) and is_integer(wanted):
            return rules.resized(shape, value.bits, wanted, "sext" if opcode == "sext" else "zext")
        if opcode == "bitcast":
            return self._assign(f"bitcast {shape} {value.bits} to {wanted}")
        return rules.whole(kind, [value])

    def _builtin(self, call: Call) -> tuple[str, str]:
        rules, values = self._rules, [self._value(item) for item in call.arguments]
        if call.callee.startswith(("@llvm.cttz.i", "@llvm.ctlz.i")):
            bits = rules.count_of_zeros(call.callee, values[0])
        elif _PERMUTATIONS.match(call.callee) and all(value.bits == NONE for value in values[2:]):
            arguments = [*(f"{value.kind} {value.bits}" for value in values[:2]), *call.arguments[2:]]
            bits = self._assign(f"call {call.returns} {call.callee}({', '.join(arguments)})")
        else:
            bits = rules.whole(call.returns, values)
        return bits, rules.origin_of(values)

    def _operation(self, opcode: str, items: list[str]) -> tuple[str, str]:
        rules = self._rules
        if opcode == "alloca":
            return NONE, "0"
        if opcode in ("extractvalue", "insertvalue", "extractelement", "insertelement", "shufflevector"):
            return self._rearrangement(opcode, items)
        if opcode in ("getelementptr", "select", "freeze", "fneg", "va_arg"):
            values = [self._value(item) for item in items[1 if opcode == "getelementptr" else 0 :]]
            if opcode == "select" and values[0].kind == "i1":
                return rules.choice(*values)
            if opcode == "freeze":
                return values[0].bits, values[0].origin
            kind = items[-1] if opcode == "va_arg" else values[-1 if opcode == "select" else 0].kind
            return rules.whole(kind, values), rules.origin_of(values)
        predicate, _, first = items[0].partition(" ") if opcode in ("icmp", "fcmp") else ("", "", items[0])
        a = self._value(first)
        b = self._value(f"{a.kind} {items[1]}")
        if a.bits == b.bits == NONE:
            return NONE, "0"
        origin = rules.packed_origin(a, b) if opcode == "or" and a.kind != "i1" else rules.origin_of([a, b])
        return self._arithmetic(opcode, predicate, a, b), origin

    def _arithmetic(self, opcode: str, predicate: str, a: Value, b: Value) -> str:
        rules = self._rules
        if opcode == "icmp" and is_scalar(a.kind):
            return rules.comparison(predicate, a, b)
        if predicate:
            return rules.whole("i1" if is_scalar(a.kind) else f"<{len(elements_of(a.kind))} x i1>", [a, b])
        match opcode if is_integer(a.kind) else "":
            case "and" | "or" | "xor":
                return rules.logic(opcode, a, b)
            case "add" | "sub":
                return rules.sum(opcode, a, b)
            case "mul":
                return rules.product(a, b)
            case "shl" | "lshr" | "ashr":
                return rules.shift(opcode, a, b)
        return rules.whole(a.kind, [a, b])

    def _rearrangement(self, opcode: str, items: list[str]) -> tuple[str, str]:
        """The same instruction, on the bits. The operands after the data are positions."""
        count = 1 if opcode.startswith("extract") else 2
        values = [self._value(item) for item in items[:count]]
        operands = [*(f"{self._rules.shape(value.kind)} {value.bits}" for value in values), *items[count:]]
        origin = values[0].origin if count == 1 else self._rules.packed_origin(*values)
        return self._assign(f"{opcode} {', '.join(operands)}"), origin

    # Memory

    def _allocated(self, name: str, rest: str) -> None:
        """An earlier call's variables may have lain here."""
        kind, *more = split_list(without_attachments(rest))
        size = size_of(kind)
        if more and not more[0].startswith("align"):
            size = f"i64 {self._assign(f'mul {size}, {typed_value(more[0])[1]}')}"
        self._emit(f"call void @__davsim_write_unset(ptr {name}, {size}, i32 0)")

    def received(self, name: str, kind: str) -> None:
        """After a load, an intrinsic or a call, which have left the bits and the origin for it."""
        if name not in self._numbers:
            return
        bits = self._assign(f"load {self._rules.shape(kind)}, ptr @__davsim_bits")
        self._define(name, bits, self._assign("load i32, ptr @__davsim_origin"))

    def hand_over(self, operand: str) -> str:
        """Leaves the bits of a value for the runtime, and returns its origin, which is 0 if it has no unset bits."""
        value = self._value(operand)
        if value.bits == NONE:
            return "i32 0"
        self._emit(f"store {self._rules.shape(value.kind)} {value.bits}, ptr @__davsim_bits")
        return f"i32 {value.origin}"

    def native_load(self, name: str, kind: str, source: str) -> None:
        if name in self._numbers:
            self._emit(f"call void @__davsim_read_unset(ptr {self._plain(source)}, {size_of(kind)})")
            self.received(name, kind)

    def native_store(self, operand: str, target: str) -> None:
        size, origin = size_of(typed_value(operand)[0]), self.hand_over(operand)
        self._emit(f"call void @__davsim_write_unset(ptr {self._plain(target)}, {size}, {origin})")

    def _plain(self, pointer: str) -> str:
        kind, name = typed_value(pointer)
        return name if kind == "ptr" else self._assign(f"addrspacecast {kind} {name} to ptr")

    # Uses

    def may_be_unset(self, operands: Sequence[str]) -> bool:
        return any(self._value(operand).bits != NONE for operand in operands)

    def use(self, operands: Sequence[str], site: int, use: Use) -> None:
        """Has the engine report it if any bit of these is unset."""
        if self.may_be_unset(operands):
            values = [self._value(operand) for operand in operands]
            origin = self._assign(f"select i1 {self._rules.any_of(values)}, i32 {self._rules.origin_of(values)}, i32 0")
            self._emit(f"call void @__davsim_use(i32 {origin}, i32 {site}, i32 {use})")

    def intrinsic(self, arguments: Sequence[str]) -> None:
        """Before one. The engine knows which bits of its arguments matter."""
        for number, value in enumerate(map(self._value, arguments)):
            if value.bits != NONE:
                bits = self._rules.resized(self._rules.shape(value.kind), value.bits, "i64")
                self._emit(f"call void @__davsim_operand(i32 {number}, i64 {bits}, i32 {value.origin})")

    # Calls

    def pass_arguments(self, arguments: Sequence[str]) -> None:
        for number, argument in enumerate(arguments[:_SLOTS]):
            value = self._value(argument)
            if "byval(" in argument:
                self._emit(f"store ptr {value.name}, {_slot(number, 0)}")
            else:
                self._emit(f"store i32 {value.origin}, {_slot(number, 0)}")
                self._emit(f"store {self._rules.shape(value.kind)} {value.bits}, {_slot(number, 8)}, align 1")

    def take_parameters(self, function: Function) -> None:
        for number, parameter in enumerate(function.parameters[:_SLOTS]):
            if parameter == "...":
                return
            kind, name = typed_value(parameter)
            if "byval(" in parameter:
                source = self._assign(f"load ptr, {_slot(number, 0)}")
                size = size_of(split_list(parameter, parameter.index("byval(") + len("byval("))[0])
                self._emit(f"call void @__davsim_copy_unset(ptr {name}, ptr {source}, {size})")
                self._define(name, NONE, "0")
            else:
                bits = self._assign(f"load {self._rules.shape(kind)}, {_slot(number, 8)}, align 1")
                self._define(name, bits, self._assign(f"load i32, {_slot(number, 0)}"))

    def returning(self, operand: str) -> None:
        value = self._value(operand)
        self._emit(f"store {self._rules.shape(value.kind)} {value.bits}, ptr @__davsim_bits")
        self._emit(f"store i32 {value.origin}, ptr @__davsim_origin")


def sources(blocks: list[Block]) -> list[str]:
    """The results of loads and calls, and those with KNOWN_UNSET."""
    return [found[1] for block in blocks for line in block.lines if (found := _SOURCE.match(line))]


def parameter_names(function: Function) -> list[str]:
    """Those that `take_parameters` defines."""
    return [typed_value(parameter)[1] for parameter in function.parameters[:_SLOTS] if parameter != "..."]


def _slot(number: int, offset: int) -> str:
    return f"ptr getelementptr (i8, ptr @__davsim_passed, i64 {number * _SLOT_BYTES + offset})"
