"""torch's own operators on `npu` tensors. Each runs on the CPU in its turn on the stream, and takes no time."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch._ops import OpOverload

from davsim.base.errors import NotModelledError
from davsim.hosts.acl.streams import Stream
from davsim.hosts.pytorch.departures import as_on_device
from davsim.hosts.pytorch.npu import Npu
from davsim.hosts.pytorch.undefined import Spread, tensors_in
from davsim.hosts.pytorch.views import View
from davsim.isa.model.records import READ, WRITE

_FILLS = frozenset(
    ("copy_", "fill_", "zero_", "normal_", "uniform_", "random_", "bernoulli_", "exponential_", "geometric_",
     "cauchy_", "log_normal_")
)  # fmt: skip
"""Those that change their first operand without reading it."""
_WAITING_TAGS = {torch.Tag.dynamic_output_shape, torch.Tag.data_dependent_output}


class _Schema(NamedTuple):
    label: str
    names: tuple[str, ...]
    changed: frozenset[str]
    unread: frozenset[str]
    outs: frozenset[str]
    """Those that only receive a result, and take its shape."""
    on_any_device: frozenset[str]
    only_tensors: frozenset[str]
    """Those for which a call from Python takes no number, though torch's own callers pass one."""
    gives_values: bool
    """Whether it returns numbers to the host."""
    may_wait: bool


@cache
def _schema_of(operator: OpOverload[..., Any]) -> _Schema:
    schema, name = operator._schema, operator._opname
    is_view = any(item.alias_info and not item.alias_info.is_write for item in schema.returns)
    has_cpu_kernel = torch._C._dispatch_has_computed_kernel_for_dispatch_key(operator.name(), "CPU")
    if is_view or (operator.namespace == "aten" and not has_cpu_kernel):
        raise NotModelledError(f"torch's {operator} is not modelled on the npu device")
    changed = frozenset(item.name for item in schema.arguments if item.alias_info and item.alias_info.is_write)
    outs = frozenset(item.name for item in schema.arguments if item.is_out)
    gives_values = any("Tensor" not in str(item.type) for item in schema.returns)
    tensors = frozenset(item.name for item in schema.arguments if "Tensor" in str(item.type))
    return _Schema(
        label="item" if name == "_local_scalar_dense" else name,
        names=tuple(item.name for item in schema.arguments),
        changed=changed,
        unread=changed if name in _FILLS else outs,
        outs=outs,
        on_any_device=frozenset(["indices"] if "index" in name else []),
        only_tensors=frozenset() if torch._C._should_allow_numbers_as_tensors(name) else tensors,
        gives_values=gives_values,
        may_wait=gives_values or not _WAITING_TAGS.isdisjoint(operator.tags),
    )


