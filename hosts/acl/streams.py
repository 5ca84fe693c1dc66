"""Streams, events and contexts. Work runs as it is submitted, and clocks tell what the host has waited for."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from davsim.hosts.acl.misuse import Code, Misuse
from davsim.hosts.cxx.process import Call

_FIRST_HANDLE = 1 << 40


class Work(NamedTuple):
    stream: int
    number: int
    call: Call


@dataclass
class Handle:
    destroyed: Call | None = None
    clock: dict[int, int] = field(default_factory=dict)
    """For each stream, how much of its work is behind this."""

    def follow(self, other: "Handle") -> None:
        for stream, number in other.clock.items():
            self.clock[stream] = max(number, self.clock.get(stream, 0))


@dataclass
class Stream(Handle):
    fault: Code = Code.SUCCESS
    """For the next synchronisation to return."""


@dataclass
class Event(Handle):
    time_us: float | None = None


class Context(Handle):
    pass


H = TypeVar("H", bound=Handle)


class Streams:
    def __init__(self, misuse: Misuse) -> None:
        self._misuse = misuse
        self._handles: dict[int, Handle] = {0: Stream()}
        self._busy: dict[int, Stream] = {}
        """Those that were given work since the whole device was last waited for."""
        self.host = Handle()
        self.time_us = 0.0
        """Of all launches so far."""

    def create(self, handle: Handle) -> int:
        number = _FIRST_HANDLE + 64 * len(self._handles)
        self._handles[number] = handle
        return number

    def get(self, kind: type[H], number: int) -> H:
        handle, noun = self._handles.get(number), kind.__name__.lower()
        if not isinstance(handle, kind):
            raise self._misuse.refuse("bad-operand", f"is given {number % (1 << 64):#x}, which is no {noun}")
        if handle.destroyed:
            where = self._misuse.locate(handle.destroyed, "destroyed here")
            raise self._misuse.refuse("state", f"uses the {noun} after it was destroyed", *where)
        return handle

    def destroy(self, kind: type[Handle], number: int) -> None:
        handle = self.get(kind, number)
        if isinstance(handle, Stream):
            self.host.follow(handle)
        handle.destroyed = self._misuse.call if number else None

    def submit(self, number: int) -> Work:
        stream = self._busy[number] = self.get(Stream, number)
        stream.follow(self.host)
        stream.clock[number] = stream.clock.get(number, 0) + 1
        return Work(number, stream.clock[number], self._misuse.call)

    def is_behind(self, work: Work, stream: int | None) -> bool:
        """Whether the stream, or the host, has waited for the work."""
        return (self.host if stream is None else self._handles[stream]).clock.get(work.stream, 0) >= work.number

    def synchronise(self, stream: Stream) -> Code:
        self.host.follow(stream)
        fault, stream.fault = stream.fault, Code.SUCCESS
        return fault

    def synchronise_all(self) -> Code:
        busy, self._busy = self._busy, {}
        return max(map(self.synchronise, busy.values()), default=Code.SUCCESS)
