"""The table of graph operators: each one's function, with the operands and attributes that it takes.

An operator is a numpy function. Its positional parameters are the operands, with floats as float64, and its
keyword-only parameters are the attributes, under AKG's names. Two keywords come from the evaluator instead: `formats`,
those of the operands and then of the result, and `rounded`, for an operator that rounds between its own steps.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from davsim.base.arrays import Array

Rounder = Callable[[Any], Array]
Function = TypeVar("Function", bound=Callable[..., Any])
_SUPPLIED = ("formats", "rounded")


@dataclass(frozen=True)
class Operator:
    name: str
    compute: Callable[..., Any]
    elementwise: bool = False
    exact: bool = False
    """One of those that AKG's tolerance rule takes to add no error."""
    typed_like: int | str = 0
    """The result's type, where a graph does not declare it: that of an operand, or a name."""
    attribute_operands: Mapping[int, str] = field(default_factory=dict)
    """Attributes that version 2 passes as constant operands, by position."""
    domain: Callable[..., Any] | None = None
    """Given the operands: where are they comfortably inside the domain?"""
    limited: tuple[int, ...] = (0,)
    """The operands that `domain` restricts."""
    indices: Callable[..., Mapping[int, Any]] | None = None
    """Given the operands' shapes and the attributes: the exclusive limit of each operand that holds indices."""

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        return list(inspect.signature(self.compute).parameters.values())

    @cached_property
    def keywords(self) -> dict[str, Any]:
        return {p.name: p.default for p in self._parameters if p.kind is p.KEYWORD_ONLY}

    @cached_property
    def attributes(self) -> list[str]:
        return [name for name in self.keywords if name not in _SUPPLIED]

    def objection(self, operand_count: int, attributes: Mapping[str, Any]) -> str | None:
        fixed = [p for p in self._parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
        least = sum(p.default is p.empty for p in fixed)
        if any(p.kind is p.VAR_POSITIONAL for p in self._parameters):
            if operand_count < least:
                return f"takes at least {least} operands, not {operand_count}"
        elif not least <= operand_count <= len(fixed):
            allowed = f"{least} to {len(fixed)}" if least < len(fixed) else least
            return f"takes {allowed} operands, not {operand_count}"
        for name in self.attributes:
            if self.keywords[name] is inspect.Parameter.empty and name not in attributes:
                return f"needs the attribute {name!r}"
        return None


OPERATORS: dict[str, Operator] = {}


def operator(names: str, **facts: Any) -> Callable[[Function], Function]:
    def register(compute: Function) -> Function:
        OPERATORS.update({name: Operator(name, compute, **facts) for name in names.split()})
        return compute

    return register


def listed(value: Any) -> tuple[int, ...]:
    """An attribute that is one integer or several."""
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def single(value: Any) -> int:
    (only,) = listed(value)
    return only
