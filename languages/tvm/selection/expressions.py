"""Computes an expression over one tile on the vector unit, with one instruction for each operation.

A tile is a line of any length, under a mask that counts its elements, or a grid with one repeat for each row.
"""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from davsim.languages.tvm.ir.indices import ZERO, as_index, minimum, round_up
from davsim.languages.tvm.ir.statements import Mask
from davsim.languages.tvm.ir.values import (
    BLOCK_BYTES,
    ELEMENTS,
    REPEAT_BYTES,
    Access,
    Buffer,
    Load,
    Number,
    Op,
    Value,
    loads,
    parts,
)
from davsim.languages.tvm.selection.formulas import CONVERSIONS, ROUNDINGS
from davsim.languages.tvm.selection.scalars import COMPARISONS, is_scalar_operation, scalar_text
from davsim.languages.tvm.selection.transfers import is_aligned, transfer
from davsim.languages.tvm.selection.writer import Span, Writer, strip

MOST_STRIDE_BLOCKS = 255
_COMMUTATIVE = ("add", "mul", "min", "max")
_INSTRUCTIONS = {
    **{name: f"v{name}" for name in (*_COMMUTATIVE, "sub", "div", "exp", "sqrt")},
    **{name: f"vconv_f322f32{suffix}" for name, suffix in ROUNDINGS.items()},
    "log": "vln",
    "fabs": "vabs",
}
_BITS_BY_POINTER = 2
"""A mode of `vsel`."""


class Operand(NamedTuple):
    access: Access
    """Aligned in UB."""
    is_spread: bool = False
    """Each row is one block, which stands for all its blocks."""


def lanes_per_repeat(*dtypes: str) -> int:
    return REPEAT_BYTES // max(2, *(ELEMENTS[dtype].size_bytes for dtype in dtypes if dtype in ELEMENTS))


