"""davsim's end of the channel to a task runtime, which runs in another process and shares the graph's memory."""

import os
import signal
import socket
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress

from davsim.sim.tasks.graph import TaskGraph
from davsim.sim.tasks.memory import WINDOW_BYTES

Handler = Callable[..., int | None]
"""Takes the fields of a request as text."""


class Channel:
    def __init__(self, graph: TaskGraph) -> None:
        self._graph = graph
        self._own, self._theirs = socket.socketpair()
        self.descriptors = (self._theirs.fileno(), graph.memory.file)
        """Those that the runtime's process has to inherit."""
        self.connection = (*self.descriptors, graph.memory.base, WINDOW_BYTES)
        """The arguments of `davsim::connect`."""

    def serve(self, handlers: Mapping[str, Handler]) -> None:
        """Once the process has started. Returns when that has ended, or the graph has stopped."""
        self._theirs.close()
        handlers = {"room": self._room, **handlers}
        with self._own, self._own.makefile("rb") as lines, suppress(ConnectionError):
            for line in lines:
                name, *fields = os.fsdecode(line).removesuffix("\n").split("\t")
                answer = handlers[name](*fields)
                if self._graph.has_stopped:
                    return
                self._own.sendall(struct.pack("q", answer or 0))

    def _room(self, size_bytes: str) -> int:
        return self._graph.memory.allocate("the arguments", int(size_bytes)).address


def numbers(field: str) -> list[int]:
    return [int(word) for word in field.split()]


def ending(status: int) -> str:
    """`status` is an exit status, or minus a signal."""
    return f"crashed ({signal.strsignal(-status)})" if status < 0 else f"ended with status {status}"
