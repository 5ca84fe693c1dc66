"""Asks an instruction's own routine which of the bytes that it reads reach some of the bytes that it writes.

Every input gets a number on an extra plane of memory. Copies move the numbers, and arithmetic keeps the largest of
those that a result depends on, as it does for definedness. The inputs that show up are struck out, and the row is run
again until no more do.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from davsim.base.arrays import Array, lazy_zeros
from davsim.base.jit import native
from davsim.base.raw import pointer
from davsim.isa.model.footprints import access_bytes, bytes_of, ends
from davsim.isa.model.instruction import Arithmetic, Native, Trait
from davsim.isa.model.records import GLOBAL_SPACE, READ, STEERS, WRITE
from davsim.isa.model.step import current, plane_address
from davsim.isa.numerics.dtypes import i32
from davsim.sim.debug.why.launch import Launch
from davsim.sim.debug.why.touches import first_key, inside
from davsim.sim.engine.code import Binding
from davsim.sim.engine.engine import ExtraPlane
from davsim.sim.engine.memory import GlobalMemory
from davsim.sim.engine.replay import Replay, replaying
from davsim.sim.engine.state import EXTRA, VALUES

_SCALE = 4
_MOST_RUNS = 2100
_MOST_NUMBERS = 1 << 28
"""Beyond either of these, a result is taken to depend on all that its row reads."""
_REMEMBERED_ROWS = 512

Inputs = dict[int, Array]
"""Ascending keys, by the number of an operand."""


@cache
def _loader(bits: int) -> Native:
    @native
    def load(step: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int) -> int:
        for run in range(runs):
            numbers = pointer(plane_address(current(step), operand, address + run * stride), np.int32)
            for i in range(count):
                pointer(lanes, np.int32)[run * pitch + i] = numbers[i * bits // 8]
        return 0

    return load


@cache
def _storer(bits: int) -> Native:
    @native
    def store(step: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int) -> int:
        for run in range(runs):
            numbers = pointer(plane_address(current(step), operand, address + run * stride), np.int32)
            for i in range(count):
                number, first = pointer(lanes, np.int32)[run * pitch + i], i * bits // 8
                for byte in range(first, first + max(bits // 8, 1)):
                    numbers[byte] = max(number, numbers[byte]) if i * bits % 8 else number
        return 0

    return store


@native
def _no_transfer(
    step: int, operand: int, address: int, stride: int, lanes: int, count: int, runs: int, pitch: int
) -> int:
    return 0


@native
def _no_work(step: int, out: int, a: int, b: int, c: int, count: int) -> int:
    return 0


def _bind_numbers(arithmetic: Arithmetic) -> Binding:
    loads = tuple(_loader(dtype.bits) if dtype else None for dtype in arithmetic.loads)
    return Binding(i32, loads, arithmetic.depends(np.int32), _storer(arithmetic.store.bits))


def _bind_nothing(arithmetic: Arithmetic) -> Binding:
    return Binding(i32, (_no_transfer,) * len(arithmetic.loads), _no_work, _no_transfer)


def host_array(address: int, count: int, dtype: Any) -> Array:
    return np.frombuffer((ctypes.c_char * (count * np.dtype(dtype).itemsize)).from_address(address), dtype)


def _runs(array: Array, start: int, access: Array) -> Array:
    """A view of an access's bytes, in an array with an item for each byte from the address `start` on."""
    item = array.itemsize
    shape = int(access["outer_count"]), int(access["count"]), int(access["size"])
    strides = int(access["outer_stride"]) * item, int(access["stride"]) * item, item
    return np.ndarray(shape, array.dtype, array, (int(access["address"]) - start) * item, strides)


def _held(replay: Replay, plane: int, row: Array, access: Array) -> Array:
    start = int(access["address"])
    address = replay.engine.host_address(plane, int(row["core"]), int(access["space"]), start)
    return _runs(
        host_array(address, int(ends(access)) - start, np.int32 if plane == EXTRA else np.uint8), start, access
    )


class _Numbers:
    """One for each element that a row reads from one memory: one more than `first` plus its distance from `start`."""

    def __init__(self, row: Array, accesses: Array, element_bytes: list[int], first: int) -> None:
        self.start = int(accesses["address"].min())
        self.first, self.end = first, first + int(ends(accesses).max()) - self.start
        self._first_key = first_key(row, accesses["space"][0]) + self.start
        self._by_byte = lazy_zeros(_SCALE * (self.end - first + 8)).view(np.int32)
        self.accesses, self.views = accesses, [_runs(self._by_byte, self.start, access) for access in accesses]
        for access, view, size in zip(accesses, self.views, element_bytes, strict=True):
            outer, inner, byte = np.ogrid[: view.shape[0], : view.shape[1], : view.shape[2]]
            runs = int(access["address"]) - self.start + outer * access["outer_stride"] + inner * access["stride"]
            view[...] = first + 1 + runs + byte // size * size

    def strike_out(self, numbers: Array) -> Array:
        """Returns the keys of the elements that had any of these numbers."""
        numbers = numbers[(numbers > self.first) & (numbers <= self.end)]
        places = (numbers[:, None] - self.first - 1 + np.arange(8)).astype(np.int64)
        places = places[self._by_byte[places] == numbers[:, None]]
        self._by_byte[places] = 0
        return np.asarray(places + self._first_key)


