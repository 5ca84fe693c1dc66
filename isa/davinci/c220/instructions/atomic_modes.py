"""Choosing the operation and the type of atomic stores."""

from davsim.isa.davinci.c220.instructions import OWN
from davsim.isa.davinci.common import atomics, hardware
from davsim.isa.davinci.instructions.registers import assign_ctrl_field, define_state

for _name, _summary, _field in (
    *(
        (op, f"Atomic stores take the {op}", (hardware.CTRL_ATOMIC_OP, 2, code))
        for op, code in atomics.OP_CODES.items()
    ),
    *(
        (dtype.name.replace("i", "s"), f"Stores to GM are atomic, in {dtype}", (hardware.CTRL_ATOMIC_TYPE, 3, code))
        for dtype, code in atomics.TYPE_CODES.items()
    ),
):
    define_state(f"set_atomic_{_name}", (), assign_ctrl_field, _summary, _field, table=OWN)
