"""Where a case's expected values come from: a Python function, stored arrays, or an operator graph."""

import copy
import inspect
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from davsim._cases import arrayfiles, userscript
from davsim._cases.model import Case
from davsim._cases.naming import metadata_files
from davsim.base.documents import checked_file, read_json
from davsim.base.errors import ArgumentError, FileError, suggest
from davsim.base.files import read_text
from davsim.golden.compare import Golden
from davsim.golden.graphs.graph import Graph
from davsim.golden.tensors import as_array
from davsim.golden.tvm_reference import evaluate_tvm, is_tvm
from davsim.hosts.kernels import arrays as kernel_arrays
from davsim.hosts.kernels.kernel import Kernel
from davsim.isa.targets import OLDEST_CHIP

_COMPILER_PREAMBLE = "#ifdef __CCE_KT_TEST__"


@dataclass
class Call:
    """The kernel's arguments before it runs."""

    values: dict[str, Any] = field(default_factory=dict)
    """By parameter, in the kernel's order."""
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    """Those to compare. An array that is changed in place is an input too."""
    constants: dict[str, Any] = field(default_factory=dict)
    """What else a golden may ask for by name: variables, macros, `block_dim` and `tiling`."""
    parameters: dict[str, str] = field(default_factory=dict)
    """For an operator's inputs, the kernel's own names for them."""

    def arrays(self) -> dict[str, Any]:
        return opened(self.values)


