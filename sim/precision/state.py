"""What the compiled code of a precision replay works on. A place is one instruction at one call site."""

import numpy as np

from davsim.base.jit import inlined
from davsim.base.raw import Record, pointer, record

EXACT, CLAMPED, DIGITS, ROUNDED, REAL_INPUTS = range(5)
"""How the shadow treats a place: no rounding at all; only saturation; rounding to the type's digits with no limit on
range; all that the hardware does; or no rounding, but starting from the real values and so from all earlier error."""

PLACE = np.dtype(
    [
        ("treatment", "i8"),
        ("bound", "f8"),  # by how much to disturb its real results, relative to them
        # The rest is what the probe found. Counts are of elements.
        *((name, "i8") for name in ("overflow", "underflow", "saturation", "cancellation", "resets", "flips")),
        ("infinite", "i8"),  # results that are infinite in the shadow too, beyond the inputs that were
        ("inexact", "i8"),  # results that their store rounded
        ("inherited", "i8"),  # inputs that had already overflowed or vanished
        ("first_nan", "i8"),  # 1 if it made the first NaN that the shadow lacks
        # Sums of squares over its results:
        ("size", "f8"),  # of the exact ones
        ("error", "f8"),  # of their errors
        ("passed_on", "f8"),  # of the errors that they would have at their inputs' relative error
    ]
)

QUEUE = np.dtype([("data", "i8"), ("head", "i8"), ("tail", "i8")])
"""Exact values, from a routine's run on the shadow plane to its run on the values."""
QUEUE_ITEMS = 1 << 20

SCALAR_READ = np.dtype(
    [("row", "i8"), ("real", "f8"), ("shadow", "f8"), ("bits", "i8"), ("dtype", "i8"), ("stored", "i8")]
)
"""A float that the scalar unit read. `stored`: it was written back unchanged, and its shadow with it."""

CONTEXT = np.dtype(
    [
        ("place_of_row", "i8"),  # int32
        ("places", "i8"),
        ("probing", "i8"),
        ("direction", "i8"),  # of disturbances: 1, -1, or 0 for either
        ("noise", "i8"),
        ("row", "i8"),
        ("loaded", QUEUE),
        ("stored", QUEUE),
        ("seen_nan", "i8"),
        # Of the inputs of the results that are being computed:
        ("inputs_used", "i8"),
        ("input_error", "f8"),  # the largest relative root-mean-square error of an operand
        ("input_size", "f8"),  # the largest root mean square of an operand
        ("input_overflows", "i8"),
        ("input_underflows", "i8"),
        ("input_infinities", "i8"),
        ("reads", "i8"),  # SCALAR_READ
        ("read_count", "i8"),
    ]
)


@inlined
def context_of(step: Record) -> Record:
    return record(step.context, CONTEXT, 0)


@inlined
def place_of(step: Record) -> Record:
    context = context_of(step)
    return record(context.places, PLACE, np.int64(pointer(context.place_of_row, np.int32)[step.row]))


@inlined
def begin_row(step: Record) -> None:
    context = context_of(step)
    if context.row != step.row:
        context.row = step.row
        context.loaded.head = context.loaded.tail = context.stored.head = context.stored.tail = 0
        context.input_error = context.input_size = 0.0
        context.input_overflows = context.input_underflows = context.input_infinities = 0


@inlined
def push(queue: Record, value: float) -> None:
    if queue.tail < QUEUE_ITEMS:
        pointer(queue.data, np.float64)[queue.tail] = value
        queue.tail += 1


@inlined
def pop(queue: Record, otherwise: float) -> float:
    queue.head += 1
    return float(pointer(queue.data, np.float64)[queue.head - 1]) if queue.head <= queue.tail else otherwise
