"""The two ways in which a host program calls a project's operators: aclnn's pair of functions, and aclop."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from davsim.base.errors import ArgumentError, NotModelledError
from davsim.frontend.source.unit import Source
from davsim.hosts.acl.calls import aclnn, operands
from davsim.hosts.acl.calls.hosted import Executor, Operand, prepare, submit
from davsim.hosts.acl.calls.operands import Attributes, Buffer, Tensor, TensorList, Values
from davsim.hosts.acl.misuse import Code
from davsim.hosts.acl.runtime import Handlers, Runtime
from davsim.hosts.operators.operator import Operator
from davsim.hosts.projects import definition


class Interfaces:
    def __init__(self, operators: Sequence[Operator]) -> None:
        self._by_name: dict[str, Operator] = {}
        for operator in operators:
            if (first := self._by_name.setdefault(operator.name, operator)) is not operator:
                raise ArgumentError(f"{first._folder} and {operator._folder} both define {operator.name}")
        self._generated = [item for item in operators if not aclnn.is_written_by_hand(item.name, item._folder)]

    def with_headers(self, sources: Sequence[Source]) -> list[Source]:
        """A program's sources, and the one that defines the aclnn functions."""
        if not self._generated:
            return list(sources)
        own = aclnn.generate([operator._definition for operator in self._generated])
        return [*(replace(source, include_dirs=(*source.include_dirs, own.path.parent)) for source in sources), own]

    def handlers(self) -> Handlers:
        table = Handlers()
        table.serves("aclopExecuteV2")(partial(_execute, self._by_name))
        table.serves("aclopSetModelDir")(_set_model_folder)
        table.serves("aclSetAclOpExecutorRepeatable")(_keep_executor)
        table.serves("aclDestroyAclOpExecutor")(_destroy_executor)
        for operator in self._generated:
            table.serves(f"aclnn{operator.name}")(partial(_second_call, operator))
            for name, parameters in aclnn.first_calls(operator._definition).items():
                table[name] = (partial(_first_call, operator, parameters), len(parameters) + 2)
        return table


# aclnn


def _first_call(operator: Operator, parameters: Sequence[aclnn.Parameter], runtime: Runtime, *words: int) -> None:
    *arguments, size_result, executor_result = words
    kinds = {item.name: item.kind for item in operator._definition.attributes}
    given, attrs = dict[str, Operand](), {}
    for (role, name, c_type), word in zip(parameters, arguments, strict=True):
        if role != "attribute":
            given[name] = _operand(runtime, c_type, word)
        elif (value := operands.attribute(runtime, kinds[name], word)) is not None:
            attrs[name] = value
    executor = prepare(runtime, operator, given, attrs)
    runtime.put(size_result, executor.workspace_bytes)
    runtime.put(executor_result, runtime.handles.create(executor))


def _operand(runtime: Runtime, c_type: str, handle: int) -> Operand:
    if not handle:
        return None
    if "TensorList" in c_type:
        return runtime.handles.get(TensorList, handle)
    return runtime.handles.get(Tensor, handle) if "Tensor" in c_type else runtime.handles.get(Values, handle)


def _second_call(
    operator: Operator, runtime: Runtime, workspace: int, size_bytes: int, handle: int, stream: int
) -> None:
    executor = runtime.handles.get(Executor, handle)
    if executor.operator != operator.name:
        raise runtime.misuse.refuse(
            "bad-operand", f"is given an executor of {executor.operator}", code=Code.ACLNN_INVALID
        )
    if 0 <= size_bytes < executor.workspace_bytes:
        what = f"is given a workspace of {size_bytes:,} B, and needs {executor.workspace_bytes:,} B"
        raise runtime.misuse.refuse("out-of-bounds", what, code=Code.ACLNN_INVALID)
    if not executor.repeatable:
        runtime.handles.destroy(Executor, handle)
    submit(runtime, executor, workspace, stream)


def _keep_executor(runtime: Runtime, handle: int) -> None:
    runtime.handles.get(Executor, handle).repeatable = True


def _destroy_executor(runtime: Runtime, handle: int) -> None:
    runtime.handles.destroy(Executor, handle)


# aclop


def _set_model_folder(runtime: Runtime, folder: int) -> None:
    """The models in it would be compiled from the projects, which stand in for them."""
    runtime.text(folder)


def _execute(
    by_name: dict[str, Operator],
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
    if wanted not in by_name:
        raise NotModelledError(
            f"{call.file}:{call.line}: no project defines the operator {wanted}; give its folder with --op. "
            "CANN's built-in operators are not provided"
        )
    declared = by_name[wanted]._definition
    inputs = _matched(runtime, declared.inputs, _described(runtime, input_count, input_descriptors, input_buffers))
    outputs = _matched(runtime, declared.outputs, _described(runtime, output_count, output_descriptors, output_buffers))
    attrs = runtime.handles.get(Attributes, attributes).by_name if attributes else {}
    submit(runtime, prepare(runtime, by_name[wanted], outputs | inputs, attrs), None, stream)


def _described(runtime: Runtime, count: int, descriptors: int, buffers: int) -> list[Tensor | None]:
    tensors: list[Tensor | None] = []
    for descriptor, handle in zip(runtime.words(descriptors, count), runtime.words(buffers, count), strict=True):
        tensor = runtime.handles.get(Tensor, descriptor)
        if tensor.type == operands.UNDEFINED_TYPE:
            tensors.append(None)
            continue
        if any(size < 0 for size in tensor.shape):
            raise runtime.not_modelled(f"the open shape {list(tensor.shape)}")
        buffer, size_bytes = runtime.handles.get(Buffer, handle), operands.described_bytes(runtime, descriptor)
        if buffer.size_bytes < size_bytes:
            what = f"is given a buffer of {buffer.size_bytes:,} B for a tensor of {size_bytes:,} B"
            raise runtime.misuse.refuse("out-of-bounds", what)
        tensors.append(replace(tensor, address=buffer.address))
    return tensors


def _matched(runtime: Runtime, declared: Sequence[definition.Tensor], given: list[Tensor | None]) -> dict[str, Operand]:
    """Tensors come in the order of the definition, and a list takes as many as the others leave."""
    if sum(tensor.dynamic for tensor in declared) > 1:
        raise runtime.not_modelled("several lists of tensors on one side")
    matched, rest, list_length = dict[str, Operand](), given, max(len(given) - len(declared) + 1, 0)
    for tensor in declared:
        count = list_length if tensor.dynamic else 1
        own, rest = [item for item in rest[:count] if item], rest[count:]
        matched[tensor.name] = TensorList(items=own) if tensor.dynamic else next(iter(own), None)
    if rest:
        names = ", ".join(tensor.name for tensor in declared)
        raise runtime.misuse.refuse("bad-operand", f"is given {len(given)} tensors for {names}")
    return matched