def run_operator(npu: Npu, operator: OpOverload[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    schema = _schema_of(operator)
    operands = dict(zip(schema.names, args, strict=False)) | kwargs
    for name in schema.only_tensors & operands.keys():
        if isinstance(operands[name], int | float | complex):
            operands[name] = _as_tensor(operands[name], next(iter(tensors_in(list(operands.values())))))
    with npu.session.calling(schema.label):
        npu.note_builtin(operator.namespace, schema.label)
        stream, captures = npu.allocator.stream, npu.runtime.captures
        waits = schema.may_wait and not _indexes_by_number(operands)
        if waits or not captures.model_of(stream):
            if waits:
                captures.refuse_captured(stream)
            return _Step(npu, operator, operands).run(stream, None, waits=waits)
        results = _results_unfilled(operator, operands)
        captures.submit(stream, lambda on: _Step(npu, operator, operands).run(on, results, waits=False))
        return results


def _as_tensor(number: complex, beside: torch.Tensor) -> torch.Tensor:
    """In the type that it is promoted to, as in `x % 128`."""
    return torch.from_numpy(np.array(number)).to(torch.result_type(beside, number))


def _indexes_by_number(operands: Mapping[str, Any]) -> bool:
    """Only a mask makes the result's shape depend on values."""
    indices = operands.get("indices")
    return isinstance(indices, list | tuple) and all(item.element_size() > 1 for item in tensors_in(indices))


def _mapped(change: Callable[[torch.Tensor], Any], value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return change(value)
    return type(value)([_mapped(change, item) for item in value]) if isinstance(value, list | tuple) else value


def _results_unfilled(operator: OpOverload[..., Any], operands: Mapping[str, Any]) -> Any:
    """For a capture, which computes nothing."""
    originals: dict[int, torch.Tensor] = {}

    def shape_only(tensor: torch.Tensor) -> torch.Tensor:
        stand_in = torch.empty(tensor.shape, dtype=tensor.dtype, device="meta")
        originals[id(stand_in)] = tensor
        return stand_in

    def on_device(result: torch.Tensor) -> torch.Tensor:
        if id(result) in originals:
            return originals[id(result)].resize_(result.shape)
        return torch.empty(result.shape, dtype=result.dtype, device="npu")

    shapes = {name: _mapped(shape_only, value) for name, value in operands.items()}
    shapes |= {name: torch.device("meta") for name, value in shapes.items() if isinstance(value, torch.device)}
    try:
        return _mapped(on_device, operator(**shapes))
    except NotImplementedError:
        raise NotModelledError(f"capturing torch's {operator} in a graph is not modelled") from None


class _Step:
    """One run of an operator."""

    def __init__(self, npu: Npu, operator: OpOverload[..., Any], operands: Mapping[str, Any]) -> None:
        self._npu, self._operator, self._schema = npu, operator, _schema_of(operator)
        self._compute = as_on_device(operator)
        self._read: list[View] = []
        self._changed: list[View] = []
        self._originals: dict[int, torch.Tensor] = {}
        """The device's tensor for each on the CPU that the operator changes, by the `id` of that."""
        self._outs: list[torch.Tensor] = []
        self._on_cpu = {name: self._for_cpu(name, value) for name, value in operands.items()}
        if "generator" in self._schema.names and operands.get("generator") is None:
            self._on_cpu["generator"] = npu.generator

    def _for_cpu(self, name: str, value: Any) -> Any:
        if isinstance(value, torch.device):
            return torch.device("cpu")
        return _mapped(lambda tensor: self._tensor_for_cpu(name, tensor), value)

    def _tensor_for_cpu(self, name: str, tensor: torch.Tensor) -> torch.Tensor:
        schema = self._schema
        if tensor.is_cpu:
            if name in schema.changed or (tensor.dim() and name not in schema.on_any_device):
                raise RuntimeError(
                    "Expected all tensors to be on the same device, but found at least two devices, npu:0 and cpu! "
                    f"({name} of {self._operator})"
                )
            return tensor
        if name in schema.outs:
            values = torch.empty(0, dtype=tensor.dtype, device="cpu")
            self._outs.append(values)
        elif not tensor.numel():
            values = torch.empty(tensor.shape, dtype=tensor.dtype, device="cpu")
        else:
            view = self._npu.view_of(tensor)
            values = view.values
            if name not in schema.unread:
                self._read.append(view)
            if name in schema.changed:
                self._changed.append(view)
        if name in schema.changed:
            self._originals[id(values)] = tensor
        return values

    def run(self, stream: Stream, targets: Any, *, waits: bool) -> Any:
        """`targets` are the results that a capture gave out, if it did."""
        npu, schema = self._npu, self._schema
        doubtful = [view for view in self._read if not view.is_defined()] if npu.runtime.memory.tracks else []
        spread = self._spread(doubtful) if doubtful and not schema.gives_values else None
        computed = self._compute(**self._on_cpu)
        for view in self._changed:
            npu.note_stored(view, spread.in_operand(view.values) if spread else None, doubtful)
        for values in self._outs:
            self._store(self._originals[id(values)].resize_(values.shape), values, spread, doubtful, None)
        given, count = iter(() if targets is None else tensors_in(targets)), -1

        def on_device(values: torch.Tensor) -> torch.Tensor:
            nonlocal count
            count, target = count + 1, next(given, None)
            if id(values) in self._originals:
                return self._originals[id(values)]
            target = torch.empty(values.shape, dtype=values.dtype, device="npu") if target is None else target
            self._store(target, values, spread, doubtful, count)
            return target

        results = _mapped(on_device, computed)
        npu.outputs.note_read(view.block for view in self._read)
        touched = [(READ, view.footprint) for view in self._read] + [(WRITE, v.footprint) for v in self._changed]
        npu.queue(f"torch's {schema.label}", stream, touched)
        if waits:
            npu.wait_for(stream)
        for view in doubtful if schema.gives_values else ():
            for finding in npu.taken_by_host(view, f"torch's {schema.label} takes"):
                npu.runtime.misuse.add(finding)
        return results

    def _spread(self, doubtful: list[View]) -> Spread:
        generator = self._on_cpu.get("generator")

        def trial(operands: dict[str, Any]) -> Any:
            return self._compute(**(operands | ({"generator": generator.clone_state()} if generator else {})))

        return Spread(trial, self._on_cpu, {id(view.values): view.undefined() for view in doubtful})

    def _store(
        self, target: torch.Tensor, values: torch.Tensor, spread: Spread | None, doubtful: list[View], index: int | None
    ) -> None:
        """`index` is the place of `values` among the results, unless they are an operand."""
        if not values.numel():
            return
        view = self._npu.view_of(target)
        view.values.copy_(values)
        undefined = None
        if spread:
            undefined = spread.in_operand(values) if index is None else spread.in_result(index, values)
        self._npu.note_stored(view, undefined, doubtful)
        self._changed.append(view)
