"""Holds stored traces against the profiler's measurements of the same launches, and refits a chip to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import FileError
from davsim.base.files import PathLike
from davsim.isa.davinci.calibration.fitting import Experiment, fit
from davsim.isa.davinci.calibration.profiles import PIPE_COLUMNS, TASK, read_profile
from davsim.isa.davinci.common.chip import Chip
from davsim.isa.davinci.common.parameters import is_count
from davsim.isa.davinci.generation import machine_of
from davsim.sim.timing import estimate
from davsim.sim.timing.retiming import moved_to
from davsim.traces.recording import Recording
from davsim.traces.stored import hdf5
from davsim.traces.usage import busy_and_stalled

_DOUBTS = {"measured": 0.15, "derived": 0.3, "guessed": 0.6}
"""How freely a parameter moves, by its status. What the vendor specifies and what the user gave stay as they are."""
_PIPE_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class Profiled:
    """A recorded launch, and its times on silicon."""

    name: str
    recording: Recording
    l2: str
    times_us: dict[str, float]
    """By the profiler's column."""

    def predict(self, chip: Chip) -> Array:
        recording = replace(self.recording, machine=machine_of(chip))
        recording.timing = estimate(recording, l2=self.l2, engine="replay")
        cycles: dict[str, float] = {TASK: recording.timing.cycles}
        if self.times_us.keys() - {TASK}:
            rows, cores = recording.rows, recording.machine.cores
            busy, _ = busy_and_stalled(recording)
            ran = np.bincount(rows["core"], minlength=len(cores)) > 0
            for column, (kind, pipe) in PIPE_COLUMNS.items():
                chosen = ran & [core.kind == recording.machine.target.layout_name(kind) for core in cores]
                cycles[column] = float(busy[chosen, pipe].sum() / max(chosen.sum(), 1))
        return np.array([cycles[column] / chip.clock_mhz for column in self.times_us])

    def experiment(self) -> Experiment:
        """A pipe's error counts as a share of the whole kernel's time."""
        measured = np.array(list(self.times_us.values()))
        weights = np.array([1 if column == TASK else _PIPE_WEIGHT for column in self.times_us])
        return Experiment(self.predict, measured, weights, np.full(len(measured), measured.max()))


def load_profiled(trace: PathLike, profile: PathLike, chip: Chip, l2: str) -> Profiled:
    recording = hdf5.load(trace)
    if len(recording.launches) != 1 or not recording.launches[0].complete:
        raise FileError(f"{trace}: a trace to calibrate with must hold one launch that finished")
    launch = recording.launches[0]
    times_us = read_profile(profile, launch.kernel, launch.block_dim)
    return Profiled(str(trace), moved_to(recording, machine_of(chip)), l2, times_us)


def fit_profiled(chip: Chip, kernels: Sequence[Profiled]) -> dict[str, float]:
    doubts = {name: _DOUBTS[p.status] for name, p in chip.timing.items() if p.status in _DOUBTS and not is_count(name)}
    return fit(chip, [kernel.experiment() for kernel in kernels], doubts, leaps=True)
