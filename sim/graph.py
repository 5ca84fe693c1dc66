"""Which pieces of a device's work are certain to finish before which.

Work is laid out in chains, on each of which one piece follows the last, as on a stream. A piece knows how far along
every chain its predecessors reach, so asking about any two costs one look-up. No piece holds on to an earlier one.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class LaunchMark(NamedTuple):
    """Where a launch is in the graph."""

    launch: int
    """How many launches were added before it."""
    chain: int
    number: int


@dataclass(frozen=True, eq=False)
class Work:
    """A launch, or anything else that takes its turn among them, such as a copy or a wait of the host's."""

    number: int
    after: tuple[int, ...]
    """The numbers of the work that it directly waits for."""
    chain: int
    reach: dict[int, int]
    """For each chain, the number of the last work on it that is this one or comes before it."""
    launches_before: tuple[int, ...]
    """The launches that it follows with no other launch between, counted as in `LaunchMark`."""
    last_launches: frozenset[LaunchMark]
    """Itself if it is a launch, and otherwise those of `launches_before`."""

    def reaches(self, other: "Work | LaunchMark") -> bool:
        """Whether it is the other, or follows it."""
        return self.reach.get(other.chain, -1) >= other.number

    def follows(self, other: "Work") -> bool:
        """Directly or not."""
        return other is not self and self.reaches(other)


class Graph:
    def __init__(self) -> None:
        self._count = self._launch_count = 0
        self._chain_ends: list[int] = []

    def add(self, after: Iterable[Work] = (), *, is_launch: bool = False) -> Work:
        """Work can wait only for what was added before it, so there is never a cycle."""
        earlier, number = list(after), self._count
        self._count += 1
        reach: dict[int, int] = {}
        for work in earlier:
            for chain, last in work.reach.items():
                reach[chain] = max(last, reach.get(chain, -1))
        # It extends the chain of the first work given, if it can, so that a stream keeps to one chain.
        chains = [*(work.chain for work in earlier), *reach]
        chain = next((chain for chain in chains if self._chain_ends[chain] == reach[chain]), len(self._chain_ends))
        if chain == len(self._chain_ends):
            self._chain_ends.append(number)
        self._chain_ends[chain] = reach[chain] = number
        last_launches = _last_launches(earlier)
        launches_before = tuple(sorted(mark.launch for mark in last_launches))
        if is_launch:
            last_launches = frozenset([LaunchMark(self._launch_count, chain, number)])
            self._launch_count += 1
        direct = tuple(sorted({work.number for work in earlier}))
        return Work(number, direct, chain, reach, launches_before, last_launches)

    def join(self, first: Work, second: Work) -> Work:
        """Work that reaches both and nothing else. It is one of the two, if that will do."""
        if first.reaches(second):
            return first
        return second if second.reaches(first) else self.add([first, second])


def _last_launches(earlier: list[Work]) -> frozenset[LaunchMark]:
    """If a piece reaches a launch that is not among its last, then a later launch stands between them."""
    marks = {mark for work in earlier for mark in work.last_launches}
    return frozenset(
        mark for mark in marks if all(mark in work.last_launches or not work.reaches(mark) for work in earlier)
    )
