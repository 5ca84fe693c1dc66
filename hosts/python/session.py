"""The device of a Python program. Frameworks and loaded libraries give it work, and listeners hear of the results."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol

from davsim.base.errors import ArgumentError, Error
from davsim.base.progress import announce
from davsim.hosts.acl.calls.interfaces import Interfaces
from davsim.hosts.acl.calls.launches import pointer_arguments
from davsim.hosts.acl.lasting import LastingMemory
from davsim.hosts.acl.launching import run_launch
from davsim.hosts.acl.misuse import RefusalError
from davsim.hosts.acl.program import handlers
from davsim.hosts.acl.runtime import Request
from davsim.hosts.acl.streams import Stream
from davsim.hosts.cxx.process import Call
from davsim.hosts.libraries.loaded import Libraries
from davsim.hosts.op_host.platform import platform_environment
from davsim.hosts.python.lines import Line, running_lines
from davsim.hosts.python.native import OwnProcess
from davsim.hosts.python.runtime import PythonRuntime
from davsim.isa.model.machine import Machine
from davsim.sim.device import Device
from davsim.sim.options import Options
from davsim.sim.result import Result
from davsim.traces.findings import Finding

_INTERNAL_ERROR = 500000
"""acl's code, for a call that davsim could not serve."""


class Listener(Protocol):
    def launched(self, call: Call, result: Result) -> None:
        """`call` has the Python line."""

    def found(self, finding: Finding) -> None:
        """At the host's own lines. It has not been suppressed or accepted yet."""

    def noted(self, note: str) -> None: ...

    def failed(self, error: Exception) -> None:
        """davsim could not do something. The program gets the error too, and may swallow it."""


class Framework(Protocol):
    """One that keeps tensors on the device."""

    def catch_up(self) -> None:
        """Before each call."""

    def stream_of(self, values: Sequence[Any]) -> int | None:
        """Its current stream, if any of the values is a tensor of its own on the device."""

    def before_launch(self, pointers: Mapping[str, int]) -> None: ...

    def after_launch(self, kernel: str) -> None: ...

    def settle(self) -> None:
        """Judges what it has put off."""


