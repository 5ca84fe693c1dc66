"""Building a host program and running it. Each of its launches gives a `Result`."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from davsim.base.errors import FileError
from davsim.base.files import cache_folder
from davsim.base.progress import announce
from davsim.frontend.source.unit import Source
from davsim.hosts.acl.calls import basic, binaries, operands
from davsim.hosts.acl.calls.interfaces import Interfaces
from davsim.hosts.acl.calls.launches import read_request, refuse_freed_arguments
from davsim.hosts.acl.lasting import LastingMemory
from davsim.hosts.acl.misuse import Code
from davsim.hosts.acl.runtime import Handler, Request, Runtime
from davsim.hosts.acl.streams import Stream
from davsim.hosts.cxx.build import build_host_program
from davsim.hosts.cxx.process import Call, Process
from davsim.hosts.op_host.platform import platform_environment
from davsim.hosts.operators.operator import operators_of
from davsim.isa.model.machine import Machine
from davsim.sim.device import Device
from davsim.sim.options import Options
from davsim.sim.result import Result
from davsim.traces.findings import Finding


@dataclass(frozen=True, kw_only=True)
class HostProgram:
    sources: Sequence[Source]
    projects: Sequence[Source] = ()
    libraries: Sequence[str] = ()
    library_dirs: Sequence[Path] = ()
    arguments: Sequence[str] = ()
    core: str | None = None
    auto_sync: bool | None = None
    """None leaves it to each kernel's build."""


def handlers(interfaces: Interfaces) -> dict[str, tuple[Handler, int]]:
    return {**basic.HANDLERS, **binaries.HANDLERS, **operands.HANDLERS, **interfaces.handlers()}


class HostRun:
    """Its fields fill in as the program runs, so that an error loses nothing of what came before it."""

    def __init__(self, program: HostProgram, machine: Machine, options: Options) -> None:
        self._program, self._machine = program, machine
        self.device = Device(machine, options, LastingMemory())
        self.findings: list[Finding] = []
        """At the host's own lines."""
        self.notes: list[str] = []
        self.has_kernels = False
        """Whether the program or its projects define any."""
        self.status: int | None = None
        """The program's exit status, or minus the signal that ended it."""

    def run(self, on_launch: Callable[[Call, Result], None]) -> None:
        program, machine = self._program, self._machine
        for folder in program.library_dirs:
            if not folder.is_dir():
                raise FileError(f"{folder}: no such library folder")
        operators = []
        for project in program.projects:
            operators += operators_of(project, machine, program.core, program.auto_sync)
        interfaces = Interfaces(operators)
        sources, folders = interfaces.with_headers(program.sources), [path.resolve() for path in program.library_dirs]
        with tempfile.TemporaryDirectory(dir=cache_folder("host"), prefix=".") as scratch:
            built = build_host_program(sources, program.libraries, folders, machine, program.core, Path(scratch))
            self.has_kernels = bool(program.projects) or built.has_kernels
            announce("")
            with Process(built.executable, program.arguments, platform_environment(machine)) as process:

                def run_launch(request: Request) -> None:
                    on_launch(runtime.misuse.call, self._launch(runtime, request))
                    announce("")

                def submit(call: Call) -> None:
                    runtime.submit(read_request(runtime, built.kernels, call))

                runtime = Runtime(process, machine, self.device, handlers(interfaces), run_launch, core=program.core)
                try:
                    self.status = runtime.serve_until_exit(submit)
                finally:
                    self.findings, self.notes = runtime.misuse.findings, runtime.notes
                    self.has_kernels |= runtime.loaded_kernels

    def _launch(self, runtime: Runtime, request: Request) -> Result:
        refuse_freed_arguments(runtime, request)
        work = runtime.streams.submit(request.stream)
        runtime.process.flush_output()
        program = request.program.with_auto_sync(self._program.auto_sync)
        launch = self.device.launch(program, request.arguments, request.block_dim)
        execution = launch.run()
        execution.recording.notes = (*request.notes, *execution.recording.notes)
        runtime.memory.note_launch(execution, work)
        if not execution.recording.launches[-1].complete:
            runtime.streams.get(Stream, work.stream).fault = _fault_code(program.core)
            self.device.reset_cores()
        result = launch.result()
        runtime.streams.time_us += result.time_us or 0
        return result


def _fault_code(core: str) -> Code:
    """The manual has a code for vector cores. It does not say which one a mixed kernel gives."""
    return Code.VECTOR_CORE_FAULT if core == "vector" else Code.AI_CORE_FAULT
