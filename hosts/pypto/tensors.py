"""Copies a call's tensors into its graph's memory and back, from the host or from torch's `npu` device."""

import ctypes
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pypto
import torch

from davsim.base.arrays import Array
from davsim.hosts.python.session import Session
from davsim.isa.model.records import READ, WRITE
from davsim.sim.dependencies.footprint import Rows
from davsim.sim.engine.labels import UNWRITTEN
from davsim.sim.engine.memory import Allocation
from davsim.sim.tasks.graph import TaskGraph

_PADDING_BYTES, _UNIT_BYTES = 32, 512
"""On a device they would come from torch_npu's allocator, which adds the first and rounds up to the second."""


@dataclass
class _Stretch:
    """The caller's bytes behind one or more arguments that overlap."""

    name: str
    start: int
    end: int
    is_on_device: bool
    members: list[int] = field(default_factory=list)


class Tensors:
    def __init__(self, session: Session, graph: TaskGraph, tensors: Sequence[Any], names: Sequence[str]) -> None:
        """`tensors` are PyPTO's, made by `from_torch`."""
        self._runtime, self._graph = session.runtime, graph
        self._copies: list[tuple[_Stretch, Allocation]] = []
        self.addresses = [0] * len(tensors)
        for stretch in _stretches(tensors, names):
            copy = graph.memory.add_tensor(stretch.name, self._bytes(stretch))
            copy.padding_bytes = _PADDING_BYTES + -(len(copy.data) + _PADDING_BYTES) % _UNIT_BYTES
            if held := self._tracked(stretch):
                allocation, offset = held
                if not allocation.is_defined(offset, offset + len(copy.data)):
                    copy.set_labels(0, np.minimum(allocation.labels(offset, offset + len(copy.data)), UNWRITTEN))
            for member in stretch.members:
                self.addresses[member] = copy.address + tensors[member].data_ptr - stretch.start
            self._copies.append((stretch, copy))

    def copy_back(self) -> None:
        """On the device, the call also takes its place on the current stream."""
        touched = []
        for stretch, copy in self._copies:
            is_written = copy in self._graph.written
            if stretch.is_on_device:
                touched.append((WRITE if is_written else READ, Rows(stretch.start, len(copy.data))))
            if is_written:
                self._bytes(stretch)[:] = copy.data
            if is_written and (held := self._tracked(stretch)):
                # The graph has reported what it computed from undefined bytes.
                held[0].set_labels(held[1], (copy.labels(0, len(copy.data)) == UNWRITTEN).astype(np.uint8))
        if touched:
            stream = self._runtime.contexts.stream(torch.npu.current_stream().npu_stream)
            self._runtime.captures.refuse_captured(stream)
            self._runtime.races.check_call(stream, *touched)

    def _bytes(self, stretch: _Stretch) -> Array:
        size_bytes = stretch.end - stretch.start
        if not size_bytes:
            return np.zeros(0, np.uint8)
        if stretch.is_on_device:
            return self._runtime.memory.view(stretch.start, size_bytes, stretch.name)
        return np.ctypeslib.as_array((ctypes.c_uint8 * size_bytes).from_address(stretch.start))

    def _tracked(self, stretch: _Stretch) -> tuple[Allocation, int] | None:
        """Where the device notes which of its bytes are unwritten."""
        memory = self._runtime.memory
        block = memory.block_at(stretch.start) if stretch.is_on_device and memory.tracks else None
        if block is None or block.allocation is None or stretch.start == stretch.end:
            return None
        return block.allocation, stretch.start - block.address


def _stretches(tensors: Sequence[Any], names: Sequence[str]) -> list[_Stretch]:
    """In the order of the arguments."""
    found: list[_Stretch] = []
    for number, tensor in sorted(enumerate(tensors), key=lambda pair: pair[1].data_ptr):
        end = tensor.data_ptr + math.prod(tensor.ori_shape) * pypto.bytes_of(tensor.dtype)
        if not found or tensor.data_ptr >= found[-1].end:
            is_on_device = getattr(tensor.device, "type", "cpu") == "npu"
            found.append(_Stretch(names[number], tensor.data_ptr, end, is_on_device))
        found[-1].end = max(found[-1].end, end)
        found[-1].members.append(number)
    return sorted(found, key=lambda stretch: min(stretch.members))
