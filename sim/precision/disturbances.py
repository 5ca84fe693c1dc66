"""What happens to an output when results move: by the error of the hardware's estimates, or by their last bits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from davsim.golden.compare import Comparison, judge
from davsim.golden.diagnosis import Diagnosis
from davsim.golden.formats import is_inexact
from davsim.isa.model.instruction import Form, Trait
from davsim.isa.numerics import floats
from davsim.sim.precision import accuracy
from davsim.sim.precision.checks import Check
from davsim.sim.precision.relaunches import Relaunches
from davsim.sim.precision.replays import Place, Replays

_MOST_RETRIED = 16
"""Places that are disturbed alone, each of which takes replays."""
_DIRECTIONS = (1, -1, 0)
_TIE_UNITS = 3
"""How near a tie must be, in units of the last place: a rounded scale and a product, in the kernel and the golden."""


def rounding_places(replays: Replays) -> dict[Place, int]:
    """Those that round floats, with the fraction bits that they keep."""
    return {
        place: floats.FORMATS[stored].fraction_bits
        for place in replays.places
        if (stored := place.form.types.get("dst")) in floats.FORMATS
        and replays.arithmetic(place.first_row)
        and not accuracy.never_rounds(place.form, in_place=True)
    }


def failure_of_estimates(replays: Replays, relaunches: Relaunches, check: Check) -> tuple[Comparison, Diagnosis] | None:
    """For an output that passes with exact reciprocals: how it fails with the hardware's, if it does."""
    if not replays.ran(lambda instruction: instruction.estimate_error > 0):
        return None
    bounds = {p: _bound(p.form) for p in replays.places if p.form.instruction.estimate_error}
    for direction in _DIRECTIONS:
        memory = relaunches.with_estimates_off(direction)
        comparison = judge(check.output.held_in(memory), check.golden, check.standard, check.dtype)
        if not comparison.ok:
            break
    else:
        return None
    culprits = _culprits(replays, check, bounds) if len(bounds) > 1 else list(bounds)
    names = " and ".join(dict.fromkeys(place.form.instruction.name for place in culprits))
    off = f"{names} off by {max(bounds[place] for place in culprits):.1%}"
    lines = tuple(replays.line_at(group[0]) for group in replays.by_line(culprits))
    diagnosis = Diagnosis(
        verdict="estimate",
        message=f"the hardware gives only an estimate, and the output fails with {off}, as was measured on a 910B3",
        lines=lines,
        notes=tuple(line._quoted for line in lines),
        advice="divide instead (Div, or Sqrt and Div), refine it with a Newton step, or allow a wider tolerance",
    )
    return replace(comparison, _headline=f"with {off}, {comparison._headline}", _doubt=""), diagnosis


def dependence(replays: Replays, check: Check) -> tuple[str, ...]:
    """For an output that passes: would it still, wherever in their bounds the hardware puts the bounded results?"""
    bounds = {place: bound for place in replays.places if (bound := _bound(place.form))}
    if not bounds:
        return ()
    if not _fails(replays, check, bounds):
        names = ", ".join(dict.fromkeys(place.form.instruction.name for place in bounds))
        return (f"it also passes with the results of {names} moved to the ends of their error bounds",)
    culprits = _culprits(replays, check, bounds)
    named = dict.fromkeys(f"{p.form.instruction.name} at {replays.where(p)} ({bounds[p]:.1g})" for p in culprits)
    return (
        f"the pass depends on results that are only bounded on hardware: it fails with {', '.join(named)} "
        "off by that relative error",
    )


def ties(replays: Replays, check: Check, comparison: Comparison) -> Diagnosis | None:
    """For a quantiser of which every bad element comes right when the last bits of one earlier result change."""
    conversions = [place for place in replays.places if _quantises(place.form)]
    if comparison._bad is None or not (conversions or check.dtype is not None):
        return None
    latest = conversions[-1].number if conversions else len(replays.places)
    earlier = {place: bits for place, bits in rounding_places(replays).items() if place.number <= latest}
    left, tipping = comparison._bad.copy(), []
    for place in list(reversed(earlier))[:_MOST_RETRIED]:
        before = np.count_nonzero(left)
        for direction in (1, -1):
            replayed = replays.disturbed({place: _TIE_UNITS * 2.0 ** -earlier[place]}, direction)
            if replayed.finished:
                left &= check.real(replayed)._bad
        if np.count_nonzero(left) < before:
            tipping.append(place)
        if not left.any():
            return _tie_diagnosis(replays, check, tipping, conversions)
    return None


def _tie_diagnosis(replays: Replays, check: Check, tipping: Sequence[Place], conversions: Sequence[Place]) -> Diagnosis:
    following = [place for place in conversions if place.number > tipping[0].number][:1]
    lines = tuple(replays.line_at(group[0]) for group in replays.by_line([*tipping, *following]))
    allowance = "one step" if is_inexact(check.output.dtype) or check.dtype else f"--atol {check.output.name}=1"
    return Diagnosis(
        verdict="rounding",
        message="every bad element lies at a tie between two steps, where the last bits of a result decide",
        lines=lines,
        notes=tuple(line._quoted for line in lines),
        advice=f"scale as the golden does (dividing differs from multiplying by the reciprocal), or allow {allowance}",
    )


def _quantises(form: Form) -> bool:
    """Whether it rounds floats to whole numbers."""
    source, stored = form.types.get("src0", form.types.get("src")), form.types.get("dst")
    if source is None or stored is None or not source.is_float:
        return False
    return (stored.kind in "iu" and stored.bits > 1) or (Trait.CONVERTS in form.instruction.traits and stored is source)


def _fails(replays: Replays, check: Check, bounds: dict[Place, float]) -> bool:
    return any(not check.real(replays.disturbed(bounds, direction)).ok for direction in _DIRECTIONS)


def _culprits(replays: Replays, check: Check, bounds: dict[Place, float]) -> list[Place]:
    """Those that fail the output alone, or else all."""
    by_bound = sorted(bounds, key=bounds.__getitem__, reverse=True)[:_MOST_RETRIED]
    return [place for place in by_bound if _fails(replays, check, {place: bounds[place]})] or by_bound


def _bound(form: Form) -> float:
    stored = form.types.get("dst")
    if not form.instruction.bounded or stored not in floats.FORMATS:
        return 0.0
    # Half a unit in the last place, and the rounding that follows, make one.
    return form.instruction.estimate_error or 2.0 ** -(floats.FORMATS[stored].fraction_bits + 1)
