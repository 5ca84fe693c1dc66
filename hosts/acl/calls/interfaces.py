"""The two ways in which a host program calls a project's operators: aclnn's pair of functions, and aclop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from davsim.base.errors import NotModelledError
from davsim.frontend.source.unit import Source
from davsim.hosts.acl.calls import operands
from davsim.hosts.acl.calls.operands import Attributes, Buffer, Tensor, TensorList, Values
from davsim.hosts.acl.handles import Handle
from davsim.hosts.acl.operators.functions import Functions
from davsim.hosts.acl.operators.generated import Operand, plan_call
from davsim.hosts.acl.operators.plans import Plan
from davsim.hosts.acl.runtime import Handlers, Runtime
from davsim.hosts.op_api import entries
from davsim.hosts.op_api.catalog import Catalog, Function
from davsim.hosts.op_api.entries import FIRST_CALL, Kind
from davsim.hosts.op_api.folders import Folder
from davsim.hosts.op_api.views import Storage, View
from davsim.hosts.projects import definition


@dataclass(kw_only=True)
class Executor(Handle):
    plan: Plan
    repeatable: bool = False


class Interfaces:
    def __init__(self, folders: Sequence[Folder]) -> None:
        self._catalog = Catalog(folders)
        self._functions = Functions(self._catalog)

    def with_functions(self, sources: Sequence[Source]) -> list[Source]:
        """A program's sources, which can now include the aclnn headers, and an object with the functions."""
        own = [Source(entries.forwarders(self._catalog.exports()))] if self._catalog.folders else []
        return [*self._catalog.with_headers(sources), *own]

    def handlers(self) -> Handlers:
        table = Handlers()
        table.serves("aclopExecuteV2")(partial(_execute, self._catalog))
        table.serves("aclopSetModelDir")(_set_model_folder)
        table.serves("aclSetAclOpExecutorRepeatable")(_keep_executor)
        table.serves("aclDestroyAclOpExecutor")(_destroy_executor)
        for name in self._catalog.exports():
            if name.endswith(FIRST_CALL):
                table[name] = (self._first_call, entries.WHOLE_COUNT + entries.REAL_COUNT)
            else:
                table[name] = (self._second_call, 4)
        return table

    def _called(self, runtime: Runtime) -> Function:
        function = self._catalog.function(runtime.misuse.call.name.removesuffix(FIRST_CALL))
        assert function
        return function

    def _first_call(self, runtime: Runtime, *words: int) -> None:
        function = self._called(runtime)
        kinds = function.kinds
        *given, size_result, executor_result = (words[place] for place in entries.places(kinds))
        arguments = [_argument(runtime, kind, word) for kind, word in zip(kinds, given, strict=True)]
        plan = self._functions.first_call(runtime, function, arguments)
        runtime.put(size_result, plan.reported_bytes)
        runtime.put(executor_result, runtime.handles.create(Executor(plan=plan)))

    def _second_call(self, runtime: Runtime, workspace: int, size_bytes: int, handle: int, stream: int) -> None:
        executor = runtime.handles.get(Executor, handle)
        if not executor.repeatable:
            runtime.handles.destroy(Executor, handle)
        self._functions.second_call(runtime, self._called(runtime), executor.plan, workspace, size_bytes, stream)


# aclnn


def _argument(runtime: Runtime, kind: Kind, word: int) -> Any:
    if kind in (Kind.WHOLE, Kind.REAL, Kind.OTHER_POINTER):
        return word
    if not word:
        return None
    if kind == Kind.TEXT:
        return runtime.text(word)
    if kind == Kind.TENSOR:
        return runtime.handles.get(Tensor, word).view
    if kind == Kind.TENSOR_LIST:
        return runtime.handles.get(TensorList, word).items
    items = runtime.handles.get(Values, word).items
    return [items[place, ...] for place in range(len(items))] if kind == Kind.SCALAR_LIST else items


def _keep_executor(runtime: Runtime, handle: int) -> None:
    runtime.handles.get(Executor, handle).repeatable = True


def _destroy_executor(runtime: Runtime, handle: int) -> None:
    runtime.handles.destroy(Executor, handle)


# aclop


def _set_model_folder(runtime: Runtime, folder: int) -> None:
    """The models in it would be compiled from the projects, which stand in for them."""
    runtime.text(folder)


def _execute(
    catalog: Catalog,
    runtime: Runtime,
    name: int,
    input_count: int,
    input_descriptors: int,
    input_buffers: int,
    output_count: int,
    output_descriptors: int,
    output_buffers: int,
    attributes: int,
    stream: int,
) -> None:
    call, wanted = runtime.misuse.call, runtime.text(name)
    operator = catalog.operator(wanted)
    if operator is None:
        raise NotModelledError(
            f"{call.file}:{call.line}: no project defines the operator {wanted}; give its folder with --op. "
            "CANN's built-in operators are not provided"
        )
    declared = operator._definition
    inputs = _matched(runtime, declared.inputs, _described(runtime, input_count, input_descriptors, input_buffers))
    outputs = _matched(runtime, declared.outputs, _described(runtime, output_count, output_descriptors, output_buffers))
    attrs = runtime.handles.get(Attributes, attributes).by_name if attributes else {}
    plan_call(runtime, operator, outputs | inputs, attrs).submit(None, 0, stream)


def _described(runtime: Runtime, count: int, descriptors: int, buffers: int) -> list[View | None]:
    tensors: list[View | None] = []
    for descriptor, handle in zip(runtime.words(descriptors, count), runtime.words(buffers, count), strict=True):
        tensor = runtime.handles.get(Tensor, descriptor).view
        if tensor.type == operands.UNDEFINED_TYPE:
            tensors.append(None)
            continue
        if any(size < 0 for size in tensor.shape):
            raise runtime.not_modelled(f"the open shape {list(tensor.shape)}")
        buffer, size_bytes = runtime.handles.get(Buffer, handle), operands.described_bytes(runtime, descriptor)
        if buffer.size_bytes < size_bytes:
            what = f"is given a buffer of {buffer.size_bytes:,} B for a tensor of {size_bytes:,} B"
            raise runtime.misuse.refuse("out-of-bounds", what)
        tensors.append(replace(tensor, storage=Storage(buffer.address)))
    return tensors


def _matched(runtime: Runtime, declared: Sequence[definition.Tensor], given: list[View | None]) -> dict[str, Operand]:
    """Tensors come in the order of the definition, and a list takes as many as the others leave."""
    if sum(tensor.dynamic for tensor in declared) > 1:
        raise runtime.not_modelled("several lists of tensors on one side")
    matched, rest, list_length = dict[str, Operand](), given, max(len(given) - len(declared) + 1, 0)
    for tensor in declared:
        count = list_length if tensor.dynamic else 1
        own, rest = [item for item in rest[:count] if item], rest[count:]
        matched[tensor.name] = own if tensor.dynamic else next(iter(own), None)
    if rest:
        names = ", ".join(tensor.name for tensor in declared)
        raise runtime.misuse.refuse("bad-operand", f"is given {len(given)} tensors for {names}")
    return matched
