"""Links an instruction's scalar data to the loads that it was worked out from.

Scalar arithmetic leaves no rows, so this is a guess from the order of the rows, unless the bits are those of a load.
"""

from dataclasses import dataclass

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.instruction import Form
from davsim.isa.model.records import Kind
from davsim.isa.model.sites import SiteTrait
from davsim.isa.model.unset import Role
from davsim.isa.numerics.dtypes import DType
from davsim.sim.debug.why.launch import Launch

_MOST_LOADS = 1024


@dataclass(frozen=True)
class ScalarInput:
    name: str
    bits: int
    dtype: DType | None
    is_literal: bool
    loads: tuple[int, ...]
    """Positions."""


class Scalars:
    def __init__(self, launch: Launch) -> None:
        self._launch, recording = launch, launch.recording
        forms = [launch.forms.get(op) for op in recording.ops]
        self._data = [self._data_operand(form) if form else None for form in forms]
        self._is_load = np.array([bool(form and form.instruction.returns != "void") for form in forms])
        self._has_data = np.array([name is not None for name in self._data])
        self._is_literal = np.array([SiteTrait.LITERAL in site.traits for site in recording.sites])
        self._only_steers = np.array([site.steers and "operand" not in site.feeds for site in recording.sites])
        self._by_block: dict[int, tuple[Array, Array]] = {}

    def _data_operand(self, form: Form) -> str | None:
        rules, operands = self._launch.recording.machine.unset_rules, form.instruction.operands
        present = [item for item in operands if item.name in form.op.present and form.instruction.kind is Kind.WORK]
        return next((item.name for item in present if rules.role(form, item) in (Role.DATA, Role.FILLS)), None)

    def of(self, position: int) -> ScalarInput | None:
        launch, row = self._launch, self._launch.row(position)
        name = self._data[row["op"]]
        if name is None:
            return None
        bits, is_literal = launch.recording.operand(int(launch.work[position]), name), self._is_literal[row["site"]]
        loads = () if is_literal else self._loads_behind(position, bits)
        return ScalarInput(name, bits, launch.form(position).types.get(name), bool(is_literal), loads)

    def _loads_behind(self, position: int, bits: int) -> tuple[int, ...]:
        """The last load, and those before it that no other instruction has had the use of."""
        launch = self._launch
        loads, users = self._loads_and_users(position)
        end = int(np.searchsorted(launch.work[loads[: np.searchsorted(loads, position)]], launch.work[position]))
        if end == 0:
            return ()
        earlier_users = int(np.searchsorted(users, launch.work[loads[end - 1]]))
        recent = loads[max(end - _MOST_LOADS, 0) : end]
        fresh = recent[launch.work[recent] > users[earlier_users - 1]] if earlier_users else recent
        rows = launch.recording.rows[launch.work[recent]]
        counts = np.array([len(op.operands) for op in launch.recording.ops])[rows["op"]]
        same = recent[launch.recording.operands[rows["operand_start"] + counts - 1] == bits]
        # A small number is too easily equal to an older load by chance.
        if len(same) and (same[-1] >= fresh[0] or abs(bits) > 0xFF):
            return (int(same[-1]),)
        return tuple(fresh.tolist())

    def _loads_and_users(self, position: int) -> tuple[Array, Array]:
        """In the same block: the positions of loads, and the rows that take scalar data."""
        launch, block = self._launch, self._launch.block_of(position)
        if block[0] not in self._by_block:
            ops, sites = launch.recording.rows["op"][launch.work[block]], launch.sites[block]
            users = launch.work[block[self._has_data[ops] & ~self._is_literal[sites]]]
            self._by_block[block[0]] = block[self._is_load[ops] & ~self._only_steers[sites]], np.sort(users)
        return self._by_block[block[0]]
