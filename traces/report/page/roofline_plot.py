"""Where the lines and points of a roofline plot go, on logarithmic axes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from davsim.traces.report.model import Roofline

Point = tuple[float, float]


@dataclass(frozen=True)
class Series:
    name: str
    roof: list[Point]
    point: Point


@dataclass(frozen=True)
class Plot:
    series: list[Series]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    width, height = 520, 240
    left, right, top, bottom = 56, 500, 20, 204


def lay_out(points: Sequence[Roofline]) -> Plot | None:
    if not points:
        return None
    ridges = [point.peak_gops / point.peak_gb_per_s for point in points]
    x_powers = _powers([*ridges, *(point.operations_per_byte for point in points)])
    least, most = 10.0 ** x_powers[0], 10.0 ** x_powers[-1]
    y_powers = _powers([y for point in points for y in (point.gops, point.peak_gops, 2 * least * point.peak_gb_per_s)])
    x = _scale(x_powers, Plot.left, Plot.right)
    y = _scale(y_powers, Plot.bottom, Plot.top)
    series = [
        Series(
            point.pipe,
            [(x(at), y(min(point.peak_gops, at * point.peak_gb_per_s))) for at in (least, ridge, most)],
            (x(point.operations_per_byte), y(point.gops)),
        )
        for point, ridge in zip(points, ridges, strict=True)
    ]
    ticks = [[(at(10.0**n), f"{10.0**n:g}") for n in powers] for at, powers in ((x, x_powers), (y, y_powers))]
    return Plot(series, *ticks)


def _powers(values: list[float]) -> range:
    return range(math.floor(math.log10(min(values) / 2)), math.ceil(math.log10(max(values) * 2)) + 1)


def _scale(powers: range, start: int, end: int) -> Callable[[float], float]:
    return lambda value: round(start + (end - start) * (math.log10(value) - powers[0]) / (len(powers) - 1), 1)
