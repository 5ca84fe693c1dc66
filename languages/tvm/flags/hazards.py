"""Finds the accesses that given flags and barriers leave unordered, for any trip counts and conditions.

It is a data-flow analysis. For each pipe, and each flag, it keeps the set of earlier accesses that may be unfinished
when that pipe goes on, or that flag is raised. A set is an integer, with some bits for each access: one pair for each
loop around it, which say that this is the outermost loop to have begun another iteration since, and one pair for none.
The second of a pair stands for the copy of a double buffer that is not in use.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from davsim.languages.tvm.ir.indices import Var
from davsim.languages.tvm.ir.overlap import may_overlap
from davsim.languages.tvm.ir.statements import (
    If,
    Instruction,
    Kernel,
    Loop,
    Path,
    Statement,
    loops_of,
    only_at_first,
    paths,
)
from davsim.languages.tvm.ir.values import Access

ALL = "ALL"


@dataclass(frozen=True)
class Flag:
    """Set after one statement, and awaited before another of the same body."""

    source: str
    target: str
    after: Statement
    before: Statement
    is_carried: bool
    """The wait is for the set of the body's previous run. The kernel sets it at its start, and awaits it at its end."""
    turn: Var | None
    """It has an id for each turn of this loop."""


@dataclass(frozen=True)
class Barrier:
    pipe: str
    before: Statement


Sync = Flag | Barrier


class Touch(NamedTuple):
    instruction: Instruction
    path: Path
    access: Access
    writes: bool


class Race(NamedTuple):
    earlier: Touch
    later: Touch
    carrier: Loop | None
    """They are in different iterations of this loop."""


_State = dict[str | tuple[Flag, int], int]


def common(first: Path, second: Path) -> Path:
    """The statements that enclose both."""
    return tuple(a for a, b in zip(first[:-1], second[:-1], strict=False) if a is b)


