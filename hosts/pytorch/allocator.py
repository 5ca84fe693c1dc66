"""The memory behind torch's storages, with the rules of torch_npu's caching allocator.

Freed memory is not returned to the device, so a launch may still use it until an allocation takes it. Only an
allocation on the same stream can, and it waits for no other stream unless `record_stream` was called.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from davsim.hosts.acl.memory import Block
from davsim.hosts.acl.misuse import RefusalError
from davsim.hosts.acl.runtime import Runtime
from davsim.hosts.acl.streams import Stream
from davsim.hosts.pytorch.native import NativeDevice

_PADDING_BYTES, _UNIT_BYTES = 32, 512
_MOST_KEPT, _MOST_KEPT_BYTES = 64, 1 << 30
"""Of the freed blocks that a launch may still use."""


@dataclass(eq=False)
class Pool:
    """What is allocated during a capture belongs to its graph, for as long as that lives."""

    freed: list[Block] = field(default_factory=list)
    is_open: bool = True


@dataclass
class _Held:
    block: Block
    stream: Stream
    pool: Pool | None
    is_recorded: bool = False


class Allocator:
    def __init__(self, runtime: Runtime, native: NativeDevice, on_release: Callable[[Block], None]) -> None:
        """`on_release` gets the last look at a block of the device."""
        self._runtime, self._native, self._on_release = runtime, native, on_release
        self.pool: Pool | None = None
        """Of the capture that is under way."""
        self.closed_pools = deque[Pool]()
        """A graph adds its own when it dies, which can be at any moment."""
        self.live_bytes = self.peak_bytes = 0
        self._held: dict[int, _Held] = {}
        self._kept = deque[Block]()
        self._kept_bytes = self._launched_count = 0
        """The second counts those of the kept blocks that were freed before the last launch."""
        self._reusable = deque[_Held](maxlen=_MOST_KEPT)
        """Freed, and not yet checked against the work of other streams."""

    @property
    def stream(self) -> Stream:
        return self._runtime.contexts.stream(self._native.current_stream())

    def allocate(self, size_bytes: int, *, on_device: bool) -> int:
        runtime, stream = self._runtime, self.stream
        if not on_device:
            block = runtime.memory.allocate(size_bytes, on_device=False, name="the pinned tensor")
            self._held[block.address] = _Held(block, stream, None)
            return block.address
        self._release_kept(self._launched_count)
        try:
            block = runtime.memory.allocate(size_bytes, on_device=True, name="tensor")
        except RefusalError:
            self._release_kept(len(self._kept))
            block = runtime.memory.allocate(size_bytes, on_device=True, name="tensor")
        assert block.allocation
        block.allocation.padding_bytes = _rounded(size_bytes) - size_bytes
        pool = self.pool if runtime.captures.model_of(stream) else None
        self._held[block.address] = _Held(block, stream, pool)
        self.live_bytes += _rounded(size_bytes)
        self.peak_bytes = max(self.peak_bytes, self.live_bytes)
        if self._reusable and pool is None:
            self._check_reuse(stream, size_bytes)
        return block.address

    def _check_reuse(self, stream: Stream, size_bytes: int) -> None:
        for held in list(self._reusable):
            if held.stream is stream and _rounded(size_bytes) <= _rounded(held.block.size_bytes):
                self._reusable.remove(held)
                fix = "call record_stream on the tensor with the other stream, or keep it until that work is done"
                self._runtime.races.check_reuse(stream, held.block, fix)

    def owns(self, block: Block) -> bool:
        return block.address in self._held or block in self._kept

    def record_stream(self, address: int) -> None:
        if address in self._held:
            self._held[address].is_recorded = True

    def note_launch(self) -> None:
        self._launched_count = len(self._kept)

    def catch_up(self) -> None:
        while address := self._native.next_freed():
            self._free(self._held.pop(address))
        while self.closed_pools:
            pool = self.closed_pools.popleft()
            pool.is_open = False
            for block in pool.freed:
                self._keep(block)

    def _free(self, held: _Held) -> None:
        block = held.block
        if not block.on_device:  # torch keeps it from other uses until its copies are done.
            self._runtime.memory.free(block)
            return
        self.live_bytes -= _rounded(block.size_bytes)
        if held.pool and held.pool.is_open:
            held.pool.freed.append(block)
            return
        if not held.is_recorded and self._runtime.contexts.required().streams:
            self._reusable.append(held)
        self._keep(block)

    def _keep(self, block: Block) -> None:
        self._kept.append(block)
        self._kept_bytes += block.size_bytes
        while len(self._kept) > _MOST_KEPT or self._kept_bytes - block.size_bytes > _MOST_KEPT_BYTES:
            self._release_kept(1)

    def _release_kept(self, count: int) -> None:
        for _ in range(count):
            block = self._kept.popleft()
            self._kept_bytes -= block.size_bytes
            self._on_release(block)
            self._runtime.unwritten.forget(block)
            self._runtime.memory.free(block)
        self._launched_count = max(self._launched_count - count, 0)


def _rounded(size_bytes: int) -> int:
    return -(-(size_bytes + _PADDING_BYTES) // _UNIT_BYTES) * _UNIT_BYTES
