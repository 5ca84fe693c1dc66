"""What a host program allocates, and its copies."""

import bisect
import mmap
import re
from dataclasses import dataclass, field, replace

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.hosts.acl.misuse import Code, Misuse, RefusalError
from davsim.hosts.acl.streams import Streams, Work
from davsim.hosts.cxx.process import Call, Process
from davsim.isa.model.calls import GLOBAL_END, GLOBAL_START
from davsim.sim.cores import explain
from davsim.sim.cores.execution import Execution
from davsim.sim.engine.definedness import UNWRITTEN
from davsim.sim.engine.memory import Allocation, GlobalMemory
from davsim.sim.engine.state import GRANULE_BYTES
from davsim.traces.findings import Finding

_NEAR_BYTES = 1 << 27
"""A device pointer this far past an allocation has run off it."""
_VARIABLE = re.compile(r"Malloc\w*\s*\([^&;]*&\s*\(?\s*((?:[\w.\[\]]|->)+)")


@dataclass(eq=False)
class Block:
    name: str
    address: int
    size_bytes: int
    made: Call
    on_device: bool
    allocation: Allocation | None = None
    """While it is on the device and not freed."""
    freed: Call | None = None
    last_write: Work | None = None
    doubts: list[Finding] = field(default_factory=list)
    """How the last kernel to write it came to store bytes from memory that was never written."""

    @property
    def padded_bytes(self) -> int:
        """acl rounds a device allocation up to whole blocks and adds one."""
        if self.on_device:
            return -(-self.size_bytes // GRANULE_BYTES) * GRANULE_BYTES + GRANULE_BYTES
        return -(-self.size_bytes // mmap.PAGESIZE) * mmap.PAGESIZE + mmap.PAGESIZE


@dataclass(frozen=True)
class _Span:
    address: int
    size_bytes: int
    block: Block | None
    """None in the program's ordinary memory."""

    @property
    def allocation(self) -> Allocation | None:
        return self.block.allocation if self.block else None

    @property
    def offset(self) -> int:
        return self.address - (self.block.address if self.block else 0)

    @property
    def data(self) -> Array | None:
        """If it is on the device."""
        return self.allocation.data[self.offset :][: self.size_bytes] if self.allocation else None


def is_on_device(address: int) -> bool:
    return GLOBAL_START - _NEAR_BYTES <= address < GLOBAL_END


class Memory:
    def __init__(
        self,
        process: Process,
        memory: GlobalMemory,
        capacity_bytes: int,
        misuse: Misuse,
        streams: Streams,
        tracks: bool,
    ) -> None:
        self._process = process
        self._memory = memory
        self._misuse = misuse
        self._streams = streams
        self._tracks = tracks
        self.capacity_bytes = capacity_bytes
        self._blocks: list[Block] = []
        """In order of address, freed ones included."""
        self.free_bytes = capacity_bytes
        self._live_names: set[str] = set()
        self._last_numbers: dict[str, int] = {}

    def allocate(self, size_bytes: int, *, on_device: bool, name: str = "") -> int:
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
        bisect.insort(self._blocks, block, key=lambda item: item.address)
        return block.address

    def _map(self, name: str, size_bytes: int) -> Allocation:
        try:
            data = np.zeros(size_bytes, np.uint8)
        except MemoryError:
            raise ArgumentError(f"{name}: this machine cannot map {size_bytes:,} bytes of device memory") from None
        # Which bytes are results is known only when the host copies them back.
        allocation = self._memory.map(name, data, "workspace")
        if self._tracks:
            allocation.mark(0, size_bytes, defined=False)
        return allocation

    def _name(self, on_device: bool) -> str:
        """That of the program's variable, numbered if a live allocation already has it."""
        found = _VARIABLE.search(self._misuse.text_at(self._misuse.call, 2))
        name = found[1] if found else "allocation"
        if not (on_device and name in self._live_names):
            return name
        self._last_numbers[name] = self._last_numbers.get(name, 1) + 1
        return f"{name}#{self._last_numbers[name]}"

    def free(self, address: int, *, on_device: bool) -> None:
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
            raise misuse.refuse(
                "bad-operand", f"is given {block.name}, which is {side} memory", *made, fix=f"use {call}"
            )
        if block.address != address:
            raise misuse.refuse(
                "bad-operand", f"is given a pointer {address - block.address} B into {block.name}", *made
            )
        if block.allocation:
            self._memory.allocations.remove(block.allocation)
            self.free_bytes += block.size_bytes
            self._live_names.discard(block.name)
        else:
            self._process.retire(address, block.padded_bytes)
        block.freed, block.allocation, block.doubts = misuse.call, None, []

    def block_at(self, address: int) -> Block | None:
        index = bisect.bisect(self._blocks, address, key=lambda item: item.address) - 1
        block = self._blocks[index] if index >= 0 else None
        return block if block and address < block.address + block.padded_bytes + _NEAR_BYTES * block.on_device else None

    def refuse_freed(self, block: Block | None, verb: str) -> None:
        if block and block.freed:
            where = self._misuse.locate(block.freed, "freed here")
            raise self._misuse.refuse("out-of-bounds", f"{verb} {block.name} after it was freed", *where)

    def _span(self, address: int, size_bytes: int, verb: str) -> _Span:
        """The part that lies in its allocation."""
        block, misuse = self.block_at(address), self._misuse
        if address == 0 or size_bytes < 0:
            raise misuse.refuse("bad-operand", f"{verb} {'a negative size' if address else 'through a null pointer'}")
        if block is None and is_on_device(address):
            raise misuse.refuse("out-of-bounds", f"{verb} device address {address:#x}, which is in no allocation")
        if block is None:
            return _Span(address, size_bytes, None)
        self.refuse_freed(block, verb)
        start = address - block.address
        if (excess := start + size_bytes - block.size_bytes) > 0:
            misuse.report(
                "out-of-bounds",
                "error",
                f"{misuse.call.name} {verb} {block.name}[{start:#06x}:{start + size_bytes:#06x}], "
                f"{excess} B past the end of {block.name} ({block.size_bytes} B)",
                *misuse.locate(block.made, "allocated here"),
            )
        return _Span(address, max(min(size_bytes, block.size_bytes - start), 0), block)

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

    def store(self, address: int, data: bytes) -> None:
        """For what the runtime itself puts on the device before a launch."""
        self.view(address, len(data), "an argument")[:] = np.frombuffer(data, np.uint8)
        self._note_write(_Span(address, len(data), self.block_at(address)), None)

    def fill(self, address: int, byte: int, size_bytes: int, work: Work | None) -> None:
        target = self._span(address, size_bytes, "writes")
        if target.data is None:
            for done in range(0, target.size_bytes, 1 << 20):
                self._process.write(address + done, bytes([byte]) * min(target.size_bytes - done, 1 << 20))
        else:
            target.data[:] = byte
        self._note_write(target, work)

    def copy(self, to: int, origin: int, size_bytes: int, work: Work | None) -> None:
        """`work` is None if the host itself waits for the copy."""
        target, source = self._span(to, size_bytes, "writes"), self._span(origin, size_bytes, "reads")
        size_bytes = min(target.size_bytes, source.size_bytes)
        target, source = replace(target, size_bytes=size_bytes), replace(source, size_bytes=size_bytes)
        self._check_order(source, work)
        if source.data is not None and target.data is not None:
            target.data[:] = source.data
        elif target.data is not None:
            self._process.read_into(origin, target.data.data)
        elif source.data is not None:
            self._process.write(to, source.data.data)
            self._check_written(source)
        else:
            self._process.write(to, self._process.read(origin, size_bytes))
        self._note_write(target, work)

    def _note_write(self, span: _Span, work: Work | None) -> None:
        if span.block and span.allocation and span.size_bytes:
            span.block.last_write = work or span.block.last_write
            if self._tracks:
                span.allocation.mark(span.offset, span.offset + span.size_bytes, defined=True)

    def _check_order(self, source: _Span, work: Work | None) -> None:
        """Only a warning, since whole allocations are compared, not bytes."""
        last = source.block.last_write if source.block else None
        if source.block and last and not self._streams.is_behind(last, work.stream if work else None):
            self._misuse.report(
                "race",
                "warning",
                f"{self._misuse.call.name} reads {source.block.name} while a stream may still be writing it",
                *self._misuse.locate(last.call, "writes it"),
                fix="synchronise that stream first, or wait for an event recorded on it",
            )

    def _check_written(self, span: _Span) -> None:
        """Programs copy back padding and scratch space, so never-written bytes count only if they are all there is."""
        if not (self._tracks and span.block and span.allocation and span.size_bytes):
            return
        granules, labels = span.allocation.undefined()
        near = (granules >= span.offset // GRANULE_BYTES) & (granules * GRANULE_BYTES < span.offset + span.size_bytes)
        offsets = granules[near, None] * GRANULE_BYTES + np.arange(GRANULE_BYTES) - span.offset
        copied = labels[near][(offsets >= 0) & (offsets < span.size_bytes)]
        if np.count_nonzero(copied == UNWRITTEN) == span.size_bytes:
            message = f"copies back {span.size_bytes:,} bytes of {span.block.name}, none of which was ever written"
            self._misuse.report("uninitialized", "warning", f"{self._misuse.call.name} {message}")
        elif (copied > UNWRITTEN).any():
            here = self._misuse.locate(self._misuse.call, "copied to the host")
            for doubt in span.block.doubts:
                self._misuse.add(replace(doubt, severity="warning", locations=(*doubt.locations, *here), _rows=()))

    def note_launch(self, execution: Execution, work: Work) -> None:
        for allocation in self._memory:
            if not (allocation.written and (block := self.block_at(allocation.address))):
                continue
            block.last_write = work
            if self._tracks and execution.origins is not None:
                findings = explain.undefined_findings(execution.recording, allocation, execution.origins)
                block.doubts = [finding for finding in findings if finding._rows] or block.doubts
                allocation.forget_origins()
