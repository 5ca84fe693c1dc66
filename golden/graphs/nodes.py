"""The parts of a graph, and their evaluation."""

import keyword
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, suggest
from davsim.golden import layouts
from davsim.golden.formats import converted, is_inexact
from davsim.golden.graphs import elementwise, movement, sums  # noqa: F401  (they fill the table)
from davsim.golden.graphs.table import OPERATORS, Operator


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor as one operator sees it."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    format: str = "DefaultFormat"
    constant: Array | None = None


@dataclass(frozen=True, eq=False)
class Node:
    operator: Operator
    operands: tuple[Value, ...]
    attributes: Mapping[str, Any]
    result: Value

    def __str__(self) -> str:
        return f"{self.operator.name} (making {self.result.name})"

    @property
    def sources(self) -> list[str]:
        return [operand.name for operand in self.operands if operand.constant is None]

    @property
    def overwrites(self) -> str | None:
        """The tensor that takes the value of the second operand."""
        return self.operands[0].name if self.operator.name in ("Assign", "InplaceAssign") else None

    @property
    def placeholder(self) -> bool:
        """Its result only keeps an assignment alive, and a kernel need not write it."""
        return self.operator.name == "Assign" or bool(self.attributes.get("fake_output"))


def operator_named(name: object) -> Operator:
    if name == "Custom":
        raise ArgumentError("Custom holds Python source, which davsim never runs; give a Python function as the golden")
    if not isinstance(name, str) or name not in OPERATORS:
        raise ArgumentError(f"unknown operator {name!r}; {suggest(str(name), OPERATORS)}")
    return OPERATORS[name]


def attribute_key(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name


def widened(array: Array) -> Array:
    if not is_inexact(array.dtype):
        return array
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64, copy=False)


def same_but_for_ones(a: Sequence[int], b: Sequence[int]) -> bool:
    return [size for size in a if size != 1] == [size for size in b if size != 1]


def _beside_fractals(array: Array, fractals: Array) -> Array:
    """A plain scalar, row, column or matrix, arranged to broadcast against a FRACTAL_NZ tensor."""
    if array.ndim >= fractals.ndim:
        return array
    rows, columns = np.atleast_2d(array).shape[-2:]
    return layouts.to_nz(array, 1 if rows == 1 else fractals.shape[-2], 1 if columns == 1 else fractals.shape[-1])


@contextmanager
def blamed_on(node: Node) -> Iterator[None]:
    """What numpy refuses is a fault of the graph."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, MemoryError) as error:
        shapes = ", ".join(str(operand.shape) for operand in node.operands)
        raise ArgumentError(f"{node} on {shapes or 'nothing'}: {str(error).strip() or 'out of memory'}") from None


def apply(node: Node, operands: Sequence[Array], rounded: Callable[[Any], Array]) -> Array:
    """The result before it takes its declared shape and type."""
    formats = [value.format for value in (*node.operands, node.result)]
    with blamed_on(node):
        if node.operator.elementwise and "FRACTAL_NZ" in formats[:-1]:
            fractals = max((a for a, f in zip(operands, formats, strict=False) if f == "FRACTAL_NZ"), key=np.ndim)
            operands = [
                _beside_fractals(array, fractals) if format in layouts.PLAIN and fractals.ndim >= 4 else array
                for array, format in zip(operands, formats, strict=False)
            ]
        supplied = {"formats": formats, "rounded": rounded}
        wanted = {name: value for name, value in supplied.items() if name in node.operator.keywords}
        return np.asarray(node.operator.compute(*operands, **node.attributes, **wanted))


def _as_declared(array: Array, value: Value, float64: bool) -> Array:
    if float64 and is_inexact(value.dtype):
        return converted(array, np.dtype(np.complex128 if value.dtype.kind == "c" else np.float64))
    return widened(converted(array, value.dtype))


def run(
    nodes: Sequence[Node],
    inputs: Mapping[str, Array],
    kept: Iterable[str],
    float64: bool,
    watch: Callable[[Node, list[Array]], None] | None = None,
) -> dict[str, Array]:
    """The final values of the tensors `kept`, with floats as float64.

    Each operator computes in float64. Unless `float64` is set, its result is then rounded to its declared type.
    """
    kept = set(kept)
    last_use = {name: node for node in nodes for name in node.sources}
    held = dict(inputs)
    for node in nodes:
        operands = [
            widened(held[value.name].reshape(value.shape) if value.constant is None else value.constant)
            for value in node.operands
        ]
        if watch:
            watch(node, operands)

        def rounded(array: Any, result: Value = node.result) -> Array:
            return _as_declared(np.asarray(array), result, float64)

        result = apply(node, operands, rounded)
        with blamed_on(node):
            if node.operator.elementwise and result.size == 1:
                result = np.broadcast_to(result.reshape(()), node.result.shape)
            if not same_but_for_ones(result.shape, node.result.shape):
                raise ValueError(f"the result has shape {result.shape}, but is declared as {node.result.shape}")
            held[node.result.name] = rounded(result).reshape(node.result.shape)
            if node.overwrites:
                target, value = node.operands[0], operands[1]
                value = np.broadcast_to(value.reshape(()), target.shape) if value.size == 1 else value
                held[target.name] = _as_declared(value.reshape(target.shape), target, float64)
        for name in set(node.sources) - kept:
            if last_use[name] is node:
                del held[name]
    return {name: widened(held[name]) for name in kept}


def ancestry(nodes: Sequence[Node], names: Iterable[str]) -> tuple[list[Node], set[str]]:
    """The nodes that these tensors depend on, in order, and every tensor on the way."""
    needed, found = set(names), []
    for node in reversed(nodes):
        if node.result.name in needed or node.overwrites in needed:
            found.append(node)
            needed.update(node.sources)
    return found[::-1], needed
