"""A case that names an operator project: its arguments go by the operator's definition."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from davsim._cases.expressions import Scope
from davsim._cases.model import Case
from davsim._cases.running.arguments import Maker, about, is_filled, scope_of, tiling_of, worked_out
from davsim._cases.running.references import Call
from davsim._cases.specs import split_list
from davsim.base.errors import ArgumentError, Error
from davsim.base.progress import announce
from davsim.hosts.operators.compiling import compile_op
from davsim.hosts.operators.launch import Launch, Overrides
from davsim.hosts.operators.tensors import check_tensor_names
from davsim.hosts.projects.attributes import check_attribute_names
from davsim.hosts.projects.definition import Tensor, numpy_type


def prepare(case: Case, memory_bytes: int) -> tuple[Launch, Call]:
    if case.kernel:
        raise ArgumentError("a case names a kernel or an operator project (op), not both")
    announce(f"compiling {case.name()}")
    operator = compile_op(str(case.op), **case.compile_keywords())
    definition, scope = operator._definition, scope_of(case)
    operator._require_definition(case.tiling)
    check_tensor_names(definition, case.args, case.outputs)
    declared = {tensor.name: tensor for tensor in (*definition.outputs, *definition.inputs)}
    made = _arrays(case, declared, scope, memory_bytes)
    kinds = {item.name: item.kind for item in definition.attributes}
    if operator._is_defined:
        check_attribute_names(definition.attributes, case.attrs)
    attributes, numbers = {}, dict[str, Any]()
    for name, value in case.attrs.items():
        with about(name):
            attributes[name] = _attribute(value, kinds.get(name, ""), scope)
    for name in ("tiling_key", "block_dim", "workspace"):
        with about(name):
            numbers[name] = None if getattr(case, name) is None else scope.whole(getattr(case, name))
    tiling = None if case.tiling is None else worked_out(tiling_of(case), scope)
    overrides = Overrides(tiling, numbers["tiling_key"], numbers["block_dim"], numbers["workspace"], bool(case.static))
    inputs, outputs = ({name: made[name] for name in table} for table in (case.args, case.outputs))
    launch = operator._prepare(inputs, outputs, attributes, case.formats, overrides)

    call = Call(constants=attributes | dict(launch.tensors.attributes))
    call.constants |= {"block_dim": launch.tiling.block_dim, "tiling": launch.tiling.fields or launch.tiling.data}
    for (side, name), value in launch.tensors.values.items():
        call.values[name] = value
        starts_filled = name in case.outputs and any(map(is_filled, split_list(case.outputs[name])))
        if name not in call.inputs and (starts_filled or (side == "input" and name not in case.outputs)):
            call.inputs.append(name)
        is_output = side == "output" or name in case.outputs
        if is_output and value is not None and name not in (*call.outputs, *case.uncompared):
            call.outputs.append(name)
    call.parameters = {name: own for (side, name), own in launch.parameter_names().items() if side == "input"}
    return launch, call


def _arrays(case: Case, declared: dict[str, Tensor], scope: Scope, memory_bytes: int) -> dict[str, Any]:
    """Each array of a list is made under a name of its own, such as `x[0]`."""
    names: dict[str, list[str] | str | None] = {}
    tables: list[dict[str, Any]] = [{}, {}]
    for table, given in zip(tables, (case.args, case.outputs), strict=True):
        for name, value in given.items():
            specs = split_list(value)
            if len(specs) > 1 or (declared[name].dynamic and specs):
                names[name] = listed = [f"{name}[{i}]" for i in range(len(specs))]
                table |= zip(listed, specs, strict=True)
            else:
                names[name], table[name] = name, specs[0] if specs else value
            if str(value).strip().lower() in ("null", "nullptr", "none"):
                names[name] = None
    if both := case.args.keys() & case.outputs.keys():
        raise ArgumentError(f"{min(both)} is both an argument and an output; for both, give only the output its data")
    maker = Maker(replace(case, args=tables[0], outputs=tables[1]), scope, memory_bytes)

    def make(name: str, tensor: Tensor) -> Any:
        """An array that states no type has the first that the operator lists."""
        value, dtype = (tables[0] | tables[1])[name], None
        if tensor.types and (not isinstance(value, str) or re.search(r"(?:^|:)\s*\[|\.(?:bin|raw|dat)$", value)):
            with suppress(Error):
                dtype = numpy_type(tensor.types[0], name)
        array = maker.make(name, "pointer", dtype)
        if not isinstance(array, np.ndarray):
            raise ArgumentError(f"{name}: it is a tensor, so it takes an array such as f16[33,1000], not {value!r}")
        return array.reshape(()) if isinstance(value, str) and re.search(r"\[\s*\]\s*$", value) else array

    return {
        name: [make(item, declared[name]) for item in own]
        if isinstance(own, list)
        else own and make(own, declared[name])
        for name, own in names.items()
    }


def _attribute(value: Any, kind: str, scope: Scope) -> Any:
    if kind == "String":
        return value if isinstance(value, str) else json.dumps(value)
    if not kind and isinstance(value, str):  # Only the golden will see it.
        with suppress(ArgumentError):
            return scope.number(value)
        return value
    if kind.startswith("List") and isinstance(value, str):
        inner = re.sub(r"^\s*\[(.*)\]\s*$", r"\1", value, flags=re.DOTALL)
        if kind == "ListListInt":
            return [scope.numbers(part) for part in re.findall(r"\[([^\[\]]*)\]", value) if inner.strip()]
        return scope.numbers(inner)
    return worked_out(value, scope)
