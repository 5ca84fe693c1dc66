"""What our Ascend C headers tell the simulator about tensors. No hardware runs these, and kernels do not call them."""

from davsim.isa.davinci.common.hardware import SPACES, S
from davsim.isa.davinci.common.table import define
from davsim.isa.davinci.instructions.scalar_memory import nothing
from davsim.isa.model.instruction import Field, Instruction
from davsim.isa.model.records import Kind


def _note(name: str, summary: str, *fields: str) -> None:
    operands = tuple(Field(field, labels=tuple(enumerate(SPACES)) if field == "space" else ()) for field in fields)
    define(Instruction(name, S, operands, (fields,), nothing, "note", summary, kind=Kind.NOTE))


_note("note_buffer", "Buffers of one size, end to end", "space", "start", "size_bytes", "count")
_note("note_view", "A tensor was given a size of its own", "space", "start", "size_bytes")
_note(
    "note_operand",
    "An operand of the next instruction may pass its own end or leave its buffer, was freed, or is the API's scratch",
    *("space", "address", "view_end", "start", "size_bytes", "argument", "state"),
)
_note("note_fetched_again", "`FetchEventID` gave an id that it had just given", "source", "target", "event")
_note("note_element", "A tensor handed out a reference to this element", "space", "address")
_note("note_fault", "A queue, a pipe or a pool was misused", "fault", "space", "start", "a", "b")
