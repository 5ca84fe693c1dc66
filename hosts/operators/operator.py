"""A custom-operator project, and calling it."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from davsim.base.errors import ArgumentError, FileError, suggest
from davsim.frontend.source.unit import Source
from davsim.hosts.op_host.build import HostBuilder
from davsim.hosts.op_host.calling import Host, HostError, Node
from davsim.hosts.operators.launch import (
    Launch,
    Overrides,
    Tiled,
    host_tiling,
    lacking,
    laid_out,
    overridden,
    refuse_communication,
    refuse_faulty_files,
)
from davsim.hosts.operators.outcome import OperatorResult
from davsim.hosts.operators.tensors import Tensors, check_tensor_names
from davsim.hosts.projects.attributes import attribute_values
from davsim.hosts.projects.definition import Definition, Slot, Tensor, definition_from
from davsim.hosts.projects.entry import type_macros
from davsim.hosts.projects.kernel import KernelSource
from davsim.hosts.projects.project import Project, is_project, plain
from davsim.hosts.projects.tiling_classes import TilingClasses
from davsim.isa.model.machine import Machine
from davsim.sim.options import takes_options


class Operator:
    """A custom-operator project, made by `davsim.compile_op`. Its kernel is built for each call's types and key."""

    def __init__(
        self,
        source: Source,
        chip: Machine,
        entry: str | None,
        core: str | None,
        auto_sync: bool | None,
        host: Host | None = None,
    ) -> None:
        self._machine, chips = chip, chip.target.configuration_names(chip.name)
        self._machine.target.layout_name(core)
        project = Project(source.path, chips[0])
        self._folder, first_kernel = project.folder, project.kernel_sources[0]
        self._host = host or _host_of(project, source, chip, entry or project.folder.name)
        described = self._host.call("describe")
        classes = TilingClasses.described(described["classes"])
        self._is_defined = bool(described["operators"])
        if self._is_defined:
            definition = definition_from(_chosen(described["operators"], project, entry), chips)
        else:
            name = entry or first_kernel.stem
            definition = Definition(next((key for key in classes.by_key if plain(key) == plain(name)), name), [], [])
        self._kernel = KernelSource(project, source, classes, self._machine, core)
        if not self._is_defined:
            names = self._kernel.variant(definition, {}, 0).function.parameters[:-1]
            tensors = [Tensor(name, optional=True) for name in names if not plain(name).startswith("workspace")]
            definition = replace(definition, inputs=tensors)
        self._definition = definition
        self._auto_sync = project.auto_sync(definition.name) if auto_sync is None else auto_sync
        build = self._host.build
        self._notes = [
            f"{path.name} is left out, since it needs {build.gaps[path]}, which davsim does not provide"
            if path in build.gaps
            else f"{path.name} is left out, since it does not compile: {str(error).splitlines()[0]}"
            for path, error in build.errors.items()
        ]
        self._notes += [
            f"{path} is left out, since it does not compile: {str(error).splitlines()[0]}"
            for path, error in build.borrowed_errors.items()
        ]
        if definition.chips and chips[0] not in definition.chips:
            self._notes.append(f"{definition.name} is declared for {', '.join(definition.chips)}, not for {chips[0]}")
        if self._auto_sync is False and auto_sync is None:
            self._notes.append("automatic synchronisation is off, as in the project's build")

    @property
    def name(self) -> str:
        return self._definition.name

    @property
    def chip(self) -> str:
        return self._machine.name

    def __repr__(self) -> str:
        parts = (self._definition.inputs, self._definition.attributes, self._definition.outputs)
        inputs, attributes, outputs = (", ".join(item.name for item in part) for part in parts)
        taken = "; ".join(filter(None, (inputs, attributes)))
        return f"<davsim.Operator {self.name}({taken}) -> ({outputs}) on {self.chip}>"

    @takes_options()
    def run(
        self,
        inputs: Mapping[str, Any],
        *,
        attrs: Mapping[str, Any] | None = None,
        outputs: Mapping[str, Any] | None = None,
        formats: Mapping[str, str] | None = None,
        tiling: Any = None,
        tiling_key: int | None = None,
        block_dim: int | None = None,
        workspace: int | None = None,
        static: bool = False,
        **options: Any,
    ) -> OperatorResult:
        """Runs shape inference, the tiling function and then the kernel.

        `inputs` has an array for each input, by its name in the operator's definition: a list for a dynamic one, and
        None or nothing for an optional one. Outputs are allocated, unless they are given in `outputs`. `formats` names
        the format of any tensor that is not ND, with its original shape if that differs, as in `NZ:[100,200]`.
        `tiling` (some fields, or bytes), `tiling_key`, `block_dim` and `workspace` (the kernel's own part, in bytes)
        override the tiling function, and stand in for one that does not compile. `static` builds the tiling data into
        the kernel as a constant.

        >>> result = operator.run({"x": x}, attrs={"epsilon": 1e-5})
        >>> result.ok and davsim.compare(result.outputs["y"], expected).ok
        True
        """
        for name, table in {"inputs": inputs, "attrs": attrs, "outputs": outputs, "formats": formats}.items():
            if not isinstance(table, Mapping) and (table is not None or name == "inputs"):
                raise ArgumentError(f"{name} must be a dict by name, not {type(table).__name__}")
        overrides = Overrides(tiling, tiling_key, block_dim, workspace, static)
        return self._prepare(inputs, outputs or {}, attrs or {}, formats or {}, overrides).run(**options)

    def _require_definition(self, tiling: object) -> None:
        if not self._is_defined and tiling is None:
            raise lacking(self._host, "the host code defines no operator with OP_ADD")

    def _prepare(
        self,
        inputs: Mapping[str, Any],
        outputs: Mapping[str, Any],
        attrs: Mapping[str, Any],
        formats: Mapping[str, str],
        overrides: Overrides,
    ) -> Launch:
        definition = self._definition
        self._require_definition(overrides.tiling)
        if overrides.tiling is None:
            if self._host.build.errors:
                refuse_communication(definition)
            refuse_faulty_files(self._host)
        check_tensor_names(definition, inputs, outputs)
        attributes = attribute_values(definition.attributes, attrs) if self._is_defined else {}
        tensors = Tensors(definition, self._host, attributes, {**inputs, **outputs}, formats)
        try:
            tiled = self._tiled(tensors.node_for_tiling(), tensors.kinds, tensors.notes, overrides)
        except HostError as error:
            raise HostError("\n".join([str(error), *tensors.advice_on_formats()])) from None
        return Launch(tiled, self._machine, tensors)

    def _tiled(
        self, node: Node, kinds: Mapping[Slot, tuple[int, int]], call_notes: Iterable[str], overrides: Overrides
    ) -> Tiled:
        """`kinds` has the type and the format that the kernel is built for, of each tensor."""
        definition, notes = self._definition, [*self._notes, *call_notes]
        try:
            tiling, filled = host_tiling(self._host, node, overrides)
        except HostError as error:
            raise HostError("\n".join([str(error), *(f"note: {note}" for note in notes)])) from None
        if filled is not None:  # The host code is used, whatever fields were given.
            refuse_faulty_files(self._host)
        tiling = overridden(replace(tiling, notes=(*notes, *tiling.notes)), overrides)
        macros = type_macros(kinds)
        variant = self._kernel.variant(definition, macros, tiling.key)
        if filled is None and overrides.key is None and len(keys := variant.survey.keys()) == 1:
            tiling, variant = replace(tiling, key=keys[0]), self._kernel.variant(definition, macros, keys[0])
        try:
            variant.survey.instance(tiling.key)
        except ArgumentError as error:
            raise ArgumentError("\n".join([str(error), *tiling.log.splitlines()])) from None
        tiling, program = laid_out(tiling, filled, overrides, variant)
        return Tiled(program.with_auto_sync(self._auto_sync), definition, tiling, has_workspace=variant.has_workspace)


