"""What a DaVinci core keeps in order by itself, and the flags and barriers that order the rest."""

from collections.abc import Iterator, Sequence

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.common import hardware
from davsim.isa.davinci.common.facts import Facts
from davsim.isa.davinci.common.hardware import MTE3, M, S, V
from davsim.isa.davinci.rules.auto_sync import automatic_orderings
from davsim.isa.davinci.rules.conflict_kinds import conflict_kinds
from davsim.isa.davinci.rules.hardware_flags import earlier_signals
from davsim.isa.davinci.rules.leftover_state import state_breaches
from davsim.isa.davinci.rules.operand_overlap import overlap_breach
from davsim.isa.davinci.rules.streaming_overlap import streaming_breach
from davsim.isa.model.columns import has_operand, operand_column, rows_of
from davsim.isa.model.conventions import Conventions
from davsim.isa.model.ordering import FLUSH, Breach, Inserted, Ordering
from davsim.isa.model.records import Kind, Op, Scope, Stream
from davsim.isa.model.sites import Site

_UNITS = {S: "scalar unit", V: "vector unit", M: "cube unit"}
_COUNTER_LIMIT = 15


class DaVinciOrdering(Ordering):
    gate_name = "unit flag"
    flush_name = "dcci"
    leftover_severity = "error"  # The manual calls a set that has no wait undefined.
    across_cores_advice = (
        "give each core its own bytes, or order them with a cross-core flag set on the pipe that does the access"
    )

    def __init__(self, facts: Facts, core_kinds: Sequence[str]) -> None:
        super().__init__(hardware.PIPES)
        self._facts, self._core_kinds = facts, core_kinds

    def unit(self, pipe: int) -> str:
        return _UNITS.get(pipe, self.pipes[pipe])

    def drained_pipe(self, op: Op) -> int | None:
        if op.name in ("dcci", "dsb"):
            return S
        return V if self._facts.setting_mask_drains_vector and op.name.startswith("set_vector_mask") else None

    def earlier_signals(self, stream: Stream) -> tuple[Array, Array]:
        return earlier_signals(stream)

    def copies(self, op: Op) -> bool:
        return op.cost == "copy" and "nd2nz" not in op.name

    def conflict_kinds(self, stream: Stream, sites: Sequence[Site], conflicts: Array) -> Iterator[tuple[Array, str]]:
        return conflict_kinds(stream, sites, conflicts, self._facts)

    def automatic_orderings(self, core_kind: str) -> dict[tuple[int, int], tuple[Inserted, ...]]:
        return automatic_orderings(core_kind)

    def remedy(self, stream: Stream, source: int, target: int, conventions: Conventions) -> str:
        rows = stream.rows
        pipes = int(rows["pipe"][source]), int(rows["pipe"][target])
        names = [self.pipes[pipe] for pipe in pipes]
        event = self._free_event(stream, self._core_kinds[rows["core"][source]], pipes, conventions)
        if event is None:
            return conventions.spell_barrier(names[0] if pipes[0] == pipes[1] else "ALL")
        return conventions.spell_flag_pair(names[0], names[1], event)

    def _free_event(
        self, stream: Stream, core_kind: str, pipes: tuple[int, int], conventions: Conventions
    ) -> int | None:
        """An id that the kernel never uses between these pipes; None if there is none, or no such flag."""
        lacked = (core_kind, self.pipes[pipes[0]], self.pipes[pipes[1]]) in conventions.missing_flags
        unlisted = lacked or (core_kind == "cube" and S in pipes)
        if pipes[0] == pipes[1] or unlisted or self._missing_pair(core_kind, pipes):
            return None
        rows = stream.rows
        is_flag = (rows["kind"] == Kind.SIGNAL) | (rows["kind"] == Kind.WAIT)
        channels = np.flatnonzero(np.bincount(rows["channel"][is_flag & (rows["scope"] == Scope.CORE)]))
        used = {event for *pair, event in map(_decode, channels.tolist()) if tuple(pair) == pipes}
        return min(set(range(self._facts.event_ids)) - used - set(conventions.reserved_events), default=None)

    def _missing_pair(self, core_kind: str, pipes: tuple[int, int]) -> str | None:
        for pipe in pipes:
            if pipe not in self._facts.pipes[core_kind]:
                return f"a {core_kind} core has no pipe {self._pipe_name(pipe)}"
        return "no flag joins M and MTE3" if core_kind == "cube" and set(pipes) == {M, MTE3} else None

    def _pipe_name(self, pipe: int) -> str:
        return self.pipes[pipe] if pipe < len(self.pipes) else str(pipe)

    def flag_name(self, stream: Stream, row: int) -> str:
        channel = int(stream.rows["channel"][row])
        if stream.rows["scope"][row] != Scope.CORE:
            return f"cross-core flag {channel}"
        source, target, event = _decode(channel)
        return f"flag {self._pipe_name(source)}->{self._pipe_name(target)} (EVENT_ID{event})"

    def flag_capacity(self, scope: Scope) -> int:
        return 1 if scope == Scope.CORE else _COUNTER_LIMIT

    def flag_breach(self, stream: Stream, row: int) -> Breach | None:
        core_kind = self._core_kinds[stream.rows["core"][row]]
        reason = self._missing_pair(core_kind, _decode(int(stream.rows["channel"][row]))[:2])
        if reason is None:
            return None
        pipes = ", ".join(self.pipes[pipe] for pipe in self._facts.pipes[core_kind])
        fix = f"name the pipes that do the work; those of a {core_kind} core are {pipes}"
        return Breach("error", f"{self.flag_name(stream, row)} does not exist: {reason}", fix)

    def flushes(self, stream: Stream) -> Array:
        rows = rows_of(stream, lambda op: op.name == "dcci" and has_operand(op, "address"))
        flushes = np.empty(len(rows), FLUSH)
        flushes["row"] = rows
        entire = operand_column(stream, rows, "entire") != 0
        flushes["address"] = np.where(entire, -1, operand_column(stream, rows, "address"))
        return flushes

    def overlap_breach(self, stream: Stream, row: int) -> Breach | None:
        return overlap_breach(stream, row) or streaming_breach(stream, row)

    def state_breaches(self, stream: Stream, launches: Sequence[Conventions | None]) -> Iterator[tuple[Array, Breach]]:
        return state_breaches(stream, launches, self._facts)


def _decode(channel: int) -> tuple[int, int, int]:
    """The source pipe, the target pipe and the event id."""
    return channel >> 6, channel >> 3 & 7, channel & 7
