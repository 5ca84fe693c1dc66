"""Hypothesis strategies that aim at the sizes where kernels break, and shrink to the smallest size that fails.

    from hypothesis import given
    from davsim import strategies

    @given(n=strategies.lengths("f16", tile=4096), blocks=strategies.block_dims())
    def test_add(davsim_kernel, n, blocks): ...

Uniformly drawn sizes seldom land on a boundary, and stepping down from a failing size seldom meets another. So a size
is drawn, rounded down to a unit (32 B block, 256 B repeat, tile) and moved by one. It shrinks a unit at a time.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from davsim.base.errors import ArgumentError
from davsim.base.files import PathLike
from davsim.isa.numerics.dtypes import numpy_dtype
from davsim.isa.targets import DEFAULT_CHIP, load_machine

try:
    from hypothesis import strategies as st
except ImportError:
    raise ImportError("davsim.strategies needs Hypothesis: pip install hypothesis") from None

__all__ = ["block_dims", "dtypes", "lengths", "shapes"]

_BLOCK_BYTES = 32
_REPEAT_BYTES = 256
_MOST_REPEATS = 255
_FRACTAL_ROWS = 16


def lengths(
    dtype: DTypeLike = "f16",
    *,
    tile: int | Sequence[int] = (),
    min_value: int = 1,
    max_value: int | None = None,
    multiple_of: int = 1,
) -> st.SearchStrategy[int]:
    """Element counts on and beside multiples of a 32 B block, a repeat, 255 repeats and `tile` elements.

    `tile` may list several sizes. `max_value` defaults to 512 repeats or nine of the largest tile, whichever
    is more. For a kernel that only claims to handle some lengths, give `multiple_of`.
    """
    size_bytes = numpy_dtype(dtype).itemsize
    tiles = _tiles(tile)
    hardware = [max(unit // size_bytes, 1) for unit in (_BLOCK_BYTES, _REPEAT_BYTES, _REPEAT_BYTES * _MOST_REPEATS)]
    if max_value is None:
        max_value = min_value + max(2 * (hardware[-1] + hardware[1]), 9 * max(tiles, default=0), 9 * multiple_of)
    return _near_multiples([*hardware, *tiles], min_value, max_value, multiple_of)


def shapes(
    dtype: DTypeLike = "f16",
    *,
    dims: int = 2,
    tile: Sequence[int] | None = None,
    max_side: int | Sequence[int] | None = None,
    multiple_of: int | Sequence[int] = 1,
    max_elements: int = 1 << 20,
) -> st.SearchStrategy[tuple[int, ...]]:
    """Shapes whose last side is drawn as by `lengths`, and whose others aim at multiples of 16 (a fractal's rows).

    `tile` gives a size for each of the `dims` sides. `max_side` and `multiple_of` take one value or one a side.
    """
    if dims < 1:
        raise ArgumentError(f"dims must be at least 1, not {dims}")
    tiles = _per_side("tile", 1 if tile is None else _tiles(tile), dims)
    steps = _per_side("multiple_of", multiple_of, dims)
    usual = [max(4 * size + 2, 4 * step, 130) for size, step in zip(tiles, steps, strict=True)]
    usual[-1] = max(usual[-1], 4 * _REPEAT_BYTES + 2)
    most = usual if max_side is None else _per_side("max_side", max_side, dims)
    if int(np.prod(steps)) > max_elements:
        raise ArgumentError(f"the smallest shape, {tuple(steps)}, has more than max_elements={max_elements}")

    @st.composite
    def draw_shape(draw: st.DrawFn) -> tuple[int, ...]:
        sides = list(steps)
        for axis in reversed(range(dims)):
            top = min(most[axis], max_elements // (int(np.prod(sides)) // steps[axis]))
            if axis == dims - 1:
                sides[axis] = draw(lengths(dtype, tile=tiles[axis], max_value=top, multiple_of=steps[axis]))
            else:
                sides[axis] = draw(_near_multiples([_FRACTAL_ROWS, tiles[axis]], 1, top, steps[axis]))
        return tuple(sides)

    return draw_shape()


def dtypes(*names: DTypeLike) -> st.SearchStrategy[np.dtype[Any]]:
    """numpy types, named in any spelling that davsim knows; f16 and f32 by default. Shrinks towards the first."""
    return st.sampled_from([numpy_dtype(name) for name in names or ("f16", "f32")])


def block_dims(
    chip: PathLike = DEFAULT_CHIP, *, core: str = "vector", max_value: int | None = None
) -> st.SearchStrategy[int]:
    """Block counts from 1 to the number of cores that `chip` has for a `vector`, `cube` or `mix` kernel.

    Small counts, which leave ragged shares, and the largest, which leave cores idle, come most often.
    """
    if core not in ("vector", "cube", "mix"):
        raise ArgumentError(f"core must be 'vector', 'cube' or 'mix', not {core!r}")
    if max_value is None:
        max_value = load_machine(chip).core_count(core)
    if max_value < 1:
        raise ArgumentError(f"max_value must be at least 1, not {max_value}")
    favoured = [count for count in (1, 2, 3, 4, 8, max_value - 1, max_value, max_value) if 1 <= count <= max_value]
    return st.sampled_from(sorted([*range(1, max_value + 1), *favoured * (max_value // 8 + 1)]))


def _tiles(tile: int | Sequence[int]) -> list[int]:
    tiles = list(tile) if isinstance(tile, Sequence) else [tile]
    if any(size < 1 for size in tiles):
        raise ArgumentError(f"a tile needs at least one element, not {tile}")
    return tiles


def _per_side(name: str, value: int | Sequence[int], dims: int) -> list[int]:
    values = list(value) if isinstance(value, Sequence) else [value] * dims
    if len(values) != dims:
        raise ArgumentError(f"{name} has {len(values)} values, but dims is {dims}")
    return values


def _near_multiples(units: list[int], least: int, most: int, step: int) -> st.SearchStrategy[int]:
    """Of the `units` that fit into a size, the last is preferred."""
    if step < 1 or least < 0 or -(-least // step) > most // step:
        raise ArgumentError(f"no size from {least} to {most} is a multiple of {step}")
    # From here on, sizes count steps.
    low, high = -(-least // step), most // step
    strides = [unit // step for unit in units if unit // step > 1]

    @st.composite
    def draw_size(draw: st.DrawFn) -> int:
        # Hypothesis shrinks earlier draws first. The later ones only lower the size (or add one), so the first shrinks
        # to the boundary itself, after which the stride can shrink without changing the result.
        size = draw(st.integers(low, high))
        usable = [1, *(stride for stride in strides if stride <= size)]
        stride = usable[min(draw(st.integers(0, len(strides) + 2)), len(usable) - 1)]
        offset = draw(st.sampled_from([0, 1, -1]))
        return min(max(size // stride * stride + offset, low), high) * step

    return draw_size()
