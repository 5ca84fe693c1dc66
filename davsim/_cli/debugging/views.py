"""A debugger's state as text."""

from davsim.isa.model.records import GLOBAL_SPACE
from davsim.sim.debug import pipes
from davsim.sim.debug.moment import Moment
from davsim.sim.debug.tensors import Tensor
from davsim.sim.debug.visits import Line
from davsim.traces.around import row_text
from davsim.traces.recording import Recording

_SHOWN_ROWS = 8


def position(moment: Moment) -> str:
    recording, frame = moment.subject.playback.recording, moment.chain[-1]
    who = f"{recording.machine.cores[moment.core]}, block {moment.block}"
    if moment.upcoming is None:
        return f"{who}: after its last instruction, at {Line(*frame[:2])}"
    return f"{who}: before {Line(*frame[:2])}\n{frame.line:>5}  {recording.source_line(*frame[:2]).strip()}"


def home(recording: Recording, tensor: Tensor) -> str:
    """Such as `f16[128] at UB 0x2000`."""
    memory = recording.machine.memories[tensor.space].name
    return f"{tensor.type_text} " + (
        f"in {memory}" if tensor.space == GLOBAL_SPACE else f"at {memory} {tensor.address:#x}"
    )


def instruction(recording: Recording, row: int) -> str:
    return f"{row_text(recording, row)}, from {Line(*recording.sites[recording.rows['site'][row]].user_frames[0][:2])}"


def queues(moment: Moment) -> list[tuple[str, str]]:
    """Each pipe that holds instructions, with each of those."""
    recording, found = moment.subject.playback.recording, []
    for pipe, rows in pipes.queued(moment.subject.playback, moment.issued, moment.core).items():
        found += [(pipe, instruction(recording, row)) for row in rows[:_SHOWN_ROWS]]
        if len(rows) > _SHOWN_ROWS:
            found.append((pipe, f"and {len(rows) - _SHOWN_ROWS:,} more"))
    return found


def flags(moment: Moment) -> list[tuple[str, str]]:
    """Each raised flag, with where it was raised."""
    recording, found = moment.subject.playback.recording, []
    for row in pipes.raised(moment.subject.playback, moment.issued, moment.core):
        place, core = recording.locate(row)[0], recording.rows["core"][row]
        by = "" if core == moment.core else f" by {recording.machine.cores[core]}"
        found.append(
            (recording.machine.ordering.flag_name(recording, row), f"raised at {Line(place.file, place.line)}{by}")
        )
    return found


def columns(pairs: list[tuple[str, str]], otherwise: str) -> str:
    width = max((len(name) for name, _ in pairs), default=0)
    return "\n".join(f"{name:<{width}}  {text}" for name, text in pairs) or otherwise