class Tile:
    def __init__(self, writer: Writer, rows: Span, lanes: Span, written: Collection[Buffer]) -> None:
        """`written` are the buffers that the kernel stores to."""
        self._writer, self._rows, self._lanes, self._written = writer, rows, lanes, written
        self._axes = rows.axis, lanes.axis
        self.mask = Mask(rows.axis is None, lanes.count)
        self._known: dict[Value, Operand] = {}
        self._uses: Counter[Value] = Counter()
        self._own: set[Operand] = set()
        self._free: list[Operand] = []

    def store(self, target: Access, value: Value) -> None:
        if self._is_direct(target):
            result = Operand(target)
            if all(access.buffer is not target.buffer for access in loads(value)) and self._pitch(result) != 0:
                self._own.add(result)
                self._free.append(result)
            self._count_uses(value)
            self._compute(value, result)
            return
        source = self.operand(value)
        if source.is_spread and self._lanes.axis:
            source = self._copy(self._temporary(value.dtype), source)
        if target.buffer.memory == "GM":
            transfer(self._writer, target, source.access, self._rows, self._lanes)
        else:
            self._one_by_one(target, Load(source.access))

    def operand(self, value: Value) -> Operand:
        self._count_uses(value)
        return self._vector(value)

    def pointer(self, operand: Operand) -> str:
        return operand.access.buffer.pointer(operand.access.origin(self._axes))

    def strides(self, operand: Operand, lanes: int) -> tuple[int, int]:
        """Of blocks and of repeats, in an instruction with so many lanes."""
        pitch = self._pitch(operand)
        return int(not operand.is_spread), (lanes if pitch is None else pitch) // operand.access.buffer.per_block

    def _pitch(self, operand: Operand) -> int | None:
        return operand.access.offset.step(self._rows.axis) if self._rows.axis else None

    def _is_direct(self, access: Access) -> bool:
        pitch = self._pitch(Operand(access)) or 0
        return is_aligned(access, *self._axes) and pitch <= MOST_STRIDE_BLOCKS * access.buffer.per_block

    # Temporaries

    def _count_uses(self, value: Value) -> None:
        self._uses[value] += 1
        if self._uses[value] == 1 and isinstance(value, Op):
            for argument in value.args:
                self._count_uses(argument)

    def _release(self, *values: Value) -> None:
        for value in values:
            self._uses[value] -= 1
            if self._uses[value] == 0 and self._known.get(value) in self._own:
                self._free.append(self._known[value])

    def _rectangle(self, dtype: str, rows: Span, lanes: Span) -> Access:
        pitch = round_up(lanes.most, BLOCK_BYTES // ELEMENTS[dtype].size_bytes)
        indices = tuple(span.axis.index if span.axis else ZERO for span in (rows, lanes))
        return Access(self._writer.scratch(dtype, rows.most, pitch), indices)

    def _temporary(self, dtype: str) -> Operand:
        for operand in reversed(self._free):
            if operand.access.buffer.dtype == dtype:
                self._free.remove(operand)
                return operand
        operand = Operand(self._rectangle(dtype, self._rows, self._lanes))
        self._own.add(operand)
        return operand

    # Operands

    def _vector(self, value: Value) -> Operand:
        if value not in self._known:
            self._known[value] = self._compute(value, None)
        return self._known[value]

    def _is_uniform(self, value: Value) -> bool:
        """The same in all the tile, and with no arithmetic."""
        if isinstance(value, Load):
            return value.access.offset.variables.isdisjoint(self._axes) and not self._is_direct(value.access)
        return value.index.variables.isdisjoint(self._axes) if isinstance(value, Number) else not isinstance(value, Op)

    def _scalar(self, value: Value) -> str:
        if not isinstance(value, Load):
            return scalar_text(value)
        access, name = self._fetched(value.access), self._writer.kernel.names.fresh("scalar")
        self._writer.scalar(f"const {access.buffer.element.c} {name} = {access};", reads=[access])
        return name

    def _fetched(self, access: Access) -> Access:
        """In UB, if a transfer can bring it there."""
        if access.buffer.memory != "GM":
            return access
        spans = [span for span in (self._rows, self._lanes) if span.axis in access.offset.variables]
        if spans and access.offset.step(spans[-1].axis) != 1:
            # The scalar unit reads GM through its cache, which does not see the kernel's own stores.
            is_regular = access.offset.stride(spans[-1].axis) is not None
            return self._fetched_apart(access, spans) if is_regular or access.buffer in self._written else access
        rows, lanes = [Span(), Span(), *spans][-2:]
        copy = self._rectangle(access.buffer.dtype, rows, lanes)
        transfer(self._writer, copy, access, rows, lanes)
        return copy

    def _fetched_apart(self, access: Access, spans: list[Span]) -> Access:
        """Each element is a burst, and gets a block of its own."""
        blocks = self._writer.scratch(access.buffer.dtype, *(span.most for span in spans), access.buffer.per_block)
        copy = Access(blocks, (*(span.axis.index for span in spans if span.axis), ZERO))
        with self._writer.over(*spans[:-1]):
            transfer(self._writer, copy, access, spans[-1], Span())
        return copy

    def _loaded(self, access: Access) -> Operand:
        access, row = self._fetched(access), self._rows.axis
        if self._is_direct(access):
            return Operand(access)
        if row and self._lanes.axis not in access.offset.variables and can_spread(access, self._rows):
            buffer = access.buffer
            blocks = self._writer.scratch(buffer.dtype, round_up(self._rows.most, 8), buffer.per_block)
            arguments = blocks.name, buffer.pointer(access.origin(self._axes)), 1, 8, self._rows.count.ceil_div(8)
            self._writer.call("vbrcb", *arguments, reads=[buffer.anywhere()], writes=[blocks.anywhere()])
            return Operand(Access(blocks, (row.index, ZERO)), is_spread=True)
        result = self._temporary(access.buffer.dtype)
        step = access.offset.step(self._lanes.axis) if self._lanes.axis else None
        is_movable = access.buffer.memory == "UB" and access.buffer.element.size_bytes in (2, 4)
        if is_movable and step is not None and step >= 0:
            self._gather(result.access, access, step)
        else:
            self._one_by_one(result.access, Load(access))
        return result

    def _gather(self, target: Access, source: Access, step: int) -> None:
        """Elements that lie `step` apart, from any address, one repeat at a time."""
        writer, lanes, width = self._writer, self._lanes, lanes_per_repeat(target.buffer.dtype)
        table = writer.offsets(min(width, lanes.most), step * source.buffer.element.size_bytes)
        with writer.over(self._rows), writer.counting("part", lanes.count.ceil_div(width)) as part:
            done = part * width
            start = source.buffer.pointer(source.origin((lanes.axis,)) + done * step)
            result = target.buffer.pointer(target.origin((lanes.axis,)) + done)
            writer.call(
                "vgather",
                *(result, table.name, f"(uint32_t)(uint64_t)({start})", 8, 1),
                reads=[table.anywhere(), source],
                writes=[strip(target, lanes, part, width)],
                mask=Mask(True, minimum(as_index(width), lanes.count - done)),
            )

    def _one_by_one(self, target: Access, value: Value) -> None:
        with self._writer.over(self._rows, self._lanes):
            text = f"{target} = {scalar_text(value)};  // No vector instruction fits."
            self._writer.scalar(text, loads(value), [target])

    # Instructions

    def _emit(self, name: str, result: Operand, *sources: Operand | str, last: tuple[int, ...] = ()) -> Operand:
        vectors = [item for item in (result, *sources) if isinstance(item, Operand)]
        lanes = lanes_per_repeat(*(item.access.buffer.dtype for item in vectors))
        strides = [self.strides(item, lanes) for item in vectors]
        blocks, repeats = zip(*strides, *([(0, 0)] if len(vectors) == 1 else []), strict=True)
        texts = [item if isinstance(item, str) else self.pointer(item) for item in (result, *sources)]
        arguments = *texts, self._rows.count, *blocks, *repeats, *last
        reads = [item.access for item in vectors[1:]]
        self._writer.call(name, *arguments, reads=reads, writes=[result.access], mask=self.mask)
        return result

    def _copy(self, result: Operand, source: Operand) -> Operand:
        if source == result:
            return result
        if self._writer.has("vcopy", result.access.buffer.dtype):
            return self._emit("vcopy", result, source)
        self._one_by_one(result.access, Load(source.access))
        return result

    def _compute(self, value: Value, result: Operand | None) -> Operand:
        """Into `result`, or wherever is cheapest."""
        if isinstance(value, Op) and self._instruction(value) is None:
            formula = self._for_scalar_unit(value)
            result = result or self._temporary(value.dtype)
            self._one_by_one(result.access, formula)
            return result
        if isinstance(value, Op):
            return self._select(value, result) if value.name == "select" else self._operation(value, result)
        is_filled = self._is_uniform(value) and self._writer.has("vector_dup", value.dtype)
        if isinstance(value, Load) and not is_filled:
            source = self._loaded(value.access)
            return self._copy(result, source) if result else source
        result = result or self._temporary(value.dtype)
        if is_filled:
            return self._emit("vector_dup", result, self._scalar(value))
        self._one_by_one(result.access, value)
        return result

    def _instruction(self, value: Op) -> str | None:
        """For a choice, that of its comparison."""
        source = value.args[0].dtype if value.args else value.dtype
        if value.name == "cast":
            return CONVERSIONS.get((source, value.dtype))
        if value.name == "select":
            condition = value.args[0]
            if not isinstance(condition, Op) or condition.name not in COMPARISONS:
                return None
            name, compared = f"vcmpv_{condition.name}", condition.args[0].dtype
            return name if self._writer.has("vsel", value.dtype) and self._writer.has(name, compared) else None
        name = _INSTRUCTIONS.get(value.name, "")
        return name if self._writer.has(name, source) else None

    def _for_scalar_unit(self, value: Value) -> Value:
        """What the vector unit can do of it is done first, and loaded."""
        if isinstance(value, Load):
            return Load(self._fetched(value.access))
        if not isinstance(value, Op):
            return value
        if self._instruction(value):
            return Load(self._vector(value).access)
        if not is_scalar_operation(value):
            source = value.args[0].dtype if value.args else value.dtype
            deed = f"casts {source} to {value.dtype}" if value.name == "cast" else f"computes {value.name} of {source}"
            raise self._writer.refusal(f"no instruction {deed}")
        return Op(value.name, tuple(map(self._for_scalar_unit, value.args)), value.dtype)

    def _operation(self, value: Op, result: Operand | None) -> Operand:
        name, arguments = str(self._instruction(value)), value.args
        if value.name in _COMMUTATIVE and self._is_uniform(arguments[0]):
            arguments = arguments[::-1]
        if value.name in _COMMUTATIVE and self._is_uniform(arguments[1]):
            name += "s"
            sources: list[Operand | str] = [self._vector(arguments[0]), self._scalar(arguments[1])]
        else:
            sources = list(map(self._vector, arguments))
        self._release(*arguments)
        return self._emit(name, result or self._temporary(value.dtype), *sources)

    def _select(self, value: Op, result: Operand | None) -> Operand:
        """In a line only, where comparisons heed the mask."""
        condition, *choices = value.args
        assert isinstance(condition, Op)
        writer, name = self._writer, str(self._instruction(value))
        sources, sides = list(map(self._vector, choices)), list(map(self._vector, condition.args))
        bits = writer.scratch("uint8", round_up(self._lanes.most, REPEAT_BYTES) // 8, name="bits")
        where = writer.scratch("uint32", 8, name="bits_address")
        arguments = bits.name, *map(self.pointer, sides), 1, 1, 1, 1, 8, 8, 8
        writer.call(name, *arguments, reads=[side.access for side in sides], writes=[bits.anywhere()], mask=self.mask)
        address, block = f"(uint32_t)(uint64_t){bits.name}", Mask(True, as_index(8))
        writer.call("vector_dup", where.name, address, 1, 1, 0, 8, 0, writes=[where.anywhere()], mask=block)
        # It counts as writing the bits, which it makes reachable.
        writer.call("set_cmpmask", where.name, reads=[where.anywhere()], writes=[bits.anywhere()])
        self._release(*choices, condition)
        if self._uses[condition] == 0:
            self._release(*condition.args)
        result = result or self._temporary(value.dtype)
        arguments = *map(self.pointer, (result, *sources)), 1, 1, 1, 1, 8, 8, 8, _BITS_BY_POINTER
        reads = [bits.anywhere(), *(source.access for source in sources)]
        writer.call("vsel", *arguments, reads=reads, writes=[result.access], mask=self.mask)
        return result

    def accumulate(self, name: str, target: Access, value: Value) -> None:
        """Combines all rows into the one of `target`, which the hardware allows for the second source."""
        self._emit(f"v{name}", Operand(target), self.operand(value), Operand(target))

    def reduce(self, name: str, totals: Access, value: Value) -> None:
        """Combines the lanes of each row into one element."""
        source, lanes = self.operand(value), lanes_per_repeat(value.dtype)
        order = () if name == "add" else ("ONLY_VALUE",)
        mask, most = self.mask, self._lanes.most
        while True:
            most = -(-most // lanes)
            result = totals if most == 1 else Access(self._writer.scratch(value.dtype, most), (ZERO,))
            pointer = result.buffer.pointer(result.origin(self._axes))
            arguments = pointer, self.pointer(source), self._rows.count, 1, *self.strides(source, lanes), *order
            self._writer.call(f"vc{name}", *arguments, reads=[source.access], writes=[result], mask=mask)
            if most == 1:
                return
            source, mask = Operand(result), Mask(True, mask.count.ceil_div(lanes))


def can_spread(access: Access, rows: Span) -> bool:
    """Whether one instruction can repeat each row's one element across a block."""
    buffer, origin = access.buffer, access.origin((rows.axis,))
    is_placed = buffer.memory == "UB" and origin.is_multiple(buffer.per_block)
    return is_placed and access.offset.step(rows.axis) == 1 and buffer.element.size_bytes in (2, 4)


def selects(value: Value) -> bool:
    return any(isinstance(part, Op) and part.name == "select" for part in parts(value))
