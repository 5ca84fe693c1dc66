"""Registers keep their values from one kernel to the next, and nothing resets them in between."""

from collections.abc import Iterator, Sequence

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.common.facts import Facts
from davsim.isa.davinci.common.hardware import CTRL_MASK_COUNT
from davsim.isa.davinci.rules.register_uses import MASK_SETTERS, register_uses
from davsim.isa.model.columns import op_test, operand_column, rows_of
from davsim.isa.model.conventions import Conventions
from davsim.isa.model.ordering import Breach
from davsim.isa.model.records import Op, Stream

_NOT_ATOMIC_TYPES = ("set_atomic_add", "set_atomic_max", "set_atomic_min")

# Kernels take the two modes for granted, while each must set the mask for itself.
_ATOMIC_LEFT = Breach(
    "error",
    "atomic mode is still on when the kernel ends, so the next kernel's stores may accumulate",
    "turn it off after the last atomic store",
)
_COUNT_LEFT = Breach(
    "error",
    "the vector mask is still in count mode when the kernel ends, so the next kernel's mask may be read as a count",
    "end the kernel with\nset_mask_norm(); set_vector_mask(-1, -1);",
)
_MASK_LEFT = Breach(
    "warning", "the vector mask is still partial when the kernel ends", "end the kernel with\nset_vector_mask(-1, -1);"
)


def state_breaches(
    stream: Stream, launches: Sequence[Conventions | None], facts: Facts
) -> Iterator[tuple[Array, Breach]]:
    def judged(rows: Array, register: str = "") -> Array:
        """The rows of the launches in which the register is the user's to set."""
        chosen = np.array([item is not None and register not in item.managed_registers for item in launches], bool)
        return np.compress(chosen[stream.rows["launch"][rows]], rows)

    sets_own_mask = any(item is not None and "mask" not in item.managed_registers for item in launches)
    yield judged(_atomic_left_on(stream, facts)), _ATOMIC_LEFT
    for use in register_uses(stream, facts, sets_own_mask):
        if len(users := judged(use.rows, use.register)):
            yield _used_unset(stream, users, use.setters()), Breach("error", use.message, use.fix)
    if not sets_own_mask or facts.resets_registers:
        return
    last = _last(stream, rows_of(stream, lambda op: op.name in ("set_mask_count", "set_mask_norm", "set_ctrl")))
    counting = op_test(stream, last, lambda op: op.name == "set_mask_count")
    counting = last[counting | (operand_column(stream, last, "ctrl") >> CTRL_MASK_COUNT & 1 != 0)]
    yield judged(counting, "mask"), _COUNT_LEFT
    last = _last(stream, rows_of(stream, lambda op: op.name in MASK_SETTERS))
    words = [operand_column(stream, last, name, -1) for name in ("mask_high", "mask_low", "mask")]
    partial = (np.bitwise_and.reduce(words) != -1) & ~np.isin(_runs(stream, last), _runs(stream, counting))
    yield judged(last[partial], "mask"), _MASK_LEFT


def _atomic_left_on(stream: Stream, facts: Facts) -> Array:
    def sets_type(op: Op) -> bool:
        return op.name.startswith("set_atomic_") and op.name not in _NOT_ATOMIC_TYPES

    setters = rows_of(stream, lambda op: sets_type(op) or op.name == "set_ctrl")
    last = _last(stream, setters)
    by_name = op_test(stream, last, lambda op: sets_type(op) and op.name != "set_atomic_none")
    return np.compress(by_name | (operand_column(stream, last, "ctrl") & facts.atomic_bits != 0), last)


def _runs(stream: Stream, rows: Array) -> Array:
    """A number for each run of a block on a core."""
    launches, cores, blocks = (stream.rows[name][rows].astype(np.int64) for name in ("launch", "core", "block"))
    return np.asarray((launches << 16 | cores) << 16 | blocks)


def _firsts(stream: Stream, rows: Array) -> Array:
    """The first of these rows in each run."""
    runs = _runs(stream, rows)
    changes = np.flatnonzero(np.diff(runs, prepend=-1))
    return np.sort(rows[changes[np.unique(runs[changes], return_index=True)[1]]])


def _last(stream: Stream, rows: Array) -> Array:
    return _firsts(stream, rows[::-1])


def _used_unset(stream: Stream, users: Array, setters: Array) -> Array:
    """The first use of a register in each run, where nothing has set it before."""
    users = _firsts(stream, users)
    return np.intersect1d(users, _firsts(stream, np.sort(np.concatenate([users, _firsts(stream, setters)]))))
