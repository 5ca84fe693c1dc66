"""A step that numpy computes. It takes its turn on the stream, and undefined elements stay so."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.hosts.acl.memory import Span
from davsim.hosts.acl.operators.plans import Plan, Run, element_type
from davsim.hosts.op_api.views import View
from davsim.isa.model.records import READ, WRITE
from davsim.sim.dependencies.footprint import Rows
from davsim.sim.engine.labels import UNWRITTEN

Function = Callable[..., Any]


def add_computed(
    plan: Plan, name: str, function: Function, inputs: Sequence[View], output: View, spread: Function | None = None
) -> View:
    """`function` takes the inputs' arrays. `spread` takes an array of labels for each (see engine/labels.py), and
    gives the output's. Without it, `function` only moves elements, and so moves their labels too."""
    views = [*inputs, output]
    for view in views:
        element_type(plan.runtime, view.type)
    plan.check((f"a tensor of {name}", view) for view in views)
    note = f"the built-in operator {name} was computed in numpy; it is not simulated, and takes no time"
    if note not in plan.runtime.notes:
        plan.runtime.notes.append(note)
    if output.count:
        plan.add(partial(_compute, name, function, spread or function, inputs, output), views)
    return output


class _Placed:
    """A view with its memory."""

    def __init__(self, run: Run, view: View, name: str) -> None:
        memory, self._view = run.runtime.memory, view
        self._dtype, self._address = element_type(run.runtime, view.type), run.address(view, name)
        block = memory.block_at(self._address)
        room_bytes = block.address + block.size_bytes - self._address if block and view.count else 0
        self._own = memory.view(self._address, min(view.extent_bytes, room_bytes), name)
        self._padding_bytes = view.extent_bytes - len(self._own)
        """What it takes of the allocator's padding. That keeps nothing, and reads as unwritten."""
        self._data = np.pad(self._own, (0, self._padding_bytes)) if self._padding_bytes else self._own
        self.span = Span(Rows(self._address, len(self._own)), block)
        self.values = self._elements(self._data, self._dtype)

    def set_values(self, values: Array) -> None:
        self.values[...] = values
        if self._padding_bytes:
            self._own[:] = self._data[: len(self._own)]

    def _elements(self, data: Array, dtype: Any, last_axis: tuple[int, ...] = ()) -> Array:
        strides = [stride * self._dtype.itemsize for stride in self._view.strides]
        return np.ndarray((*self._view.shape, *last_axis), dtype, data, strides=(*strides, *[1] * len(last_axis)))

    def _byte_labels(self) -> tuple[Array, Array]:
        """A copy of those within its bounds, and the same with a row for each element."""
        assert self.span.allocation
        flat = self.span.allocation.labels(*self.span.bounds)
        flat = np.pad(flat, (0, self._padding_bytes), constant_values=UNWRITTEN)
        return flat, self._elements(flat, np.uint8, (self._dtype.itemsize,))

    def labels(self) -> Array:
        is_defined = self.span.allocation is None or self.span.allocation.is_defined(*self.span.bounds)
        if not self._view.count or (is_defined and not self._padding_bytes):
            return np.broadcast_to(np.uint8(0), self._view.shape)
        return np.asarray(self._byte_labels()[1].max(axis=-1))

    def set_labels(self, labels: Array) -> None:
        assert self.span.allocation
        flat, by_element = self._byte_labels()
        by_element[...] = np.asarray(labels)[..., None]
        self.span.allocation.set_labels(self.span.bounds[0], flat[: len(self._own)])

    def rows(self) -> list[Rows]:
        """Exactly its bytes."""
        size_bytes = self._dtype.itemsize
        axes = sorted((stride * size_bytes, size) for stride, size in self._view.axes if stride)
        width_bytes = size_bytes if self._view.count else 0
        while axes and axes[0][0] == width_bytes:
            width_bytes *= axes.pop(0)[1]
        pitch_bytes, height = axes.pop(0) if axes else (0, 1)
        starts = itertools.product(*(range(0, stride * size, stride) for stride, size in axes))
        return [Rows(self._address + sum(start), width_bytes, pitch_bytes, height) for start in starts]


def _compute(name: str, function: Function, spread: Function, inputs: Sequence[View], output: View, run: Run) -> None:
    runtime = run.runtime
    sources = [_Placed(run, view, f"the input of {name}") for view in inputs]
    target = _Placed(run, output, f"the result of {name}")
    reads = [(READ, rows) for source in sources for rows in source.rows()]
    runtime.races.check_call(run.stream, *reads, *((WRITE, rows) for rows in target.rows()))
    with np.errstate(all="ignore"):
        target.set_values(function(*(source.values for source in sources)))
    if not runtime.memory.tracks:
        return
    labels = [source.labels() for source in sources]
    undefined = [source for source, own in zip(sources, labels, strict=True) if own.any()]
    target.set_labels(spread(*labels) if undefined else np.zeros((), np.uint8))
    for source in undefined:
        runtime.unwritten.inherit(target.span, source.span)