class Probe:
    """Made by `probing`."""

    def __init__(self, launch: Launch, replay: Replay) -> None:
        self._launch, self._replay = launch, replay
        self._known: dict[object, Inputs] = {}
        self._values: dict[int, list[Array]] = {}
        """By position, for rows that are routed by their data: what they read from local memory."""

    def inputs(self, position: int, made: Array) -> Inputs:
        """Of the bytes `made`, which the row writes. An operand that steers the row counts in full."""
        launch, row = self._launch, self._launch.row(position)
        if self._is_routed(position):
            return self._find(position, made)
        operands = launch.recording.operands[row["operand_start"] :][: len(launch.form(position).op.operands)]
        key = int(row["op"]), int(row["core"]), int(row["block"]), operands.tobytes(), made.tobytes()
        if key not in self._known:
            self._known[key] = self._find(position, made)
        return self._known[key]

    def _is_routed(self, position: int) -> bool:
        instruction = self._launch.form(position).instruction
        return instruction.late_plan is not None or Trait.ROUTES in instruction.traits

    def _find(self, position: int, made: Array) -> Inputs:
        launch = self._launch
        row, reads = launch.row(position), launch.accesses(position, READ)
        wants_all = len(made) == access_bytes(launch.accesses(position, WRITE)).sum() and not self._is_routed(position)
        found = None if wants_all or not len(reads) else self._by_running(position, reads, made)
        inputs = {}
        for operand in np.unique(reads["operand"]).tolist():
            own = reads[reads["operand"] == operand]
            if found is None or np.any(own["mode"] & STEERS):
                inputs[operand] = bytes_of(own) + first_key(row, own["space"][0])
            else:
                inputs[operand] = found[inside(row, own, found)]
        return {operand: keys for operand, keys in inputs.items() if len(keys)}

    def _by_running(self, position: int, reads: Array, made: Array) -> Array | None:
        """None if it cannot tell."""
        launch, replay, row = self._launch, self._replay, self._launch.row(position)
        tables = self._numbered(position, reads)
        if tables is None:
            return None
        order = launch.work[position : position + 1]
        replay.enter(int(order[0]))
        writes = launch.accesses(position, WRITE)
        copies = [
            (_held(replay, EXTRA, row, access), view)
            for table in tables
            for access, view in zip(table.accesses, table.views, strict=True)
        ]
        if self._is_routed(position):
            local = reads[reads["space"] != GLOBAL_SPACE]
            copies += zip((_held(replay, VALUES, row, item) for item in local), self._read_by(position), strict=True)
        results = [self._results(row, writes[writes["space"] == space], made) for space in np.unique(writes["space"])]
        computes, found = launch.arithmetic(position) is not None, []
        for _ in range(_MOST_RUNS):
            for plane, places in results:
                plane[places] = 0
            for target, source in copies:
                target[...] = source
            replay.run(order)
            numbers = np.unique(np.concatenate([plane[places] for plane, places in results]))
            found.append(np.concatenate([table.strike_out(numbers) for table in tables]))
            if not computes or not len(found[-1]):
                break
        else:
            found = []
        for access in (*reads, *writes):
            _held(replay, EXTRA, row, access)[...] = 0
        keys = np.unique(np.concatenate([np.empty(0, np.int64), *found]))
        # An index that arithmetic finds is no lane of it, and so has no number.
        return None if computes and not len(keys) else keys

    def _results(self, row: Array, writes: Array, made: Array) -> tuple[Array, Array]:
        """The plane under these accesses to one memory, and the places in it of the bytes that are wanted."""
        start, space = int(writes["address"].min()), int(writes["space"][0])
        address = self._replay.engine.host_address(EXTRA, int(row["core"]), space, start)
        plane = host_array(address, int(ends(writes).max()) - start, np.int32)
        return plane, made[inside(row, writes, made)] - first_key(row, space) - start

    def _numbered(self, position: int, reads: Array) -> list[_Numbers] | None:
        form, arithmetic = self._launch.form(position), self._launch.arithmetic(position)

        def element_bytes(access: Array) -> int:
            if arithmetic is None:
                return 1
            dtype = form.types.get(form.op.operands[access["operand"]].name)
            return max((dtype if dtype and dtype.kind != "v" else arithmetic.loads[0] or arithmetic.store).bits // 8, 1)

        tables: list[_Numbers] = []
        for space in np.unique(reads["space"]):
            own, first = reads[reads["space"] == space], tables[-1].end if tables else 0
            if first + ends(own).max() - own["address"].min() > _MOST_NUMBERS:
                return None
            tables.append(_Numbers(self._launch.row(position), own, list(map(element_bytes, own)), first))
        return tables

    def _read_by(self, position: int) -> list[Array]:
        """One replay serves the block's earlier routed rows too, since a chain goes backwards."""
        launch = self._launch
        if position not in self._values:
            block = launch.block_of(position)
            block = block[block <= position]
            ops, firsts = np.unique(launch.recording.rows["op"][launch.work[block]], return_index=True)
            routed = [op for op, first in zip(ops, block[firsts], strict=True) if self._is_routed(first)]
            stops = block[np.isin(launch.recording.rows["op"][launch.work[block]], routed)][-_REMEMBERED_ROWS:]
            self._values, done = {}, 0
            with replaying(launch.recording, launch.forms, launch.kept.before.snapshot()) as replay:
                for stop in stops.tolist():
                    replay.run(launch.work[done:stop])
                    replay.enter(int(launch.work[stop]))
                    local = [item for item in launch.accesses(stop, READ) if item["space"] != GLOBAL_SPACE]
                    self._values[stop] = [_held(replay, VALUES, launch.row(stop), item).copy() for item in local]
                    done = stop
        return self._values[position]


@contextmanager
def probing(launch: Launch) -> Iterator[Probe]:
    blank = GlobalMemory()
    for allocation in launch.kept.before:
        blank.map_at(allocation.name, allocation.address, lazy_zeros(len(allocation.data)))
    extra = ExtraPlane(_SCALE, _bind_numbers, bind_values=_bind_nothing)
    with replaying(launch.recording, launch.forms, blank, extra=extra) as replay:
        yield Probe(launch, replay)
