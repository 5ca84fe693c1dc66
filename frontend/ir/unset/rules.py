"""Which bits of an instruction's result are unset, given those of its operands, as LLVM IR that works it out.

Beside each value that may be unset run two others: its unset bits, in an integer type of the same shape, and its origin
(see `calls`), which means something only while some bit is unset. Bit operations, sums and comparisons are exact: a bit
of the result is unset only if the unset bits of the operands can change it.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from davsim.frontend.ir.text import NAME, split_list
from davsim.isa.model.calls import SEVERAL

NONE = "zeroinitializer"

_WIDTHS = {"half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128, "ptr": 64}
_LEAF = re.compile(rf"%{NAME}|ptr addrspace\(\d+\)|\b(?:{'|'.join(_WIDTHS)})\b")
_SEQUENCE = re.compile(r"[<\[](\d+) x (.*)[>\]]")


class Value(NamedTuple):
    kind: str
    name: str
    bits: str = NONE
    origin: str = "0"


def is_integer(kind: str) -> bool:
    return kind[0] == "i"


def is_scalar(kind: str) -> bool:
    return kind[0].isalpha()


def elements_of(kind: str) -> list[str]:
    """Of a vector, an array or a struct."""
    if sequence := _SEQUENCE.fullmatch(kind):
        return [sequence[2]] * int(sequence[1])
    return split_list(kind, kind.index("{") + 1)


class Rules:
    """Each method emits what it needs, and returns the name of the result or a constant."""

    def __init__(self, assign: Callable[[str], str], structs: Mapping[str, str]) -> None:
        """`assign` emits an instruction and names its result. `structs` has the module's named types."""
        self._assign, self._structs = assign, structs

    def shape(self, kind: str) -> str:
        """The type of a value's unset bits."""
        if is_integer(kind):
            return kind
        return _LEAF.sub(
            lambda leaf: self.shape(self._structs[leaf[0]]) if leaf[0][0] == "%" else f"i{_WIDTHS[leaf[0].split()[0]]}",
            kind,
        )

    def _ones(self, shape: str) -> str:
        if is_integer(shape):
            return "-1"
        items = ", ".join(f"{element} {self._ones(element)}" for element in elements_of(shape))
        return f"<{{ {items} }}>" if shape.startswith("<{") else f"{shape[0]} {items} {shape[-1]}"

    def _binary(self, opcode: str, shape: str, a: str, b: str) -> str:
        if opcode == "and" and NONE in (a, b):
            return NONE
        if b == NONE or (a == NONE and opcode != "sub"):
            return a if b == NONE else b
        return self._assign(f"{opcode} {shape} {a}, {b}")

    def _without(self, shape: str, word: str, bits: str) -> str:
        """The word with these bits clear."""
        return word if bits == NONE else self._binary("and", shape, word, self._assign(f"xor {shape} {bits}, -1"))

    def resized(self, shape: str, word: str, wanted: str, widening: str = "zext") -> str:
        if shape == wanted or word == NONE:
            return word
        return self._assign(f"{widening if int(shape[1:]) < int(wanted[1:]) else 'trunc'} {shape} {word} to {wanted}")

    def _as_integer(self, value: Value) -> str:
        if is_integer(value.kind):
            return value.name
        cast = "ptrtoint" if value.kind.startswith("ptr") else "bitcast"
        return self._assign(f"{cast} {value.kind} {value.name} to {self.shape(value.kind)}")

    def any_of(self, values: Sequence[Value]) -> str:
        """An i1: whether any bit of any of them is unset."""
        found = NONE
        for value in values:
            found = self._binary("or", "i1", found, self._any(self.shape(value.kind), value.bits))
        return found

    def _any(self, shape: str, bits: str) -> str:
        if bits == NONE or shape == "i1":
            return bits
        if is_integer(shape):
            return self._assign(f"icmp ne {shape} {bits}, 0")
        is_vector = shape.startswith("<") and not shape.startswith("<{")
        take = f"extractelement {shape} {bits}, i32" if is_vector else f"extractvalue {shape} {bits},"
        return self.any_of([Value(kind, "", self._assign(f"{take} {i}")) for i, kind in enumerate(elements_of(shape))])

    def origin_of(self, values: Sequence[Value]) -> str:
        """That of the first which has an unset bit."""
        *others, last = [value for value in values if value.bits != NONE] or [Value("", "")]
        origin = last.origin
        for value in reversed(others):
            if value.origin != origin:
                origin = self._assign(f"select i1 {self.any_of([value])}, i32 {value.origin}, i32 {origin}")
        return origin

    def packed_origin(self, a: Value, b: Value) -> str:
        """Of a value that holds both side by side."""
        origin = self.origin_of([a, b])
        if NONE in (a.bits, b.bits):
            return origin
        both = self._binary("and", "i1", self.any_of([a]), self.any_of([b]))
        return self._assign(f"select i1 {both}, i32 {self._binary('or', 'i32', origin, str(SEVERAL))}, i32 {origin}")

    def whole(self, kind: str, operands: Sequence[Value]) -> str:
        """For any other instruction: one unset bit spoils all of the result."""
        shape, spoilt = self.shape(kind), self.any_of(operands)
        if is_integer(shape) or spoilt == NONE:
            return self.resized("i1", spoilt, shape, "sext")
        return self._assign(f"select i1 {spoilt}, {shape} {self._ones(shape)}, {shape} {NONE}")

    def logic(self, opcode: str, a: Value, b: Value) -> str:
        """A set 0 decides `and`, and a set 1 decides `or`."""
        shape, either = a.kind, self._binary("or", a.kind, a.bits, b.bits)
        if opcode == "xor":
            return either
        for value, other in ((a, b), (b, a)):
            if other.bits == NONE:
                continue
            if opcode == "and":
                either = self._binary("and", shape, either, self._binary("or", shape, value.name, value.bits))
            else:
                either = self._without(shape, either, self._without(shape, value.name, value.bits))
        return either

    def sum(self, opcode: str, a: Value, b: Value) -> str:
        """The carries that are in doubt are those in which the least and the greatest result differ."""
        shape = a.kind
        other = self._without(shape, b.name, b.bits) if opcode == "add" else self._binary("or", shape, b.name, b.bits)
        least = self._binary(opcode, shape, self._without(shape, a.name, a.bits), other)
        greatest = self._binary("add", shape, self._binary("add", shape, least, a.bits), b.bits)
        either = self._binary("or", shape, a.bits, b.bits)
        return self._binary("or", shape, either, self._binary("xor", shape, least, greatest))

    def product(self, a: Value, b: Value) -> str:
        """The bits from the lowest in doubt upwards. A set zero leaves none."""
        shape, doubt = a.kind, NONE
        for value, other in ((a, b), (b, a)):
            if value.bits != NONE:
                term = self._assign(f"mul {shape} {value.bits}, {self._binary('or', shape, other.name, other.bits)}")
                doubt = self._binary("or", shape, doubt, term)
        return self._binary("or", shape, doubt, self._binary("sub", shape, NONE, doubt))

    def shift(self, opcode: str, a: Value, distance: Value) -> str:
        moved = NONE if a.bits == NONE else self._assign(f"{opcode} {a.kind} {a.bits}, {distance.name}")
        return self._binary("or", a.kind, moved, self.whole(a.kind, [distance]))

    def comparison(self, predicate: str, a: Value, b: Value) -> str:
        shape, left, right = self.shape(a.kind), self._as_integer(a), self._as_integer(b)
        if predicate in ("eq", "ne"):
            either = self._binary("or", shape, a.bits, b.bits)
            differences = self._without(shape, self._binary("xor", shape, left, right), either)
            return self._binary(
                "and", "i1", self._any(shape, either), self._assign(f"icmp eq {shape} {differences}, 0")
            )
        if predicate.startswith("s"):
            left, right = (self._binary("xor", shape, word, str(-1 << int(shape[1:]) - 1)) for word in (left, right))
        test = f"icmp u{predicate[1:]} {shape}"
        low = self._assign(f"{test} {self._without(shape, left, a.bits)}, {self._binary('or', shape, right, b.bits)}")
        high = self._assign(f"{test} {self._binary('or', shape, left, a.bits)}, {self._without(shape, right, b.bits)}")
        return self._binary("xor", "i1", low, high)

    def choice(self, condition: Value, a: Value, b: Value) -> tuple[str, str]:
        """The bits and the origin. Under an unset condition, a bit is still set if it is alike on both sides."""
        shape, chosen = self.shape(a.kind), Value(a.kind, "")
        if a.bits != NONE or b.bits != NONE:
            origin = a.origin if b.bits == NONE else b.origin
            if a.bits != NONE and a.origin != origin:
                origin = self._assign(f"select i1 {condition.name}, i32 {a.origin}, i32 {b.origin}")
            bits = self._assign(f"select i1 {condition.name}, {shape} {a.bits}, {shape} {b.bits}")
            chosen = Value(a.kind, "", bits, origin)
        if condition.bits == NONE:
            return chosen.bits, chosen.origin
        doubt = self._ones(shape)
        if is_scalar(a.kind):
            differences = self._binary("xor", shape, self._as_integer(a), self._as_integer(b))
            doubt = self._binary("or", shape, differences, self._binary("or", shape, a.bits, b.bits))
        bits = self._assign(f"select i1 {condition.bits}, {shape} {doubt}, {shape} {chosen.bits}")
        return bits, self.origin_of([condition, chosen])

    def count_of_zeros(self, callee: str, word: Value) -> str:
        """`cttz` and `ctlz` do not look beyond the first 1."""
        shape = word.kind
        extremes = (self._without(shape, word.name, word.bits), self._binary("or", shape, word.name, word.bits))
        most, least = (self._assign(f"call {shape} {callee}({shape} {item}, i1 false)") for item in extremes)
        return self.resized("i1", self._assign(f"icmp ne {shape} {most}, {least}"), shape, "sext")
