"""Rules broken during execution, noted by compiled code. `explain` turns them into findings."""

from davsim.base.growing import extend
from davsim.base.jit import native
from davsim.base.raw import Record, record
from davsim.isa.model.records import ROW
from davsim.isa.model.rules import FATAL, rule
from davsim.sim.engine.state import FAULT

# For these, `a` is the index of an access, and the message may also use `access`, `memory` and `excess`.
OUTSIDE_BUFFER = rule("out-of-bounds", "{op} {access}, and {memory}", fatal=True)
OUTSIDE_ARRAYS = rule("out-of-bounds", "{op} {access}, {excess}", fatal=True)
PAST_ARRAY = rule("out-of-bounds", "{op} {access}, {excess}")
READS_NEXT_BLOCK = rule("out-of-bounds", "{op} {access}, {excess} and past its last block", severity="warning")
WRITES_PADDING = rule("out-of-bounds", "{op} {access}, {excess}, in the allocator's padding", severity="warning")
STEERS_ACCESS = rule("uninitialized", "{op} {access} for addresses, and some of those bytes")  # `b` is a label.
ACCESS_RULES = (OUTSIDE_BUFFER, OUTSIDE_ARRAYS, PAST_ARRAY, READS_NEXT_BLOCK, WRITES_PADDING, STEERS_ACCESS)

# For these, `a` is the index of an operand, and the message may also use `operand` and `value`.
MISALIGNED = rule("misaligned", "{op} has {operand} at {value}, which is not a multiple of {b} B")
OUT_OF_RANGE = rule(
    "bad-operand", "{op} is given {operand} = {b}, which its field cannot hold; hardware would use {value}"
)
IDLE_OUTSIDE = rule(
    "out-of-bounds",
    "{op} touches nothing, but has {operand} at {value}, outside the buffer; this is reported to fault",
    severity="warning",
)
OPERAND_RULES = (MISALIGNED, OUT_OF_RANGE, IDLE_OUTSIDE)

USES_UNSET = rule("uninitialized", "unset bits decide a branch, an address or an operand")  # See explain_unset.
TOO_MANY_ROWS = rule("limit", "stopped after {a:,} instructions", fatal=True)
TOO_MANY_BYTES = rule("limit", "stopped with {a:,} bytes of instruction records", fatal=True)


@native
def report_at(
    engine: Record, number: int, place: int, core: int, rows: tuple[int, int], numbers: tuple[int, int]
) -> None:
    """Repeats at one place are only counted. `rows` is the instruction and one that led to it; either may be -1."""
    engine.stopped |= number & FATAL
    index = 0
    while index < engine.faults.count:
        fault = record(engine.faults.data, FAULT, index)
        if fault.rule == number and fault.place == place:
            break
        index += 1
    if index == engine.faults.count:
        if extend(engine.faults, 1) < 0:
            return
        fault = record(engine.faults.data, FAULT, index)
        fault.rule = number
        fault.place = place
        fault.core = core
        fault.count = 0
        fault.cores_low = 0
        fault.cores_high = 0
        (fault.row, fault.cause), (fault.a, fault.b) = rows, numbers
    fault = record(engine.faults.data, FAULT, index)
    fault.count += 1
    if core & 64:
        fault.cores_high |= 1 << (core & 63)
    else:
        fault.cores_low |= 1 << (core & 63)


@native
def report(engine: Record, number: int, row: int, cause: int, a: int, b: int) -> None:
    found = record(engine.rows.data, ROW, row)
    report_at(engine, number, found.site, found.core, (row, cause), (a, b))
