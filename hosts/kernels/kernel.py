"""Compiling a kernel and running it."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from davsim.base.errors import ArgumentError, FileError
from davsim.base.files import PathLike
from davsim.frontend.program import Program
from davsim.frontend.source.unit import Source
from davsim.hosts.kernels.arguments import Parameter, bind, describe
from davsim.hosts.kernels.tiling import with_tiling
from davsim.hosts.projects.keyed import Builds
from davsim.isa.davinci.common.chip import DEFAULT_CHIP, load_chip
from davsim.isa.davinci.common.saturation import initial_registers
from davsim.isa.davinci.machine import DaVinci
from davsim.sim.cores.gm_variables import map_variables
from davsim.sim.cores.launch import launch
from davsim.sim.engine.engine import Device
from davsim.sim.limits import Limits
from davsim.sim.precision.public import Precision
from davsim.sim.precision.relaunches import Relaunches, uses_estimates
from davsim.sim.result import Result
from davsim.sim.verdict.accepted.acceptance import open_acceptance
from davsim.sim.verdict.judging import Judging
from davsim.sim.verdict.policy import Policy
from davsim.sim.verdict.schedule import Schedule

_ALWAYS_KEPT_BYTES = 4 << 20
"""Arrays of up to this size in all are copied before any launch, so that `assert_passes` can launch it again."""


class Kernel:
    """A compiled kernel, made by `davsim.compile`. Each `run` is a launch on a fresh device."""

    def __init__(
        self,
        program: Program,
        machine: DaVinci,
        auto_sync: bool | None,
        for_key: Callable[[int | None], Program] | None = None,
    ) -> None:
        self._program, self._machine, self._auto_sync, self._for_key = program, machine, auto_sync, for_key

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

    def run(
        self,
        *args: Any,
        block_dim: int = 1,
        tiling: Any = None,
        tiling_key: int | None = None,
        values: bool = True,
        check: bool = True,
        timing: bool | str = True,
        l2: str = "cold",
        schedule: str = "program",
        seed: int = 0,
        suppress: Iterable[str] = (),
        warnings_as_errors: bool = False,
        accepted: PathLike | None = None,
        update_accepted: bool = False,
        limits: Limits | None = None,
        precision: bool = False,
        saturate: bool = False,
    ) -> Result:
        """Launches the kernel. Arrays are changed in place. A faulty kernel gives findings, not an exception.

        A pointer takes a numpy array, a CPU tensor, bytes or None; a struct, or a pointer to one, a dict or bytes.
        A `GM_ADDR` also takes a list of arrays, which the kernel reads with `ListTensorDesc`.
        `tiling` is the argument for the parameter of that name, or else for the last. A dict there, as for any
        `GM_ADDR`, is laid out as the kernel's struct that has its fields. `tiling_key` picks the build for that key.
        `values`, `check` and `timing` each switch off a part of the work. `timing` may also force an engine,
        `simpy` or `replay`; both give the same cycles. `l2="warm"` times the kernel as if it had just run once.
        `precision` keeps a copy of the arrays as they were, which `result.precision` needs.
        `saturate` starts the cores in saturation mode, where f16 and bf16 results are never infinite or NaN.

        `schedule="timed"` applies effects in simulated time order, and `"adversarial"` in a hostile legal order that
        `seed` picks, so that a race shows in the arrays. `suppress` lists findings to leave out, each as `KIND`,
        `KIND:FILE` or `KIND:FILE:LINE`. `warnings_as_errors` promotes those that remain.
        `accepted` is a file of accepted findings, which go to `result.accepted` and fail nothing. `update_accepted`
        adds this launch's findings to it.

        >>> z = davsim.output(x.shape, x.dtype)
        >>> kernel.run(x, y, z, x.size, block_dim=8).ok
        True
        """
        if not isinstance(limits, Limits | None):
            raise ArgumentError(f"limits must be a davsim.Limits, not {type(limits).__name__}")
        if precision and not values:
            raise ArgumentError("precision analysis needs values")
        policy, acceptance = Policy(suppress, warnings_as_errors), open_acceptance(accepted, update_accepted)
        judging = Judging(check=check, timing=timing, l2=l2, policy=policy, acceptance=acceptance)
        order, device = Schedule(schedule, seed), Device(self._machine)
        device.registers[:, :-1] = initial_registers(bool(saturate))
        program = self._for_key(tiling_key) if self._for_key else self._program
        bound = bind(self.name, program.main.kernel.parameters, with_tiling(program, args, tiling), device.memory)
        for allocation in device.memory:
            if check and values and allocation.role != "array":
                allocation.mark_poison_unwritten()
        map_variables(program, device.memory)
        unchanged = order.prepare(device.memory, values=values)
        is_small = sum(len(allocation.data) for allocation in device.memory) <= _ALWAYS_KEPT_BYTES
        keeps_arrays = precision or (values and (is_small or uses_estimates(program)))
        before = device.memory.snapshot() if keeps_arrays else None
        execution = launch(
            device,
            program,
            bound.words,
            block_dim,
            limits or Limits(),
            values=values,
            definedness=check,
            auto_sync=self._auto_sync,
        )
        bound.refuse_lost_writes()
        result = order.conclude(judging, execution, unchanged, device.memory)
        arrays = [item for value in args for item in (value if isinstance(value, list | tuple) else [value])]
        analysis = None
        if before is not None:
            relaunches = Relaunches(
                machine=self._machine,
                registers=initial_registers(bool(saturate)),
                program=program,
                arguments=bound.words,
                block_dim=int(block_dim),
                # Other data may keep a loop going for ever.
                limits=replace(limits or Limits(), instructions=4 * len(result.trace) + 10_000),
                before=before,
            )
            analysis = Precision(execution, relaunches, device.memory, arrays)
        return replace(
            result, precision=analysis if precision else None, _analysis=analysis, _coverage=execution.coverage
        )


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
    machine, source = DaVinci(load_chip(chip)), make_source(path, include_dirs, defines)
    source = replace(source, instantiate=entry) if entry and "<" in entry else source
    builds = Builds(source, machine, entry, core)
    return Kernel(builds.first, machine, auto_sync, builds.program)
