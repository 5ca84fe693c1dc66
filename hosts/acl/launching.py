"""Runs a launch on a stream, and checks it against the rest of the host's work."""

from davsim.hosts.acl.calls.launches import pointer_arguments
from davsim.hosts.acl.misuse import Code
from davsim.hosts.acl.runtime import Request, Runtime
from davsim.hosts.acl.streams import Stream
from davsim.sim.dependencies.footprint import Footprint
from davsim.sim.result import Result

_LONGEST_NAME = 100
"""Of a kernel in a printed line. With its template arguments, a name can fill a screen."""


def run_launch(runtime: Runtime, request: Request, stream: Stream) -> Result:
    """For a captured launch, this is later than its call."""
    program, pointers = request.program, pointer_arguments(request)
    for name, address in pointers.items():
        runtime.memory.refuse_freed(runtime.memory.block_at(address), f"sets {name} to")
    runtime.process.flush_output()
    after = runtime.streams.before_next(stream)
    launch = runtime.device.launch(program, request.arguments, request.block_dim, after=after)
    execution = launch.run()
    recording = execution.recording
    recording.notes = (*request.notes, *recording.notes)
    label = f"the launch of {short_name(program.main.kernel.name)}"
    activity = runtime.races.activity(label, stream, lambda: Footprint.of_launch(recording))
    runtime.races.check_queued(runtime.streams.advance(stream, launch.work), activity)
    runtime.unwritten.note_launch(execution, activity, pointers)
    if not recording.launches[-1].complete:
        stream.fault = _fault_code(program.core)
        runtime.device.reset_cores()
    result = launch.result()
    runtime.streams.time_us += result.time_us or 0
    return result


def short_name(kernel: str) -> str:
    return kernel if len(kernel) <= _LONGEST_NAME else f"{kernel[:_LONGEST_NAME]}...>"


def _fault_code(core: str) -> Code:
    """The manual has a code for vector cores. It does not say which one a mixed kernel gives."""
    return Code.VECTOR_CORE_FAULT if core == "vector" else Code.AI_CORE_FAULT
