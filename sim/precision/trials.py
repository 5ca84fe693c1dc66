"""The trials with which the default tolerance measures one output: launches on moved inputs, and disturbed replays."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import DTypeLike

from davsim.base.arrays import Array
from davsim.base.progress import announce
from davsim.golden.compare import distance
from davsim.golden.formats import format_of
from davsim.golden.responses import Response, Responses
from davsim.golden.tolerance import rounding_step
from davsim.sim.precision.disturbances import rounding_places
from davsim.sim.precision.relaunches import Relaunches
from davsim.sim.precision.replays import Output, Replays

_LARGE_PRODUCT_ELEMENTS = 1 << 20
_LARGEST_STEP = 2.0**-4


class Trials:
    def __init__(
        self,
        replays: Replays,
        relaunches: Relaunches,
        inputs: Sequence[Output],
        output: Output,
        actual: Array,
        dtype: DTypeLike | None,
    ) -> None:
        """`inputs` are those that may be moved. `dtype` is what the output's bytes hold, if not its own type."""
        self._replays, self._relaunches, self._inputs = replays, relaunches, inputs
        self._output, self._actual, self._dtype = output, actual, dtype

    def responses(self) -> Responses:
        return Responses(
            cache(self._to_inputs) if self._inputs else None,
            cache(self._to_rounding),
            self._actual.size >= _LARGE_PRODUCT_ELEMENTS
            and self._replays.ran(lambda instruction: instruction.name == "mad"),
        )

    def _to_inputs(self, rtol: float) -> Response:
        # Far enough that the inputs' types can hold the move, and that the kernel's own rounding hardly shows in it.
        coarsest = max(2.0 ** -format_of(array.dtype).fraction_bits for array in self._inputs)
        step = min(max(16 * rtol, 4 * coarsest), _LARGEST_STEP)

        def trial(seed: int) -> Array | None:
            announce(f"measuring the terms of {self._output.name}")
            memory = self._relaunches.with_inputs_moved(self._inputs, step, seed)
            return None if memory is None else distance(self._output.held_in(memory), self._actual, self._dtype) / step

        return Response(trial)

    def _to_rounding(self, least: float, most: float) -> Response:
        def trial(seed: int) -> Array | None:
            steps = {place: rounding_step(bits) for place, bits in rounding_places(self._replays).items()}
            bounds = {place: max(step, least) for place, step in steps.items() if step <= most}
            if not bounds:
                return None
            announce(f"measuring the rounding of {self._output.name}")
            replayed = self._replays.disturbed(bounds, 0, int(np.random.default_rng(seed).integers(1 << 62)))
            return distance(replayed.real(self._output), self._undisturbed, self._dtype) if replayed.finished else None

        return Response(trial)

    @cached_property
    def _undisturbed(self) -> Array:
        """Under another schedule the output itself may hold the effects of a race, which are no rounding."""
        return self._replays.swapped({}).real(self._output)
