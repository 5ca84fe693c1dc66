"""Flags and barriers inside a core, and flags between cores."""

from davsim.isa.davinci.hardware import FIX, MTE3, PIPE_T_ALL, PIPE_T_FIX, PIPE_T_LABELS, REGISTERS, Revision, S
from davsim.isa.davinci.table import define
from davsim.isa.instruction import Field, Instruction, Packed, layout
from davsim.isa.jit import native
from davsim.isa.records import Kind, Scope
from davsim.isa.rules import rule
from davsim.isa.step import current, operands, reject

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
def _plan_signal(address: int) -> int:
    step = current(address)
    op = operands(step, _SIGNAL)
    if op.mode > 2:
        return reject(step, _CROSS_MODE, op.mode, 0)
    if _pipe(op.pipe) <= S:
        reject(step, _SCALAR_SIGNAL if op.pipe == S else _NOT_A_PIPE, op.pipe, 0)
    step.pipe, step.channel = max(_pipe(op.pipe), S), op.flag
    step.scope = Scope.PEERS if op.mode == 0 else Scope.SIBLINGS if op.mode == 1 else Scope.PARTNERS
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
