"""How a kernel keeps data out of L2. The hardware takes the hint from an alias of the address; here it is a note."""

from davsim.isa.davinci.common.hardware import S
from davsim.isa.davinci.common.table import define
from davsim.isa.davinci.instructions.scalar_memory import nothing
from davsim.isa.model.instruction import Field, Instruction
from davsim.isa.model.records import Kind

_FIELDS = ("address", "size_bytes", "reads", "writes")

define(
    Instruction(
        "note_l2_bypass",
        S,
        tuple(map(Field, _FIELDS)),
        (_FIELDS,),
        nothing,
        "l2_hint",
        "Whether this core's later reads and writes of these bytes bypass L2. A size of 0 reaches to the array's end",
        kind=Kind.NOTE,
    )
)
