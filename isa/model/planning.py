"""Runs an instruction's plan from Python, for records that come from elsewhere than a running kernel."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from davsim.base import growing
from davsim.base.arrays import Array
from davsim.base.jit import from_python
from davsim.isa.model.instruction import Form, Register
from davsim.isa.model.machine import Machine
from davsim.isa.model.records import ACCESS
from davsim.isa.model.rules import RULES, Rule
from davsim.isa.model.step import OPERAND, STEP
from davsim.isa.numerics.dtypes import BY_NAME


class Plan(NamedTuple):
    operands: tuple[int, ...]
    accesses: Array
    fields: dict[str, int]
    """The fields of ROW that a plan decides."""
    broken: Rule | None
    """With its message filled in."""


def plan(machine: Machine, form: Form, values: Mapping[str, int], registers: Sequence[int]) -> Plan:
    """Operands that `values` leaves out take their register's value or their default."""
    instruction = form.instruction
    named = {
        item.name: values.get(
            item.name, registers[item.index] if isinstance(item, Register) else getattr(item, "default", 0)
        )
        for item in instruction.operands
    }
    specs = np.zeros(len(named), OPERAND)
    specs["space"] = [info.space for info in form.op.operands]
    specs["element_bits"] = [BY_NAME[info.dtype].bits if info.dtype else 0 for info in form.op.operands]
    footprint = np.zeros(1, growing.GROWING)
    footprint["item_bytes"] = ACCESS.itemsize
    arrays = {
        "operands": _words(list(named.values())),
        "specs": specs,
        "constants": _words(instruction.constants),
        "registers": _words(registers),
        "register_rows": np.full(len(registers), -1, np.int64),
        "footprint": footprint,
    }
    steps = np.zeros(1, STEP)
    step = steps[0]
    for name, array in arrays.items():
        step[name] = array.ctypes.data
    step["revision"], step["pipe"], step["kind"] = machine.target.revision, instruction.pipe, instruction.kind
    from_python(instruction.plan)(steps.ctypes.data)

    broken = RULES.get(int(step["rule"]))
    if broken is not None:
        message = broken.message.format_map({**named, "op": instruction.name, "a": step["rule_a"], "b": step["rule_b"]})
        broken = Rule(broken.kind, broken.severity, message, broken.fatal)
    fields = {name: int(step[name]) for name in ("kind", "pipe", "channel", "scope", "mode")}
    return Plan(tuple(arrays["operands"].tolist()), growing.take(footprint[0], ACCESS).copy(), fields, broken)


def _words(values: Sequence[int]) -> Array:
    return np.array([int(value) % (1 << 64) for value in values], np.uint64).view(np.int64)
