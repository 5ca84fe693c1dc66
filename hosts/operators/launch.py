"""One call of an operator, from its tensors to its kernel's arguments."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, CompileError, Error, NotModelledError
from davsim.frontend.c_types import CType, encode
from davsim.frontend.program import Program
from davsim.frontend.structs import struct_with
from davsim.hosts.kernels.arrays import workspace
from davsim.hosts.kernels.kernel import Kernel
from davsim.hosts.op_host.calling import Host, HostError, Node
from davsim.hosts.op_host.gaps import report
from davsim.hosts.operators.outcome import SYSTEM_WORKSPACE_BYTES, OperatorResult, Tiling
from davsim.hosts.operators.tensors import Tensors, items_of
from davsim.hosts.projects.definition import Definition, Slot
from davsim.hosts.projects.dispatch import check_key
from davsim.hosts.projects.fields import decode, patched
from davsim.hosts.projects.kernel import Variant
from davsim.isa.model.machine import Machine
from davsim.sim.cores.compiled import MOST_BLOCKS
from davsim.sim.options import options_from
from davsim.sim.result import Result

_DEFAULT_USER_BYTES = 16 << 20
_WAY_OUT = "to run the kernel without the host code, give --tiling, with --tiling-key and --block-dim"
_CLOSED_FUNCTION = re.compile(r"\b(Legacy(?!QueryBank)\w+) pointer is null")
"""What the libraries log on missing one that they load at run time. They do without the tuning bank."""
_SHAPE_WORDS = 9
"""A kernel reports an output's shape as its rank and then up to eight sizes."""


@dataclass(frozen=True)
class Overrides:
    tiling: Any = None
    key: int | None = None
    block_dim: int | None = None
    workspace: int | None = None
    static: bool = False


def host_tiling(host: Host, node: Node, overrides: Overrides) -> tuple[Tiling, str | None]:
    """Also gives the name of the struct that the function filled, or None if the overrides must stand in for it."""
    definition, stand_in = node.definition, Tiling({}, b"", 0, 1, SYSTEM_WORKSPACE_BYTES + _DEFAULT_USER_BYTES)
    try:
        if "tiling" not in definition.functions:
            refuse_communication(definition)
            raise lacking(host, f"no tiling function is registered for {definition.name}")
        answer = host.call("tiling", node)
    except Error as error:
        if overrides.tiling is None:
            if closed := _CLOSED_FUNCTION.search(str(error)):
                need = f"it needs {closed[1]} of libophost_comm_legacy.so, a part of the toolkit that davsim lacks"
                raise NotModelledError(f"{error}\n{need}; {_WAY_OUT}") from None
            raise
        cause = f": {error}" * isinstance(error, HostError)
        return replace(stand_in, notes=(f"the given tiling replaces the host's{cause}",)), None
    size_bytes = sum(answer["workspaces"][:1])
    tiling = Tiling({}, bytes(answer["data"]), answer["key"], answer["blocks"], size_bytes, answer["log"])
    return tiling, "".join(re.findall(r"T = (.*)\]", answer["struct"]))


def lacking(host: Host, what: str) -> Error:
    """Files that do not compile are the likely cause."""
    if errors := host.build.errors or host.build.borrowed_errors:
        return type(next(iter(errors.values())))(f"{report(errors)}\n{_WAY_OUT}")
    return ArgumentError(f"{what}; {_WAY_OUT}")


def refuse_communication(definition: Definition) -> None:
    """For host code that does not build. One that builds is refused only if it does communicate."""
    if definition.communicates:
        raise NotModelledError(
            f"{definition.name} communicates with other devices (its definition has HcclGroup), and davsim models one"
        )


def refuse_faulty_files(host: Host) -> None:
    """The vendor's build would stop at a file that does not compile by its own fault, needed here or not."""
    faulty = {path: error for path, error in host.build.errors.items() if path not in host.build.gaps}
    if faulty:
        verb = "does" if len(faulty) == 1 else "do"
        raise CompileError(f"{', '.join(map(str, faulty))} {verb} not compile:\n{report(faulty)}\n{_WAY_OUT}")


