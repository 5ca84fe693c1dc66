"""The one interface through which execution, checking, timing and reports know an accelerator."""

import importlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, cast

from davsim.base.errors import FileError, NotModelledError
from davsim.isa.model.costs import Conditions, Costs
from davsim.isa.model.ordering import Ordering
from davsim.isa.model.records import Stream
from davsim.isa.model.unset import UnsetRules

FAMILIES = ("davinci", "vta")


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
    family: ClassVar[str]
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
    revision: int = 0
    """Tells instructions which member of the family runs them."""
    registers: tuple[int, ...] = ()
    """Their values on a fresh device."""
    unset_rules: UnsetRules = UnsetRules()

    @cached_property
    def ordering(self) -> Ordering:
        """The rules that hazards are checked against."""
        return Ordering(self.pipes)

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
        """Text from which `restore` rebuilds this machine. Traces store it."""

    @classmethod
    @abstractmethod
    def restore(cls, description: str) -> "Machine": ...


def restore_machine(family: str, description: str) -> Machine:
    if family not in FAMILIES:
        raise FileError(f"unknown kind of machine {family!r}")
    return cast(Machine, importlib.import_module(f"davsim.isa.{family}.machine").MACHINE.restore(description))
