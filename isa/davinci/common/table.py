"""Tables of instructions. Each is filled by the modules of one package, as they are imported."""

import importlib
import pkgutil
from functools import cached_property

from davsim.isa.model.instruction import Instruction


class Table:
    def __init__(self, package: str) -> None:
        self._package = package
        self._entries: dict[str, Instruction] = {}

    def define(self, instruction: Instruction) -> None:
        if self._entries.setdefault(instruction.name, instruction) is not instruction:
            raise ValueError(f"{instruction.name} is defined twice in {self._package}")

    @cached_property
    def instructions(self) -> dict[str, Instruction]:
        for module in pkgutil.iter_modules(importlib.import_module(self._package).__path__):
            importlib.import_module(f"{self._package}.{module.name}")
        return self._entries


SHARED = Table("davsim.isa.davinci.instructions")
"""What the generations have in common. Each adds a table of its own, whose entries win."""
define = SHARED.define
