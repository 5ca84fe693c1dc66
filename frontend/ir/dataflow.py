"""Which loads from the device each value of a function comes from. Calls and the stack break the trail."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from davsim.frontend.ir.text import LOCAL, NAME, Instruction, instruction_in, reach, split_list, typed_value

_LABEL = re.compile(rf"({NAME}):")
_TARGET = re.compile(rf"label %({NAME})")


@dataclass
class Block:
    label: str
    lines: list[str] = field(default_factory=list)
    successors: list[str] = field(default_factory=list)

    @cached_property
    def instructions(self) -> list[Instruction]:
        """One for each line."""
        return list(map(instruction_in, self.lines))


def blocks_of(body: str) -> list[Block]:
    blocks = [Block("")]
    # A switch is printed over several lines.
    for line in re.sub(r"\n(?=    |  \])", " ", body).split("\n"):
        if label := _LABEL.match(line):
            blocks.append(Block(label[1]))
        elif line.strip():
            blocks[-1].lines.append(line)
            blocks[-1].successors += _TARGET.findall(line)
    return [block for block in blocks if block.lines]


class Flow:
    def __init__(self, blocks: list[Block]) -> None:
        self._users: dict[str, list[str]] = defaultdict(list)
        self._origins: dict[str, set[int]] = defaultdict(set)
        self._on_stack: set[str] = set()
        for name, opcode, rest in (item for block in blocks for item in block.instructions if item.name):
            if opcode == "alloca" or (opcode == "getelementptr" and self._is_fixed_offset(rest)):
                self._on_stack.add(name)
            if opcode != "load" and (opcode != "call" or "@llvm." in rest):
                for operand in LOCAL.findall(rest):
                    self._users[operand].append(name)

    def _is_fixed_offset(self, operands: str) -> bool:
        base, *indices = (typed_value(item)[1] for item in split_list(operands)[1:] if not item.startswith("!"))
        return base in self._on_stack and all(index.isdigit() and int(index) < 4096 for index in indices)

    def is_native(self, address: str) -> bool:
        """Whether a pointer is certain to be into the stack or the module, and so needs no guard."""
        return address in self._on_stack or address.startswith("@")

    def reached_from(self, names: Iterable[str]) -> list[str]:
        """These values, and all that are computed from them."""
        return reach(names, self._users.__getitem__)

    def add_load(self, name: str, site: int) -> None:
        for value in self.reached_from([name]):
            self._origins[value].add(site)

    def loads_behind(self, values: Iterable[str]) -> tuple[int, ...]:
        return tuple(sorted({site for value in values for site in self._origins.get(value, ())}))
