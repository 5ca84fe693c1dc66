"""The definition of timing: a SimPy process for each pipe of each core. `replay` computes the same times faster."""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np
import simpy

from davsim.isa.model.records import ISSUE_PIPE, EdgeKind, Kind
from davsim.sim.timing.schedule import NEVER, SHARE, TICKS, Schedule

Story = Generator[simpy.Event, None, None]
_WORK, _SIGNAL, _WAIT, _BARRIER, _FENCE = map(int, (Kind.WORK, Kind.SIGNAL, Kind.WAIT, Kind.BARRIER, Kind.FENCE))


class _Row(NamedTuple):
    number: int
    kind: int
    pipe: int
    block: int
    event: int
    issue: int
    busy: int
    latency: int
    shares: list[int]


class _Bell:
    """Wakes whoever waits on it, to look again at what they wait for."""

    def __init__(self, env: simpy.Environment) -> None:
        self._env = env
        self._event: simpy.Event | None = None

    def wait(self) -> simpy.Event:
        if self._event is None:
            self._event = self._env.event()
        return self._event

    def ring(self) -> None:
        if self._event is not None:
            self._event.succeed()
            self._event = None


class _Pipe:
    def __init__(self, env: simpy.Environment) -> None:
        self.queue: deque[_Row] = deque()
        """Issued and not started."""
        self.unfinished = 0
        """Issued and still queued or holding the pipe."""
        self.done = 0
        """When all the work that has left the pipe is done."""
        self.filled = _Bell(env)
        self.started = _Bell(env)
        self.emptied = _Bell(env)


