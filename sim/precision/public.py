"""The public face of precision analysis."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.golden.compare import Comparison, Golden, decoded, judge
from davsim.golden.diagnosis import Diagnosis, Line, ranking
from davsim.golden.formats import encoding_named
from davsim.golden.responses import Responses
from davsim.golden.standards import Standard, choose_standard
from davsim.golden.tensors import as_array, is_torch_tensor
from davsim.sim.cores.execution import Execution
from davsim.sim.engine.memory import Allocation, GlobalMemory
from davsim.sim.precision.analysis import Analysis
from davsim.sim.precision.checks import Check
from davsim.sim.precision.disturbances import failure_of_estimates
from davsim.sim.precision.relaunches import Relaunches, can_move
from davsim.sim.precision.replays import Output, Replays
from davsim.sim.precision.trials import Trials
from davsim.sim.precision.untyped import as_computed


@dataclass(frozen=True, eq=False)
class Judgement:
    comparison: Comparison
    check: Check | None = None
    """None if replays can say nothing of this output."""
    diagnosis: Diagnosis | None = None
    """If the cause of a mismatch is known already."""


class Precision:
    """Where a launch loses accuracy, found by replaying it with a float64 shadow beside every value.

    Nothing is replayed until it is asked for. `str()` ranks the source lines.

    >>> result = kernel.run(x, z, precision=True)
    >>> result.precision.diagnose(z, expected).verdict
    'rounding'
    """

    def __init__(
        self, execution: Execution, relaunches: Relaunches, after: GlobalMemory, arguments: Iterable[Any] | None
    ) -> None:
        """With no `arguments`, as under a host program, each output has the type in which it was computed."""
        self._is_untyped = arguments is None
        self._execution, self._before, self._after = execution, relaunches.before, after
        self._relaunches = relaunches
        self._arrays = [
            as_array(value, "an argument")
            for value in arguments or ()
            if is_torch_tensor(value) or (isinstance(value, np.ndarray) and value.dtype.type is not np.void)
        ]

    @cached_property
    def _analysis(self) -> Analysis:
        replays = Replays(self._execution.recording, self._execution.forms, self._before)
        written = [allocation for allocation in self._after if allocation.written]
        if self._is_untyped:
            outputs = [as_computed(replays, item) for item in written if "workspace" not in item.name.lower()]
        else:
            kept = [allocation for allocation in written if allocation.role != "workspace"]
            outputs = [self._find(array, kept) for array in self._arrays]
        return Analysis(replays, list(filter(None, outputs)))

    @property
    def lines(self) -> tuple[Line, ...]:
        """The source lines that add error to the outputs, the worst first."""
        return self._analysis.ranking.lines(self._analysis.outputs)

    def shadow(self, output: Any) -> Array:
        """What one of the kernel's outputs would hold if nothing rounded, in float64."""
        array = as_array(output, "the output")
        return np.array(self._analysis.ranking.exact.shadow(self._output(array)), np.result_type(array.dtype, float))

    def diagnose(
        self,
        output: Any,
        expected: Any,
        *,
        standard: str | None = None,
        rtol: float | None = None,
        atol: float | None = None,
    ) -> Diagnosis:
        """Compares one of the kernel's outputs with its golden, and explains any mismatch.

        For a match, the notes say whether it depends on instructions whose results are only bounded on hardware.
        """
        array, golden = as_array(output, "the output"), Golden(as_array(expected, "expected"))
        chosen, output = choose_standard(standard, rtol, atol), self._output(array)
        judgement = self._judge(array, golden, chosen, None)
        return self._diagnose(replace(judgement, check=judgement.check or Check(output, golden, chosen)))

    def __str__(self) -> str:
        lines = self.lines
        rows = ranking(lines) + [f"advice: {line.advice}" for line in lines[:1]] or ["no line adds any"]
        return "\n  ".join(
            ["precision: lines by the error that they add", *rows, *self._analysis.notes(self._analysis.ranking)]
        )

    def _compare(
        self, output: Any, expected: Any, *, standard: str | None, rtol: float | None, atol: float | None
    ) -> Judgement:
        array, golden = as_array(output, "actual"), Golden(as_array(expected, "expected"))
        return self._judge(array, golden, choose_standard(standard, rtol, atol), None)

    def _judge(self, array: Array, golden: Golden, standard: Standard, dtype: DTypeLike | None) -> Judgement:
        """Compares with all that the launch can tell: the size of each element's terms, and what estimates would do."""
        if dtype is not None and encoding_named(dtype) is None and golden.values.dtype != array.dtype:
            array, dtype = decoded(array, dtype)[0], None
        output, replays = self._find(array, self._after), self._analysis.replays
        if output is None or not replays.recording.launches[-1].complete:
            return Judgement(judge(array, golden, standard, dtype))

        @cache
        def responses() -> Responses:
            return Trials(replays, self._relaunches, self._movable_inputs, output, array, dtype).responses()

        check = Check(output, replace(golden, responses=responses), standard, dtype)
        comparison = judge(array, check.golden, standard, dtype)
        if comparison.ok and (failure := failure_of_estimates(replays, self._relaunches, check)):
            return Judgement(failure[0], check, failure[1])
        return Judgement(comparison, check)

    def _diagnose(self, judgement: Judgement) -> Diagnosis:
        check, analysis = judgement.check, self._analysis
        if judgement.diagnosis:
            return judgement.diagnosis
        assert check
        if check.output not in analysis.outputs:
            analysis = Analysis(analysis.replays, [check.output])
        return analysis.diagnose(check, check.output.held_in(self._after), judgement.comparison)

    @cached_property
    def _movable_inputs(self) -> list[Output]:
        given = [allocation for allocation in self._after if allocation.role == "array"]
        found = dict.fromkeys(filter(None, (self._find(array, given) for array in self._arrays)))
        return [array for array in found if can_move(array.held_in(self._before))]

    def _find(self, array: Array, allocations: Iterable[Allocation]) -> Output | None:
        for allocation in allocations:
            offset = array.ctypes.data - allocation.data.ctypes.data
            if array.flags.c_contiguous and 0 <= offset <= len(allocation.data) - array.nbytes:
                return Output(allocation.name, allocation.address + offset, array.shape or (1,), array.dtype)
        return None

    def _output(self, array: Array) -> Output:
        output = self._find(array, self._after)
        if output is None:
            raise ArgumentError("the output must be an array that the kernel was given, or a contiguous view of one")
        return output
