"""VTA as a Target and a Machine: one core, whose three modules each work in order and are ordered only by tokens."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from types import MappingProxyType

from davsim.base.errors import FileError
from davsim.isa.model.conventions import Conventions
from davsim.isa.model.costs import Conditions, Costs
from davsim.isa.model.instruction import Instruction
from davsim.isa.model.machine import Core, Machine, Memory
from davsim.isa.model.ordering import Ordering
from davsim.isa.model.records import Scope, Stream
from davsim.isa.model.target import Settings, Target
from davsim.isa.vta.config import SPACES, Config
from davsim.isa.vta.costs import costs
from davsim.isa.vta.table import COMPUTE, PIPES

_TOKEN_QUEUE_DEPTH = 1024


class _TokenOrdering(Ordering):
    in_order_pipes = tuple(range(len(PIPES)))
    leftover_severity = "warning"

    def unit(self, pipe: int) -> str:
        return f"the {self.pipes[pipe]} module"

    def remedy(self, stream: Stream, source: int, target: int, conventions: Conventions) -> str | None:
        earlier, later = (int(stream.rows["pipe"][row]) for row in (source, target))
        if abs(earlier - later) != 1:
            return None
        push, pop = ("push_next", "pop_prev") if earlier < later else ("push_prev", "pop_next")
        return f"{push} on the {self.pipes[earlier]} module's instruction, and {pop} on this one"

    def flag_name(self, stream: Stream, row: int) -> str:
        source, target = divmod(int(stream.rows["channel"][row]), len(PIPES))
        return f"the token from {self.pipes[source]} to {self.pipes[target]}"

    def flag_capacity(self, scope: Scope) -> int:
        return _TOKEN_QUEUE_DEPTH


class _VtaTarget(Target["Vta"]):
    name = "vta"
    layouts = MappingProxyType({"vta": ("vta",)})

    @property
    def instructions(self) -> Mapping[str, Instruction]:
        """It has no intrinsics: a program is a list of words, whose forms follow from the configuration."""
        return {}

    def machine(self, settings: Settings, origin: str) -> "Vta":
        raise FileError(f"{origin}: a VTA is described by a vta_config.json, not by a chip file")

    def restore(self, description: str) -> "Vta":
        settings = json.loads(description)
        return Vta(Config(**settings | {"buffer_bytes": tuple(settings["buffer_bytes"])}))


TARGET = _VtaTarget()


class Vta(Machine):
    target = TARGET
    pipes = PIPES
    compute_pipes = (COMPUTE,)
    cores = (Core("vta", 0),)
    block_bytes = 1

    def __init__(self, config: Config) -> None:
        self.config = config
        self.name = f"VTA {config.version}"
        self.clock_mhz = config.clock_mhz
        self.memories = tuple(map(Memory, SPACES, config.buffer_bytes))

    @cached_property
    def ordering(self) -> Ordering:
        return _TokenOrdering(self.pipes)

    def costs(self, stream: Stream, conditions: Conditions) -> Costs:
        return costs(self.config, stream)

    def describe(self) -> str:
        return json.dumps(asdict(self.config))
