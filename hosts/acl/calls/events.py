"""The calls for events, by which one stream waits for another, and the host for part of a stream."""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple

from davsim.hosts.acl.misuse import Code
from davsim.hosts.acl.runtime import Handlers, Runtime
from davsim.hosts.acl.streams import Pollable, Stream
from davsim.hosts.cxx.process import Call
from davsim.sim.graph import Work

_SYNC, _STREAM_PROGRESS, _TIME_LINE = 1, 2, 8
_ALL_FLAGS = _SYNC | _STREAM_PROGRESS | _TIME_LINE
_PLAIN, _WITH_FLAG, _EX_WITH_FLAG = "aclrtCreateEvent", "aclrtCreateEventWithFlag", "aclrtCreateEventExWithFlag"

HANDLERS = Handlers()
serves = HANDLERS.serves


class _EarlyWait(NamedTuple):
    """A wait for an event from aclrtCreateEventWithFlag that is not recorded. It holds the stream until it is."""

    call: Call
    stream: Stream
    work: Work


@dataclass(eq=False, kw_only=True)
class Event(Pollable):
    made: Call
    flags: int
    work: Work | None = None
    """What it waits for, once it is recorded."""
    time_us: float = 0.0
    early_waits: list[_EarlyWait] = field(default_factory=list)


@serves(_PLAIN)
def create_plain_event(runtime: Runtime, result: int) -> None:
    create_event(runtime, result, _ALL_FLAGS)


@serves(_WITH_FLAG, _EX_WITH_FLAG)
def create_event(runtime: Runtime, result: int, flags: int) -> None:
    runtime.contexts.required()
    if flags & ~_ALL_FLAGS:
        raise runtime.not_modelled(f"the flags {flags:#x}")
    runtime.put(result, runtime.handles.create(Event(made=runtime.misuse.call, flags=flags)))


@serves("aclrtDestroyEvent")
def destroy_event(runtime: Runtime, event: int) -> None:
    runtime.handles.destroy(Event, event)


def _refusal(runtime: Runtime, event: Event, what: str, code: Code = Code.INVALID_PARAMETER) -> Exception:
    return runtime.misuse.refuse("bad-operand", what, *runtime.misuse.locate(event.made, "created here"), code=code)


def _require_sync_flag(runtime: Runtime, event: Event) -> None:
    if not event.flags & _SYNC:
        raise _refusal(runtime, event, "is given an event that was created without ACL_EVENT_SYNC")


@serves("aclrtRecordEvent")
def record_event(runtime: Runtime, event_number: int, stream_number: int) -> None:
    event, stream = runtime.handles.get(Event, event_number), runtime.contexts.own_stream(stream_number)

    def record(on: Stream) -> None:
        event.work, event.time_us = runtime.streams.position(on), runtime.streams.time_us
        waits, event.early_waits = event.early_waits, []
        for wait in waits:
            _release(runtime, wait, event.work)

    runtime.captures.note_record(event, stream)
    runtime.captures.submit(stream, record, is_work=False)


def _release(runtime: Runtime, wait: _EarlyWait, recorded: Work) -> None:
    """A record that itself follows the wait cannot release it, and the warning about the wait stands."""
    if recorded.reaches(wait.work):
        return
    if wait.stream.latest is not wait.work:
        raise runtime.not_modelled(f"work queued behind an earlier wait for the event, at line {wait.call.line},")
    runtime.streams.make_wait(wait.stream, recorded)
    runtime.unreleased_waits[wait.call.file, wait.call.line] -= 1


@serves("aclrtStreamWaitEvent")
def wait_event(runtime: Runtime, stream_number: int, event_number: int) -> None:
    event, stream = runtime.handles.get(Event, event_number), runtime.contexts.own_stream(stream_number)
    captures, misuse = runtime.captures, runtime.misuse
    _require_sync_flag(runtime, event)
    if captures.model_of(event) and stream_number == 0:
        raise misuse.refuse("state", "draws the default stream into a capture", code=Code.CAPTURE_DEFAULT_STREAM)
    if captures.model_of(stream) and not captures.model_of(event):
        if event.work:
            what = "is captured, and waits for an event that was recorded outside the capture"
            raise misuse.refuse("state", what, code=Code.CAPTURE_DEPENDENCY)
        return

    def wait(on: Stream) -> None:
        if event.work:
            runtime.streams.make_wait(on, event.work)
        elif event.made.name == _WITH_FLAG:
            event.early_waits.append(_EarlyWait(misuse.call, on, runtime.streams.advance(on)))
            runtime.unreleased_waits[misuse.call.file, misuse.call.line] += 1

    captures.note_wait(stream, event)
    captures.submit(stream, wait, is_work=False)


@serves("aclrtResetEvent")
def reset_event(runtime: Runtime, event_number: int, stream: int) -> None:
    event, misuse = runtime.handles.get(Event, event_number), runtime.misuse
    _require_sync_flag(runtime, event)
    if event.made.name == _EX_WITH_FLAG:
        raise _refusal(runtime, event, f"is given an event from {_EX_WITH_FLAG}", Code.NOT_SUPPORTED)
    if event.made.name == _PLAIN:
        message = f"{misuse.call.name} is given an event from {_PLAIN}, which only older manuals allow"
        fix = f"create it with {_WITH_FLAG} and ACL_EVENT_SYNC"
        misuse.report_disputed("reset-of-plain-event", misuse.call, message, fix)

    def reset(_on: Stream) -> None:
        event.work = None

    runtime.captures.submit(runtime.contexts.own_stream(stream), reset, is_work=False)


def _not_captured(runtime: Runtime, number: int) -> Event:
    event = runtime.handles.get(Event, number)
    runtime.captures.refuse_captured(event)
    return event


@serves("aclrtSynchronizeEvent")
def synchronise_event(runtime: Runtime, event: int) -> None:
    if work := _not_captured(runtime, event).work:
        runtime.streams.wait_for(work)


@serves("aclrtSynchronizeEventWithTimeout")
def synchronise_event_within(runtime: Runtime, event: int, timeout_ms: int) -> None:
    runtime.require_timeout(timeout_ms)
    synchronise_event(runtime, event)


@serves("aclrtQueryEventStatus")
def query_event(runtime: Runtime, number: int, result: int) -> None:
    event = _not_captured(runtime, number)
    is_complete = runtime.streams.poll(event, event.work) if event.work else event.made.name == _EX_WITH_FLAG
    runtime.put(result, is_complete, 4)


@serves("aclrtEventElapsedTime")
def elapsed_time(runtime: Runtime, result: int, first: int, second: int) -> None:
    misuse, (start, end) = runtime.misuse, (_not_captured(runtime, number) for number in (first, second))
    for event in (start, end):
        if not event.flags & _TIME_LINE:
            what = "is given an event that was created without ACL_EVENT_TIME_LINE"
            raise _refusal(runtime, event, what, Code.NO_TIMESTAMP)
        if event.work is None:
            raise misuse.refuse("state", "is given an event that has not been recorded", code=Code.NO_TIMESTAMP)
        if not runtime.streams.host.reaches(event.work):
            message = f"{misuse.call.name} is given an event that may not have happened yet"
            misuse.report("state", "warning", message, fix="call aclrtSynchronizeEvent first")
    runtime.put(result, struct.pack("f", (end.time_us - start.time_us) / 1000))
