"""`Graph`: operators, loaded from a file or written in Python, that give a kernel's inputs and expected outputs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, suggest
from davsim.base.files import PathLike
from davsim.golden import layouts
from davsim.golden.compare import Comparison, Golden, judge
from davsim.golden.formats import converted, is_inexact
from davsim.golden.graphs import domains
from davsim.golden.graphs.info import read_info
from davsim.golden.graphs.nodes import Node, Value, ancestry, apply, attribute_key, operator_named, run, widened
from davsim.golden.graphs.table import Operator, listed
from davsim.golden.inputs import edge_kinds
from davsim.golden.standards import choose_standard
from davsim.golden.tensors import as_array
from davsim.isa.numerics.dtypes import numpy_dtype


def _binary(name: str, reflected: bool = False) -> Callable[["Tensor", Any], "Tensor"]:
    return lambda self, other: self._graph.op(name, *((other, self) if reflected else (self, other)))


class Tensor:
    """A tensor of a graph. Python's arithmetic, `@` and `<`, `<=`, `>`, `>=` add operators to that graph."""

    __array_ufunc__ = None

    def __init__(self, graph: "Graph", value: Value) -> None:
        self._graph, self._value = graph, value
        self.name, self.shape, self.dtype, self.format = value.name, value.shape, value.dtype, value.format

    def __repr__(self) -> str:
        return f"<{self.name}: {self.dtype} {self.shape} {self.format}>"

    def __bool__(self) -> bool:
        raise ArgumentError(f"{self.name} has no value while the graph is being written; use the operator Select")

    __add__, __radd__ = _binary("Add"), _binary("Add", reflected=True)
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", reflected=True)
    __mul__, __rmul__ = _binary("Mul"), _binary("Mul", reflected=True)
    __truediv__ = _binary("RealDiv")
    __rtruediv__ = _binary("RealDiv", reflected=True)
    __pow__, __rpow__ = _binary("Pow"), _binary("Pow", reflected=True)
    __floordiv__ = _binary("FloorDiv")
    __mod__ = _binary("FloorMod")
    __matmul__ = _binary("MatMul")
    __lt__, __le__, __gt__, __ge__ = map(_binary, ("Less", "LessEqual", "Greater", "GreaterEqual"))

    def __neg__(self) -> "Tensor":
        return self._graph.op("Neg", self)

    def __abs__(self) -> "Tensor":
        return self._graph.op("Abs", self)


@dataclass(frozen=True)
class Argument:
    """One array of the kernel that implements a graph."""

    value: Value
    is_input: bool
    compared: bool
    starts_at_zero: bool
    """The kernel adds into it."""


