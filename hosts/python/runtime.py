"""acl's runtime for a Python program. Page-locked memory is protected while a copy uses it, so any code is checked."""

import mmap
from collections.abc import Callable, Mapping

from davsim.hosts.acl.memory import Block
from davsim.hosts.acl.runtime import Handler, Request, Runtime
from davsim.hosts.acl.streams import Stream
from davsim.hosts.acl.unwritten import HostCopy
from davsim.hosts.cxx.process import Call
from davsim.hosts.python.native import OwnProcess
from davsim.isa.model.records import READ, WRITE
from davsim.sim.dependencies.footprint import Rows
from davsim.sim.device import Device
from davsim.sim.graph import Work

_OPEN, _NO_STORES, _CLOSED = mmap.PROT_READ | mmap.PROT_WRITE, mmap.PROT_READ, 0


class PythonRuntime(Runtime):
    def __init__(
        self,
        process: OwnProcess,
        device: Device,
        handlers: Mapping[str, tuple[Handler, int]],
        run: Callable[[Request, Stream], object],
    ) -> None:
        super().__init__(process, device, handlers, run)
        self._own = process
        self._watched: dict[Block, dict[tuple[int, int], Work]] = {}
        """The last copy to use each block, by its mode and its chain."""
        self._protections: dict[Block, int] = {}

    def use_device(self, device: Device) -> None:
        """Another chip, or other options, for the same memory and streams."""
        device.graph, self.device, self.machine = self.device.graph, device, device.machine
        self.races.checks = device.options.check
        self.memory.tracks = device.options.check and device.options.values
        if not self.memory.tracks:
            for allocation in device.memory:
                allocation.mark(0, len(allocation.data), defined=True)

    def watch(self, mode: int, rows: Rows, work: Work) -> None:
        if block := self.memory.block_at(rows.address):
            self._watched.setdefault(block, {})[mode, work.chain] = work

    def note_unwritten_copy(self, copy: HostCopy) -> None:
        """What the program reads of ordinary memory is not seen."""
        self.misuse.add(copy.error)

    def note_overwrite(self, addresses: range) -> None:
        """No judgement waits on the host's memory."""

    def check_accesses(self) -> None:
        """Those that the program's own code has made to protected pages. A block is reported once."""
        reported, call = set[Block](), self.misuse.call
        if lines := self._own.lines_of_access:
            self.misuse.call = Call("the host", (), *lines[0], 0, lines[1:])
        for address, stores in self._own.take_accesses():
            block = self.memory.block_at(address)
            self._protections.clear()
            if block is None or block in reported:
                continue
            if block.freed:
                where = self.misuse.locate(block.freed, "freed here")
                self.misuse.report("out-of-bounds", "error", f"the host uses {block.name} after it was freed", *where)
                reported.add(block)
            elif self.races.check_host_access(WRITE if stores else READ, Rows(address, 1)):
                self._watched[block] = {}
                reported.add(block)
        self.misuse.call = call

    def protect_pages(self) -> None:
        """Before the program goes on. What was touched until now was touched by the runtime itself."""
        if self._own.take_accesses():
            self._protections.clear()
        for block, copies in list(self._watched.items()):
            modes = {mode for (mode, _), work in copies.items() if not self.streams.host.reaches(work)}
            protection = _CLOSED if WRITE in modes else _NO_STORES if modes else _OPEN
            if not block.freed and protection != self._protections.get(block):
                self._own.protect(block.address, block.padded_bytes, protection)
            self._protections[block] = protection
            if block.freed or not modes:
                del self._watched[block], self._protections[block]
