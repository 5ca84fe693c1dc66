"""The scalar unit's loads and stores, and its data cache.

Values go straight to memory. What the cache would do to them on hardware is the checker's to report.
"""

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import Record, copy_bytes, pointer
from davsim.isa.davinci.common import hardware
from davsim.isa.davinci.common.hardware import GM, SPACES, SPR, UB, S
from davsim.isa.davinci.common.table import define
from davsim.isa.model.instruction import (
    Address,
    Field,
    Form,
    Instruction,
    Routine,
    Trait,
    layout,
)
from davsim.isa.model.records import CACHED, READ, WRITE, Kind
from davsim.isa.model.step import (
    constant,
    current,
    fill,
    on_values,
    operands,
    touch,
    value_address,
)
from davsim.isa.numerics.dtypes import void

_LAYOUT = layout((Address("address", GM), Field("size_bytes"), Field("value")))


@native
def _plan(address: int) -> int:
    """The constant is the mode of the access."""
    step = current(address)
    touch(step, 0, constant(step, 0), operands(step, _LAYOUT).address, operands(step, _LAYOUT).size_bytes, 1, 0)
    return 0


@native
def read_result(step: Record, address: int, size_bytes: int) -> int:
    if on_values(step):
        pointer(step.scratch, np.int64)[0] = 0
        copy_bytes(step.scratch, value_address(step, 0, address), size_bytes)
        step.result = pointer(step.scratch, np.int64)[0]
    return 0


@native
def _load(address: int) -> int:
    step = current(address)
    return read_result(step, operands(step, _LAYOUT).address, operands(step, _LAYOUT).size_bytes)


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
        traits=Trait.POINTER,
    )


POINTER_FORMS: tuple[Form, ...] = tuple(
    next(scalar_access(name, space, mode | CACHED * (space == GM)).forms())
    for space in (GM, UB, SPR)
    for name, mode in (("scalar_load", READ), ("scalar_store", WRITE))
)
"""See `Target.pointer_forms`."""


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
define(
    Instruction(
        "dsb",
        S,
        (Field("memory", 2, labels=tuple(enumerate(("ALL", "DDR", "UB", "SEQ")))),),
        (("memory",),),
        nothing,
        "register",
        "Waits for the scalar unit's earlier accesses",
        kind=Kind.STATE,
    )
)

for _name, _register, _summary in (
    ("get_acc_val", hardware.ACC_VAL, "The bits of the sum that `vcadd` accumulated"),
    (
        "get_max_min_cnt",
        hardware.MAX_MIN_CNT,
        "The bits of the last `vcmax` or `vcmin`'s overall result, and its index",
    ),
    ("get_rsvd_cnt", hardware.RSVD_CNT, "How many elements `vreducev2` kept"),
    ("get_vms4_sr", hardware.VMS4_SR, "How many items `vmrgsort4` took from each list"),
):
    define(
        Instruction(
            _name,
            S,
            (Address("address", SPR, default=_register), Field("size_bytes", default=8), Field("result")),
            ((),),
            _plan,
            "scalar_load",
            _summary,
            ({"address": void},),
            lambda _types, _mode: Routine(_load),
            constants=(READ,),
            returns="int64_t",
        )
    )
