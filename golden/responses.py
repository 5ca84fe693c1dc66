"""How far each element of an output moves when the kernel runs again with its inputs or its results moved a little."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from davsim.base.arrays import Array

Trial = Callable[[int], Array | None]
"""Given a seed, how far each element moved, as a flat array. None if the kernel did not run to its end."""


class Response:
    """The most that each element has moved in the trials so far. A trial runs only when it is asked for."""

    def __init__(self, trial: Trial) -> None:
        self._trial, self._count = trial, 0
        self._largest: Array | None = None

    def after(self, count: int, places: Array) -> Array:
        """At these flat indices, once there have been at least `count` trials."""
        while self._count < count:
            moved = self._trial(self._count)
            self._count += 1
            if moved is not None:
                moved[~np.isfinite(moved)] = 0
                self._largest = moved if self._largest is None else np.maximum(self._largest, moved, out=moved)
        return np.zeros(len(places)) if self._largest is None else self._largest[places]


@dataclass(frozen=True, eq=False)
class Responses:
    to_inputs: Callable[[float], Response] | None
    """Takes the relative tolerance. Each move is divided by the relative move of the inputs, which gives the size of
    the element's terms. That belongs to the function computed, and not to how well the kernel computes it.
    None if the kernel has no input that can be moved."""
    to_rounding: Callable[[float, float], Response]
    """Takes the least and the most by which to move a result, relative to it."""
    is_large_product: bool = False
    """A large matrix product always has elements that cancel, and takes too long to run many times."""
