"""Why the scalar program can stop short."""

import signal
from enum import IntEnum

from davsim.base.errors import NotModelledError


class Trap(IntEnum):
    # The runtime raises these; cores.c mirrors them.
    WILD_READ = 0
    WILD_WRITE = 1
    NO_SCALAR_ACCESS = 2
    STACK_OVERFLOW = 3
    SIGNALLED = 4
    OUT_OF_MEMORY = 5
    # The IR pass plants these.
    UNREACHABLE = 6
    ABORT = 7
    DIVISION_BY_ZERO = 8
    MISSING_RETURN = 9
    ARRAY_INDEX = 10
    READS_STATUS = 11


SANITIZERS = "integer-divide-by-zero,return,array-bounds"
SANITIZER_TRAPS = {"i8 3": Trap.DIVISION_BY_ZERO, "i8 11": Trap.MISSING_RETURN, "i8 18": Trap.ARRAY_INDEX}
"""By the argument that clang gives `llvm.ubsantrap`."""

_MESSAGES = {
    Trap.NO_SCALAR_ACCESS: ("crash", "scalar code can reach only GM and UB, and this pointer is into another buffer"),
    Trap.STACK_OVERFLOW: ("crash", "stack overflow"),
    Trap.OUT_OF_MEMORY: ("limit", "the host ran out of memory"),
    Trap.UNREACHABLE: ("crash", "reached code whose behaviour is undefined"),
    Trap.ABORT: ("crash", "the kernel aborted"),
    Trap.DIVISION_BY_ZERO: ("crash", "integer division by zero"),
    Trap.MISSING_RETURN: ("crash", "reached the end of a function that must return a value"),
    Trap.ARRAY_INDEX: ("out-of-bounds", "index outside a local array"),
}


def describe(trap: Trap, detail: int) -> tuple[str, str]:
    """The kind and the message of the finding."""
    if trap is Trap.READS_STATUS:
        raise NotModelledError("the overflow status that get_status() reads")
    if trap in (Trap.WILD_READ, Trap.WILD_WRITE):
        verb = "writes" if trap is Trap.WILD_WRITE else "reads"
        if 0 <= detail < 4096:
            return "crash", f"scalar code {verb} through a null pointer"
        return "out-of-bounds", f"scalar code {verb} address {detail % (1 << 64):#x}, which is in no array or buffer"
    if trap is Trap.SIGNALLED and detail == signal.SIGFPE:
        return "crash", "integer division overflows"
    if trap is Trap.SIGNALLED:
        return "crash", f"the scalar program died of {signal.Signals(detail).name} at or after this line"
    return _MESSAGES[trap]
