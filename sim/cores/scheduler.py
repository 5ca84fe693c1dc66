"""Takes turns among the cores of a launch, in an order that depends on nothing but the kernel and its data.

A core runs until it finishes, waits for another core, keeps reading the same global memory, or has run for a while. One
that comes back to a state it was in before, with global memory unchanged, can only repeat itself, and is parked until
something is written. The launch is stuck when every core left is waiting or parked.

A loop that polls is ordered after the stores that it has seen, so it must not see more than it waits for. In a kernel
that has such a loop, two kinds of small store therefore stay queued until no other core can run. The first from each
place is held, and the pollers look after each one; so a loop that waits for too few leaves early. The first after a
wait is delayed, with all like it; so no core signals a barrier's next round before the others have left this one.
"""

import hashlib
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, field

from davsim.base.progress import announce
from davsim.frontend.native import Control, Task
from davsim.isa.model.calls import Status
from davsim.sim.engine.engine import Engine

_WITHIN_A_TURN = (Status.NEEDS_CODE, Status.REQUEST, Status.TRAPPED, Status.PAUSED)
_SLICE_ROWS = 250_000
_SLICE_BRANCHES = 4_000_000
_LEAST_PATIENCE = 2
_ROUNDS_AT_LEAST_PATIENCE = 64
"""After this many fruitless turns a core is taken to be rereading for its own reasons, and yields ever less often."""


@dataclass(eq=False)
class Runner:
    """One core's part of one block."""

    core: int
    slot: int
    block: int
    part: int
    """Its place in the block's layout."""
    task: Task | None = None
    status: Status = Status.PROCEED
    place: int = 0
    """Where it last yielded."""
    writes_seen: int = -1
    idle_rounds: int = 0
    states: dict[bytes, set[bytes]] = field(default_factory=dict)
    """Since the last write to global memory: digests of the scalar program, each with those of local memory."""
    parked: bool = False


@dataclass
class Hooks:
    start: Callable[[Runner], Task]
    finish: Callable[[Runner, Task], None]
    serve: Callable[[Runner, Task, Status], bool]
    """Handles NEEDS_CODE, REQUEST and TRAPPED. Returns whether the launch goes on."""


