"""Where the buffers lie in each local memory, for the first block of each kernel on each kind of core."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import accesses_of, ends
from davsim.traces.findings import Location
from davsim.traces.recording import Recording
from davsim.traces.report.model import Report

_MOST_BLOCKS = 8
_MOST_STRETCHES = 64


@dataclass(frozen=True)
class Stretch:
    name: str
    """Empty for bytes that instructions touch and the source has no name for."""
    dtype: str
    start: int
    end: int
    place: Location | None
    """Where it is declared, or else first touched."""
    is_allocation: bool = False


@dataclass(frozen=True)
class MemoryMap:
    memory: str
    owner: str
    capacity_bytes: int
    extent_bytes: int
    """The end of the highest stretch."""
    stretches: list[Stretch]
    left_out: int


def lay_out(report: Report, recording: Recording) -> tuple[list[MemoryMap], int]:
    """Also returns how many blocks are left out."""
    rows = _first_rows(recording)
    maps = [found for row in rows[:_MOST_BLOCKS] for found in _maps_at(report, recording, row)]
    return maps, len(rows[_MOST_BLOCKS:])


def _first_rows(recording: Recording) -> list[int]:
    """One for each kernel and kind of core that runs it."""
    rows, firsts = recording.rows, dict[tuple[str, str], int]()
    for row in np.unique(rows["launch"].astype(np.int64) << 16 | rows["core"], return_index=True)[1].tolist():
        kernel, core = recording.launches[rows["launch"][row]].kernel, recording.machine.cores[rows["core"][row]]
        firsts.setdefault((kernel, core.kind), row)
    return list(firsts.values())


def _maps_at(report: Report, recording: Recording, row: int) -> Iterator[MemoryMap]:
    """Of the row's block on its core."""
    rows, machine = recording.rows, recording.machine
    launch, core, block = rows[["launch", "core", "block"]][row].tolist()
    is_own = (rows["launch"] == launch) & (rows["core"] == core) & (rows["block"] == block)
    indices, owners = accesses_of(recording, np.flatnonzero(is_own & recording.executed()))
    accesses = recording.accesses[indices]
    owner = f"{machine.cores[core]}, block {block} of {recording.launches[launch].kernel}"
    used = {use.memory for use in report.buffers}
    for space, memory in enumerate(machine.memories):
        if memory.name not in used:
            continue
        named = [
            Stretch(item.name, item.dtype, item.address, item.end, Location(item.file, item.line), item.is_allocation)
            for item in recording.buffers_at(row)
            if item.space == space and item.size_bytes > 0
        ]
        here = accesses["space"] == space
        touchers = _first_touchers(recording, accesses[here], owners[here], memory.size_bytes)
        for stretch in named:
            touchers[stretch.start : stretch.end] = -1
        stretches = sorted([*named, *_unnamed(recording, touchers)], key=lambda stretch: stretch.start)
        if len(stretches) > _MOST_STRETCHES:
            stretches = _joined(stretches)
        if stretches:
            extent, shown = max(stretch.end for stretch in stretches), _largest(stretches)
            yield MemoryMap(memory.name, owner, memory.size_bytes, extent, shown, len(stretches) - len(shown))


def _joined(stretches: list[Stretch]) -> list[Stretch]:
    """A pointer that walks through a memory has a stretch at each step. Those that meet become one."""
    joined: list[Stretch] = []
    latest: dict[object, int] = {}
    for stretch in stretches:
        index = latest.get((stretch.name, stretch.place), -1)
        if index >= 0 and stretch.start <= joined[index].end:
            joined[index] = replace(joined[index], end=max(joined[index].end, stretch.end))
        else:
            latest[stretch.name, stretch.place] = len(joined)
            joined.append(stretch)
    return joined


def _largest(stretches: list[Stretch]) -> list[Stretch]:
    by_size = sorted(range(len(stretches)), key=lambda index: stretches[index].start - stretches[index].end)
    return [stretches[index] for index in sorted(by_size[:_MOST_STRETCHES])]


def _first_touchers(recording: Recording, accesses: Array, owners: Array, size_bytes: int) -> Array:
    """For each byte, a site on the line of the first access that spans it, or -1."""
    by_line: dict[object, int] = {}
    sites = [by_line.setdefault(site.user_frames, number) for number, site in enumerate(recording.sites)]
    starts, stops = (np.clip(edge, 0, size_bytes) for edge in (accesses["address"], ends(accesses)))
    distinct = np.unique(starts * (size_bytes + 1) + stops, return_index=True)[1]
    touchers = np.full(size_bytes, -1, np.int32)
    for index in np.sort(distinct)[::-1].tolist():
        touchers[starts[index] : stops[index]] = sites[recording.rows["site"][owners[index]]]
    return touchers


def _unnamed(recording: Recording, touchers: Array) -> Iterator[Stretch]:
    edges = np.flatnonzero(np.diff(touchers, prepend=-1, append=-1)).tolist()
    for start, end in pairwise(edges):
        if touchers[start] >= 0:
            yield Stretch("", "", start, end, next(iter(recording.locate_site(int(touchers[start]))), None))
