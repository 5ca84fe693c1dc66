"""The global memory of one call of a task graph.

It is one sparse file. A runtime in another process maps that at `base`, so its pointers are the kernels' pointers.
"""

import bisect
import mmap
import os
import weakref
from collections.abc import Iterable

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.isa.model.calls import GLOBAL_END
from davsim.sim.device import Device
from davsim.sim.engine.memory import Allocation, GlobalMemory

WINDOW_BYTES = 1 << 38
_SPACING_BYTES = 1 << 20
"""Tensors are at least this far apart, so that an overrun reaches no other."""


class TaskMemory:
    def __init__(self, device: Device) -> None:
        self._device = device
        if device.task_address + WINDOW_BYTES > GLOBAL_END:
            device.task_address = GLOBAL_END // 2
        self.base = self._next = device.task_address
        self.file = os.memfd_create("davsim-tasks")
        weakref.finalize(self, os.close, self.file)
        os.ftruncate(self.file, WINDOW_BYTES)
        self._bytes = np.frombuffer(mmap.mmap(self.file, WINDOW_BYTES), np.uint8)
        self._allocations: list[Allocation] = []
        self._common: list[Allocation] = []
        self.results: dict[Allocation, bool] = {}
        """Those that the caller gets back, each with whether the tasks have to write all of it."""

    def allocate(self, name: str, size_bytes: int, *, common: bool = True, private: bool = False) -> Allocation:
        """Zeros. Only a `common` one is within reach of the tasks that are not given its address.

        `private` is for scratch of which the real runtime gives each core its own. Tasks need no order to use it.
        """
        offset = self._next - self.base
        if not 0 <= size_bytes <= WINDOW_BYTES - offset - 2 * _SPACING_BYTES:
            raise ArgumentError(f"{name}: a task graph has no room for {size_bytes:,} more bytes")
        allocation = Allocation(
            name, self._next, self._bytes[offset:][:size_bytes], "private" if private else "workspace"
        )
        self._next += (-(-size_bytes // _SPACING_BYTES) + 1) * _SPACING_BYTES
        self._device.task_address = self._next
        self._allocations.append(allocation)
        if common:
            self._common.append(allocation)
        return allocation

    def add_tensor(self, name: str, data: Array, *, is_output: bool = False) -> Allocation:
        """A copy of the caller's contiguous bytes. Those of an output count as unwritten."""
        allocation = self.allocate(name, len(data))
        allocation.data[:] = data
        self.results[allocation] = is_output
        if is_output:
            self.leave_unwritten(allocation)
        return allocation

    def leave_unwritten(self, allocation: Allocation) -> None:
        if self._device.options.check and self._device.options.values:
            allocation.mark(0, len(allocation.data), defined=False)

    def holder(self, address: int) -> Allocation | None:
        index = bisect.bisect(self._allocations, address, key=lambda allocation: allocation.address) - 1
        found = self._allocations[index] if index >= 0 else None
        return found if found and address <= found.address + len(found.data) else None

    def within_reach(self, words: Iterable[int]) -> GlobalMemory:
        """Of a task that is given these numbers, some of which are addresses. Its cost does not grow with the graph."""
        memory, given = GlobalMemory(), filter(None, map(self.holder, words))
        memory.allocations = sorted({*self._common, *given}, key=lambda allocation: allocation.address)
        return memory

    def share(self, allocation: Allocation) -> None:
        """Puts memory that lies elsewhere, such as a kernel's own variable, within reach of all tasks."""
        self._common.append(allocation)
