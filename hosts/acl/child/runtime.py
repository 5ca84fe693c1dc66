"""Serves a host program's calls until its process ends, and explains how it ended."""

import signal
from collections.abc import Callable, Mapping

from davsim.base.errors import FileError
from davsim.hosts.acl.child.marks import MarkedCopies
from davsim.hosts.acl.child.shared import SharedMemory
from davsim.hosts.acl.child.spare_room import SpareRoom
from davsim.hosts.acl.memory import is_on_device
from davsim.hosts.acl.runtime import Handler, Handlers, Request, Runtime
from davsim.hosts.acl.streams import Stream
from davsim.hosts.acl.unwritten import HostCopy
from davsim.hosts.cxx.process import Call, Process, ProgramEndedError
from davsim.isa.model.records import READ, WRITE
from davsim.sim.dependencies.footprint import Rows
from davsim.sim.device import Device
from davsim.sim.graph import Work
from davsim.traces.findings import Finding


class ProgramRuntime(Runtime):
    def __init__(
        self,
        process: Process,
        device: Device,
        handlers: Mapping[str, tuple[Handler, int]],
        run: Callable[[Request, Stream], object],
        *,
        core: str | None,
    ) -> None:
        super().__init__(process, device, {**handlers, **HANDLERS}, run, core=core)
        self._child, self._in_call = process, False
        self.marked = MarkedCopies(process, self.races, self.streams)
        self.spare_room = SpareRoom(process, self.misuse)
        self.shared = SharedMemory(process, self.misuse, self.memory, self.unwritten)

    def watch(self, mode: int, rows: Rows, work: Work) -> None:
        self.marked.watch(mode, rows, work)

    def note_unwritten_copy(self, copy: HostCopy) -> None:
        self.spare_room.defer(copy)

    def note_overwrite(self, addresses: range) -> None:
        self.spare_room.settle(addresses)

    def serve_until_exit(self, launch: Callable[[Call], None]) -> int:
        """Returns the program's exit status, or minus the signal that ended it."""
        for call in self._child.calls():
            self.misuse.call, self._in_call = call, True
            try:
                self._child.finish_call(self.serve(call, launch))
            except ProgramEndedError:
                break
            self._in_call = False
        status = self._child.wait()
        if -status in (signal.SIGPIPE, signal.SIGXFSZ):
            raise FileError(f"the host program could not write its output: {signal.strsignal(-status)}")
        if status < 0:
            self._explain_death(-status)
        else:
            self.shared.finish()
            self.report_unreleased_waits()
        return status

    def _explain_death(self, number: int) -> None:
        misuse, address = self.misuse, self._child.fault_address() or 0
        name = signal.Signals(number).name if number in signal.Signals.__members__.values() else f"signal {number}"
        message, fix, block = f"the host program died of {name}", None, self.memory.block_at(address)
        locations = misuse.locate(misuse.call, "in this call" if self._in_call else "its last call to the device")
        if is_on_device(address):
            message += f": it used {block.name if block else 'a device pointer'} as if it were host memory"
            fix = "copy device memory with aclrtMemcpy"
        elif block and block.freed:
            message += f": it used {block.name} after it was freed"
            locations = misuse.locate(block.freed, "freed here")
        misuse.add(Finding("crash", "error", message, locations, fix))


# What runtime.c and tikicpulib.h call. No header of acl declares these.

HANDLERS = Handlers()


@HANDLERS.serves("host_access")
def check_host_access(runtime: ProgramRuntime, address: int, size_bytes: int, stores: int) -> None:
    if not runtime.shared.check_load(address, size_bytes):
        runtime.marked.check_access(WRITE if stores else READ, Rows(address, size_bytes))


@HANDLERS.serves("host_exit")
def settle_copies(runtime: ProgramRuntime) -> None:
    runtime.spare_room.settle(range(1 << 64))


@HANDLERS.serves("GmAlloc", value=True)
def allocate_shared(runtime: ProgramRuntime, size_bytes: int) -> int:
    return runtime.shared.allocate(size_bytes)


@HANDLERS.serves("GmFree")
def free_shared(runtime: ProgramRuntime, address: int) -> None:
    runtime.shared.free(address)


@HANDLERS.serves("shared_on_device")
def shared_on_device(runtime: ProgramRuntime, address: int) -> int:
    return runtime.shared.on_device(address)


@HANDLERS.serves("set_tiling_key")
def set_tiling_key(runtime: ProgramRuntime, key: int) -> None:
    runtime.tiling_key = key % (1 << 64)


@HANDLERS.serves("shared_copy_in")
def copy_in(runtime: ProgramRuntime) -> None:
    if runtime.contexts.current() is None:
        runtime.contexts.use_default()
    if runtime.tiling_key is None:
        runtime.tiling_key = 0
    runtime.shared.copy_in()


@HANDLERS.serves("shared_copy_out")
def copy_out(runtime: ProgramRuntime) -> None:
    runtime.streams.synchronise_all()
    runtime.shared.copy_out()