class _SharedPath:
    """Gives each transfer in flight an equal part of its time."""

    def __init__(self, env: simpy.Environment) -> None:
        self._env = env
        self._served = 0
        """What a transfer would have received, had it been in flight from the start."""
        self._updated = 0
        self._transfers: list[tuple[int, int, simpy.Event]] = []
        self._alarm: simpy.Event | None = None

    def carry(self, row: int, shares: int) -> simpy.Event:
        self._catch_up()
        carried = self._env.event()
        heapq.heappush(self._transfers, (self._served + shares, row, carried))
        self._set_alarm()
        return carried

    def _catch_up(self) -> None:
        now = int(self._env.now)
        if self._transfers:
            self._served += (now - self._updated) * SHARE // len(self._transfers)
        self._updated = now

    def _set_alarm(self) -> None:
        left = max(self._transfers[0][0] - self._served, 0)
        self._alarm = self._env.timeout(-(-left * len(self._transfers) // SHARE))
        self._alarm.callbacks.append(self._release)

    def _release(self, alarm: simpy.Event) -> None:
        if alarm is self._alarm:
            self._catch_up()
            while self._transfers and self._transfers[0][0] <= self._served:
                heapq.heappop(self._transfers)[2].succeed()
            if self._transfers:
                self._set_alarm()


class _Chip:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.env = env = simpy.Environment()
        self.issue, self.start, self.end = ([NEVER] * len(schedule.rows) for _ in range(3))
        self.paths = [_SharedPath(env) for _ in schedule.shares_per_byte]
        self.sources: dict[int, list[tuple[int, int]]] = {}
        for source, target, kind in schedule.edges.tolist():
            self.sources.setdefault(target, []).append((source, kind))
        self.moved = {source: _Bell(env) for source in schedule.edges["source"].tolist()}
        self.signals_due: Counter[int] = Counter()
        self.raised: defaultdict[int, int] = defaultdict(int)
        self.complete: defaultdict[int, _Bell] = defaultdict(lambda: _Bell(env))

    def run(self) -> None:
        programs = defaultdict(list)
        for index, row in _live_rows(self.schedule):
            programs[index].append(row)
            if row.kind == _SIGNAL and row.event >= 0:
                self.signals_due[row.event] += 1
        for program in programs.values():
            core = {pipe: _Pipe(self.env) for pipe in sorted({row.pipe for row in program})}
            self.env.process(self.issue_pipe(core, program))
            for number, pipe in core.items():
                if number != ISSUE_PIPE:
                    self.env.process(self.work_pipe(pipe))
        self.env.run()

    def issue_pipe(self, core: dict[int, _Pipe], program: list[_Row]) -> Story:
        env, schedule, block = self.env, self.schedule, None
        yield env.timeout(schedule.launch_ticks + max(program[0].block, 0) * schedule.dispatch_ticks)
        for row in program:
            if row.block != block:
                block = row.block
                yield from self.drain(core)
                yield env.timeout(schedule.block_ticks)
            if row.issue:
                yield env.timeout(row.issue)
            pipe = core[row.pipe]
            while len(pipe.queue) >= schedule.queue_depths[row.pipe]:
                yield pipe.started.wait()
            self.issue[row.number] = int(env.now)
            pipe.queue.append(row)
            pipe.unfinished += 1
            if row.pipe == ISSUE_PIPE:
                yield from self.run_next(pipe, core)
            else:
                pipe.filled.ring()

    def work_pipe(self, pipe: _Pipe) -> Story:
        while True:
            while not pipe.queue:
                yield pipe.filled.wait()
            yield from self.run_next(pipe, {})

    def run_next(self, pipe: _Pipe, fenced: dict[int, _Pipe]) -> Story:
        """Takes a row, waits for what it needs, occupies the pipe, and says when it is done."""
        env, row = self.env, pipe.queue[0]
        sources = self.sources.get(row.number, ())
        for source, kind in sources:
            # Work behind a gate follows its source granule by granule, so the two overlap.
            yield from self.after(self.start if kind == EdgeKind.GATE else self.end, source)
        self.note(self.start, row, env.now)
        pipe.queue.popleft()
        pipe.started.ring()

        ready = 0
        if row.kind == _WAIT:
            while self.signals_due[row.event]:
                yield self.complete[row.event].wait()
            ready = self.raised[row.event]
        elif row.kind in (_BARRIER, _FENCE):
            if row.kind == _FENCE:
                yield from self.drain({number: other for number, other in fenced.items() if other is not pipe})
            ready = pipe.done
        free = max(env.now, ready) + row.busy
        if row.kind == _WORK and any(row.shares):
            carrying = [path.carry(row.number, n) for path, n in zip(self.paths, row.shares, strict=True) if n]
            yield from carrying
        if free > env.now:
            yield env.timeout(free - env.now)
        for source, _ in sources:
            yield from self.after(self.end, source)

        if row.kind == _SIGNAL:
            self.note(self.end, row, max(env.now, pipe.done) + row.latency)
            self.signal(row)
        else:
            self.note(self.end, row, env.now + row.latency)
            pipe.done = max(pipe.done, self.end[row.number])
        pipe.unfinished -= 1
        if not pipe.unfinished:
            pipe.emptied.ring()

    def signal(self, row: _Row) -> None:
        if row.event >= 0:
            self.raised[row.event] = max(self.raised[row.event], self.end[row.number])
            self.signals_due[row.event] -= 1
            if row.event in self.complete:
                self.complete[row.event].ring()

    def drain(self, pipes: dict[int, _Pipe]) -> Story:
        for pipe in pipes.values():
            while pipe.unfinished:
                yield pipe.emptied.wait()
            yield from self.until(pipe.done)

    def note(self, times: list[int], row: _Row, time: float) -> None:
        times[row.number] = int(time)
        if row.number in self.moved:
            self.moved[row.number].ring()

    def after(self, times: list[int], source: int) -> Story:
        while times[source] == NEVER:
            yield self.moved[source].wait()
        yield from self.until(times[source])

    def until(self, time: int) -> Story:
        if time > self.env.now:
            yield self.env.timeout(time - self.env.now)


def _live_rows(schedule: Schedule) -> Iterator[tuple[int, _Row]]:
    numbers = np.flatnonzero(schedule.live)
    rows, costs = schedule.rows[numbers], schedule.costs[numbers]
    events = rows["event"].astype(np.int64) - schedule.first_row
    events[(events < 0) | (events >= len(schedule.rows))] = -1
    ticks = ((costs[name].astype(np.float64) * TICKS).astype(np.int64) for name in ("issue", "busy", "latency"))
    traffic = costs["traffic"][:, : len(schedule.shares_per_byte)].astype(np.float64)
    shares = (traffic * schedule.shares_per_byte).astype(np.int64)
    columns = (numbers, rows["kind"], rows["pipe"], rows["block"], events, *ticks, shares)
    return zip(rows["core"].tolist(), map(_Row, *(column.tolist() for column in columns)), strict=True)


def simulate(schedule: Schedule) -> None:
    chip = _Chip(schedule)
    chip.run()
    schedule.issue[:], schedule.start[:], schedule.end[:] = chip.issue, chip.start, chip.end
