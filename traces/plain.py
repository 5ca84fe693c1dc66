"""Dataclasses to and from JSON values, with every type checked on the way back."""

import dataclasses
import types
import typing
from functools import cache
from typing import Any, Literal


def to_plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name.lstrip("_"): to_plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, tuple | list):
        return [to_plain(item) for item in value]
    return value.item() if hasattr(value, "item") else value  # A numpy scalar has `item`.


def from_plain(kind: Any, value: Any, where: str) -> Any:
    """The `kind` that `value` stands for, or ValueError. Unknown keys are ignored, so a format can gain fields."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return None if value is None and type(None) in parts else from_plain(parts[0], value, where)
    if origin is Literal and value in parts:
        return value
    if type(value) is kind or (kind is float and type(value) is int):
        return value
    if isinstance(value, dict) and origin is dict:
        return {key: from_plain(parts[1], item, where) for key, item in value.items()}
    if isinstance(value, dict) and dataclasses.is_dataclass(kind):
        return typing.cast(Any, kind)(**fields_from_plain(kind, value, where, {}))
    if isinstance(value, list):
        if origin in (list, frozenset) or (origin is tuple and parts[-1] is Ellipsis):
            return origin(from_plain(parts[0], item, where) for item in value)
        named = hasattr(kind, "_fields")
        parts = tuple(_hints(kind).values()) if named else parts
        if (named or origin is tuple) and len(value) == len(parts):
            items = [from_plain(part, item, where) for part, item in zip(parts, value, strict=True)]
            return kind(*items) if named else tuple(items)
    raise ValueError(f"{where} cannot be {str(value)[:40]!r}")


def fields_from_plain(kind: Any, value: Any, where: str, given: dict[str, Any]) -> dict[str, Any]:
    """The keywords that build a dataclass: those `given`, and the rest from `value`."""
    if not isinstance(value, dict):
        raise ValueError(f"{where} is not a table")
    found = dict(given)
    for field in dataclasses.fields(kind):
        key = field.name.lstrip("_")
        if field.name in given:
            continue
        if key in value:
            found[field.name] = from_plain(_hints(kind)[field.name], value[key], f"{where}.{key}")
        elif field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING:
            raise ValueError(f"{where}.{key} is missing")
    return found


_hints = cache(typing.get_type_hints)
