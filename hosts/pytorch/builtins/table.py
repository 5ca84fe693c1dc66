"""The table of built-in operators, which each module of this package adds to."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import torch

from davsim.base.errors import NotModelledError

F = TypeVar("F", bound=Callable[..., Any])


class Builtin(NamedTuple):
    function: Callable[..., Any]
    schemas: dict[str, str]
    """By the name of the overload, which is empty for the first."""


BUILTINS: dict[str, Builtin] = {}


def builtin(*changes: str) -> Callable[[F], F]:
    """The function's annotations give its schema. `changes` are the parameters that it changes in place."""
    return lambda function: builtin_as(torch.library.infer_schema(function, mutates_args=changes))(function)


def builtin_as(schema: str, **overloads: str) -> Callable[[F], F]:
    """For schemas that annotations cannot express."""

    def register(function: F) -> F:
        BUILTINS[function.__name__] = Builtin(function, {"": schema, **overloads})
        return function

    return register


def not_modelled(operator: str, mode: str) -> NotModelledError:
    return NotModelledError(f"torch_npu.{operator} with {mode} is not modelled")


def refuse_given(operator: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None and not (isinstance(value, list) and not value):
            raise not_modelled(operator, name)
