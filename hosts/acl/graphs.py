"""Work that is captured from streams, to be run later and any number of times: what acl calls a model's instance."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from davsim.hosts.acl.misuse import Misuse
from davsim.hosts.acl.streams import Handle, Stream, Streams
from davsim.hosts.cxx.process import Call

Task = Callable[[int], object]
"""Does its work on the stream that it is given."""


class Step(NamedTuple):
    call: Call
    stream: int
    task: Task


@dataclass
class Model(Handle):
    origin: int = 0
    """The stream on which the capture began."""
    steps: list[Step] = field(default_factory=list)


class Graphs:
    def __init__(self, misuse: Misuse, streams: Streams) -> None:
        self._misuse, self._streams = misuse, streams
        self._capturing: dict[int, Model] = {}
        """By the handle of each stream that a capture has reached, and of each event that was recorded there."""

    def begin(self, stream: int) -> None:
        self.refuse_capturing(stream)
        self._capturing[stream] = Model(origin=stream)

    def end(self, stream: int) -> int:
        model = self._capturing.get(stream)
        if model is None or model.origin != stream:
            raise self._misuse.refuse("state", "is given a stream on which no capture began")
        self._capturing = {handle: other for handle, other in self._capturing.items() if other is not model}
        return self._streams.create(model)

    def refuse_capturing(self, stream: int) -> None:
        self._streams.get(Stream, stream)
        if stream in self._capturing:
            raise self._misuse.refuse("state", "is given a stream that is being captured")

    def join(self, handle: int, other: int) -> None:
        """A capture spreads from a stream to the events recorded on it, and on to the streams that wait for those."""
        if other in self._capturing:
            self._capturing[handle] = self._capturing[other]

    def submit(self, stream: int, task: Task) -> None:
        if stream in self._capturing:
            self._capturing[stream].steps.append(Step(self._misuse.call, stream, task))
        else:
            task(stream)

    def execute(self, number: int, stream: int) -> None:
        """The stream stands for the one on which the capture began, and new ones for the others."""
        model, call = self._streams.get(Model, number), self._misuse.call
        self.refuse_capturing(stream)
        others = sorted({step.stream for step in model.steps} - {model.origin})
        stand_ins = {model.origin: stream} | {captured: self._streams.create(Stream()) for captured in others}
        try:
            for step in model.steps:
                self._misuse.call = step.call
                step.task(stand_ins[step.stream])
        finally:
            self._misuse.call = call
        main = self._streams.get(Stream, stream)
        main.fault = max(self._streams.get(Stream, handle).fault for handle in stand_ins.values())
