"""Streams, events and graphs. torch's own classes reach acl through device.cpp."""

import ctypes
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from davsim.hosts.acl.calls import events
from davsim.hosts.acl.captures import Mode, Model
from davsim.hosts.pytorch.allocator import Pool
from davsim.hosts.pytorch.install import installed

_DEVICE_TYPE = int(torch._C._autograd.DeviceType.PrivateUse1)
_MODES = {"global": Mode.GLOBAL, "thread_local": Mode.THREAD_LOCAL, "relaxed": Mode.RELAXED}


class Event(torch.Event):  # type: ignore[misc]
    def __new__(cls, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> Any:
        return super().__new__(cls, device="npu", enable_timing=enable_timing)

    def __init__(self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False) -> None:
        self.enable_timing = enable_timing

    def elapsed_time(self, end_event: "Event") -> float:
        """The simulated milliseconds of the launches between the two. It waits for both."""
        times_us = []
        for event in (self, end_event):
            if not (event.enable_timing and event.event_id):
                raise RuntimeError("Both events must be created with enable_timing=True, and recorded")
            event.synchronize()
            times_us.append(installed().runtime.handles.get(events.Event, event.event_id).time_us)
        return (times_us[1] - times_us[0]) / 1000


class Stream(torch.Stream):  # type: ignore[misc]
    def __new__(cls, device: Any = None, priority: int = 0, *, stream_id: int | None = None, **_: Any) -> Any:
        number = torch.Stream("npu").stream_id if stream_id is None else stream_id
        return super().__new__(cls, stream_id=number, device_index=0, device_type=_DEVICE_TYPE)

    def __init__(self, *args: Any, **keywords: Any) -> None:
        """`__new__` has done the work."""

    @property
    def npu_stream(self) -> int:
        """The `aclrtStream`."""
        return int(self.stream_id)

    @property
    def _as_parameter_(self) -> Any:
        return ctypes.c_void_p(self.npu_stream)

    def record_event(self, event: torch.Event | None = None) -> torch.Event:
        event = Event() if event is None else event
        event.record(self)
        return event

    def wait_event(self, event: torch.Event) -> None:
        event.wait(self)


def default_stream(device: Any = None) -> Stream:
    return Stream(stream_id=0)


def current_stream(device: Any = None) -> Stream:
    return Stream(stream_id=installed().native.current_stream())


def set_stream(stream: torch.Stream | None) -> None:
    if stream is not None:
        torch.accelerator.set_stream(stream)


@contextmanager
def stream(stream: torch.Stream | None) -> Iterator[None]:
    before = current_stream()
    set_stream(stream)
    try:
        yield
    finally:
        set_stream(before)


def synchronize(device: Any = None) -> None:
    torch.accelerator.synchronize()


def is_current_stream_capturing() -> bool:
    npu = installed()
    return npu.runtime.captures.model_of(npu.allocator.stream) is not None


class NPUGraph:
    """Launches, copies and torch's own operators are kept during a capture, and run at each replay."""

    def __init__(self) -> None:
        self._model: Model | None = None
        self._closing: Any = None

    def capture_begin(self, pool: Any = None, capture_error_mode: str = "global") -> None:
        npu = installed()
        if not npu.native.current_stream():
            raise RuntimeError("NPU graphs must be captured on a non-default stream")
        self.reset()
        with npu.session.calling("capture_begin"):
            npu.runtime.captures.begin(npu.allocator.stream, _MODES[capture_error_mode])
            npu.allocator.pool = Pool()
            self._closing = weakref.finalize(self, npu.allocator.closed_pools.append, npu.allocator.pool)

    def capture_end(self) -> None:
        npu = installed()
        with npu.session.calling("capture_end"):
            self._model = npu.runtime.captures.end(npu.allocator.stream)

    def replay(self) -> None:
        npu = installed()
        if self._model is None:
            raise RuntimeError("Called NPUGraph::replay without a preceding successful capture")
        with npu.session.calling("replay"):
            npu.runtime.captures.execute(self._model, npu.allocator.stream)

    def reset(self) -> None:
        self._model = None
        if self._closing:
            self._closing()

    def pool(self) -> tuple[int, int]:
        return graph_pool_handle()


def graph_pool_handle() -> tuple[int, int]:
    """Graphs never share memory here, so any handle will do."""
    return 0, 0


@contextmanager
def graph(
    npu_graph: NPUGraph,
    pool: Any = None,
    stream: Stream | None = None,
    auto_dispatch_capture: bool = False,
    capture_error_mode: str = "global",
) -> Iterator[None]:
    synchronize()
    before = current_stream()
    set_stream(stream or Stream())
    try:
        npu_graph.capture_begin(pool, capture_error_mode)
        try:
            yield
        finally:
            npu_graph.capture_end()
    finally:
        set_stream(before)
