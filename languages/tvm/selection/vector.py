"""Lowers the nests of a vector core: chooses which axes become the lanes and the rows of a tile."""

import math
from dataclasses import replace

from davsim.languages.tvm.ir.indices import ZERO, Var
from davsim.languages.tvm.ir.statements import Store
from davsim.languages.tvm.ir.values import Access, Buffer, Load, Op, Value, loads, parts
from davsim.languages.tvm.selection.expressions import MOST_STRIDE_BLOCKS, Tile, can_spread, lanes_per_repeat, selects
from davsim.languages.tvm.selection.formulas import expanded
from davsim.languages.tvm.selection.nests import Nest, fused
from davsim.languages.tvm.selection.transfers import MOST_BURSTS, has_separate_rows, is_aligned, transfer
from davsim.languages.tvm.selection.writer import Span, Writer, can_span

_MOST_REPEATS = 240
"""Of the 255 that an instruction can have, so many that the next strip of a column starts a block."""


class VectorCore:
    def __init__(self, writer: Writer, nests: list[Nest], handwritten: list[Buffer], most_elements: int) -> None:
        """`handwritten` are the buffers that calls of intrinsics write. `most_elements` bounds each temporary."""
        self._writer, self._most = writer, most_elements
        stores = [nest.store for nest in nests]
        self._written = {*handwritten, *(store.target.buffer for store in stores)}
        self._producers = [*handwritten, *(s.target.buffer for s in stores if s.target not in loads(s.value))]

    def lower(self, nest: Nest) -> None:
        nest = replace(nest, store=replace(nest.store, value=expanded(nest.store.value)))
        nest = fused(self._writer.kernel, nest, across_rows=True)
        lane = self._lane(nest)
        if self._transfer(nest, lane):
            return
        row = self._row(nest, lane)
        per_repeat = lanes_per_repeat(*(part.dtype for part in parts(nest.store.value)))
        repeats = lane.high // per_repeat + 1 if lane else 1
        is_grid = row is not None and repeats <= row.high and not selects(nest.store.value)
        most_rows, most_lanes = self._most, self._most
        if is_grid:
            most_rows, most_lanes = min(_MOST_REPEATS, max(self._most // per_repeat, 1)), per_repeat
        if lane and _is_reduced(nest, lane):
            if row is None:  # Rows that are reduced one at a time can lie anywhere.
                kept = (axis for axis in nest.axes if not _is_reduced(nest, axis) and can_span(nest, axis, lane))
                row = max(kept, key=lambda axis: axis.high, default=None)
            with self._writer.tiles(nest, (row, most_rows), (lane, most_lanes)) as (store, spans):
                self._reduce_lanes(store, *self._named(spans), is_grid)
            return
        with self._writer.tiles(nest, (row if is_grid else None, most_rows), (lane, most_lanes)) as (store, spans):
            tile = Tile(self._writer, *self._named(spans), self._written)
            if is_grid and row and _is_reduced(nest, row) and (reduction := _reduction(store)):
                tile.accumulate(reduction[0], store.target, reduction[1])
            else:
                tile.store(store.target, store.value)

    def _named(self, spans: list[Span]) -> tuple[Span, Span]:
        return self._writer.named(spans[0], "rows"), self._writer.named(spans[1], "count")

    def _lane(self, nest: Nest) -> Var | None:
        """The axis along which the result has no gaps, then the fewest operands, and the most lie side by side."""
        target, reduction = nest.store.target, _reduction(nest.store)

        def is_possible(axis: Var) -> bool:
            if _is_reduced(nest, axis):
                return reduction is not None and self._writer.has(f"vc{reduction[0]}", target.buffer.dtype)
            return target.buffer.memory == "UB" or target.offset.step(axis) == 1

        def merit(axis: Var) -> tuple[bool, int, int, float]:
            steps = [access.offset.step(axis) for access in set(nest.accesses)]
            gaps = sum(step not in (0, 1) for step in steps)
            return target.offset.step(axis) in (0, 1), -gaps, steps.count(1), axis.high

        return max((axis for axis in nest.axes if can_span(nest, axis) and is_possible(axis)), key=merit, default=None)

    def _row(self, nest: Nest, lane: Var | None) -> Var | None:
        target, reduction = nest.store.target, _reduction(nest.store)

        def suits(access: Access, axis: Var) -> bool:
            if access.buffer.memory == "GM":
                stride = access.offset.stride(axis)
                return stride is not None and lane not in stride.variables
            step = access.offset.step(axis)
            if lane and lane not in access.offset.variables and access != target and step != 0:
                return can_spread(access, Span(axis))
            return step is not None and step <= MOST_STRIDE_BLOCKS * access.buffer.per_block

        def is_possible(axis: Var) -> bool:
            if not can_span(nest, axis, lane) or not all(suits(access, axis) for access in nest.accesses):
                return False
            if not _is_reduced(nest, axis):
                return True
            accumulates = reduction is not None and target.buffer.dtype in ("float16", "float32", "int32")
            return accumulates and lane is not None and _stays_aligned(nest, target, axis, lane)

        possible = (axis for axis in nest.axes if axis is not lane and is_possible(axis))
        return max(possible, key=lambda axis: axis.high, default=None)

    def _transfer(self, nest: Nest, lane: Var | None) -> bool:
        """Lowers a copy between GM and UB that needs no temporary, if this is one."""
        target, value = nest.store.target, nest.store.value
        if not isinstance(value, Load) or {target.buffer.memory, value.access.buffer.memory} != {"GM", "UB"}:
            return False
        near, far = (target, value.access) if target.buffer.memory == "UB" else (value.access, target)
        if not _stays_aligned(nest, near, None, lane) or (lane and far.offset.step(lane) != 1):
            return False
        if near is target and self._producers.count(near.buffer) > 1 and not _fills_blocks(nest, near.buffer, lane):
            return False  # The load would pad its rows over what another store has put there.
        rows = [
            axis
            for axis in nest.axes
            if axis is not lane
            and can_span(nest, axis, lane)
            and all(has_separate_rows(side, axis, lane) for side in (near, far))
        ]
        row = max(rows, key=lambda axis: axis.high, default=None)
        with self._writer.tiles(nest, (row, MOST_BURSTS), (lane, near.buffer.size)) as (store, spans):
            transfer(self._writer, store.target, loads(store.value)[0], *self._named(spans))
        return True

    def _reduce_lanes(self, store: Store, rows: Span, lanes: Span, is_grid: bool) -> None:
        reduction, dtype = _reduction(store), store.value.dtype
        assert reduction
        name, term = reduction
        buffer = self._writer.scratch(dtype, rows.most, name="totals")
        totals = Access(buffer, (rows.axis.index if rows.axis else ZERO,))
        with self._writer.over(Span() if is_grid else rows):
            Tile(self._writer, rows if is_grid else Span(), lanes, self._written).reduce(name, totals, term)
        combined = Store(store.target, Op(name, (Load(store.target), Load(totals)), dtype), store.block)
        if rows.axis is None:
            self.lower(Nest((), (), combined))
        else:
            self.lower(Nest((rows.axis,), (rows.count - 1 - rows.axis.index,), combined))


def _is_reduced(nest: Nest, axis: Var) -> bool:
    return axis not in nest.store.target.offset.variables


def _reduction(store: Store) -> tuple[str, Value] | None:
    """The operation and the term, if the store combines a term with what is there."""
    value = store.value
    if isinstance(value, Op) and value.name in ("add", "mul", "min", "max"):
        for total, term in (value.args, value.args[::-1]):
            if total == Load(store.target) and store.target not in loads(term):
                return value.name, term
    return None


def _stays_aligned(nest: Nest, access: Access, row: Var | None, lane: Var | None) -> bool:
    """Also once the guards have cut the lanes short."""
    return is_aligned(access, row, lane) and all((guard.step(lane) or 0) <= 0 for guard in nest.guards)


def _fills_blocks(nest: Nest, buffer: Buffer, lane: Var | None) -> bool:
    if lane is None or math.isinf(lane.high) or any(lane in guard.variables for guard in nest.guards):
        return False
    return (lane.high + 1) % buffer.per_block == 0