class Analysis:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.touches = [
            Touch(item, path, access, writes)
            for path in paths(kernel.body)
            if isinstance(item := path[-1], Instruction)
            for writes, accesses in ((False, item.reads), (True, item.writes))
            for access in accesses
        ]
        self.depth = max((len(loops_of(touch.path)) for touch in self.touches), default=0)
        self.width = 2 * (self.depth + 1)
        self.pipes = list(dict.fromkeys(touch.instruction.pipe for touch in self.touches))
        self._invariants = {var for var, _ in kernel.grid} | {
            item for item in kernel.parameters if isinstance(item, Var)
        }
        self.numbers: dict[Instruction, list[int]] = defaultdict(list)
        self.conflicts = [self._conflicts(touch) for touch in self.touches]
        self.of_pipe: dict[str, int] = defaultdict(int)
        self.in_loop: dict[Loop, int] = defaultdict(int)
        """The first bit of each access in it."""
        self.doubled: dict[Var | None, int] = defaultdict(int)
        """By their loop, the first of each pair of bits of the accesses to double buffers."""
        for number, touch in enumerate(self.touches):
            first = self.bit(number)
            self.numbers[touch.instruction].append(number)
            self.of_pipe[touch.instruction.pipe] |= first * ((1 << self.width) - 1)
            self.doubled[touch.access.buffer.turn] |= sum(self.bit(number, layer) for layer in range(self.depth + 1))
            for loop in loops_of(touch.path):
                self.in_loop[loop] |= first

    def bit(self, number: int, layer: int = 0) -> int:
        return 1 << number * self.width + 2 * layer

    def _conflicts(self, later: Touch) -> int:
        found = 0
        for number, earlier in enumerate(self.touches):
            if (earlier.writes or later.writes) and _share_bytes(earlier, later):
                loops = loops_of(common(earlier.path, later.path))
                is_one_copy = earlier.access.buffer is later.access.buffer
                for layer in range(len(loops_of(earlier.path)) + 1):
                    if not is_one_copy:
                        found |= 3 * self.bit(number, layer)
                    elif self._conflict(earlier, later, loops, layer if layer <= len(loops) else 0):
                        found |= self.bit(number, layer)
        return found

    def _conflict(self, earlier: Touch, later: Touch, loops: list[Loop], layer: int) -> bool:
        first, second = earlier.instruction, later.instruction
        carrier = loops[layer - 1] if layer else None
        if first.accumulates_in_order and second.accumulates_in_order:
            return False
        guards = (guard for item in later.path if isinstance(item, If) for guard in item.guards)
        if carrier and only_at_first(guards, carrier.var):
            return False
        if not self.kernel.auto_sync and not earlier.access.buffer.is_scratch:
            is_one_stage = first.stage is not None and first.stage == second.stage
            if not is_one_stage or (carrier and not carrier.is_generated):
                return False
        fixed = self._invariants | {loop.var for loop in (loops[: layer - 1] if layer else loops)}
        return may_overlap(earlier.access, later.access, fixed.__contains__, carrier.var if carrier else None)

    def races(self, syncs: Sequence[Sync]) -> list[Race]:
        unordered = sorted(_Run(self, syncs).unordered.items())
        return [race for number, bits in unordered for race in self._races(number, bits)]

    def _races(self, number: int, bits: int) -> Iterator[Race]:
        later = self.touches[number]
        while bits:
            position = bits.bit_length() - 1
            bits ^= 1 << position
            earlier, layer = self.touches[position // self.width], position % self.width // 2
            loops = loops_of(common(earlier.path, later.path))
            yield Race(earlier, later, loops[layer - 1] if 0 < layer <= len(loops) else None)


def _share_bytes(earlier: Touch, later: Touch) -> bool:
    """As far as the buffers tell. The scalar unit keeps its own accesses in order."""
    first, second = earlier.access.buffer, later.access.buffer
    if first.memory != second.memory or earlier.instruction.pipe == later.instruction.pipe == "S":
        return False
    ends = first.address + first.size_bytes, second.address + second.size_bytes
    return first is second or (first.memory != "GM" and max(first.address, second.address) < min(ends))


class _Run:
    def __init__(self, analysis: Analysis, syncs: Sequence[Sync]) -> None:
        self._analysis = analysis
        self._flags = [sync for sync in syncs if isinstance(sync, Flag)]
        self._before, self._after = by_statement(syncs)
        self.unordered: dict[int, int] = defaultdict(int)
        state: _State = dict.fromkeys(analysis.pipes, 0)
        state.update({(flag, slot): 0 for flag in self._flags for slot in range(2 if flag.turn else 1)})
        self._body(analysis.kernel.body, state, 0)

    def _body(self, body: list[Statement], entry: _State, depth: int) -> _State:
        state = dict(entry)
        for statement in body:
            for sync in self._before.get(statement, ()):
                self._hold(sync, state)
            if isinstance(statement, Instruction):
                self._execute(statement, state)
            elif isinstance(statement, If):
                state = _joined(state, self._body(statement.body, state, depth))
            elif isinstance(statement, Loop):
                state = self._loop(statement, state, depth + 1)
            for flag in self._after.get(statement, ()):
                state[flag, 0] = state[flag.source] & ~self._analysis.of_pipe[flag.source]
        return state

    def _execute(self, instruction: Instruction, state: _State) -> None:
        started = 0
        for number in self._analysis.numbers.get(instruction, ()):
            if bits := state[instruction.pipe] & self._analysis.conflicts[number]:
                self.unordered[number] |= bits
            started |= self._analysis.bit(number)
        for holder in state:
            state[holder] |= started

    def _hold(self, sync: Sync, state: _State) -> None:
        pipes = self._analysis.pipes
        if isinstance(sync, Flag):
            held = pipes if sync.target == "S" else [sync.target]  # The scalar unit issues all the others' work.
            for pipe in held:
                state[pipe] &= state[sync, 0]
        elif sync.pipe == ALL:
            state.update(dict.fromkeys(state, 0))
        else:
            state[sync.pipe] &= ~self._analysis.of_pipe[sync.pipe]

    def _loop(self, loop: Loop, entry: _State, depth: int) -> _State:
        state, trips = entry, 0
        while True:
            end = self._turned(loop.var, self._body(loop.body, state, depth))
            again = _joined(state, {holder: self._aged(loop, depth, bits) for holder, bits in end.items()})
            trips += 1
            if again == state or trips >= loop.extent.high:
                return end if loop.is_generated or loop.extent.low > 0 else _joined(entry, end)
            state = again

    def _aged(self, loop: Loop, depth: int, bits: int) -> int:
        pairs = 3 * self._analysis.in_loop[loop]
        for layer in (0, *range(depth + 1, self._analysis.depth + 1)):
            moved = bits >> 2 * layer & pairs
            bits = bits & ~(pairs << 2 * layer) | moved << 2 * depth
        return bits

    def _turned(self, var: Var, state: _State) -> _State:
        if var not in self._analysis.kernel.turns:
            return state
        firsts = self._analysis.doubled[var]
        for flag in (flag for flag in self._flags if flag.turn is var):
            state[flag, 0], state[flag, 1] = state[flag, 1], state[flag, 0]
        return {
            holder: bits & ~(3 * firsts) | (bits & firsts) << 1 | bits >> 1 & firsts for holder, bits in state.items()
        }


def by_statement(syncs: Iterable[Sync]) -> tuple[dict[Statement, list[Sync]], dict[Statement, list[Flag]]]:
    """The waits and then the barriers that come before each statement, and the sets that come after it."""
    before: dict[Statement, list[Sync]] = defaultdict(list)
    after: dict[Statement, list[Flag]] = defaultdict(list)
    for sync in sorted(syncs, key=lambda sync: isinstance(sync, Barrier)):
        before[sync.before].append(sync)
        if isinstance(sync, Flag):
            after[sync.after].append(sync)
    return before, after


def _joined(first: _State, second: _State) -> _State:
    return {holder: bits | second[holder] for holder, bits in first.items()}
