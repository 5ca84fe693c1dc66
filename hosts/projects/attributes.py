"""The values of an operator's attributes: checked against their declarations, and encoded for the driver."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from davsim.base.errors import ArgumentError, suggest
from davsim.hosts.projects.definition import Attribute

_STORED_AS: dict[str, Any] = {"Bool": np.bool_, "Int": np.int64, "Float": np.float32, "Double": np.float64}
_WANTED = {"Bool": "true or false", "Int": "a whole number", "Float": "a number", "String": "a string"}


def check_attribute_names(declared: Sequence[Attribute], given: Mapping[str, Any]) -> None:
    names = [attribute.name for attribute in declared]
    for name in given:
        if name not in names:
            hint = suggest(str(name), names) if names else "it has none"
            raise ArgumentError(f"the operator has no attribute {name!r}; {hint}")


def attribute_values(declared: Sequence[Attribute], given: Mapping[str, Any]) -> dict[str, Any]:
    """The value of every declared attribute, in order, with defaults for those that are not given."""
    check_attribute_names(declared, given)
    if missing := [f"{item.name} ({item.kind})" for item in declared if item.required and item.name not in given]:
        noun = "attributes" if len(missing) > 1 else "attribute"
        raise ArgumentError(f"no value for the {noun} {', '.join(missing)}; give each as --attr NAME=VALUE")
    return {item.name: _checked(given.get(item.name, item.default), item.kind, item.name) for item in declared}


def _checked(value: Any, kind: str, name: str) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if kind.startswith("List"):
        items = value if isinstance(value, list | tuple | range) else [value]
        return [_checked(item, kind.removeprefix("List"), name) for item in items]
    if kind == "String" and isinstance(value, str):
        return value
    if isinstance(value, numbers.Real):
        number: Any = value
        if kind == "Float":
            return float(number)
        if kind == "Bool" and number in (0, 1):
            return bool(number)
        if kind == "Int" and -(2**63) <= number < 2**63 and number == int(number):
            return int(number)
    raise ArgumentError(f"the attribute {name} takes {_WANTED[kind]}, not {value!r}")


def sized(data: bytes) -> bytes:
    return b"%d %b " % (len(data), data)


def encoded(value: Any, kind: str) -> bytes:
    if kind == "String":
        return b"v " + sized(value.encode(errors="surrogateescape"))
    if kind == "ListListInt":
        return b"n %d " % len(value) + b"".join(encoded(item, "ListInt") for item in value)
    with np.errstate(over="ignore"):
        data = np.array(value, _STORED_AS[kind.removeprefix("List")]).tobytes()
    return (b"l %d " % len(value) if kind.startswith("List") else b"v ") + sized(data)
