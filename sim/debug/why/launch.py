"""One kept launch, with the questions that a chain asks of its recording."""

from functools import cached_property
from pathlib import Path

import numpy as np

from davsim.base.arrays import Array
from davsim.golden.diagnosis import shortened
from davsim.isa.model.instruction import Arithmetic, Form
from davsim.isa.model.records import GLOBAL_SPACE, WRITE
from davsim.sim.cores.kept import KeptLaunch
from davsim.sim.debug.why import touches
from davsim.sim.engine.memory import GlobalMemory
from davsim.sim.engine.replay import replay
from davsim.sim.precision.replays import Replays

SourceLine = tuple[tuple[str, int], ...]
"""A file and a line of the user's, and then those of the calls that lead there."""


class Launch:
    """A position is an index into `work`, the rows that touch memory in the order in which they ran."""

    def __init__(self, kept: KeptLaunch) -> None:
        self.kept, self.recording, self.forms = kept, kept.execution.recording, kept.execution.forms
        self.replays = Replays(self.recording, self.forms, kept.before)
        self._blocks: dict[tuple[int, int], Array] = {}

    @property
    def work(self) -> Array:
        return self.replays.work

    def row(self, position: int) -> Array:
        return self.recording.rows[self.work[position]]  # type: ignore[no-any-return]

    def accesses(self, position: int, modes: int) -> Array:
        footprint = self.recording.footprint(int(self.work[position]))
        return np.asarray(footprint[footprint["mode"] & modes != 0])

    def form(self, position: int) -> Form:
        return self.forms[self.recording.ops[self.row(position)["op"]]]

    def arithmetic(self, position: int) -> Arithmetic | None:
        form = self.form(position)
        routine = form.instruction.routine
        return routine(form.types, int(self.row(position)["mode"])).arithmetic if routine else None

    def last_touch(self, keys: Array, modes: int, before: int, floor: int = -1) -> int:
        """The last position between `floor` and `before`, or -1."""
        recording = self.recording
        return touches.next_touch(keys, modes, before - 1, floor, -1, self.work, recording.rows, recording.accesses)

    def first_touch(self, keys: Array, modes: int, after: int) -> int:
        recording = self.recording
        return touches.next_touch(
            keys, modes, after + 1, len(self.work), 1, self.work, recording.rows, recording.accesses
        )

    def touched(self, position: int, modes: int, keys: Array) -> Array:
        """A flag for each key."""
        return touches.inside(self.row(position), self.accesses(position, modes), keys)

    @cached_property
    def _owners(self) -> Array:
        rows = self.recording.rows
        return np.asarray(rows["block"][self.work].astype(np.int64) << 16 | rows["core"][self.work])

    @cached_property
    def sites(self) -> Array:
        """By position."""
        return np.asarray(self.recording.rows["site"][self.work])

    def block_of(self, position: int) -> Array:
        """All positions of the same core in the same block."""
        row = self.row(position)
        core, block = int(row["core"]), int(row["block"])
        if (core, block) not in self._blocks:
            self._blocks[core, block] = np.flatnonzero(self._owners == block << 16 | core)
        return self._blocks[core, block]

    def line_of_site(self, site: int) -> SourceLine:
        return tuple((frame.file, frame.line) for frame in self.recording.sites[site].user_frames)

    def line(self, position: int) -> SourceLine:
        return self.line_of_site(int(self.sites[position]))

    def instruction(self, position: int) -> str:
        return self.recording.sites[int(self.sites[position])].name(self.form(position).instruction.name)

    def quote(self, line: SourceLine, *, calls: bool = True) -> str:
        called = "".join(f"   called from {place(line[depth:])}" for depth in range(1, len(line))) if calls else ""
        return f"{place(line)}   {shortened(self.recording.source_line(*line[0]))}{called}"

    def when(self, position: int) -> str:
        """Its core and block, and which of that block's executions of the instruction it is."""
        row, block = self.row(position), self.block_of(position)
        alike = block[self.sites[block] == row["site"]]
        hit = f", hit {np.searchsorted(alike, position) + 1:,} of {len(alike):,}" if len(alike) > 1 else ""
        return f"{self.recording.machine.cores[row['core']]} (block {row['block']}){hit}"

    # Global memory

    @cached_property
    def _extents(self) -> tuple[Array, Array, Array]:
        """Of each allocation: its address, its size, and where the host holds it."""
        facts = [(item.address, len(item.data), item.data.ctypes.data) for item in self.kept.allocations]
        addresses, sizes, hosts = np.array(facts, np.int64).reshape(-1, 3).T
        return addresses, sizes, hosts

    @cached_property
    def _written(self) -> Array:
        accesses, addresses = self.recording.accesses, self._extents[0]
        stores = accesses["address"][(accesses["space"] == GLOBAL_SPACE) & (accesses["mode"] & WRITE != 0)]
        return np.unique(np.searchsorted(addresses, stores, side="right") - 1)

    def may_write(self, keys: Array) -> Array:
        """False for the bytes of arrays that it never stores to."""
        owners = np.searchsorted(self._extents[0], keys, side="right") - 1
        return np.asarray((keys >= touches.LOCAL) | np.isin(owners, self._written))

    def to_host(self, keys: Array) -> Array:
        """-1 for a byte that is in no array."""
        addresses, sizes, hosts = self._extents
        return _translated(keys, addresses, sizes, hosts)

    def from_host(self, host_addresses: Array) -> Array:
        addresses, sizes, hosts = self._extents
        return _translated(host_addresses, hosts, sizes, addresses)

    @cached_property
    def after(self) -> GlobalMemory:
        """As the launch left it, whatever the host has done since."""
        memory = self.kept.before.snapshot()
        replay(self.recording, self.forms, memory, strict=False)
        return memory


def _translated(addresses: Array, starts: Array, sizes: Array, new_starts: Array) -> Array:
    if not len(starts):
        return np.full(len(addresses), -1)
    order = np.lexsort((sizes, starts))
    owners = order[np.searchsorted(starts[order], addresses, side="right") - 1]
    offsets = addresses - starts[owners]
    return np.where((offsets >= 0) & (offsets < sizes[owners]), new_starts[owners] + offsets, -1)


def bytes_in(memory: GlobalMemory, addresses: Array) -> Array:
    """Zero for a byte that is in no array."""
    found = np.zeros(len(addresses), np.uint8)
    for allocation in memory:
        offsets = addresses - allocation.address
        held = (offsets >= 0) & (offsets < len(allocation.data))
        found[held] = allocation.data[offsets[held]]
    return found


def place(line: SourceLine) -> str:
    return f"{Path(line[0][0]).name}:{line[0][1]}"
