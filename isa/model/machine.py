"""The one interface through which execution, checking, timing and reports know an accelerator."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from davsim.base.errors import NotModelledError
from davsim.isa.model.costs import Conditions, Costs
from davsim.isa.model.footprints import ByteMoves
from davsim.isa.model.ordering import Ordering
from davsim.isa.model.records import Stream
from davsim.isa.model.target import Target
from davsim.isa.model.unset import UnsetRules

_USUAL_GLOBAL_BYTES = 16 << 30


@dataclass(frozen=True)
class Memory:
    name: str
    size_bytes: int
    """Per core. Zero for global memory, whose extent is that of the arrays in it."""


@dataclass(frozen=True)
class Core:
    kind: str
    index: int
    """Among the cores of its kind."""

    def __str__(self) -> str:
        return f"{self.kind} core {self.index}"


class Machine(ABC):
    """One chip of a target."""

    target: Target["Machine"]
    name: str
    clock_mhz: float
    pipes: tuple[str, ...]
    """Named by ROW.pipe."""
    compute_pipes: tuple[int, ...]
    """Those that do arithmetic. The others, but for the issue pipe, move data."""
    memories: tuple[Memory, ...]
    """Named by ACCESS.space."""
    cores: tuple[Core, ...]
    """Named by ROW.core."""
    block_bytes: int
    """The unit in which transfers move global memory."""
    gate_bytes: int = 1 << 30
    """The granule that one gate guards."""
    registers: tuple[int, ...] = ()
    """Their values on a fresh device."""
    unset_rules: UnsetRules = UnsetRules()

    @cached_property
    def ordering(self) -> Ordering:
        """The rules that hazards are checked against."""
        return Ordering(self.pipes)

    def initial_registers(self, saturate: bool) -> tuple[int, ...]:
        """Those of a fresh core whose runtime has chosen whether floats saturate."""
        return self.registers

    def core_count(self, core: str) -> int:
        """How many blocks of a `vector`, `cube` or `mix` kernel run at once."""
        layout = self.target.layouts[self.target.layout_name(core) or core]
        return min(sum(one.kind == kind for one in self.cores) // layout.count(kind) for kind in layout)

    @property
    def memory_bytes(self) -> Mapping[str, int]:
        """By name: each of `memories`, the capacity of global memory as `GM`, and the shared cache as `L2`."""
        return {"L2": 0, **{memory.name: memory.size_bytes for memory in self.memories}, "GM": _USUAL_GLOBAL_BYTES}

    @property
    def constants(self) -> Mapping[str, int]:
        """The macros through which davsim's headers know this chip. Chips with the same values share their builds."""
        return {f"DAVSIM_{name}_BYTES": size for name, size in self.memory_bytes.items()}

    def byte_moves(self, stream: Stream, row: int, space: int) -> ByteMoves:
        """Which of the bytes that a row writes in a memory come from which that it reads there."""
        return ByteMoves(stream, row, space)

    def has_memory(self, core_kind: str, space: int) -> bool:
        return True

    @cached_property
    def capacities(self) -> dict[str, tuple[int, ...]]:
        """For each kind of core, the bytes that it has of each memory."""
        return {
            kind: tuple(memory.size_bytes * self.has_memory(kind, space) for space, memory in enumerate(self.memories))
            for kind in {core.kind for core in self.cores}
        }

    def costs(self, stream: Stream, conditions: Conditions) -> Costs:
        raise NotModelledError(f"{self.name} has no timing model")

    @abstractmethod
    def describe(self) -> str:
        """Text from which `Target.restore` rebuilds this machine: by default, its settings as JSON. Traces store it."""
