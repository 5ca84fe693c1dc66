"""Running a case: compile, make the arguments, work out the goldens, run, compare."""

import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from davsim._cases.arrayfiles import describe
from davsim._cases.expressions import Scope
from davsim._cases.limits import reading_under
from davsim._cases.model import Case
from davsim._cases.results.outcome import Outcome, could_not_run
from davsim._cases.running.arguments import Maker, about, check_names, is_filled, scope_of, tiling_of, worked_out
from davsim._cases.running.explaining import Explanation, explain
from davsim._cases.running.overwriting import with_overwritten_inputs
from davsim._cases.running.references import Call, Reference, chip_implied_by, open_reference, opened
from davsim._cases.running.streams import is_stream, run_stream
from davsim._cases.running.tolerances import Tolerances
from davsim._cases.running.verdict import Run, verdict_on
from davsim.base.errors import ArgumentError, Error, suggest
from davsim.base.progress import announce
from davsim.golden.compare import Comparison, Golden
from davsim.hosts.kernels.kernel import Kernel
from davsim.hosts.kernels.kernel import compile as compile_kernel
from davsim.sim.limits import Limits
from davsim.sim.result import Recipe, Result

_OF_OPERATORS = ("attrs", "formats", "workspace", "static")
_Prepared = tuple[Call, Reference, Callable[..., "Result"]]
"""The last takes the options of a run, and launches the kernel."""


def attempt(case: Case, *, to_follow: bool = False) -> tuple[Outcome, Run | None]:
    """A case that cannot be run has an outcome too, so that the cases after it still get their turn."""
    started = time.monotonic()
    try:
        run = run_case(case, to_follow=to_follow)
    except (Error, MemoryError) as error:
        return could_not_run(error if isinstance(error, Error) else "out of memory"), None
    return replace(verdict_on(case, run), seconds=time.monotonic() - started), run


def outcome_of(case: Case) -> Outcome:
    try:
        return attempt(case)[0]
    except Exception:
        return could_not_run(f"internal error; please report it with this text:\n{traceback.format_exc()}")


def run_case(case: Case, *, to_follow: bool = False) -> Run:
    """With `to_follow`, the caller follows values by itself, and no mismatch is explained."""
    if is_stream(case):
        return Run(*run_stream(case), Explanation())
    options, tolerances = case.run_options(), Tolerances(case)
    with reading_under(case.setting("limits")):
        call, reference, launch = (_for_operator if case.op else _for_kernel)(case, options.limits)
        _check_output_names(call, case, tolerances)
        announce(f"working out the golden of {case.name()}")
        goldens = reference.goldens(call) if options.values else {}
    if case.golden is not None and options.values:
        tolerances.check_names(goldens)
    wanted = {name: golden for name, golden in goldens.items() if name.partition("[")[0] not in case.uncompared}
    if options.values:
        _require_something_to_compare(case, wanted)
    announce(f"running {case.name()}")
    # The verdict needs the arrays as they were, whether or not a mismatch is to be explained.
    result = launch(**case.run_keywords() | {"precision": bool(wanted or options.precision or to_follow)})
    result = with_overwritten_inputs(result, options, _read_only(case, call, goldens))
    result = replace(result, _recipe=Recipe(case.settings(), dict(call.values), is_case=True))
    heading = _heading(call, result) if case.op else ""
    call.values |= getattr(result, "outputs", {})
    arrays, judgements = call.arrays(), {}
    for name, golden in wanted.items():
        assert result.precision
        with about(name):
            dtype = case.compare_as.get(name.partition("[")[0])
            judgements[name] = result.precision._judge(arrays[name], golden, tolerances.of(name), dtype)
    comparisons = {name: judgement.comparison for name, judgement in judgements.items()}
    if result.ok:
        _refuse_to_blame_on_a_coarse_golden(comparisons)
    result.trace._recording.verdicts |= {f"Output {name}": str(comparison) for name, comparison in comparisons.items()}
    explanation = explain(False if to_follow else options.precision, result, judgements, arrays)
    result.trace._recording.verdicts |= explanation.texts()
    named = (*call.outputs, *case.outputs, *getattr(result, "outputs", ()))
    outputs = opened({name: call.values[name] for name in named if call.values[name] is not None})
    return Run(
        result, outputs | {name: arrays[name] for name in comparisons}, comparisons, explanation, heading, arrays
    )


def _require_something_to_compare(case: Case, goldens: Mapping[str, Golden]) -> None:
    if case.golden is not None and not goldens:
        cause = "each output is left uncompared or has None for its golden" if case.uncompared else "it gives only None"
        raise ArgumentError(
            f"{case.golden}: nothing to compare, since {cause}; to run without comparing, give no golden"
        )


