"""Whether the program has set the device, its contexts, and which streams each of them owns."""

from dataclasses import dataclass, field

from davsim.hosts.acl.handles import Handle, Handles
from davsim.hosts.acl.misuse import Code, Misuse
from davsim.hosts.acl.streams import DEFAULT_STREAM, Stream, Streams

_MOST_STREAMS = 1984


@dataclass(eq=False, kw_only=True)
class Context(Handle):
    default_stream: Stream
    streams: set[Stream] = field(default_factory=set)
    """Those that were created in it and still exist."""
    number: int = 0


class Contexts:
    def __init__(self, misuse: Misuse, handles: Handles, streams: Streams) -> None:
        self._misuse, self._handles, self._streams = misuse, handles, streams
        self.device_id: int | None = None
        """The last that the program chose."""
        self.set_count = 0
        """The calls that set the device and have not been matched by a reset."""
        self.was_reset = False
        self.has_default_device = False
        self.default: Context | None = None
        self.live: list[Context] = []
        self._by_thread: dict[int, Context] = {}

    def create(self) -> Context:
        context = Context(default_stream=self._streams.new(DEFAULT_STREAM))
        context.number = self._handles.create(context)
        self.live.append(context)
        self.make_current(context)
        return context

    def make_current(self, context: Context) -> None:
        self._by_thread[self._misuse.call.thread] = context

    def use_default(self) -> None:
        self.default = self.default or self.create()
        self.make_current(self.default)

    def destroy(self, context: Context) -> None:
        """Its streams finish their work and go with it."""
        for stream in (context.default_stream, *context.streams):
            self._streams.synchronise(stream)
            stream.destroyed = self._misuse.call
        context.destroyed = self._misuse.call
        self.live.remove(context)
        self._by_thread = {thread: other for thread, other in self._by_thread.items() if other is not context}
        if context is self.default:
            self.default = None

    def current(self) -> Context | None:
        """A thread that has chosen none gets the oldest."""
        if not self.live and self.has_default_device:
            self.device_id = self.device_id or 0
            self.use_default()
        return self._by_thread.get(self._misuse.call.thread) or next(iter(self.live), None)

    def required(self) -> Context:
        if context := self.current():
            return context
        what = "comes before any device is set" if self.device_id is None else "comes after the device was released"
        raise self._misuse.refuse("state", what, fix="call aclrtSetDevice first", code=Code.NO_CONTEXT)

    def create_stream(self, name: str) -> int:
        context = self.required()
        if sum(1 + len(other.streams) for other in self.live) >= _MOST_STREAMS:
            what = f"asks for more than the device's {_MOST_STREAMS:,} streams"
            raise self._misuse.refuse("state", what, fix="destroy streams after use", code=Code.NO_STREAM_LEFT)
        stream = self._streams.new(name)
        context.streams.add(stream)
        return self._handles.create(stream)

    def destroy_stream(self, stream: Stream) -> None:
        stream.destroyed = self._misuse.call
        for context in self.live:
            context.streams.discard(stream)

    def stream(self, number: int) -> Stream:
        """Null stands for the context's default stream, which is ordered with no other."""
        return self._handles.get(Stream, number) if number else self.required().default_stream

    def own_stream(self, number: int) -> Stream:
        """For the calls that take only a stream of the current context."""
        stream, context = self.stream(number), self._by_thread.get(self._misuse.call.thread)
        if number and context and stream not in context.streams:
            fix = "make the stream's context current with aclrtSetCurrentContext"
            raise self._misuse.refuse("state", "is given a stream of another context", fix=fix, code=Code.OTHER_CONTEXT)
        return stream
