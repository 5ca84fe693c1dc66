"""One host program's device, and the serving of its calls."""

import mmap
import os
import struct
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Mapping
from inspect import signature
from typing import NamedTuple, TypeVar

from davsim.base.errors import NotModelledError
from davsim.frontend.program import Program
from davsim.hosts.acl.captures import Captures
from davsim.hosts.acl.contexts import Contexts
from davsim.hosts.acl.handles import Handles
from davsim.hosts.acl.memory import Memory
from davsim.hosts.acl.misuse import Code, Misuse, RefusalError
from davsim.hosts.acl.races import Races
from davsim.hosts.acl.streams import Stream, Streams
from davsim.hosts.acl.unwritten import HostCopy, Unwritten
from davsim.hosts.cxx.process import Call, Host
from davsim.sim.cores.compiled import MOST_BLOCKS
from davsim.sim.dependencies.footprint import Rows
from davsim.sim.device import Device
from davsim.sim.graph import Work

_MOST_ARGUMENT_BYTES = 1 << 30

Handler = Callable[..., int | None]
"""Takes the runtime and as many of the call's arguments as it needs. Returning None means success."""
H = TypeVar("H", bound=Handler)


class Handlers(dict[str, tuple[Handler, int]]):
    """By the name of the call, each with that number."""

    def serves(self, *names: str, value: bool = False) -> Callable[[H], H]:
        """Calls that return a `value` in place of a code return null when they are refused."""

        def register(handler: H) -> H:
            _, *parameters = signature(handler).parameters

            def or_null(runtime: "Runtime", *words: int) -> int | None:
                try:
                    return handler(runtime, *words)
                except RefusalError as refusal:
                    runtime.last_error = refusal
                    return 0

            self.update(dict.fromkeys(names, (or_null if value else handler, len(parameters))))
            return handler

        return register


class Request(NamedTuple):
    """A launch."""

    program: Program
    block_dim: int
    arguments: list[bytes]
    notes: tuple[str, ...] = ()


class Runtime(ABC):
    def __init__(
        self,
        process: Host,
        device: Device,
        handlers: Mapping[str, tuple[Handler, int]],
        run: Callable[[Request, Stream], object],
        *,
        core: str | None = None,
    ) -> None:
        """`run` runs a launch at once. `core` overrides what kernels declare."""
        self.process, self.machine, self.device = process, device.machine, device
        self.run, self.core = run, core
        self.misuse = Misuse()
        self.handles = Handles(self.misuse)
        self.streams = Streams(device.graph)
        self.contexts = Contexts(self.misuse, self.handles, self.streams)
        self.captures = Captures(self.misuse, self.streams)
        checks, tracks = device.options.check, device.options.check and device.options.values
        self.memory = Memory(process, device.memory, self.machine.memory_bytes["GM"], self.misuse, tracks)
        self.races = Races(self.misuse, self.memory, self.streams, checks=checks)
        self.unwritten = Unwritten(self.misuse, self.memory, self.note_unwritten_copy)
        self.is_initialised: bool | None = None
        """None until the first aclInit."""
        self.flag_memory = 0
        self.unreleased_waits = Counter[tuple[str, int]]()
        """By their line, the waits that came before their event was recorded and that no record has released."""
        self.last_error: RefusalError | None = None
        self.notes: list[str] = []
        """What was ignored, and why that is safe."""
        self.loaded_kernels = False
        """Whether the program has compiled or loaded any as it ran."""
        self.tiling_key: int | None = None
        """Only the vendor's CPU debug mode gives a launch one."""
        self._strings: dict[str, int] = {}
        self._handlers = handlers

    @abstractmethod
    def watch(self, mode: int, rows: Rows, work: Work) -> None:
        """A copy uses this page-locked memory, so the host's own code must leave it alone until the work is done."""

    @abstractmethod
    def note_unwritten_copy(self, copy: HostCopy) -> None:
        """An output with undefined bytes was copied to the host."""

    @abstractmethod
    def note_overwrite(self, addresses: range) -> None:
        """A copy is about to store here."""

    def serve(self, call: Call, serve_other: Callable[[Call], int | None]) -> int:
        """`serve_other` takes the calls that have no handler, such as launches."""
        try:
            if call.name not in self._handlers:
                return serve_other(call) or Code.SUCCESS
            handler, count = self._handlers[call.name]
            return handler(self, *call.words[:count]) or Code.SUCCESS
        except RefusalError as refusal:
            self.last_error = refusal
            return refusal.code

    def report_unreleased_waits(self) -> None:
        for file, line in +self.unreleased_waits:
            message = "a stream waits for an event that nothing can record in time, which may hang a device"
            fix = "skip the wait, or create the event with aclrtCreateEventExWithFlag, whose waits pass until a record"
            self.misuse.report_disputed("wait-never-released", Call("", (), file, line), message, fix)
        self.unreleased_waits.clear()

    def require_timeout(self, timeout_ms: int) -> None:
        if timeout_ms != -1 and timeout_ms <= 0:
            raise self.misuse.refuse("bad-operand", f"is given the timeout {timeout_ms}, which is not -1 or positive")

    def not_modelled(self, what: str) -> NotModelledError:
        call = self.misuse.call
        return NotModelledError(f"{call.file}:{call.line}: {call.name} with {what} is not modelled")

    def submit(self, request: Request, stream: int) -> None:
        """Refuses a launch that the device would. It runs now, unless its stream is being captured."""
        self.contexts.required()
        if not 1 <= request.block_dim <= MOST_BLOCKS:
            what = f"asks for {request.block_dim} blocks, and 1 to {MOST_BLOCKS} are allowed"
            raise self.misuse.refuse("bad-operand", what)
        self.captures.submit(self.contexts.own_stream(stream), lambda on: self.run(request, on))

    def put(self, address: int, value: int | bytes, size_bytes: int = 8) -> None:
        """Gives the program a result through its pointer."""
        if address == 0:
            raise self.misuse.refuse("bad-operand", "is given a null pointer for its result")
        self.process.write(address, value if isinstance(value, bytes) else value.to_bytes(size_bytes, "little"))

    def get(self, address: int, size_bytes: int) -> bytes:
        """What one of the program's arguments points to."""
        if not 0 <= size_bytes <= _MOST_ARGUMENT_BYTES:
            raise self.misuse.refuse("bad-operand", f"is given a length that makes {size_bytes:,} B")
        if size_bytes and not address:
            raise self.misuse.refuse("bad-operand", "is given a null pointer")
        return self.process.read(address, size_bytes)

    def words(self, address: int, count: int) -> tuple[int, ...]:
        data = self.get(address, 8 * count)
        return struct.unpack(f"{count}q", data)

    def text(self, address: int) -> str:
        """A string of the program's. The page after its end may not exist."""
        data = b""
        while b"\0" not in data:
            start = address + len(data)
            data += self.get(start, mmap.PAGESIZE - start % mmap.PAGESIZE)
        return os.fsdecode(data.partition(b"\0")[0])

    def texts(self, address: int, count: int) -> list[str]:
        return list(map(self.text, self.words(address, count)))

    def string(self, text: str) -> int:
        """The address of a copy in the program."""
        if text not in self._strings:
            data = text.encode(errors="replace") + b"\0"
            self._strings[text] = self.process.map(len(data))
            self.process.write(self._strings[text], data)
        return self._strings[text]
