"""Flags and barriers inside a core, and flags between cores."""

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import Record, pointer
from davsim.isa.davinci.common.hardware import (
    FIX,
    MTE1,
    MTE3,
    PIPE_T_ALL,
    PIPE_T_FIX,
    PIPE_T_LABELS,
    REGISTERS,
    M,
    Revision,
    S,
)
from davsim.isa.davinci.common.table import define
from davsim.isa.model.instruction import Field, Instruction, Packed, layout
from davsim.isa.model.records import Kind, Scope
from davsim.isa.model.rules import not_modelled, rule
from davsim.isa.model.step import constant, current, operands, reject

EVENT_IDS = 8

_NOT_A_PIPE = rule("flag", "{op} needs a single pipe, and {a} is not one (PIPE_ALL is 6)")
_EVENT_RANGE = rule("flag", "{op} uses event {a}, and this core's ids end at {b}")
_SCALAR_BARRIER = rule("bad-operand", "pipe_barrier(PIPE_S) is not allowed; scalar instructions are already in order")
_SCALAR_SIGNAL = rule("flag", "{op} cannot signal from the scalar pipe", severity="warning")
_CROSS_MODE = rule("flag", "{op} uses mode {a}, and this chip has modes 0 to 2", fatal=True)

_FLAG_OPERANDS = (Field("source", labels=PIPE_T_LABELS), Field("target", labels=PIPE_T_LABELS), Field("event"))
_BARRIER_OPERANDS = (Field("pipe", labels=PIPE_T_LABELS),)
_SIGNAL_OPERANDS = (*_BARRIER_OPERANDS, Field("mode", 4), Field("flag", 4), REGISTERS["ffts_base"])
_WAIT_OPERANDS = (Field("flag", 4),)
_FLAG, _BARRIER, _SIGNAL, _WAIT = map(layout, (_FLAG_OPERANDS, _BARRIER_OPERANDS, _SIGNAL_OPERANDS, _WAIT_OPERANDS))


@native
def _pipe(number: int) -> int:
    """-1 unless the `pipe_t` names a single pipe."""
    return FIX if number == PIPE_T_FIX else number if S <= number <= MTE3 else -1


@native
def _plan_flag(address: int) -> int:
    step = current(address)
    op = operands(step, _FLAG)
    source, target, ids = _pipe(op.source), _pipe(op.target), 4 if step.revision == Revision.C100 else EVENT_IDS
    if source < 0 or target < 0:
        step.kind = Kind.STATE
        return reject(step, _NOT_A_PIPE, op.source if source < 0 else op.target, 0)
    if not 0 <= op.event < ids:
        reject(step, _EVENT_RANGE, op.event, ids - 1)
    step.pipe = source if step.kind == Kind.SIGNAL else target
    step.channel = (source * 8 + target) * EVENT_IDS + op.event % EVENT_IDS
    return 0


@native
def _plan_barrier(address: int) -> int:
    step = current(address)
    number = operands(step, _BARRIER).pipe
    if number == PIPE_T_ALL:
        step.kind = Kind.FENCE
    elif _pipe(number) > S:
        step.pipe = _pipe(number)
    else:
        step.kind = Kind.STATE
        reject(step, _SCALAR_BARRIER if number == S else _NOT_A_PIPE, number, 0)
    return 0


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
    if _pipe(op.pipe) <= S:
        reject(step, _SCALAR_SIGNAL if op.pipe == S else _NOT_A_PIPE, op.pipe, 0)
    step.pipe = max(_pipe(op.pipe), S)
    return 0


@native
def _plan_wait(address: int) -> int:
    step = current(address)
    step.channel, step.scope = operands(step, _WAIT).flag, Scope.REMOTE
    return 0


for _name, _kind, _summary in (
    ("set_flag", Kind.SIGNAL, "Raises a flag once the source pipe's earlier work is done"),
    ("wait_flag", Kind.WAIT, "Holds the target pipe until the flag is raised, then lowers it"),
):
    define(
        Instruction(
            _name, S, _FLAG_OPERANDS, (("source", "target", "event"),), _plan_flag, "flag", _summary, kind=_kind
        )
    )

define(
    Instruction(
        "pipe_barrier",
        S,
        _BARRIER_OPERANDS,
        (("pipe",),),
        _plan_barrier,
        "barrier",
        "Holds a pipe, or with PIPE_ALL the core, until its earlier work is done",
        kind=Kind.BARRIER,
    )
)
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
        revisions=(Revision.C220,),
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
        revisions=(Revision.C220,),
    )
)


# The header turns each `hwait_flag` into an ordinary flag. These records check that the calls pair up.

_HARDWARE_FLAGS = REGISTERS["hardware_flags"].index
_HARDWARE_OPERANDS = (*_FLAG_OPERANDS, Field("memory", 3), Field("is_virtual", 1, is_bool=True))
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
        return reject(step, _EVENT_RANGE, op.event, _HARDWARE_IDS - 1)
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
            revisions=(Revision.C220,),
        )
    )
