"""Where each stream, and the host, has got to in the device's graph of work.

Work runs as it is submitted. The graph says what a device would be certain to have finished by then.
"""

from dataclasses import dataclass
from typing import NamedTuple

from davsim.hosts.acl.handles import Handle
from davsim.hosts.acl.misuse import Code
from davsim.sim.dependencies.pending import Pending
from davsim.sim.graph import Graph, Work

DEFAULT_STREAM = "nullptr"


class StreamName(NamedTuple):
    """How a fix spells a stream."""

    own: str
    awaited: str
    """The stream that the host has to wait for. In a replayed capture, it is the one that the replay was given."""


@dataclass(eq=False, kw_only=True)
class Pollable(Handle):
    """A stream or an event."""

    was_reported_busy: bool = False
    """By the last query."""


@dataclass(eq=False, kw_only=True)
class Stream(Pollable):
    name: StreamName
    latest: Work
    fault: Code = Code.SUCCESS
    """For the next synchronisation to return."""
    failure_mode: int | None = None


class Streams:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.host = graph.add()
        """It reaches all that the host has waited for. The threads of a program count as one."""
        self.pending: Pending[StreamName | None] = Pending()
        """What the host has not waited for. Its own accesses have no stream."""
        self.time_us = 0.0
        """Of all launches so far."""
        self._busy: dict[Stream, None] = {}
        """Those that were given work since the host last waited for them."""

    def new(self, name: str, awaited: str = "") -> Stream:
        return Stream(name=StreamName(name, awaited or name), latest=self.host)

    def before_next(self, stream: Stream) -> list[Work]:
        """What the stream's next work follows."""
        return [stream.latest, self.host]

    def advance(self, stream: Stream, work: Work | None = None) -> Work:
        """Puts work on the stream: the launch that is given, or else a new piece."""
        stream.latest, self._busy[stream] = work or self._graph.add(self.before_next(stream)), None
        return stream.latest

    def make_wait(self, stream: Stream, work: Work) -> None:
        self.advance(stream, self._graph.join(stream.latest, work))

    def merge(self, stream: Stream, into: Stream) -> None:
        """The stream gets no more work, and the other takes over what is left of it."""
        self.make_wait(into, stream.latest)
        into.fault = max(into.fault, stream.fault)
        self._busy.pop(stream, None)

    def position(self, stream: Stream) -> Work:
        """What is finished when the stream gets to whatever is submitted next."""
        return self._graph.join(stream.latest, self.host)

    def wait_for(self, work: Work) -> None:
        self.host = self._graph.join(self.host, work)
        self.pending.forget(self.host)

    def poll(self, polled: Pollable, work: Work) -> bool:
        """Whether the work is finished. The first answer is no, so that only a program that heeds it has waited."""
        polled.was_reported_busy = not (polled.was_reported_busy or self.host.reaches(work))
        if not polled.was_reported_busy:
            self.wait_for(work)
        return not polled.was_reported_busy

    def synchronise(self, stream: Stream) -> Code:
        self.wait_for(stream.latest)
        self._busy.pop(stream, None)
        fault, stream.fault = stream.fault, Code.SUCCESS
        return fault

    def synchronise_all(self) -> Code:
        return max(map(self.synchronise, list(self._busy)), default=Code.SUCCESS)