def _read_only(case: Case, call: Call, goldens: Mapping[str, Golden]) -> dict[str, str]:
    """The inputs that nothing in the case or the golden lets the kernel change, by the kernel's names for them."""
    changed = {*call.outputs, *case.outputs, *case.uncompared, *(name.partition("[")[0] for name in goldens)}
    return {call.parameters.get(name, name): name for name in call.inputs if name not in changed}


def _refuse_to_blame_on_a_coarse_golden(comparisons: Mapping[str, Comparison]) -> None:
    failed = {name: comparison for name, comparison in comparisons.items() if not comparison.ok}
    if failed and all(comparison._doubt for comparison in failed.values()):
        name, comparison = next(iter(failed.items()))
        raise ArgumentError(f"{name}: {comparison._doubt}")


def _for_kernel(case: Case, limits: "Limits") -> _Prepared:
    if misplaced := [name for name in _OF_OPERATORS if getattr(case, name) not in (None, {})]:
        raise ArgumentError(f"{misplaced[0]} is a setting of operator projects, and {case.name()} is a kernel")
    case = replace(case, chip=case.chip or chip_implied_by(case))
    announce(f"compiling {case.name()}")
    kernel = compile_kernel(case.kernel, **case.compile_keywords())
    reference = open_reference(case, kernel)
    if case.block_dim is None:
        case = replace(case, block_dim=reference.block_dim or 1)
    scope = scope_of(case)
    with about("block_dim"):
        block_dim = scope.whole(case.block_dim)
    with about("tiling_key"):
        key = None if case.tiling_key is None else scope.whole(case.tiling_key)
    call = _call(_with_tiling_as_argument(case, kernel), kernel, reference, scope, limits)
    call.constants |= _constants(case, scope) | {"block_dim": block_dim}
    if case.tiling is not None:
        call.constants["tiling"] = worked_out(tiling_of(case), scope)
    return (
        call,
        reference,
        partial(kernel.run, *call.values.values(), block_dim=block_dim, tiling_key=key),
    )


def _for_operator(case: Case, limits: "Limits") -> _Prepared:
    from davsim._cases.running.operators import prepare

    launch, call = prepare(case, limits.memory_bytes)
    call.constants = _constants(case, scope_of(case)) | call.constants
    return call, open_reference(case, launch.kernel), launch.run


def _heading(call: Call, result: Any) -> str:
    shown = {name: describe(array.dtype, array.shape) for name, array in call.arrays().items() if array is not None}
    outputs = opened(result.outputs)
    inputs = ", ".join(
        f"{name}={text}" for name, text in shown.items() if name.partition("[")[0] in call.inputs or name not in outputs
    )
    results = ", ".join(f"{name}={text}" for name, text in shown.items() if name in outputs)
    return f"{result.trace._recording.launches[0].kernel}({inputs}){f' -> {results}' * bool(results)}\n{result.tiling}"


def _with_tiling_as_argument(case: Case, kernel: "Kernel") -> Case:
    """It goes to the parameter that is named after it, or else to the last."""
    if case.tiling is None:
        return case
    names = [parameter.name for parameter in kernel.parameters]
    chosen = ([name for name in names if "tiling" in name.lower()] or names)[-1:]
    if not chosen or chosen[0] in (*case.args, *case.outputs):
        raise ArgumentError(f"tiling is given, but the other arguments leave no parameter of {kernel.name} for it")
    return replace(case, args=case.args | {chosen[0]: tiling_of(case)})


def _call(case: Case, kernel: "Kernel", reference: Reference, scope: Scope, limits: "Limits") -> Call:
    supplied, call, maker = reference.supplied(), Call(), Maker(case, scope, limits.memory_bytes)
    check_names(case, [parameter.name for parameter in kernel.parameters], list(supplied.values))
    for parameter in kernel.parameters:
        name = parameter.name
        given = name in case.args or name in case.outputs
        call.values[name] = maker.make(name, parameter.kind, parameter.dtype) if given else supplied.values[name]
        if (
            name in case.args
            or name in supplied.inputs
            or (name in case.outputs and is_filled(str(case.outputs[name])))
        ):
            call.inputs.append(name)
        if (name in case.outputs or name in supplied.outputs) and name not in case.uncompared:
            call.outputs.append(name)
    return call


def _check_output_names(call: Call, case: Case, tolerances: Tolerances) -> None:
    arrays = [name for name, value in call.values.items() if isinstance(value, np.ndarray | list)]
    for name in (*case.uncompared, *case.compare_as, *(name.partition("[")[0] for name in tolerances.names)):
        if name not in arrays:
            raise ArgumentError(f"the kernel has no output {name!r}; {suggest(name, arrays)}")


def _constants(case: Case, scope: Scope) -> dict[str, Any]:
    constants = dict(case.defines | case.vars)
    for name, value in constants.items():
        with suppress(ArgumentError):  # A type's name, say.
            constants[name] = scope.number(value)
    return constants
