"""The libraries of `davsim build` that this process has loaded, and the serving of their launches."""

import ctypes
import os

from davsim.base.errors import FileError
from davsim.hosts.acl.calls.interfaces import Interfaces
from davsim.hosts.acl.calls.launches import LAUNCH_CALLS, submit_launch
from davsim.hosts.acl.runtime import Handler, Runtime
from davsim.hosts.cxx.build import HostKernel
from davsim.hosts.cxx.process import Call
from davsim.hosts.libraries import manifest, stand_ins
from davsim.hosts.libraries.kernels import LoadedFile
from davsim.hosts.op_api.folders import Settings, folders_in
from davsim.hosts.op_host.platform import platform_environment
from davsim.isa.model.machine import Machine


class Libraries:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._stand_in: ctypes.CDLL | None = None
        self._seen: set[tuple[str, bytes]] = set()
        self._files: dict[int, LoadedFile] = {}
        self._kernels: dict[tuple[int, int], HostKernel] = {}
        """Those that have been launched."""
        self._unread: list[manifest.Library] = []
        """The libraries with operator projects whose functions are not yet in `_aclnn`."""
        self._aclnn: dict[str, tuple[Handler, int]] = {}
        self._stale: list[FileError] = []
        """Why each library from another version of davsim cannot be used."""

    def preload(self) -> None:
        """Gives host code the chip's figures, and the toolkit's libraries for when it loads one by name."""
        os.environ.update(platform_environment(self._machine))
        self._stand_in = stand_ins.load()

    def serve(self, runtime: Runtime, call: Call) -> int | None:
        """For a call that has no handler in `hosts.acl`. None means success."""
        if call.name.startswith("aclnn"):
            handler, count = self._aclnn_handler(runtime, call.name)
            return handler(runtime, *call.words[:count])
        if call.name in LAUNCH_CALLS and call.words[:2] not in self._kernels:
            number, index = call.words[:2]
            self._kernels[number, index] = self._file(number).kernel(index, runtime.core)
        submit_launch(runtime, self._kernels, call)
        return None

    def _aclnn_handler(self, runtime: Runtime, name: str) -> tuple[Handler, int]:
        """Of the libraries that have the function, the first to be loaded serves it."""
        if name not in self._aclnn:
            self._find()
        while name not in self._aclnn and self._unread:
            note = self._unread[0]
            settings = Settings(self._machine, runtime.core or note.core, note.auto_sync)
            folders = [folder for item in note.projects for folder in folders_in(item.source(), settings)]
            self._aclnn = Interfaces(folders).handlers() | self._aclnn
            del self._unread[0]
        if name in self._aclnn:
            return self._aclnn[name]
        gone = FileError(f"no operator project has {name} any longer; build its library again")
        raise self._stale[-1] if self._stale else gone

    def has_kernels(self) -> bool:
        self._find()
        return bool(self._files or self._unread or self._aclnn or self._stale)

    def _file(self, number: int) -> LoadedFile:
        if number not in self._files:
            self._find()
        if number in self._files:
            return self._files[number]
        lost = FileError("a library launches a kernel, but has lost its section .note.davsim; build it again")
        raise self._stale[-1] if self._stale else lost

    def _find(self) -> None:
        for library, segment in stand_ins.note_segments(self._stand_in or stand_ins.load()):
            if (library, segment) not in self._seen:
                self._seen.add((library, segment))
                try:
                    for note in manifest.notes_in(segment, library):
                        self._add(note, library)
                except FileError as error:
                    self._stale.append(error)

    def _add(self, note: manifest.Note, library: str) -> None:
        if isinstance(note, manifest.Library):
            self._unread += [note] if note.projects else []
        else:
            self._files[note.number] = LoadedFile(note, library, self._machine)
