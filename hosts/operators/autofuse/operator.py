"""A generated folder as an operator. Its symbolic sizes and its scalar inputs are the attributes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from davsim.base.errors import ArgumentError
from davsim.frontend.source.unit import Source
from davsim.hosts.op_host.calling import Node
from davsim.hosts.operators.autofuse.folder import STRUCT, Folder
from davsim.hosts.operators.autofuse.kernel import FusedKernel
from davsim.hosts.operators.autofuse.solver import Solver
from davsim.hosts.operators.launch import Launch, Overrides, Tiled, given_tiling, overridden
from davsim.hosts.operators.operator import Operator
from davsim.hosts.operators.outcome import Tiling
from davsim.hosts.operators.tensors import Tensors, check_tensor_names
from davsim.hosts.projects.attributes import attribute_values
from davsim.hosts.projects.definition import Attribute, Definition, Slot, Tensor
from davsim.hosts.projects.fields import decode, patched
from davsim.isa.model.machine import Machine

_LISTS = ["inputs", "outputs"]
"""The parameters of a kernel that has too many tensors to take one by one."""


class FusedOperator(Operator):
    """A folder that Autofuse generated, made by `davsim.compile_op`."""

    def __init__(
        self, source: Source, chip: Machine, entry: str | None, core: str | None, auto_sync: bool | None
    ) -> None:
        chip.target.layout_name(core)
        self._machine, self._generated, self._is_defined = chip, Folder.read(source.path), True
        self._fused = kernel = FusedKernel(self._generated, source, chip, entry, core)
        self._solver = Solver(self._generated, source, kernel.name, chip)
        # The generator's build script names `--cce-auto-sync=off`, but under a key that it never looks up.
        self._auto_sync = auto_sync
        names = [item.name for item in kernel.operands if item.ctype.kind == "pointer"]
        scalars = [
            Attribute(item.name, "Int" if item.ctype.kind in ("i", "u", "b") else "Float", None, required=True)
            for item in kernel.operands
            if item.ctype.kind != "pointer"
        ]
        # The signature does not say which tensors are outputs. Each call does.
        tensors = [Tensor(name, optional=True, dynamic=names == _LISTS) for name in names]
        self._definition = Definition(kernel.name, tensors, [], [*self._solver.attributes, *scalars])

    def _prepare(
        self,
        inputs: Mapping[str, Any],
        outputs: Mapping[str, Any],
        attrs: Mapping[str, Any],
        formats: Mapping[str, str],
        overrides: Overrides,
    ) -> Launch:
        definition = self._with_sides(inputs, outputs)
        attributes = attribute_values(definition.attributes, attrs)
        tensors = Tensors(definition, self._solver.host, attributes, {**inputs, **outputs}, formats)
        tiling = overridden(self._tiling(tensors.node_for_tiling(), overrides.tiling), overrides)
        generated = self._generated
        is_constant = (overrides.static or generated.is_static) and not generated.constant
        program = self._fused.program(tiling.key, tiling.data if is_constant else None)
        tiled = Tiled(program.with_auto_sync(self._auto_sync), definition, tiling, has_workspace=True)
        return _FusedLaunch(tiled, self._machine, tensors, self._fused)

    def _with_sides(self, inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> Definition:
        definition = self._definition
        check_tensor_names(definition, inputs, outputs)
        given = {**inputs, **outputs}
        missing = [tensor.name for tensor in definition.inputs if given.get(tensor.name) is None]
        if missing or not outputs:
            problem = f"no array for {', '.join(missing)}" if missing else "no output is given"
            raise ArgumentError(
                f"{problem}; a generated kernel does not state its types and shapes, so give each input of "
                f"{definition.name} as in --arg 'NAME=f32[33,1000]', and each output with --out"
            )
        return replace(
            definition,
            inputs=[tensor for tensor in definition.inputs if tensor.name not in outputs],
            outputs=[tensor for tensor in definition.inputs if tensor.name in outputs],
        )

    def _tiling(self, node: Node, override: Any) -> Tiling:
        struct, (data, fields) = self._fused.struct, given_tiling(override)
        if override is not None and self._generated.constant:
            raise ArgumentError(f"tiling: {self._generated.kernel} has its tiling data built in, so it takes no other")
        if override is not None and struct is None:
            raise ArgumentError(f"tiling: {self._generated.kernel} does not use its {STRUCT}")
        if struct and data is not None and len(data) != struct.size_bytes:
            raise ArgumentError(f"tiling: {STRUCT} has {struct.size_bytes} bytes, not {len(data)}")
        tiling = self._solver.solve(node) if data is None else self._solver.launch_for(node, data)
        if struct and fields:
            changed = self._solver.launch_for(node, patched(tiling.data, struct, fields, "tiling"))
            tiling = replace(changed, log=tiling.log)
        if self._generated.constant:
            tiling = replace(tiling, notes=("the kernel has this tiling data built in, so the solver was not run",))
        return replace(tiling, fields=decode(tiling.data, struct)) if struct else tiling


class _FusedLaunch(Launch):
    def __init__(self, tiled: Tiled, machine: Machine, tensors: Tensors, fused: FusedKernel) -> None:
        super().__init__(tiled, machine, tensors)
        self._fused = fused

    def parameter_names(self) -> dict[Slot, str]:
        return {slot: slot[1] for slot in self.tensors.values}

    def _arguments(self, tensors: list[Any], workspace: list[Any]) -> list[Any]:
        """Scalars stand among the tensors."""
        named = dict(zip(self.parameter_names().values(), tensors, strict=True)) | dict(self.tensors.attributes)
        tiling = [self.tiling.data] if self._fused.tiling_parameter else []
        return [*(named[item.name] for item in self._fused.operands), *workspace, *tiling]
