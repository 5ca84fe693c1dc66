"""Replays a chain's launches to read the values of its steps, and gives their bytes a type."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import GLOBAL_SPACE, WRITE
from davsim.sim.debug.why.arrays import Named
from davsim.sim.debug.why.chain import Chain, Source, Step
from davsim.sim.debug.why.launch import bytes_in
from davsim.sim.debug.why.probe import host_array
from davsim.sim.debug.why.touches import addresses_of, first_memory
from davsim.sim.engine.replay import Replay, replaying
from davsim.sim.engine.state import VALUES


def read_values(chain: Chain, arrays: Sequence[Named]) -> None:
    """Sets `values` in every step and source."""
    for launch, steps in groupby(reversed(chain.steps), key=lambda step: step.launch):
        with replaying(launch.recording, launch.forms, launch.kept.before.snapshot()) as replay:
            done = 0
            for step in steps:
                replay.run(launch.work[done : step.position])
                replay.enter(int(launch.work[step.position]))
                for source in step.sources:
                    source.values = _typed(_read(replay, step, source.keys), _type_read(step, source, arrays))
                done = step.position + 1
                replay.run(launch.work[step.position : done])
                if len(step.made):
                    step.values = _typed(_read(replay, step, first_memory(step.made)), _type_made(step, arrays))


def _read(replay: Replay, step: Step, keys: Array) -> Array:
    space, addresses = addresses_of(keys)
    if space == GLOBAL_SPACE:
        return bytes_in(replay.engine.hardware.memory, addresses)
    start = replay.engine.host_address(VALUES, int(step.launch.row(step.position)["core"]), space, 0)
    return np.asarray(host_array(start, int(addresses[-1]) + 1, np.uint8)[addresses])


def _typed(data: Array, dtype: np.dtype[Any] | None) -> Array:
    return data.view(dtype) if dtype is not None and len(data) % dtype.itemsize == 0 else data


def _type_read(step: Step, source: Source, arrays: Sequence[Named]) -> np.dtype[Any] | None:
    """A copy's own types say little, so it takes that of what it copies."""
    declared = _declared(step, source.operand)
    if step.computes and declared is not None:
        return declared
    made = [maker.values.dtype for maker in source.makers if maker.values is not None]
    return [*_of_arrays(step, source.keys, arrays), *made, declared][0]


def _type_made(step: Step, arrays: Sequence[Named]) -> np.dtype[Any] | None:
    launch = step.launch
    if arithmetic := launch.arithmetic(step.position):
        return arithmetic.store.storage
    sources = [*(source for load in step.loads for source in load.sources), *step.sources]
    copied = [source.values.dtype for source in sources if source.values is not None]
    operand = launch.form(step.position).op.operands[launch.accesses(step.position, WRITE)["operand"][0]]
    return [*_of_arrays(step, step.made, arrays), *copied[-1:], _declared(step, operand.name)][0]


def _declared(step: Step, operand: str) -> np.dtype[Any] | None:
    dtype = step.launch.form(step.position).types.get(operand)
    return dtype.storage if dtype and dtype.kind != "v" else None


def _of_arrays(step: Step, keys: Array, arrays: Sequence[Named]) -> list[np.dtype[Any]]:
    first = step.launch.to_host(keys[:1])
    return [array.dtype for array in arrays if array.holds(first)[0]]
