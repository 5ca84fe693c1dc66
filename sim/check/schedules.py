"""Other legal orders of a recording's rows, in which a race shows as a wrong value."""

from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import jit
from davsim.isa.model.records import Kind
from davsim.sim.check.order.clocks import MAX_PIPES, PASSED, PUBLISHED, Clocks
from davsim.sim.check.races.search import Races, find_races
from davsim.traces.recording import Recording, Timing

_RACING_DELAY = 1 << 36


class _Times(NamedTuple):
    earliest: Array
    delay: Array
    """From when all that a row waits for is done until it takes effect."""
    effect: Array
    drained: Array
    """When a row and all earlier rows of its pipe have taken effect."""
    last_row: Array
    """By core and pipe."""
    block: Array
    block_start: Array
    """By core: the block that it runs, and when the one before was done."""


def timed_order(recording: Recording, timing: Timing) -> Array:
    """Each instruction takes effect when it ends in simulated time."""
    return _order(recording, find_races(recording), timing.end.astype(np.int64), np.zeros(len(timing.end), np.int64))


def adversarial_order(recording: Recording, seed: int) -> Array:
    """Instructions take wildly different times, and one that races mostly lets the other overtake it."""
    races, count = find_races(recording), len(recording.rows)
    # numpy promises the raw stream of a seed for ever, but not what its distributions make of it.
    noise = (np.random.PCG64(seed).random_raw(count) >> np.uint64(1)).astype(np.int64)
    delay = (noise & 0xFFFF) >> (noise >> 16 & 15)
    overtaken = races.conflicts["first"][races.is_error]
    delay[overtaken] += noise[overtaken] >> 20 & _RACING_DELAY - 1
    return _order(recording, races, np.zeros(count, np.int64), delay)


def _order(recording: Recording, races: Races, earliest: Array, delay: Array) -> Array:
    """The executed rows, sorted by when they take effect. Ties keep the recorded order, which is legal."""
    order, count = recording.order, len(recording.rows)
    # A pair that is only warned of stays in order too, so that a kernel which passes does so under every schedule.
    pinned = np.concatenate([races.excused, races.conflicts[~races.is_error]])
    pinned = pinned[np.argsort(pinned["second"], kind="stable")]
    first_pin = np.searchsorted(pinned["second"], np.arange(count + 1))
    cores = len(recording.machine.cores)
    effect, drained = np.zeros((2, count + 1), np.int64)  # The spare entries answer for "no row".
    times = _Times(earliest, delay, effect, drained, np.full((cores, MAX_PIPES), -1), *np.zeros((2, cores), np.int64))
    _settle(races.clocks, order, times, first_pin, np.ascontiguousarray(pinned["first"]))
    return order[np.lexsort((effect[order], recording.rows["launch"][order]))]


@jit
def _settle(clocks: Clocks, order: Array, times: _Times, first_pin: Array, pinned: Array) -> None:
    for i in range(len(order)):
        number = order[i]
        row, clock = clocks.rows[number], clocks.entry[number]
        previous, passed = times.last_row[row.core, row.pipe], clocks.local[clock, PASSED]
        if row.block != times.block[row.core]:
            times.block[row.core] = row.block
            for pipe in range(MAX_PIPES):
                done = times.drained[times.last_row[row.core, pipe]]
                times.block_start[row.core] = max(times.block_start[row.core], done)
        ready = max(times.block_start[row.core], times.effect[passed])
        for pipe in range(MAX_PIPES):
            ready = max(ready, times.drained[clocks.local[clock, pipe]])
        if passed == number:
            for core in range(clocks.remote.shape[1]):
                for slot in range(PUBLISHED + 1):
                    known = clocks.remote[clocks.snapshot[number], core, slot]
                    ready = max(ready, times.drained[known] if slot < MAX_PIPES else times.effect[known])
        for pin in range(first_pin[number], first_pin[number + 1]):
            other = pinned[pin]  # Across cores it may stand for earlier atomic updates of its pipe.
            ready = max(ready, times.effect[other] if clocks.rows[other].core == row.core else times.drained[other])
        if clocks.in_order >> row.pipe & 1 or row.kind == Kind.SIGNAL:
            ready = max(ready, times.drained[previous])
        if row.kind == Kind.WORK:
            ready = max(ready + times.delay[number], times.earliest[number])
        times.effect[number] = ready
        times.drained[number] = max(ready, times.drained[previous])
        times.last_row[row.core, row.pipe] = number
