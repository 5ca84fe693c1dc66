"""A standard's rule takes a `Sample` of an output and its golden, and returns a `Ruling` on which elements are bad."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from davsim.base.arrays import Array
from davsim.golden.formats import Format
from davsim.golden.responses import Responses
from davsim.golden.sizes import typical_size


@dataclass(eq=False)
class Ruling:
    bad: Array
    applied: str
    """The rule with its figures, in words."""
    figures: dict[str, float] = field(default_factory=dict)
    ok: bool | None = None
    """None if every element must be good."""
    doubt: str = ""
    """Why the bad elements may be the golden's fault, if they may."""


@dataclass(eq=False, kw_only=True)
class Sample:
    """Flat float64 arrays over the elements where both sides are finite. The caller judges the others."""

    actual: Array
    golden: Array
    error: Array
    benchmark: Array | None
    """The reference computed in the kernel's own types, which may not be finite."""
    format: Format
    """The output's."""
    golden_format: Format
    fp16_ancestry: bool
    shape: tuple[int, ...]
    """Of the whole output, with a last axis of two if it is complex."""
    finite: slice | Array
    """Picks these elements from the whole output, once that is flat."""
    responses: Callable[[], Responses] | None

    @cached_property
    def relative_error(self) -> Array:
        return self.relative(self.error)

    def relative(self, error: Array) -> Array:
        return np.asarray(error / (np.abs(self.golden) + 1e-7))

    @cached_property
    def benchmark_error(self) -> Array:
        """Where there is no finite benchmark, the correctly rounded golden stands in: the best that the type can do."""
        best = np.clip(self.format.rounded(self.golden), -self.format.largest, self.format.largest)
        if self.benchmark is not None:
            best = np.where(np.isfinite(self.benchmark), self.benchmark, best)
        return np.asarray(np.abs(best - self.golden))

    @cached_property
    def typical(self) -> float:
        return typical_size(self.golden)

    def places(self, indices: Array) -> Array:
        """The flat indices that these elements have in the whole output."""
        return indices if isinstance(self.finite, slice) else np.flatnonzero(self.finite)[indices]

    def within(self, rtol: float, atol: float, why: str = "") -> Ruling:
        applied = f"|error| <= {atol:.3g} + {rtol:.3g} * |golden|" + (f" ({why})" if why else "")
        return Ruling(self.error > atol + rtol * np.abs(self.golden), applied, {"rtol": rtol, "atol": atol})
