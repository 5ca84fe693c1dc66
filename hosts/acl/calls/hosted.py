"""One call of an operator by a host program, on that program's device memory."""

import math
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.hosts.acl.calls.operands import Tensor, TensorList, Values, element_type
from davsim.hosts.acl.handles import Handle
from davsim.hosts.acl.misuse import Code
from davsim.hosts.acl.runtime import Request, Runtime
from davsim.hosts.acl.streams import Stream
from davsim.hosts.kernels.arguments import list_table
from davsim.hosts.op_host.calling import HostError
from davsim.hosts.operators.launch import Launch, Overrides
from davsim.hosts.operators.operator import Operator
from davsim.hosts.operators.outcome import SYSTEM_WORKSPACE_BYTES
from davsim.hosts.operators.tensors import Value, items_of
from davsim.hosts.projects import definition
from davsim.hosts.projects.definition import FORMAT_NAMES, FORMATS, Definition, numpy_type, type_number

Operand = Tensor | TensorList | Values | None
_PLAIN_FORMATS = {FORMATS[name] for name in ("ND", "NC", "NCL", "NCHW", "NHWC", "HWCN", "NCDHW", "NDHWC")}
"""Those that only name the axes."""


@dataclass(kw_only=True)
class Executor(Handle):
    operator: str
    launch: Launch
    operands: Mapping[str, Operand]
    repeatable: bool = False

    @property
    def workspace_bytes(self) -> int:
        return self.launch.tiling.workspace_bytes


def _tensors(operand: Operand) -> list[Tensor]:
    return operand.items if isinstance(operand, TensorList) else [operand] if isinstance(operand, Tensor) else []


def prepare(
    runtime: Runtime, operator: Operator, operands: Mapping[str, Operand], attrs: Mapping[str, Any]
) -> Executor:
    """Runs the tiling function and builds the kernel. `operands` are by name, and None for those left out."""
    declared, misuse = operator._definition, runtime.misuse
    runtime.contexts.required()
    values: dict[str, Value] = {}
    formats = {}
    for (_, name), tensor in declared.tensors.items():
        operand = operands.get(name)
        if operand is None and not (tensor.optional or tensor.virtual):
            raise misuse.refuse("bad-operand", f"is given no {name}, which is required", code=Code.ACLNN_NULL)
        views = [_view(runtime, name, item) for item in _tensors(operand)]
        values[name] = views if isinstance(operand, TensorList) else next(iter(views), None)
        for item in _tensors(operand)[:1]:
            if not _stands_for_declared(item.format, tensor):
                formats[name] = FORMAT_NAMES.get(item.format, str(item.format))
    try:
        for name, operand in operands.items():
            if isinstance(operand, Values):
                values[name] = _converted(declared, name, operand.items, values)
        inputs, outputs = ({t.name: values[t.name] for t in side} for side in (declared.inputs, declared.outputs))
        launch = operator._prepare(inputs, outputs, attrs, formats, Overrides())
    except (ArgumentError, HostError) as error:
        code = Code.ACLNN_TILING if isinstance(error, HostError) else Code.ACLNN_INVALID
        raise misuse.refuse("bad-operand", f"fails: {error}", code=code) from None
    return Executor(operator=declared.name, launch=launch, operands=operands)


def _stands_for_declared(layout: int, tensor: definition.Tensor) -> bool:
    """Whether it is another name for a format that the operator declares, as NCHW is for ND."""
    return layout in _PLAIN_FORMATS and layout not in tensor.formats and not _PLAIN_FORMATS.isdisjoint(tensor.formats)


def _view(runtime: Runtime, name: str, tensor: Tensor) -> Array:
    if not tensor.contiguous:
        raise runtime.not_modelled(f"a tensor that is not contiguous ({name})")
    if tensor.format not in _PLAIN_FORMATS and tensor.storage_shape not in ((), tensor.shape):
        raise runtime.not_modelled(f"a tensor whose storage has a shape of its own ({name})")
    dtype = element_type(runtime, tensor.type)
    data = runtime.memory.view(tensor.address, math.prod(tensor.shape) * dtype.itemsize, name)
    return data.view(dtype).reshape(tensor.shape)


def _converted(declared: Definition, name: str, items: Array, values: Mapping[str, Value]) -> Array:
    """Values from the host take a type that goes with the tensors: their own, if that does."""
    arrays = {slot: items_of(values[slot[1]]) for slot in declared.tensors}
    types = {slot: type_number(found[0].dtype, slot[1]) for slot, found in arrays.items() if found}
    allowed = [number for row in declared.supporting(types, {}) for number in row["input", name][0]]
    keeps = not allowed or type_number(items.dtype, name) in allowed
    return items.astype(items.dtype if keeps else numpy_type(allowed[0], name))


def submit(runtime: Runtime, executor: Executor, workspace: int | None, stream: int) -> None:
    """With no `workspace`, one is allocated for the launch."""
    runtime.captures.submit(runtime.contexts.own_stream(stream), lambda on: _run(runtime, executor, workspace, on))


def _run(runtime: Runtime, executor: Executor, workspace: int | None, stream: Stream) -> None:
    launch, memory, size_bytes = executor.launch, runtime.memory, executor.workspace_bytes
    with ExitStack() as temporaries:

        def allocated(name: str, size_bytes: int) -> int:
            block = memory.allocate(max(size_bytes, 1), on_device=True, name=name)
            temporaries.callback(memory.free, block)
            temporaries.callback(runtime.unwritten.forget, block)
            return block.address

        def placed(name: str, data: bytes) -> int:
            memory.store(address := allocated(name, len(data)), data)
            return address

        launch.tensors.fill_initial_values()
        addresses = []
        for slot, declared in launch.definition.tensors.items():
            name, arrays = slot[1], items_of(launch.tensors.values[slot])
            operand = executor.operands.get(name)
            if isinstance(operand, Values):
                addresses.append(placed(name, arrays[0].tobytes()))
                continue
            own = [tensor.address for tensor in _tensors(operand)]
            for address, array in zip(own, arrays, strict=True):
                memory.view(address, array.nbytes, name)  # It may have been freed since the first call.
                if declared.initial and slot[0] == "output":
                    memory.store(address, array.tobytes())
            if isinstance(operand, TensorList):
                table = list_table([array.shape for array in arrays])
                table[len(table) - len(own) :] = own
                own = [placed(name, table.tobytes())]
            addresses.append(own[0] if own else 0)
        if (shapes := launch.shape_table()).size:
            addresses.append(placed("shapes", shapes.tobytes()))
        if launch.has_workspace:
            if workspace is None:
                workspace = allocated("workspace", size_bytes) if size_bytes else 0
            memory.view(workspace, size_bytes, "the workspace")
            memory.store(workspace, bytes(min(size_bytes, SYSTEM_WORKSPACE_BYTES)))
            addresses.append(workspace)
        addresses.append(placed("tiling", launch.tiling_bytes()))
        arguments = [np.int64(address).tobytes() for address in addresses]
        runtime.run(Request(launch.program, launch.tiling.block_dim, arguments, launch.tiling.notes), stream)
