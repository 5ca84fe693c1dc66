"""What our headers can ask of Python through `davsim_request`. It costs microseconds, so it is for rare events."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import Error, NotModelledError
from davsim.frontend.native import Task
from davsim.isa.model.records import GLOBAL_SPACE
from davsim.isa.model.sites import Site
from davsim.sim.engine.engine import Engine
from davsim.sim.engine.state import VALUES
from davsim.traces.findings import Severity

_LONGEST_TEXT = 1 << 16


@dataclass(frozen=True)
class Remark:
    """A finding that does not have its lines yet."""

    kind: str
    severity: Severity
    message: str
    place: int
    core: int
    fix: str | None = None
    notes: tuple[str, ...] = ()


@dataclass
class Request:
    engine: Engine
    task: Task
    core: int
    block: int
    place: int
    arguments: tuple[int, ...]
    remarks: list[Remark]
    notes: list[str]
    site: Callable[[], Site]
    """Of the request. It takes a while to find."""
    call_chains: Callable[[], list[Site]]
    """Of every site in the program, reached or not, as far as inlining shows them."""
    stop: bool = False
    """Set it to end the launch."""

    def read(self, address: int, size_bytes: int) -> bytes:
        """From the kernel's stack or its module."""
        if not self.task.owns(address, size_bytes):
            raise Error(f"the kernel passed {address:#x} where its own data was expected")
        return ctypes.string_at(address, size_bytes)

    def bytes_from(self, space: int, address: int) -> Array:
        """The device's, from the address to the end of its array or of this core's memory."""
        hardware = self.engine.hardware
        if space == GLOBAL_SPACE:
            holders = (item for item in hardware.memory if 0 <= address - item.address < len(item.data))
            return next((item.data[address - item.address :] for item in holders), np.empty(0, np.uint8))
        table = int(self.engine.cores[self.core]["origins"]) + 8 * VALUES
        origin = (ctypes.c_int64 * (space + 1)).from_address(table)[space]
        return np.frombuffer(ctypes.string_at(origin, hardware.machine.memories[space].size_bytes), np.uint8)[address:]

    def text(self, address: int) -> str:
        size = 0
        while size < _LONGEST_TEXT and self.read(address + size, 1) != b"\0":
            size += 1
        return self.read(address, size).decode(errors="replace")

    def remark(
        self, kind: str, severity: Severity, message: str, fix: str | None = None, notes: tuple[str, ...] = ()
    ) -> None:
        self.remarks.append(Remark(kind, severity, message, self.place, self.core, fix, notes))


Service = Callable[[Request], int]
"""Its result is that of `davsim_request`."""


def not_modelled(request: Request) -> int:
    """Takes the name of what is not."""
    raise NotModelledError(request.text(request.arguments[0]))


def core_number(request: Request) -> int:
    """Cube cores come first."""
    return request.core


def note(request: Request) -> int:
    """Takes a line for the notes of the run."""
    request.notes.append(request.text(request.arguments[0]))
    return 0
