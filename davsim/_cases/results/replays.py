"""Writes a failed run's inputs, with a case file that runs it again on them."""

from pathlib import Path
from typing import Any

import numpy as np

from davsim._cases.arrayfiles import describe, write_npz
from davsim._cases.casefile import write_case
from davsim._cases.model import Case, absolute
from davsim.base.arrays import Array
from davsim.base.files import write_atomically
from davsim.golden.tensors import as_array, is_torch_tensor
from davsim.hosts.kernels.arrays import role_of
from davsim.sim.cores.kept import KeptLaunch
from davsim.sim.debug.tensors import global_tensors
from davsim.sim.engine.memory import Allocation
from davsim.sim.result import Recipe, Result

_CASE, _INPUTS, _EXPECTED = "replay.toml", "inputs.npz", "expected.npz"
"""The first is not called case.toml, which pytest and `davsim run` would find in their next search."""


def keep_inputs(folder: Path, result: Result) -> list[Path]:
    """As much as the result knows. An earlier failure's files go, so that they cannot be taken for this one's."""
    folder = Path(absolute(str(folder)))
    for name in (_CASE, _INPUTS, _EXPECTED):
        (folder / name).unlink(missing_ok=True)
    kept, recipe = result._kept[0] if len(result._kept) == 1 else None, result._recipe
    writer = _Writer(folder, kept)
    if recipe and (settings := writer.settings(recipe)):
        write_case(Case().replaced(settings), folder / _CASE, f"Runs the failure again: davsim run {_CASE}")
    elif kept:
        before = {item.address: item.data for item in kept.before if item.role == "array"}
        tensors = (item for item in global_tensors(kept) if item.address in before)
        writer.inputs = {item.name: before[item.address].view(item.dtype).reshape(item.shape) for item in tensors}
    if writer.inputs:
        write_npz(str(folder / _INPUTS), writer.inputs)
    return [folder / name for name in (_INPUTS, _EXPECTED, _CASE) if (folder / name).exists()]


class _Writer:
    def __init__(self, folder: Path, kept: KeptLaunch | None) -> None:
        self._folder, self._kept = folder, kept
        self.inputs: dict[str, Array] = {}

    def settings(self, recipe: Recipe) -> dict[str, Any] | None:
        """None for a call that no case file can express."""
        settings: dict[str, Any] = {"args": {}, "outputs": {}, **recipe.settings, "sweep": {}}
        tables = settings["args"], settings["outputs"] = dict(settings["args"]), dict(settings["outputs"])
        for name, value in recipe.values.items():
            value = as_array(value, name) if is_torch_tensor(value) else value
            if own := next((table for table in tables if name in table), None):
                own[name] = self._stored(name, value) or own[name]
            elif not recipe.is_case and not self._add(name, value, *tables):
                return None
        return settings | self._golden(recipe, *tables)

    def _holder(self, array: Array) -> Allocation | None:
        allocations = self._kept.allocations if self._kept and array.flags.c_contiguous else ()
        place = array.ctypes.data, array.nbytes
        return next((item for item in allocations if (item.data.ctypes.data, len(item.data)) == place), None)

    def _before(self, allocation: Allocation) -> Array:
        assert self._kept
        return next(item.data for item in self._kept.before if item.address == allocation.address)

    def _stored(self, name: str, value: Any) -> str | list[str] | None:
        """Where a case now finds what this input held before the launch."""
        if isinstance(value, list):
            specs = [self._stored(f"{name}.{i}", item) for i, item in enumerate(value)]
            return list(map(str, specs)) if all(specs) else None
        is_input = isinstance(value, np.ndarray) and value.ndim and not value.dtype.names and role_of(value) == "array"
        holder = self._holder(value) if is_input else None
        if holder is None:
            return None
        self.inputs[name] = self._before(holder).view(value.dtype).reshape(value.shape)
        return f"{self._folder / _INPUTS}:{name}:{describe(value.dtype, value.shape)}"

    def _add(self, name: str, value: Any, args: dict[str, Any], outputs: dict[str, Any]) -> bool:
        """For an argument of a call from Python. Returns whether it could."""
        holder = next((item for item in self._kept.allocations if item.name == name), None) if self._kept else None
        if isinstance(value, int | float) or value is None:
            args[name] = "null" if value is None else value
        elif isinstance(value, list | tuple) or not (holder or isinstance(value, bytes)):
            return False  # A list of tensors, or arrays that share memory.
        elif holder and holder.role == "workspace":
            args[name] = f"workspace[{len(holder.data)}]"
        elif holder and holder.role == "output":
            outputs[name] = describe(value.dtype, value.shape)
        elif holder and (spec := self._stored(name, value)):
            (outputs if holder.written else args)[name] = spec
        else:
            write_atomically(self._folder / f"{name}.bin", self._before(holder).tobytes() if holder else value)
            args[name] = str(self._folder / f"{name}.bin")
        return True

    def _golden(self, recipe: Recipe, args: dict[str, Any], outputs: dict[str, Any]) -> dict[str, Any]:
        """What a test expected, for those of its comparisons that are of whole arrays."""
        expected = {}
        for actual, wanted in recipe.comparisons:
            holder = self._holder(as_array(actual, "the output"))
            if holder and holder.name in (*args, *outputs):
                outputs[holder.name] = outputs.get(holder.name) or args.pop(holder.name)
                expected[holder.name] = as_array(wanted, "the golden")
        if not expected:
            return {}
        write_npz(str(self._folder / _EXPECTED), expected)
        return {
            "golden": str(self._folder / _EXPECTED),
            "uncompared": [name for name in outputs if name not in expected],
        }
