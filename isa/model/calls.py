"""How a program hands the engine an instruction, and what it hears back. frontend/runtime/cores.c mirrors this."""

from enum import IntEnum

import numpy as np

CALL = np.dtype(
    [
        ("form", "i8"),  # index into the launch's forms, or USE
        ("site", "i8"),  # the instruction in the program
        ("place", "i8"),  # the same with its call chain: what ROW.site will hold
        ("scalar_ops", "i8"),
        ("operands", "i8"),  # address of the arguments, one to a word
        ("result", "i8"),
        ("unset", "i8"),  # a bit for each argument that has unset bits
        ("unset_bits", "i8"),  # address of those, one word to an argument
        ("unset_origins", "i8"),  # the same for their origins
        ("result_bits", "i8"),  # the unset bits of the result
        ("result_label", "i8"),
        ("continues", "i8"),  # whether no call into a library has begun since the core's last instruction
    ]
)

USE = -1
"""Not an instruction: the program uses unset bits. Their origin is that of argument 0, and `result` holds the Use."""

LABEL_BITS = 8
"""An origin says where unset bits come from. If a load from the device brought them, its low bits are their label in
the definedness plane, and the rest is the load's place. Otherwise they are zero, and the rest numbers a variable."""
SEVERAL = 1 << 31
"""Set in the origin of a word that holds several unset members, of which it numbers the first."""

GLOBAL_START = 1 << 44
GLOBAL_END = 1 << 46
"""Global memory lies between these, where no host maps a stack or a library."""
VARIABLES_START, VARIABLES_END = 9 << 40, 15 << 40
"""The variables that kernels define in global memory lie between these, below the arrays."""


class Use(IntEnum):
    BRANCH = 0
    ADDRESS = 1


class Status(IntEnum):
    """Why a core stops running. Zero is left out, since it is what a failed callback returns."""

    PROCEED = 1
    NEEDS_CODE = 2
    """The instruction has not been compiled yet. It is issued again on resuming."""
    BLOCKED = 3
    POLLING = 4
    SLICE = 5
    """It has run for a while."""
    STOPPED = 6
    """A fault ends the launch."""
    FINISHED = 7
    TRAPPED = 8
    REQUEST = 9
    HELD = 10
    """Its last instruction may be a signal to other cores, and stays queued until the scheduler lets it run."""
    DELAYED = 11
    """As HELD, but it may run together with others."""
    PAUSED = 12
    """It is about to issue an instruction, and does so on resuming."""