def overridden(tiling: Tiling, overrides: Overrides) -> Tiling:
    """But for the data."""
    user_bytes = overrides.workspace
    if user_bytes is not None and (not isinstance(user_bytes, int | np.integer) or user_bytes < 0):
        raise ArgumentError(f"workspace must be a number of bytes, not {user_bytes!r}")
    if overrides.block_dim is None and not 1 <= tiling.block_dim <= MOST_BLOCKS:
        raise HostError(f"the tiling function set {tiling.block_dim} blocks, not from 1 to {MOST_BLOCKS}\n{tiling}")
    return replace(
        tiling,
        key=tiling.key if overrides.key is None else check_key(overrides.key),
        block_dim=tiling.block_dim if overrides.block_dim is None else overrides.block_dim,
        workspace_bytes=tiling.workspace_bytes if user_bytes is None else tiling.system_bytes + int(user_bytes),
    )


def given_tiling(given: Any) -> tuple[bytes | None, Mapping[str, Any] | None]:
    """An override is all the data, or else some fields."""
    if isinstance(given, np.ndarray | np.void | bytes | bytearray | memoryview):
        return bytes(given) if isinstance(given, bytes | bytearray) else given.tobytes(), None
    if not isinstance(given, Mapping | None):
        raise ArgumentError(f"tiling takes a dict of fields or bytes, not {type(given).__name__}")
    return None, given


def laid_out(tiling: Tiling, filled: str | None, overrides: Overrides, variant: Variant) -> tuple[Tiling, Program]:
    """Works out the data and its fields. Only the kernel's build knows the layout of a plain struct."""
    whole, given = given_tiling(overrides.tiling)
    data = tiling.data if whole is None else whole
    struct = None if filled else variant.host_class()
    if struct and given is None and overrides.tiling is None and struct.size_bytes != len(data):
        alike = [other for other in variant.classes.by_name.values() if other.size_bytes == len(data)]
        struct = alike[0] if len(alike) == 1 else struct
    if given is not None:
        struct = struct or _plain_struct(variant, variant.program(None), filled, given, len(data))
        try:
            data = encode(given, struct, "tiling") if filled is None else patched(data, struct, given, "tiling")
        except ArgumentError as error:
            raise ArgumentError("\n".join([str(error), *tiling.notes])) from None
    program = variant.program(data if overrides.static else None)
    struct = struct or variant.own_struct(program, filled or "", len(data)) or variant.host_class()
    if overrides.tiling is not None and given is None:
        wanted = struct or variant.own_struct(program, filled or "", None)
        if wanted and len(data) <= wanted.size_bytes - 8:
            raise ArgumentError(f"tiling: {wanted.name} has {wanted.size_bytes} bytes, not {len(data)}")
    if struct and not data:
        tiling = replace(tiling, notes=(*tiling.notes, "the tiling function set no data; it must call SetDataSize"))
    return replace(tiling, data=data, fields=decode(data, struct) if struct else {}), program


def _plain_struct(variant: Variant, program: Program, filled: str | None, given: Mapping[str, Any], size: int) -> CType:
    structs = [struct for part in program.parts.values() for struct in part.module.structs]
    found = struct_with(given, structs, "tiling") if filled is None else variant.own_struct(program, filled, size)
    found = found or variant.own_struct(program, filled or "", None)
    if found is None:
        raise ArgumentError("tiling: the kernel names no tiling struct to lay these fields out as; give bytes instead")
    return found


class Tiled:
    """The kernel that the tiling function chose for a call, with that function's results."""

    def __init__(self, program: Program, definition: Definition, tiling: Tiling, *, has_workspace: bool) -> None:
        self.program, self.definition, self.tiling, self.has_workspace = program, definition, tiling, has_workspace

    def shape_table(self) -> Array:
        """A row for each output whose shape the kernel reports."""
        return np.zeros((sum(tensor.shape_from_kernel for tensor in self.definition.outputs), _SHAPE_WORDS), np.uint64)

    def tiling_bytes(self) -> bytes:
        """A kernel may copy a larger struct than the one that this key fills."""
        sizes = [struct.size_bytes for part in self.program.parts.values() for struct in part.module.structs]
        return self.tiling.data.ljust(max([8, *sizes]), b"\0")


