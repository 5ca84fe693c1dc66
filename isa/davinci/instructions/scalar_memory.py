"""The scalar unit's loads and stores, and its data cache.

Values go straight to memory. What the cache would do to them on hardware is the checker's to report.
"""

import numpy as np

from davsim.isa.davinci.hardware import GM, SPACES, SPR, UB, S
from davsim.isa.davinci.table import define
from davsim.isa.dtypes import void
from davsim.isa.instruction import Address, Field, Form, Instruction, Routine, layout
from davsim.isa.jit import native
from davsim.isa.raw import copy_bytes, pointer
from davsim.isa.records import CACHED, READ, WRITE, Kind
from davsim.isa.step import constant, current, fill, on_values, operands, touch, value_address

_LAYOUT = layout((Address("address", GM), Field("size_bytes"), Field("value")))


@native
def _plan(address: int) -> int:
    """The constant is the mode of the access."""
    step = current(address)
    touch(step, 0, constant(step, 0), operands(step, _LAYOUT).address, operands(step, _LAYOUT).size_bytes, 1, 0)
    return 0


@native
def _load(address: int) -> int:
    step = current(address)
    if on_values(step):
        op = operands(step, _LAYOUT)
        pointer(step.scratch, np.int64)[0] = 0
        copy_bytes(step.scratch, value_address(step, 0, op.address), op.size_bytes)
        step.result = pointer(step.scratch, np.int64)[0]
    return 0


@native
def _store(address: int) -> int:
    step = current(address)
    op = operands(step, _LAYOUT)
    fill(step, 0, op.address, op.size_bytes, op.value, 8)
    return 0


def scalar_access(name: str, space: int, mode: int) -> Instruction:
    """At most 8 bytes."""
    stores = bool(mode & WRITE)
    return Instruction(
        name,
        S,
        (Address("address", space), Field("size_bytes"), Field("value" if stores else "result")),
        (("address", "size_bytes", "value") if stores else ("address", "size_bytes"),),
        _plan,
        "scalar_store" if stores else "scalar_load",
        f"A scalar {'store to' if stores else 'load from'} {SPACES[space]}",
        ({"address": void},),
        lambda _types, _mode: Routine(_store if stores else _load),
        constants=(mode,),
        returns="void" if stores else "int64_t",
    )


POINTER_FORMS: tuple[Form, ...] = tuple(
    next(scalar_access(name, space, mode | CACHED * (space == GM)).forms())
    for space in (GM, UB, SPR)
    for name, mode in (("scalar_load", READ), ("scalar_store", WRITE))
)
"""What an access through a pointer becomes. The native runtime picks one by its place in this list."""


@native
def nothing(address: int) -> int:
    """The plan of an instruction whose record is all that there is to it."""
    return 0


define(
    Instruction(
        "dcci",
        S,
        (Address("address", GM), Field("entire", 1), Field("type", 2)),
        (("address", "entire"), ("address", "entire", "type")),
        nothing,
        "cache",
        "Writes back and invalidates one line of the scalar data cache, or all of it",
        ({"address": void},),
        kind=Kind.STATE,
    )
)
