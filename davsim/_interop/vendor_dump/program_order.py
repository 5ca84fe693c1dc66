"""A core's logged instructions, put back into the order of its program.

The scalar unit starts its instructions in program order, and only they jump. So the program is walked from each scalar
instruction to the next, and each address on the way gives its next execution. When the other pipes started their
instructions does not matter: a barrier, for one, is logged as starting at issue, ahead of the work queued before it.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from itertools import pairwise

from davsim._interop.vendor_dump.logs import Executed, Logged, Slot
from davsim.isa.davinci.common.hardware import S
from davsim.isa.davinci.dump_decoding import INSTRUCTION_BYTES

_JUMP = re.compile(r"JUMP|CALL|RET|BRANCH")
_TO_START_OF_RUN = ("LOOP", "ENDLOOP", "END")
"""Wherever these go, it is to the start of the kernel or just after a scalar instruction."""
_TARGET = re.compile(r"Target PC: *(0x[0-9a-fA-F]+)")


def in_program_order(executed: list[Executed]) -> list[Executed]:
    """`executed` is in the order of the starts."""
    scalar = [item for item in executed if item.logged.pipe == S]
    scalar.sort(key=lambda item: (item.start, item.position is None, item.logged.pc))
    walk = _Walk([item for item in executed if item.logged.pipe != S], sorted({item.logged.pc for item in scalar}))
    previous = None
    for item in scalar:
        walk.between(previous, item.logged)
        walk.ordered.append(item)
        previous = item.logged
    return walk.ordered + walk.rest()


def first_misplaced(ordered: list[Executed]) -> int | None:
    """The first instruction that started after a later one of its pipe and name, which no core does."""
    misplaced, earliest_later = None, dict[tuple[int, str], int]()
    for index, item in reversed(list(enumerate(ordered))):
        if item.position is None:
            continue
        key = item.logged.pipe, item.logged.name
        if item.start > earliest_later.get(key, item.start):
            misplaced = index
        else:
            earliest_later[key] = item.start
    return misplaced


def first_hole(ordered: list[Executed]) -> int:
    """How many instructions come before the first place where the log may lack one."""
    queued = {item.logged.pc for item in ordered if item.logged.pipe != S}
    for index, (last, this) in enumerate(pairwise(item.logged for item in ordered), 1):
        if (target := _target(last)) is not None:
            follows = this.pc == target
        elif this.pc == last.pc and this.pipe != last.pipe:
            follows = True
        elif this.pc <= last.pc and (_JUMP.search(last.name) or last.name in _TO_START_OF_RUN):
            follows = this.pc - INSTRUCTION_BYTES not in queued
        else:
            follows = this.pc == last.pc + INSTRUCTION_BYTES
        if not follows:
            return index
    return len(ordered)


def _target(jump: Logged) -> int | None:
    """The log of ends gives the address that came next, whether or not the jump was taken."""
    match = _TARGET.search(jump.detail)
    return int(match[1], 16) if match else None


def _queue(logged: Logged) -> tuple[int, bool]:
    """Instructions that share this start in program order."""
    return logged.pipe, logged.name.startswith("BAR")


class _Walk:
    """Run `n` is the slots of the other pipes that lie between scalar addresses `n - 1` and `n`."""

    def __init__(self, queued: list[Executed], scalar_addresses: list[int]) -> None:
        self.ordered: list[Executed] = []
        self._scalar_addresses = scalar_addresses
        self._waiting: dict[Slot, deque[tuple[int, Executed]]] = defaultdict(deque)
        """The executions still to place, each with its rank in its queue."""
        self._taken = Counter[tuple[int, bool]]()
        ranks = Counter[tuple[int, bool]]()
        for item in queued:
            self._waiting[item.logged.slot].append((ranks[_queue(item.logged)], item))
            ranks[_queue(item.logged)] += 1
        self._runs: list[list[Slot]] = [[] for _ in range(len(scalar_addresses) + 1)]
        for pc, pipe in sorted(self._waiting):
            self._runs[self._run_before(pc)].append((pc, pipe))

    def between(self, previous: Logged | None, following: Logged) -> None:
        number = self._run_before(following.pc)
        run = self._runs[number]
        if previous is None or previous.name in _TO_START_OF_RUN:
            self._take(run)
        elif _JUMP.search(previous.name):
            target = _target(previous)
            if target is not None and self._run_before(target) == number:
                self._take([(pc, pipe) for pc, pipe in run if pc >= target])
            else:
                self._take(next(run[entry:] for entry in range(len(run) + 1) if self._are_next(run[entry:])))
        else:
            own = self._run_before(previous.pc) + 1
            self._take(self._runs[own] if own == number else self._runs[own] + run)

    def rest(self) -> list[Executed]:
        """What comes after the last scalar instruction, one pass over the addresses at a time."""
        left = [(turn, slot, item) for slot, own in self._waiting.items() for turn, (_, item) in enumerate(own)]
        return [item for _, _, item in sorted(left, key=lambda entry: entry[:2])]

    def _run_before(self, pc: int) -> int:
        return bisect_left(self._scalar_addresses, pc)

    def _take(self, slots: list[Slot]) -> None:
        for slot in slots:
            if self._waiting[slot]:
                _, item = self._waiting[slot].popleft()
                self._taken[_queue(item.logged)] += 1
                self.ordered.append(item)

    def _are_next(self, slots: list[Slot]) -> bool:
        """Whether the pipes started these slots next. It tells where a jump without a logged target went."""
        taken = self._taken.copy()
        for slot in slots:
            if self._waiting[slot]:
                rank, item = self._waiting[slot][0]
                if rank != taken[_queue(item.logged)]:
                    return False
                taken[_queue(item.logged)] += 1
        return True
