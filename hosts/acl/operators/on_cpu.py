"""A kernel for the AI CPU as a step of a plan. Its accesses are not seen, so they are worked out from its results."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.hosts.acl.memory import Block, Span
from davsim.hosts.acl.misuse import Code
from davsim.hosts.acl.operators.plans import Plan, Run
from davsim.hosts.acl.runtime import Runtime
from davsim.hosts.ai_cpu.program import CpuCall, CpuProgram, Operand
from davsim.hosts.op_api.views import View
from davsim.hosts.op_host.calling import HostError
from davsim.isa.model.records import READ, WRITE
from davsim.sim.dependencies.footprint import Rows
from davsim.sim.engine.labels import DEFINED, UNKNOWN, UNWRITTEN

Views = Sequence[View | None]
_FILLS = (0x00, 0xFF)
"""The kernel runs with its undefined bytes as each of these. Whatever differs afterwards is undefined."""


def add_on_cpu(
    plan: Plan, program: CpuProgram, name: str, inputs: Views, outputs: Views, attributes: Mapping[str, tuple[str, Any]]
) -> None:
    views = [view for view in (*inputs, *outputs) if view]
    plan.check((f"a tensor of {name}", view) for view in views)
    if not any("stride" in key.lower() for key in attributes):
        for view in (view for view in views if not view.has_no_gaps):
            message = (
                f"{plan.runtime.misuse.call.name} hands a tensor to the kernel of {name}, which takes it for "
                f"contiguous; it has the shape {list(view.shape)} and the strides {list(view.strides)}"
            )
            plan.runtime.misuse.report("bad-operand", "error", message, fix="make it contiguous first")
    note = f"the AI CPU kernel {name} ran on the host; it is not simulated, and takes no time"
    if note not in plan.runtime.notes:
        plan.runtime.notes.append(note)
    plan.add(partial(_run, program, name, inputs, outputs, attributes), views)


class _Operands:
    """Those of one run, and the allocations in which they lie."""

    def __init__(self, run: Run, name: str) -> None:
        self._run, self._name = run, name
        self.blocks: list[Block] = []
        self.spans: list[tuple[Span, bool]] = []
        """Each with whether it is an output."""

    def placed(self, view: View | None, *, is_output: bool) -> Operand:
        if view is None:
            return Operand()
        operand = Operand(size_bytes=view.extent_bytes, type=view.type, shape=view.stored_shape, format=view.format)
        address = self._run.address(view, f"a tensor of {self._name}")
        block = self._run.runtime.memory.block_at(address)
        if block is None or block.allocation is None:
            return operand  # It is empty.
        if block not in self.blocks:
            self.blocks.append(block)
        self.spans.append((Span(Rows(address, view.extent_bytes), block), is_output))
        return operand._replace(allocation=self.blocks.index(block), offset_bytes=address - block.address)


def _labels(block: Block) -> Array:
    assert block.allocation
    return block.allocation.labels(0, block.size_bytes)


def _filled(block: Block, fill: int) -> Array:
    """Its bytes, and the allocator's padding."""
    assert block.allocation
    data = np.where(_labels(block) == DEFINED, block.allocation.data, np.uint8(fill))
    return np.pad(data, (0, block.allocation.padding_bytes), constant_values=fill)


def _run(
    program: CpuProgram, name: str, inputs: Views, outputs: Views, attributes: Mapping[str, tuple[str, Any]], run: Run
) -> None:
    runtime, operands = run.runtime, _Operands(run, name)
    call = CpuCall(
        name,
        [operands.placed(view, is_output=False) for view in inputs],
        [operands.placed(view, is_output=True) for view in outputs],
        attributes,
    )
    undefined = [block for block in operands.blocks if _labels(block).any()]
    results = []
    for fill in _FILLS if undefined else _FILLS[:1]:
        try:
            results.append(program.run(call, [_filled(block, fill) for block in operands.blocks]))
        except HostError as error:
            condition = f", with its unwritten bytes as {fill:#04x}," if undefined else ""
            what = f"runs {name} on the AI CPU, which{condition} {error}"
            raise runtime.misuse.refuse("crash", what, code=Code.ACLNN_INNER) from None
    sources = [span.block for span, is_output in operands.spans if span.block in undefined and not is_output]
    written = {
        block: _store(runtime, block, first[: block.size_bytes], last[: block.size_bytes], list(filter(None, sources)))
        for block, first, last in zip(operands.blocks, results[0], results[-1], strict=True)
    }
    touched = [
        (WRITE if is_output or (span.block and written[span.block][slice(*span.bounds)].any()) else READ, span.rows)
        for span, is_output in operands.spans
    ]
    runtime.races.check_call(run.stream, *touched)


def _store(runtime: Runtime, block: Block, first: Array, last: Array, sources: Sequence[Block]) -> Array:
    """Takes the block's bytes after the first and the last run. Returns which of them the kernel changed."""
    assert block.allocation
    labels = _labels(block)
    was_defined = labels == DEFINED
    is_kept = (first == np.where(was_defined, block.allocation.data, _FILLS[0])) & (
        last == np.where(was_defined, block.allocation.data, _FILLS[-1])
    )
    is_written = ~is_kept
    block.allocation.data[is_written] = first[is_written]
    if runtime.memory.tracks and is_written.any():
        labels[is_written] = np.where(first == last, DEFINED, UNKNOWN)[is_written]
        block.allocation.set_labels(0, labels)
        if len(garbage := np.flatnonzero(is_written & (first != last))):
            runtime.unwritten.note_computed(block, int(garbage[0]), int(garbage[-1]) + 1, sources, is_kernel=True)
        if (labels == UNWRITTEN).any():
            runtime.unwritten.note_output(block)
    return np.asarray(is_written)
