"""Explains a launch that cannot finish: who waits for what, and why it never comes."""

from collections.abc import Iterator

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import GATE_FULL, Kind, Scope
from davsim.sim.engine.engine import Engine
from davsim.sim.engine.state import PIPE_QUEUES
from davsim.traces.disassembly import disassemble
from davsim.traces.findings import Finding, Location, occurrence_note
from davsim.traces.recording import Recording


def stuck_rows(engine: Engine) -> list[int]:
    """The row at the head of each pipe that is held."""
    heads = engine.queues["head"][:, PIPE_QUEUES:]
    return sorted(engine.peek("nodes")["value"][heads[heads != 0]].tolist())


def findings(recording: Recording, stuck: list[int], spinning: list[tuple[int, int, bool]]) -> Iterator[Finding]:
    """`spinning` has the core and place of each loop that repeats itself, and whether it reads global memory."""
    endless = [(core, place) for core, place, polls in spinning if not polls]
    for place in dict.fromkeys(place for _, place in endless):
        cores = [core for core, at in endless if at == place]
        seen = occurrence_note(len(cores), len(cores), recording.machine.cores[cores[0]])
        yield Finding(
            "limit", "error", "this loop never ends", recording.locate_site(place), count=len(cores), notes=(seen,)
        )
    pollers = [(core, place) for core, place, polls in spinning if polls]
    if (stuck or pollers) and not endless:
        yield _Deadlock(recording, stuck).finding(pollers)


class _Deadlock:
    def __init__(self, recording: Recording, stuck: list[int]) -> None:
        self.recording, self.rows, self.stuck = recording, recording.rows, stuck
        self.ran = np.zeros(len(self.rows), bool)
        self.ran[recording.order] = True
        self.head_of = {(self.rows["core"][row], self.rows["pipe"][row]): row for row in stuck}

    def finding(self, pollers: list[tuple[int, int]]) -> Finding:
        recording, rows = self.recording, self.rows
        # A barrier over the whole core is only ever held up by the others.
        waiters = list(
            {rows["site"][row]: row for row in reversed(self.stuck) if rows["kind"][row] != Kind.FENCE}.values()
        )
        waiters.sort()
        locations: list[Location] = []
        for row in waiters:
            locations += recording.locate(row, f"{self.who(row)} waits")
        for place, core in {place: core for core, place in reversed(pollers)}.items():
            locations += recording.locate_site(place, f"{recording.machine.cores[core]} polls")
        cycle = self.cycle(waiters[0]) if waiters else []
        if cycle:
            message = "pipes wait for each other: " + " waits for ".join(map(self.pipe, [*cycle, cycle[0]]))
        elif waiters:
            message = f"{self.pipe(waiters[0])} waits for a signal that never comes"
        else:
            message = "a loop polls global memory that nothing will change"
        cores = sorted({*rows["core"][self.stuck].tolist(), *(core for core, _ in pollers)})
        seen = f"{len(cores)} cores are stuck" if len(cores) > 1 else f"on {recording.machine.cores[cores[0]]}"
        notes = (*(line for row in waiters for line in self.history(row)), seen)
        return Finding("deadlock", "error", message, tuple(dict.fromkeys(locations)), notes=notes, _rows=tuple(waiters))

    def pipe(self, row: int) -> str:
        return self.recording.machine.pipes[int(self.rows["pipe"][row])]

    def who(self, row: int) -> str:
        return f"{self.pipe(row)} of {self.recording.machine.cores[self.rows['core'][row]]}"

    def line(self, row: int) -> str:
        location = self.recording.locate(row)[0]
        return f"{location.file.rpartition('/')[2]}:{location.line}"

    def on_same_flag(self, row: int, kind: Kind) -> Array:
        rows, wait = self.rows, self.rows[row]
        same = (rows["kind"] == kind) & (rows["channel"] == wait["channel"])
        same &= (rows["scope"] == Scope.CORE) == (wait["scope"] == Scope.CORE)
        anywhere = kind == Kind.SIGNAL and wait["scope"] != Scope.CORE
        return np.flatnonzero(same if anywhere else same & (rows["core"] == wait["core"]))

    def next_signal(self, row: int) -> int:
        """The signal that would release a wait if it were not stuck itself, or -1."""
        signals = self.on_same_flag(row, Kind.SIGNAL) if self.rows["kind"][row] == Kind.WAIT else np.empty(0, int)
        return int(next(iter(signals[~self.ran[signals]]), -1))

    def cycle(self, row: int) -> list[int]:
        path: list[int] = []
        while row not in path:
            path.append(row)
            if (signal := self.next_signal(row)) < 0:
                return []
            row = self.head_of[self.rows["core"][signal], self.rows["pipe"][signal]]
        return path[path.index(row) :]

    def history(self, row: int) -> Iterator[str]:
        recording = self.recording
        if self.rows["kind"][row] != Kind.WAIT:
            state = "raised" if np.any(recording.footprint(row)["mode"] & GATE_FULL) else "lowered"
            yield f"{self.line(row)}: waits for unit flags to be {state}, and nothing that can still run does that"
            return
        signals, waits = (self.on_same_flag(row, kind) for kind in (Kind.SIGNAL, Kind.WAIT))
        signals, waits = signals[self.ran[signals]], waits[self.ran[waits]]
        last = f", last at {self.line(signals[-1])}" if len(signals) else ""
        yield f"{self.line(row)}: {disassemble(recording.machine, recording, row)}"
        yield f"  signalled {len(signals)} times{last}; {len(waits)} earlier waits were released"
        if (signal := self.next_signal(row)) >= 0:
            holder = self.head_of[self.rows["core"][signal], self.rows["pipe"][signal]]
            yield f"  the next signal, at {self.line(signal)}, is queued behind the wait at {self.line(holder)}"
        elif self.rows["scope"][row] != Scope.CORE:
            yield from self.missing_peers(signals)

    def missing_peers(self, signals: Array) -> Iterator[str]:
        open_signals = self.rows[signals][self.rows["event"][signals] < 0]
        if len(open_signals):
            yield f"  the signals of {len(set(open_signals['core']))} cores still wait for the rest of their round"
        blocks = self.recording.launches[-1].block_dim
        if np.any(open_signals["scope"] == Scope.PEERS) and len(set(self.rows["block"].tolist())) < blocks:
            yield f"  not all {blocks} blocks can run at once, and a signal among all cores needs them to"
