"""The bytes of global memory that a piece of work touches, and the first that two pieces contend for."""

from collections.abc import Mapping
from itertools import permutations
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import accesses_of, ends, spread
from davsim.isa.model.records import ATOMIC, CACHED, GLOBAL_SPACE, READ, WRITE
from davsim.traces.findings import Location
from davsim.traces.recording import Recording

_SHAPE = ("address", "size", "stride", "count", "outer_stride", "outer_count")
PIECE = np.dtype([(name, "i8") for name in (*_SHAPE, "mode", "place")])
"""Bytes as in ACCESS. The mode is one of READ, WRITE and ATOMIC, and the place is a key of `Footprint.lines`."""

_CONTENDING = (*permutations((READ, WRITE, ATOMIC), 2), (WRITE, WRITE))
_EXTENT_GAP_BYTES = 1 << 16


class Rows(NamedTuple):
    """Rows of bytes, which start `pitch_bytes` apart."""

    address: int
    width_bytes: int
    pitch_bytes: int = 0
    height: int = 1

    @property
    def extent_bytes(self) -> int:
        """From its first byte to its last."""
        return (self.height - 1) * self.pitch_bytes + self.width_bytes if self.height and self.width_bytes else 0

    def starts(self) -> list[int]:
        return [self.address + row * self.pitch_bytes for row in range(self.height)]


class Touch(NamedTuple):
    """One side's part in a clash."""

    mode: int
    lines: tuple[Location, ...]
    """The kernel's line and those that called it. A copy has none."""


class Clash(NamedTuple):
    """The first run of bytes that both touch in ways that need an order."""

    start: int
    end: int
    own: Touch
    other: Touch


def pieces_of(recording: Recording, rows: Array) -> tuple[Array, Array, Array]:
    """What these rows touch, with no place yet. Beside each piece, its row and whether it goes through a data cache."""
    indices, owners = accesses_of(recording, rows)
    space, mode, size = (recording.accesses[name][indices] for name in ("space", "mode", "size"))
    chosen = (space == GLOBAL_SPACE) & (mode & (READ | WRITE) != 0) & (size > 0)
    accesses, mode = recording.accesses[indices[chosen]], mode[chosen]
    pieces = np.zeros(len(accesses), PIECE)
    for name in _SHAPE:
        pieces[name] = accesses[name]
    pieces["mode"] = np.select([mode & ATOMIC != 0, mode & WRITE != 0], [ATOMIC, WRITE], READ)
    return pieces, owners[chosen], mode & CACHED != 0


class Footprint:
    def __init__(self, pieces: Array, lines: Mapping[int, tuple[Location, ...]]) -> None:
        self.pieces, self.lines = pieces, lines

    @classmethod
    def of_rows(cls, *touched: tuple[int, Rows]) -> "Footprint":
        """Each is a mode and its bytes."""
        pieces = [(*rows, 0, 1, mode, 0) for mode, rows in touched if rows.extent_bytes]
        return cls(np.array(pieces, PIECE), {0: ()})

    @classmethod
    def of_launch(cls, recording: Recording) -> "Footprint":
        pieces, rows, _ = pieces_of(recording, np.flatnonzero(recording.executed()))
        pieces["place"] = recording.rows["site"][rows]
        pieces = np.unique(pieces.view(f"V{PIECE.itemsize}")).view(PIECE)
        return cls(pieces, {site: recording.locate_site(site) for site in np.unique(pieces["place"]).tolist()})

    def within(self, start: int, end: int) -> Array:
        """The pieces that start at these addresses."""
        return np.asarray(self.pieces[(self.pieces["address"] >= start) & (self.pieces["address"] < end)])

    def extents(self, mode: int) -> tuple[Array, Array]:
        """The starts and ends of a few ranges that hold all that it touches in this way."""
        pieces = self.pieces[self.pieces["mode"] == mode]
        return _merged(pieces["address"], ends(pieces), _EXTENT_GAP_BYTES)

    def clash(self, other: "Footprint") -> Clash | None:
        """Two reads need no order, and nor do two atomic updates."""
        for own_mode, other_mode in _CONTENDING:
            own = self.pieces[self.pieces["mode"] == own_mode]
            theirs = other.pieces[other.pieces["mode"] == other_mode]
            own, theirs = own[are_near(own, theirs)], theirs[are_near(theirs, own)]
            if not len(own):
                continue
            own_runs, their_runs = runs_of(own), runs_of(theirs)
            if shared := _first_shared(own_runs, their_runs):
                start, end = shared
                own_lines, other_lines = self.lines[own_runs.place_at(start)], other.lines[their_runs.place_at(start)]
                return Clash(start, end, Touch(own_mode, own_lines), Touch(other_mode, other_lines))
        return None


class Runs(NamedTuple):
    starts: Array
    ends: Array
    places: Array

    def place_at(self, address: int) -> int:
        return int(self.places[(self.starts <= address) & (address < self.ends)].min())


def runs_of(pieces: Array) -> Runs:
    numbers, owners = spread(np.zeros(len(pieces), np.int64), pieces["count"] * pieces["outer_count"])
    outer, inner = np.divmod(numbers, pieces["count"][owners])
    starts = pieces["address"][owners] + outer * pieces["outer_stride"][owners] + inner * pieces["stride"][owners]
    return Runs(starts, starts + pieces["size"][owners], pieces["place"][owners])


def _merged(starts: Array, stops: Array, gap_bytes: int = 0) -> tuple[Array, Array]:
    """Ascending ranges that are more than `gap_bytes` apart."""
    if not len(starts):
        return starts, stops
    order = np.argsort(starts)
    starts, stops = starts[order], np.maximum.accumulate(stops[order])
    is_apart = starts[1:] > stops[:-1] + gap_bytes
    return starts[np.append(True, is_apart)], stops[np.append(is_apart, True)]


def _first_met(starts: Array, stops: Array, merged: tuple[Array, Array]) -> Array:
    """For each range, the index of the first of the merged ranges that it meets, or -1."""
    merged_starts, merged_stops = merged
    first = np.searchsorted(merged_stops, starts, side="right")
    return np.where(first < np.searchsorted(merged_starts, stops), first, -1)


def meets(starts: Array, stops: Array, extents: tuple[Array, Array]) -> Array:
    """For each range, whether it meets one of these, which are ascending and apart."""
    return _first_met(starts, stops, extents) >= 0


def are_near(pieces: Array, others: Array) -> Array:
    """For each, whether its bounds meet the bounds of another. Only those need be taken apart into runs."""
    return meets(pieces["address"], ends(pieces), _merged(others["address"], ends(others)))


def _first_shared(own: Runs, theirs: Runs) -> tuple[int, int] | None:
    starts, stops = _merged(own.starts, own.ends)
    their_starts, their_stops = merged = _merged(theirs.starts, theirs.ends)
    met = _first_met(starts, stops, merged)
    if met.max() < 0:
        return None
    index = np.flatnonzero(met >= 0)[0]
    return int(max(starts[index], their_starts[met[index]])), int(min(stops[index], their_stops[met[index]]))
