"""Which lines cost how much accuracy.

A line's share is measured, not estimated: the launch is replayed with only that line rounding, and the outputs are
compared with the exact shadow's. A subtraction that cancels rounds nothing itself, so it is charged with the earlier
error that it magnifies.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from davsim.base.arrays import Array
from davsim.golden.diagnosis import EVENTS, Line, advise
from davsim.golden.sizes import typical_size
from davsim.isa.model.instruction import Trait
from davsim.isa.model.records import READ, WRITE
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import f32
from davsim.sim.precision import accuracy
from davsim.sim.precision.replays import Output, Place, Replays
from davsim.sim.precision.state import CLAMPED, DIGITS, EXACT, REAL_INPUTS, ROUNDED

_REPLAYED_BYTES = 4 << 30
"""Bounds the number of lines that are measured, each of which takes a replay."""
_FEWEST_LINES, _MOST_LINES = 12, 100
_MAGNIFICATION = 4.0


def deviation(values: Array, exact: Array) -> float:
    """The root mean square of error / (|exact| + the typical |exact|); infinite if a value is not finite."""
    with np.errstate(all="ignore"):
        values, exact = (array.astype(np.complex128 if array.dtype.kind == "c" else float) for array in (values, exact))
        values, exact = values[np.isfinite(exact)], exact[np.isfinite(exact)]
        if not np.isfinite(values).all():
            return np.inf
        errors = np.abs(values - exact) / (np.abs(exact) + (typical_size(exact) or 1.0))
        return float(np.sqrt(np.mean(errors**2))) if len(errors) else 0.0


def _spacing(place: Place) -> float:
    """Of its results, relative to them."""
    return 2.0 ** -floats.FORMATS.get(place.form.types.get("dst", f32), floats.FORMATS[f32]).fraction_bits


@dataclass(frozen=True, eq=False)
class _Measured:
    line: Line
    errors: dict[Output | None, float]
    """None stands for the values that the scalar unit reads, beyond which the shadow is lost."""
    cancels: bool


class Ranking:
    def __init__(self, replays: Replays, outputs: Sequence[Output], *, clamped: bool) -> None:
        """`clamped`: saturation is taken to be meant, so it is no error."""
        self._replays, self._outputs, self._base = replays, outputs, CLAMPED if clamped else EXACT
        self.exact = replays.shadowed(otherwise=self._base, probing=True)
        for place in replays.places:
            found = self.exact.places[place.number]
            found["cancellation"] *= accuracy.can_cancel(place.form, self._in_place(place))
            # Only an exponential can overflow float64 as well. Other infinities come from dividing by zero.
            found["infinite"] *= Trait.EXPONENTIAL in place.form.instruction.traits
            found["overflow"] += found["infinite"]
        self.unmeasured = 0

    def lines(self, outputs: Sequence[Output], *, scalars: bool = False) -> tuple[Line, ...]:
        """Those that affect these outputs (or with `scalars`, what the scalar unit reads), the worst first."""
        keys: list[Output | None] = [*outputs, None] if scalars else [*outputs]
        lines = [replace(m.line, error=max((m.errors[key] for key in keys), default=0.0)) for m in self._measured]
        largest = max((line.error for line in lines), default=0.0)
        ranked = sorted(
            zip(lines, self._measured, strict=True),
            key=lambda pair: (pair[1].cancels and pair[0].error >= largest / 2, pair[0].error, pair[0].overflow > 0),
            reverse=True,
        )
        return tuple(line for line, _ in ranked if line.error > 1e-12 or line.first_nan)

    @cached_property
    def _measured(self) -> list[_Measured]:
        found, accesses = self.exact.places, self._replays.recording.accesses
        computing = [
            p
            for p in self._replays.places
            if found["size"][p.number] or self._faults(p) or found["first_nan"][p.number]
        ]
        groups = self._replays.by_line(computing)
        touched = np.sum(accesses["size"].astype(float) * accesses["count"] * accesses["outer_count"])
        most = int(np.clip(_REPLAYED_BYTES // (touched + 1), _FEWEST_LINES, _MOST_LINES))
        chosen = sorted(groups, key=lambda places: max(map(self._suspicion, places)), reverse=True)[:most]
        self.unmeasured = len(groups) - len(chosen)
        return [self._measure(places) for places in groups if places in chosen]

    def _faults(self, place: Place) -> int:
        found = self.exact.places[place.number]
        return int(found["overflow"] + found["underflow"] + found["saturation"])

    def _suspicion(self, place: Place) -> tuple[int, int, float]:
        found = self.exact.places[place.number]
        return (
            int(found["overflow"] + found["saturation"]),
            self._faults(place),
            found["error"] / (found["passed_on"] or 1),
        )

    def _rounds(self, place: Place) -> bool:
        """Fed the shadow's unrounded values, even an instruction that was exact would seem to round."""
        arithmetic = self._replays.arithmetic(place.first_row)
        if self._faults(place) or not arithmetic or accuracy.never_rounds(place.form, self._in_place(place)):
            return self._faults(place) > 0
        only_in_its_store = arithmetic.exact is None and arithmetic.store.bits < arithmetic.lane.bits
        return not only_in_its_store or bool(self.exact.places["inexact"][place.number])

    def _cancels(self, place: Place) -> bool:
        """If its inputs are further from one rounding than it magnifies them, the blame stays with their makers."""
        found = self.exact.places[place.number]
        if not found["cancellation"]:
            return False
        magnified = np.sqrt(found["error"] / found["passed_on"])
        return bool(magnified > max(_MAGNIFICATION, np.sqrt(found["passed_on"] / found["size"]) / _spacing(place)))

    def _measure(self, places: list[Place]) -> _Measured:
        found = self.exact.places[[place.number for place in places]]
        # Left alone, a line after an overflow would overflow in its turn, which it never did.
        innocent = found["inherited"].any() and not any(map(self._faults, places))
        errors = self._errors([place for place in places if self._rounds(place)], DIGITS if innocent else ROUNDED)
        if found["infinite"].any():
            errors |= {key: np.inf for key in self._outputs if not np.isfinite(self.exact.shadow(key)).all()}
        cancels = False
        if cancelling := [place for place in places if self._cancels(place)]:
            through = self._errors(cancelling, REAL_INPUTS)
            cancels = any(through[key] > 2 * errors[key] or through[key] == np.inf for key in errors)
            errors = {key: max(errors[key], through[key]) for key in errors}
        chief = max(cancelling if cancels else places, key=self._suspicion)
        facts = self._replays.line_facts(chief)
        facts.update({event: int(found[event].sum()) for event in EVENTS})
        line = Line(**facts, error=max(errors.values()), first_nan=bool(found["first_nan"].any()))
        accumulates = accuracy.accumulates(chief.form, self._in_place(chief))
        narrows, stored = Trait.CONVERTS in chief.form.instruction.traits, chief.form.types.get("dst", f32)
        advice = advise(line, cancels=cancels, accumulates=accumulates, narrows=narrows)
        in_output_type = stored in floats.FORMATS and all(o.dtype == stored.storage for o in self._outputs)
        if in_output_type and not (cancels or line.overflow or line.saturation) and line.error < _spacing(chief) / 4:
            advice = f"none: no {line.dtype} output can be much closer"
        return _Measured(replace(line, advice=advice), errors, cancels)

    def _errors(self, places: Sequence[Place], treatment: int) -> dict[Output | None, float]:
        if not places:
            return dict.fromkeys([None, *self._outputs], 0.0)
        changed = self._replays.shadowed(dict.fromkeys(places, treatment), otherwise=self._base)
        lost = self.exact.reads["stored"] == 0
        errors: dict[Output | None, float] = {
            None: deviation(changed.reads["shadow"][lost], self.exact.reads["shadow"][lost])
        }
        return errors | {
            output: deviation(changed.shadow(output), self.exact.shadow(output)) for output in self._outputs
        }

    def _in_place(self, place: Place) -> bool:
        footprint = self._replays.recording.footprint(place.first_row)
        read, written = ({(a["space"], a["address"]) for a in footprint if a["mode"] & mode} for mode in (READ, WRITE))
        return bool(read & written)
