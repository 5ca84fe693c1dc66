"""What the first call of a generated aclnn function does, and aclop's one call."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.hosts.acl.misuse import Code
from davsim.hosts.acl.operators import level0
from davsim.hosts.acl.operators.kernels import KernelCall, add_kernel, kinds_of, report_strided
from davsim.hosts.acl.operators.plans import Plan
from davsim.hosts.acl.runtime import Runtime
from davsim.hosts.op_api.views import Storage, View
from davsim.hosts.operators.operator import Operator
from davsim.hosts.projects.attributes import attribute_values
from davsim.hosts.projects.definition import Definition, Slot, numpy_type, type_number

Operand = View | Sequence[View | None] | Array | None
"""An array holds values from the host."""


def plan_call(runtime: Runtime, operator: Operator, operands: Mapping[str, Operand], attrs: Mapping[str, Any]) -> Plan:
    """`operands` are by name, and None for those left out."""
    definition, misuse, plan = operator._definition, runtime.misuse, Plan(runtime, operator.name)
    runtime.contexts.required()
    for tensor in definition.tensors.values():
        if operands.get(tensor.name) is None and not (tensor.optional or tensor.virtual):
            raise misuse.refuse("bad-operand", f"is given no {tensor.name}, which is required", code=Code.ACLNN_NULL)
    try:
        values = attribute_values(definition.attributes, attrs)
    except ArgumentError as error:
        raise misuse.refuse("bad-operand", f"fails: {error}", code=Code.ACLNN_INVALID) from None
    given = _views(definition, operands)
    kinds = kinds_of(runtime, definition, given)
    outputs = [view for (side, _), views in given.items() if side == "output" for view in views]
    if definition.outputs and not definition.launches_empty and not any(view.count for view in outputs):
        return plan
    copies = _copies(plan, definition, given)
    tensors = {}
    for slot, declared in definition.tensors.items():
        number, layout = kinds[slot]
        views = [copies.get(view, view) for view in given[slot]]
        if slot[0] == "output" and not (views or declared.dynamic or declared.virtual):
            views = [View.dense((0,), number, storage=Storage())]  # It is left out, but keeps its place.
        # Whatever its storage is said to be, the tiling function sees the shape of the view.
        tensors[slot] = [
            replace(view, stored_shape=view.shape, origin_shape=view.shape).reformatted(layout) for view in views
        ]
    attributes = [(item, values[item.name]) for item in definition.attributes]
    add_kernel(plan, KernelCall(operator, tensors, attributes, shows_device_memory=True), kinds)
    for view in outputs:
        if view in copies:
            level0.view_copy(plan, copies[view], view)
    return plan


def _views(definition: Definition, operands: Mapping[str, Operand]) -> dict[Slot, list[View]]:
    views: dict[Slot, list[View]] = {}
    for slot in definition.tensors:
        operand = operands.get(slot[1])
        listed = operand if isinstance(operand, Sequence) else [operand]
        views[slot] = [item for item in listed if isinstance(item, View)]
    for slot in definition.tensors:
        if isinstance(items := operands.get(slot[1]), np.ndarray):
            # Values from the host take a type that goes with the tensors: their own, if that does.
            rows = definition.supporting({other: found[0].type for other, found in views.items() if found}, {})
            allowed = [number for row in rows for number in row[slot][0]]
            keeps = not allowed or type_number(items.dtype, slot[1]) in allowed
            views[slot] = [View.on_host(items if keeps else items.astype(numpy_type(allowed[0], slot[1])))]
    return views


def _copies(plan: Plan, definition: Definition, given: Mapping[Slot, Sequence[View]]) -> dict[View, View]:
    """AutoContiguous on one input has every input copied that is not contiguous, but for those with IgnoreContiguous.
    No output is, unless it is such an input."""
    copies, copies_inputs = dict[View, View](), any(tensor.views == "copied" for tensor in definition.inputs)
    for slot, declared in definition.tensors.items():
        if slot[0] == "output" and ("input", slot[1]) in given:
            continue
        for view in given[slot]:
            if view.is_contiguous or view in copies:
                continue
            if slot[0] == "input" and copies_inputs and declared.views != "kept":
                copies[view] = level0.contiguous(plan, view)
            else:
                report_strided(plan.runtime, definition, slot, view)
    return copies