class Graph:
    """A reference made of AKG's operators, loaded from an `.info` file or written in Python.

    graph = davsim.Graph()
    x = graph.input("x", (16, 128), "f16")
    e = graph.op("Exp", x - graph.op("ReduceMax", x, axis=-1, keep_dims=True))
    graph.output(e / graph.op("ReduceSum", e, axis=-1, keep_dims=True))
    [softmax] = graph.evaluate(graph.make_inputs(seed=0))
    """

    def __init__(self) -> None:
        self._name = ""
        self._origin = "the graph"
        self._inputs: list[Value] = []
        self._nodes: list[Node] = []
        self._outputs: list[Value] = []

    @classmethod
    def load(cls, path: PathLike) -> "Graph":
        """Reads an AKG `.info` file of version 0, 1 or 2."""
        graph = cls()
        graph._name, graph._inputs, graph._nodes, graph._outputs = read_info(path)
        graph._origin = str(path)
        return graph

    def input(self, name: str, shape: int | Sequence[int], dtype: DTypeLike, format: str = "DefaultFormat") -> Tensor:
        """Adds an input. With a blocked `format`, such as `FRACTAL_NZ`, `shape` is the physical one."""
        sizes = listed(shape) or (1,)
        if not isinstance(name, str) or name.startswith("%") or any(name == value.name for value in self._inputs):
            raise ArgumentError(f"an input needs a name of its own, not {name!r}")
        if not all(isinstance(size, int | np.integer) and size >= 0 for size in sizes):
            raise ArgumentError(f"{name}: {shape!r} is not a shape")
        if format not in layouts.FORMATS:
            raise ArgumentError(f"{name}: unknown format {format!r}; {suggest(str(format), layouts.FORMATS)}")
        self._inputs.append(Value(name, tuple(map(int, sizes)), numpy_dtype(dtype), format))
        return Tensor(self, self._inputs[-1])

    def op(self, name: str, /, *operands: Any, **attributes: Any) -> Tensor:
        """Adds one of AKG's operators, with attributes under AKG's names. Numbers and arrays become constants."""
        operator = operator_named(name)
        attributes = {attribute_key(key): value for key, value in attributes.items()}
        for key in attributes.keys() - operator.attributes:
            hint = suggest(key, operator.attributes) if operator.attributes else "it has none"
            raise ArgumentError(f"{name} has no attribute {key!r}; {hint}")
        if objection := operator.objection(len(operands), attributes):
            raise ArgumentError(f"{name} {objection}")
        values = self._values(operator, operands)
        result = Value(f"%{len(self._nodes)}", (), *_inferred(operator, values, attributes))
        node = Node(operator, values, attributes, result)
        if node.overwrites and values[0] not in self._inputs:
            raise ArgumentError(f"{name} must assign to an input")
        blanks = [widened(np.zeros(v.shape, v.dtype) if v.constant is None else v.constant) for v in values]
        self._nodes.append(replace(node, result=replace(result, shape=apply(node, blanks, np.asarray).shape or (1,))))
        return Tensor(self, self._nodes[-1].result)

    def output(self, *tensors: Tensor) -> None:
        """Adds outputs, in the order of the kernel's arguments."""
        self._outputs += [self._own(tensor) for tensor in tensors]

    @property
    def inputs(self) -> list[Tensor]:
        """What `evaluate` takes. Each has a `name`, `shape`, `dtype` and `format`."""
        return [Tensor(self, value) for value in self._inputs]

    @property
    def outputs(self) -> list[Tensor]:
        """What `evaluate` returns: the declared outputs, then any overwritten input that none of them stands for."""
        declared = {value.name for value in self._outputs}
        shown = {node.overwrites for node in self._nodes if node.placeholder and node.result.name in declared}
        extra = self._overwritten().keys() - shown - declared
        return [Tensor(self, value) for value in (*self._outputs, *(v for v in self._inputs if v.name in extra))]

    def make_inputs(self, seed: int = 0, *, edges: bool | str | Iterable[str] = False) -> list[Array]:
        """Repeatable inputs that keep each operator in its domain, with both signs wherever that allows.

        `edges` mixes in awkward values: `True` for all, or some of `zeros`, `subnormals`, `huge`, `ties`, `inf`, `nan`.
        """
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise ArgumentError(f"the seed must be an integer that is not negative, not {seed!r}")
        kinds = edge_kinds(edges)
        zeroed = {argument.value.name for argument in self._arguments() if argument.starts_at_zero}
        try:
            return domains.make_inputs(self._nodes, self._inputs, zeroed, int(seed), kinds)
        except ArgumentError as error:
            raise ArgumentError(f"{self._origin}: {error}") from None

    def evaluate(self, inputs: Sequence[Any], *, float64: bool = False) -> list[Array]:
        """One new array for each of `outputs`. The inputs are left as they are.

        Every result is rounded to its declared type, unless `float64` keeps all floats at that precision.
        """
        return self._evaluate(inputs, [tensor._value for tensor in self.outputs], float64)

    def compare(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        *,
        standard: str | None = None,
        rtol: float | None = None,
        atol: float | None = None,
    ) -> list[Comparison]:
        """Compares a kernel's `outputs` with the float64 results, leaving out any that is None.

        Unlike `davsim.compare`, this knows the graph's own rounding error, and which outputs descend from fp16.
        """
        chosen = choose_standard(standard, rtol, atol)
        values = [tensor._value for tensor in self.outputs]
        if not isinstance(outputs, list | tuple) or len(outputs) != len(values):
            raise ArgumentError(f"{self._origin} needs a list of {len(values)} outputs: {self.outputs}")
        return [
            judge(as_array(actual, value.name), golden, chosen)
            for actual, value, golden in zip(outputs, values, self._goldens(inputs, values), strict=True)
            if actual is not None
        ]

    def _own(self, tensor: Any) -> Value:
        if not isinstance(tensor, Tensor) or tensor._graph is not self:
            raise ArgumentError(f"{tensor!r:.60} is not a tensor of this graph")
        return tensor._value

    def _values(self, operator: Operator, operands: Sequence[Any]) -> tuple[Value, ...]:
        """A Python number takes the type of the tensors that it is combined with."""
        first = operator.typed_like if isinstance(operator.typed_like, int) else 0
        peer = next((operand.dtype for operand in operands[first:] if isinstance(operand, Tensor)), None)

        def constant(operand: Any) -> Value:
            array = as_array(operand, f"an operand of {operator.name}")
            if type(operand) in (int, float):
                fits = peer is not None and (is_inexact(peer) or converted(array, peer) == operand)
                array = converted(array, peer if peer and fits else np.dtype("i4" if type(operand) is int else "f4"))
            return Value("constant", array.shape or (1,), array.dtype, constant=np.atleast_1d(array).copy())

        return tuple(self._own(operand) if isinstance(operand, Tensor) else constant(operand) for operand in operands)

    def _evaluate(self, inputs: Sequence[Any], wanted: Sequence[Value], float64: bool) -> list[Array]:
        if not wanted:
            raise ArgumentError("the graph has no output; name one with graph.output(tensor)")
        if not isinstance(inputs, list | tuple) or len(inputs) != len(self._inputs):
            raise ArgumentError(f"{self._origin} needs a list of {len(self._inputs)} inputs: {self.inputs}")
        given = {}
        for value, item in zip(self._inputs, inputs, strict=True):
            array = as_array(item, value.name)
            fits = array.shape == value.shape or (array.ndim <= 1 and array.size == np.prod(value.shape))
            if not fits or (is_inexact(array.dtype) and not is_inexact(value.dtype)):
                held = f"{array.dtype} {array.shape}"
                raise ArgumentError(f"{self._origin}: {value.name} must be {value.dtype} {value.shape}, not {held}")
            given[value.name] = array if float64 and is_inexact(array.dtype) else converted(array, value.dtype)
        try:
            results = run(self._nodes, given, (value.name for value in wanted), float64)
        except ArgumentError as error:
            raise ArgumentError(f"{self._origin}: {error}") from None
        arrays = [results[value.name].reshape(value.shape) for value in wanted]
        return [
            np.array(a if float64 else converted(a, v.dtype), order="C") for a, v in zip(arrays, wanted, strict=True)
        ]

    def _goldens(self, inputs: Sequence[Any], wanted: Sequence[Value]) -> list[Golden]:
        pairs = zip(wanted, self._evaluate(inputs, wanted, True), self._evaluate(inputs, wanted, False), strict=True)
        return [Golden(exact, declared, self._fp16_ancestry(value.name)) for value, exact, declared in pairs]

    def _overwritten(self) -> dict[str, Node]:
        return {node.overwrites: node for node in self._nodes if node.overwrites}

    def _fp16_ancestry(self, name: str) -> bool:
        """AKG's rule: an fp16 tensor on the way is neither an input nor the result of an exact operator.

        As in AKG, an input that `Assign` overwrites counts as an input.
        """
        assignment = self._overwritten().get(name)
        if assignment and assignment.operator.name == "Assign":
            return False
        nodes, _ = ancestry(self._nodes, [name])
        constants = [value for node in nodes for value in node.operands if value.constant is not None]
        inexact = [node.result for node in nodes if not node.operator.exact]
        return any(value.dtype == np.float16 for value in (*constants, *inexact))

    def _arguments(self) -> list[Argument]:
        """The inputs, then the outputs."""
        makers = {node.result.name: node for node in self._nodes}
        overwritten = self._overwritten()

        def accumulated(value: Value) -> bool:
            node = makers.get(value.name)
            while node and node.operator.name in ("Reshape", "InplaceAssign"):
                node = makers.get(node.operands[-1].name)
            return bool(node and (node.attributes.get("enable_atomic_add") or node.operator.name == "ElemAny"))

        arguments = []
        for value in self._inputs:
            assignment = overwritten.get(value.name)
            arguments.append(
                Argument(value, True, bool(assignment), accumulated(assignment.operands[1]) if assignment else False)
            )
        for value in self._outputs:
            node = makers.get(value.name)
            stands_in = bool(node and node.placeholder and any(node.overwrites == v.name for v in self._inputs))
            arguments.append(Argument(value, False, not stands_in, accumulated(value)))
        return arguments


