"""Global memory, which maps the caller's arrays, and the cores' local memories."""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter

import numpy as np

from davsim.base.arrays import Array, dense_zeros, lazy_zeros
from davsim.base.errors import ArgumentError
from davsim.base.jit import from_python
from davsim.isa.model.calls import GLOBAL_END, GLOBAL_START
from davsim.isa.model.machine import Machine
from davsim.sim.engine import definedness
from davsim.sim.engine.definedness import DEFINED, MIXED, UNWRITTEN
from davsim.sim.engine.state import DEFINEDNESS, EXTRA, GRANULE_BYTES, MARGIN_BYTES, MAX_SPACES, PLANES, REGION, VALUES
from davsim.traces.recording import Region

_SPACING_BYTES = 1 << 28
"""Arrays start on multiples of this and at least this far apart, so that an overrun names the array it left."""
_COPIED_BYTES = 64 << 10
"""With values off, the kernel gets a copy of arrays up to this size, and larger ones are left alone."""


@dataclass(eq=False)
class Allocation:
    name: str
    address: int
    data: Array
    """Its bytes, which kernels change in place."""
    role: str = "array"
    read_only: bool = False
    written: bool = False
    padding_bytes: int = 0
    """What its allocator is known to leave unused after it."""
    _whole_label: int | None = DEFINED
    """That of all its bytes, until they need a plane. Most of a host's temporary arrays never do."""
    _extra: dict[int, Array] = field(default_factory=dict, repr=False)

    @property
    def region(self) -> Region:
        return Region(self.name, self.address, len(self.data), self.role)

    @property
    def lead_bytes(self) -> int:
        """From the start of its first granule to its first byte."""
        return self.address % GRANULE_BYTES

    @cached_property
    def _padded(self) -> Array:
        return lazy_zeros(len(self.data) + 2 * MARGIN_BYTES)

    @cached_property
    def _definedness(self) -> tuple[Array, Array]:
        """The plane and its summary, with margins, which are unwritten."""
        whole, rest = divmod(MARGIN_BYTES + self.lead_bytes + len(self.data), GRANULE_BYTES)
        summary = dense_zeros(whole + MARGIN_BYTES // GRANULE_BYTES + 1, np.uint8)
        plane = lazy_zeros(len(summary) * GRANULE_BYTES).reshape(-1, GRANULE_BYTES)
        summary[: MARGIN_BYTES // GRANULE_BYTES] = summary[whole:] = UNWRITTEN
        if self._whole_label == UNWRITTEN:
            summary[:] = UNWRITTEN
        else:
            summary[whole], plane[whole, rest:] = MIXED, UNWRITTEN
        self._whole_label = None
        return plane, summary

    def _definedness_addresses(self) -> tuple[int, int]:
        plane, summary = self._definedness
        return plane.ctypes.data + MARGIN_BYTES, summary.ctypes.data + MARGIN_BYTES // GRANULE_BYTES

    def mark_poison_unwritten(self) -> None:
        from_python(definedness.find_poison)(self.data.ctypes.data, *self._definedness_addresses(), len(self.data))

    def mark(self, start: int, end: int, *, defined: bool) -> None:
        """For bytes that the host allocates or fills."""
        label = DEFINED if defined else UNWRITTEN
        if self._whole_label is not None and (label == self._whole_label or end - start == len(self.data)):
            self._whole_label = label
        else:
            from_python(definedness.mark_range)(*self._definedness_addresses(), start, end, label)

    def undefined(self) -> tuple[Array, Array]:
        """The granules that hold undefined bytes, and a row of labels (see `definedness`) for each."""
        plane, summary = (part[MARGIN_BYTES // GRANULE_BYTES :] for part in self._definedness)
        end = self.lead_bytes + len(self.data)
        inside = summary[: -(-end // GRANULE_BYTES)]
        granules = np.flatnonzero(inside) if inside.max(initial=0) else np.empty(0, np.int64)
        labels = np.where(summary[granules, None] == MIXED, plane[granules], np.uint8(UNWRITTEN))
        if len(granules):
            labels[-1, end - granules[-1] * GRANULE_BYTES :] = DEFINED
        keep = labels.any(axis=1)
        return granules[keep], labels[keep]

    def is_defined(self, start: int, end: int) -> bool:
        """Whether all of these bytes are. It is quick however many they are."""
        if self._whole_label is not None:
            return self._whole_label == DEFINED or start == end
        first, last = self._granules(start, end)
        if not self._definedness[1][first:last].any():
            return True
        head, tail = (start, min(start + GRANULE_BYTES, end)), (max(end - GRANULE_BYTES, start), end)
        between = self._definedness[1][first + 1 : last - 1]
        return not (between.any() or self.labels(*head).any() or self.labels(*tail).any())

    def labels(self, start: int, end: int) -> Array:
        """A copy of the label (see `definedness`) of each of these bytes."""
        plane, summary = self._definedness
        first, last = self._granules(start, end)
        states = summary[first:last, None]
        labels = np.where(states == MIXED, plane[first:last], states).ravel()
        return labels[(self.lead_bytes + start) % GRANULE_BYTES :][: end - start]

    def set_labels(self, start: int, labels: Array) -> None:
        plane, summary = self._definedness
        first, last = self._granules(start, start + len(labels))
        grid = np.where(summary[first:last, None] == MIXED, plane[first:last], summary[first:last, None])
        grid.ravel()[(self.lead_bytes + start) % GRANULE_BYTES :][: len(labels)] = labels
        is_uniform = (grid == grid[:, :1]).all(axis=1) & (grid[:, 0] <= UNWRITTEN)
        summary[first:last] = np.where(is_uniform, grid[:, 0], MIXED)
        plane[first:last][~is_uniform] = grid[~is_uniform]

    def _granules(self, start: int, end: int) -> tuple[int, int]:
        """The rows of the plane that hold these bytes."""
        before = MARGIN_BYTES + self.lead_bytes
        return (before + start) // GRANULE_BYTES, -(-(before + end) // GRANULE_BYTES)

    def computed_from_undefined(self) -> tuple[Array, Array]:
        """The offset and the label of each byte that was written, with undefined bits."""
        plane, summary = self._definedness
        mixed = np.flatnonzero(summary == MIXED)
        rows, columns = np.nonzero(plane[mixed] > UNWRITTEN)
        offsets = mixed[rows] * GRANULE_BYTES + columns - MARGIN_BYTES - self.lead_bytes
        inside = (offsets >= 0) & (offsets < len(self.data))
        return offsets[inside], plane[mixed[rows], columns][inside]

    def forget_origins(self) -> None:
        """Labels name rows of one launch."""
        plane, summary = self._definedness
        mixed = np.flatnonzero(summary == MIXED)
        plane[mixed] = np.where(plane[mixed] > UNWRITTEN, np.uint8(definedness.LABELS - 1), plane[mixed])

    def extra_plane(self, scale: int) -> Array:
        """The extra plane of its bytes, `scale` to each."""
        if scale not in self._extra:
            self._extra[scale] = lazy_zeros(scale * (len(self.data) + 2 * MARGIN_BYTES))
        return self._extra[scale][scale * MARGIN_BYTES :][: scale * len(self.data) + 1]


_address_of = attrgetter("address")


class GlobalMemory:
    def __init__(self) -> None:
        self.allocations: list[Allocation] = []
        """In order of address."""
        self._next = GLOBAL_START
        self._copies: list[Array] = []

    def __iter__(self) -> Iterator[Allocation]:
        return iter(self.allocations)

    def map(self, name: str, data: Array, role: str = "array", *, read_only: bool = False) -> Allocation:
        """`data` is contiguous uint8. An address is used again only after all the others have been."""
        room_bytes = (len(data) // _SPACING_BYTES + 2) * _SPACING_BYTES
        address = self._free_address(self._next, room_bytes) or self._free_address(GLOBAL_START, room_bytes)
        if address is None:
            raise ArgumentError(f"{name}: no addresses are left in global memory")
        self._next = address + room_bytes
        allocation = self.map_at(name, address, data, read_only=read_only)
        allocation.role = role
        return allocation

    def _free_address(self, address: int, room_bytes: int) -> int | None:
        """The first from `address` on."""
        first = bisect.bisect(self.allocations, address, key=_address_of)
        for index in range(max(first - 1, 0), len(self.allocations)):
            other = self.allocations[index]
            if other.address >= address + room_bytes:
                break
            address = max(address, ((other.address + len(other.data)) // _SPACING_BYTES + 2) * _SPACING_BYTES)
        return address if address + room_bytes <= GLOBAL_END else None

    def unmap(self, allocation: Allocation) -> None:
        del self.allocations[bisect.bisect_left(self.allocations, allocation.address, key=_address_of)]

    def map_at(self, name: str, address: int, data: Array, *, read_only: bool = False) -> Allocation:
        """For a machine whose programs hold their own addresses. It must not overlap another array."""
        allocation = Allocation(name, address, data, read_only=read_only)
        bisect.insort(self.allocations, allocation, key=_address_of)
        return allocation

    def snapshot(self) -> "GlobalMemory":
        """The same values at the same addresses, in arrays of its own."""
        copy = GlobalMemory()
        copy.allocations = [
            Allocation(a.name, a.address, a.data if a.read_only else a.data.copy(), a.role, a.read_only) for a in self
        ]
        copy._next = self._next
        return copy

    def table(self, *, computes: bool, tracks: bool, extra_scale: int) -> Array:
        """The engine's view. Valid until the next call."""
        table, self._copies = np.zeros(len(self.allocations), REGION), []
        for entry, allocation in zip(table, self.allocations, strict=True):
            data, shielded = allocation.data, not computes and len(allocation.data) > _COPIED_BYTES
            if not computes and not shielded:
                self._copies.append(data := data.copy())
            entry["address"], entry["size_bytes"], entry["shielded"] = allocation.address, len(data), shielded
            entry["plane0"], entry["padded"] = data.ctypes.data, allocation._padded.ctypes.data + MARGIN_BYTES
            entry["read_only"], entry["padding_bytes"] = allocation.read_only, allocation.padding_bytes
            if tracks:
                entry["plane1"], entry["summary"] = allocation._definedness_addresses()
                entry["plane1"] += allocation.lead_bytes
            if extra_scale:
                entry["plane2"] = allocation.extra_plane(extra_scale).ctypes.data
        return table

    def unshield(self, table: Array, address: int) -> None:
        for entry in table:
            if entry["shielded"] and 0 <= address - entry["address"] < entry["size_bytes"]:
                self._copies.append(lazy_zeros(int(entry["size_bytes"])))
                entry["plane0"], entry["shielded"] = self._copies[-1].ctypes.data, False


class LocalMemory:
    """One core's buffers. Nothing in them outlives a block, so a few sets, warm in the host's cache, do for all."""

    _spare: dict[tuple[tuple[int, ...], int], list["LocalMemory"]] = {}  # noqa: RUF012

    def __init__(self, capacities: tuple[int, ...], extra_scale: int) -> None:
        self._key = capacities, extra_scale
        self._offsets = offsets = np.cumsum([0, *(-(-size // 256) * 256 for size in capacities)])
        self._values, self._labels, self._extra = (lazy_zeros(offsets[-1] * scale) for scale in (1, 1, extra_scale))
        self._summary = np.empty(offsets[-1] // GRANULE_BYTES, np.uint8)
        self._capacities = np.array(capacities, np.int64)
        self._summaries = self._summary.ctypes.data + offsets // GRANULE_BYTES
        self._origins = np.zeros((PLANES, MAX_SPACES), np.int64)
        for plane, storage, scale in (
            (VALUES, self._values, 1),
            (DEFINEDNESS, self._labels, 1),
            (EXTRA, self._extra, extra_scale),
        ):
            self._origins[plane, : len(offsets)] = storage.ctypes.data + offsets * scale
        self.tables = (self._capacities.ctypes.data, self._origins.ctypes.data, self._summaries.ctypes.data)
        """The addresses for a CORE's `capacities`, `origins` and `summaries`."""

    @classmethod
    def acquire(cls, machine: Machine, core_kind: str, extra_scale: int = 0) -> "LocalMemory":
        """All zeros, so that every run gives the same bits, and all unwritten."""
        capacities = machine.capacities[core_kind]
        if spare := cls._spare.get((capacities, extra_scale)):
            memory = spare.pop()
            memory._values[:] = memory._extra[:] = 0
        else:
            memory = cls(capacities, extra_scale)
        memory._summary[:] = UNWRITTEN
        return memory

    def release(self) -> None:
        self._spare.setdefault(self._key, []).append(self)

    def read(self, space: int, start: int, end: int) -> tuple[Array, Array]:
        """The values and the labels of these bytes, up to the end of the memory."""
        at = self._offsets[space] + np.arange(start, min(end, self._capacities[space]))
        states = self._summary[at // GRANULE_BYTES]
        return self._values[at], np.where(states == MIXED, self._labels[at], states)

    def contents(self) -> memoryview:
        return self._values.data
