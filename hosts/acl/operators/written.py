"""Answers what a hand-written aclnn function asks for while it runs. The requests are in hosts/op_api/include."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import NotModelledError
from davsim.hosts.acl.misuse import Code, RefusalError
from davsim.hosts.acl.operators import level0
from davsim.hosts.acl.operators.kernels import KernelCall, add_kernel, kinds_of, node_of, report_strided
from davsim.hosts.acl.operators.on_cpu import add_on_cpu
from davsim.hosts.acl.operators.plans import Plan, element_type
from davsim.hosts.acl.runtime import Runtime
from davsim.hosts.op_api.build import ApiBuild
from davsim.hosts.op_api.catalog import Catalog, Function, Written
from davsim.hosts.op_api.channel import Changed
from davsim.hosts.op_api.entries import FIRST_CALL
from davsim.hosts.op_api.views import View
from davsim.hosts.op_host.calling import HostError
from davsim.hosts.op_host.gaps import report
from davsim.hosts.operators.launch import refuse_faulty_files
from davsim.hosts.projects.definition import PLAIN_FORMATS, TYPES, Attribute, Slot, numpy_type, type_number, type_text

_ARRAY_KINDS = {"int64": "ListInt", "float32": "ListFloat", "bool": "ListBool"}
_NUMBER_KINDS = {bool: "Bool", int: "Int", np.float32: "Float", float: "Double", str: "String"}
_USUAL_MODES = {"OP_MODE": (0,), "OP_OPTION": (1,)}


class Requests:
    """Of one call. `first_call` makes the plan of another aclnn function."""

    def __init__(
        self,
        runtime: Runtime,
        catalog: Catalog,
        function: Written,
        build: ApiBuild,
        first_call: Callable[[Function, Sequence[Any]], Plan],
    ) -> None:
        self._runtime, self._catalog, self._function, self._build = runtime, catalog, function, build
        self._first_call = first_call
        self.complaints: list[str] = []
        """Why requests failed that the function might do without."""
        self.refusal: RefusalError | None = None
        """The last one that was reported as a finding."""
        self._table: dict[str, Callable[..., Any]] = {
            **_QUESTIONS,
            "CREATE_EXECUTOR": lambda: Plan(runtime),
            "AllocHostTensor": self._blank_on_host,
            "ConvertToTensor": lambda items, number: View.on_host(self._converted(items, number)),
            "convert": self._converted,
            "INFER_SHAPE": self._infer_shapes,
            "launch": self._launch,
            "launch_on_cpu": self._launch_on_cpu,
            "launch_elsewhere": self._launch_elsewhere,
            "run": self._run,
            "parameters": self._parameters,
            "first_call": self._call_other,
            "undefined": self._undefined,
        }

    def serve(self, name: str, *arguments: Any) -> Any:
        if name in level0.OPERATORS:
            return self._level0(name, *arguments)
        if name in _QUESTIONS and any(item is None for item in arguments):
            raise HostError(f"calls {name} with a null pointer")
        return self._table[name](*arguments)

    def _not_modelled(self, what: str) -> NotModelledError:
        return NotModelledError(f"{self._function.file}: {self._function.name} {what}")

    def _level0(self, name: str, plan: Plan | None, *arguments: Any) -> View | Changed | None:
        if any(item is None for item in arguments) or (plan is None and name != "ReFormat"):
            raise HostError(f"calls l0op::{name} with a null pointer")
        try:
            result = level0.OPERATORS[name](plan, *arguments)
        except ValueError as error:
            self.complaints.append(f"l0op::{name} fails: {error}")
            return None
        return result if plan else Changed(arguments[0], result)

    def _converted(self, items: Array, number: int) -> Array:
        with np.errstate(all="ignore"):
            return items.astype(element_type(self._runtime, number))

    def _blank_on_host(self, shape: Array, number: int, layout: int) -> View:
        return View.on_host(np.zeros(shape, element_type(self._runtime, number)), layout)

    def _kernel_call(self, name: str, groups: Sequence[tuple[str, list[Any]]]) -> KernelCall:
        """Tensors and attributes go by their places, and an attribute keeps the type that it has in C++."""
        operator = self._catalog.operator(name, self._function.folder)
        if operator is None:
            raise self._not_modelled(f"uses the operator {name}, which no project defines; CANN's own are not provided")
        given, definition = dict(groups), operator._definition
        for role, values in given.items():
            if role.startswith("OP_") and tuple(values) != _USUAL_MODES.get(role):
                raise self._not_modelled(f"launches {name} with {role}, which is not modelled")
        tensors: dict[Slot, list[View]] = {slot: [] for slot in definition.tensors}
        for side, declared in (("input", definition.inputs), ("output", definition.outputs)):
            values = given.get(side, [])
            if any(value is not None for value in values[len(declared) :]):
                raise HostError(f"gives {name} {len(values)} {side}s, and it has {len(declared)}")
            for tensor, value in zip(declared, values, strict=False):
                tensors[side, tensor.name] = [item for item in (value if isinstance(value, list) else [value]) if item]
        attributes = []
        for place, value in enumerate(given.get("attribute", [])):
            declared_kind = definition.attributes[place].kind if place < len(definition.attributes) else "ListInt"
            kind, value = _attribute(value, declared_kind)
            attributes.append((Attribute(str(place), kind, None, required=True), value))
        return KernelCall(operator, tensors, attributes)

    def _infer_shapes(self, name: str, *groups: tuple[str, list[Any]]) -> list[Changed] | None:
        call = self._kernel_call(name, groups)
        if "shapes" not in call.operator._definition.functions:
            refuse_faulty_files(call.operator._host)
            raise self._not_modelled(f"infers the shapes of {name}, whose project has no function for that")
        try:
            shapes = call.operator._host.call("shapes", node_of(self._runtime, call, is_tiling=False))["shapes"]
        except HostError as error:
            self.complaints.append(str(error))
            return None
        outputs = [view for (side, _), views in call.tensors.items() if side == "output" for view in views]
        inferred = [
            view if shape is None else replace(view, origin_shape=tuple(shape))
            for view, shape in zip(outputs, shapes, strict=True)
        ]
        return [Changed(old, level0.stored_as(self._runtime, new)) for old, new in zip(outputs, inferred, strict=True)]

    def _launch(self, plan: Plan, name: str, *groups: tuple[str, list[Any]]) -> int:
        call = self._kernel_call(name, groups)
        definition = call.operator._definition
        for slot, views in call.tensors.items():
            for view in views:
                if not view.has_no_gaps:  # One that is only transposed often goes with an attribute that says so.
                    report_strided(self._runtime, definition, slot, view)
        return self._status(lambda: add_kernel(plan, call, kinds_of(self._runtime, definition, call.tensors)))

    def _launch_on_cpu(self, plan: Plan, name: str, *groups: tuple[str, list[Any]]) -> int:
        program, given = self._function.folder.cpu_program, dict(groups)
        if program is None:
            raise self._not_modelled(f"runs {name} on an AI CPU, and its project has no kernel for that")
        if others := [role for role in given if role.startswith("OP_")]:
            raise self._not_modelled(f"launches {name} with {others[0]}, which is not modelled")
        names, values = given["names"][0].split(), given.get("attribute", [])
        if len(names) != len(values):
            raise HostError(f"gives {name} {len(values)} attributes, and {len(names)} names for them")
        attributes = {key: _attribute(value, "") for key, value in zip(names, values, strict=True) if value is not None}
        inputs, outputs = (_flattened(given.get(side, [])) for side in ("input", "output"))
        return self._status(lambda: add_on_cpu(plan, program, name, inputs, outputs, attributes))

    def _status(self, action: Callable[[], object]) -> int:
        try:
            action()
        except RefusalError as refusal:
            self.refusal = refusal
            return refusal.code
        return Code.SUCCESS

    def _launch_elsewhere(self, name: str, processor: str) -> None:
        raise self._not_modelled(f"runs {name} on {processor}, and davsim models the AI cores")

    def _run(self, workspace: int, size_bytes: int, plan: Plan | None, stream: int) -> int:
        if plan is None:
            raise HostError("runs a null executor")
        return self._status(lambda: plan.submit(workspace, size_bytes, stream))

    def _other(self, name: str) -> Function:
        function = self._catalog.function(name.removesuffix(FIRST_CALL), self._function.folder)
        if function is None:
            raise self._not_modelled(f"calls {name}, which no project defines; CANN's own operators are not provided")
        return function

    def _parameters(self, name: str) -> str | None:
        """None for a second call."""
        return "".join(self._other(name).kinds) if name.endswith(FIRST_CALL) else None

    def _call_other(self, name: str, *arguments: Any) -> list[Any]:
        try:
            plan = self._first_call(self._other(name), arguments)
        except RefusalError as refusal:
            self.refusal = refusal
            return [refusal.code]
        return [Code.SUCCESS, plan.reported_bytes, plan]

    def _undefined(self, name: str) -> None:
        lines = [f"calls {name}, which is built into CANN or missing from the project; davsim does not provide it"]
        raise self._not_modelled("\n".join([*lines, report(self._build.errors)] if self._build.errors else lines))


def _flattened(values: Sequence[Any]) -> list[View | None]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


def _attribute(value: Any, declared_kind: str) -> tuple[str, Any]:
    if value is None:
        return ("String", "") if declared_kind == "String" else ("ListInt", [])
    if isinstance(value, np.ndarray) and value.ndim:
        return _ARRAY_KINDS[value.dtype.name], value.tolist()
    if isinstance(value, np.ndarray):  # An aclScalar.
        value = value[()] if value.dtype == np.float32 else value.item()
    return _NUMBER_KINDS[type(value)], value


def _promoted(first: int, second: int) -> int:
    """As in torch: a real type wins over a whole one of any size."""
    if first == second:
        return first
    try:
        types = [numpy_type(number, "") for number in (first, second)]
    except NotModelledError:
        return TYPES["UNDEFINED"]
    if any(dtype.kind == "u" and dtype.itemsize > 1 for dtype in types):
        return TYPES["UNDEFINED"]
    reals = [dtype for dtype in types if dtype.kind not in "iub"]
    if len(reals) == 2:
        reals = [np.promote_types(*(np.dtype(np.float32) if dtype.itemsize == 2 else dtype for dtype in reals))]
    return type_number(reals[0] if reals else np.promote_types(*types), "")


def _overflows(scalar: Array, number: int) -> bool:
    dtype, value = numpy_type(number, "a scalar"), scalar.item()
    if dtype.kind in "iu":
        return not np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
    with np.errstate(all="ignore"):
        return bool(np.isfinite(value) and not np.isfinite(scalar.astype(dtype)))


def _broadcast(first: Array, second: Array) -> Array | None:
    try:
        return np.array(np.broadcast_shapes(tuple(first), tuple(second)), np.int64)
    except ValueError:
        return None


def _text(value: View | Array | list[Any]) -> str:
    if isinstance(value, View):
        return f"{type_text(value.type)}{list(value.shape)}"
    return f"[{', '.join(map(_text, value))}]" if isinstance(value, list) else str(value)


def _temporary(stored: Array, origin: Array, number: int, layout: int, origin_layout: int) -> View:
    view = View.dense(origin.tolist(), number, origin_layout)
    return replace(view, format=layout, stored_shape=tuple(stored.tolist()))


def _created(*given: Any) -> View:
    arguments: list[Any] = [tuple(item.tolist()) if isinstance(item, np.ndarray) else item for item in given]
    return View.created(*arguments)


_QUESTIONS: dict[str, Callable[..., Any]] = {
    "AllocTensor": _temporary,
    "CreateView": lambda view, shape, offset: replace(view.reshaped(shape.tolist()), offset=offset),
    "aclCreateTensor": _created,
    "GetWorkspaceSize": lambda plan: plan.workspace_bytes,
    "GetData": lambda view: view.storage.address + view.start_bytes,
    "storage": lambda view, field: getattr(view.storage, field),
    "set_storage": lambda view, field, value: setattr(view.storage, field, value),
    "IsContiguous": lambda view: view.is_contiguous,
    "CanPickViewAsContiguous": lambda view: view.has_no_gaps,
    "IsPrivateFormat": lambda layout: layout not in PLAIN_FORMATS,
    "BroadcastInferShape": _broadcast,
    "PromoteType": _promoted,
    "CheckOverflows": _overflows,
    "ToString": _text,
}
"""The requests that need nothing but their arguments."""