def _inferred(operator: Operator, operands: Sequence[Value], attributes: dict[str, Any]) -> tuple[np.dtype[Any], str]:
    """The type and format of an operator's result."""
    formats = [value.format for value in operands]
    format = "DefaultFormat"
    if operator.elementwise or operator.name in ("MatMul", "BatchMatMul", "Conv2D", "Pool2D"):
        format = next((name for name in ("FRACTAL_NZ", "NC1HWC0", "NHWC") if name in formats), format)
    format = attributes.get("dst_format", format)
    if attributes.get("dst_type") is not None:
        return numpy_dtype(attributes["dst_type"]), format
    if operator.typed_like == "real":
        return np.zeros(0, operands[0].dtype).real.dtype, format
    if operator.typed_like == "complex":
        return np.dtype(np.complex128 if operands[0].dtype == np.float64 else np.complex64), format
    if isinstance(operator.typed_like, str):
        return np.dtype(operator.typed_like), format
    peers = operands[operator.typed_like :] if operator.elementwise else [operands[operator.typed_like]]
    dtype = max((value.dtype for value in peers), key=lambda dtype: (is_inexact(dtype), dtype.itemsize))
    sums_bytes = "dst_type" in operator.attributes and dtype.kind in "iu" and dtype.itemsize == 1
    return np.dtype(np.int32) if sums_bytes else dtype, format
