"""Lowers the nests of a cube core: copies along GM, L1, L0A or L0B, the product into L0C, and from there to GM.

The last two axes of a buffer are a matrix. In L1 it lies in columns of blocks (NZ). In L0 it is cut into the tiles that
one `mad` takes, each of which is a grid of fractals.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from davsim.languages.tvm.ir.indices import ZERO, Index, Var, round_up
from davsim.languages.tvm.ir.values import CUBE_MEMORIES, Access, Buffer, Load, Op, loads
from davsim.languages.tvm.selection.epilogues import NARROWINGS, added_term, is_zero, read_epilogue, uncast
from davsim.languages.tvm.selection.nests import Nest, fused
from davsim.languages.tvm.selection.writer import Span, Writer, can_span, strip

_ROWS = 16
"""Of a fractal."""
_MOST_SIDE = 4080
_MOST_PITCH = 65535
_SUMS = {"float16": "float32", "bfloat16": "float32", "float32": "float32", "int8": "int32"}


@dataclass(frozen=True)
class _Tiling:
    """Of a buffer in L0."""

    shape: tuple[int, int]
    """Of one tile, in the order of the buffer's axes."""
    padded: tuple[int, int]
    k_last: bool = True
    """For an operand: it is summed along its last axis, so its fractals need no transposing."""


class _Product(NamedTuple):
    a: Access
    b: Access
    axes: tuple[Var | None, Var | None, Var | None]
    """Those of m, n and k."""


class _Bias(NamedTuple):
    """A row in GM that is added to each row of a buffer in L0C. The sums start from it, through the bias table."""

    source: Buffer
    start: Index
    """Its offset for the buffer's first column."""
    table: Buffer
    pitch: int
    """The table's bytes for each tile of a row."""


