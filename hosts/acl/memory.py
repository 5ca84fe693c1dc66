"""What a host program allocates, and whether the bytes that a call names lie in it."""

import bisect
import mmap
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.hosts.acl.misuse import Code, Misuse, RefusalError
from davsim.hosts.cxx.process import Call, Host
from davsim.isa.model.calls import GLOBAL_END, GLOBAL_START
from davsim.sim.dependencies.footprint import Rows
from davsim.sim.engine.memory import Allocation, GlobalMemory
from davsim.sim.engine.state import GRANULE_BYTES

_NEAR_BYTES = 1 << 27
"""A device pointer this far past an allocation has run off it."""
_address_of = attrgetter("address")


@dataclass(eq=False)
class Block:
    """An allocation on the device, or a page-locked one on the host."""

    name: str
    address: int
    size_bytes: int
    made: Call
    on_device: bool
    allocation: Allocation | None = None
    """While it is on the device and not freed."""
    freed: Call | None = None

    @property
    def padded_bytes(self) -> int:
        """Rounded up to whole blocks on the device, or pages on the host, and one more."""
        unit_bytes = GRANULE_BYTES if self.on_device else mmap.PAGESIZE
        return -(-self.size_bytes // unit_bytes) * unit_bytes + unit_bytes

    @property
    def whole(self) -> "Span":
        return Span(Rows(self.address, self.size_bytes), self)


class Span(NamedTuple):
    """The bytes on one side of a copy."""

    rows: Rows
    block: Block | None
    """None in the program's ordinary memory."""

    @property
    def allocation(self) -> Allocation | None:
        return self.block.allocation if self.block else None

    @property
    def bounds(self) -> tuple[int, int]:
        """The offset in its block of its first byte, and one past that of its last."""
        start = self.rows.address - (self.block.address if self.block else 0)
        return start, start + self.rows.extent_bytes

    def rows_in(self, extent: Array) -> Array:
        """A view of its own bytes, given an array with an item for each byte within its bounds."""
        shape = (self.rows.height, self.rows.width_bytes)
        return np.lib.stride_tricks.as_strided(extent, shape, (self.rows.pitch_bytes, 1))

    @property
    def data(self) -> Array | None:
        """If it is on the device."""
        return self.rows_in(self.allocation.data[slice(*self.bounds)]) if self.allocation else None


def is_on_device(address: int) -> bool:
    return GLOBAL_START - _NEAR_BYTES <= address < GLOBAL_END


class Memory:
    def __init__(self, process: Host, memory: GlobalMemory, capacity_bytes: int, misuse: Misuse, tracks: bool) -> None:
        self._process, self._memory, self._misuse = process, memory, misuse
        self.tracks = tracks
        """Whether unwritten bytes are followed."""
        self.capacity_bytes = self.free_bytes = capacity_bytes
        self._blocks: list[Block] = []
        """In order of address, freed ones included."""
        self._live_names: set[str] = set()
        self._last_numbers: dict[str, int] = {}

    def allocate(self, size_bytes: int, *, on_device: bool, name: str = "") -> Block:
        if size_bytes == 0:
            raise RefusalError(Code.INVALID_PARAMETER, f"{self._misuse.call.name} is asked for 0 bytes")
        block = Block(name or self._name(on_device), -1, size_bytes, self._misuse.call, on_device)
        if on_device and 0 < size_bytes <= self.free_bytes:
            block.allocation = self._map(block.name, size_bytes)
            block.address = block.allocation.address
            block.allocation.padding_bytes = block.padded_bytes - size_bytes
            self.free_bytes -= size_bytes
            self._live_names.add(block.name)
        elif not on_device and 0 < size_bytes < GLOBAL_START:
            block.address = self._process.map(block.padded_bytes)
        if block.address < 0:
            raise RefusalError(Code.OUT_OF_MEMORY, f"no memory for {size_bytes % (1 << 64):,} bytes")
        # It takes the place of any freed blocks whose addresses have come round again.
        end = block.address + block.padded_bytes
        first, last = (bisect.bisect_left(self._blocks, bound, key=_address_of) for bound in (block.address, end))
        self._blocks[first:last] = [block]
        return block

    def _map(self, name: str, size_bytes: int) -> Allocation:
        try:
            data = np.zeros(size_bytes, np.uint8)
        except MemoryError:
            raise ArgumentError(f"{name}: this machine cannot map {size_bytes:,} bytes of device memory") from None
        # Which bytes are results is known only when the host copies them back.
        allocation = self._memory.map(name, data, "workspace")
        if self.tracks:
            allocation.mark(0, size_bytes, defined=False)
        return allocation

    def _name(self, on_device: bool) -> str:
        """That of the program's variable, numbered if a live allocation already has it."""
        name = self._misuse.result_variable() or "allocation"
        if not (on_device and name in self._live_names):
            return name
        self._last_numbers[name] = self._last_numbers.get(name, 1) + 1
        return f"{name}#{self._last_numbers[name]}"

    def freeable(self, address: int, *, on_device: bool) -> Block:
        """The block that the program asks to free."""
        block, misuse = self.block_at(address), self._misuse
        if address == 0:
            raise RefusalError(Code.INVALID_PARAMETER, f"{misuse.call.name} is given a null pointer")
        if block is None:
            raise misuse.refuse("bad-operand", "is given a pointer that acl did not allocate")
        made = misuse.locate(block.made, "allocated here")
        if block.freed:
            raise misuse.refuse("state", f"frees {block.name} again", *misuse.locate(block.freed, "freed here"))
        if block.on_device != on_device:
            side, call = ("device", "aclrtFree") if block.on_device else ("host", "aclrtFreeHost")
            what = f"is given {block.name}, which is {side} memory"
            raise misuse.refuse("bad-operand", what, *made, fix=f"use {call}")
        if block.address != address:
            what = f"is given a pointer {address - block.address} B into {block.name}"
            raise misuse.refuse("bad-operand", what, *made)
        return block

    def free(self, block: Block) -> None:
        if block.allocation:
            self._memory.unmap(block.allocation)
            self.free_bytes += block.size_bytes
            self._live_names.discard(block.name)
        else:
            self._process.retire(block.address, block.padded_bytes)
        block.freed, block.allocation = self._misuse.call, None

    def block_at(self, address: int) -> Block | None:
        """The one that holds the address, or that a pointer has run off to get there."""
        index = bisect.bisect(self._blocks, address, key=_address_of) - 1
        if index < 0:
            return None
        block = self._blocks[index]
        reach_bytes = block.padded_bytes + (_NEAR_BYTES if block.on_device else 0)
        return block if address < block.address + reach_bytes else None

    def written_blocks(self) -> list[Block]:
        """By the last launch."""
        blocks = (self.block_at(allocation.address) for allocation in self._memory if allocation.written)
        return [block for block in blocks if block and block.allocation]

    def name_bytes(self, start: int, end: int) -> str:
        """Such as `x[0x0040:0x0080]`."""
        owners = [self.block_at(start), *(item for item in self._memory if 0 <= start - item.address < len(item.data))]
        name, base = next(((owner.name, owner.address) for owner in owners if owner), ("memory", 0))
        return f"{name}[{start - base:#06x}:{end - base:#06x}]"

    def refuse_freed(self, block: Block | None, verb: str) -> None:
        if block and block.freed:
            where = self._misuse.locate(block.freed, "freed here")
            raise self._misuse.refuse("out-of-bounds", f"{verb} {block.name} after it was freed", *where)

    def span(self, rows: Rows, verb: str) -> Span:
        """The part that lies in its allocation. The rest is reported."""
        address, misuse = rows.address, self._misuse
        block = self.block_at(address)
        if address == 0 or min(rows[1:]) < 0:
            raise misuse.refuse("bad-operand", f"{verb} {'a negative size' if address else 'through a null pointer'}")
        if block is None and is_on_device(address):
            raise misuse.refuse("out-of-bounds", f"{verb} device address {address:#x}, which is in no allocation")
        if block is None:
            return Span(rows, None)
        self.refuse_freed(block, verb)
        room_bytes = block.address + block.size_bytes - address
        if rows.extent_bytes <= room_bytes:
            return Span(rows, block)
        message = (
            f"{misuse.call.name} {verb} {self.name_bytes(address, address + rows.extent_bytes)}, "
            f"{rows.extent_bytes - room_bytes} B past the end of {block.name} ({block.size_bytes} B)"
        )
        misuse.report("out-of-bounds", "error", message, *misuse.locate(block.made, "allocated here"))
        if room_bytes < rows.width_bytes:
            return Span(rows._replace(width_bytes=max(room_bytes, 0), height=1), block)
        return Span(rows._replace(height=(room_bytes - rows.width_bytes) // rows.pitch_bytes + 1), block)

    def view(self, address: int, size_bytes: int, what: str) -> Array:
        """The bytes of an operator's argument, which must all be on the device."""
        block, misuse = self.block_at(address), self._misuse
        if not size_bytes:
            return np.zeros(0, np.uint8)
        self.refuse_freed(block, f"sets {what} to")
        if block is None or block.allocation is None:
            raise misuse.refuse("bad-operand", f"is given {address:#x} for {what}, which is not device memory")
        if (excess := address - block.address + size_bytes - block.size_bytes) > 0:
            message = f"is given {size_bytes:,} B for {what}, which end {excess:,} B past the end of {block.name}"
            raise misuse.refuse("out-of-bounds", message, *misuse.locate(block.made, "allocated here"))
        return block.allocation.data[address - block.address :][:size_bytes]

    def view_before_padding(self, address: int, size_bytes: int, what: str) -> Array:
        """As `view`, without any of the bytes that lie in the allocator's padding. Those get a warning."""
        block = self.block_at(address)
        if size_bytes and block and block.allocation:
            excess = address - block.address + size_bytes - block.size_bytes
            if 0 < excess <= block.allocation.padding_bytes and excess < size_bytes:
                message = (
                    f"{self._misuse.call.name} is given {size_bytes:,} B for {what}, which end {excess:,} B past the "
                    f"end of {block.name}, in the allocator's padding"
                )
                made = self._misuse.locate(block.made, "allocated here")
                self._misuse.report("out-of-bounds", "warning", message, *made)
                size_bytes -= excess
        return self.view(address, size_bytes, what)

    def store(self, address: int, data: bytes) -> None:
        """For what the runtime itself puts on the device before a launch."""
        self.view(address, len(data), "an argument")[:] = np.frombuffer(data, np.uint8)
        self.mark_written(Span(Rows(address, len(data)), self.block_at(address)))

    def mark_written(self, span: Span) -> None:
        if self.tracks and span.allocation and span.rows.extent_bytes:
            for start in span.rows.starts():
                offset = start - span.allocation.address
                span.allocation.mark(offset, offset + span.rows.width_bytes, defined=True)
