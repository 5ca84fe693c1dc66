"""Flags between cores, and those that the cube raises part-way through an instruction."""

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import Record, pointer
from davsim.isa.davinci.c220.instructions import define
from davsim.isa.davinci.common.hardware import (
    MTE1,
    PIPE_T_FIX,
    REGISTERS,
    M,
    S,
)
from davsim.isa.davinci.instructions.synchronisation import (
    BARRIER_OPERANDS,
    EVENT_RANGE,
    FLAG_OPERANDS,
    NOT_A_PIPE,
    single_pipe,
)
from davsim.isa.model.instruction import Field, Instruction, Packed, Trait, layout
from davsim.isa.model.records import Kind, Scope
from davsim.isa.model.rules import not_modelled, rule
from davsim.isa.model.step import constant, current, operands, reject

_SCALAR_SIGNAL = rule("flag", "{op} cannot signal from the scalar pipe")
_CROSS_MODE = rule("flag", "{op} uses mode {a}, and this chip has modes 0 to 2", fatal=True)

_SIGNAL_OPERANDS = (*BARRIER_OPERANDS, Field("mode", 4), Field("flag", 4), REGISTERS["ffts_base"])
_WAIT_OPERANDS = (Field("flag", 4),)
_SIGNAL, _WAIT = layout(_SIGNAL_OPERANDS), layout(_WAIT_OPERANDS)


@native
def signal_cores(step: Record, mode: int, flag: int) -> int:
    if mode > 2:
        return reject(step, _CROSS_MODE, mode, 0)
    step.channel, step.scope = flag, Scope.PEERS if mode == 0 else Scope.SIBLINGS if mode == 1 else Scope.PARTNERS
    return 0


@native
def _plan_signal(address: int) -> int:
    step = current(address)
    op = operands(step, _SIGNAL)
    signal_cores(step, op.mode, op.flag)
    if single_pipe(op.pipe) <= S:
        reject(step, _SCALAR_SIGNAL if op.pipe == S else NOT_A_PIPE, op.pipe, 0)
    step.pipe = max(single_pipe(op.pipe), S)
    return 0


@native
def _plan_wait(address: int) -> int:
    step = current(address)
    step.channel, step.scope = operands(step, _WAIT).flag, Scope.REMOTE
    return 0


define(
    Instruction(
        "ffts_cross_core_sync",
        S,
        _SIGNAL_OPERANDS,
        (("pipe", Packed("config", {"mode": 4, "flag": 8})),),
        _plan_signal,
        "cross_core",
        "Signals other cores once the pipe's earlier work is done",
        kind=Kind.SIGNAL,
        traits=Trait.CROSS_CORE,
    )
)
define(
    Instruction(
        "wait_flag_dev",
        S,
        _WAIT_OPERANDS,
        (("flag",),),
        _plan_wait,
        "cross_core",
        "Holds the core until a signal from other cores arrives",
        kind=Kind.WAIT,
        traits=Trait.CROSS_CORE,
    )
)


# The header turns each `hwait_flag` into an ordinary flag. These records check that the calls pair up.

_HARDWARE_FLAGS = REGISTERS["hardware_flags"].index
_HARDWARE_OPERANDS = (*FLAG_OPERANDS, Field("memory", 3), Field("is_virtual", 1, is_bool=True))
_HARDWARE = layout(_HARDWARE_OPERANDS)
_HARDWARE_IDS = 4
_MEMORY_SLOTS = (3, 0, 1, 0, 3, 2, 3, 3)
"""By `mem_t`. L0A and L0C go with different pipes, so they can share."""
_NOT_THE_CUBE = rule("flag", "{op} works only between M and MTE1, and between M and FIX")
_NOT_YET_SET = not_modelled("{op} with no `hset_flag` before it")


@native
def _plan_hardware_flag(address: int) -> int:
    """The constant says whether it sets. The register has a bit for each flag that is set and not yet awaited."""
    step = current(address)
    op, registers = operands(step, _HARDWARE), pointer(step.registers, np.int64)
    other = op.target if op.source == M else op.source if op.target == M else M
    if other != MTE1 and other != PIPE_T_FIX:
        return reject(step, _NOT_THE_CUBE, 0, 0)
    if not 0 <= op.event < _HARDWARE_IDS:
        return reject(step, EVENT_RANGE, op.event, _HARDWARE_IDS - 1)
    flag = 1 << (_MEMORY_SLOTS[op.memory] * 4 + 2 * (op.source == M) + (other == MTE1)) * _HARDWARE_IDS + op.event
    if not constant(step, 0) and not registers[_HARDWARE_FLAGS] & flag:
        return reject(step, _NOT_YET_SET, 0, 0)
    registers[_HARDWARE_FLAGS] = registers[_HARDWARE_FLAGS] & ~flag | flag * constant(step, 0)
    return 0


for _name, _summary in (
    ("hset_flag", "Announces a flag between the cube and MTE1 or the fixpipe"),
    ("hwait_flag", "Holds the target pipe until all the source pipe's work so far is done"),
):
    define(
        Instruction(
            _name,
            S,
            _HARDWARE_OPERANDS,
            (tuple(operand.name for operand in _HARDWARE_OPERANDS),),
            _plan_hardware_flag,
            "register",
            _summary,
            kind=Kind.STATE,
            constants=(_name == "hset_flag",),
        )
    )
