"""How a run was judged, as its trace keeps it: the status, what was left out, and where outputs are wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.traces.findings import Finding

_MOST_CELLS = (128, 128)
"""Down and across."""


class Patch(NamedTuple):
    """A rectangle of an `ErrorMap`, in elements, and how many of them are wrong."""

    row: int
    column: int
    height: int
    width: int
    wrong: int

    @property
    def is_full(self) -> bool:
        return self.wrong == self.height * self.width


@dataclass(frozen=True)
class ErrorMap:
    """An output laid out in rows: along its last axis, or folded at a power of two if it has only one."""

    name: str
    shape: tuple[int, ...]
    rows: int
    columns: int
    bounds: tuple[tuple[int, int], ...]
    """For each axis, the first index of a wrong element, and one past the last."""
    patches: tuple[Patch, ...]


@dataclass(frozen=True)
class Verdict:
    status: Literal["passed", "failed", "error"] = "passed"
    reason: str = ""
    """The line that a case or a program ended with. Empty for a bare launch."""
    unchecked: tuple[str, ...] = ()
    """What the options left out, each as a sentence."""
    compared: tuple[str, ...] = ()
    """The outputs that were held against a golden."""
    error_maps: tuple[ErrorMap, ...] = ()
    suppressions: tuple[str, ...] = ()
    """As the user wrote them."""
    suppressed: tuple[Finding, ...] = ()
    accepted: tuple[Finding, ...] = ()


def of_all(verdicts: Sequence[Verdict]) -> Verdict:
    """Of several bare launches together."""
    return Verdict(
        status="passed" if all(verdict.status == "passed" for verdict in verdicts) else "failed",
        unchecked=tuple(dict.fromkeys(text for verdict in verdicts for text in verdict.unchecked)),
        suppressions=tuple(dict.fromkeys(text for verdict in verdicts for text in verdict.suppressions)),
        suppressed=tuple({found._identity: found for verdict in verdicts for found in verdict.suppressed}.values()),
        accepted=tuple({found._identity: found for verdict in verdicts for found in verdict.accepted}.values()),
    )


def map_errors(name: str, wrong: Array) -> ErrorMap:
    """`wrong` has a flag for each element, and at least one is set."""
    bounds = []
    for axis in range(wrong.ndim):
        indices = np.flatnonzero(wrong.any(axis=tuple(other for other in range(wrong.ndim) if other != axis)))
        bounds.append((int(indices[0]), int(indices[-1]) + 1))
    lengths = [length for length in wrong.shape if length > 1]
    folded_at = min(wrong.size, max(64, 2 << (wrong.size - 1).bit_length() // 2))
    columns = lengths[-1] if len(lengths) > 1 else folded_at
    grid = np.pad(wrong.ravel(), (0, -wrong.size % columns)).reshape(-1, columns)
    return ErrorMap(name, wrong.shape, len(grid), columns, tuple(bounds), _patches(grid))


def _patches(grid: Array) -> tuple[Patch, ...]:
    """Neighbouring cells of a row are joined if they are all wholly wrong, or all partly."""
    down, across = (-(-length // most) for length, most in zip(grid.shape, _MOST_CELLS, strict=True))
    lefts = np.arange(0, grid.shape[1], across)
    widths = np.diff(lefts, append=grid.shape[1])
    patches = []
    for top in range(0, len(grid), down):
        band = grid[top : top + down]
        counts = np.add.reduceat(np.count_nonzero(band, axis=0), lefts)
        cells = [Patch(top, int(x), len(band), int(w), int(n)) for x, w, n in zip(lefts, widths, counts, strict=True)]
        for (is_wrong, _), group in groupby(cells, lambda cell: (cell.wrong > 0, cell.is_full)):
            if is_wrong:
                run = list(group)
                width, wrong = sum(cell.width for cell in run), sum(cell.wrong for cell in run)
                patches.append(run[0]._replace(width=width, wrong=wrong))
    return tuple(patches)