class CubeCore:
    def __init__(self, writer: Writer, nests: list[Nest]) -> None:
        self._writer = writer
        self._tilings: dict[Buffer, _Tiling] = {}
        self._zeroed: dict[Buffer, str] = {}
        """For each buffer in L0C, a C array that says which tiles stand for zeros. No instruction clears L0C."""
        self._depths: dict[Buffer, Index] = {}
        """How much of k the latest load put in each buffer of L0A, which decides the pitch of its fractals."""
        self._biases: dict[Buffer, _Bias | None] = {}
        for nest in nests:
            writer.block = nest.store.block
            self._check_buffers(nest)
            if product := self._product(fused(writer.kernel, nest, across_rows=False)):
                self._plan(nest.store.target.buffer, product)
        for nest in nests:
            writer.block = nest.store.block
            if nest.store.target.buffer.memory == "GM" and any(a.buffer.memory == "L0C" for a in nest.accesses):
                self._plan_bias(nest)
        writer.block = ""
        for buffer, tiling in self._tilings.items():
            buffer.size = _tile_count(buffer, tiling) * math.prod(tiling.padded)
            if buffer.memory == "L0C":
                self._zeroed[buffer] = writer.kernel.names.fresh(f"{buffer.name}_is_zero")
                writer.scalar(f"bool {self._zeroed[buffer]}[{_tile_count(buffer, tiling)}] = {{}};")
        if self._zeroed:
            writer.call("set_nd_para", 1)

    def _check_buffers(self, nest: Nest) -> None:
        for buffer in (access.buffer for access in nest.accesses):
            if buffer.memory in CUBE_MEMORIES and (buffer.strides or len(buffer.shape) < 2):
                raise self._writer.refusal(
                    f"{buffer.name} in {buffer.memory} must have two axes or more, and no intrinsic may point into it"
                )
            if buffer.memory == "L1":
                buffer.size = math.prod((*_sides(buffer)[:-2], *_l1_shape(buffer)))

    def lower(self, nest: Nest) -> None:
        nest = fused(self._writer.kernel, nest, across_rows=False)
        target, value = nest.store.target, nest.store.value
        route = (*(access.buffer.memory for access in loads(value)), target.buffer.memory)
        if product := self._product(nest):
            self._multiply(nest, product)
        elif route == ("L0C",) and is_zero(value):
            self._clear(nest)
        elif route == ("GM",) and is_zero(value):
            self._clear_global(nest)
        elif isinstance(value, Load) and route == ("GM", "L1"):
            with self._writer.tiles(nest, *self._sides(nest, target, (_MOST_SIDE, _MOST_SIDE))) as (store, spans):
                self._load_l1(store.target, loads(store.value)[0], *spans)
        elif isinstance(value, Load) and route[0] in ("GM", "L1") and route[1] in ("L0A", "L0B"):
            self._load_l0(nest)
        elif route[-1] == "GM" and "L0C" in route:
            self._drain(nest)
        else:
            sources = " and ".join(route[:-1]) or "a constant"
            raise self._writer.refusal(
                f"a cube core cannot compute {target.buffer.name} in {route[-1]} from {sources}; it copies from GM "
                "through L1 to L0A and L0B, sums their products in L0C from zero, and stores those to GM"
            )

    # Geometry

    def _axis(self, nest: Nest, access: Access, position: int) -> Var | None:
        """The axis of the nest that steps through one axis of a buffer, and through no other."""
        index = access.indices[position]
        others = [other for at, other in enumerate(access.indices) if at != position % len(access.indices)]
        for axis in reversed(nest.axes):
            if index.step(axis) == 1 and all(axis not in other.variables for other in others):
                return axis
        return None

    def _sides(self, nest: Nest, access: Access, most: tuple[int, int]) -> list[tuple[Var | None, int]]:
        axes = self._axis(nest, access, -2), self._axis(nest, access, -1)
        self._check_guards(nest, *axes)
        return list(zip(axes, most, strict=True))

    def _check_guards(self, nest: Nest, *axes: Var | None) -> None:
        if not can_span(nest, *axes) or any((guard.step(axis) or 0) > 0 for guard in nest.guards for axis in axes):
            raise self._writer.refusal("on the cube, a condition can only cut off the last rows or columns of a tile")

    def _corner(self, access: Access, spans: list[Span], units: tuple[int, int]) -> list[Index]:
        """The indices at which a tile starts."""
        corner = [index.replace({span.axis: 0 for span in spans if span.axis}) for index in access.indices]
        if not all(index.is_multiple(unit) for index, unit in zip(corner[-2:], units, strict=True)):
            raise self._writer.refusal(
                f"a tile of {access.buffer.name} starts at [{corner[-2]}, {corner[-1]}], "
                f"which must be a multiple of [{units[0]}, {units[1]}]"
            )
        return corner

    def _tiling(self, buffer: Buffer) -> _Tiling:
        if buffer not in self._tilings:
            raise self._writer.refusal(f"{buffer.name} in {buffer.memory} takes part in no matrix product")
        return self._tilings[buffer]

    def _tile(self, access: Access, spans: list[Span]) -> tuple[Index, Index]:
        """The number of a tile in L0, and its offset."""
        tiling = self._tiling(access.buffer)
        *leading, top, left = self._corner(access, spans, tiling.shape)
        number = _position([*leading, top // tiling.shape[0], left // tiling.shape[1]], _grid(access.buffer, tiling))
        return number, number * math.prod(tiling.padded)

    def _in_l1(self, access: Access, spans: list[Span], units: tuple[int, int]) -> Index:
        *leading, top, left = self._corner(access, spans, units)
        height, width = _l1_shape(access.buffer)
        return (
            _position(leading, _sides(access.buffer)[:-2]) * (height * width)
            + left * height
            + top * access.buffer.per_block
        )

    def _in_gm(self, access: Access, rows: Span, columns: Span) -> tuple[str, Index]:
        """A pointer, and the pitch of the rows."""
        pitch = access.offset.stride(rows.axis) if rows.axis else columns.count
        has_gaps = columns.axis is not None and access.offset.step(columns.axis) != 1
        if pitch is None or (rows.axis and pitch.low < 0) or has_gaps:
            raise self._writer.refusal(f"the cube moves rows, and those of {access.buffer.name} have gaps")
        return access.buffer.pointer(access.origin((rows.axis, columns.axis))), pitch

    # The product

    def _product(self, nest: Nest) -> _Product | None:
        target = nest.store.target
        match added_term(nest.store):
            case Op("mul", (left, right)) if target.buffer.memory == "L0C":
                factors = [uncast(left), uncast(right)]
            case _:
                return None
        by_memory = {factor.access.buffer.memory: factor.access for factor in factors if isinstance(factor, Load)}
        if set(by_memory) != {"L0A", "L0B"}:
            raise self._writer.refusal("a product in L0C takes one factor from local.L0A and one from local.L0B")
        a, b = by_memory["L0A"], by_memory["L0B"]
        if a.buffer.dtype != b.buffer.dtype or _SUMS.get(a.buffer.dtype) != target.buffer.dtype:
            pairs = ", ".join(f"{term} into {total}" for term, total in _SUMS.items())
            raise self._writer.refusal(f"the cube sums {pairs}, not {a.buffer.dtype} into {target.buffer.dtype}")
        m, n = self._axis(nest, target, -2), self._axis(nest, target, -1)
        in_a, in_b = ({self._axis(nest, side, -2), self._axis(nest, side, -1)} - {None} for side in (a, b))
        k = next(iter(in_a & in_b), None)
        if k is None or k in (m, n) or in_a != {m, k} - {None} or in_b != {n, k} - {None}:
            raise self._writer.refusal("the product is not of the form C[i, j] += A[i, k] * B[k, j], with A in L0A")
        self._check_guards(nest, m, n, k)
        return _Product(a, b, (m, n, k))

    def _plan(self, total: Buffer, product: _Product) -> None:
        m, n, k = (int(min(axis.high + 1, _MOST_SIDE)) if axis else 1 for axis in product.axes)
        a_last, b_last = (product.axes[2] in side.indices[-1].variables for side in (product.a, product.b))
        operand = product.a.buffer
        can_transpose = {2: True, 1: a_last}.get(operand.element.size_bytes, False)
        if not (a_last and b_last) and not can_transpose:
            names = "A as [i, k]" + (" and B as [j, k]" if operand.dtype == "float32" else "")
            raise self._writer.refusal(f"the cube cannot transpose these {operand.dtype} factors; give {names}")
        rows, depth = round_up(m, _ROWS), round_up(k, operand.per_block)
        columns = round_up(n, _ROWS if b_last else operand.per_block)
        tilings = {
            total: _Tiling((m, n), (rows, columns)),
            operand: _Tiling((m, k) if a_last else (k, m), (rows, depth), a_last),
            product.b.buffer: _Tiling((n, k) if b_last else (k, n), (columns, depth), b_last),
        }
        for buffer, tiling in tilings.items():
            if self._tilings.setdefault(buffer, tiling) != tiling:
                raise self._writer.refusal(f"{buffer.name} takes part in products of different shapes")

    def _plan_bias(self, nest: Nest) -> None:
        writer, (sums, row, *_) = self._writer, read_epilogue(self._writer, nest.store)
        buffer, tiling = sums.buffer, self._tiling(sums.buffer)
        if buffer in self._biases and (row or self._biases[buffer]):
            raise writer.refusal(f"{buffer.name} is stored twice, so it cannot take a bias")
        self._biases[buffer] = None
        if row is None:
            return
        start, kernel = row.offset - sums.indices[-1], writer.kernel
        if not start.variables <= {*buffer.within, *dict(kernel.grid), *kernel.parameters}:
            raise writer.refusal(
                f"{row.buffer.name} is not the same for all rows, as a bias is; add it in a kernel of its own"
            )
        pitch = 4 * round_up(tiling.padded[1], 2 * row.buffer.per_block)
        table = writer.scratch("uint8", _grid(buffer, tiling)[-1] * pitch, memory="BT", name=f"{row.buffer.name}_BT")
        self._biases[buffer] = _Bias(row.buffer, start, table, pitch)

    def _in_bias_table(self, bias: _Bias, sums: Access, spans: list[Span]) -> tuple[str, Access]:
        """The address of a tile's part, and all its bytes."""
        shape = self._tiling(sums.buffer).shape
        start = self._corner(sums, spans, shape)[-1] // shape[1] * bias.pitch
        return bias.table.pointer(start), Access(bias.table, (start + Var("byte", 0, bias.pitch - 1).index,))

    def _load_bias(self, bias: _Bias, sums: Access, spans: list[Span]) -> None:
        writer, source, columns = self._writer, bias.source, spans[1]
        staged = writer.scratch(source.dtype, bias.pitch // 4, memory="L1", name=f"{source.name}_L1")
        row = Access(source, (bias.start + sums.indices[-1],))
        pointers = staged.name, source.pointer(row.origin((columns.axis,)))
        arguments = *pointers, 0, 1, 1, columns.count, 0, columns.count, 1, 1, 0
        writer.call(_to_l1(source), *arguments, reads=[row], writes=[staged.anywhere()])
        address, part = self._in_bias_table(bias, sums, spans)
        units, widens = staged.size // (2 * source.per_block), int(source.dtype == "float16")
        lengths = 1, units, 0, 0
        writer.call("copy_cbuf_to_bt", address, staged.name, widens, *lengths, reads=[staged.anywhere()], writes=[part])

    def _multiply(self, nest: Nest, product: _Product) -> None:
        """Rows and columns past a tail are computed too, from whatever is there, and never stored."""
        with self._writer.tiles(nest, *((axis, _MOST_SIDE) for axis in product.axes)) as (store, spans):
            by_memory = {access.buffer.memory: access for access in loads(store.value)}
            total, a, b = sides = [by_memory[memory] for memory in ("L0C", "L0A", "L0B")]
            depth = spans[2].count
            if self._depths.get(a.buffer) != depth:
                raise self._writer.refusal(
                    f"it sums {depth} terms of {a.buffer.name}, which is loaded in pieces of another depth; "
                    "compute that at the loop just outside the product"
                )
            m, n = self._tilings[total.buffer].padded
            is_fresh = f"{self._zeroed[total.buffer]}[{self._tile(total, spans)[0]}]"
            pointers = (side.buffer.pointer(self._tile(side, spans)[1]) for side in sides)
            reads = [a, b]
            if bias := self._biases.get(total.buffer):
                address, part = self._in_bias_table(bias, total, spans)
                reads.append(part)
                arguments = [*pointers, address, m, depth, n, 0, "false", is_fresh, "false"]
            else:
                arguments = [*pointers, m, depth, n, 0, "false", "false", is_fresh]
            self._writer.call("mad", *arguments, reads=reads, writes=[total], in_order=m * n >= 10 * _ROWS * _ROWS)
            self._writer.scalar(f"{is_fresh} = false;")

    def _clear(self, nest: Nest) -> None:
        target = nest.store.target
        sides = self._sides(nest, target, self._tiling(target.buffer).shape)
        with self._writer.tiles(nest, *sides) as (store, spans):
            self._writer.scalar(f"{self._zeroed[target.buffer]}[{self._tile(store.target, spans)[0]}] = true;")
            if bias := self._biases.get(target.buffer):
                self._load_bias(bias, store.target, spans)

    # Copies

    def _clear_global(self, nest: Nest) -> None:
        writer, buffer = self._writer, nest.store.target.buffer
        with writer.tiles(nest, *self._sides(nest, nest.store.target, (_ROWS, 512))) as (store, (rows, columns)):
            pointer, pitch = self._in_gm(store.target, rows, columns)
            if not all(length.is_multiple(buffer.per_block) for length in (pitch, columns.count)):
                raise writer.refusal(f"a cube core clears whole blocks, and the rows of {buffer.name} are not; use L0C")
            blocks, gap = columns.count // buffer.per_block, (pitch - columns.count) // buffer.per_block
            zeros = writer.scratch("uint32", rows.most * int(blocks.high) * 8, memory="L1", name="zeros")
            writer.call("create_cbuf_matrix", zeros.name, f"1 | {zeros.size // 8} << 16", 0, writes=[zeros.anywhere()])
            arguments = pointer, zeros.name, 0, rows.count, blocks, 0, gap
            writer.call("copy_cbuf_to_gm", *arguments, reads=[zeros.anywhere()], writes=[store.target])

    def _load_l1(self, target: Access, source: Access, rows: Span, columns: Span) -> None:
        buffer = target.buffer
        pointer, pitch = self._in_gm(source, rows, columns)
        if pitch.low > _MOST_PITCH:
            with self._writer.over(rows):
                self._load_l1(target, source, Span(), columns)
            return
        start = buffer.pointer(self._in_l1(target, [rows, columns], (1, buffer.per_block)))
        arguments = start, pointer, 0, 1, rows.count, columns.count, 0, pitch, _l1_shape(buffer)[0], 1, 0
        self._writer.call(_to_l1(buffer), *arguments, reads=[source], writes=[target])

    def _load_l0(self, nest: Nest) -> None:
        writer, buffer = self._writer, nest.store.target.buffer
        tiling, unit = self._tiling(buffer), buffer.per_block
        with writer.tiles(nest, *self._sides(nest, nest.store.target, tiling.shape)) as (store, spans):
            source, self._depths[buffer] = loads(store.value)[0], spans[1 if tiling.k_last else 0].count
            spans = [writer.named(spans[0], "rows"), writer.named(spans[1], "columns")]
            if source.buffer.memory == "GM":
                shape = round_up(spans[0].most, max(_ROWS, unit)), round_up(spans[1].most, unit)
                staged = writer.scratch(buffer.dtype, *shape, memory="L1", name=f"{source.buffer.name}_L1")
                source, far = Access(staged, tuple(span.axis.index if span.axis else ZERO for span in spans)), source
                self._load_l1(source, far, *spans)
            if any(
                span.axis and index.step(span.axis) != 1 for span, index in zip(spans, source.indices[-2:], strict=True)
            ):
                raise writer.refusal(f"{buffer.name} must have the rows and columns of {source.buffer.name}")
            free, depth = spans if tiling.k_last else spans[::-1]
            # A square is what one repeat moves: a fractal, or two when bytes are transposed.
            square_rows = _ROWS if tiling.k_last else unit
            square, down = square_rows * unit, _l1_shape(source.buffer)[0] // square_rows
            along_k, along_free = (down, 1) if tiling.k_last else (1, down)
            depths, repeats = depth.count.ceil_div(unit), free.count.ceil_div(square_rows)
            origin = source.buffer.pointer(self._in_l1(source, spans, (square_rows, unit)))
            offset = self._tile(store.target, spans)[1]
            with writer.counting("step", depths) as step:
                name, pitch, gap = "load_cbuf_to_ca", _ROWS * unit, depths - 1
                if buffer.memory == "L0B":
                    name, pitch, gap = "load_cbuf_to_cb", tiling.padded[0] * unit, ZERO
                ending: tuple[object, ...] = (gap, 0, "false" if tiling.k_last else "true", "inc")
                if square > _ROWS * unit:
                    name, ending = f"{name}_transpose", (1, "inc", 0)
                arguments = buffer.pointer(offset + step * pitch), origin, step * along_k, repeats, along_free, *ending
                part = strip(store.target, depth, step, unit)
                writer.call(name, *arguments, reads=[source], writes=[part])

    def _drain(self, nest: Nest) -> None:
        writer, target = self._writer, nest.store.target
        sums, _, rectifies, narrows, added = read_epilogue(writer, nest.store)
        tiling = self._tiling(sums.buffer)
        with writer.tiles(nest, *self._sides(nest, sums, tiling.shape)) as (store, spans):
            source = next(access for access in loads(store.value) if access.buffer.memory == "L0C")
            pointer, pitch = self._in_gm(store.target, *spans)
            mode = NARROWINGS[target.buffer.dtype] if narrows else "NoQuant"
            tile = source.buffer.pointer(self._tile(source, spans)[1])
            sizes = spans[1].count, spans[0].count, pitch, tiling.padded[0]
            if added:
                writer.call(f"set_atomic_{target.buffer.element.short.replace('i', 's')}")
                writer.call("set_atomic_add")
            arguments = pointer, tile, 0, *sizes, 0, mode, int(rectifies), "false", "true"
            writer.call("copy_matrix_cc_to_gm", *arguments, reads=[source], writes=[store.target])
            if added:
                writer.call("set_atomic_none")


def _to_l1(buffer: Buffer) -> str:
    return "copy_gm_to_cbuf_multi_nd2nz_" + {1: "b8", 2: "b16", 4: "b32s"}.get(buffer.element.size_bytes, "b64")


def _sides(buffer: Buffer) -> list[int]:
    return [int(side.high) for side in buffer.shape]


def _l1_shape(buffer: Buffer) -> tuple[int, int]:
    *_, rows, columns = _sides(buffer)
    return round_up(rows, max(_ROWS, buffer.per_block)), round_up(columns, buffer.per_block)


def _grid(buffer: Buffer, tiling: _Tiling) -> list[int]:
    *leading, rows, columns = _sides(buffer)
    return [*leading, -(-rows // tiling.shape[0]), -(-columns // tiling.shape[1])]


def _tile_count(buffer: Buffer, tiling: _Tiling) -> int:
    return math.prod(_grid(buffer, tiling))


def _position(indices: list[Index], sides: list[int]) -> Index:
    position = ZERO
    for index, side in zip(indices, sides, strict=True):
        position = position * side + index
    return position
