"""Libraries under the names of the toolkit's, for programs that load those by name and builds that look for them."""

import ctypes
import os
from pathlib import Path

from davsim.base.fingerprint import digest
from davsim.frontend.clang import toolchain
from davsim.frontend.clang.cache import built
from davsim.hosts.cxx import calls
from davsim.hosts.cxx.build import RUNTIME_LIBRARIES, STOOD_IN_FOR


class _NoteSegment(ctypes.Structure):
    _fields_ = (("library", ctypes.c_char_p), ("start", ctypes.c_void_p), ("size", ctypes.c_int64))


def runtime_object() -> Path:
    return calls.runtime_object(Path(__file__).with_name("runtime.c"))


def folder() -> Path:
    """Holds `libNAME.so` for each name. Those that are not `RUNTIME_LIBRARIES` only satisfy a linker."""
    runtime = runtime_object()

    def build(into: Path) -> None:
        for name in STOOD_IN_FOR:
            library = into / f"lib{name}.so"
            if name in RUNTIME_LIBRARIES:
                toolchain.run("ld.lld", ["-shared", "-znoexecstack", "-soname", library.name, runtime, "-o", library])
            else:
                library.write_text("/* An empty linker script. */\n")

    return built("host", digest(runtime.parent.name, STOOD_IN_FOR, RUNTIME_LIBRARIES), build)


def load() -> ctypes.CDLL:
    """Loads all that have code, and returns one."""
    found = folder()
    libraries = [ctypes.CDLL(str(found / f"lib{name}.so"), os.RTLD_GLOBAL) for name in RUNTIME_LIBRARIES]
    return libraries[0]


def note_segments(stand_in: ctypes.CDLL) -> list[tuple[str, bytes]]:
    """The ELF notes in this process, each with its library's path. They are read from memory, since the file may have
    been replaced."""
    items = (_NoteSegment * 0)()
    while (count := stand_in.davsim_note_segments(items, ctypes.c_int64(len(items)))) > len(items):
        items = (_NoteSegment * count)()
    return [(os.fsdecode(item.library or b""), ctypes.string_at(item.start, item.size)) for item in items[:count]]