def opened(values: Mapping[str, Any], lists: Collection[str] | None = None) -> dict[str, Any]:
    """With each array of a list of tensors under a name of its own, such as `y[0]`."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        is_list = isinstance(value, list) if lists is None else name in lists and value is not None
        flat |= {f"{name}[{i}]": item for i, item in enumerate(value)} if is_list else {name: value}
    return flat


class Reference:
    """No reference at all."""

    block_dim: int | None = None

    def __init__(self, case: Case, kernel: "Kernel") -> None:
        self.path = case.golden or ""

    def supplied(self) -> Call:
        """The arguments that the reference knows, which the case then need not give."""
        return Call()

    def goldens(self, call: Call) -> dict[str, Golden]:
        return {}


def open_reference(case: Case, kernel: "Kernel") -> Reference:
    if case.golden is None:
        return Reference(case, kernel)
    kind = _KINDS.get(checked_file(case.golden).suffix.lower())
    if kind is None:
        raise ArgumentError(f"{case.golden}: the name of a golden ends in one of {', '.join(_KINDS)}")
    if kind is _Function and "Graph" in read_text(case.golden):  # Only then is the file worth running twice.
        with userscript.running(case.golden) as module:
            written = getattr(module, "golden", None)
        if isinstance(written, Graph):
            return _Graph(case, kernel, written)
    return kind(case, kernel)


def chip_implied_by(case: Case) -> str | None:
    """The chip that a graph was compiled for. AKG names none for the chip that was once its only one."""
    if case.golden is None or _KINDS.get(Path(case.golden).suffix.lower()) is not _Graph:
        return None
    graph = read_json(case.golden)
    target = graph.get("target_info") if isinstance(graph, dict) else None
    if isinstance(target, dict) and str(target.get("arch")).startswith("Ascend"):
        return str(target["arch"])
    return OLDEST_CHIP if _COMPILER_PREAMBLE in read_text(checked_file(case.kernel)) else None


class _Function(Reference):
    def goldens(self, call: Call) -> dict[str, Golden]:
        with userscript.running(self.path) as module:
            function = getattr(module, "golden", None)
            if is_tvm(function):
                returned: Any = function
            elif callable(function):
                positional, named = self._arguments(inspect.signature(function), call)
                returned = function(*positional, **named)
            else:
                raise FileError(f"{self.path}: it must define a function golden({', '.join(call.inputs)})")
        if is_tvm(returned):
            arrays = [call.values[name] for name in call.inputs if isinstance(call.values[name], np.ndarray)]
            returned = tuple(evaluate_tvm(returned, arrays))
        lists = {name: value for name, value in call.values.items() if isinstance(value, list)}
        if len(call.outputs) == 1 and call.outputs[0] in lists and isinstance(returned, list | tuple):
            returned = {call.outputs[0]: returned}
        expected = dict(self._by_name(returned, call))
        for name in expected.keys() & lists.keys():
            expected[name] = [expected[name]] if isinstance(expected[name], np.ndarray) else expected[name]
            count = len(lists[name])
            if expected[name] is not None and (
                not isinstance(expected[name], list | tuple) or len(expected[name]) != count
            ):
                raise FileError(f"{self.path}: the golden of {name} must be a list of {count} arrays")
        return {
            name: Golden(as_array(value, f"{self.path}: the golden of {name}"))
            for name, value in opened(expected, lists).items()
            if value is not None
        }

    def _arguments(self, signature: inspect.Signature, call: Call) -> tuple[list[Any], dict[str, Any]]:
        """Copies, so that neither the golden nor the kernel sees what the other changes."""
        known = call.constants | {name: call.values[name] for name in call.inputs}
        positional: list[str] = []
        wanted: list[str] = []
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                wanted += call.inputs
            elif parameter.kind is parameter.VAR_POSITIONAL:
                continue
            elif name in known:
                (positional if parameter.kind is parameter.POSITIONAL_ONLY else wanted).append(name)
            elif parameter.default is parameter.empty:
                hint = "it is an output, so return it instead" if name in call.values else suggest(name, known)
                raise FileError(f"{self.path}: golden takes {name!r}, which is not an input of the kernel; {hint}")
        named = {name: copy.deepcopy(known[name]) for name in wanted if name not in positional}
        return [copy.deepcopy(known[name]) for name in positional], named

    def _by_name(self, returned: Any, call: Call) -> Mapping[str, Any]:
        if returned is None:
            raise FileError(f"{self.path}: golden returned nothing; return the expected {', '.join(call.outputs)}")
        if isinstance(returned, Mapping):
            arrays = [name for name, value in call.values.items() if isinstance(value, np.ndarray | list)]
            for name in returned.keys() - set(arrays):
                hint = suggest(str(name), arrays)
                raise FileError(f"{self.path}: golden returned {name!r}, which is no array of the kernel; {hint}")
            _require(self.path, call.outputs, list(returned))
            return returned
        listed = isinstance(returned, list) and not all(isinstance(item, int | float | list) for item in returned)
        values = list(returned) if isinstance(returned, tuple) or listed else [returned]
        if len(values) != len(call.outputs):
            raise FileError(
                f"{self.path}: golden returned {len(values)} arrays, but there are {len(call.outputs)} outputs to "
                f"compare ({', '.join(call.outputs) or 'name them with --out'}); a dict by name also serves"
            )
        return dict(zip(call.outputs, values, strict=True))


class _Stored(Reference):
    def goldens(self, call: Call) -> dict[str, Golden]:
        suffix = Path(self.path).suffix.lower()
        call = Call(call.arrays(), outputs=list(opened({name: call.values[name] for name in call.outputs})))
        if not call.outputs or (suffix != ".npz" and len(call.outputs) > 1):
            remedy = "use an .npz with an array for each" if call.outputs else "name them with --out"
            raise ArgumentError(f"{self.path}: there are {len(call.outputs)} outputs to compare with it; {remedy}")
        stored = arrayfiles.npz_names(self.path) if suffix == ".npz" else call.outputs
        lone = len(stored) == len(call.outputs) == 1 and stored[0] not in call.values
        _require(self.path, [] if lone else call.outputs, stored)
        goldens = {}
        for name in call.outputs:
            like = call.values[name]
            if suffix == ".npz":
                array = arrayfiles.read_npz(self.path, stored[0] if lone else name)
            elif suffix == ".npy":
                array = arrayfiles.read_npy(self.path)
            else:
                array = arrayfiles.read_raw(self.path, like.dtype, like.shape)
            goldens[name] = Golden(as_array(arrayfiles.retyped(array, like.dtype), f"{self.path}: {name}"))
        return goldens


class _Graph(Reference):
    """Its inputs and then its outputs are the kernel's parameters, by position. Any further ones are workspaces."""

    def __init__(self, case: Case, kernel: "Kernel", graph: "Graph | None" = None) -> None:
        super().__init__(case, kernel)
        if case.op:
            raise ArgumentError(f"{self.path}: a graph cannot be the golden of an operator project; use a function")
        self._case, self._graph = case, graph or Graph.load(self.path)
        names, arguments = [parameter.name for parameter in kernel.parameters], self._graph._arguments()
        if len(names) < len(arguments):
            raise ArgumentError(
                f"{self.path}: the graph has {len(arguments)} arrays, but the kernel takes {len(names)}"
            )
        self._arguments = dict(zip(names, arguments, strict=False))
        self.block_dim, sizes = _launch(metadata_files(case.kernel, self.path), kernel.name)
        self._workspaces = dict(zip(names[len(arguments) :], sizes, strict=False))

    def supplied(self) -> Call:
        call = Call()
        inputs = iter(self._graph.make_inputs(self._case.setting("seed"), edges=self._case.edges))
        for name, argument in self._arguments.items():
            shape, dtype = argument.value.shape, argument.value.dtype
            if argument.is_input:
                call.values[name] = next(inputs)
                call.inputs.append(name)
            elif argument.starts_at_zero or not argument.compared:
                call.values[name] = np.zeros(shape, dtype)
            else:
                call.values[name] = kernel_arrays.output(shape, dtype)
            call.outputs += [name] if argument.compared else []
        call.values |= {name: kernel_arrays.workspace(size_bytes) for name, size_bytes in self._workspaces.items()}
        return call

    def goldens(self, call: Call) -> dict[str, Golden]:
        inputs = [call.values[name] for name, argument in self._arguments.items() if argument.is_input]
        wanted = {name: argument.value for name, argument in self._arguments.items() if name in call.outputs}
        return dict(zip(wanted, self._graph._goldens(inputs, list(wanted.values())), strict=True)) if wanted else {}


_KINDS: dict[str, type[Reference]] = {
    ".py": _Function,
    **dict.fromkeys((".npz", ".npy", ".bin"), _Stored),
    **dict.fromkeys((".info", ".json"), _Graph),
}


def _require(path: str, outputs: Sequence[str], given: Sequence[str]) -> None:
    for name in outputs:
        if name not in given:
            raise FileError(
                f"{path}: it gives nothing for the output {name}, only for {', '.join(given) or 'nothing'}; "
                f"to leave it out on purpose, use --uncompared {name}"
            )


def _launch(files: Sequence[Path], entry: str) -> tuple[int | None, list[int]]:
    """The block count and workspace sizes in the first `kernel_meta` file that describes the kernel `entry`."""
    for file in files:
        meta = None
        with suppress(FileError):
            meta = read_json(file)
        if not isinstance(meta, dict) or "blockDim" not in meta:
            continue
        if (
            meta.get("kernelName") == entry
            or file == files[0]
            or ("kernelName" not in meta and "kernel_meta" in str(file))
        ):
            workspace = meta.get("workspace")
            sizes = workspace.get("size", []) if isinstance(workspace, dict) else []
            if not isinstance(sizes, list) or not all(type(count) is int for count in (meta["blockDim"], *sizes)):
                raise FileError(f"{file}: blockDim and workspace.size must be whole numbers")
            return meta["blockDim"], sizes
    return None, []
