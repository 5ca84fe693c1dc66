"""This process as a host: its memory, and the calls that its libraries make. serving.c is the other end."""

import atexit
import ctypes
import sys
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_int64, c_uint64, c_void_p
from pathlib import Path

from davsim.hosts.cxx import compiler
from davsim.hosts.python.lines import Line, running_lines
from davsim.isa.model.calls import GLOBAL_END, GLOBAL_START

_SERVER = ctypes.CFUNCTYPE(c_int64, c_char_p, c_char_p, c_int64, POINTER(c_int64))
_MOST_ACCESSES = 4096

Server = Callable[[bytes, bytes | None, int, "ctypes._Pointer[c_int64]"], int]
"""Takes a call's name, its `file:line`, and the count and the address of its words. It must not raise."""


class OwnProcess:
    def __init__(self, serve: Server, catch_up: Callable[[], None]) -> None:
        """`catch_up` is called as soon as Python can, after `has_error` was set or a protected page was touched. What
        it raises is raised in the program."""
        path = Path(__file__).with_name("serving.c")
        built = compiler.link_own(compiler.compile_object(path, compiler.preprocess_own(path), "-O1"), "libserving.so")
        self._library = library = ctypes.PyDLL(str(built), ctypes.RTLD_GLOBAL)
        library.davsim_map.argtypes, library.davsim_map.restype = [c_int64], c_int64
        library.davsim_retire.argtypes = [c_int64, c_int64]
        library.davsim_protect.argtypes = [c_int64, c_int64, c_int]
        self.has_error = c_int.in_dll(library, "davsim_has_error")
        self._access_count = c_int64.in_dll(library, "davsim_access_count")
        self._accesses = (c_int64 * 2 * _MOST_ACCESSES).in_dll(library, "davsim_accesses")
        self.lines_of_access: tuple[Line, ...] = ()
        """Of the first access that `take_accesses` will give."""
        self._server, self._catch_up = _SERVER(serve), catch_up
        self._note_lines = lambda: setattr(self, "lines_of_access", running_lines())
        c_uint64.in_dll(library, "davsim_device_start").value = GLOBAL_START
        c_uint64.in_dll(library, "davsim_device_end").value = GLOBAL_END
        c_void_p.in_dll(library, "davsim_catch_up").value = id(self._catch_up)
        c_void_p.in_dll(library, "davsim_note_lines").value = id(self._note_lines)
        server = c_void_p.in_dll(library, "davsim_server")
        server.value = ctypes.cast(self._server, c_void_p).value
        atexit.register(setattr, server, "value", None)
        self._flush = ctypes.CDLL(None).fflush

    def read(self, address: int, size_bytes: int) -> bytes:
        return ctypes.string_at(address, size_bytes)

    def read_into(self, address: int, target: memoryview) -> None:
        target[:] = _bytes_at(address, len(target))

    def write(self, address: int, data: bytes | memoryview) -> None:
        _bytes_at(address, len(data))[:] = data

    def map(self, size_bytes: int) -> int:
        return int(self._library.davsim_map(size_bytes))

    def retire(self, address: int, size_bytes: int) -> None:
        self._library.davsim_retire(address, size_bytes)

    def flush_output(self) -> None:
        self._flush(None)
        sys.stdout.flush()

    def take_faults(self) -> None:
        """So that a crash on a device pointer is explained."""
        self._library.davsim_take_faults()

    def protect(self, address: int, size_bytes: int, protection: int) -> None:
        """For what `map` gave. `protection` is as for `mmap`."""
        self._library.davsim_protect(address, size_bytes, protection)

    def take_accesses(self) -> list[tuple[int, int]]:
        """The first on each protected page since the last call, as its address and whether it stores."""
        if not (count := self._access_count.value):
            return []
        self._access_count.value, self.lines_of_access = 0, ()
        return [(address, stores) for address, stores in self._accesses[: min(count, _MOST_ACCESSES)]]


def _bytes_at(address: int, size_bytes: int) -> memoryview:
    return memoryview((ctypes.c_ubyte * size_bytes).from_address(address)).cast("B")
