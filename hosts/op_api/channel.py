"""Runs hand-written aclnn functions. They are the user's code, so they have a process of their own, which lasts as
their static variables must. driver.cpp is the other end.

A value travels as its tag and then its words. Bytes have their length before them.
"""

import os
import socket
import struct
import subprocess
import tempfile
import weakref
from collections.abc import Callable, Sequence
from enum import IntEnum
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from davsim.base.errors import Error
from davsim.hosts.op_api.views import Shape, Storage, View
from davsim.hosts.op_host.calling import MOST_SECONDS, HostError, ending, failure, log_tail
from davsim.hosts.op_host.platform import platform_environment
from davsim.hosts.projects.definition import numpy_type, type_number
from davsim.isa.model.machine import Machine


class _Tag(IntEnum):
    NONE = 0
    BOOL = 1
    WHOLE = 2
    FLOAT = 3
    DOUBLE = 4
    TEXT = 5
    ELEMENTS = 6
    LIST = 7
    TENSOR = 8
    EXECUTOR = 9


class Changed(NamedTuple):
    """An answer that makes the program's own tensor `old` into `new`."""

    old: View
    new: View


class Returned(NamedTuple):
    status: int
    workspace_bytes: int
    executor: Any
    log: str


class _Values:
    """Those of one call, in which the numbers of storages and executors hold."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._objects: list[Any] = []
        self._keys: dict[View, int] = {}
        """Of the tensors that the program has. Its own keys are addresses, and ours are negative."""

    def _number(self, item: object) -> int:
        if item not in self._objects:
            self._objects.append(item)
        return self._objects.index(item)

    def encoded(self, value: Any) -> bytes:
        if value is None:
            return _words(_Tag.NONE)
        if isinstance(value, int):
            return _words(_Tag.WHOLE, value)
        if isinstance(value, str):
            return _words(_Tag.TEXT) + _sized(os.fsencode(value))
        if isinstance(value, np.ndarray):
            count = value.size if value.ndim else -1
            return _words(_Tag.ELEMENTS, type_number(value.dtype, "an array"), count) + _sized(value.tobytes())
        if isinstance(value, Changed):
            self._keys[value.new] = self._keys[value.old]
            return self.encoded(value.new)
        if isinstance(value, list):
            return _words(_Tag.LIST, len(value)) + b"".join(map(self.encoded, value))
        if not isinstance(value, View):
            return _words(_Tag.EXECUTOR, self._number(value))
        key = self._keys.setdefault(value, -1 - len(self._keys))
        formats = (value.view_format, value.format, value.origin_format)
        sizes = (value.strides, value.shape, value.stored_shape, value.origin_shape)
        parts = [_words(_Tag.TENSOR, key, self._number(value.storage), value.offset, value.type, *formats)]
        parts += [_sized(_words(*items)) for items in sizes]
        return b"".join([*parts, _words(0) if value.host is None else _words(1) + _sized(value.host)])

    def _take(self, size_bytes: int) -> bytes:
        data = self._stream.read(size_bytes)
        if len(data) < size_bytes:
            raise EOFError
        return data

    def _word(self) -> int:
        return int.from_bytes(self._take(8), "little", signed=True)

    def _bytes(self) -> bytes:
        return self._take(self._word())

    def _sizes(self) -> Shape:
        return tuple(np.frombuffer(self._bytes(), np.int64).tolist())

    def read(self) -> Any:
        match _Tag(self._word()):
            case _Tag.NONE:
                return None
            case _Tag.BOOL:
                return bool(self._word())
            case _Tag.WHOLE:
                return self._word()
            case _Tag.FLOAT:
                return np.float32(struct.unpack("d", self._take(8))[0])
            case _Tag.DOUBLE:
                return struct.unpack("d", self._take(8))[0]
            case _Tag.TEXT:
                return os.fsdecode(self._bytes())
            case _Tag.ELEMENTS:
                dtype, count = numpy_type(self._word(), "an array"), self._word()
                return np.frombuffer(self._bytes(), dtype).reshape(() if count < 0 else count)
            case _Tag.LIST:
                return [self.read() for _ in range(self._word())]
            case _Tag.EXECUTOR:
                return self._objects[self._word()]
            case _Tag.TENSOR:
                return self._tensor()

    def _tensor(self) -> View:
        key, number = self._word(), self._word()
        storage: Storage = self._objects[number]
        view = View(
            storage=storage,
            offset=self._word(),
            type=self._word(),
            view_format=self._word(),
            format=self._word(),
            origin_format=self._word(),
            strides=self._sizes(),
            shape=self._sizes(),
            stored_shape=self._sizes(),
            origin_shape=self._sizes(),
            host=self._bytes() if self._word() else None,
        )
        self._keys[view] = key
        return view


def _words(*words: int) -> bytes:
    return struct.pack(f"{len(words)}q", *words)


def _sized(data: bytes) -> bytes:
    return _words(len(data)) + data


class _Child:
    def __init__(self, executable: Path, machine: Machine) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs, tempfile.NamedTemporaryFile() as file:
            self.log = Path(file.name).open("a+b", buffering=0)  # noqa: SIM115
            try:
                self.process = subprocess.Popen(
                    [executable, str(theirs.fileno()), str(MOST_SECONDS)],
                    stdin=subprocess.DEVNULL,
                    stdout=self.log,
                    stderr=self.log,
                    env={**os.environ, **platform_environment(machine)},
                    pass_fds=[theirs.fileno()],
                )
            except OSError as error:
                raise Error(f"{executable}: cannot run it: {error.strerror}") from None
            self.reader, self.socket = ours.makefile("rb"), ours.dup()
        self.end = weakref.finalize(self, _end, self.process, self.reader, self.socket, self.log)


def _end(process: "subprocess.Popen[bytes]", *files: Any) -> None:
    process.kill()
    process.wait()
    for file in files:
        file.close()


class Channel:
    def __init__(self, executable: Path, machine: Machine) -> None:
        self._executable, self._machine = executable, machine
        self._child: _Child | None = None

    def call(self, name: str, wholes: Sequence[Any], reals: Sequence[int], serve: Callable[..., Any]) -> Returned:
        """`serve` answers the function's requests. It takes the name of one and then its arguments."""
        child, self._child = self._child or _Child(self._executable, self._machine), None
        values = _Values(child.reader)
        child.log.truncate(0)
        try:
            child.socket.sendall(b"".join(map(values.encoded, (name, list(wholes), list(reals)))))
            while (request := values.read())[0] != "return":
                child.socket.sendall(values.encoded(serve(*request)))
            returned = Returned(request[1], request[2], request[3], log_tail(child.log))
            child.socket.sendall(values.encoded(None))
            self._child = child
            return returned
        except (EOFError, ConnectionError):
            raise self._death(child) from None
        finally:
            if self._child is None:
                child.end()

    def _death(self, child: _Child) -> HostError:
        return failure(ending(child.process.wait()), log_tail(child.log))
