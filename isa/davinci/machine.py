"""A DaVinci chip as a Machine."""

import json
from collections.abc import Mapping
from functools import cached_property

from davsim.isa.davinci.common import hardware, saturation
from davsim.isa.davinci.common.chip import Chip
from davsim.isa.davinci.common.facts import Facts
from davsim.isa.davinci.rules.byte_moves import VectorByteMoves
from davsim.isa.davinci.rules.ordering import DaVinciOrdering
from davsim.isa.davinci.rules.unset_operands import DaVinciUnsetRules
from davsim.isa.model.costs import Conditions, Costs
from davsim.isa.model.machine import Core, Machine, Memory
from davsim.isa.model.records import Stream
from davsim.isa.model.target import Target


class DaVinci(Machine):
    pipes = hardware.PIPES
    compute_pipes = (hardware.M, hardware.V)
    block_bytes = hardware.BLOCK_BYTES
    registers = hardware.INITIAL_REGISTERS
    unset_rules = DaVinciUnsetRules()
    # The hardware has a unit flag per 512 B, but both mad and the fixpipe work on whole 1 KiB fractals.
    gate_bytes = 2 * hardware.FRACTAL_BYTES

    def __init__(self, chip: Chip, target: Target[Machine], facts: Facts) -> None:
        self.chip, self.target, self._facts = chip, target, facts
        self.name = chip.name
        self.clock_mhz = chip.clock_mhz
        sizes = {**chip.memory_bytes, "GM": 0, "SPR": hardware.SPR_BYTES}
        self.memories = tuple(Memory(name, sizes[name]) for name in hardware.SPACES)
        self.cores = tuple(Core(kind, index) for kind, count in chip.cores.items() for index in range(count))

    @cached_property
    def ordering(self) -> DaVinciOrdering:
        return DaVinciOrdering(self._facts, [core.kind for core in self.cores])

    def initial_registers(self, saturate: bool) -> tuple[int, ...]:
        return saturation.initial_registers(saturate)

    @property
    def memory_bytes(self) -> Mapping[str, int]:
        return self.chip.memory_bytes

    @property
    def constants(self) -> Mapping[str, int]:
        fixed = self._facts.header_sizes_kib or {}
        return {**super().constants, **{f"DAVSIM_{name}_BYTES": kib * 1024 for name, kib in fixed.items()}}

    def byte_moves(self, stream: Stream, row: int, space: int) -> VectorByteMoves:
        return VectorByteMoves(stream, row, space)

    def has_memory(self, core_kind: str, space: int) -> bool:
        return space not in self._facts.missing_spaces[core_kind]

    def costs(self, stream: Stream, conditions: Conditions) -> Costs:
        from davsim.isa.davinci.costs import costs

        return costs(self.chip, stream, conditions)

    def describe(self) -> str:
        return json.dumps(self.chip.settings)
