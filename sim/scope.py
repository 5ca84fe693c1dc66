"""What a test runner says about the launches that its tests make, and what it hears of them.

A scope holds only inside its `with` block, and only in the thread that entered it.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Scope:
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Options for the launches that do not give them."""
    accepted_count: int = 0
    """Grows by each finding that a file accepts."""
    latest_result: Any = None
    """The `Result` whose trace is kept if the test fails. When Hypothesis fails it, that is the shrunk example's."""


_CURRENT: ContextVar[Scope] = ContextVar("davsim_scope")


def current_scope() -> Scope:
    return _CURRENT.get(Scope())


@contextmanager
def entered(scope: Scope) -> Iterator[None]:
    token = _CURRENT.set(scope)
    try:
        yield
    finally:
        _CURRENT.reset(token)
