"""Executes recorded instructions again: in another order, with other arithmetic, or with an extra plane."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np

from davsim.base.arrays import Array
from davsim.base.growing import extend
from davsim.base.jit import from_python, native
from davsim.base.raw import copy_bytes, pointer, record
from davsim.isa.model.instruction import Form
from davsim.isa.model.records import ROW, Kind, Op
from davsim.sim.engine.code import Adapter
from davsim.sim.engine.engine import ONE_AT_A_TIME, Engine, ExtraPlane
from davsim.sim.engine.execute import execute
from davsim.sim.engine.hardware import Hardware
from davsim.sim.engine.memory import GlobalMemory
from davsim.sim.engine.state import CORE, ENGINE, FORM
from davsim.sim.limits import Limits
from davsim.traces.recording import Recording


@native
def _fill(
    address: int, rows: int, row_count: int, operands: int, operand_count: int, accesses: int, access_count: int
) -> int:
    engine = record(address, ENGINE, 0)
    for items, source, count in (
        (engine.rows, rows, row_count),
        (engine.operands, operands, operand_count),
        (engine.accesses, accesses, access_count),
    ):
        if extend(items, count) < 0:
            return 0
        copy_bytes(items.data, source, count * items.item_bytes)
    return 1


@native
def _run(address: int, order: int, start: int, end: int, strict: int) -> int:
    """Returns the position in `order` at which it stopped: the end, a row of a new block, or one that diverged."""
    engine = record(address, ENGINE, 0)
    for position in range(start, end):
        index = pointer(order, np.int32)[position]
        row = record(engine.rows.data, ROW, index)
        core, form = record(engine.cores, CORE, row.core), record(engine.forms, FORM, row.op)
        if core.block != row.block:
            return position
        execute(engine, core, index)
        if strict and form.returns == 2:
            engine.stopped |= (
                engine.step.result
                != pointer(engine.operands.data, np.int64)[row.operand_start + form.operand_count - 1]
            )
        if engine.stopped:
            return position
    return end


class Replay:
    """An engine that holds a recording's rows, and executes those that it is given. Made by `replaying`."""

    def __init__(self, recording: Recording, engine: Engine) -> None:
        self.recording, self.engine = recording, engine
        self._compiled: set[int] = set()
        arrays = [np.ascontiguousarray(array) for array in (recording.rows, recording.operands, recording.accesses)]
        if not from_python(_fill)(
            engine.address, *(word for array in arrays for word in (array.ctypes.data, len(array)))
        ):
            raise MemoryError
        engine.cores["block"] = -1

    def enter(self, row: int) -> None:
        """Gives the row's core fresh local memory, unless it is in the row's block already."""
        core, block = int(self.recording.rows["core"][row]), int(self.recording.rows["block"][row])
        if self.engine.cores["block"][core] != block:
            self.engine.begin_block(core, block)

    def run(self, order: Array, *, strict: bool = False) -> int:
        """`order` lists rows that do work. Returns the one at which it stopped, or -1."""
        order, position = np.ascontiguousarray(order, np.int32), 0
        self._compile(order)
        while (
            position := from_python(_run)(self.engine.address, order.ctypes.data, position, len(order), strict)
        ) < len(order):
            if self.engine.state["stopped"]:
                return int(order[position])
            self.enter(int(order[position]))
        return -1

    def _compile(self, order: Array) -> None:
        rows = self.recording.rows
        work = order[rows["access_count"][order] > 0]
        for key in np.unique(rows["op"][work].astype(np.int64) << 16 | rows["mode"][work]).tolist():
            if key not in self._compiled:
                self.engine.code.compile_plan(key >> 16)
                self.engine.code.compile_routine(key >> 16, key & 0xFFFF)
                self._compiled.add(key)


@contextmanager
def replaying(
    recording: Recording,
    forms: dict[Op, Form],
    memory: GlobalMemory,
    *,
    extra: ExtraPlane | None = None,
    adapt: Adapter | None = None,
) -> Iterator[Replay]:
    # Rows that were added after execution do no work, so any form can stand in for theirs.
    table = [forms.get(op) or next(iter(forms.values())) for op in recording.ops]
    hardware = Hardware(recording.machine, memory)
    with ONE_AT_A_TIME, closing(Engine(hardware, table, Limits(), extra=extra, adapt=adapt)) as engine:
        yield Replay(recording, engine)


def replay(
    recording: Recording,
    forms: dict[Op, Form],
    memory: GlobalMemory,
    order: Array | None = None,
    *,
    strict: bool = True,
    extra: ExtraPlane | None = None,
    adapt: Adapter | None = None,
) -> int:
    """Changes `memory`, which should be a snapshot from before the launch. Returns the row at which it stopped, or -1.

    The scalar program is not run again. So with `strict`, the replay stops at a scalar load that sees another value
    than was recorded. It always stops where other data takes an access out of bounds. `order` lists rows of one launch,
    and must keep apart the blocks that share a core.
    """
    order = recording.order if order is None else order
    with replaying(recording, forms, memory, extra=extra, adapt=adapt) as again:
        return again.run(order[recording.rows["kind"][order] == Kind.WORK], strict=strict)
