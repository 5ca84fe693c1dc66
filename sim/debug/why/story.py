"""The short account of a mismatch: where a wrong element came from, and the lines to look at first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from davsim.base.arrays import Array, lazy_zeros
from davsim.golden.diagnosis import Suspect
from davsim.isa.model.records import GLOBAL_SPACE
from davsim.sim.cores.execution import Execution
from davsim.sim.cores.kept import KeptLaunch
from davsim.sim.debug.why import clues, text
from davsim.sim.debug.why.arrays import Named
from davsim.sim.debug.why.chain import Chain, Walker
from davsim.sim.debug.why.clues import Clue, Weight
from davsim.sim.debug.why.launch import Launch
from davsim.sim.engine.memory import GlobalMemory
from davsim.traces.recording import Recording

_MOST_SUSPECTS = 3
_MOST_UNTYPED_BYTES = 16 << 20


@dataclass(frozen=True)
class Story:
    facts: tuple[str, ...]
    suspects: tuple[Suspect, ...]


def tell(walker: Walker, arrays: Sequence[Named], wrong: Chain, bad: Array, values: Array) -> Story:
    """`bad` and `values` have an item for each element of the chain's array."""
    facts = [f"{wrong.name} {text.origin(wrong, arrays)}"]
    neighbour = _right_neighbour(bad.ravel(), values.ravel(), wrong)
    right = None if neighbour is None else walker.chain(wrong.array, neighbour)
    if right and right.steps:
        facts.append(f"{right.name}, which is right, {text.origin(right, arrays)}")
    else:
        right = None
    launch = walker.launches[-1]
    unread = list(clues.unread_inputs(launch, arrays))
    if unread:
        facts.append(f"never read: {text.listed([name for name, _ in unread])}")
    last_of_blocks = {
        int(launch.block_of(step.position)[0]): step.position for step in reversed(wrong.steps) if step.launch is launch
    }
    found = [
        *clues.overwrites(wrong, right, arrays),
        *(clues.partings(wrong, right) if right else ()),
        *clues.displaced_inputs(wrong, right, arrays),
        *clues.lines_never_run(launch),
        *(clue for _, own in unread for clue in own),
        *clues.unused_results(launch, list(last_of_blocks.values())[:4]),
        *clues.on_the_way(wrong),
    ]
    return Story(tuple(facts), _ranked(found))


def tell_without_a_golden(recording: Recording, coverage: dict[str, dict[int, bool]]) -> Story:
    """From one launch's rows alone, for a program that compares by itself and does not say which element is wrong."""
    accesses, memory = recording.accesses, GlobalMemory()
    touched = accesses["address"][accesses["space"] == GLOBAL_SPACE]
    for region in recording.regions:
        if np.any((touched >= region.address) & (touched < region.address + region.size_bytes)):
            memory.map_at(region.name, region.address, lazy_zeros(region.size_bytes))
    launch = Launch(KeptLaunch(Execution(recording, {}, coverage), memory, tuple(memory)))
    if not len(launch.work):
        return Story((), ())
    as_bytes = [Named(item.name, item.data.ctypes.data, item.data.shape, item.data.dtype) for item in memory]
    unread = list(clues.unread_inputs(launch, [array for array in as_bytes if array.size <= _MOST_UNTYPED_BYTES]))
    found = [
        *clues.unused_results(launch, [len(launch.work) - 1]),
        *clues.lines_never_run(launch),
        *(clue for _, own in unread for clue in own),
    ]
    facts = [f"bytes never read: {text.listed([name for name, _ in unread])}"] if unread else []
    return Story(tuple(facts), _ranked(clue for clue in found if clue.weight >= Weight.ODD))


def _right_neighbour(bad: Array, values: Array, wrong: Chain) -> int | None:
    """A row up if that is right, or else the nearest. Where most are wrong, a zero or a lone one is right by chance."""
    usable = ~bad & (values != 0) if bad.mean() > 0.25 else ~bad
    if bad.mean() > 0.9:
        usable &= np.roll(usable, 1) & np.roll(usable, -1)
    above = wrong.element - wrong.array.shape[-1]
    if above >= 0 and usable[above]:
        return above
    candidates = np.flatnonzero(usable)
    return int(candidates[np.argmin(np.abs(candidates - wrong.element))]) if len(candidates) else None


def _ranked(found: Iterable[Clue]) -> tuple[Suspect, ...]:
    """Each line once, with its weightiest clue. A rare sign is not padded out with mere company."""
    best: dict[tuple[str, int], Clue] = {}
    for clue in sorted(found, key=lambda clue: -clue.weight):
        best.setdefault(clue.line[0], clue)
    chosen = list(best.values())[:_MOST_SUSPECTS]
    if chosen and chosen[0].weight == Weight.RARE:
        chosen = [clue for clue in chosen if clue.weight > Weight.ON_THE_WAY]
    return tuple(map(_suspect, chosen))


def _suspect(clue: Clue) -> Suspect:
    """Of the calls that lead to the line, it keeps those that tell this one from the others."""
    launch, line = clue.launch, clue.line
    alike = {launch.line_of_site(site) for site in np.flatnonzero(np.bincount(launch.sites)).tolist()} - {line}
    depth = next(
        (depth for depth in range(1, len(line)) if all(other[:depth] != line[:depth] for other in alike)), len(line)
    )
    return Suspect(*line[0], launch.recording.source_line(*line[0]).strip(), clue.reason, line[1:depth])