def _host_of(project: Project, source: Source, chip: Machine, operator: str | None = None) -> Host:
    if project.kernel_sources and not is_project(project.folder) and not project.host_sources:
        raise FileError(f"{project.folder}: no op_host here; for a kernel on its own, use `davsim run`")
    return Host(HostBuilder(project, source.include_dirs, source.defines, operator), chip)


def operators_of(source: Source, chip: Machine, core: str | None, auto_sync: bool | None) -> list[Operator]:
    """All that the project defines."""
    host = _host_of(Project(source.path, chip.target.configuration_names(chip.name)[0]), source, chip)
    names = dict.fromkeys(item["name"] for item in host.call("describe")["operators"])
    if not names:
        raise next(iter(host.build.errors.values()), FileError(f"{source.path}: no operator is defined with OP_ADD"))
    refuse_faulty_files(host)
    return [Operator(source, chip, name, core, auto_sync, host) for name in names]


def _chosen(operators: list[dict[str, Any]], project: Project, entry: str | None) -> dict[str, Any]:
    by_name, names = {plain(item["name"]): item for item in operators}, [item["name"] for item in operators]
    if entry is not None and plain(entry) not in by_name:
        raise ArgumentError(f"{project.folder}: no operator named {entry!r}; {suggest(entry, names)}")
    if entry is None and len(operators) > 1 and plain(project.folder.name) not in by_name:
        raise ArgumentError(f"{project.folder}: several operators; choose the entry from {', '.join(names)}")
    return by_name.get(plain(entry or project.folder.name), operators[0])
