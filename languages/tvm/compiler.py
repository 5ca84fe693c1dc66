"""From a device function of TVM to CCE C. What cannot be lowered raises NotModelledError, which names it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from davsim.isa.model.machine import Machine
from davsim.languages.tvm.flags.insertion import insert_flags
from davsim.languages.tvm.ir.indices import ONE, Var
from davsim.languages.tvm.ir.statements import Kernel
from davsim.languages.tvm.ir.values import Buffer, Parameter
from davsim.languages.tvm.layout import lay_out
from davsim.languages.tvm.masks import set_masks
from davsim.languages.tvm.placement import place
from davsim.languages.tvm.printing import printed
from davsim.languages.tvm.reading import read_kernel
from davsim.languages.tvm.selection.kernels import core_of, selected

_TEMPORARY_ELEMENTS = (16384, 8192, 4096, 2048, 1024, 256, 128)
"""Limits that are tried in turn until the buffers fit. A larger tile is computed in strips."""


@dataclass(frozen=True)
class Compiled:
    name: str
    source: str
    parameters: tuple[Buffer | Var | Parameter, ...]

    def element_count(self, buffer: Buffer, arguments: Sequence[Any]) -> int:
        """Of a pointer's array, in a launch with these arguments."""
        pairs = zip(self.parameters, arguments, strict=True)
        sizes = {parameter: int(value) for parameter, value in pairs if isinstance(parameter, Var)}
        if any(side.replace(sizes).high <= 0 for side in buffer.shape):
            return 0
        reach = sum(((side - 1) * stride for side, stride in zip(buffer.shape, buffer.strides, strict=True)), ONE)
        return int(reach.replace(sizes).high)


def compile_kernel(function: Any, name: str, origin: str, machine: Machine, auto_sync: bool) -> Compiled:
    """`origin` is the TVM function that messages name. Without `auto_sync`, the schedule orders its own blocks."""
    source = read_kernel(function, name, origin, machine)
    source.auto_sync = auto_sync
    lay_out(source)
    kernel = _fitted(source, machine)
    insert_flags(kernel)
    set_masks(kernel)
    return Compiled(name, printed(kernel, core_of(source), machine.name), tuple(kernel.parameters))


def _fitted(source: Kernel, machine: Machine) -> Kernel:
    for most_elements in _TEMPORARY_ELEMENTS:
        kernel = selected(source, machine, most_elements)
        if (overflow := place(kernel, machine.memory_bytes)) is None:
            return kernel
    raise source.refusal("", str(overflow))
