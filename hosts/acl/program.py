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
from davsim.hosts.acl.calls.launches import submit_launch
from davsim.hosts.acl.child.runtime import ProgramRuntime
from davsim.hosts.acl.lasting import LastingMemory
from davsim.hosts.acl.launching import run_launch
from davsim.hosts.acl.runtime import Handler, Request
from davsim.hosts.acl.streams import Stream
from davsim.hosts.cxx.build import build_host_program
from davsim.hosts.cxx.process import Call, Process
from davsim.hosts.op_api.folders import Settings, folders_in
from davsim.hosts.op_host.platform import platform_environment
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
        settings = Settings(machine, program.core, program.auto_sync)
        interfaces = Interfaces([folder for project in program.projects for folder in folders_in(project, settings)])
        sources, folders = interfaces.with_functions(program.sources), [path.resolve() for path in program.library_dirs]
        with tempfile.TemporaryDirectory(dir=cache_folder("host"), prefix=".") as scratch:
            built = build_host_program(sources, program.libraries, folders, machine, program.core, Path(scratch))
            self.has_kernels = bool(program.projects) or built.has_kernels
            announce("")
            with Process(built.executable, program.arguments, platform_environment(machine)) as process:

                def launch(request: Request, stream: Stream) -> None:
                    request = request._replace(program=request.program.with_auto_sync(program.auto_sync))
                    request = runtime.shared.with_tiling_copied(request)
                    on_launch(runtime.misuse.call, run_launch(runtime, request, stream))
                    announce("")

                runtime = ProgramRuntime(process, self.device, handlers(interfaces), launch, core=program.core)
                try:
                    self.status = runtime.serve_until_exit(lambda call: submit_launch(runtime, built.kernels, call))
                finally:
                    runtime.spare_room.finish()
                    self.findings, self.notes = runtime.misuse.findings, runtime.notes
                    self.has_kernels |= runtime.loaded_kernels
                    if runtime.marked.has_watched and (prebuilt := _prebuilt(program)):
                        self.notes.append(f"loads and stores in {prebuilt} were not checked against pending copies")


def _prebuilt(program: HostProgram) -> str:
    """The objects and libraries among its files."""
    return ", ".join(item.path.name for item in program.sources if {".o", ".a", ".so"} & set(item.path.suffixes))
