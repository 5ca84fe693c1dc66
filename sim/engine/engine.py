"""Python's handle on the compiled engine, for one launch or one replay."""

import ctypes
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from davsim.base import growing
from davsim.base.arrays import Array
from davsim.base.jit import entry_point, from_python
from davsim.isa.model.instruction import Form
from davsim.isa.model.machine import Machine
from davsim.isa.model.records import ACCESS, EDGE, GLOBAL_SPACE, ROW
from davsim.isa.model.sites import Site
from davsim.isa.model.step import SCRATCH_BYTES
from davsim.sim.engine import definedness, issue, label_lanes, labels
from davsim.sim.engine.code import Adapter, Binder, Code, FormBinder, bind_values
from davsim.sim.engine.hardware import Hardware
from davsim.sim.engine.memory import LocalMemory
from davsim.sim.engine.state import (
    CORE,
    ENGINE,
    EXTRA,
    FAULT,
    GROWING_FIELDS,
    MAX_SPACES,
    NODE,
    QUEUE,
    QUEUES,
    RECENT,
    RECENT_OPERANDS,
    RECENT_READS,
    TAINT,
    holds_flags,
)
from davsim.sim.limits import Limits
from davsim.traces.recording import LaunchRecord, Recording

ONE_AT_A_TIME = threading.RLock()
"""Hold it while an engine runs. All share one scratch area, and the scalar programs share the C runtime."""
_ITEM_TYPES: tuple[np.dtype[Any], ...] = (ROW, np.dtype(np.int64), ACCESS, EDGE, np.dtype(np.int32), FAULT, NODE, TAINT)
_ITEMS = dict(zip(GROWING_FIELDS, _ITEM_TYPES, strict=True))


@dataclass(frozen=True)
class ExtraPlane:
    """A plane that follows the values, such as the float64 shadow. It starts as zeros."""

    scale: int
    bind: Binder | None
    context: int = 0
    """Its routines find this in `step.context`."""
    bind_values: Binder = bind_values
    """Lets it watch the values too. To do only that, give it a scale of 0."""


@cache
def _scratch() -> Array:
    return np.empty(SCRATCH_BYTES + 64, np.uint8)


def _row_addresses(table: Array) -> Array:
    return table.ctypes.data + table.strides[0] * np.arange(len(table))


def _binders(machine: Machine, tracks: bool, extra: ExtraPlane | None) -> list[FormBinder | None]:
    """By plane."""
    values, bind_extra = (extra.bind_values, extra.bind) if extra else (bind_values, None)
    return [
        lambda _, arithmetic: values(arithmetic),
        partial(label_lanes.bind, machine.unset_rules) if tracks else None,
        (lambda _, arithmetic: bind_extra(arithmetic)) if bind_extra else None,
    ]


