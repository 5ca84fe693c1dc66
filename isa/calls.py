"""How a program hands the engine an instruction, and what it hears back. frontend/runtime/cores.c mirrors this."""

from enum import IntEnum

import numpy as np

CALL = np.dtype(
    [
        ("form", "i8"),  # index into the launch's forms, or BRANCH
        ("site", "i8"),  # the instruction in the program
        ("place", "i8"),  # the same with its call chain: what ROW.site will hold
        ("scalar_ops", "i8"),
        ("operands", "i8"),  # address of the arguments, one to a word
        ("result", "i8"),
        ("undefined", "i8"),  # whether any scalar load has been undefined; until then none need be followed
        ("continues", "i8"),  # whether no call into a library has begun since the core's last instruction
    ]
)

BRANCH = -1
"""Not an instruction: the program is about to branch on values that it loaded."""

GLOBAL_START = 1 << 44
GLOBAL_END = 1 << 46
"""Global memory lies between these, where no host maps a stack or a library."""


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
