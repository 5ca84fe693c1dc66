"""Seeded test data: ordinary values from a range, and the edge values of a type."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, suggest
from davsim.golden.formats import converted, format_of, is_inexact

EDGES = ("zeros", "subnormals", "huge", "ties", "inf", "nan")
_INTEGER_SCALE = 10


class Spread(NamedTuple):
    """Magnitudes uniform between two bounds, with one sign or, for a `sign` of 0, either."""

    low: float
    high: float
    sign: int


ORDINARY = Spread(0, 2, 0)


def draw(random: np.random.Generator, shape: Sequence[int], dtype: np.dtype[Any], spread: Spread = ORDINARY) -> Array:
    if dtype == np.bool_:
        return np.asarray(random.random(shape) < 0.5)
    if dtype.kind == "c":
        real, imaginary = (draw(random, shape, np.dtype(np.float64), spread) for _ in range(2))
        return (real + 1j * imaginary).astype(dtype)
    unit = random.uniform(-1, 1, shape)
    sign = 1 if dtype.kind == "u" else spread.sign or np.sign(unit)
    sizes = spread.low + (spread.high - spread.low) * np.abs(unit)
    if not is_inexact(dtype):
        sizes = np.ceil(sizes * _INTEGER_SCALE) if spread.low else sizes * _INTEGER_SCALE
    return converted(np.asarray(sign * sizes), dtype)


def edge_kinds(edges: bool | str | Iterable[str]) -> tuple[str, ...]:
    """`True` and `all` mean every kind. A string may list several, with commas."""
    if isinstance(edges, bool):
        return EDGES if edges else ()
    kinds = tuple(kind.strip().lower() for kind in (edges.split(",") if isinstance(edges, str) else edges))
    for kind in kinds:
        if kind not in (*EDGES, "all"):
            raise ArgumentError(f"unknown kind of edge value {kind!r}; {suggest(kind, (*EDGES, 'all'))}")
    return EDGES if "all" in kinds else kinds


def edge_values(dtype: np.dtype[Any], kinds: Iterable[str]) -> Array:
    format = format_of(dtype)
    values: dict[str, list[Any]] = {}
    if format.is_float:
        # Ties for rounding to an integer, and to the fraction bits of bf16 and of fp16.
        ties = [0.5, 1.5, 2.5, *(1 + odd * 2.0**-bits for bits in (8, 11) for odd in (1, 3))]
        subnormals = [format.smallest, 2.0**format.min_exponent - format.smallest]
        sizes = {"zeros": [0.0], "subnormals": subnormals, "huge": [format.largest], "ties": ties, "inf": [np.inf]}
        values = {kind: [sign * size for size in listed for sign in (1, -1)] for kind, listed in sizes.items()}
        values["nan"] = [np.nan]
    elif dtype.kind in "iu":
        values = {"zeros": [0], "huge": [np.iinfo(dtype).max, np.iinfo(dtype).min]}
    return np.array([value for kind in kinds for value in values.get(kind, [])], dtype)


def plant_edges(array: Array, kinds: Iterable[str], position: int) -> None:
    """Overwrites up to the first half of `array`, which leaves the later rows of a reduction ordinary.

    Given room, two inputs at different `position`s meet in every pair of edge values.
    """
    values = edge_values(array.dtype, kinds)
    if len(values):
        places = np.arange(min(array.size // 2, len(values) ** 2))
        array.flat[: len(places)] = values[(places + position * (places // len(values))) % len(values)]
