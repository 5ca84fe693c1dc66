"""Launching a kernel again, with its inputs moved or its estimates off. Unlike a replay, that redoes scalar code."""

import io
from collections.abc import Sequence
from contextlib import closing, redirect_stdout
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import native
from davsim.base.raw import pointer, reinterpret
from davsim.frontend.program import Program
from davsim.golden.formats import format_of
from davsim.isa.model.instruction import Form, Kernel, Native, Routine
from davsim.isa.model.machine import Machine
from davsim.sim.cores.compiled import CompiledRun
from davsim.sim.cores.execution import Execution
from davsim.sim.engine.code import Adapter
from davsim.sim.engine.hardware import Hardware
from davsim.sim.engine.memory import GlobalMemory
from davsim.sim.limits import Limits
from davsim.sim.options import Options
from davsim.sim.precision.replays import Output

_PIECE_ELEMENTS = 1 << 16


@dataclass(frozen=True, eq=False, kw_only=True)
class Relaunches:
    machine: Machine
    registers: Array
    """What the cores start with."""
    program: Program
    arguments: Sequence[bytes]
    block_dim: int
    limits: Limits
    before: GlobalMemory
    """A snapshot from before the launch, which is never changed."""

    def with_inputs_moved(self, inputs: Sequence[Output], step: float, seed: int) -> GlobalMemory | None:
        """Each element moves up or down by about `step`, relative to it. None if the kernel then stops short."""
        memory, generator = self.before.snapshot(), np.random.default_rng([seed, len(inputs)])
        for allocation in memory:
            if allocation.read_only:  # A snapshot shares those.
                allocation.data = allocation.data.copy()
        for array in inputs:
            _move(array.held_in(memory).reshape(-1), step, generator)
        return memory if self._launch(memory, None) else None

    def with_estimates_off(self, direction: int) -> GlobalMemory:
        """By the hardware's worst error: up for 1, down for -1, and either way for 0."""
        memory = self.before.snapshot()
        self._launch(memory, partial(_estimating, direction))
        return memory

    def _launch(self, memory: GlobalMemory, adapt: Adapter | None) -> bool:
        hardware = Hardware(self.machine, memory)
        hardware.registers[:] = self.registers
        program, options = self.program.with_auto_sync(False), Options(check=False, limits=self.limits)
        run = CompiledRun(hardware, program, self.arguments, self.block_dim, options, adapt)
        with redirect_stdout(io.StringIO()), closing(run):
            ended = run.advance(pausing=False)
        return isinstance(ended, Execution) and ended.recording.launches[-1].complete


def uses_estimates(program: Program) -> bool:
    return any(form.instruction.estimate_error for part in program.parts.values() for form in part.forms)


def can_move(values: Array) -> bool:
    """Floats that are all small whole numbers are a mask, indices or counts, which no rounding has touched."""
    format, flat = format_of(values.dtype), values.reshape(-1)
    if not format.is_float or format.bits <= 8:
        return False
    with np.errstate(all="ignore"):
        for start in range(0, len(flat), _PIECE_ELEMENTS):
            sizes = np.abs(flat[start : start + _PIECE_ELEMENTS]).astype(np.float64)
            if np.any((sizes != np.rint(sizes)) | (sizes > 2 << format.fraction_bits)):
                return True
    return False


def _move(values: Array, step: float, generator: np.random.Generator) -> None:
    values = values.view(values.real.dtype)
    largest, wide = format_of(values.dtype).largest, np.float64 if values.itemsize == 8 else np.float32
    with np.errstate(all="ignore"):
        for start in range(0, len(values), _PIECE_ELEMENTS):
            piece = values[start : start + _PIECE_ELEMENTS].astype(wide)
            # From 0.9 to 1.3 steps: even enough that one term never counts for much more than itself, and uneven
            # enough that two equal terms never cancel.
            spread = 0.8 * (generator.random(len(piece), np.float32) - 0.5)
            moved = piece + piece * (step * (spread + np.copysign(0.9, spread)))
            values[start : start + _PIECE_ELEMENTS] = np.where(np.abs(moved) <= largest, moved, piece)


def _estimating(direction: int, form: Form, _mode: int, routine: Routine) -> Routine:
    bound, arithmetic = form.instruction.estimate_error, routine.arithmetic
    if not bound or arithmetic is None:
        return routine
    return replace(routine, arithmetic=replace(arithmetic, kernel=_off_by(arithmetic.kernel, bound, direction)))


@cache
def _off_by(kernel: Kernel, bound: float, direction: int) -> Kernel:
    @cache
    def build(lane: Any) -> Native:
        exact = kernel(lane)

        @native
        def compute(step: int, out: int, a: int, b: int, c: int, count: int) -> int:
            exact(step, out, a, b, c, count)
            results = pointer(out, lane)
            for i in range(count):
                # As on hardware, equal inputs give equal results.
                scrambled = reinterpret(np.float64(results[i]), np.float64, np.int64) * 6364136223846793005
                results[i] *= 1 + bound * (direction or (1 if scrambled < 0 else -1))
            return 0

        return compute

    return build
