"""Where two versions of a kernel part, from the chains of an element on which they differ.

Versions may tile, order and place their work differently, so steps are matched by value: one agrees with the other
version if each of its results is found somewhere in that version's chain.
"""

from collections.abc import Iterator

import numpy as np

from davsim.base.arrays import Array
from davsim.sim.debug.why.chain import Chain, Step


def _bits(values: Array) -> Array:
    """Equal for equal numbers of any type, and for all NaNs."""
    with np.errstate(invalid="ignore"):
        wide = values.view(values.real.dtype).astype(np.float64) + 0.0
    return np.where(np.isnan(wide), np.nan, wide).view(np.int64)


def _all_values(chain: Chain) -> Iterator[Array]:
    yield np.empty(0, np.int64)
    for step in chain.steps:
        held = [step.values, *(source.values for source in step.sources)]
        yield from (_bits(values) for values in held if values is not None)


def first_departure(chain: Chain, other: Chain) -> Step | None:
    """The earliest step whose difference lasts all the way to the element. The chains' values have been read.

    None if every value of the chain is in the other too, as when that only goes on for longer.
    """
    known = np.unique(np.concatenate(list(_all_values(other))))
    reached, first = set(chain.root.makers), None
    for step in chain.steps:
        values = step.values if step.values is not None else step.sources[0].values
        assert values is not None
        if step in reached and not np.isin(_bits(values), known).all():
            reached.update(step.makers())
            first = step
    return first
