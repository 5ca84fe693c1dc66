"""The scalar unit's loads and stores, and its data cache.

Values go straight to memory. What the cache would do to them on hardware is the checker's to report.
"""

from typing import Any

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import Record, copy_bytes, pointer
from davsim.isa.davinci.common import hardware, saturation
from davsim.isa.davinci.common.hardware import GM, REGISTERS, SPACES, SPR, UB, Revision, S
from davsim.isa.davinci.common.table import define
from davsim.isa.davinci.instructions.synchronisation import signal_cores
from davsim.isa.model.instruction import (
    Address,
    Arithmetic,
    Field,
    Form,
    Instruction,
    Register,
    Routine,
    Scalar,
    Types,
    layout,
)
from davsim.isa.model.records import ATOMIC, CACHED, READ, WRITE, Kind
from davsim.isa.model.rules import not_modelled
from davsim.isa.model.step import (
    bit_field,
    compute,
    constant,
    current,
    element_bits,
    fill,
    load,
    on_values,
    operands,
    reject,
    store,
    touch,
    value_address,
)
from davsim.isa.numerics.dtypes import bf16, f16, f32, i8, i16, i32, i64, u8, u16, u32, u64, void
from davsim.isa.numerics.kernels import depends_on, elementwise
from davsim.isa.numerics.lanes import lane_for

_LAYOUT = layout((Address("address", GM), Field("size_bytes"), Field("value")))


@native
def _plan(address: int) -> int:
    """The constant is the mode of the access."""
    step = current(address)
    touch(step, 0, constant(step, 0), operands(step, _LAYOUT).address, operands(step, _LAYOUT).size_bytes, 1, 0)
    return 0


@native
def _read(step: Record, address: int, size_bytes: int) -> int:
    if on_values(step):
        pointer(step.scratch, np.int64)[0] = 0
        copy_bytes(step.scratch, value_address(step, 0, address), size_bytes)
        step.result = pointer(step.scratch, np.int64)[0]
    return 0


@native
def _load(address: int) -> int:
    step = current(address)
    return _read(step, operands(step, _LAYOUT).address, operands(step, _LAYOUT).size_bytes)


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


# Accesses to GM that go round the data cache

_OFFSET = Field("offset", 16, signed=True)
_STORE_OPERANDS = (Address("dst", GM, 0), _OFFSET, Scalar("value"), Register("mailbox", REGISTERS["ffts_base"].index))
_ATOMIC_OPERANDS = (*_STORE_OPERANDS[:3], Register("config", REGISTERS["st_atomic_cfg"].index), REGISTERS["ctrl"])
_STORE, _ATOMIC = layout(_STORE_OPERANDS), layout(_ATOMIC_OPERANDS)
_VALUE = 2
_ADDS = 1
_NOT_A_SUM = not_modelled("{op} with operation {a}")


@native
def _extent(step: Record) -> tuple[int, int]:
    return operands(step, _STORE).dst + operands(step, _STORE).offset, element_bits(step, 0) // 8


@native
def _touch(step: Record, mode: int) -> int:
    touch(step, 0, mode, _extent(step)[0], _extent(step)[1], 1, 0)
    return 0


@native
def _plan_uncached_load(address: int) -> int:
    return _touch(current(address), READ)


@native
def _uncached_load(address: int) -> int:
    step = current(address)
    return _read(step, _extent(step)[0], _extent(step)[1])


@native
def _plan_uncached_store(address: int) -> int:
    """A store to the address that `set_ffts_base_addr` gave is a message to other cores."""
    step = current(address)
    op = operands(step, _STORE)
    if op.mailbox == 0 or _extent(step)[0] != op.mailbox:
        return _touch(step, WRITE)
    step.kind = Kind.SIGNAL
    return signal_cores(step, bit_field(op.value, 4, 4), bit_field(op.value, 8, 4))


@native
def _uncached_store(address: int) -> int:
    step = current(address)
    fill(step, 0, _extent(step)[0], _extent(step)[1], operands(step, _STORE).value, 8)
    return 0


@native
def _plan_atomic(address: int) -> int:
    step = current(address)
    op = operands(step, _ATOMIC)
    if op.config >> 3:
        return reject(step, _NOT_A_SUM, op.config >> 3, 0)
    step.mode = _ADDS | saturation.float_mode(op.ctrl) if op.config else 0
    return _touch(step, READ | WRITE | ATOMIC if op.config else WRITE)


@native
def _add_in_place(address: int) -> int:
    step = current(address)
    place, lane = (0, _extent(step)[0], 0), step.scratch
    load(step, 0, place, lane, 1, 1, 0)
    compute(step, lane, lane, lane, lane, 1)
    store(step, place, lane, 1, 1, 0)
    return 0


def _add_scalar(a: Any, scalar: Any) -> Any:
    return a + scalar


def _atomic_routine(types: Types, mode: int) -> Routine:
    if not mode & _ADDS:
        return Routine(_uncached_store)
    dtype = types["dst"]
    arithmetic = Arithmetic(
        lane_for(dtype), (dtype,), elementwise(_add_scalar, (_VALUE, dtype)), depends_on("a"), dtype
    )
    return Routine(_add_in_place, saturation.in_mode(arithmetic, mode))


define(
    Instruction(
        "ld_dev",
        S,
        (Address("address", GM, 0), _OFFSET, Field("result")),
        (("address", "offset"),),
        _plan_uncached_load,
        "scalar_load",
        "A scalar load that goes round the data cache",
        tuple({"address": dtype} for dtype in (u8, u16, u32, u64)),
        lambda _types, _mode: Routine(_uncached_load),
        returns="uint64_t",
        revisions=(Revision.C220,),
    )
)
define(
    Instruction(
        "st_dev",
        S,
        _STORE_OPERANDS,
        (("value", "dst", "offset"),),
        _plan_uncached_store,
        "scalar_store",
        "A scalar store that goes round the data cache, or at the FFTS base address a signal to other cores",
        tuple({"dst": dtype, "value": dtype} for dtype in (f16, f32, i8, u8, i16, u16, i32, u32, i64, u64)),
        lambda _types, _mode: Routine(_uncached_store),
        revisions=(Revision.C220,),
    )
)
define(
    Instruction(
        "st_atomic",
        S,
        _ATOMIC_OPERANDS,
        (("value", "dst"),),
        _plan_atomic,
        "scalar_store",
        "Adds a scalar to an element of GM",
        tuple({"dst": dtype, "value": dtype} for dtype in (f16, bf16, f32, i8, i16, i32, u32)),
        _atomic_routine,
        revisions=(Revision.C220,),
    )
)
