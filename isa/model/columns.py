"""Reading one thing from many rows at once."""

from collections.abc import Callable

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import jit
from davsim.isa.model.records import Op, Stream

_MANY_ROWS = 20_000
"""From here on, compiled code is worth loading."""


def has_operand(op: Op, name: str) -> bool:
    return name in op.present


def op_test(stream: Stream, rows: Array, test: Callable[[Op], bool]) -> Array:
    """For each of these rows, whether its op passes the test."""
    return np.asarray(np.array([test(op) for op in stream.ops], bool)[stream.rows["op"][rows]])


def rows_of(stream: Stream, test: Callable[[Op], bool]) -> Array:
    """The rows whose op passes the test."""
    passing = np.array([test(op) for op in stream.ops], bool)
    if not passing.any():
        return np.empty(0, np.int64)
    if len(stream.rows) < _MANY_ROWS:
        return np.flatnonzero(passing[stream.rows["op"]])
    found = np.empty(len(stream.rows) + 1, np.int64)
    return found[: _list_rows(stream.rows, passing, found)].copy()


@jit
def _list_rows(rows: Array, passing: Array, found: Array) -> int:
    count = 0
    for number in range(len(rows)):
        found[count] = number
        count += passing[rows[number].op]
    return count


def operand_column(stream: Stream, rows: Array, name: str, default: int = 0) -> Array:
    """The operand of this name in each of these rows, or `default` where the op has none."""
    slots = np.array([op.index(name) if has_operand(op, name) else -1 for op in stream.ops], np.int64)
    slots = slots[stream.rows["op"][rows]]
    values = np.full(len(slots), default, np.int64)
    values[slots >= 0] = stream.operands[(stream.rows["operand_start"][rows] + slots)[slots >= 0]]
    return values
