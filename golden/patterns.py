"""Describing where an output is wrong, and how its values relate to the golden's. Each hints at a kind of mistake."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from davsim.base.arrays import Array
from davsim.golden import layouts

_DENSE = 0.8
"""Some wrong values are near the right ones by chance, so a region counts as wrong once this share of it is."""
_LONGEST_PERIOD = 1 << 16
_MOST_SIDES = 64


def describe_places(bad: Array, writers: Array, core_names: Sequence[str]) -> list[str]:
    """`writers` holds the core that last wrote each element, or -1."""
    if bad.mean() >= _DENSE + 0.1:
        return ["every element" if bad.all() else f"nearly every element, from {np.argmax(bad)} on"]
    shape = _run(bad.ravel()) or _slices(bad) or _period(bad.ravel())
    found = [shape] if shape else []
    found += _cores(bad.ravel(), writers, core_names)
    return found or [f"scattered over {bad.mean():.1%} of elements"]


def _span(places: Array) -> str:
    first, last = int(places[0]), int(places[-1])
    if len(places) > 2 and last - first + 1 == len(places):
        return f"{first} to {last}"
    shown = ", ".join(map(str, places[:6]))
    return f"{shown}, ..." if len(places) > 6 else shown


def _run(bad: Array) -> str | None:
    places = np.flatnonzero(bad)
    first, last = int(places[0]), int(places[-1])
    length = last - first + 1
    if len(places) < _DENSE * length:
        return None
    slack = length // 10
    if last >= len(bad) - 1 - slack and first > slack:
        return f"tail only: the last {len(bad) - first} elements, from {first} on"
    if last >= len(bad) - 1 - slack and length > 1:
        return None  # From one end to the other.
    if length == 1:
        return f"only element {first}"
    return f"head only: the first {last + 1} elements" if first <= slack else f"one run: elements {first} to {last}"


def _slices(bad: Array) -> str | None:
    for axis in reversed(range(bad.ndim)):
        lines = np.moveaxis(bad, axis, 0).reshape(bad.shape[axis], -1)
        hit = np.flatnonzero(lines.any(axis=1))
        if lines.shape[1] > 1 and len(hit) < len(lines) and lines[hit].mean() >= _DENSE:
            if axis == bad.ndim - 1 and hit[0] + len(hit) == len(lines):
                return f"tail only: the last {len(hit)} elements of every row"
            periodic = _period(np.asarray(lines.any(axis=1)))
            if axis == bad.ndim - 1 and periodic:
                return periodic
            name = {1: "columns", 2: "rows"}.get(bad.ndim - axis, f"axis {axis} at")
            return f"only {name} {_span(hit)}"
    return None


def _period(bad: Array) -> str | None:
    """The gaps between the starts of bad runs suggest periods."""
    places = np.flatnonzero(bad)
    starts = np.flatnonzero(bad[1:] & ~bad[:-1])[:256]
    gaps = np.concatenate([starts[skip:] - starts[:-skip] for skip in range(1, 5)])
    values, counts = np.unique(gaps, return_counts=True)
    for period in sorted(map(int, values[np.argsort(-counts, kind="stable")[:8]])):
        if period > min(len(bad) // 2, _LONGEST_PERIOD):
            break
        hit = np.unique(places % period)
        if len(hit) < period and len(places) >= _DENSE * len(hit) * len(bad) / period:
            if len(hit) == 1:
                ending = "th" if period % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(period % 10, "th")
                return f"every {period}{ending} element, from {hit[0]} on"
            if hit[0] + len(hit) == period:
                return f"tail only: the last {len(hit)} of every {period} elements"
            return f"positions {_span(hit)} of every {period} elements"
    return None


def _cores(bad: Array, writers: Array, names: Sequence[str]) -> list[str]:
    every = np.unique(writers[writers >= 0])
    guilty = np.unique(writers[bad])
    if len(every) < 2 or guilty[0] < 0 or len(guilty) == len(every):
        return []
    if len(guilty) == 1:
        return [f"one core: only elements written by {names[guilty[0]]}, one of {len(every)}"]
    if len(guilty) == len(every) - 1:
        return [f"every core but {names[np.setdiff1d(every, guilty)[0]]}"]
    return [f"only elements written by {len(guilty)} of the {len(every)} cores, from {names[guilty[0]]} on"]


def describe_values(actual: Array, golden: Array, bad: Array, rtol: float) -> list[str]:
    """At most one relation. Both sides are float64, and `bad` leaves out unwritten elements."""
    got, wanted = actual[bad], golden[bad]
    finite = np.abs(golden[np.isfinite(golden)])
    if len(got) < 2 or not len(finite):
        return []
    atol = rtol * float(np.median(finite))

    def near(a: Array, b: Array) -> bool:
        return bool(np.isclose(a, b, rtol, atol).mean() >= 0.99)

    with np.errstate(all="ignore"):
        if np.isnan(got).all() or (got == got[0]).all():
            return [f"the bad elements are all {got[0]:g}"]
        for words, arranged in _arrangements(golden):
            if near(got, arranged.reshape(golden.shape)[bad]):
                return [words]
        if shift := _shift(actual.ravel(), golden.ravel(), bad.ravel(), near):
            return [f"shifted: they hold the golden of the element {abs(shift)} {'later' if shift > 0 else 'earlier'}"]
        factor, offset = np.median(got / wanted), np.median(got - wanted)
        if len(got) >= 4 and near(got, wanted * factor):
            return [f"they are {factor:.6g} times the golden"]
        if len(got) >= 4 and near(got, wanted + offset):
            return [f"they are the golden plus {offset:.6g}"]
        if near(np.sort(got), np.sort(wanted)):
            return ["they are the right values in the wrong order"]
    return []


def _arrangements(golden: Array) -> Iterator[tuple[str, Array]]:
    if golden.ndim >= 2:
        *batch, rows, columns = golden.shape
        yield "transposed: the last two axes are swapped", np.swapaxes(golden, -1, -2)
        yield "transposed: the last two axes are swapped", np.swapaxes(golden.reshape(*batch, columns, rows), -1, -2)
        if rows % 16 == columns % 16 == 0:
            fractals = layouts.to_nz(golden)
            yield "the output is in FRACTAL_NZ order, and the golden is row-major", fractals
            yield "transposed within each 16x16 tile", layouts.from_nz(np.swapaxes(fractals, -1, -2))
    if golden.ndim >= 4 and golden.shape[-2:] == (16, 16):
        yield "the output is row-major, and the golden is in FRACTAL_NZ order", layouts.from_nz(golden)
    if golden.size % 256 == 0:
        yield "transposed within each 16x16 tile", np.swapaxes(golden.reshape(-1, 16, 16), -1, -2)
    if golden.ndim == 1 and golden.size <= 1 << 20:
        sides = np.flatnonzero(golden.size % np.arange(1, golden.size // 2 + 1) == 0)[1:_MOST_SIDES] + 1
        for rows in sides:
            yield f"transposed, taking the golden as {rows} by {golden.size // rows}", golden.reshape(rows, -1).T


def _shift(actual: Array, golden: Array, bad: Array, near: Callable[[Array, Array], bool]) -> int:
    """Looks for one bad element's value in the golden, and then tests those offsets on the rest."""
    places = np.flatnonzero(bad)
    middle = places[len(places) // 2 :][:4]
    distance = np.zeros(len(golden))
    for place in middle:
        distance += np.abs(np.roll(golden, middle[0] - place) - actual[place])
    shift = int(np.argmin(np.nan_to_num(distance, nan=np.inf)) - middle[0])
    inside = places[(places + shift >= 0) & (places + shift < len(golden))]
    fits = len(inside) >= max(4, len(places) // 2) and near(actual[inside], golden[inside + shift])
    return shift if fits else 0