class Scheduler:
    def __init__(
        self, engine: Engine, control: Control, slots: list[tuple[int, ...]], blocks: int, hooks: Hooks
    ) -> None:
        """Each slot is the cores that run a block together."""
        self._engine, self._control, self._slots, self._blocks, self._hooks = engine, control, slots, blocks, hooks
        self._ready: deque[Runner] = deque()
        self._held: deque[Runner] = deque()
        self._delayed: list[Runner] = []
        self._unfinished = [0] * len(slots)
        self.waiting: list[Runner] = []
        """Blocked, polling, or at its end with instructions that can never run."""
        self.current: Runner | None = None
        self.branches = 0
        for slot, cores in enumerate(slots):
            engine.cores["slot"][list(cores)] = slot
            self._start_block(slot, slot)
        engine.set(oversubscribed=blocks > len(slots))

    def run(self, branch_limit: int) -> Generator[Runner, None, str]:
        """Yields a core whenever it pauses, and returns `finished`, `stopped`, `stuck` or `limit`."""
        try:
            while self._ready or self._wake() or self._release():
                self.current = self._ready.popleft()
                if not (yield from self._take_turn(self.current, branch_limit)):
                    return "stopped"
                if self.branches > branch_limit:
                    return "limit"
            return "stopped" if self._engine.state["stopped"] else "stuck" if self.waiting else "finished"
        finally:
            for runner in {self.current, *self._ready, *self._held, *self._delayed, *self.waiting}:
                self._close(runner)

    def _start_block(self, slot: int, block: int) -> None:
        self._unfinished[slot] = len(self._slots[slot])
        self._ready.extend(Runner(core, slot, block, part) for part, core in enumerate(self._slots[slot]))

    def _close(self, runner: Runner | None) -> None:
        if runner and runner.task:
            self._hooks.finish(runner, runner.task)
            runner.task = None

    def _take_turn(self, runner: Runner, branch_limit: int) -> Generator[Runner, None, bool]:
        """Returns whether the launch goes on."""
        engine, control = self._engine, self._control
        if runner.task is None:
            engine.begin_block(runner.core, runner.block)
            runner.task = self._hooks.start(runner)
        core = engine.cores[runner.core]
        patience = _LEAST_PATIENCE << min(max(runner.idle_rounds - _ROUNDS_AT_LEAST_PATIENCE, 0), 16)
        core["rereads"], core["patience"] = 0, patience
        engine.set(core=runner.core, slice_end=engine.state["rows"]["count"] + _SLICE_ROWS)
        control.branches_left = allowance = min(_SLICE_BRANCHES, branch_limit + 1 - self.branches)
        while (status := runner.task.resume()) in _WITHIN_A_TURN:
            if status is Status.PAUSED:
                yield runner
            elif not self._hooks.serve(runner, runner.task, status):
                return False
        self.branches += allowance - control.branches_left
        runner.status, runner.place = status, control.place
        if status is Status.FINISHED and not core["pending"]:
            self._finish(runner)
        elif status in (Status.FINISHED, Status.BLOCKED):
            self.waiting.append(runner)
        elif status is Status.HELD:
            self._held.append(runner)
        elif status is Status.DELAYED:
            self._delayed.append(runner)
        elif status is not Status.STOPPED:
            self._note_progress(runner, runner.task)
            (self.waiting if runner.parked or status is Status.POLLING else self._ready).append(runner)
        if status is Status.SLICE:
            announce(
                f"running: {int(engine.state['rows']['count']):,} instructions, block {runner.block} of {self._blocks}"
            )
        return status is not Status.STOPPED

    def _finish(self, runner: Runner) -> None:
        self._close(runner)
        self._engine.end_block(runner.core)
        self._unfinished[runner.slot] -= 1
        if self._unfinished[runner.slot] == 0 and runner.block + len(self._slots) < self._blocks:
            self._start_block(runner.slot, runner.block + len(self._slots))

    def _note_progress(self, runner: Runner, task: Task) -> None:
        writes = int(self._engine.state["global_writes"])
        if writes != runner.writes_seen:
            runner.writes_seen, runner.idle_rounds, runner.states = writes, 0, {}
        runner.idle_rounds += 1
        scalar = hashlib.sha1(task.state()).digest()
        if scalar not in runner.states:
            runner.states[scalar] = set()
            return
        local = hashlib.sha1(self._engine.local_contents(runner.core)).digest()
        runner.parked = local in runner.states[scalar]
        runner.states[scalar].add(local)

    def _wake(self) -> bool:
        """Cores that were released go first. Pollers for which nothing has changed go only if there are none."""
        writes = self._engine.state["global_writes"]

        def is_released(runner: Runner) -> bool:
            if runner.status is Status.BLOCKED:
                return self._engine.advance(runner.core)
            return runner.status is not Status.FINISHED and runner.writes_seen != writes

        woken = list(filter(is_released, self.waiting))
        if not (woken or self._held or self._delayed):
            woken = [runner for runner in self.waiting if runner.status is Status.POLLING and not runner.parked]
        for runner in woken:
            runner.parked = False
            self.waiting.remove(runner)
        self._ready.extend(woken)
        return bool(woken) and not self._engine.state["stopped"]

    def _release(self) -> bool:
        """Lets the oldest held store take effect, or else the delayed ones. Their cores go on after the pollers."""
        if not (self._held or self._delayed) or self._engine.state["stopped"]:
            return False
        if self._held:
            released = [self._held.popleft()]
        else:
            released, self._delayed = self._delayed, []
        for runner in released:
            self._engine.advance(runner.core)
            runner.status = Status.BLOCKED
        self.waiting += released
        return self._wake() or self._release()
