"""The engine's table of instruction forms, and their code, which is compiled when a launch first needs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import entry_point
from davsim.base.raw import Record
from davsim.isa.model.instruction import Address, Arithmetic, Field, Form, Native, Operand, Packed, Register, Routine
from davsim.isa.model.step import MODES, OPERAND, ROUTINE
from davsim.isa.model.unset import Role, UnsetRules
from davsim.isa.numerics.dtypes import DType
from davsim.isa.semantics import lanes
from davsim.sim.engine.state import FORM, PLANES


@dataclass(frozen=True)
class Binding:
    """An arithmetic as one plane runs it. See `step.load`, `step.compute` and `step.store` for the signatures."""

    lane: DType
    loads: tuple[Native | None, ...]
    compute: Native
    store: Native
    in_place: tuple[bool, ...] = ()
    """For each load, whether the plane already holds lanes there."""


Binder = Callable[[Arithmetic], Binding]
FormBinder = Callable[[Form, Arithmetic], Binding]
Adapter = Callable[[Form, int, Routine], Routine]
"""Replaces the routine of a form in a mode."""


def bind_values(arithmetic: Arithmetic) -> Binding:
    lane = arithmetic.lane
    return Binding(
        lane,
        tuple(lanes.loader(dtype, lane) if dtype else None for dtype in arithmetic.loads),
        arithmetic.kernel(lane.storage.type),
        lanes.storer(arithmetic.store, lane, arithmetic.saturate),
        tuple(dtype is lane for dtype in arithmetic.loads),
    )


class Code:
    def __init__(
        self,
        forms: Sequence[Form],
        rules: UnsetRules,
        binders: Sequence[FormBinder | None],
        adapt: Adapter | None = None,
    ) -> None:
        """`binders` has an entry for each plane, which is None if that plane is off."""
        self.forms = tuple(forms)
        self.table = np.array([_entry(form, rules) for form in self.forms], FORM)
        self._rules, self._binders, self._adapt = rules, binders, adapt
        self._routines = np.zeros((len(self.forms), MODES), np.int64)
        self._bound: list[Array] = []
        for number, form in enumerate(self.forms):
            self.table["routines"][number] = self._routines[number].ctypes.data if form.instruction.routine else 0

    def compile_plan(self, number: int) -> None:
        instruction = self.forms[number].instruction
        self.table["plan"][number] = entry_point(instruction.plan)
        self.table["late_plan"][number] = entry_point(instruction.late_plan) if instruction.late_plan else 0
        steering_bits = self._rules.steering_bits(self.forms[number])
        self.table["steering_bits"][number] = entry_point(steering_bits) if steering_bits else 0

    def compile_routine(self, number: int, mode: int) -> None:
        form = self.forms[number]
        if form.instruction.routine is None:
            return
        routine = form.instruction.routine(form.types, mode)
        routine = self._adapt(form, mode, routine) if self._adapt else routine
        planes = np.zeros(PLANES, ROUTINE)
        planes["run"] = entry_point(routine.run)
        for entry, bind in zip(planes, self._binders, strict=False):
            if bind and routine.arithmetic:
                binding = bind(form, routine.arithmetic)
                entry["compute"], entry["store"] = entry_point(binding.compute), entry_point(binding.store)
                entry["lane_bytes"] = binding.lane.bits // 8
                entry["in_place"] = sum(direct << slot for slot, direct in enumerate(binding.in_place))
                for slot, load in enumerate(binding.loads):
                    entry[f"load{slot}"] = entry_point(load) if load else 0
        self._bound.append(planes)
        self._routines[number, mode] = planes.ctypes.data


@cache
def _roles(form: Form, rules: UnsetRules) -> Array:
    return np.array([rules.role(form, operand) for operand in form.instruction.operands], np.int64)


def _entry(form: Form, rules: UnsetRules) -> Array:
    instruction, (specs, constants) = form.instruction, _static_data(form)
    entry = np.zeros((), FORM)
    entry["specs"] = specs.ctypes.data
    entry["operand_count"] = len(instruction.operands)
    entry["constants"] = constants.ctypes.data
    roles = _roles(form, rules)
    entry["roles"] = roles.ctypes.data
    entry["pads"] = not {Role.ASKS_FOR_PADDING, Role.SETS_PADDING}.isdisjoint(roles.tolist())
    entry["pipe"], entry["kind"] = instruction.pipe, instruction.kind
    entry["returns"] = (instruction.returns != "void") + any(
        item.name == "result" for item in instruction.operands[-1:]
    )
    return entry


@cache
def _static_data(form: Form) -> tuple[Array, Array]:
    specs = np.zeros(len(form.instruction.operands) + 1, OPERAND)
    for spec, operand in zip(specs, form.instruction.operands, strict=False):
        _describe(spec, form, operand)
    return specs, np.array([*form.instruction.constants, 0], np.int64)


def _describe(spec: Record, form: Form, operand: Operand) -> None:
    spec["source"], spec["width"], spec["space"], spec["align"], field_bits = -1, 64, -1, 1, 64
    if dtype := form.types.get(operand.name):
        spec["dtype"], spec["element_bits"] = dtype.code, dtype.bits
    match operand:
        case Register():
            spec["source"], spec["from_register"] = operand.index, 1
        case Address():
            spec["default"], spec["space"] = operand.default, operand.space
            spec["align"] = operand.align or max(spec["element_bits"] // 8, 1)
        case Field():
            spec["default"], field_bits = operand.default, operand.bits
            spec["sign"] = 1 << field_bits - 1 if operand.signed and field_bits < 64 else 0
            spec["width"] = 1 if operand.is_bool else 64
        case _:
            spec["width"] = spec["element_bits"] or 64
    for position, argument in enumerate(form.arguments):
        if argument == operand.name:
            spec["source"] = position
        elif isinstance(argument, Packed) and operand.name in argument.starts:
            spec["source"], spec["shift"] = position, argument.starts[operand.name]
            spec["width"] = argument.widths.get(operand.name, field_bits)
            spec["rest_shift"] = argument.rests.get(operand.name, 0)
    spec["taken"], spec["kept"] = (-1 if bits >= 64 else (1 << bits) - 1 for bits in (int(spec["width"]), field_bits))
