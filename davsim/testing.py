"""An assertion for tests of kernels. With the pytest plugin, a failure also leaves its trace and report behind."""

from dataclasses import replace
from typing import Any

from davsim import Result, compare
from davsim._cases.results.concluding import conclude, keep_comparisons
from davsim._cases.results.outcome import Outcome, faults
from davsim.base.errors import ArgumentError
from davsim.sim.precision.public import Judgement
from davsim.sim.scope import current_scope

__all__ = ["assert_passes"]


def assert_passes(
    result: Result,
    /,
    *,
    standard: str | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    **outputs: tuple[Any, Any],
) -> None:
    """Fails, showing every finding and mismatch, unless `result` has no error and each output matches its golden.

        assert_passes(kernel.run(x, y, z, x.size), z=(z, x + y))

    Each further keyword names an output and gives `(actual, expected)`. The tolerance, and the account of a mismatch,
    are as in `davsim run`. With over 4 MiB of arrays, those need a run with `precision=True`; otherwise the tolerance
    is as in `davsim.compare`.
    """
    __tracebackhide__ = True
    judgements: dict[str, Judgement] = {}
    for name, pair in outputs.items():
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise ArgumentError(f"give the output {name} as a pair: {name}=(actual, expected)")
        if result._analysis:
            judgements[name] = result._analysis._compare(*pair, standard=standard, rtol=rtol, atol=atol)
        else:
            judgements[name] = Judgement(compare(*pair, standard=standard, rtol=rtol, atol=atol))
    keep_comparisons(result, {name: found.comparison for name, found in judgements.items()})
    mismatches = {name: found for name, found in judgements.items() if not found.comparison.ok}
    if result.ok and not mismatches:
        return
    from davsim._cases.running.explaining import explain

    if result._recipe:
        result._recipe.comparisons[:] = outputs.values()
        result._recipe.settings.update(standard=standard, rtol=rtol and float(rtol), atol=atol and float(atol))
    current_scope().latest_result = result
    arrays = {name: outputs[name][0] for name in mismatches}
    explanation = explain(None, replace(result, precision=result._analysis), mismatches, arrays)
    details = [*map(str, result.findings), *(f"{name}: {found.comparison}" for name, found in mismatches.items())]
    reason = faults(result.findings, list(mismatches))
    conclude(result, Outcome(status="failed", reason=reason))
    raise AssertionError("\n\n".join([reason, *details, *explanation.texts().values()]))