class Launch(Tiled):
    """Ready to run, once, on arrays."""

    def __init__(self, tiled: Tiled, machine: Machine, tensors: Tensors) -> None:
        super().__init__(tiled.program, tiled.definition, tiled.tiling, has_workspace=tiled.has_workspace)
        self.tensors, self.kernel = tensors, Kernel(tiled.program, machine, lambda _: tiled.program)

    def parameter_names(self) -> dict[Slot, str]:
        """The kernel's own name for each tensor."""
        return {slot: item.name for slot, item in zip(self.tensors.values, self.kernel.parameters, strict=False)}

    def _arguments(self, tensors: list[Any], workspace: list[Any]) -> list[Any]:
        """In the kernel's order. `workspace` is empty if it takes none."""
        return [*tensors, *workspace, self.tiling_bytes()]

    def run(self, **options: Any) -> OperatorResult:
        checked = options_from(options)
        declared, values, tiling = self.definition.tensors, self.tensors.values, self.tiling
        limits = checked.limits
        if tiling.workspace_bytes > limits.memory_bytes:
            raise ArgumentError(
                f"the workspace of {tiling.workspace_bytes:,} bytes is past the limit of {limits.memory_bytes:,}; "
                "raise the limit `memory_bytes`"
            )
        self.tensors.fill_initial_values()
        computed = [slot for slot, tensor in declared.items() if tensor.shape_from_kernel]
        shapes = self.shape_table()
        tensors: list[Any] = list(values.values())
        if computed:
            tensors.append(shapes)
        workspaces = [workspace(tiling.workspace_bytes)] if self.has_workspace else []
        for array in workspaces:
            array[: tiling.system_bytes] = 0
        result = self.kernel.run(*self._arguments(tensors, workspaces), block_dim=tiling.block_dim, **options)
        parameters = self.parameter_names()
        _refuse_wrong_guesses({name: parameters["output", name] for name in self.tensors.doubtful}, result)
        if not len(result.trace) and result.ok:
            advice = f"the kernel ran no instruction; it may have no branch for tiling key {tiling.key}"
            tiling = replace(tiling, notes=(*tiling.notes, advice))
        outputs = {name: value for (side, name), value in values.items() if side == "output"}
        for (_, name), words in zip(computed, shapes.tolist(), strict=True):
            outputs[name] = _trimmed(items_of(outputs[name]), words) if checked.values else outputs[name]
        if tiling.workspace_bytes < tiling.system_bytes and any("workspace" in f.message for f in result.findings):
            advice = "the kernel's part of the workspace starts 16 MiB in; add GetLibApiWorkSpaceSize() to its size"
            tiling = replace(tiling, notes=(*tiling.notes, advice))
        return OperatorResult(
            **{f.name: getattr(result, f.name) for f in fields(result)}, tiling=tiling, outputs=outputs
        )


def _refuse_wrong_guesses(parameters: Mapping[str, str], result: Result) -> None:
    """A kernel that does not fit a guessed shape is not at fault for that. Findings use its parameters' names."""
    errors = [finding for finding in result.findings if finding.severity == "error"]
    misfits = {
        name: finding
        for name, own in parameters.items()
        for finding in errors
        if re.search(rf"past the end of {own} \(| of {own} were never written", finding.message)
    }
    if misfits:
        lines = [
            f"nothing infers the shape of {', '.join(misfits)}, and the kernel does not fit the first input's; "
            "give each with --out, as null if the kernel does not use it",
            *(finding.message for finding in misfits.values()),
        ]
        raise ArgumentError("\n  ".join(lines))


def _trimmed(arrays: list[Array], words: list[int]) -> Array | None:
    """To the shape that the kernel reported. The top bits of the rank say how wide the sizes are."""
    shape = words[1 : 1 + (words[0] & 0xFF)]
    if not arrays or not any(words) or math.prod(shape) > arrays[0].size:
        return arrays[0] if arrays else None
    return arrays[0].reshape(-1)[: math.prod(shape)].reshape(shape)
