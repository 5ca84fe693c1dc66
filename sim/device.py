"""The one way to run anything: a device takes launches, and each launch gives a `Result`.

>>> device = Device(machine, Options())
>>> x = device.memory.map("x", data)
>>> first = device.launch(program, [x.address.to_bytes(8, "little")], block_dim=8)
>>> first.run_until(lambda position: position.frame.line == 16)
>>> device.launch(other, arguments, after=[first.work]).result()
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from davsim.base.errors import ArgumentError
from davsim.frontend.program import Program
from davsim.isa.model.calls import GLOBAL_END
from davsim.isa.model.machine import Machine
from davsim.sim.cores.compiled import CompiledRun, check_block_dim
from davsim.sim.cores.execution import Execution, Position, Run
from davsim.sim.cores.gm_variables import map_variables
from davsim.sim.cores.kept import KeptLaunch
from davsim.sim.cores.listed import ListedRun, Listing
from davsim.sim.engine.hardware import Hardware
from davsim.sim.engine.memory import GlobalMemory
from davsim.sim.graph import Graph, Work
from davsim.sim.options import Options
from davsim.sim.precision.public import Precision
from davsim.sim.precision.relaunches import Relaunches, uses_estimates
from davsim.sim.result import Result
from davsim.sim.verdict.judging import Judge
from davsim.sim.verdict.schedule import apply_schedule

_ALWAYS_KEPT_BYTES = 4 << 20
"""Arrays of up to this size in all are copied before a launch, so that `assert_passes` can launch it again."""


class Device:
    """Memory, registers and raised flags last from one launch to the next."""

    def __init__(self, machine: Machine, options: Options, memory: GlobalMemory | None = None) -> None:
        self.machine, self.options = machine, options
        self.memory = memory or GlobalMemory()
        self.graph = Graph()
        self.judge = Judge(options)
        self._unfinished: dict[Work, Launch] = {}
        self._on_cores: Launch | None = None
        self.task_address = GLOBAL_END // 2
        """Where the memory of the next task graph starts, so that a trace of several tells their tensors apart."""
        self.reset_cores()

    def reset_cores(self) -> None:
        """Memory stays."""
        self.hardware = self.fresh_cores(self.memory)

    def fresh_cores(self, memory: GlobalMemory) -> Hardware:
        hardware = Hardware(self.machine, memory)
        if self.options.saturate:
            hardware.registers[:, :-1] = self.machine.initial_registers(True)
        return hardware

    def launch(
        self,
        program: Program | Listing,
        arguments: Sequence[bytes] = (),
        block_dim: int = 1,
        *,
        after: Iterable[Work] = (),
        arrays: Sequence[Any] | None = None,
    ) -> "Launch":
        """Nothing runs until the launch, or one that comes after it, is asked to.

        `arguments` holds the bytes of each parameter. `arrays` are the caller's own views of memory, if it has any,
        from which precision analysis takes the types and shapes.
        """
        check_block_dim(block_dim)
        launch = Launch(self, self.graph.add(after, is_launch=True), program, arguments, int(block_dim), arrays)
        self._unfinished[launch.work] = launch
        return launch

    def _give_cores(self, launch: "Launch") -> None:
        """First runs whatever the launch waits for."""
        for earlier in [other for work, other in self._unfinished.items() if launch.work.follows(work)]:
            earlier.run()
        if self._on_cores is not None:
            raise ArgumentError("another launch is paused on this device; run it to its end, or cancel it")
        self._on_cores = launch

    def _take_cores(self, launch: "Launch") -> None:
        self._unfinished.pop(launch.work, None)
        if self._on_cores is launch:
            self._on_cores = None


class Launch:
    """Made by `Device.launch`. Pausing it changes nothing in its result."""

    def __init__(
        self,
        device: Device,
        work: Work,
        program: Program | Listing,
        arguments: Sequence[bytes],
        block_dim: int,
        arrays: Sequence[Any] | None,
    ) -> None:
        self.work = work
        """Its place in the device's graph."""
        self._device, self._program, self._arguments, self._block_dim = device, program, arguments, block_dim
        self._arrays = arrays
        self._run: Run | None = None
        self._execution: Execution | None = None
        self._result: Result | None = None
        self._is_cancelled = False
        self._before_schedule: GlobalMemory | None = None
        self._relaunches: Relaunches | None = None

    def run_until(self, condition: Callable[[Position], bool]) -> Position | None:
        """Pauses before the next instruction that meets the condition, or returns None at the end of the launch."""
        while position := self._advance(pausing=True):
            if condition(position):
                return position
        return None

    def run(self) -> Execution:
        """Runs to the end. The recording has not been checked or timed yet."""
        self._advance(pausing=False)
        assert self._execution
        return self._execution

    def result(self) -> Result:
        """Runs to the end, and checks and times the launch."""
        self._result = self._result or self._judged(self.run())
        return self._result

    def cancel(self) -> None:
        """Frees the cores of a launch that will not be finished. What it has stored stays in memory."""
        self._is_cancelled = self._execution is None
        if self._run:
            self._run.close()
        self._device._take_cores(self)

    def _advance(self, *, pausing: bool) -> Position | None:
        if self._is_cancelled:
            raise ArgumentError("the launch was cancelled")
        if self._execution:
            return None
        if self._run is None:
            self._device._give_cores(self)
        try:
            self._run = self._run or self._start()
            reached = self._run.advance(pausing=pausing)
        except BaseException:
            self.cancel()
            raise
        if isinstance(reached, Position):
            return reached
        self._execution, recording = reached, reached.recording
        recording.launches = tuple(replace(entry, after=self.work.launches_before) for entry in recording.launches)
        self._device._take_cores(self)
        if self._before_schedule is not None:
            self.result()  # The schedule needs the checks, and has to take effect before any other launch.
        return None

    def _start(self) -> Run:
        program, hardware, options = self._program, self._device.hardware, self._device.options
        if isinstance(program, Program):
            map_variables(program, hardware.memory)
        if options.schedule != "program":
            self._before_schedule = hardware.memory.snapshot()
        if isinstance(program, Listing):
            return ListedRun(hardware, program, options)
        if self._may_analyse_precision(program):
            self._relaunches = Relaunches(
                machine=hardware.machine,
                registers=hardware.registers.copy(),
                program=program,
                arguments=self._arguments,
                block_dim=self._block_dim,
                limits=options.limits,
                before=hardware.memory.snapshot(),
            )
        return CompiledRun(hardware, program, self._arguments, self._block_dim, options)

    def _may_analyse_precision(self, program: Program) -> bool:
        options = self._device.options
        if options.precision or self._arrays is None or not options.values:
            return bool(options.precision)
        is_small = sum(len(allocation.data) for allocation in self._device.memory) <= _ALWAYS_KEPT_BYTES
        return is_small or uses_estimates(program)

    def _judged(self, execution: Execution) -> Result:
        device = self._device
        result = device.judge.judge(execution.recording)
        if self._before_schedule is not None:
            stopped = apply_schedule(device.options, execution, self._before_schedule, device.memory)
            stopped = device.judge.policy.apply(stopped)
            execution.recording.findings = [*execution.recording.findings, *stopped]
            result = result.with_findings(stopped)
        analysis = None
        if self._relaunches:
            # Other data may keep a loop going for ever.
            limits = replace(device.options.limits, instructions=4 * len(result.trace) + 10_000)
            analysis = Precision(execution, replace(self._relaunches, limits=limits), device.memory, self._arrays)
            kept = KeptLaunch(execution, self._relaunches.before, tuple(device.memory), self._arrays or ())
            result = replace(result, _kept=(kept,))
        precision = analysis if device.options.precision else None
        return replace(result, precision=precision, _analysis=analysis, _coverage=execution.coverage)
