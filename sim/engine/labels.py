"""What the bytes of the definedness plane stand for.

A byte is DEFINED, UNWRITTEN, or a label: an entry of the engine's table of origins. Labels below FIRST_PARTIAL make the
whole byte undefined. The others make some of its bits so, as in a compare mask, and share the origin of a whole label.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import inlined, native
from davsim.base.raw import Record, record
from davsim.frontend.ir.unset.variables import Variable
from davsim.isa.model.calls import LABEL_BITS

DEFINED, UNWRITTEN = range(2)
FIRST_PARTIAL = 128
LABELS = 1 << LABEL_BITS
UNKNOWN = LABELS - 1
"""Stands for any origin that found no room in the table."""

MEMORY, PADDING_REGISTER = 0, -1
"""Sources. A positive one is the number of a variable."""

ORIGIN = np.dtype(
    [
        ("source", "i8"),
        ("place", "i8"),  # of `row`
        ("row", "i8"),  # the first to take the source's bits
        ("space", "i8"),  # for MEMORY, the first run of unwritten bytes that the row read
        ("start", "i8"),
        ("end", "i8"),
        ("bits", "i8"),  # those of the byte that are undefined
        ("whole", "i8"),  # the label with the same origin and all bits
    ]
)


@dataclass(frozen=True)
class Origins:
    """What it takes to put a launch's labels into words."""

    table: Array
    """ORIGIN, by label."""
    variables: Sequence[Variable] | None = ()
    """The first has number 1. None with the checks off, when only values that were not computed are followed."""

    def with_rows(self, rows: Array) -> "Origins":
        table = self.table.copy()
        table["row"] = rows
        return replace(self, table=table)


def new_table() -> Array:
    table = np.zeros(LABELS, ORIGIN)
    table["row"], table["whole"] = -1, np.arange(LABELS)
    table["bits"][UNWRITTEN:] = 0xFF
    return table


@inlined
def origin_at(engine: Record, label: int) -> Record:
    return record(engine.origins, ORIGIN, np.int64(label))


@native
def label_for(engine: Record, source: int, place: int, row: int) -> int:
    """One label serves all the rows of a place."""
    for label in range(UNWRITTEN + 1, engine.whole_end):
        if origin_at(engine, label).place == place and origin_at(engine, label).source == source:
            return label
    if engine.whole_end == FIRST_PARTIAL:
        return UNKNOWN
    origin = origin_at(engine, engine.whole_end)
    origin.source, origin.place, origin.row = source, place, row
    engine.whole_end += 1
    return int(engine.whole_end - 1)


@native
def with_bits(engine: Record, label: int, bits: int) -> int:
    """The label of a byte in which just these bits are undefined. UNWRITTEN takes the origin of the row being run."""
    whole = engine.row_label if label == UNWRITTEN else origin_at(engine, label).whole
    if bits == 0 or bits == 0xFF:
        return int(whole) if bits else DEFINED
    stand_in = whole
    for partial in range(FIRST_PARTIAL, engine.partial_end):
        if origin_at(engine, partial).bits == bits:
            stand_in = partial
            if origin_at(engine, partial).whole == whole:
                return partial
    if engine.partial_end == UNKNOWN:
        return int(stand_in)
    origin_at(engine, engine.partial_end).bits, origin_at(engine, engine.partial_end).whole = bits, whole
    engine.partial_end += 1
    return int(engine.partial_end - 1)
