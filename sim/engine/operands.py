"""From the words that the program passes to an instruction's operands, and from those to its plan."""

import numpy as np

from davsim.base.jit import inlined, native
from davsim.base.raw import Record, address_of, call, pointer
from davsim.sim.engine.execute import access_at


@inlined
def field_of(word: int, spec: Record) -> int:
    """The operand's bits of the argument or register that holds it, not yet cut to its field."""
    rest = word >> spec.rest_shift << spec.width if spec.rest_shift else 0
    return int(word >> spec.shift & spec.taken | rest)


@native
def plan(engine: Record, form: Record, access_start: int) -> None:
    step = engine.step
    step.pipe, step.kind, step.channel, step.scope, step.mode = form.pipe, form.kind, 0, 0, 0
    step.result, step.cause, step.rule, engine.accesses.count = 0, -1, 0, access_start
    call(form.plan, (address_of(step),))


@native
def _plan_digest(engine: Record, form: Record, access_start: int) -> int:
    plan(engine, form, access_start)
    total = engine.step.channel + 1000 * engine.step.mode
    for number in range(access_start, engine.accesses.count):
        access = access_at(engine, number)
        for word in (
            access.address,
            access.stride,
            access.outer_stride,
            access.size + (access.count + (access.outer_count << 20) << 20),
        ):
            total = total * 1000003 + word
    return int(total)


@native
def changes_plan(engine: Record, form: Record, access_start: int, operand: int, flipped: int) -> bool:
    """Whether flipping these bits of an operand does. It leaves the plan of the operands as they are."""
    values = pointer(engine.step.operands, np.int64)
    given = values[operand]
    values[operand] = given ^ flipped
    changed = _plan_digest(engine, form, access_start)
    values[operand] = given
    return changed != _plan_digest(engine, form, access_start)
