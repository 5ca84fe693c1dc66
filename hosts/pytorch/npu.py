"""torch's tensors on the session's device: where they lie, and their place among the work of its streams."""

from collections.abc import Container, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from davsim.base.arrays import Array
from davsim.hosts.acl.memory import Block, Span
from davsim.hosts.acl.misuse import RefusalError
from davsim.hosts.acl.races import place_of
from davsim.hosts.acl.runtime import Handlers, Runtime
from davsim.hosts.acl.streams import DEFAULT_STREAM, Stream, StreamName
from davsim.hosts.python.session import Session
from davsim.hosts.pytorch.allocator import Allocator
from davsim.hosts.pytorch.host_copies import HostCopies
from davsim.hosts.pytorch.native import NativeDevice
from davsim.hosts.pytorch.outputs import Outputs
from davsim.hosts.pytorch.undefined import tensors_in
from davsim.hosts.pytorch.views import Fractal, FractalView, Shape, View
from davsim.sim.dependencies.footprint import PIECE, Footprint, Rows
from davsim.sim.dependencies.pending import Race
from davsim.traces.findings import Finding

_SEED_SALT = 0x6E7075
"""With one seed, the device and the CPU draw different numbers, as real ones do."""


class Npu:
    def __init__(self, session: Session) -> None:
        self.session, self.runtime = session, session.runtime
        self.native = NativeDevice()
        self.outputs, self.host_copies = Outputs(self.runtime), HostCopies(session)
        self.allocator = Allocator(self.runtime, self.native, self._release)
        self.fractals: dict[Block, Fractal] = {}
        self.allows_internal_formats = False
        self.generator = torch.Generator("cpu")
        self.seed(torch.initial_seed())
        self._stream_files: set[tuple[str, str]] = set()
        """Each stream's name, with the file that made it."""
        self.runtime.races.fix = partial(_fix, self._stream_files)
        session.handlers.update(self._handlers())
        session.frameworks.append(self)

    def seed(self, seed: int) -> None:
        self.initial_seed = seed
        self.generator.manual_seed(seed ^ _SEED_SALT)

    # What the session calls

    def catch_up(self) -> None:
        self.allocator.catch_up()

    def stream_of(self, values: Sequence[Any]) -> int | None:
        is_used = any(tensor.device.type == "npu" for tensor in tensors_in(values))
        return self.native.current_stream() if is_used else None

    def before_launch(self, pointers: Mapping[str, int]) -> None:
        """Findings call a tensor by the last parameter that it was given for."""
        for name, address in reversed(list(pointers.items())):
            block = self.runtime.memory.block_at(address)
            if block and block.allocation and self.allocator.owns(block):
                block.name = block.allocation.name = name

    def after_launch(self, kernel: str) -> None:
        self.outputs.note_launch(kernel)
        self.allocator.note_launch()

    def settle(self) -> None:
        self.host_copies.settle()
        self.outputs.settle()

    def _release(self, block: Block) -> None:
        self.outputs.judge(block)
        self.fractals.pop(block, None)

    # What device.cpp calls

    def _handlers(self) -> Handlers:
        handlers = Handlers()

        @handlers.serves("torch_allocate")
        def allocate(runtime: Runtime, result: int, size_bytes: int, on_device: int) -> None:
            runtime.put(result, self.allocator.allocate(size_bytes, on_device=bool(on_device)))

        @handlers.serves("torch_is_pinned")
        def is_pinned(runtime: Runtime, address: int) -> bool:
            block = runtime.memory.block_at(address)
            return block is not None and not block.on_device and not block.freed

        @handlers.serves("torch_move")
        def move(runtime: Runtime, to: int, origin: int, size_bytes: int) -> None:
            target, source = (Span(Rows(at, size_bytes), runtime.memory.block_at(at)) for at in (to, origin))
            runtime.memory.view(to, size_bytes, "a storage")[:] = runtime.memory.view(origin, size_bytes, "a storage")
            runtime.unwritten.note_copy(target, source)

        @handlers.serves("torch_record_stream")
        def record_stream(_runtime: Runtime, address: int) -> None:
            self.allocator.record_stream(address)

        @handlers.serves("torch_synchronize")
        def synchronise(runtime: Runtime) -> None:
            runtime.captures.refuse_device_wait()
            if fault := runtime.streams.synchronise_all():
                raise RefusalError(fault, "a kernel did not finish")

        @handlers.serves("Stream")
        def create_stream(runtime: Runtime, result: int) -> None:
            """torch hands out a few streams in turn, so it never runs out of them."""
            stream = runtime.streams.new(runtime.misuse.result_variable() or "stream")
            self._stream_files.add((stream.name.own, runtime.misuse.call.file))
            runtime.contexts.required().streams.add(stream)
            runtime.put(result, runtime.handles.create(stream))

        return handlers

    # What operators call

    def note_builtin(self, namespace: str, name: str) -> None:
        who = "torch's own operators run" if namespace == "aten" else f"the built-in operator {name} runs"
        self.runtime.notes.append(f"{who} on the CPU: not simulated, not timed, and rounded as the CPU does")

    def view_of(self, tensor: torch.Tensor) -> View:
        """It must have elements."""
        memory, address = self.runtime.memory, tensor.data_ptr()
        block = memory.block_at(address)
        if block is None or block.allocation is None:
            memory.view(address, tensor.element_size(), "a tensor")  # It says why not.
        assert block
        view, fractal = View(tensor, block), self.fractals.get(block)
        if fractal and not (tensor.dtype == torch.uint8 and tensor.shape == (block.size_bytes,)):  # Not its storage.
            view = FractalView(tensor, block, fractal)
        if view.end > block.size_bytes:
            memory.view(address, view.end - view.start, "a tensor")
        return view

    def queue(self, label: str, stream: Stream, touched: Sequence[tuple[int, Shape]]) -> None:
        """Gives work its place on the stream, and checks it against the rest. Each of `touched` has its mode."""

        def measure() -> Footprint:
            return Footprint(
                np.array([piece for mode, shape in touched for piece in shape.pieces(mode)], PIECE), {0: ()}
            )

        if touched:
            races = self.runtime.races
            races.check_queued(self.runtime.streams.advance(stream), races.activity(label, stream, measure))

    def wait_for(self, stream: Stream) -> None:
        self.runtime.captures.refuse_captured(stream)
        if fault := self.runtime.streams.synchronise(stream):
            raise RefusalError(fault, "a kernel on the stream did not finish")

    def note_stored(self, view: View, undefined: Array | None, sources: Sequence[View]) -> None:
        """`sources` are the operands that have undefined bytes."""
        if undefined is not None:
            self.runtime.unwritten.note_computed(view.block, view.start, view.end, [item.block for item in sources])
        view.mark_stored(undefined, in_place=view in sources)

    def taken_by_host(self, view: View, takes: str) -> list[Finding]:
        """What to report if the host takes the tensor's values as results."""
        is_taken = np.zeros(view.end - view.start, np.bool_)
        view.put(is_taken, True)
        here = self.runtime.misuse.locate(self.runtime.misuse.call, "taken by the host")
        return self.runtime.unwritten.findings(view.block, view.start, is_taken, takes, here)


def _fix(stream_files: Container[tuple[str, str]], race: Race[StreamName | None]) -> str:
    def spelled(name: str) -> str:
        return "torch.npu.default_stream()" if name == DEFAULT_STREAM else name

    def place(*names: str) -> str:
        """In the file that made the streams if it can be, since a helper's file does not know their names."""
        lines = [line for line in race.later.lines if line.file.endswith(".py")]
        knowing = [line for line in lines if any((name, line.file) in stream_files for name in names)]
        return place_of(knowing or lines, "the second")

    earlier, later = race.earlier.owner, race.later.owner
    assert earlier
    if later is None:
        return f"before {place(earlier.awaited)} add {spelled(earlier.awaited)}.synchronize()"
    first, second = (earlier.own, later.own) if earlier.awaited == later.awaited else (earlier.awaited, later.awaited)
    return f"before {place(first, second)} add {spelled(second)}.wait_stream({spelled(first)})"
