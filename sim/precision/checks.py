"""Judging an output as a replay leaves it."""

from dataclasses import dataclass

from numpy.typing import DTypeLike

from davsim.golden.compare import Comparison, Golden, judge
from davsim.golden.formats import converted, format_of
from davsim.golden.standards import STANDARDS, Standard
from davsim.sim.precision.replays import Output, Replayed


@dataclass(frozen=True, eq=False)
class Check:
    """One output and how it is judged."""

    output: Output
    golden: Golden
    standard: Standard
    dtype: DTypeLike | None = None
    """What the output's bytes hold, if not its own type."""

    def real(self, replayed: Replayed) -> Comparison:
        return judge(replayed.real(self.output), self.golden, self.standard, self.dtype)

    def shadow(self, replayed: Replayed, *, loosely: bool = False) -> Comparison:
        """Strictly, the standard judges the shadow as the output would hold it. Loosely, the derived tolerance does."""
        if self.dtype is not None:
            return self.real(replayed)
        values = replayed.shadow(self.output)
        if loosely:
            return judge(values, self.golden, STANDARDS["auto"], held_as=format_of(self.output.dtype))
        return judge(converted(values, self.output.dtype), self.golden, self.standard)
