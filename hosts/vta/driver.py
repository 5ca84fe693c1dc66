"""A library with VTA's ten driver functions, and the process that serves it. See hosts/vta/driver.c."""

import json
import mmap
import os
import socket
import struct
import sys
from itertools import count
from pathlib import Path

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, Error
from davsim.hosts.cxx import compiler
from davsim.hosts.vta.streams import ConfigSource, run_stream
from davsim.isa.vta.config import load_config
from davsim.isa.vta.encoding import WORD_BYTES
from davsim.isa.vta.target import Vta
from davsim.sim.device import Device
from davsim.sim.engine.memory import LocalMemory
from davsim.sim.options import Options

_LIBRARY = "libdavsim_vta.so"
_MESSAGE, _ANSWER = struct.Struct("3q"), struct.Struct("q")
_SOCKET, _DRAM = 3, 4
_PAGE_BYTES = 4096


def build_vta_driver(version: str | None = None, *, config: ConfigSource = None) -> Path:
    """Builds a shared library that offers VTA's C driver functions, and returns its path.

    A VTA runtime linked against it runs on davsim, through this Python. Findings go to standard error, and one that is
    an error makes `VTADeviceRun` return 1. If `DAVSIM_VTA_TRACES` names a folder, each run's trace is saved there.
    """
    start = (
        f"import sys; sys.path.append({str(Path(__file__).parents[2])!r}); import {__name__} as m; m.serve(sys.argv[1])"
    )
    command = [sys.executable, "-P", "-c", start, Vta(load_config(config, version)).describe()]
    macro = "-DDAVSIM_COMMAND=" + ",".join(json.dumps(word, ensure_ascii=False) for word in command)
    source = Path(__file__).with_name("driver.c")
    return compiler.link_own(compiler.compile_object(source, compiler.preprocess_own(source, macro), "-O2"), _LIBRARY)


class _Server:
    def __init__(self, machine: Vta, dram: Array) -> None:
        self._machine, self._dram, self._device, self._runs = machine, dram, Device(machine, Options()), count()
        self._device.hardware.kept[0] = LocalMemory.acquire(machine, machine.cores[0].kind)

    def allocate(self, size_bytes: int, _: int) -> int:
        """The first gap that is large enough, with a free page on each side; 0 if there is none."""
        memory, address = self._device.memory, _PAGE_BYTES
        for allocation in memory:
            if address + size_bytes + _PAGE_BYTES <= allocation.address:
                break
            address = (allocation.address + len(allocation.data)) // _PAGE_BYTES * _PAGE_BYTES + 2 * _PAGE_BYTES
        if not 0 <= size_bytes <= len(self._dram) - address:
            return 0
        memory.map_at(f"dram@{address:#x}", address, self._dram[address : address + size_bytes])
        return address

    def release(self, address: int, _: int) -> int:
        memory = self._device.memory
        memory.allocations = [allocation for allocation in memory if allocation.address != address]
        return 0

    def run(self, address: int, instructions: int) -> int:
        number, stream = next(self._runs), self._dram[address : address + instructions * WORD_BYTES].tobytes()
        try:
            if not any(0 <= address - item.address <= len(item.data) - len(stream) for item in self._device.memory):
                raise ArgumentError(f"{instructions} instructions at {address:#x} are not inside an allocation")
            result = run_stream(self._device, self._machine.config, stream)
            if folder := os.environ.get("DAVSIM_VTA_TRACES"):
                result.trace.save(Path(folder) / f"run{number}.h5")
        except Error as error:
            print(f"davsim: VTA run {number}: {error}", file=sys.stderr)
            return 2
        for allocation in self._device.memory:  # The host can now write anywhere without our seeing it.
            if allocation.written:
                allocation.mark(0, len(allocation.data), defined=True)
        if result.findings:
            print(f"davsim: VTA run {number}:\n{result}", file=sys.stderr)
        return int(not result.ok)


def serve(description: str) -> None:
    server = _Server(Vta.target.restore(description), np.frombuffer(mmap.mmap(_DRAM, 0), np.uint8))
    with socket.socket(fileno=_SOCKET) as channel:
        while len(message := channel.recv(_MESSAGE.size, socket.MSG_WAITALL)) == _MESSAGE.size:
            request, first, second = _MESSAGE.unpack(message)
            channel.sendall(_ANSWER.pack((server.allocate, server.release, server.run)[request](first, second)))
