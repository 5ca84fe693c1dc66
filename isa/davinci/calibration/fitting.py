"""Fits parameters to experiments: damped Gauss-Newton on their logarithms, with a loss that shrugs off outliers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from davsim.base.arrays import Array
from davsim.base.progress import announce
from davsim.isa.davinci.common.chip import Chip
from davsim.isa.davinci.common.parameters import Parameter

_NOISE = 0.01
"""Errors below this count by their square, and larger ones by their size."""
_NUDGE = 0.03
_LONGEST_STEP = 0.7
_MOST_ROUNDS = 25
_FLAT = 0.02
_LEAPS = (-0.7, -0.5, -0.3, 0.5)


@dataclass(frozen=True, eq=False)
class Experiment:
    predict: Callable[[Chip], Array]
    measured: Array
    weights: Array
    scale: Array
    """What each error is a share of."""

    def errors(self, chip: Chip) -> Array:
        return np.asarray((self.predict(chip) - self.measured) / self.scale)


class _Watched(dict[str, Parameter]):
    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        super().__init__(parameters)
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> Parameter:
        self.read.add(name)
        return super().__getitem__(name)


def with_values(chip: Chip, values: Mapping[str, float]) -> Chip:
    changed = {name: chip.timing[name]._replace(value=float(value)) for name, value in values.items()}
    return replace(chip, timing=chip.timing | changed)


def _influences(chip: Chip, experiments: Sequence[Experiment], names: Sequence[str]) -> dict[str, list[int]]:
    """For each parameter that has any, the experiments that doubling or halving it changes."""
    found: dict[str, list[int]] = {}
    for index, experiment in enumerate(experiments):
        announce(f"finding what bears on measurement {index + 1} of {len(experiments)}")
        watched = _Watched(chip.timing)
        before = experiment.predict(replace(chip, timing=watched))
        for name in (name for name in names if name in watched.read):
            trials = (with_values(chip, {name: chip.timing[name].value * factor}) for factor in (2, 0.5))
            if any((experiment.weights * np.abs(experiment.predict(c) / before - 1)).max() > 1e-4 for c in trials):
                found.setdefault(name, []).append(index)
    return found


def fit(
    chip: Chip, experiments: Sequence[Experiment], doubts: Mapping[str, float], *, leaps: bool = False
) -> dict[str, float]:
    """New values for those parameters in `doubts` that the experiments bear on.

    A doubt is how far, as a logarithm, a parameter may move for one point's worth of error. A limit that is not
    reached yet, such as a bandwidth, has no slope to follow; `leaps` first tries large moves of such parameters.
    """
    influences = _influences(chip, experiments, list(doubts))
    names, ends = list(influences), np.cumsum([0, *(len(experiment.measured) for experiment in experiments)])
    first = np.array([chip.timing[name].value for name in names])
    stiffness = np.array([_NOISE / doubts[name] ** 2 for name in names])
    weights = np.concatenate([experiment.weights for experiment in experiments])

    def chip_at(moves: Array) -> Chip:
        return with_values(chip, dict(zip(names, first * np.exp(moves), strict=True)))

    def judge(moves: Array) -> tuple[float, Array]:
        trial = chip_at(moves)
        errors = np.concatenate([experiment.errors(trial) for experiment in experiments])
        return float(weights @ np.hypot(errors, _NOISE) + stiffness @ moves**2 / 2), errors

    def slopes(moves: Array, errors: Array) -> Array:
        table = np.zeros((len(errors), len(names)))
        for column, name in enumerate(names):
            trial = chip_at(moves + _NUDGE * (np.arange(len(names)) == column))
            for index in influences[name]:
                rows = slice(ends[index], ends[index + 1])
                table[rows, column] = (experiments[index].errors(trial) - errors[rows]) / _NUDGE
        return table

    moves = np.zeros(len(names))
    loss, errors = judge(moves)
    for column in np.flatnonzero(np.abs(slopes(moves, errors)).max(axis=0, initial=0) < _FLAT) if leaps else ():
        starts = (moves + leap * (np.arange(len(names)) == column) for leap in _LEAPS)
        best = min(((start, *judge(start)) for start in starts), key=lambda trial: trial[1])
        if best[1] < loss / 2:
            moves, loss, errors = best
    for number in range(_MOST_ROUNDS if names else 0):
        announce(f"fitting {len(names)} parameters, round {number + 1}")
        step = _best_step(slopes(moves, errors), errors, weights, stiffness, moves)
        trials = ((moves + step * share, *judge(moves + step * share)) for share in (1, 0.5, 0.2, 0.05))
        better = next((trial for trial in trials if trial[1] < loss * (1 - 1e-4)), None)
        if better is None:
            break
        moves, loss, errors = better
    return dict(zip(names, (first * np.exp(moves)).tolist(), strict=True))


def _best_step(slopes: Array, errors: Array, weights: Array, stiffness: Array, moves: Array) -> Array:
    """The least loss if the errors were linear in the step, by reweighted least squares."""
    step = np.zeros(len(moves))
    for _ in range(30):
        pull = slopes.T * (weights / np.hypot(errors + slopes @ step, _NOISE))
        step = np.linalg.solve(pull @ slopes + np.diag(stiffness + 0.02), -pull @ errors - stiffness * moves)
    return np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
