"""Building a host program and running it. Each of its launches gives a `Result`."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from davsim.base.errors import FileError
from davsim.base.files import cache_folder
from davsim.base.progress import announce
from davsim.frontend.source.unit import Source
from davsim.hosts.acl.calls import binaries, copies, device, events, memory, operands, streams
from davsim.hosts.acl.calls.interfaces import Interfaces
from davsim.hosts.acl.calls.launches import pointer_arguments, submit_launch
from davsim.hosts.acl.lasting import LastingMemory
from davsim.hosts.acl.misuse import Code
from davsim.hosts.acl.runtime import Handler, Request, Runtime
from davsim.hosts.acl.streams import Stream
from davsim.hosts.cxx.build import build_host_program
from davsim.hosts.cxx.process import Call, Process
from davsim.hosts.op_host.platform import platform_environment
from davsim.hosts.operators.operator import operators_of
from davsim.isa.model.machine import Machine
from davsim.sim.dependencies.footprint import Footprint
from davsim.sim.device import Device
from davsim.sim.options import Options
from davsim.sim.result import Result
from davsim.traces.findings import Finding

_LONGEST_NAME = 100
"""Of a kernel in a printed line. With its template arguments, a name can fill a screen."""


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
    """Of the calls that the headers declare."""
    modules = (device, streams, events, memory, copies, binaries, operands)
    return {name: handler for module in modules for name, handler in module.HANDLERS.items()} | interfaces.handlers()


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

                def run_launch(request: Request, stream: Stream) -> None:
                    on_launch(runtime.misuse.call, self._launch(runtime, request, stream))
                    announce("")

                served = handlers(interfaces) | memory.INNER_HANDLERS
                runtime = Runtime(process, machine, self.device, served, run_launch, core=program.core)
                try:
                    self.status = runtime.serve_until_exit(lambda call: submit_launch(runtime, built.kernels, call))
                finally:
                    runtime.spare_room.finish()
                    self.findings, self.notes = runtime.misuse.findings, runtime.notes
                    self.has_kernels |= runtime.loaded_kernels
                    if runtime.races.has_watched and (prebuilt := _prebuilt(program)):
                        self.notes.append(f"loads and stores in {prebuilt} were not checked against pending copies")

    def _launch(self, runtime: Runtime, request: Request, stream: Stream) -> Result:
        """For a captured launch, this is later than its call."""
        pointers = pointer_arguments(request)
        for name, address in pointers.items():
            runtime.memory.refuse_freed(runtime.memory.block_at(address), f"sets {name} to")
        runtime.process.flush_output()
        program, after = request.program.with_auto_sync(self._program.auto_sync), runtime.streams.before_next(stream)
        launch = self.device.launch(program, request.arguments, request.block_dim, after=after)
        execution = launch.run()
        recording = execution.recording
        recording.notes = (*request.notes, *recording.notes)
        label = f"the launch of {short_name(program.main.kernel.name)}"
        activity = runtime.races.activity(label, stream, lambda: Footprint.of_launch(recording))
        runtime.races.check_queued(runtime.streams.advance(stream, launch.work), activity)
        runtime.unwritten.note_launch(execution, activity, pointers)
        if not recording.launches[-1].complete:
            stream.fault = _fault_code(program.core)
            self.device.reset_cores()
        result = launch.result()
        runtime.streams.time_us += result.time_us or 0
        return result


def short_name(kernel: str) -> str:
    return kernel if len(kernel) <= _LONGEST_NAME else f"{kernel[:_LONGEST_NAME]}...>"


def _prebuilt(program: HostProgram) -> str:
    """The objects and libraries among its files."""
    return ", ".join(item.path.name for item in program.sources if {".o", ".a", ".so"} & set(item.path.suffixes))


def _fault_code(core: str) -> Code:
    """The manual has a code for vector cores. It does not say which one a mixed kernel gives."""
    return Code.VECTOR_CORE_FAULT if core == "vector" else Code.AI_CORE_FAULT
