"""Work that is captured from streams, to be run later and any number of times: what acl calls a model's instance."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from davsim.hosts.acl.handles import Handle
from davsim.hosts.acl.misuse import Code, Misuse
from davsim.hosts.acl.streams import Stream, Streams
from davsim.hosts.cxx.process import Call
from davsim.sim.graph import Graph, Work

Task = Callable[[Stream], object]
"""Does its work on the stream that it is given."""


class Mode(IntEnum):
    """Which threads may not make blocking copies during a capture: all, its own, or none."""

    GLOBAL = 0
    THREAD_LOCAL = 1
    RELAXED = 2


class Step(NamedTuple):
    call: Call
    stream: Stream
    task: Task


@dataclass(eq=False, kw_only=True)
class Model(Handle):
    origin: Stream
    """The stream on which the capture began."""
    begun: Call
    mode: Mode
    steps: list[Step] = field(default_factory=list)
    graph: Graph = field(default_factory=Graph)
    """Of the steps, to tell whether every stream has joined the origin again."""
    positions: dict[Handle, Work] = field(default_factory=dict)
    """In that graph, of each stream that the capture has reached and each event that was recorded there."""
    last_run: Work | None = None
    number: int = 0
    """Its handle, once the program has been told one."""


class Captures:
    def __init__(self, misuse: Misuse, streams: Streams) -> None:
        self._misuse, self._streams = misuse, streams
        self.open: list[Model] = []
        self.thread_modes: dict[int, Mode] = {}
        """Of the threads that have chosen one."""

    def model_of(self, handle: Handle) -> Model | None:
        """The open capture that has reached this stream or event."""
        return next((model for model in self.open if handle in model.positions), None)

    def begin(self, stream: Stream, mode: Mode) -> None:
        self.refuse_captured(stream)
        model = Model(origin=stream, begun=self._misuse.call, mode=mode)
        model.positions[stream] = model.graph.add()
        self.open.append(model)

    def end(self, stream: Stream) -> Model:
        misuse, model = self._misuse, self.model_of(stream)
        if model is None or model.origin is not stream:
            code = Code.CAPTURE_UNMATCHED if model else Code.NOT_CAPTURED
            raise misuse.refuse("state", "is given a stream on which no capture began", code=code)
        if model.mode != Mode.RELAXED and model.begun.thread != misuse.call.thread:
            raise self._refusal(model, "ends a capture that another thread began", Code.CAPTURE_WRONG_THREAD)
        self.open.remove(model)
        for side in dict.fromkeys(step.stream for step in model.steps):
            if not model.positions[stream].reaches(model.positions[side]):
                fix = f"record an event on {side.name.own} after its last work, and make {stream.name.own} wait for it"
                what = f"ends a capture that {side.name.own} has not joined again"
                raise self._refusal(model, what, Code.CAPTURE_UNJOINED, fix)
        return model

    def _refusal(self, model: Model, what: str, code: Code, fix: str | None = None) -> Exception:
        began = self._misuse.locate(model.begun, "the capture begins here")
        return self._misuse.refuse("state", what, *began, fix=fix, code=code)

    def refuse_captured(self, handle: Handle) -> None:
        if model := self.model_of(handle):
            if isinstance(handle, Stream):
                raise self._refusal(model, "is given a stream that is being captured", Code.STREAM_CAPTURED)
            raise self._refusal(model, "is given an event that is being captured", Code.EVENT_CAPTURED)

    def refuse_device_wait(self) -> None:
        if self.open:
            raise self._refusal(self.open[0], "waits for the device during a capture", Code.STREAM_CAPTURED)

    def refuse_blocking(self, stream: Stream | None) -> None:
        """For a copy or a fill that makes the host wait. A capture cannot hold one, and its mode may forbid any."""
        if stream and (model := self.model_of(stream)):
            what = "is captured with host memory that is not page-locked"
            raise self._refusal(model, what, Code.CAPTURE_MODE, "allocate it with aclrtMallocHost")
        thread = self._misuse.call.thread
        own_mode = self.thread_modes.get(thread, Mode.GLOBAL)
        for model in self.open:
            if model.begun.thread == thread:
                is_forbidden = Mode.RELAXED not in (model.mode, own_mode)
            else:
                is_forbidden = model.mode == own_mode == Mode.GLOBAL
            if is_forbidden:
                fix = "move it before the capture, or capture an asynchronous call on memory from aclrtMallocHost"
                raise self._refusal(model, "blocks during a capture, whose mode forbids that", Code.CAPTURE_MODE, fix)

    def note_record(self, event: Handle, stream: Stream) -> None:
        """A capture spreads from a stream to the events recorded on it."""
        if model := self.model_of(event):
            del model.positions[event]
        if model := self.model_of(stream):
            model.positions[event] = model.positions[stream]

    def note_wait(self, stream: Stream, event: Handle) -> None:
        """It spreads on to the streams that wait for those."""
        if model := self.model_of(event):
            if self.model_of(stream) not in (None, model):
                raise self._refusal(model, "ties two captures together", Code.CAPTURE_CONFLICT)
            recorded = model.positions[event]
            model.positions[stream] = model.graph.join(model.positions.get(stream, recorded), recorded)

    def submit(self, stream: Stream, task: Task, *, is_work: bool = True) -> None:
        """Runs the task now, unless the stream is being captured. Recording or waiting for an event is no work."""
        model = self.model_of(stream)
        if model is None:
            task(stream)
            return
        model.steps.append(Step(self._misuse.call, stream, task))
        if is_work:
            model.positions[stream] = model.graph.add([model.positions[stream]])

    def execute(self, model: Model, stream: Stream) -> None:
        """The stream stands for the one on which the capture began, and new ones for the others."""
        self.refuse_captured(stream)
        call, stand_ins = self._misuse.call, {model.origin: stream}
        try:
            for step in model.steps:
                if step.stream not in stand_ins:
                    stand_ins[step.stream] = self._streams.new(step.stream.name.own, awaited=stream.name.own)
                self._misuse.call = step.call
                step.task(stand_ins[step.stream])
        finally:
            self._misuse.call = call
            for stand_in in list(stand_ins.values())[1:]:
                self._streams.merge(stand_in, stream)
        model.last_run = stream.latest
