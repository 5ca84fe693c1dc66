"""One call of a task graph on a device. All its tasks together give one `Result`.

>>> graph = TaskGraph(device, "attention")
>>> x = graph.memory.add_tensor("x", data)
>>> graph.run([Task(key=0, name="task 0", program=scale, arguments=lambda block, place: [x.address])])
>>> graph.run([Task(key=1, name="task 1", after=[0], program=square, arguments=lambda block, place: [x.address])])
>>> graph.result()

Tasks run as they are submitted, so a runtime can read their values before it submits more. Their cores, times and
missing edges are worked out afterwards, from what they did.
"""

from collections.abc import Hashable, Sequence
from contextlib import closing
from dataclasses import replace

from davsim.base.progress import announce
from davsim.frontend.program import Program
from davsim.sim.check import record_polling
from davsim.sim.check.tasks import in_task
from davsim.sim.cores.compiled import CompiledRun, check_block_dim
from davsim.sim.cores.execution import Execution
from davsim.sim.cores.explain import raise_limit_advice
from davsim.sim.cores.gm_variables import map_variables
from davsim.sim.cores.kept import KeptLaunch
from davsim.sim.device import Device
from davsim.sim.engine.memory import Allocation
from davsim.sim.result import Result
from davsim.sim.tasks.memory import TaskMemory
from davsim.sim.tasks.ordering import in_order
from davsim.sim.tasks.task import Task
from davsim.sim.tasks.undefined import Undefined
from davsim.sim.timing import place_tasks
from davsim.sim.verdict.schedule import apply_schedule
from davsim.traces.findings import Finding
from davsim.traces.joining import join
from davsim.traces.recording import GraphRecord, LaunchRecord, Recording, TaskRecord

_NO_PRECISION = "precision analysis does not cover task graphs"


class TaskGraph:
    def __init__(self, device: Device, name: str, *, drains: bool = True) -> None:
        """For `drains`, see `GraphRecord`."""
        self._device, self._name, self._drains = device, name, drains
        self.memory = TaskMemory(device)
        self.has_stopped = False
        """Whether a fault has ended it. No task runs after that."""
        self.written: set[Allocation] = set()
        """The memory that tasks have stored to."""
        self._numbers: dict[Hashable, int] = {}
        self._tasks: list[TaskRecord] = []
        self._recordings: list[Recording] = []
        self._kept: list[KeptLaunch] = []
        self._instructions = 0
        self._coverage: dict[str, dict[int, bool]] = {}
        self._undefined = Undefined()
        self._of_runtime: list[Finding] = []

    def run(self, tasks: Sequence[Task]) -> None:
        """They may wait for one another, and for tasks that have been run before."""
        for task in in_order(tasks, self._numbers) if not self.has_stopped else ():
            after = tuple(sorted({self._numbers[key] for key in task.after}))
            launch = len(self._recordings) if task.program else -1
            record = TaskRecord(task.name, after, launch, task.lines, task.touches, task.is_wait, task.fix)
            if task.program:
                self._execute(task, task.program, record)
            self._numbers[task.key] = len(self._tasks)
            self._tasks.append(record)
            if self.has_stopped:
                break

    def report(self, finding: Finding, *, stops: bool = False) -> None:
        """A fault in the code that submits the tasks."""
        self._of_runtime.append(finding)
        self.has_stopped |= stops

    def result(self) -> Result | None:
        """None if no task ran on a core, and there was no fault."""
        if not (self._recordings or self._of_runtime):
            return None
        options, recording = self._device.options, self._joined()
        is_runaway = any(finding.kind == "limit" for finding in recording.findings)
        if options.timing and recording.graphs and not is_runaway:
            record_polling(recording)
            engine = options.timing if isinstance(options.timing, str) else "auto"
            recording = place_tasks(recording, l2=options.l2, engine=engine)
        return replace(self._device.judge.judge(recording), _coverage=self._coverage, _kept=tuple(self._kept))

    def _execute(self, task: Task, program: Program, record: TaskRecord) -> None:
        check_block_dim(task.blocks)
        announce(f"running {task.name}")
        options, memory = self._device.options, self.memory.within_reach([*task.arguments(0, 0), *task.addresses])
        known = set(memory)
        map_variables(program, memory)
        for variable in set(memory) - known:
            self.memory.share(variable)
        before = memory.snapshot() if options.schedule != "program" or options.precision else None

        def arguments(block: int, place: int) -> list[bytes]:
            return [(word % (1 << 64)).to_bytes(8, "little") for word in task.arguments(block, place)]

        with closing(CompiledRun(self._device.fresh_cores(memory), program, arguments, task.blocks, options)) as run:
            execution = run.advance(pausing=False)
        assert isinstance(execution, Execution)
        recording = execution.recording
        recording.launches = tuple(map(_under_a_runtime, recording.launches))
        if before is not None and options.precision:
            self._kept.append(KeptLaunch(execution, before.snapshot(), tuple(memory)))
        if before is not None and options.schedule != "program":
            recording.findings += apply_schedule(options, execution, before, memory)
        recording.findings = [in_task(finding, record) for finding in recording.findings]
        self._undefined.follow(execution, memory)
        self.written.update(allocation for allocation in memory if allocation.written)
        for file, lines in execution.coverage.items():
            reached = self._coverage.setdefault(file, {})
            reached |= {line: now or reached.get(line, False) for line, now in lines.items()}
        self._recordings.append(recording)
        self.has_stopped = not recording.launches[0].complete
        self._instructions += len(recording.rows)
        if self._instructions > options.limits.instructions and not self.has_stopped:
            message = f"stopped after {self._instructions:,} instructions in {len(self._recordings):,} tasks"
            self.report(Finding("limit", "error", message, task.lines, raise_limit_advice("instructions")), stops=True)

    def _joined(self) -> Recording:
        options = self._device.options
        if not self._recordings:
            return replace(Recording.of_no_task(self._device.machine, self._name), findings=self._of_runtime)
        recording = join(self._recordings)
        recording.graphs = (GraphRecord(self._name, tuple(self._tasks), self._drains),)
        recording.findings = _folded([*recording.findings, *self._of_runtime])
        if options.check and options.values and not self.has_stopped:
            for result, is_output in self.memory.results.items():
                recording.findings += self._undefined.findings(recording, result, is_output=is_output)
        if options.precision:
            recording.notes += (_NO_PRECISION,)
        return recording


def _under_a_runtime(launch: LaunchRecord) -> LaunchRecord:
    """The runtime's own kernel has said where cross-core flags are kept."""
    managed = tuple(dict.fromkeys([*launch.conventions.managed_registers, "ffts_base"]))
    return replace(launch, conventions=replace(launch.conventions, managed_registers=managed))


def _folded(findings: list[Finding]) -> list[Finding]:
    """What many tasks do alike is one finding."""
    first: dict[object, Finding] = {}
    counts: dict[object, list[int]] = {}
    for finding in findings:
        first.setdefault(finding._identity, finding)
        counts.setdefault(finding._identity, []).append(finding.count)
    return [
        replace(finding, count=sum(counts[key]), notes=(*finding.notes, f"and in {len(counts[key]) - 1:,} more"))
        if len(counts[key]) > 1
        else finding
        for key, finding in first.items()
    ]
