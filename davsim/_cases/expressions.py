"""The arithmetic allowed in shapes, scalars and tiling fields, such as `ceil(n / TILE)`. Nothing is ever `eval`ed."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from davsim.base.documents import reading_limits
from davsim.base.errors import ArgumentError, suggest

Number = int | float

_MOST_BITS = 256
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "ceil": math.ceil,
    "floor": math.floor,
    "min": min,
    "max": max,
    "sqrt": math.sqrt,
    "align": lambda value, multiple: -(-value // multiple) * multiple,
}
_CONSTANTS: dict[str, Number] = {"true": True, "false": False, "inf": math.inf, "nan": math.nan}
_C_SUFFIX = re.compile(r"(?i)(0x[0-9a-f]+|\d+)u?l{0,2}|([-+]?(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[-+]?\d+)?)f")


class Scope:
    """Named values, which may be expressions over each other."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        self.values = values
        self._open: list[str] = []
        self._known: dict[str, Number] = {}

    def number(self, expression: Any) -> Number:
        if isinstance(expression, int | float):
            return expression
        values = self.numbers(expression) if isinstance(expression, str) else []
        if len(values) != 1:
            raise ArgumentError(f"{_quote(expression)} is not a number")
        return values[0]

    def whole(self, expression: Any) -> int:
        return whole(self.number(expression), expression)

    def numbers(self, text: str) -> list[Number]:
        """The values of expressions with commas between them."""
        text = " ".join(text.split())  # Python's own syntax has no non-breaking or full-width spaces.
        literal = _C_SUFFIX.fullmatch(text)
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse((literal[1] or literal[2]) if literal else text or "()", mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise ArgumentError(f"{_quote(text)} is not a number or an arithmetic expression") from None
        try:
            return [self._value(node, 1) for node in (tree.elts if isinstance(tree, ast.Tuple) else [tree])]
        except (ArithmeticError, TypeError, ValueError, RecursionError) as error:
            raise ArgumentError(f"cannot work out {_quote(text)}: {error}") from None

    def _named(self, name: str) -> Number:
        if name not in self.values:
            if name.lower() in _CONSTANTS:
                return _CONSTANTS[name.lower()]
            raise ArgumentError(f"{name!r} has no value" + (f"; {suggest(name, self.values)}" if self.values else ""))
        if name in self._open:
            raise ArgumentError(f"{name!r} is defined by itself: {' -> '.join([*self._open, name])}")
        if name not in self._known:
            self._open.append(name)
            try:
                self._known[name] = self.number(self.values[name])
            finally:
                self._open.pop()
        return self._known[name]

    def _value(self, node: ast.expr, depth: int) -> Number:
        if depth + len(self._open) > reading_limits().nesting:
            raise ValueError(f"it is nested more than {reading_limits().nesting} deep; raise the limit `nesting`")

        def value(child: ast.expr) -> Number:
            return self._value(child, depth + 1)

        match node:
            case ast.Constant(value=int() | float() as constant):
                return _bounded(constant)
            case ast.Name() | ast.Attribute():
                return self._named(ast.unparse(node))
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return _bounded(_OPERATORS[type(op)](value(operand)))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                first, second = value(left), value(right)
                if isinstance(op, ast.Pow | ast.LShift) and second > _MOST_BITS:
                    raise OverflowError("it is too large")
                return _bounded(_OPERATORS[type(op)](first, second))
            case ast.BoolOp(op=op, values=operands):
                return (all if isinstance(op, ast.And) else any)(map(value, operands))
            case ast.Compare(left=left, ops=ops, comparators=rest) if all(type(op) in _OPERATORS for op in ops):
                sides = [value(side) for side in (left, *rest)]
                return all(_OPERATORS[type(op)](*sides[at : at + 2]) for at, op in enumerate(ops))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                if name not in _FUNCTIONS:
                    raise ValueError(f"there is no function {name!r}; {suggest(name, _FUNCTIONS)}")
                return _bounded(_FUNCTIONS[name](*map(value, arguments)))
        raise ValueError("only numbers, names, arithmetic, comparisons and " + ", ".join(_FUNCTIONS) + " are allowed")


def whole(value: Number, expression: object) -> int:
    if isinstance(value, float) and not value.is_integer():
        raise ArgumentError(f"{_quote(expression)} gives {value}, which is not a whole number")
    return int(value)


def _bounded(value: Any) -> Number:
    if not isinstance(value, int | float):
        raise ValueError("it is not a real number")
    if isinstance(value, int) and value.bit_length() > _MOST_BITS:
        raise OverflowError("it is too large")
    return value


def _quote(expression: object) -> str:
    text = repr(expression)
    return text if len(text) <= 80 else text[:77] + "..."
