"""A host program as it runs. Its crashes, its exit and its standard streams are its own. runtime.c is the other end."""

import os
import socket
import struct
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from enum import IntEnum, IntFlag
from pathlib import Path
from typing import NamedTuple, Protocol

from davsim.base.errors import Error


class _Command(IntEnum):
    RETURN = 0
    READ = 1
    WRITE = 2
    MAP = 3
    RETIRE = 4
    FLUSH = 5
    MARK = 6
    READ_MARKS = 7
    WRITE_MARKS = 8
    FOLLOW = 9
    READ_LOADS = 10
    FORGET = 11


class Mark(IntFlag):
    """Bits kept for each byte of the program's memory. Code that is watched stops by making the call `host_access`."""

    NONE = 0
    STOPS_LOADS = 1
    STOPS_STORES = 2
    UNSTORED = 4
    """A store clears all the marks of such a byte."""


class Call(NamedTuple):
    name: str
    words: tuple[int, ...]
    file: str
    """Empty if the caller was not built by davsim."""
    line: int
    thread: int = 0
    callers: tuple[tuple[str, int], ...] = ()
    """The lines of a Python program that led to it, the nearest first."""


class Host(Protocol):
    """The memory and the output of whatever makes the calls."""

    def read(self, address: int, size_bytes: int) -> bytes: ...

    def read_into(self, address: int, target: memoryview) -> None: ...

    def write(self, address: int, data: bytes | memoryview) -> None: ...

    def map(self, size_bytes: int) -> int:
        """The address of fresh memory, or -1."""

    def retire(self, address: int, size_bytes: int) -> None:
        """Gives back what `map` gave. The addresses are not used again."""

    def flush_output(self) -> None: ...


class ProgramEndedError(Exception):
    """It died while it was being served."""


class Process:
    """Use it in a `with` block."""

    def __init__(self, executable: Path, arguments: Sequence[str], variables: Mapping[str, str]) -> None:
        self._channel, theirs = socket.socketpair()
        self._faults, fault_end = os.pipe()
        os.set_blocking(self._faults, False)
        try:
            environment = {**os.environ, **variables, "DAVSIM_CHANNELS": f"{theirs.fileno()},{fault_end}"}
            self._child = subprocess.Popen(
                [executable, *arguments], env=environment, pass_fds=(theirs.fileno(), fault_end)
            )
        except OSError as error:
            raise Error(f"{executable}: cannot start the program ({error.strerror}); set DAVSIM_CACHE_DIR") from None
        finally:
            theirs.close()
            os.close(fault_end)

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._child.wait()
        self._channel.close()
        os.close(self._faults)

    def calls(self) -> Iterator[Call]:
        """Until the program ends. Each is to be answered with `finish_call`."""
        with suppress(ProgramEndedError):
            while True:
                thread, *sizes = struct.unpack("4q", self._receive(32))
                name, site, words = map(self._receive, sizes)
                file, _, line = os.fsdecode(site).rpartition(":")
                yield Call(name.decode(), struct.unpack(f"{len(words) // 8}q", words), file, int(line or 0), thread)

    def wait(self) -> int:
        """Its exit status, or minus the signal that ended it."""
        return self._child.wait()

    def fault_address(self) -> int | None:
        with suppress(BlockingIOError):
            if data := os.read(self._faults, 8):
                return int.from_bytes(data, "little")
        return None

    def finish_call(self, result: int) -> None:
        self._command(_Command.RETURN, result, 0)

    def read(self, address: int, size_bytes: int) -> bytes:
        data = bytearray(size_bytes)
        self.read_into(address, memoryview(data))
        return bytes(data)

    def read_into(self, address: int, target: memoryview) -> None:
        self._command(_Command.READ, address, len(target))
        self._receive_into(target)
        self._receive(8)

    def mark(self, address: int, size_bytes: int, mark: Mark) -> None:
        """Adds the mark to those that the bytes have. `NONE` clears them."""
        self._command(_Command.MARK, address, size_bytes, mark)
        self._receive(8)

    def read_marks(self, address: int, size_bytes: int) -> bytes:
        self._command(_Command.READ_MARKS, address, size_bytes)
        return self._receive(size_bytes + 8)[:size_bytes]

    def write_marks(self, address: int, marks: memoryview) -> None:
        self._order(_Command.WRITE_MARKS, address, len(marks), marks)

    def follow_loads(self, address: int, size_bytes: int) -> int:
        """Has the program note which of these bytes it loads. Returns the slot of the notes, or -1 if none is free."""
        return self._order(_Command.FOLLOW, address, size_bytes)

    def read_loads(self, slot: int, size_bytes: int) -> bytes:
        self._command(_Command.READ_LOADS, slot, size_bytes)
        return self._receive(size_bytes + 8)[:size_bytes]

    def forget_loads(self, slot: int) -> None:
        self._order(_Command.FORGET, slot, 0)

    def write(self, address: int, data: bytes | memoryview) -> None:
        self._order(_Command.WRITE, address, len(data), data)

    def map(self, size_bytes: int) -> int:
        return self._order(_Command.MAP, 0, size_bytes)

    def retire(self, address: int, size_bytes: int) -> None:
        self._order(_Command.RETIRE, address, size_bytes)

    def flush_output(self) -> None:
        self._order(_Command.FLUSH, 0, 0)

    def _order(self, command: _Command, address: int, size_bytes: int, data: bytes | memoryview = b"") -> int:
        self._command(command, address, size_bytes)
        if len(data):
            self._send(data)
        return int.from_bytes(self._receive(8), "little", signed=True)

    def _command(self, command: _Command, address: int, size_bytes: int, mark: Mark = Mark.NONE) -> None:
        self._send(struct.pack("4q", command, address, size_bytes, mark))

    def _send(self, data: bytes | memoryview) -> None:
        try:
            self._channel.sendall(data)
        except ConnectionError:
            raise ProgramEndedError from None

    def _receive(self, size_bytes: int) -> bytes:
        data = bytearray(size_bytes)
        self._receive_into(memoryview(data))
        return bytes(data)

    def _receive_into(self, target: memoryview) -> None:
        with suppress(ConnectionError):
            while len(target) and (count := self._channel.recv_into(target)):
                target = target[count:]
        if len(target):
            raise ProgramEndedError
