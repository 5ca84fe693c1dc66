"""Lays out the buffers that the schedule left open. Those of the cube are laid out with its instructions."""

import math

from davsim.languages.tvm.ir.indices import ONE, Index, as_index, round_up
from davsim.languages.tvm.ir.statements import Kernel, Store, statements
from davsim.languages.tvm.ir.values import Buffer, dense_strides, loads


def lay_out(kernel: Kernel) -> None:
    """Rows in UB start on a block, as vector instructions and transfers need, unless a loop runs across their ends."""
    stores = [statement for statement in statements(kernel.body) if isinstance(statement, Store)]
    accesses = [access for store in stores for access in (store.target, *loads(store.value))]
    crossed = {access.buffer for access in accesses if any(map(_crosses_rows, access.indices[-1:]))}
    for buffer in kernel.buffers:
        if buffer.memory == "UB" and not buffer.strides:
            buffer.strides = dense_strides(buffer.shape if buffer in crossed else _padded(buffer))
        spans = (side * stride for side, stride in zip(buffer.shape, buffer.strides, strict=False))
        buffer.size = int(max(span.high for span in (math.prod(buffer.shape, start=ONE), *spans)))


def _crosses_rows(index: Index) -> bool:
    """A remainder of one loop's variable does not count, since that loop can be split in two."""
    return any(division.op == "mod" and division.a.atom is None for division in index.divisions())


def _padded(buffer: Buffer) -> tuple[Index, ...]:
    shape = list(buffer.shape)
    for axis in [axis for axis, side in enumerate(shape) if side != ONE][-1:]:
        shape[axis] = as_index(round_up(int(shape[axis].high), buffer.per_block))
    return tuple(shape)
