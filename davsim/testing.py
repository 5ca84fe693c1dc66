"""An assertion for tests of kernels. With the pytest plugin, a failure also leaves its trace and report behind."""

from typing import Any

from davsim import Result, compare
from davsim.base.errors import ArgumentError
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

    Each further keyword names an output and gives `(actual, expected)`. The tolerance is as in `davsim run`. With
    over 4 MiB of arrays, that needs a run with `precision=True`; otherwise it is as in `davsim.compare`.
    """
    __tracebackhide__ = True
    mismatches = []
    for name, pair in outputs.items():
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise ArgumentError(f"give the output {name} as a pair: {name}=(actual, expected)")
        judge = result._analysis._compare if result._analysis else compare
        comparison = judge(*pair, standard=standard, rtol=rtol, atol=atol)
        if not comparison.ok:
            mismatches.append((name, comparison))
    if result.ok and not mismatches:
        return
    from davsim._cases.results.outcome import faults

    current_scope().latest_result = result
    details = [*map(str, result.findings), *(f"{name}: {comparison}" for name, comparison in mismatches)]
    raise AssertionError("\n\n".join([faults(result.findings, [name for name, _ in mismatches]), *details]))
