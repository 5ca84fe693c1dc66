"""What a DaVinci core keeps in order by itself, and the flags and barriers that order the rest."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.common import hardware
from davsim.isa.davinci.common.facts import Facts
from davsim.isa.davinci.common.hardware import FB, FIX, FRACTAL_ROWS, L0C, MTE1, MTE2, MTE3, SPR, M, S, V
from davsim.isa.davinci.rules.auto_sync import automatic_orderings
from davsim.isa.davinci.rules.hardware_flags import earlier_signals
from davsim.isa.davinci.rules.leftover_state import state_breaches
from davsim.isa.davinci.rules.operand_overlap import overlap_breach, repeats_of
from davsim.isa.davinci.rules.streaming_overlap import streaming_breach
from davsim.isa.davinci.rules.vector_distance import repeats_apart
from davsim.isa.model.columns import has_operand, op_test, operand_column, rows_of
from davsim.isa.model.ordering import FLUSH, Breach, Inserted, Leniency, Ordering
from davsim.isa.model.records import WRITE, Kind, Op, Scope, Stream
from davsim.isa.model.sites import Site

_UNITS = {S: "scalar unit", V: "vector unit", M: "cube unit"}
_COUNTER_LIMIT = 15
_SAFE_MAD_FRACTALS = 10
_COMPARE_MASK_BYTES = 16
_LONG_REPEATS = 16
_SHAPE = ("address", "size", "count", "stride", "outer_count", "outer_stride")

_MAD_CHAIN = Leniency("a mad of ten or more result fractals is done with each before the next mad reaches it", True)
_RAGGED_MAD_CHAIN = Leniency(
    "the manual's formula asks for a barrier here; it would not if partly filled fractals counted", False
)
_FRESH_MASK = Leniency("the vendor's libraries and samples always put a barrier after writing the compare mask", False)
_REGISTER = Leniency("the hardware interlocks result registers", True)
_LOADED = Leniency("the scalar unit has the loaded value before it issues the instruction", True)
_LONG_CHAIN = Leniency(
    "the manuals ask for a barrier here; PTO's compiler leaves it out after 16 or more repeats on the same bytes",
    False,
    only_in=("pto",),
)
_FRESH_TABLE = Leniency("the manual asks for a barrier here; the vendor's samples and PTO's tests leave it out", False)
_DISTANT = Leniency(
    "the manuals ask for a barrier here; PTO's own kernels leave it out where 16 or more repeats run in between",
    False,
    only_in=("pto",),
)
_SAME_LOAD = Leniency("the second only repeats the first, so their order does not matter", False)
_USED_LOAD = Leniency(
    "the load is finished first if its value is used in between, which the trace does not show", False
)


class DaVinciOrdering(Ordering):
    gate_name = "unit flag"
    flush_name = "dcci"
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

    def leniencies(self, stream: Stream, sites: Sequence[Site], conflicts: Array) -> Iterator[tuple[Array, Leniency]]:
        first, second = conflicts["first"], conflicts["second"]
        earlier, later = stream.accesses[conflicts["first_access"]], stream.accesses[conflicts["second_access"]]
        pipe, later_pipe = stream.rows["pipe"][first], stream.rows["pipe"][second]
        in_one_core = (stream.rows["core"][first] == stream.rows["core"][second]) & (first < second)
        in_one_core &= stream.rows["block"][first] == stream.rows["block"][second]
        in_one_pipe, after_write = in_one_core & (pipe == later_pipe), earlier["mode"] & WRITE != 0

        mads = in_one_pipe & (pipe == M) & (earlier["space"] == L0C)
        m, n = (operand_column(stream, first, name) / FRACTAL_ROWS for name in "mn")
        yield mads & (np.floor(m) * np.floor(n) >= _SAFE_MAD_FRACTALS), _MAD_CHAIN
        yield mads & (np.ceil(m) * np.ceil(n) >= _SAFE_MAD_FRACTALS), _RAGGED_MAD_CHAIN

        in_mask = (earlier["space"] == SPR) & (earlier["address"] < hardware.CMPMASK + _COMPARE_MASK_BYTES)
        fresh_mask = in_one_pipe & in_mask & (pipe == V) & after_write & (later["mode"] & WRITE == 0)
        yield fresh_mask & (not self._facts.interlocks_compare_mask), _FRESH_MASK
        # The vendor's libraries read this count straight after `vreducev2`, but wait before the other registers.
        interlocked = op_test(stream, second, lambda op: op.name == "get_rsvd_cnt")
        yield (earlier["space"] == SPR) & (in_one_pipe | (pipe == S) | interlocked), _REGISTER

        yield in_one_pipe & (earlier["space"] == FB) & after_write & (later["mode"] & WRITE == 0), _FRESH_TABLE

        reloads = in_one_pipe & (earlier["mode"] & later["mode"] & WRITE != 0) & np.isin(pipe, (MTE1, MTE2))
        reloads[reloads] = _are_alike(stream, first[reloads], second[reloads])
        yield reloads, _SAME_LOAD

        after_load = in_one_core & (pipe == S) & ~after_write
        site = stream.rows["site"][first]
        takes_scalar = op_test(stream, second, lambda op: any(info.role == "scalar" for info in op.operands))
        is_operand = np.array(["operand" in site.feeds for site in sites], bool)[site] & takes_scalar
        yield after_load & (is_operand | self._facts.finishes_scalar_loads), _LOADED
        yield after_load & np.array([site.steers or "operand" in site.feeds for site in sites], bool)[site], _USED_LOAD

        chains = in_one_pipe & (pipe == V) & after_write
        chains &= np.logical_and.reduce([earlier[name] == later[name] for name in _SHAPE])
        chains[chains] = repeats_of(stream, first[chains]) >= _LONG_REPEATS
        chains[chains] = _consumes(stream, second[chains], later[chains])
        yield chains, _LONG_CHAIN

        distant = in_one_pipe & (pipe == V)
        distant[distant] = repeats_apart(stream, conflicts[distant]) >= _LONG_REPEATS
        yield distant, _DISTANT

    def automatic_orderings(self, core_kind: str) -> dict[tuple[int, int], tuple[Inserted, ...]]:
        return automatic_orderings(core_kind)

    def remedy(self, stream: Stream, source: int, target: int, language: str) -> str:
        rows = stream.rows
        pipes = int(rows["pipe"][source]), int(rows["pipe"][target])
        names = [self.pipes[pipe] for pipe in pipes]
        event = self._free_event(stream, self._core_kinds[rows["core"][source]], pipes, language)
        if event is None:
            pipe = "PIPE_" + (names[0] if pipes[0] == pipes[1] else "ALL")
            return f"AscendC::PipeBarrier<{pipe}>();" if language == "ascendc" else f"pipe_barrier({pipe});"
        if language == "ascendc":
            call = f"<AscendC::HardEvent::{names[0]}_{names[1]}>(EVENT_ID{event});"
            return f"AscendC::SetFlag{call} AscendC::WaitFlag{call}"
        call = f"(PIPE_{names[0]}, PIPE_{names[1]}, EVENT_ID{event});"
        return f"set_flag{call} wait_flag{call}"

    def _free_event(self, stream: Stream, core_kind: str, pipes: tuple[int, int], language: str) -> int | None:
        """An id that the kernel never uses between these pipes; None if there is none, or no such flag."""
        unlisted = core_kind == "cube" and (S in pipes or (language == "ascendc" and pipes == (MTE3, FIX)))
        if pipes[0] == pipes[1] or unlisted or self._missing_pair(core_kind, pipes):
            return None
        rows = stream.rows
        is_flag = (rows["kind"] == Kind.SIGNAL) | (rows["kind"] == Kind.WAIT)
        channels = np.flatnonzero(np.bincount(rows["channel"][is_flag & (rows["scope"] == Scope.CORE)]))
        used = {event for *pair, event in map(_decode, channels.tolist()) if tuple(pair) == pipes}
        # Ascend C keeps ids 6 and 7 for itself.
        count = min(self._facts.event_ids, 6) if language == "ascendc" else self._facts.event_ids
        return next((event for event in range(count) if event not in used), None)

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

    def leftover_severity(self, scope: Scope) -> Literal["error", "warning"]:
        return "error"  # The manual calls a cross-core set that has no wait undefined.

    def flushes(self, stream: Stream) -> Array:
        rows = rows_of(stream, lambda op: op.name == "dcci" and has_operand(op, "address"))
        flushes = np.empty(len(rows), FLUSH)
        flushes["row"] = rows
        entire = operand_column(stream, rows, "entire") != 0
        flushes["address"] = np.where(entire, -1, operand_column(stream, rows, "address"))
        return flushes

    def overlap_breach(self, stream: Stream, row: int) -> Breach | None:
        return overlap_breach(stream, row) or streaming_breach(stream, row)

    def state_breaches(self, stream: Stream, languages: Sequence[str | None]) -> Iterator[tuple[Array, Breach]]:
        return state_breaches(stream, languages, self._facts)


def _are_alike(stream: Stream, first: Array, second: Array) -> Array:
    """Whether each pair of rows is one instruction with the same operands."""
    ops, starts = stream.rows["op"], stream.rows["operand_start"]
    alike: Array = ops[first] == ops[second]
    counts = np.array([len(op.operands) for op in stream.ops])[ops[first]]
    for slot in range(counts.max(initial=0)):
        has = alike & (counts > slot)
        alike[has] = stream.operands[starts[first[has]] + slot] == stream.operands[starts[second[has]] + slot]
    return alike


def _consumes(stream: Stream, rows: Array, accesses: Array) -> Array:
    """Whether each access is a source of its row, or a destination that is one too. Multiply-adds do not count."""
    is_source = accesses["mode"] & WRITE == 0
    for source in ("src0", "src1"):
        is_source |= operand_column(stream, rows, "dst", -1) == operand_column(stream, rows, source, -2)
    return np.asarray(is_source & ~op_test(stream, rows, lambda op: op.name.startswith(("vmla", "vmadd"))))


def _decode(channel: int) -> tuple[int, int, int]:
    """The source pipe, the target pipe and the event id."""
    return channel >> 6, channel >> 3 & 7, channel & 7
