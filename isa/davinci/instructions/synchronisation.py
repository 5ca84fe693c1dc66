"""Flags and barriers inside a core."""

from davsim.base.jit import native
from davsim.isa.davinci.common.hardware import (
    FIX,
    MTE3,
    PIPE_T_ALL,
    PIPE_T_FIX,
    PIPE_T_LABELS,
    Revision,
    S,
)
from davsim.isa.davinci.common.table import define
from davsim.isa.model.instruction import Field, Instruction, layout
from davsim.isa.model.records import Kind
from davsim.isa.model.rules import rule
from davsim.isa.model.step import current, operands, reject

EVENT_IDS = 8

NOT_A_PIPE = rule("flag", "{op} needs a single pipe, and {a} is not one (PIPE_ALL is 6)")
EVENT_RANGE = rule("flag", "{op} uses event {a}, and this core's ids end at {b}")
_SCALAR_BARRIER = rule("bad-operand", "pipe_barrier(PIPE_S) is not allowed; scalar instructions are already in order")

FLAG_OPERANDS = (
    Field("source", labels=PIPE_T_LABELS, scoped_labels=False),
    Field("target", labels=PIPE_T_LABELS, scoped_labels=False),
    Field("event"),
)
BARRIER_OPERANDS = (Field("pipe", labels=PIPE_T_LABELS, scoped_labels=False),)
_FLAG, _BARRIER = layout(FLAG_OPERANDS), layout(BARRIER_OPERANDS)


@native
def single_pipe(number: int) -> int:
    """-1 unless the `pipe_t` names a single pipe."""
    return FIX if number == PIPE_T_FIX else number if S <= number <= MTE3 else -1


@native
def _plan_flag(address: int) -> int:
    step = current(address)
    op = operands(step, _FLAG)
    source, target, ids = (
        single_pipe(op.source),
        single_pipe(op.target),
        4 if step.revision == Revision.C100 else EVENT_IDS,
    )
    if source < 0 or target < 0:
        step.kind = Kind.STATE
        return reject(step, NOT_A_PIPE, op.source if source < 0 else op.target, 0)
    if not 0 <= op.event < ids:
        reject(step, EVENT_RANGE, op.event, ids - 1)
    step.pipe = source if step.kind == Kind.SIGNAL else target
    step.channel = (source * 8 + target) * EVENT_IDS + op.event % EVENT_IDS
    return 0


@native
def _plan_barrier(address: int) -> int:
    step = current(address)
    number = operands(step, _BARRIER).pipe
    if number == PIPE_T_ALL:
        step.kind = Kind.FENCE
    elif single_pipe(number) > S:
        step.pipe = single_pipe(number)
    else:
        step.kind = Kind.STATE
        reject(step, _SCALAR_BARRIER if number == S else NOT_A_PIPE, number, 0)
    return 0


for _name, _kind, _summary in (
    ("set_flag", Kind.SIGNAL, "Raises a flag once the source pipe's earlier work is done"),
    ("wait_flag", Kind.WAIT, "Holds the target pipe until the flag is raised, then lowers it"),
):
    define(
        Instruction(_name, S, FLAG_OPERANDS, (("source", "target", "event"),), _plan_flag, "flag", _summary, kind=_kind)
    )

define(
    Instruction(
        "pipe_barrier",
        S,
        BARRIER_OPERANDS,
        (("pipe",),),
        _plan_barrier,
        "barrier",
        "Holds a pipe, or with PIPE_ALL the core, until its earlier work is done",
        kind=Kind.BARRIER,
    )
)
