"""Which signal releases which wait, and an order of execution that respects that, from the rows alone."""

import heapq
from collections import defaultdict, deque

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.profiler_names import sub_core
from davsim.isa.model.machine import Machine
from davsim.isa.model.records import ISSUE_PIPE, NO_EVENT, Kind, Scope
from davsim.traces.timeline import zip_columns


def pair_flags(machine: Machine, rows: Array, start: Array, end: Array) -> None:
    """Fills in `event`. Signals and waits pair first in, first out.

    Where waits outnumber signals, those that ended before the next signal started go without.
    """
    waits: dict[tuple[int, int, bool], list[int]] = defaultdict(list)
    signals: dict[tuple[int, int], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    flags = np.flatnonzero(np.isin(rows["kind"], (Kind.SIGNAL, Kind.WAIT)))
    for row, kind, core, channel, scope in zip_columns(
        flags, *(rows[n][flags] for n in ("kind", "core", "channel", "scope"))
    ):
        if kind == Kind.WAIT:
            waits[core, channel, scope == Scope.CORE].append(row)
        else:
            signals[channel, scope][core].append(row)

    rows["event"] = NO_EVENT
    cores = np.unique(rows["core"]).tolist()
    rounds: dict[tuple[int, int, bool], list[int]] = defaultdict(list)
    for (channel, scope), by_core in signals.items():
        for senders, receivers in sorted({_parties(machine, cores, core, scope) for core in by_core}):
            for members in zip(*(by_core.get(sender, []) for sender in senders), strict=False):
                rows["event"][list(members)] = members[-1]
                for receiver in receivers:
                    rounds[receiver, channel, scope == Scope.CORE].append(members[-1])
    for flag, waiting in waits.items():
        events = deque(rounds[flag])
        spare = np.count_nonzero(end[waiting] >= 0) - len(events)
        for wait in waiting:
            if events and spare > 0 and 0 <= end[wait] < start[events[0]]:
                spare -= 1
            elif events:
                rows["event"][wait] = events.popleft()


def _parties(machine: Machine, cores: list[int], core: int, scope: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The cores that must signal with this one, and those that they release."""
    if scope == Scope.CORE:
        return (core,), (core,)
    own = machine.cores[core]
    near = [c for c in cores if scope == Scope.PEERS or sub_core(machine.cores[c]).number == sub_core(own).number]
    alike = tuple(c for c in near if machine.cores[c].kind == own.kind)
    return alike, tuple(c for c in near if c not in alike) if scope == Scope.PARTNERS else alike


def execution_order(rows: Array, trusted: Array) -> Array:
    """Without the rows that are not `trusted`, the waits that have no event, and whatever comes after those."""
    followers: list[list[int]] = [[] for _ in range(len(rows))]
    awaited = [0] * len(rows)
    members = defaultdict(list)
    for row in np.flatnonzero(rows["kind"] == Kind.SIGNAL).tolist():
        members[int(rows["event"][row])].append(row)
    latest: dict[int, dict[int, int]] = defaultdict(dict)
    for row, (core, pipe, kind, event) in enumerate(zip_columns(*(rows[n] for n in ("core", "pipe", "kind", "event")))):
        before = [last for other, last in latest[core].items() if kind == Kind.FENCE or other in (pipe, ISSUE_PIPE)]
        if kind == Kind.WAIT:
            before += [row] if event == NO_EVENT else members[event]
        for earlier in before:
            followers[earlier].append(row)
        awaited[row], latest[core][pipe] = len(before), row

    for row in np.flatnonzero(~trusted).tolist():
        awaited[row] += 1
    ready, order = [row for row, count in enumerate(awaited) if not count], []
    while ready:
        order.append(heapq.heappop(ready))
        for row in followers[order[-1]]:
            awaited[row] -= 1
            if not awaited[row]:
                heapq.heappush(ready, row)
    return np.array(order, np.int32)
