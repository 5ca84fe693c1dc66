"""The memory of CPU debug programs, which both the host and kernels use.

Each allocation has a twin on the device. A launch copies in what the host has stored, and afterwards copies all back.
"""

from dataclasses import dataclass

import numpy as np

from davsim.base.arrays import Array
from davsim.hosts.acl.memory import Block, Memory, is_on_device
from davsim.hosts.acl.misuse import Misuse
from davsim.hosts.acl.runtime import Request
from davsim.hosts.acl.unwritten import Unwritten
from davsim.hosts.cxx.process import Mark, Process
from davsim.hosts.kernels.tiling import tiling_position
from davsim.sim.engine.labels import DEFINED
from davsim.sim.engine.memory import Allocation

_POINTER = np.dtype("<i8")


@dataclass(eq=False)
class _Twins:
    host_address: int
    block: Block
    allocation: Allocation
    is_watched: bool
    """Whether the host's stores are seen. If not, all of it counts as written."""
    was_read: bool = False
    """By the host, after a launch."""

    @property
    def size_bytes(self) -> int:
        return self.block.size_bytes


class SharedMemory:
    def __init__(self, process: Process, misuse: Misuse, memory: Memory, unwritten: Unwritten) -> None:
        self._process, self._misuse, self._memory, self._unwritten = process, misuse, memory, unwritten
        self._all: dict[int, _Twins] = {}
        """By the host's address."""
        self._is_launching = False
        self._tiling_copies: list[Block] = []

    def allocate(self, size_bytes: int) -> int:
        block = self._memory.allocate(max(size_bytes, 1), on_device=True)
        address = self._process.map(block.padded_bytes)
        assert block.allocation
        if address < 0:
            return 0
        # Only a caller that is watched tells its line.
        is_watched = self._memory.tracks and bool(self._misuse.call.file)
        self._all[address] = _Twins(address, block, block.allocation, is_watched)
        if is_watched:
            self._process.mark(address, block.size_bytes, Mark.UNSTORED)
        return address

    def free(self, address: int) -> None:
        if twins := self._all.pop(address, None):
            self._judge_unread(twins)
            self._unwritten.forget(twins.block)
            self._memory.free(twins.block)
            self._process.retire(address, twins.block.padded_bytes)

    def finish(self) -> None:
        for twins in self._all.values():
            self._judge_unread(twins)

    def _holder(self, address: int) -> _Twins | None:
        return next((item for item in self._all.values() if 0 <= address - item.host_address <= item.size_bytes), None)

    def on_device(self, address: int) -> int:
        twins = self._holder(address)
        return address - twins.host_address + twins.block.address if twins else address

    def with_tiling_copied(self, request: Request) -> Request:
        """In the vendor's CPU mode a kernel can read all the host's memory, and programs leave tiling data there."""
        parameters = request.program.main.kernel.parameters
        sizes = [struct.size_bytes for part in request.program.parts.values() for struct in part.module.structs]
        if not (self._is_launching and parameters and sizes):
            return request
        position = tiling_position(parameters)
        parameter, address = parameters[position], int.from_bytes(request.arguments[position], "little")
        if parameter.ctype.kind != "pointer" or not address or is_on_device(address):
            return request
        block = self._memory.allocate(max(sizes), on_device=True, name=parameter.name)
        assert block.allocation
        self._process.read_into(address, block.allocation.data.data)
        self._memory.mark_written(block.whole)
        self._tiling_copies.append(block)
        arguments = list(request.arguments)
        arguments[position] = block.address.to_bytes(8, "little")
        note = f"{parameter.name} points into the host's own memory, which only CPU debug mode lets a kernel read"
        return request._replace(arguments=arguments, notes=(*request.notes, note))

    def copy_in(self) -> None:
        self._is_launching = True
        to_device = {twins.host_address: twins.block.address for twins in self._all.values()}
        for twins in self._all.values():
            data = np.empty(twins.size_bytes, np.uint8)
            self._process.read_into(twins.host_address, data.data)
            _translate(data, to_device)
            if twins.is_watched:
                self._define_stored(twins, data != twins.allocation.data)
            else:
                self._memory.mark_written(twins.block.whole)
            twins.allocation.data[:] = data

    def _define_stored(self, twins: _Twins, has_changed: Array) -> None:
        marks = np.frombuffer(self._process.read_marks(twins.host_address, twins.size_bytes), np.uint8)
        is_stored = marks & np.uint8(Mark.UNSTORED) == 0
        labels = twins.allocation.labels(0, twins.size_bytes)
        # Code that is not watched has stored to it, and the zeros that it stored cannot be told from the first ones.
        labels[slice(None) if (has_changed & ~is_stored).any() else is_stored] = DEFINED
        twins.allocation.set_labels(0, labels)

    def copy_out(self) -> None:
        self._is_launching = False
        while self._tiling_copies:
            self._memory.free(self._tiling_copies.pop())
        to_host = {twins.block.address: twins.host_address for twins in self._all.values()}
        for twins in self._all.values():
            data = twins.allocation.data.copy()
            _translate(data, to_host)
            self._process.write(twins.host_address, data.data)
            if twins.is_watched:
                self._set_marks(twins)

    def _set_marks(self, twins: _Twins) -> None:
        """The host stops at its first load, and then only at undefined bytes."""
        is_undefined = twins.allocation.labels(0, twins.size_bytes) != DEFINED
        marks = np.where(is_undefined, np.uint8(Mark.UNSTORED | Mark.STOPS_LOADS), np.uint8(Mark.NONE))
        if not twins.was_read and is_undefined.any():
            marks |= np.uint8(Mark.STOPS_LOADS)
        self._process.write_marks(twins.host_address, marks.data)

    def check_load(self, address: int, size_bytes: int) -> bool:
        """The program has run into a mark. Returns whether that is in this memory."""
        twins = self._holder(address)
        if twins is None:
            return False
        # What the host has stored since the launch is defined.
        self._define_stored(twins, np.zeros(twins.size_bytes, np.bool_))
        twins.was_read = True
        start = address - twins.host_address
        if twins.allocation.is_defined(start, min(start + size_bytes, twins.size_bytes)):
            self._set_marks(twins)
            return True
        here = self._misuse.locate(self._misuse.call, "read by the host")
        self._unwritten.judge(twins.block.whole, "the host reads from the", here)
        is_undefined = twins.allocation.labels(0, twins.size_bytes) != DEFINED
        self._process.write_marks(twins.host_address, (is_undefined * np.uint8(Mark.UNSTORED)).data)
        return True

    def _judge_unread(self, twins: _Twins) -> None:
        """If the host reads none of an output, only its size says where the results end."""
        if not twins.was_read and self._unwritten.is_unread_output(twins.block):
            made = self._misuse.locate(twins.block.made, "allocated here")
            self._unwritten.judge(twins.block.whole, "the host is left with the", made)


def _translate(data: Array, addresses: dict[int, int]) -> None:
    """Lists of tensors hold the addresses of other allocations."""
    words = data[: len(data) // _POINTER.itemsize * _POINTER.itemsize].view(_POINTER)
    for index in np.flatnonzero(np.isin(words, list(addresses))):
        words[index] = addresses[int(words[index])]
