"""The error of a chip's parameters on single instructions, scored on sizes that were left out of the fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from davsim.isa.davinci.calibration.figures import Point, experiment_of, experiments_of
from davsim.isa.davinci.calibration.fitting import fit, with_values
from davsim.isa.davinci.common.chip import Chip
from davsim.isa.davinci.generation import load_chip
from davsim.isa.targets import chip_names

_FOLDS = 3
_WRONG_START = 1.15
"""Each fit starts this far off, so that nothing survives from the fit to all the points."""
_LOOSE = 3.0


@dataclass(frozen=True)
class Score:
    kind: str
    points: int
    scored: int
    """The rest take a whole kernel to reproduce."""
    median_error: float | None
    error_of_nine_in_ten: float | None


def _measured(chip: Chip) -> list[str]:
    return [name for name, parameter in chip.timing.items() if parameter.status == "measured"]


def fit_points(chip: Chip, points: Sequence[Point]) -> dict[str, float]:
    return fit(chip, experiments_of(points, chip.name), dict.fromkeys(_measured(chip), _LOOSE))


def held_out_errors(chip: Chip, points: Sequence[Point]) -> dict[int, float]:
    """By place in `points`. A built-in chip's points are scored on that chip, and the others on `chip`."""
    folds, errors = _folds(points), dict[int, float]()
    own = {point.chip for point in points} & set(chip_names()) - {chip.name}
    for name in (chip.name, *sorted(own)):
        scored_chip = load_chip(name) if name in own else chip
        mine = [i for i, p in enumerate(points) if p.terms and (p.chip if p.chip in own else chip.name) == name]
        for fold in range(_FOLDS):
            if tested := [index for index in mine if folds[index] == fold]:
                rest = [point for point, other in zip(points, folds, strict=True) if other != fold]
                wrong = {key: scored_chip.timing[key].value * _WRONG_START for key in _measured(scored_chip)}
                unfitted = with_values(scored_chip, wrong)
                fitted = with_values(unfitted, fit_points(unfitted, rest))
                found = experiment_of([points[index] for index in tested], name).errors(fitted)
                errors.update(zip(tested, found.tolist(), strict=True))
    return errors


def _folds(points: Sequence[Point]) -> list[int]:
    """Each table's sizes are dealt out in turn. Tables start at different folds, so that every fit sees every size."""
    dealt: dict[tuple[str, ...], int] = {}
    folds = []
    for point in points:
        dealt[point.table] = dealt.get(point.table, len(dealt) - 1) + 1
        folds.append(dealt[point.table] % _FOLDS)
    return folds


def score(chip: Chip, points: Sequence[Point]) -> list[Score]:
    errors, scores = held_out_errors(chip, points), []
    for kind in dict.fromkeys(point.kind for point in points):
        sizes = [abs(error) for index, error in errors.items() if points[index].kind == kind]
        median, high = np.quantile(sizes, [0.5, 0.9]).tolist() if sizes else (None, None)
        scores.append(Score(kind, sum(point.kind == kind for point in points), len(sizes), median, high))
    return scores
