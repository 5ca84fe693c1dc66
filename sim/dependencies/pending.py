"""Finds earlier work that touches the same bytes as new work, one of them writing, with no path between the two.

>>> pending = Pending()
>>> activity = Activity("the launch of add", host_lines, stream, lambda: Footprint.of_launch(recording))
>>> findings = [race.finding(name_bytes, fix) for race in pending.races(launch.work, activity)]
>>> pending.add(launch.work, activity)
>>> pending.forget(work_that_the_host_has_waited_for)
"""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import ATOMIC, READ, WRITE
from davsim.sim.dependencies.footprint import Clash, Footprint, Touch, meets
from davsim.sim.graph import Work
from davsim.traces.findings import ACCESS_WORDS, Finding, Location

Owner = TypeVar("Owner")

_EXTENT = np.dtype([(name, "i8") for name in ("start", "end", "mode", "chain", "number")])


class Activity(Generic[Owner]):
    """What one piece of work does."""

    def __init__(self, label: str, lines: tuple[Location, ...], owner: Owner, measure: Callable[[], Footprint]) -> None:
        """`label` is the subject of a sentence, and `lines` are those that submitted the work. `owner` is whatever the
        caller needs to word a fix, such as a stream. `measure` is called at most once, and only when that is needed."""
        self.label, self.lines, self.owner = label, lines, owner
        self._footprint: Footprint | Callable[[], Footprint] = measure

    @property
    def footprint(self) -> Footprint:
        if not isinstance(self._footprint, Footprint):
            self._footprint = self._footprint()
        return self._footprint


@dataclass(frozen=True)
class Race(Generic[Owner]):
    earlier: Activity[Owner]
    later: Activity[Owner]
    clash: Clash
    """Its own side is the later one."""

    def finding(self, name_bytes: Callable[[int, int], str], fix: str, verb: str = "") -> Finding:
        """`verb` says what the later one does, if that is more than to read or write."""
        clash = self.clash
        does, doing = verb or ACCESS_WORDS[clash.own.mode][1], ACCESS_WORDS[clash.other.mode][2]
        where = name_bytes(clash.start, clash.end)
        message = f"{self.later.label} {does} {where} while {self.earlier.label} may still be {doing} it"
        locations = (*_locations(self.earlier, clash.other), *_locations(self.later, clash.own))
        return Finding("race", "error", message, locations, fix)


def _locations(activity: Activity[Owner], touch: Touch) -> tuple[Location, ...]:
    if not touch.lines:
        return activity.lines
    first, *callers = touch.lines
    return (*activity.lines, replace(first, note=ACCESS_WORDS[touch.mode][0]), *callers)


@dataclass(frozen=True)
class _Entry(Generic[Owner]):
    work: Work
    activity: Activity[Owner]


class Pending(Generic[Owner]):
    """The work that later work might not follow. Add each piece after all that it follows."""

    def __init__(self) -> None:
        self._chains: dict[int, OrderedDict[Hashable, _Entry[Owner]]] = {}
        """The entries of each chain of the graph, oldest first, by what they do."""
        self._by_number: dict[int, _Entry[Owner]] = {}
        self._newest: _Entry[Owner] | None = None
        """Not yet measured, since it is often forgotten before anything else comes. Its key is its number."""
        self._extents = np.zeros(0, _EXTENT)
        self._without_extents: set[int] = set()
        self._dropped_count = 0
        """Of the entries that are gone, and may still have rows in `_extents`."""

    def __len__(self) -> int:
        return len(self._by_number)

    def add(self, work: Work, activity: Activity[Owner]) -> None:
        self._settle_newest()
        self._newest = self._by_number[work.number] = _Entry(work, activity)
        self._chains.setdefault(work.chain, OrderedDict())[work.number] = self._newest
        self._without_extents.add(work.number)

    def forget(self, work: Work) -> None:
        """All work to come follows this one."""
        for number, chain in list(self._chains.items()):
            while chain and work.reaches(next(iter(chain.values())).work):
                self._drop(chain.popitem(last=False)[1])
            if not chain:
                del self._chains[number]

    def races(self, work: Work, activity: Activity[Owner]) -> list[Race[Owner]]:
        """Of an activity that follows all that `work` reaches. A race that the fix of another mends is left out."""
        if all(work.reaches(next(reversed(chain.values())).work) for chain in self._chains.values()):
            return []
        found: dict[Work, Race[Owner]] = {}
        for entry in self._candidates(work, activity.footprint):
            if any(reported.follows(entry.work) for reported in found):
                continue
            if clash := activity.footprint.clash(entry.activity.footprint):
                found[entry.work] = Race(entry.activity, activity, clash)
        return list(found.values())

    def _settle_newest(self) -> None:
        """It takes the place of a like entry on its chain, since whatever races with that one also races with it."""
        if self._newest is None:
            return
        entry, self._newest = self._newest, None
        activity, chain = entry.activity, self._chains[entry.work.chain]
        key = (activity.label, activity.lines, hashlib.sha256(activity.footprint.pieces.tobytes()).digest())
        if key in chain:
            self._drop(chain.pop(key))
        chain[key] = chain.pop(entry.work.number)

    def _drop(self, entry: _Entry[Owner]) -> None:
        del self._by_number[entry.work.number]
        self._without_extents.discard(entry.work.number)
        self._dropped_count += 1
        if entry is self._newest:
            self._newest = None

    def _candidates(self, work: Work, footprint: Footprint) -> list[_Entry[Owner]]:
        """The entries that the work does not follow, and whose extents contend with the footprint's. Newest first."""
        extents = self._updated_extents()
        reach = np.full(extents["chain"].max(initial=0) + 1, -1)
        for chain, number in work.reach.items():
            if chain < len(reach):
                reach[chain] = number
        extents = extents[extents["number"] > reach[extents["chain"]]]
        contends = np.zeros(len(extents), np.bool_)
        for mode in (READ, WRITE, ATOMIC):
            needs_order = (extents["mode"] != mode) | (mode == WRITE)
            contends |= needs_order & meets(extents["start"], extents["end"], footprint.extents(mode))
        numbers = np.unique(extents["number"][contends])[::-1].tolist()
        return [self._by_number[number] for number in numbers if number in self._by_number]

    def _updated_extents(self) -> Array:
        if self._dropped_count > len(self._by_number):
            self._extents = self._extents[np.isin(self._extents["number"], list(self._by_number))]
            self._dropped_count = 0
        fresh = [
            (start, end, mode, entry.work.chain, entry.work.number)
            for entry in map(self._by_number.__getitem__, self._without_extents)
            for mode in (READ, WRITE, ATOMIC)
            for start, end in zip(*entry.activity.footprint.extents(mode), strict=True)
        ]
        if fresh:
            self._extents = np.append(self._extents, np.array(fresh, _EXTENT))
        self._without_extents.clear()
        return self._extents
