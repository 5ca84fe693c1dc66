"""What the targets of all DaVinci generations share. Each states its tables, cores, macros and Facts."""

import json
from collections.abc import Mapping
from functools import cache, partial

from davsim.base.errors import ArgumentError
from davsim.base.files import PathLike
from davsim.isa.davinci.common import hardware
from davsim.isa.davinci.common.chip import FOLDER, Chip, chip_from_settings, default_settings
from davsim.isa.davinci.common.facts import Facts
from davsim.isa.davinci.common.parameters import check_names, flattened
from davsim.isa.davinci.common.table import Table
from davsim.isa.davinci.instructions.scalar_memory import POINTER_FORMS
from davsim.isa.davinci.machine import DaVinci
from davsim.isa.model.instruction import Instruction
from davsim.isa.model.target import Settings, Status, Target
from davsim.isa.targets import declared_instructions, find_target, load_machine


class Generation(Target[DaVinci]):
    tables: tuple[Table, ...]
    """Where two define a name, the later one's entry counts."""
    dropped: frozenset[str] = frozenset()
    """The entries of those tables that it lacks."""
    facts: Facts

    family = "davinci"
    chip_folder = FOLDER
    qualifiers = hardware.QUALIFIERS
    header = '#include "davsim/scalar.h"\n'
    pointer_forms = POINTER_FORMS
    status = Status(hardware.STATUS_ADDRESS, hardware.STATUS_WORD)

    @property
    def instructions(self) -> Mapping[str, Instruction]:
        return _joined(self.tables, self.dropped)

    def normalised(self, settings: Settings, origin: str) -> Settings:
        return {**settings, "timing": flattened(settings.get("timing", {}), origin)}

    def machine(self, settings: Settings, origin: str) -> DaVinci:
        check_names(settings["timing"], default_settings()["timing"], partial(declared_instructions, self), origin)
        return DaVinci(self.chip(settings, origin), self, self.facts)

    def restore(self, description: str) -> DaVinci:
        """Another release may have stored it, so the names of its timing parameters are not checked."""
        return DaVinci(self.chip(json.loads(description), "the stored chip"), self, self.facts)

    def chip(self, settings: Settings, origin: str) -> Chip:
        return chip_from_settings(settings, origin, tuple(self.facts.pipes))


@cache
def _joined(tables: tuple[Table, ...], dropped: frozenset[str]) -> dict[str, Instruction]:
    return {name: entry for table in tables for name, entry in table.instructions.items() if name not in dropped}


def load_chip(name_or_path: PathLike) -> Chip:
    """The timing parameters and other settings of a chip, to show or to refit."""
    machine = load_machine(name_or_path)
    if not isinstance(machine, DaVinci):
        raise ArgumentError(f"{machine.name} is not an Ascend chip, so it has no timing parameters to show or fit")
    return machine.chip


def machine_of(chip: Chip) -> DaVinci:
    """For a chip whose parameters were changed after it was loaded."""
    target = find_target(chip.settings["architecture"])
    assert isinstance(target, Generation)
    return DaVinci(chip, target, target.facts)
