"""Scalar accesses to GM that go round the data cache."""

from typing import Any

from davsim.base.jit import native
from davsim.base.raw import Record
from davsim.isa.davinci.c220.instructions import define
from davsim.isa.davinci.c220.instructions.flags import signal_cores
from davsim.isa.davinci.common import saturation
from davsim.isa.davinci.common.hardware import GM, REGISTERS, S
from davsim.isa.davinci.instructions.scalar_memory import read_result
from davsim.isa.model.instruction import (
    Address,
    Arithmetic,
    Field,
    Instruction,
    Register,
    Routine,
    Scalar,
    Types,
    layout,
)
from davsim.isa.model.records import ATOMIC, READ, WRITE, Kind
from davsim.isa.model.rules import not_modelled
from davsim.isa.model.step import (
    bit_field,
    compute,
    current,
    element_bits,
    fill,
    load,
    operands,
    reject,
    store,
    touch,
)
from davsim.isa.numerics.dtypes import bf16, f16, f32, i8, i16, i32, i64, u8, u16, u32, u64
from davsim.isa.semantics.kernels import depends_on, elementwise
from davsim.isa.semantics.lanes import lane_for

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
    return read_result(step, _extent(step)[0], _extent(step)[1])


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
    )
)