class Engine:
    """Close it once its records have been taken."""

    def __init__(
        self,
        hardware: Hardware,
        forms: Sequence[Form],
        limits: Limits,
        *,
        computes: bool = True,
        tracks: bool = False,
        extra: ExtraPlane | None = None,
        adapt: Adapter | None = None,
    ) -> None:
        self.hardware, machine = hardware, hardware.machine
        self.code = Code(forms, machine.unset_rules, _binders(machine, tracks, extra), adapt)
        self._array = np.zeros(1, ENGINE)
        self.address, self.state = self._array.ctypes.data, self._array[0]
        self._extra_scale = extra.scale if extra else 0
        self._regions = hardware.memory.table(computes=computes, tracks=tracks, extra_scale=self._extra_scale)
        self._locals: dict[int, LocalMemory] = {}
        self.origins = labels.Origins(labels.new_table())
        self._make_cores()
        for name, dtype in _ITEMS.items():
            self.state[name]["item_bytes"] = dtype.itemsize
        step = self.state["step"]
        step["revision"], step["scratch"] = machine.target.revision, -(-_scratch().ctypes.data // 64) * 64
        step["footprint"] = self._array["accesses"].ctypes.data
        self.set(forms=self.code.table.ctypes.data, regions=self._regions.ctypes.data, region_count=len(self._regions))
        self.set(block_bytes=machine.block_bytes, gate_bytes=machine.gate_bytes, computes=computes)
        self.set(track=entry_point(definedness.track) if tracks else 0)
        self.set(
            origins=self.origins.table.ctypes.data, whole_end=labels.UNWRITTEN + 1, partial_end=labels.FIRST_PARTIAL
        )
        self.set(extra_scale=self._extra_scale, extra_context=extra.context if extra else 0)
        # Rows index operands with 32 bits.
        self.set(row_limit=min(limits.instructions, 1 << 30), byte_limit=min(limits.memory_bytes, 15 << 30))
        self._recent_operands = np.zeros(RECENT_OPERANDS, RECENT)
        self.set(slice_end=1 << 62, recent_operands=self._recent_operands.ctypes.data)
        for core, queue in hardware.raised:
            from_python(issue.advance)(self.address, core, queue)

    def _make_cores(self) -> None:
        hardware, kinds = self.hardware, [core.kind for core in self.hardware.machine.cores]
        self.cores = cores = np.zeros(len(kinds), CORE)
        self.queues = np.zeros((len(kinds), QUEUES), QUEUE)
        self._register_rows = np.full_like(hardware.registers, -1)
        self._recent_reads = np.zeros((len(kinds), RECENT_READS), np.int64)
        hardware.gates["flipped_by"] = -1
        cores["index"], cores["kind"], cores["slot"] = range(len(kinds)), [kinds.index(kind) for kind in kinds], -1
        cores["registers"], cores["register_rows"] = map(_row_addresses, (hardware.registers, self._register_rows))
        cores["queues"], cores["gates"], cores["recent_reads"] = map(
            _row_addresses, (self.queues, hardware.gates, self._recent_reads)
        )
        cores["patience"] = 1 << 62
        self.set(cores=cores.ctypes.data, core_count=len(cores))

    def close(self) -> None:
        for name in _ITEMS:
            self.take(name)
        for core in list(self._locals):
            self.end_block(core)
        for allocation, entry in zip(self.hardware.memory, self._regions, strict=True):
            allocation.written = bool(entry["written"])

    def finish(self, sites: tuple[Site, ...], sources: dict[str, str], launch: LaunchRecord) -> Recording:
        """Hands over the records, and leaves the device the flags that are still raised."""
        hardware = self.hardware
        hardware.raised = [
            (core, queue) for core, queue in np.argwhere(self.queues["head"]).tolist() if holds_flags(queue)
        ]
        return Recording(
            rows=self.take("rows"),
            operands=self.take("operands"),
            accesses=self.take("accesses"),
            edges=self.take("edges"),
            order=self.take("order"),
            ops=tuple(form.op for form in self.code.forms),
            machine=hardware.machine,
            sites=sites,
            sources=sources,
            launches=(launch,),
            regions=tuple(allocation.region for allocation in hardware.memory),
        )

    def set(self, **fields: int) -> None:
        for name, value in fields.items():
            self.state[name] = value

    def peek(self, name: str) -> Array:
        return growing.peek(self.state[name], _ITEMS[name])

    def take(self, name: str) -> Array:
        return growing.take(self.state[name], _ITEMS[name])

    def unshield(self, address: int) -> None:
        """With values off, lets small writes to the scratch array at this address take effect, on a stand-in."""
        self.hardware.memory.unshield(self._regions, address)

    def begin_block(self, core: int, block: int) -> None:
        """Gives the core fresh local memory."""
        self.end_block(core)
        machine, entry = self.hardware.machine, self.cores[core]
        memory = self.hardware.kept.get(core)
        if memory is None:
            self._locals[core] = memory = LocalMemory.acquire(machine, machine.cores[core].kind, self._extra_scale)
        entry["block"], entry["rereads"], entry["held_places"], entry["has_waited"] = block, 0, 0, 0
        entry["padding_label"] = labels.PADDING_REGISTER
        entry["capacities"], entry["origins"], entry["summaries"] = memory.tables
        self._recent_reads[core] = 0

    def end_block(self, core: int) -> None:
        if core in self._locals:
            self._locals.pop(core).release()

    def local_memory(self, core: int) -> LocalMemory:
        return self._locals[core]

    def local_contents(self, core: int) -> memoryview:
        return self._locals[core].contents()

    def host_address(self, plane: int, core: int, space: int, address: int) -> int:
        """Where the host holds a byte of a plane. In global memory, the byte is in an array or in its margins."""
        scale = self._extra_scale if plane == EXTRA else 1
        if space != GLOBAL_SPACE:
            origin = int(self.cores["origins"][core]) + 8 * (plane * MAX_SPACES + space)
            return ctypes.c_int64.from_address(origin).value + address * scale
        starts = self._regions["address"]
        region = self._regions[np.argmin(np.maximum(starts - address, address - starts - self._regions["size_bytes"]))]
        return int(region[f"plane{plane}"]) + (address - int(region["address"])) * scale

    def compile_needed(self, form: int) -> None:
        """Answers Status.NEEDS_CODE."""
        if self.state["needed_mode"] < 0:
            self.code.compile_plan(form)
        else:
            self.code.compile_routine(form, int(self.state["needed_mode"]))

    def advance(self, core: int) -> bool:
        """Whether a blocked core may issue again."""
        return bool(from_python(issue.advance)(self.address, core, -1))
