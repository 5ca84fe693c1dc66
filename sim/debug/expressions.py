"""What `print` and conditions take, such as `xLocal[3] > 0 && block == 1`. Nothing is ever `eval`ed."""

import ast
import operator
import re
import warnings
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, suggest
from davsim.isa.numerics.dtypes import BY_CODE
from davsim.sim.debug.tensors import Masked, Tensor, viewed

_NAME = re.compile(r"(?<![\w.])(?:this->)?([A-Za-z_]\w*(?:(?:\.|->)\w+)*(?:#\d+)?)")
_FROM_C = {"&&": " and ", "||": " or ", "!": " not "}
_WORDS = ("and", "or", "not")
_LONGEST = 500
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Mod: np.fmod,
    ast.USub: np.negative,
    ast.BitAnd: np.bitwise_and,
    ast.BitOr: np.bitwise_or,
    ast.LShift: np.left_shift,
    ast.RShift: np.right_shift,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[str, Callable[[Masked], Any]] = {
    **{name: getattr(np.ma, name) for name in ("abs", "all", "any", "argmax", "argmin", "max", "mean", "min", "sum")},
    "isinf": np.isinf,
    "isnan": np.isnan,
    "unwritten": np.ma.getmaskarray,
}
_TYPES = {dtype.name: dtype for dtype in BY_CODE if dtype.bits >= 8 and dtype.kind != "v"}


class Names(Protocol):
    def look_up(self, name: str) -> Tensor | Masked:
        """Raises ArgumentError if there is none."""

    def read(self, tensor: Tensor, offsets: Array) -> Masked: ...


class Expression:
    def __init__(self, text: str) -> None:
        self.text, self._names = " ".join(text.split()), list[str]()
        # A kernel's names may be Python's keywords, and may have dots in them.
        python = _NAME.sub(self._stand_in, re.sub(r"&&|\|\||!(?!=)", lambda found: _FROM_C[found[0]], self.text))
        try:
            with warnings.catch_warnings(action="ignore"):
                self._tree = ast.parse(python.strip() if len(self.text) <= _LONGEST else "", mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise ArgumentError(f"{self.text[:80]!r} is not an expression; write one like x[3] or max(x) > 0") from None

    def value(self, names: Names) -> Masked:
        try:
            with np.errstate(all="ignore"):
                return self._value(self._tree, names)
        except (ArithmeticError, TypeError, ValueError, RecursionError) as error:
            raise ArgumentError(f"cannot work out {self.text!r}: {error}") from None

    def holds(self, names: Names) -> bool:
        """For an array, whether any element does. One that is undefined does not."""
        return _is_true(self.value(names))

    def elements(self, names: Names) -> tuple[Tensor, Array]:
        """For a tensor or a part of one: the tensor, and the flat indices."""
        found = self._elements(self._tree, names)
        if found is None:
            raise ArgumentError(f"{self.text!r} is not in memory; give a tensor or a part of one, such as x[3]")
        return found

    def _stand_in(self, found: re.Match[str]) -> str:
        if found[0] in _WORDS:
            return found[0]
        self._names.append(found[1])
        return f"_{len(self._names) - 1}"

    def _name(self, node: ast.Name) -> str:
        if not re.fullmatch(r"_[0-9]+", node.id):
            raise ArgumentError(f"{node.id!r} is not a name that a kernel can have")
        return self._names[int(node.id[1:])]

    def _elements(self, node: ast.expr, names: Names) -> tuple[Tensor, Array] | None:
        named = node.value if isinstance(node, ast.Subscript) else node
        tensor = names.look_up(self._name(named)) if isinstance(named, ast.Name) else None
        if not isinstance(tensor, Tensor):
            return None
        if not isinstance(node, ast.Subscript):
            return tensor, tensor.offsets((slice(None),))
        parts = node.slice.elts if isinstance(node.slice, ast.Tuple) and node.slice.elts else [node.slice]
        return tensor, tensor.offsets(tuple(self._index(part, names) for part in parts))

    def _index(self, node: ast.expr, names: Names) -> int | slice:
        if not isinstance(node, ast.Slice):
            return self._whole(node, names)
        start, stop, step = (part and self._whole(part, names) for part in (node.lower, node.upper, node.step))
        if step == 0:
            raise ArgumentError(f"{self.text!r}: the step of a slice cannot be 0")
        return slice(start, stop, step)

    def _whole(self, node: ast.expr, names: Names) -> int:
        value = self._value(node, names)
        if value.ndim or value.dtype.kind not in "iu" or np.ma.is_masked(value):
            raise ArgumentError(f"{self.text!r}: an index must be a whole number")
        return int(value)

    def _value(self, node: ast.expr, names: Names) -> Masked:
        found = self._elements(node, names)
        return names.read(*found) if found else np.ma.asarray(self._computed(node, names))

    def _computed(self, node: ast.expr, names: Names) -> Any:
        def value(child: ast.expr) -> Masked:
            return _widened(self._value(child, names))

        match node:
            case ast.Constant(value=int() | float() as constant):
                return np.float64(constant) if isinstance(constant, float) else np.int64(constant)
            case ast.Name():
                return names.look_up(self._name(node))
            case ast.Subscript(value=array, slice=index):
                return _picked(self._value(array, names), self._index(index, names))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return not _is_true(value(operand))
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](value(operand))
            case ast.BinOp(left=left, op=ast.Div(), right=right):
                return _divided(value(left), value(right))
            case ast.BinOp(left=left, op=op, right=right) | ast.Compare(left=left, ops=[op], comparators=[right]) if (
                type(op) in _OPERATORS
            ):
                return _OPERATORS[type(op)](value(left), value(right))
            case ast.BoolOp(op=op, values=operands):
                return (all if isinstance(op, ast.And) else any)(_is_true(value(operand)) for operand in operands)
            case ast.Call(func=ast.Name() as function, args=[argument], keywords=[]):
                name = self._name(function)
                if name in _TYPES:
                    return viewed(self._value(argument, names), _TYPES[name].storage)
                if name not in _FUNCTIONS:
                    raise ValueError(f"there is no function {name!r}; {suggest(name, [*_FUNCTIONS, *_TYPES])}")
                return _FUNCTIONS[name](value(argument))
        raise ValueError(f"it may have numbers, names, indices, arithmetic, comparisons and {', '.join(_FUNCTIONS)}")


def _picked(values: Masked, index: int | slice) -> Masked:
    if values.ndim == 0:
        raise ValueError("a number takes no index")
    if isinstance(index, int) and not -values.size <= index < values.size:
        raise ValueError(f"there is no element {index}; the nearest is {min(max(index, 0), values.size - 1)}")
    return np.ma.MaskedArray(values.data.ravel()[index], np.ma.getmaskarray(values).ravel()[index])


def _widened(values: Masked) -> Masked:
    """So that a sum of halves does not overflow, and a difference of unsigned numbers can be negative."""
    kind = values.dtype.kind
    return np.ma.asarray(values.astype(np.int64 if kind in "iu" else np.float64)) if kind in "iufV" else values


def _divided(top: Masked, bottom: Masked) -> Masked:
    """As in C: whole numbers give a whole number."""
    if top.dtype.kind == bottom.dtype.kind == "i":
        if (bottom == 0).any():
            raise ZeroDivisionError("it divides by zero")
        return np.ma.asarray((top - np.fmod(top, bottom)) // bottom)
    return np.ma.MaskedArray(top.data / bottom.data, np.ma.getmaskarray(top) | np.ma.getmaskarray(bottom))


def _is_true(values: Masked) -> bool:
    return bool(np.any((values.data != 0) & ~np.ma.getmaskarray(values)))
