"""Reading AKG's `.info` files, versions 0 to 2. They are data: nothing in one is ever run."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np

from davsim.base.documents import check_size, read_json
from davsim.base.errors import ArgumentError, Error, FileError
from davsim.base.files import PathLike
from davsim.golden.formats import converted
from davsim.golden.graphs.nodes import Node, Value, attribute_key, operator_named
from davsim.isa.numerics.dtypes import numpy_dtype

NEWEST_VERSION = 2
_JSON_NAMES: dict[type, str] = {dict: "an object", list: "a list", str: "a string"}


class Description(NamedTuple):
    name: str
    inputs: list[Value]
    nodes: list[Node]
    outputs: list[Value]


def read_info(path: PathLike) -> Description:
    document = read_json(path)
    try:
        return _description(document)
    except Error as error:
        raise FileError(f"{path}: {error}") from None


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise ArgumentError(f"{place}: {error}") from None


def _field(record: Any, key: str, kind: type, default: Any = None) -> Any:
    if not isinstance(record, dict):
        raise ArgumentError(f"expected an object with the key {key!r}, not {record!r:.40}")
    value = default if record.get(key) is None else record[key]
    if value is None:
        raise ArgumentError(f"{key!r} is missing")
    if not isinstance(value, kind):
        raise ArgumentError(f"{key!r} must be {_JSON_NAMES[kind]}, not {value!r:.40}")
    return value


def _records(record: Any, key: str, default: Any = None) -> list[Any]:
    """A list of tensors, some of which may be grouped in lists of their own."""
    groups = _field(record, key, list, default)
    return [item for group in groups for item in (group if isinstance(group, list) else [group])]


def _value(record: Any) -> Value:
    name = _field(record, "tensor_name", str)
    with _within(f"tensor {name}"):
        shape = tuple(_field(record, "shape", list)) or (1,)
        if len(shape) > 32 or not all(type(size) is int and size >= 0 for size in shape):
            raise ArgumentError(f"the shape {list(shape)} is not a list of fixed sizes")
        dtype = numpy_dtype(_field(record, "data_type", str))
        check_size("its data", math.prod(shape) * dtype.itemsize)
        format = _field(record, "format", str, "DefaultFormat")
        if record.get("value") is None:
            return Value(name, shape, dtype, format)
        try:
            given = np.array(record["value"])
            given = given if given.dtype.kind in "biuf" else given.astype(np.float64)  # "inf" and "nan" are strings
            given = np.broadcast_to(given.reshape(()), shape) if given.size == 1 else given.reshape(shape)
        except (ValueError, TypeError, OverflowError):
            raise ArgumentError(f"the value {record['value']!r:.40} is not {shape} numbers") from None
        return Value(name, shape, dtype, format, converted(given, dtype))


def _node(record: Any) -> Node:
    operator = operator_named(record["name"])
    operands = _records(record, "input_desc", [])
    results = [_value(item) for item in _records(record, "output_desc")]
    if len(results) != 1:
        raise ArgumentError(f"has {len(results)} results, not one")
    listing = _field(record, "attr", list) if record.get("attr") else []
    given = {attribute_key(_field(item, "name", str)): item.get("value") for item in listing}
    attributes = {name: value for name, value in given.items() if value is not None}

    if operator.objection(len(operands), dict.fromkeys(operator.attributes)):
        for position, name in sorted(operator.attribute_operands.items(), reverse=True):
            if position < len(operands):
                operand = operands.pop(position)
                empty = _field(operand, "shape", list) == [0]  # its value is then garbage
                if not empty and operand.get("value") is None:
                    raise ArgumentError(f"its {name} must be a constant")
                attributes[name] = [] if empty else operand["value"]
    attributes |= {"shape": results[0].shape, "dst_type": results[0].dtype}
    attributes = {name: value for name, value in attributes.items() if name in operator.attributes}
    if objection := operator.objection(len(operands), attributes):
        raise ArgumentError(objection)
    return Node(operator, tuple(map(_value, operands)), attributes, results[0])


def _description(document: Any) -> Description:
    if not isinstance(document, dict) or "op_desc" not in document:
        raise ArgumentError("not an AKG graph: it has no 'op_desc'")
    version = document.get("version", 0)
    if type(version) is not int or not 0 <= version <= NEWEST_VERSION:
        raise ArgumentError(f"version {version!r} is not known; davsim reads versions 0 to {NEWEST_VERSION}")
    with _within("input_desc"):
        inputs = [_value(item) for item in _records(document, "input_desc", [])]
    with _within("output_desc"):
        outputs = [_value(item) for item in _records(document, "output_desc")]
        if not outputs:
            raise ArgumentError("the graph has no output")
    nodes = []
    for index, record in enumerate(_field(document, "op_desc", list)):
        with _within(f"op_desc[{index}]"):
            name = _field(record, "name", str)
        with _within(f"op_desc[{index}] ({name})"):
            nodes.append(_node(record))
    nodes = _ordered(nodes)
    _check_uses(inputs, nodes, outputs)
    return Description(str(document.get("op") or ""), inputs, nodes, outputs)


def _ordered(nodes: list[Node]) -> list[Node]:
    """In the file's order, on which assignments rely, unless that uses a tensor before making it."""
    places = {node.result.name: index for index, node in enumerate(nodes)}
    needs = {index: [places[name] for name in node.sources if name in places] for index, node in enumerate(nodes)}
    if all(needed < index for index in needs for needed in needs[index]):
        return nodes
    try:
        return [nodes[index] for index in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        raise ArgumentError("a cycle: " + " -> ".join(str(nodes[index]) for index in error.args[1])) from None


def _check_uses(inputs: list[Value], nodes: list[Node], outputs: list[Value]) -> None:
    made: dict[str, Value] = {}
    for value in (*inputs, *(node.result for node in nodes)):
        if made.setdefault(value.name, value) is not value:
            raise ArgumentError(f"the tensor {value.name} is defined twice")
    uses = [(str(node), value) for node in nodes for value in node.operands if value.constant is None]
    for user, value in (*uses, *(("output_desc", value) for value in outputs)):
        source = made.get(value.name)
        if source is None:
            raise ArgumentError(f"{user} uses {value.name}, which is neither an input nor an operator's result")
        if math.prod(source.shape) != math.prod(value.shape) or source.dtype != value.dtype:
            raise ArgumentError(
                f"{user} takes {value.name} as {value.dtype} {value.shape}, but it is {source.dtype} {source.shape}"
            )
    for node in nodes:
        if node.overwrites and node.operands[0].constant is not None:
            raise ArgumentError(f"{node} assigns to a constant")
