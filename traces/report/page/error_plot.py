"""The rectangles and labels of a picture of where an output is wrong."""

import math
from dataclasses import dataclass

from davsim.traces.verdict import ErrorMap, Patch

_WIDTH_PIXELS, _LEAST_HEIGHT_PIXELS, _MOST_HEIGHT_PIXELS = 640, 24, 256


@dataclass(frozen=True)
class Plot:
    errors: ErrorMap
    caption: str
    corners: list[str]
    """The elements at the top left, top right, bottom left and bottom right."""
    spots: list[tuple[Patch, str]]
    height_pixels: int
    spare_columns: int
    """At the end of the last row of a folded output."""


def lay_out(errors: ErrorMap) -> Plot:
    size = math.prod(errors.shape)

    def element(row: int, column: int) -> str:
        flat, index = min(row * errors.columns + column, size - 1), list[int]()
        for length in reversed(errors.shape):
            flat, last = divmod(flat, max(length, 1))
            index.insert(0, last)
        return f"{errors.name}{index}"

    spots = []
    for patch in errors.patches:
        first = element(patch.row, patch.column)
        last = element(patch.row + patch.height - 1, patch.column + patch.width - 1)
        text = f"{first} is wrong" if first == last else f"{patch.wrong:,} wrong between the corners {first} and {last}"
        spots.append((patch, text))
    wrong = sum(patch.wrong for patch in errors.patches)
    within = ", ".join(f"{start}:{stop}" for start, stop in errors.bounds)
    caption = (
        f"{wrong:,} of the {size:,} elements of {errors.name} are out of tolerance, all within "
        f"{errors.name}[{within}]. Each row of the picture has {errors.columns:,} elements."
    )
    corners = [element(row, column) for row in (0, errors.rows - 1) for column in (0, errors.columns - 1)]
    height = min(max(_WIDTH_PIXELS * errors.rows // max(errors.columns, 1), _LEAST_HEIGHT_PIXELS), _MOST_HEIGHT_PIXELS)
    return Plot(errors, caption, corners, spots, height, errors.rows * errors.columns - size)
