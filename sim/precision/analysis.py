"""From a mismatch to its cause, and from a match to what it depends on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from davsim.base.arrays import Array
from davsim.golden import patterns
from davsim.golden.compare import Comparison, decoded
from davsim.golden.diagnosis import Diagnosis, shortened
from davsim.golden.formats import format_of
from davsim.golden.tolerance import type_rtol
from davsim.isa.model.instruction import Form
from davsim.sim.precision import accuracy
from davsim.sim.precision.checks import Check
from davsim.sim.precision.disturbances import dependence, ties
from davsim.sim.precision.ranking import Ranking, deviation
from davsim.sim.precision.replays import Output, Place, Replays
from davsim.sim.precision.writers import maker_of, writers_of

_MOST_RETRIED = 16
"""Conversions that are tried alone in every other mode."""


class Analysis:
    def __init__(self, replays: Replays, outputs: Sequence[Output]) -> None:
        self.replays, self.outputs = replays, outputs

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.replays, self.outputs, clamped=False)

    @cached_property
    def _clamped_ranking(self) -> Ranking:
        return Ranking(self.replays, self.outputs, clamped=True)

    def _rankings(self) -> Iterator[Ranking]:
        """A golden may clamp as the kernel does."""
        yield self.ranking
        if self.ranking.exact.places["saturation"].any():
            yield self._clamped_ranking

    def diagnose(self, check: Check, actual: Array, comparison: Comparison) -> Diagnosis:
        if comparison.ok:
            return Diagnosis(verdict="match", message="the output matches", notes=dependence(self.replays, check))
        if comparison._bad is None or not comparison._bad.any():
            return Diagnosis(verdict="logic", message=comparison._headline, notes=comparison._notes)
        if comparison.unwritten:
            return self._logic(check, actual, comparison, "part of the output is never written")
        if self.ranking.exact.real(check.output).tobytes() != actual.tobytes():
            message = "the output is not what program order gives: it depends on the schedule, or was changed later"
            return self._logic(check, actual, comparison, message)
        for ranking in self._rankings():
            if check.shadow(ranking.exact).ok:
                return self._rounding(check, ranking, "in float64 the kernel agrees with the golden")
        if found := self._rounding_mode(check, comparison):
            return found
        for ranking in self._rankings():
            if check.shadow(ranking.exact, loosely=True).ok:
                message = "in float64 the kernel agrees with the golden, to within the rounding of constants"
                return self._rounding(check, ranking, message)
        if found := ties(self.replays, check, comparison):
            return found
        exact = self.ranking.exact
        remaining = check.shadow(exact, loosely=True)
        if reason := self._beyond_the_shadow(check, remaining):
            return self._rounding(check, self.ranking, f"probably: {reason}", scalars=True)
        shown = actual if check.dtype is not None else exact.shadow(check.output)
        found = self._logic(check, shown, remaining, "in float64 the kernel still differs from the golden")
        return replace(found, notes=(*found.notes, *self._scalar_caveat(found)))

    def _scalar_caveat(self, found: Diagnosis) -> Iterator[str]:
        places = [self.replays.where(self.replays.place_at(row)) for row in self.ranking.exact.lost["row"][:1]]
        places += [line._place for line in found.lines if line.instruction == "scalar_store"]
        if places:
            yield f"scalar arithmetic ({places[0]}) is not redone in float64, so digits lost there would look the same"

    def _rounding(self, check: Check, ranking: Ranking, message: str, *, scalars: bool = False) -> Diagnosis:
        lines = ranking.lines([check.output], scalars=scalars)
        advice = lines[0].advice if lines else ""
        for places in self.replays.by_line(self.replays.places) if lines else ():
            facts = self.replays.line_facts(places[0])
            if all(facts[name] == getattr(lines[0], name) for name in ("file", "line", "callers")):
                for place in places:
                    if forms := [
                        f
                        for f in accuracy.other_roundings(self.replays.recording.machine, place.form)
                        if self._fixes(check, [place], f)
                    ]:
                        advice = f"use another rounding mode; the output matches with {_modes(forms)}"
        return Diagnosis(verdict="rounding", message=message, lines=lines, advice=advice, notes=self.notes(ranking))

    def notes(self, ranking: Ranking) -> tuple[str, ...]:
        """What a ranking leaves out."""
        exact, notes = ranking.exact, []
        if resets := int(exact.places["resets"].sum()):
            where = self.replays.where(self.replays.places[int(np.argmax(exact.places["resets"]))])
            notes.append(f"integer operations reset the shadow (x{resets}), most at {where}")
        lost = exact.lost
        if len(lost):
            where = self.replays.where(self.replays.place_at(lost["row"][0]))
            notes.append(f"scalar reads reset the shadow (x{len(lost)}), first at {where}")
        if ranking.unmeasured:
            notes.append(f"{ranking.unmeasured} less suspect lines were not measured")
        return tuple(notes)

    def _beyond_the_shadow(self, check: Check, remaining: Comparison) -> str:
        """Why rounding may yet explain what is wrong with the shadow, which has the real result of each decision."""
        exact, bad = self.ranking.exact, remaining._bad
        if bad is None or check.dtype is not None:
            return ""
        if (flips := int(exact.places["flips"].sum())) >= remaining.mismatches:
            return f"rounding changes the outcome of {flips} comparisons"
        wrong = exact.shadow(check.output).ravel()[bad.ravel()]
        if exact.places["infinite"].any() and np.all((wrong == 0) | ~np.isfinite(wrong)):
            return "an exponential overflows even float64"
        left = deviation(wrong, check.golden.values.ravel()[bad.ravel()])
        readers = self.replays.place_of(exact.lost["row"])
        for number in np.unique(readers):
            off = exact.lost[readers == number]
            if 4 * (error := deviation(off["real"], off["shadow"])) >= left:
                where = self.replays.where(self.replays.places[number])
                return f"the values that the scalar unit reads at {where} are already off by {error:.2g}"
        return ""

    def _fixes(self, check: Check, places: Sequence[Place], form: Form, to_beat: int = 0) -> bool:
        """With `to_beat`, the count of bad elements now, a few that are left may be put down to other rounding."""
        swaps = dict.fromkeys(places, form)
        replayed = self.replays.swapped(swaps)
        comparison = check.real(replayed)
        if not comparison.ok and 2 * comparison.mismatches < to_beat:
            comparison = check.shadow(self.replays.shadowed(swaps=swaps))
        return replayed.finished and comparison.ok

    def _rounding_mode(self, check: Check, comparison: Comparison) -> Diagnosis | None:
        conversions = [
            place
            for place in self.replays.places
            if accuracy.other_roundings(self.replays.recording.machine, place.form)
        ]
        alike = [
            [place for place in conversions if place.form.op == op]
            for op in dict.fromkeys(p.form.op for p in conversions)
        ]
        for places in [[place] for place in conversions[-_MOST_RETRIED:]] + [
            group for group in alike if len(group) > 1
        ]:
            used = places[0].form
            if forms := [
                f
                for f in accuracy.other_roundings(self.replays.recording.machine, used)
                if self._fixes(check, places, f, comparison.mismatches)
            ]:
                lines = tuple(self.replays.line_at(group[0]) for group in self.replays.by_line(places))
                return Diagnosis(
                    verdict="rounding-mode",
                    message=f"{_modes([used])} differs from the golden only in how it rounds",
                    lines=lines,
                    notes=tuple(f"{line._place}   {shortened(line.text)}" for line in lines),
                    advice=f"the output matches with {_modes(forms)}; change the kernel's mode, or the golden's",
                )
        return None

    def _logic(self, check: Check, actual: Array, comparison: Comparison, message: str) -> Diagnosis:
        recording, output, bad = self.replays.recording, check.output, comparison._bad
        assert bad is not None
        writers = writers_of(self.replays, output, bad.size)
        cores = np.where(writers >= 0, recording.rows["core"][writers], -1) if len(recording.rows) else writers
        words = patterns.describe_places(bad, cores, [str(core) for core in recording.machine.cores])
        got, format = decoded(actual, check.dtype)
        if got.dtype.kind != "c" and got.size == check.golden.values.size:
            with np.errstate(invalid="ignore"):
                got, wanted = (array.astype(np.float64).reshape(bad.shape) for array in (got, check.golden.values))
            rtol = type_rtol(format if check.dtype is not None else format_of(output.dtype))
            words += patterns.describe_values(got, wanted, bad & (writers >= 0).reshape(bad.shape), rtol)

        first = int(np.argmax(bad))
        name = f"{output.name}{list(map(int, np.unravel_index(first, bad.shape)))}"
        steps = []
        if writers[first] >= 0:
            steps.append((f"the first bad element, {name}, was written", int(writers[first])))
            with suppress(IndexError):  # Only some of its bytes were written.
                maker = maker_of(self.replays, steps[0][1], output.address + first * output.size_bytes // bad.size)
                steps += [("its value was made", maker)] if maker not in (-1, writers[first]) else []
        elif len(written := np.flatnonzero(writers >= 0)):
            nearest = written[np.argmin(np.abs(written - first))]
            steps.append(
                (f"nothing wrote the first bad element, {name}; the nearest was written", int(writers[nearest]))
            )
        lines, notes = [], [] if steps else [f"no instruction wrote to {output.name}"]
        for what, row in steps:
            lines.append(line := self.replays.line_at(self.replays.place_at(row)))
            core, block = recording.machine.cores[recording.rows["core"][row]], recording.rows["block"][row]
            notes.append(f"{what} by {core} (block {block}) at")
            notes.append(f"  {line._quoted}")
        return Diagnosis(
            verdict="logic", message=message, lines=tuple(lines), pattern="; ".join(words), notes=tuple(notes)
        )


def _modes(forms: Sequence[Form]) -> str:
    return " or ".join(f"{form.instruction.name} ({accuracy.rounding_words(form)})" for form in forms)
