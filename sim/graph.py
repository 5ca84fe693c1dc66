"""Which pieces of a device's work are certain to finish before which.

Work is laid out in chains, on each of which one piece follows the last, as on a stream. A piece knows how far along
every chain its predecessors reach, so asking about any two costs one look-up.
"""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Work:
    """A launch, or anything else that takes its turn among them, such as a copy or a wait of the host's."""

    number: int
    after: tuple[int, ...]
    """The numbers of the work that it directly waits for."""
    chain: int
    reach: dict[int, int]
    """For each chain, the number of the last work on it that is this one or comes before it."""

    def follows(self, other: "Work") -> bool:
        """Directly or not."""
        return other is not self and self.reach.get(other.chain, -1) >= other.number


class Graph:
    def __init__(self) -> None:
        self._count = 0
        self._chain_ends: list[int] = []

    def add(self, after: Iterable[Work] = ()) -> Work:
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
        return Work(number, tuple(sorted({work.number for work in earlier})), chain, reach)
