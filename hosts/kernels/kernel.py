"""Compiling a kernel and running it."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from davsim.base.errors import ArgumentError, FileError
from davsim.base.files import PathLike
from davsim.base.fingerprint import digest
from davsim.frontend.clang.cache import built
from davsim.frontend.program import Program
from davsim.frontend.source.unit import Source
from davsim.hosts.kernels.arguments import Parameter, bind, describe
from davsim.hosts.kernels.recipes import build_settings, recipe_of
from davsim.hosts.kernels.tiling import with_tiling
from davsim.hosts.projects.keyed import builds_of
from davsim.isa.model.machine import Machine
from davsim.isa.targets import DEFAULT_CHIP, load_machine
from davsim.sim.device import Device
from davsim.sim.options import options_from, takes_options
from davsim.sim.result import Result


class Kernel:
    """A compiled kernel, made by `davsim.compile`. Each `run` is a launch on a fresh device."""

    def __init__(
        self,
        program: Program,
        machine: Machine,
        for_key: Callable[[int | None], Program],
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """`for_key` gives the build for a tiling key, and `program` is any one of those. `settings` are a case's."""
        self._program, self._machine, self._for_key, self._settings = program, machine, for_key, settings

    @property
    def name(self) -> str:
        return self._program.main.kernel.name

    @property
    def chip(self) -> str:
        return self._machine.name

    @property
    def core(self) -> str:
        """`vector`, `cube` or `mix`; `unified` on a chip with one kind of core."""
        return self._program.core

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(map(describe, self._program.main.kernel.parameters))

    def __repr__(self) -> str:
        return f"<davsim.Kernel {self.name}({', '.join(item.name for item in self.parameters)}) on {self.chip}>"

    @takes_options()
    def run(
        self, *args: Any, block_dim: int = 1, tiling: Any = None, tiling_key: int | None = None, **options: Any
    ) -> Result:
        """Launches the kernel. Arrays are changed in place. A faulty kernel gives findings, not an exception.

        A pointer takes a numpy array, a CPU tensor, bytes or None; a struct, or a pointer to one, a dict or bytes.
        A `GM_ADDR` also takes a list of arrays, which the kernel reads with `ListTensorDesc`.
        `tiling` is the argument for the parameter of that name, or else for the last. A dict there, as for any
        `GM_ADDR`, is laid out as the kernel's struct that has its fields. `tiling_key` picks the build for that key.

        >>> z = davsim.output(x.shape, x.dtype)
        >>> kernel.run(x, y, z, x.size, block_dim=8).ok
        True
        """
        device = Device(self._machine, options_from(options))
        program = self._for_key(tiling_key)
        values = with_tiling(program, args, tiling)
        result = launch_with_arrays(device, program, values, block_dim)
        if not (self._settings and result._kept):
            return result
        settings = {**self._settings, "block_dim": int(block_dim), "tiling_key": tiling_key and int(tiling_key)}
        return replace(result, _recipe=recipe_of(settings, device.options, program.main.kernel.parameters, values))


def launch_with_arrays(device: Device, program: Program, values: Sequence[Any], block_dim: int) -> Result:
    """Maps Python's values into the device's memory, and runs the kernel on them."""
    kernel = program.main.kernel
    bound = bind(kernel.name, kernel.parameters, values, device.memory)
    if device.options.check and device.options.values:
        for allocation in device.memory:
            if allocation.role != "array":
                allocation.mark_poison_unwritten()
    arrays = [item for value in values for item in (value if isinstance(value, list | tuple) else [value])]
    launch = device.launch(program, bound.words, block_dim, arrays=arrays)
    launch.run()
    bound.refuse_lost_writes()
    return launch.result()


def make_source(path: PathLike, include_dirs: Iterable[PathLike], defines: Mapping[str, object] | None) -> Source:
    folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else list(include_dirs)
    for folder in folders:
        if not Path(folder).is_dir():
            raise FileError(f"{folder}: no such include folder")
    if not isinstance(defines, Mapping | None):
        raise ArgumentError("defines must be a dict of names and values")
    macros = {
        name: "1" if value is None else str(int(value) if isinstance(value, bool) else value)
        for name, value in (defines or {}).items()
    }
    return Source(Path(path).resolve(), tuple(Path(folder).resolve() for folder in folders), macros)


def saved_source(framework: str, name: str, text: str) -> Path:
    """Keeps the code that a framework has emitted in the cache. Findings point into this file."""
    folder = built(framework, digest(name, text), lambda fresh: (fresh / f"{name}.cpp").write_text(text))
    return folder / f"{name}.cpp"


def compile(
    path: PathLike,
    chip: PathLike = DEFAULT_CHIP,
    *,
    entry: str | None = None,
    include_dirs: Iterable[PathLike] = (),
    defines: Mapping[str, object] | None = None,
    core: str | None = None,
    auto_sync: bool | None = None,
) -> Kernel:
    """Compiles a kernel's source file, unchanged. Builds are cached by content.

    `chip` is a name from `davsim chips` or a chip file. `entry` names the kernel if the file has several, with its
    arguments if it is a template. `core` is `vector`, `cube` or `mix`. `auto_sync` adds the synchronisation that the
    vendor's compiler adds to Ascend C. None means: detect it.

    >>> kernel = davsim.compile("add.cpp", chip="910B3", defines={"TILE": 4096})
    """
    machine, source = load_machine(chip), make_source(path, include_dirs, defines)
    source = replace(source, instantiate=entry) if entry and "<" in entry else source
    builds = builds_of(source, machine, entry, core)
    settings = build_settings(source, chip, entry=entry, core=core, auto_sync=auto_sync)
    return Kernel(builds.first, machine, lambda key: builds.program(key).with_auto_sync(auto_sync), settings)
