"""Finds the loops that wait. The blocks of an optimised function go in; the loads that such loops test come out.

A loop waits if it reads the same bytes again until they change. So nothing that moves on with every turn may reach an
address in it, or the comparison that tests the load. A search for a terminator moves on, and is no wait. A count of the
turns, for a time-out, reaches neither.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from davsim.frontend.ir.dataflow import Block
from davsim.frontend.ir.text import LOCAL, NAME, call_in, location_in, reach, split_list, typed_value
from davsim.isa.model.instruction import SYMBOL_PREFIX, Address
from davsim.isa.model.machine import Machine
from davsim.isa.model.records import GLOBAL_SPACE
from davsim.isa.model.target import Target
from davsim.isa.targets import declared_form

_QUALIFIERS = re.compile(r"^(?:(?:atomic|volatile) )*")
_INCOMING = re.compile(rf"\[ ([^,]+), %({NAME}) \]")
_CASTS = ("zext", "sext", "trunc", "freeze", "addrspacecast")
_STEPS = ("add", "sub", "getelementptr")
_LOGIC = ("and", "or", "xor", "select", "freeze", "phi")


@dataclass(eq=False)
class _Statement:
    name: str
    """Of its result; empty if it has none."""
    opcode: str
    text: str
    block: str

    @cached_property
    def operands(self) -> list[str]:
        """Labels and the names of types come too. Nothing defines those, so they lead nowhere."""
        return LOCAL.findall(self.text)

    @cached_property
    def pointer(self) -> str:
        """Of a load or a store."""
        return typed_value(split_list(self.text)[1])[1]

    @cached_property
    def callee(self) -> str:
        return call_in(self.text).callee[1:] if self.opcode == "call" else ""

    @cached_property
    def arguments(self) -> list[str]:
        return [typed_value(item)[1] for item in call_in(self.text).arguments]

    @property
    def is_source(self) -> bool:
        """Whether its result may come from the device."""
        return self.opcode == "load" or (self.opcode == "call" and not self.callee.startswith("llvm."))

    @property
    def is_logic(self) -> bool:
        return self.opcode in _LOGIC and all(kind == "i1" for kind in re.findall(r"\bi\d+\b", self.text))

    def incoming(self) -> list[tuple[str, str]]:
        """Of a phi: each value, with the block that it comes from."""
        return _INCOMING.findall(self.text)


class Waits:
    """Of one function."""

    def __init__(self, blocks: list[Block], target: Target[Machine]) -> None:
        self._target = target
        self._successors = {block.label: block.successors for block in blocks}
        self._predecessors: dict[str, list[str]] = defaultdict(list)
        self._statements: dict[str, list[_Statement]] = {}
        for block in blocks:
            for successor in block.successors:
                self._predecessors[successor].append(block.label)
            self._statements[block.label] = [
                _Statement(name, opcode, _QUALIFIERS.sub("", rest), block.label)
                for name, opcode, rest in block.instructions
                if opcode
            ]
        self._entry = blocks[0].label
        self._defined = {item.name: item for item in self._within(self._statements) if item.name}

    def tested(self) -> set[str]:
        """The loads and calls whose results end a wait."""
        found: set[_Statement] = set()
        for header, body in self._loops():
            moving = self._moving(header, body)
            if not any(moving.intersection(self._addresses(item)) for item in self._within(body)):
                found |= self._sources(self._deciding_conditions(header, body), body, moving)
        # The optimiser may put a copy of the first test in front of the loop. Only that runs if the wait is over.
        places = {location_in(item.text) for item in found} - {""}
        if places:
            branching = self._sources(self._conditions(self._statements), set(self._statements), set())
            found |= {item for item in branching if location_in(item.text) in places}
        return {item.name for item in found}

    def returned(self) -> set[str]:
        """The loads and calls that the function's result comes from, unless each call of it moves something on."""
        body = set(self._statements)
        results = [name for item in self._within(body) if item.opcode == "ret" for name in item.operands]
        if not results or self._counters_in_memory(body):
            return set()
        return {item.name for item in self._sources(results, body, set())}

    def _within(self, labels: Iterable[str]) -> Iterator[_Statement]:
        for label in labels:
            yield from self._statements[label]

    def _loops(self) -> Iterator[tuple[str, set[str]]]:
        """The header and the blocks of each loop."""
        latches: dict[str, list[str]] = defaultdict(list)
        seen, path = {self._entry}, {self._entry: iter(self._successors[self._entry])}
        while path:
            label = next(reversed(path))
            successor = next(path[label], None)
            if successor is None:
                del path[label]
            elif successor in path:
                latches[successor].append(label)
            elif successor not in seen:
                seen.add(successor)
                path[successor] = iter(self._successors[successor])
        for header, ends in latches.items():
            body = {header, *reach(ends, self._predecessors.__getitem__, stops=(header,))}
            if self._entry not in body:  # Otherwise a jump enters it in the middle.
                yield header, body

    def _moving(self, header: str, body: set[str]) -> set[str]:
        """The values that are new on every turn of a loop."""
        users: dict[str, list[str]] = defaultdict(list)
        for item in self._within(body):
            if item.name:
                for operand in item.operands:
                    users[operand].append(item.name)
        counters = self._counters_in_memory(body)
        for phi in (item for item in self._statements[header] if item.opcode == "phi"):
            derived = set(reach([phi.name], users.__getitem__))
            again = (value for value, label in phi.incoming() if label in body)
            # It stays if some path leaves it as it was, and starts again if some path gives it a value from elsewhere.
            choices = reach(again, self._choices, stops=(phi.name,))
            if phi.name not in choices and derived.issuperset(choices):
                counters.add(phi.name)
        moving = set(reach(counters, users.__getitem__))
        # A tensor goes to a call as a pointer to its fields.
        for item in self._within(body):
            if item.opcode == "store" and typed_value(split_list(item.text)[0])[1] in moving:
                moving.add(f"contents of {self._root(item.pointer)}")
        return moving

    def _counters_in_memory(self, body: set[str]) -> set[str]:
        """The loads of variables that are stepped and stored back."""
        stepped = set()
        for item in self._within(body):
            if item.opcode == "store":
                step = self._defined.get(self._uncast(typed_value(split_list(item.text)[0])[1]))
                loads = map(self._defined.get, map(self._uncast, step.operands if step else ()))
                is_own = any(load and load.opcode == "load" and load.pointer == item.pointer for load in loads)
                if step and step.opcode in _STEPS and is_own:
                    stepped.add(item.pointer)
        return {item.name for item in self._within(body) if item.opcode == "load" and item.pointer in stepped}

    def _choices(self, name: str) -> list[str]:
        """The values that this one may simply be. One that only flips between two counts as the same."""
        item = self._defined.get(name)
        if item is None:
            return []
        if item.opcode == "phi":
            return [value for value, _ in item.incoming()]
        if item.opcode == "select":
            return [typed_value(arm)[1] for arm in split_list(item.text)[1:3]]
        # `if (ready) ++next` becomes the addition of a truth value.
        steps_by_truth = item.opcode in _STEPS and any(map(self._is_widened_truth, item.operands))
        flips = item.opcode == "xor" or (item.opcode == "sub" and re.search(r"i\d+ \d+, %", item.text))
        return item.operands if item.opcode in _CASTS or steps_by_truth or flips else []

    def _is_widened_truth(self, name: str) -> bool:
        item = self._defined.get(name)
        return item is not None and item.opcode in _CASTS and re.match(r"(?:nneg )?i1 ", item.text) is not None

    def _uncast(self, name: str) -> str:
        while (item := self._defined.get(name)) and item.opcode in _CASTS and item.operands:
            name = item.operands[0]
        return name

    def _root(self, pointer: str) -> str:
        """The pointer that this one is an offset from."""
        while (item := self._defined.get(pointer)) and item.opcode == "getelementptr":
            pointer = typed_value(split_list(item.text)[1])[1]
        return pointer

    def _addresses(self, item: _Statement) -> list[str]:
        """The values that may decide which global memory a statement touches."""
        if item.opcode in ("load", "store"):
            root = self._defined.get(self._root(item.pointer))
            return [] if root and root.opcode == "alloca" else [item.pointer]
        if item.callee.startswith(SYMBOL_PREFIX):
            form = declared_form(self._target, item.callee.removeprefix(SYMBOL_PREFIX))
            operands = form.instruction.operands
            wanted = [one.name for one in operands if isinstance(one, Address) and one.space == GLOBAL_SPACE]
            return [value for value, role in zip(item.arguments, form.arguments, strict=True) if role in wanted]
        if item.is_source or item.callee.startswith("llvm.mem"):
            return [*item.arguments, *(f"contents of {self._root(value)}" for value in item.arguments)]
        return []

    def _conditions(self, labels: Iterable[str]) -> list[str]:
        """What these blocks branch on."""
        ends = (self._statements[label][-1] for label in labels if len(self._successors[label]) > 1)
        return [typed_value(split_list(end.text)[0])[1] for end in ends]

    def _deciding_conditions(self, header: str, body: set[str]) -> list[str]:
        """Those of the branches after which this turn may leave the loop on one side, and not on another."""

        def ways_on(label: str) -> list[str]:
            successors = self._successors[label] if label in body else []
            return [other for other in successors if self._statements[other][-1].opcode != "unreachable"]

        def exits_after(fork: str, label: str) -> frozenset[tuple[str, str]]:
            onward = set(reach([label], ways_on, stops=(header,))) - {header}
            steps = [(fork, label), *((block, other) for block in onward for other in ways_on(block))]
            return frozenset(step for step in steps if step[1] not in body)

        forks = [label for label in body if len(ways_on(label)) > 1]
        return self._conditions(fork for fork in forks if len({exits_after(fork, way) for way in ways_on(fork)}) > 1)

    def _sources(self, values: list[str], body: set[str], moving: set[str]) -> set[_Statement]:
        """The loads and calls in these blocks that the values come from, without being mixed with a moving one."""
        stored: dict[str, list[str]] = defaultdict(list)
        for item in self._within(body):
            if item.opcode == "store":
                stored[item.pointer].append(typed_value(split_list(item.text)[0])[1])

        def usable(name: str) -> _Statement | None:
            item = self._defined.get(name)
            return item if item and item.block in body and (name not in moving or item.is_logic) else None

        def behind(name: str) -> list[str]:
            item = usable(name)
            if item is None or (item.opcode == "call" and item.is_source):
                return []
            if item.opcode == "load":
                return stored.get(item.pointer, [])
            return [*item.operands, *self._choosers(item)] if item.opcode == "phi" else item.operands

        reached = filter(None, map(usable, reach(values, behind)))
        return {item for item in reached if item.is_source}

    def _choosers(self, phi: _Statement) -> list[str]:
        """The conditions that pick among a phi's values, as `break` does after `ready = false`."""
        labels = [label for _, label in phi.incoming() if label in self._successors]
        straight = [label for label in labels if len(self._successors[label]) == 1]
        return self._conditions([*labels, *(before for label in straight for before in self._predecessors[label])])
