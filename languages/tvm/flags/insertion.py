"""Adds a flag or a barrier for each race in turn, and then takes out every one that the others make needless."""

from collections.abc import Iterator
from dataclasses import replace

from davsim.languages.tvm.flags.hazards import ALL, Analysis, Barrier, Flag, Race, Sync, by_statement, common
from davsim.languages.tvm.ir.statements import If, Instruction, Kernel, Loop, Statement, loops_of, statements

_EVENT_IDS = 8


def insert_flags(kernel: Kernel) -> None:
    analysis, plan = Analysis(kernel), _Plan(kernel)
    while races := analysis.races(plan.syncs):
        plan.mend(races)
    for sync in plan.syncs[::-1]:
        others = [other for other in plan.syncs if other != sync]
        if not analysis.races(others):
            plan.syncs = others
    kernel.body = plan.written()


class _Plan:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._numbers = {statement: number for number, statement in enumerate(statements(kernel.body))}
        self.syncs: list[Sync] = []

    def mend(self, races: list[Race]) -> None:
        """Mends one of them, in the mildest way that has not been tried."""
        remedies = self._remedies(min(races, key=self._rank))
        next(sync for sync in remedies if self._add(sync))

    def _rank(self, race: Race) -> tuple[bool, bool, int, int]:
        """Flags go first, since they can make a barrier needless. A pipe's latest access covers its earlier ones."""
        earlier, later = race.earlier.instruction, race.later.instruction
        first, second = self._numbers[earlier], self._numbers[later]
        return earlier.pipe == later.pipe, first >= second, second, -first

    def _remedies(self, race: Race) -> Iterator[Sync]:
        earlier, later = race.earlier, race.later
        around = common(earlier.path, later.path)
        after, before = earlier.path[len(around)], later.path[len(around)]
        is_carried = self._numbers[after] >= self._numbers[before]
        source, target = earlier.instruction.pipe, later.instruction.pipe
        if source == target:
            yield Barrier(
                source, later.path[later.path.index(race.carrier) + 1] if race.carrier and is_carried else before
            )
        else:
            turns = [loop.var for loop in loops_of(around) if loop.var in self._kernel.turns]
            if (turn := earlier.access.buffer.turn) in turns:
                yield Flag(source, target, after, before, is_carried, turn)
            yield Flag(source, target, after, before, is_carried, turns[-1] if turns and not is_carried else None)
        yield Barrier(ALL, later.instruction)

    def _free_ids(self, source: str, target: str) -> list[int]:
        """Above all that are written by hand."""
        taken = [event for *pipes, event in self._kernel.written_events if pipes == [source, target]]
        return list(range(max(taken, default=-1) + 1, _EVENT_IDS))

    def _add(self, sync: Sync) -> bool:
        if sync in self.syncs:
            return False
        if isinstance(sync, Flag):
            flags = [other for other in self.syncs if isinstance(other, Flag)]
            rivals = [flag for flag in flags if (flag.source, flag.target) == (sync.source, sync.target)]
            if sum(map(_id_count, (*rivals, sync))) > len(self._free_ids(sync.source, sync.target)):
                return any(self._widen(rival, sync) for rival in reversed(rivals))
        self.syncs.append(sync)
        return True

    def _widen(self, flag: Flag, wanted: Flag) -> bool:
        """When the ids have run out, makes one flag do the work of two, if it can."""
        after = max(flag.after, wanted.after, key=self._numbers.__getitem__)
        before = min(flag.before, wanted.before, key=self._numbers.__getitem__)
        wider = replace(wanted, after=after, before=before)
        inner = (item.body for item in self._numbers if isinstance(item, Loop | If))
        is_in_one_body = any(flag.after in body and wanted.after in body for body in (self._kernel.body, *inner))
        is_alike = (flag.is_carried, flag.turn) == (wanted.is_carried, wanted.turn) and is_in_one_body
        if not is_alike or wider in self.syncs or flag.is_carried != (self._numbers[after] >= self._numbers[before]):
            return False
        self.syncs[self.syncs.index(flag)] = wider
        return True

    def written(self) -> list[Statement]:
        """The kernel's body with all of them in it."""
        ids: dict[Flag, int] = {}
        free: dict[tuple[str, str], list[int]] = {}
        for flag in (sync for sync in self.syncs if isinstance(sync, Flag)):
            left = free.setdefault((flag.source, flag.target), self._free_ids(flag.source, flag.target))
            ids[flag] = left[0]
            del left[: _id_count(flag)]
        before, after = by_statement(self.syncs)

        def call(name: str, sync: Sync, slot: int | None = None) -> Instruction:
            if isinstance(sync, Barrier):
                return Instruction(f"pipe_barrier(PIPE_{sync.pipe});")
            event = f"EVENT_ID{ids[sync] + (slot or 0)}"
            if sync.turn and slot is None:
                event = f"(event_t)({event} + {self._kernel.turns[sync.turn]})"
            return Instruction(f"{name}(PIPE_{sync.source}, PIPE_{sync.target}, {event});")

        def rewritten(body: list[Statement]) -> Iterator[Statement]:
            for item in body:
                yield from (call("wait_flag", sync) for sync in before.get(item, ()))
                yield replace(item, body=list(rewritten(item.body))) if isinstance(item, Loop | If) else item
                yield from (call("set_flag", flag) for flag in after.get(item, ()))

        carried = [(flag, slot) for flag in ids if flag.is_carried for slot in range(_id_count(flag))]
        return [
            *(call("set_flag", *item) for item in carried),
            *rewritten(self._kernel.body),
            *(call("wait_flag", *item) for item in carried),
        ]


def _id_count(flag: Flag) -> int:
    return 2 if flag.turn else 1
