"""Lays out the buffers that the schedule left open. Those of the cube are laid out with its instructions."""

import math

from davsim.languages.tvm.ir.indices import ONE, ZERO, Index, as_index, round_up
from davsim.languages.tvm.ir.statements import Kernel, Store, loops_of, paths, statements
from davsim.languages.tvm.ir.values import UNBOUNDED, Access, Buffer, dense_strides, loads


def lay_out(kernel: Kernel) -> None:
    """Rows in UB start on a block, as vector instructions and transfers need, unless a loop runs across their ends."""
    stores = [statement for statement in statements(kernel.body) if isinstance(statement, Store)]
    accesses = [access for store in stores for access in (store.target, *loads(store.value))]
    crossed = {access.buffer for access in accesses if any(map(_crosses_rows, access.indices[-1:]))}
    under_fused_loop = {store.target.buffer for store in stores if any(map(Index.divisions, store.target.indices))}
    for buffer in kernel.buffers:
        if buffer in under_fused_loop:
            _require_computed(kernel, buffer)
        _shrink(kernel, buffer, [access for access in accesses if access.buffer is buffer])
        if buffer.memory == "UB" and not buffer.strides:
            buffer.strides = dense_strides(buffer.shape if buffer in crossed else _padded(buffer))
        spans = (side * stride for side, stride in zip(buffer.shape, buffer.strides, strict=False))
        buffer.size = int(max(span.high for span in (math.prod(buffer.shape, start=ONE), *spans)))


def _shrink(kernel: Kernel, buffer: Buffer, accesses: list[Access]) -> None:
    """To what its accesses reach, since TVM often finds no bound for the tiles of a dynamic shape."""
    if accesses and not buffer.strides:
        reaches = (max(access.indices[axis].high for access in accesses) + 1 for axis in range(len(buffer.shape)))
        sides = (max(min(side.high, reach), 1) for side, reach in zip(buffer.shape, reaches, strict=True))
        buffer.shape = tuple(as_index(int(side)) for side in sides)
    if any(side.high >= UNBOUNDED for side in buffer.shape):
        cause = f"the size of {buffer.name} in {buffer.memory} has no bound; split the loops that it spans"
        raise kernel.refusal("", cause)


def _require_computed(kernel: Kernel, buffer: Buffer) -> None:
    """Under a fused loop, TVM's `reverse_compute_at` takes whole rows or planes, which may be only partly computed."""
    written, read = set[Index](), dict[Index, str]()
    for path in paths(kernel.body):
        if isinstance(store := path[-1], Store):
            inner = [loop.var for loop in loops_of(path) if loop.var not in buffer.within]
            if store.target.buffer is buffer:
                written.add(store.target.origin(inner))
            read |= {access.origin(inner): store.block for access in loads(store.value) if access.buffer is buffer}
    if ZERO in read and len(written) == 1 and written.pop().constant is None:
        raise kernel.refusal(
            read[ZERO],
            f"it reads more of {buffer.name} than an iteration of the fused loop computes; "
            "split the loops before fusing them, or leave that cache out",
        )


def _crosses_rows(index: Index) -> bool:
    """A remainder of one loop's variable does not count, since that loop can be split in two."""
    return any(division.op == "mod" and division.a.atom is None for division in index.divisions())


def _padded(buffer: Buffer) -> tuple[Index, ...]:
    shape = list(buffer.shape)
    for axis in [axis for axis, side in enumerate(shape) if side != ONE][-1:]:
        shape[axis] = as_index(round_up(int(shape[axis].high), buffer.per_block))
    return tuple(shape)