class Session:
    """There is one for the process, since a framework's device cannot be registered twice."""

    def __init__(self, machine: Machine, options: Options) -> None:
        self.listeners: list[Listener] = []
        self.frameworks: list[Framework] = []
        self.handlers = handlers(Interfaces([]))
        """By the name of the call. A framework may add its own."""
        self.libraries = Libraries(machine)
        self.has_kernels = False
        """Whether the program has imported a framework that is good for nothing but running kernels."""
        self._lock, self._depth = threading.RLock(), 0
        self._lines: tuple[Line, ...] = ()
        self._constants: dict[bytes, int] = {}
        self._unraised: BaseException | None = None
        self._process = OwnProcess(self._serve, self._catch_up)
        device = Device(machine, options, LastingMemory())
        self.runtime = PythonRuntime(self._process, device, self.handlers, self._launch)
        self.runtime.contexts.has_default_device = True
        os.environ.update(platform_environment(machine))
        self.libraries.preload()

    @property
    def device(self) -> Device:
        return self.runtime.device

    @property
    def machine(self) -> Machine:
        return self.device.machine

    @property
    def options(self) -> Options:
        return self.device.options

    def configure(self, machine: Machine, options: Options) -> None:
        """What is on the device stays."""
        device = Device(machine, options, self.device.memory)
        if platform_environment(machine) != platform_environment(self.machine):
            if self.libraries.has_kernels():
                raise ArgumentError(
                    f"cannot change to {machine.name}, since a loaded library may have kept the figures of "
                    f"{self.machine.name}; choose the chip before any is loaded"
                )
            self.libraries = Libraries(machine)
            os.environ.update(platform_environment(machine))
        self.runtime.use_device(device)

    # What frameworks call

    @contextmanager
    def calling(self, name: str) -> Iterator[None]:
        """Python code uses the runtime only inside this block. What the runtime refuses is a RuntimeError."""
        with self._entered(name, (), None):
            try:
                yield
            except RefusalError as refusal:
                raise RuntimeError(f"{refusal} (error code {refusal.code:d})") from None
            except Error as error:
                self.fail(error)
                raise
        self._raise_unraised()

    def constant(self, data: bytes) -> int:
        """The address of a lasting copy on the device."""
        if data not in self._constants:
            block = self.runtime.memory.allocate(len(data), on_device=True, name="argument")
            self.runtime.memory.store(block.address, data)
            self._constants[data] = block.address
        return self._constants[data]

    def report(self, result: Result) -> None:
        """A launch or a task graph has finished."""
        call = self._python_call()
        if result.findings and call.file:
            lines = self.runtime.misuse.locate(call)
            notes = [f"launched from {os.path.basename(at.file)}:{at.line}: {at.text.strip()}" for at in lines]  # noqa: PTH119
            result = replace(result, findings=[replace(item, notes=(*item.notes, *notes)) for item in result.findings])
        for listener in self.listeners:
            listener.launched(call, result)

    def fail(self, error: Exception) -> None:
        for listener in self.listeners:
            listener.failed(error)

    def settle(self) -> None:
        """A test or the program has ended. What follows comes after all its work, and inherits none of its faults."""
        with self._entered("the end", (), None):
            for framework in self.frameworks:
                framework.settle()
            self.runtime.report_unreleased_waits()
            self.runtime.streams.synchronise_all()
            self.runtime.unwritten.resume()
            self.device.reset_cores()

    # Serving

    @contextmanager
    def _entered(self, name: str, words: Sequence[int], site: Line | None) -> Iterator[None]:
        """Calls nest, as when an operator allocates its result."""
        with self._lock:
            misuse, outer = self.runtime.misuse, self.runtime.misuse.call
            self._depth += 1
            try:
                if self._depth == 1:
                    self._lines = running_lines()
                (file, line), *callers = [*([site] if site else []), *self._lines] or [("", 0)]
                misuse.call = Call(name, tuple(words), file, line, 0, tuple(callers))
                if self._depth == 1:
                    self.runtime.check_accesses()
                    for framework in self.frameworks:
                        framework.catch_up()
                yield
            finally:
                try:
                    if self._depth == 1:
                        self._publish()
                finally:
                    misuse.call = outer
                    self._depth -= 1

    def _publish(self) -> None:
        runtime = self.runtime
        runtime.protect_pages()
        findings, notes, runtime.notes = runtime.misuse.take(), runtime.notes, []
        for listener in self.listeners:
            for finding in findings:
                listener.found(finding)
            for note in notes:
                listener.noted(note)

    def _serve(self, name: bytes, site: bytes | None, count: int, words: Any) -> int:
        try:
            file, _, line = os.fsdecode(site or b"").rpartition(":")
            with self._entered(name.decode(), words[:count], (file, int(line)) if file else None):
                return self.runtime.serve(self.runtime.misuse.call, self._serve_library)
        except BaseException as error:  # It cannot pass through the library, so it is raised once that has returned.
            if self._unraised is None and isinstance(error, Exception):
                self.fail(error)
            self._unraised, self._process.has_error.value = self._unraised or error, True
            return _INTERNAL_ERROR

    def _serve_library(self, call: Call) -> int | None:
        return self.libraries.serve(self.runtime, call)

    def _catch_up(self) -> None:
        if self._depth == 0:
            with self._entered("the host", (), None):
                pass
            self._raise_unraised()

    def _raise_unraised(self) -> None:
        if self._depth == 0 and self._unraised:
            error, self._unraised, self._process.has_error.value = self._unraised, None, False
            raise error

    def _launch(self, request: Request, stream: Stream) -> None:
        self._process.take_faults()
        for framework in self.frameworks:
            framework.before_launch(pointer_arguments(request))
        result = run_launch(self.runtime, request, stream)
        for framework in self.frameworks:
            framework.after_launch(request.program.main.kernel.name)
        announce("")
        self.report(result)

    def _python_call(self) -> Call:
        """The Python lines of the call that is being served. For a replayed launch, those of its capture."""
        call = self.runtime.misuse.call
        lines = [(call.file, call.line), *call.callers] if self._depth else running_lines()
        (file, line), *callers = [place for place in lines if place[0].endswith(".py")] or lines or [("", 0)]
        return Call(call.name, (), file, line, 0, tuple(callers))
