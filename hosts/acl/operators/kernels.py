"""An operator's kernel as a step of a plan: its shape inference, its tiling and its launch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.hosts.acl.misuse import Code
from davsim.hosts.acl.operators.plans import Plan, Run, element_type
from davsim.hosts.acl.runtime import Request, Runtime
from davsim.hosts.kernels.arguments import list_table
from davsim.hosts.op_api.views import View
from davsim.hosts.op_host.calling import Description, HostError, Node
from davsim.hosts.operators.launch import Overrides, Tiled, refuse_faulty_files
from davsim.hosts.operators.operator import Operator
from davsim.hosts.operators.outcome import SYSTEM_WORKSPACE_BYTES
from davsim.hosts.operators.tensors import kinds_in
from davsim.hosts.projects.definition import PLAIN_FORMATS, Attribute, Definition, Slot, Tensor

Kinds = Mapping[Slot, tuple[int, int]]


class KernelCall(NamedTuple):
    operator: Operator
    tensors: Mapping[Slot, Sequence[View]]
    """Of every input and output. One that is left out has none."""
    attributes: Sequence[tuple[Attribute, Any]]
    shows_device_memory: bool = False
    """Whether host code may read an input with `ValueDepend` that is on the device."""


def _is_relabelled(layout: int, tensor: Tensor) -> bool:
    """Whether it is another name for a format that the operator declares, as NCHW is for ND."""
    return layout in PLAIN_FORMATS and layout not in tensor.formats and not PLAIN_FORMATS.isdisjoint(tensor.formats)


def kinds_of(runtime: Runtime, definition: Definition, tensors: Mapping[Slot, Sequence[View]]) -> Kinds:
    """The type and the format of each tensor, as the kernel is built for them."""
    declared = definition.tensors
    given = {slot: views[0] for slot, views in tensors.items() if views}
    types = {slot: view.type for slot, view in given.items()}
    formats = {slot: view.format for slot, view in given.items() if not _is_relabelled(view.format, declared[slot])}
    for slot, views in tensors.items():
        if any(view.type != types[slot] for view in views):
            what = f"is given tensors of several types for {slot[1]}"
            raise runtime.misuse.refuse("bad-operand", what, code=Code.ACLNN_INVALID)
    rows = definition.supporting(types, formats)
    if not rows:
        what = f"fails: {definition.refusal(types, formats)}"
        raise runtime.misuse.refuse("bad-operand", what, code=Code.ACLNN_INVALID)
    return kinds_in(rows[0], types, formats)


def _values(runtime: Runtime, call: KernelCall, view: View, declared: Tensor) -> Array | None:
    """What host code may read of an input."""
    if view.host is not None:
        return np.frombuffer(view.host, np.uint8)[view.start_bytes :]
    if not (call.shows_device_memory and declared.read_by_host) or view.storage.is_temporary:
        return None
    return runtime.memory.view(view.storage.address + view.start_bytes, view.extent_bytes, declared.name)


def node_of(runtime: Runtime, call: KernelCall, *, is_tiling: bool) -> Node:
    definition = call.operator._definition

    def described(slot: Slot, view: View) -> Description:
        data = _values(runtime, call, view, definition.tensors[slot]) if slot[0] == "input" else None
        on_device = is_tiling and slot[0] == "input" and data is None and not view.storage.is_temporary
        origin = (view.origin_format, view.origin_shape)
        return Description(view.type, view.format, view.stored_shape, data, on_device, origin)

    tensors = {slot: [described(slot, view) for view in views] for slot, views in call.tensors.items()}
    definition = replace(definition, attributes=[attribute for attribute, _ in call.attributes])
    return Node(definition, tensors, {attribute.name: value for attribute, value in call.attributes})


def add_kernel(plan: Plan, call: KernelCall, kinds: Kinds) -> None:
    """Runs the tiling function and builds the kernel."""
    runtime, operator = plan.runtime, call.operator
    refuse_faulty_files(operator._host)
    named = [(name, view) for (_, name), views in call.tensors.items() for view in views]
    plan.check(named)
    try:
        tiled = operator._tiled(node_of(runtime, call, is_tiling=True), kinds, (), Overrides())
    except (ArgumentError, HostError) as error:
        code = Code.ACLNN_TILING if isinstance(error, HostError) else Code.ACLNN_INVALID
        raise runtime.misuse.refuse("bad-operand", f"fails: {error}", code=code) from None
    plan.kernel_bytes = max(plan.kernel_bytes, tiled.tiling.workspace_bytes)
    plan.add(partial(_launch, tiled, call.tensors), [view for _, view in named])


def report_strided(runtime: Runtime, definition: Definition, slot: Slot, view: View) -> None:
    """For a view that reaches the kernel as it is. A kernel gets only an address, unless the operator is told more."""
    names = [*(tensor.name for tensor in definition.inputs), *(item.name for item in definition.attributes)]
    is_kept = any(tensor.views == "kept" and tensor.name == slot[1] for tensor in definition.inputs)
    if is_kept or any("stride" in name.lower() for name in names):
        return
    message = (
        f"{runtime.misuse.call.name} hands {slot[1]} to the kernel of {definition.name}, which takes it for "
        f"contiguous; it has the shape {list(view.shape)} and the strides {list(view.strides)}"
    )
    runtime.misuse.report("bad-operand", "error", message, fix=f"make {slot[1]} contiguous first")


def _initial_bytes(runtime: Runtime, declared: Tensor, view: View) -> bytes:
    """The framework fills an output that has `InitValue`."""
    value = dict(zip(declared.types, declared.initial, strict=False)).get(view.type, declared.initial[0])
    return np.full(view.count, value, element_type(runtime, view.type)).tobytes()


def _launch(tiled: Tiled, tensors: Mapping[Slot, Sequence[View]], run: Run) -> None:
    runtime, addresses = run.runtime, []
    for slot, declared in tiled.definition.tensors.items():
        views = tensors[slot]
        own = [run.address(view, declared.name) for view in views]
        if declared.initial and slot[0] == "output":
            for address, view in zip(own, views, strict=True):
                runtime.memory.store(address, _initial_bytes(runtime, declared, view))
        if declared.dynamic and (views or not declared.optional):
            table = list_table([view.stored_shape for view in views])
            table[len(table) - len(own) :] = own
            own = [run.placed(declared.name, table.tobytes())]
        addresses.append(own[0] if own else 0)
    if (shapes := tiled.shape_table()).size:
        addresses.append(run.placed("shapes", shapes.tobytes()))
    if tiled.has_workspace:
        addresses.append(run.workspace())
        runtime.memory.store(addresses[-1], bytes(min(tiled.tiling.workspace_bytes, SYSTEM_WORKSPACE_BYTES)))
    addresses.append(run.placed("tiling", tiled.tiling_bytes()))
    arguments = [np.int64(address).tobytes() for address in addresses]
    runtime.run(Request(tiled.program, tiled.tiling.block_dim, arguments, tiled.tiling.notes), run.stream)
