"""Reading one thing from many rows at once."""

from collections.abc import Callable

import numpy as np

from davsim.isa.dtypes import Array
from davsim.isa.records import Op, Stream


def has_operand(op: Op, name: str) -> bool:
    return any(info.name == name and info.role != "absent" for info in op.operands)


def op_test(stream: Stream, rows: Array, test: Callable[[Op], bool]) -> Array:
    """For each of these rows, whether its op passes the test."""
    return np.asarray(np.array([test(op) for op in stream.ops], bool)[stream.rows["op"][rows]])


def rows_of(stream: Stream, test: Callable[[Op], bool]) -> Array:
    """The rows whose op passes the test."""
    passing = np.array([test(op) for op in stream.ops], bool)
    return np.flatnonzero(passing[stream.rows["op"]]) if passing.any() else np.empty(0, np.int64)


def operand_column(stream: Stream, rows: Array, name: str, default: int = 0) -> Array:
    """The operand of this name in each of these rows, or `default` where the op has none."""
    slots = np.array([op.index(name) if has_operand(op, name) else -1 for op in stream.ops], np.int64)
    slots = slots[stream.rows["op"][rows]]
    values = np.full(len(slots), default, np.int64)
    values[slots >= 0] = stream.operands[(stream.rows["operand_start"][rows] + slots)[slots >= 0]]
    return values


def ends(accesses: Array) -> Array:
    """One past the last byte of each access."""
    last_run = (accesses["count"] - 1) * accesses["stride"] + (accesses["outer_count"] - 1) * accesses["outer_stride"]
    return np.asarray(accesses["address"] + last_run + accesses["size"])
