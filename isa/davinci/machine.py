"""A DaVinci chip as a Machine."""

import json
from functools import cached_property

from davsim.isa.davinci.common import hardware
from davsim.isa.davinci.common.chip import Chip, chip_from_settings
from davsim.isa.davinci.rules.ordering import DaVinciOrdering
from davsim.isa.davinci.rules.unset_operands import DaVinciUnsetRules
from davsim.isa.model.costs import Conditions, Costs
from davsim.isa.model.machine import Core, Machine, Memory
from davsim.isa.model.records import Stream


class DaVinci(Machine):
    family = "davinci"
    pipes = hardware.PIPES
    compute_pipes = (hardware.M, hardware.V)
    block_bytes = hardware.BLOCK_BYTES
    registers = hardware.INITIAL_REGISTERS
    unset_rules = DaVinciUnsetRules()
    # The hardware has a unit flag per 512 B, but both mad and the fixpipe work on whole 1 KiB fractals.
    gate_bytes = 2 * hardware.FRACTAL_BYTES

    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self.name = chip.name
        self.clock_mhz = chip.clock_mhz
        self.revision = int(chip.revision)
        sizes = {**chip.memory_bytes, "GM": 0, "SPR": hardware.SPR_BYTES}
        self.memories = tuple(Memory(name, sizes[name]) for name in hardware.SPACES)
        self.cores = tuple(Core(kind, index) for kind, count in chip.cores.items() for index in range(count))

    @cached_property
    def ordering(self) -> DaVinciOrdering:
        return DaVinciOrdering(self.chip.revision, [core.kind for core in self.cores])

    def has_memory(self, core_kind: str, space: int) -> bool:
        return space not in hardware.MISSING_SPACES[core_kind]

    def costs(self, stream: Stream, conditions: Conditions) -> Costs:
        from davsim.isa.davinci.costs import costs

        return costs(self.chip, stream, conditions)

    def describe(self) -> str:
        return json.dumps(self.chip.settings)

    @classmethod
    def restore(cls, description: str) -> "DaVinci":
        return cls(chip_from_settings(json.loads(description), "the stored chip"))


MACHINE = DaVinci
