"""Building a host program and running it, with each of its launches checked and timed."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from davsim.base.errors import FileError
from davsim.base.files import cache_folder
from davsim.base.progress import announce
from davsim.frontend.source.unit import Source
from davsim.hosts.acl.calls import basic as acl
from davsim.hosts.acl.calls import binaries, operands
from davsim.hosts.acl.calls.interfaces import Interfaces
from davsim.hosts.acl.calls.launches import read_request, refuse_freed_arguments
from davsim.hosts.acl.misuse import Code
from davsim.hosts.acl.runtime import Handler, Request, Runtime
from davsim.hosts.acl.streams import Stream
from davsim.hosts.cxx.build import build_host_program
from davsim.hosts.cxx.process import Process
from davsim.hosts.op_host.platform import platform_environment
from davsim.hosts.operators.operator import operators_of
from davsim.isa.davinci.machine import DaVinci
from davsim.sim.cores.gm_variables import map_variables
from davsim.sim.cores.launch import launch
from davsim.sim.limits import Limits
from davsim.sim.verdict.judging import Judging
from davsim.sim.verdict.schedule import Schedule
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording


@dataclass(frozen=True, kw_only=True)
class Settings:
    machine: DaVinci
    core: str | None
    auto_sync: bool | None
    """None leaves it to each kernel's build."""
    values: bool
    judging: Judging
    schedule: Schedule
    limits: Limits
    keeps_recordings: bool


@dataclass(frozen=True)
class LaunchReport:
    kernel: str
    core: str
    block_dim: int
    file: str
    line: int
    instructions: int
    cycles: int | None
    time_us: float | None
    findings: list[Finding]
    accepted: list[Finding]
    notes: list[str]
    """What davsim noticed about an operator, and the notes of the launch's result."""


@dataclass
class Run:
    """Filled in as the program runs, so that an error loses nothing of what came before it."""

    launches: list[LaunchReport] = field(default_factory=list)
    recordings: list[Recording] = field(default_factory=list)
    host_findings: list[Finding] = field(default_factory=list)
    host_notes: list[str] = field(default_factory=list)
    has_kernels: bool = False
    """Whether the program or its projects define any."""
    status: int | None = None
    """The program's exit status, or minus the signal that ended it."""

    @property
    def findings(self) -> list[Finding]:
        return _distinct([*(found for report in self.launches for found in report.findings), *self.host_findings])

    @property
    def accepted(self) -> list[Finding]:
        return _distinct([found for report in self.launches for found in report.accepted])

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys([*(note for report in self.launches for note in report.notes), *self.host_notes]))

    @property
    def failed(self) -> bool:
        return self.status != 0 or any(finding.severity == "error" for finding in self.findings)

    @property
    def ok(self) -> bool:
        """A program that launches none of its kernels has not shown that they work."""
        return not self.failed and (bool(self.launches) or not self.has_kernels)


def _distinct(findings: list[Finding]) -> list[Finding]:
    """Errors first. What several launches have in common is listed once."""
    first: dict[object, Finding] = {}
    for finding in findings:
        first.setdefault(identity(finding), finding)
    return sorted(first.values(), key=lambda finding: finding.severity)


def identity(finding: Finding) -> object:
    return finding.kind, finding.severity, finding.locations or finding.message


def handlers(interfaces: Interfaces) -> dict[str, tuple[Handler, int]]:
    return {**acl.HANDLERS, **binaries.HANDLERS, **operands.HANDLERS, **interfaces.handlers()}


def execute(
    sources: Sequence[Source],
    projects: Sequence[Source],
    libraries: Sequence[str],
    library_dirs: Sequence[Path],
    arguments: Sequence[str],
    settings: Settings,
    run: Run,
    on_launch: Callable[[LaunchReport], None],
) -> None:
    for folder in library_dirs:
        if not folder.is_dir():
            raise FileError(f"{folder}: no such library folder")
    interfaces = Interfaces(
        [
            item
            for project in projects
            for item in operators_of(project, settings.machine.chip, settings.core, settings.auto_sync)
        ]
    )
    sources = interfaces.with_headers(sources)
    with tempfile.TemporaryDirectory(dir=cache_folder("host"), prefix=".") as scratch:
        folders = [folder.resolve() for folder in library_dirs]
        program = build_host_program(sources, libraries, folders, settings.machine, settings.core, Path(scratch))
        run.has_kernels = bool(projects) or program.has_kernels
        announce("")
        with Process(program.executable, arguments, platform_environment(settings.machine.chip)) as process:

            def run_launch(request: Request) -> None:
                report, recording = _launch(runtime, request, settings)
                run.launches.append(report)
                run.recordings += [recording] * settings.keeps_recordings
                on_launch(report)
                announce("")

            tracks = settings.judging.check and settings.values
            runtime = Runtime(
                process, settings.machine, handlers(interfaces), run_launch, core=settings.core, tracks=tracks
            )
            try:
                run.status = runtime.serve_until_exit(
                    lambda call: runtime.submit(read_request(runtime, program.kernels, call))
                )
            finally:
                run.host_findings = settings.judging.policy.apply(runtime.misuse.findings)
                run.host_notes = runtime.notes
                run.has_kernels |= runtime.loaded_kernels
                if run.recordings:
                    run.recordings[-1].findings = [*run.recordings[-1].findings, *runtime.misuse.findings]


def _launch(runtime: Runtime, request: Request, settings: Settings) -> tuple[LaunchReport, Recording]:
    kernel, code, block_dim, arguments, stream, auto_sync, notes = request
    refuse_freed_arguments(runtime, request)
    call, work = runtime.misuse.call, runtime.streams.submit(stream)
    runtime.process.flush_output()
    device, judging, values = runtime.device, settings.judging, settings.values
    map_variables(code, device.memory)
    before = settings.schedule.prepare(device.memory, values=values)
    execution = launch(
        device,
        code,
        arguments,
        block_dim,
        settings.limits,
        values=values,
        definedness=judging.check,
        auto_sync=auto_sync if settings.auto_sync is None else settings.auto_sync,
    )
    runtime.memory.note_launch(execution, work)
    if not execution.recording.launches[-1].complete:
        runtime.streams.get(Stream, work.stream).fault = _fault_code(code.core)
        runtime.reset_cores()
    result = settings.schedule.conclude(judging, execution, before, device.memory)
    runtime.streams.time_us += result.time_us or 0
    recording = result.trace._recording
    notes += tuple(result.notes)
    outcome = len(result.trace), result.cycles, result.time_us, result.findings, result.accepted, list(notes)
    return LaunchReport(kernel.name, code.core, block_dim, call.file, call.line, *outcome), recording


def _fault_code(core: str) -> Code:
    """The manual has a code for vector cores. It does not say which one a mixed kernel gives."""
    return Code.VECTOR_CORE_FAULT if core == "vector" else Code.AI_CORE_FAULT
