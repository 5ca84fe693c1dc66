"""Writes statements, and cuts a nest into tiles: the rows and lanes that one instruction covers."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import reduce

from davsim.base.errors import NotModelledError
from davsim.isa.model.machine import Machine
from davsim.languages.tvm.ir.indices import ONE, ZERO, Index, Var, as_index, maximum, minimum, simplest_guards
from davsim.languages.tvm.ir.statements import If, Instruction, Kernel, Loop, Mask, Statement, Store
from davsim.languages.tvm.ir.values import ELEMENTS, Access, Buffer
from davsim.languages.tvm.selection.nests import Nest


@dataclass(frozen=True)
class Span:
    """A side of a tile. Its axis counts from zero, and is None if the nest has none for it."""

    axis: Var | None = None
    count: Index = ONE

    @property
    def most(self) -> int:
        return int(self.axis.high) + 1 if self.axis else 1


class Writer:
    def __init__(self, kernel: Kernel, machine: Machine) -> None:
        self.kernel, self.machine = kernel, machine
        self.body: list[Statement] = []
        self.block = ""
        self.stage: object = None
        self.start: list[Statement] = []
        """What runs once, before the body."""
        self._open: list[Loop | If] = []
        self._counts: dict[tuple[Loop | If | None, Index, int], Var] = {}
        """The C variables for counts, by the statement that they are declared in, their value and their bound."""
        self._tables: dict[tuple[int, int], Buffer] = {}

    def refusal(self, cause: str) -> NotModelledError:
        return self.kernel.refusal(self.block, cause)

    def has(self, name: str, dtype: str) -> bool:
        """Whether the chip has that instruction for that type of first source, or else of result."""
        entry = self.machine.target.instructions.get(name)
        types = entry.types if entry and dtype in ELEMENTS else ()
        return any(item["src0" if "src0" in item else "dst"].name == ELEMENTS[dtype].short for item in types)

    def call(
        self,
        name: str,
        *arguments: object,
        reads: Sequence[Access] = (),
        writes: Sequence[Access] = (),
        mask: Mask | None = None,
        in_order: bool = False,
    ) -> None:
        entry = self.machine.target.instructions.get(name)
        if entry is None:
            raise self.refusal(f"it needs {name}, which the {self.machine.name} lacks; choose an A2 or A3 chip")
        text, pipe = f"{name}({', '.join(map(str, arguments))});", self.machine.pipes[entry.pipe]
        accesses = tuple(reads), tuple(writes)
        self.body.append(
            Instruction(text, pipe, *accesses, self.block, mask, accumulates_in_order=in_order, stage=self.stage)
        )

    def scalar(self, text: str, reads: Sequence[Access] = (), writes: Sequence[Access] = ()) -> None:
        self.body.append(Instruction(text, "S", tuple(reads), tuple(writes), self.block, stage=self.stage))

    def scratch(self, dtype: str, *shape: int, memory: str = "UB", name: str = "t") -> Buffer:
        sides = tuple(map(as_index, shape))
        buffer = Buffer(self.kernel.names.fresh(name), memory, dtype, sides, size=math.prod(shape), is_scratch=True)
        buffer.within = frozenset(item.var for item in self._open if isinstance(item, Loop))
        self.kernel.buffers.append(buffer)
        return buffer

    def named(self, span: Span, name: str) -> Span:
        """With its count in a C variable, unless that is as short."""
        if span.count.constant is not None or isinstance(span.count.atom, Var):
            return span
        keys = [(scope, span.count, span.most) for scope in (None, *self._open)]
        var = next((self._counts[key] for key in keys if key in self._counts), None)
        if var is None:
            var = self._counts[keys[-1]] = Var(self.kernel.names.fresh(name), 1, span.most)
            self.scalar(f"const int64_t {var} = {span.count};")
        return Span(span.axis, var.index)

    def offsets(self, count: int, step_bytes: int) -> Buffer:
        """A table of the first multiples of a step, which is filled at the start of the kernel."""
        if (count, step_bytes) not in self._tables:
            table = self._tables[count, step_bytes] = self.scratch("uint32", count, name="offsets")
            table.within = frozenset()
            lane = Var(self.kernel.names.fresh("lane"), 0, count - 1)
            entry = Access(table, (lane.index,))
            fill = Instruction(f"{entry} = {lane.index * step_bytes};", writes=(entry,))
            self.start.append(Loop(lane, as_index(count), [fill], is_generated=True))
        return self._tables[count, step_bytes]

    @contextmanager
    def inside(self, statement: Loop | If) -> Iterator[None]:
        outer = self.body
        outer.append(statement)
        self.body = statement.body
        self._open.append(statement)
        yield
        self._open.pop()
        self.body = outer

    @contextmanager
    def over(self, *spans: Span) -> Iterator[None]:
        """A loop for each span that has an axis."""
        with ExitStack() as stack:
            for span in spans:
                if span.axis:
                    stack.enter_context(self.inside(Loop(span.axis, span.count, [], is_generated=True)))
            yield

    @contextmanager
    def counting(self, name: str, count: Index) -> Iterator[Index]:
        """A loop with a new variable, unless it would run once."""
        var = Var(self.kernel.names.fresh(name), 0, count.high - 1) if count.high > 1 else None
        with self.over(Span(var, count)):
            yield var.index if var else ZERO

    @contextmanager
    def _unless_negative(self, guards: Sequence[Index]) -> Iterator[None]:
        """Stages with the same guards share one `if`, so that no flag is spent on a run of one without the other."""
        holding = [guard for item in self._open if isinstance(item, If) for guard in item.guards]
        wanted = [part for guard in guards for part in simplest_guards(guard) if part not in holding]
        with ExitStack() as stack:
            while wanted and self.body and isinstance(last := self.body[-1], If) and set(last.guards) <= set(wanted):
                self.body.pop()
                stack.enter_context(self.inside(last))
                wanted = [guard for guard in wanted if guard not in last.guards]
            if wanted:
                stack.enter_context(self.inside(If(tuple(dict.fromkeys(wanted)), [])))
            yield

    @contextmanager
    def tiles(self, nest: Nest, *sides: tuple[Var | None, int]) -> Iterator[tuple[Store, list[Span]]]:
        """Opens the loops around one tile, none of which is empty. Each side is an axis and the most of it in a tile.

        The guards on those axes must allow it: see `can_span`.
        """
        inner = [axis for axis, _ in sides if axis]
        outer = [axis for axis in nest.axes if axis not in inner]
        guards = [_without_whole_axes(guard, inner) for guard in nest.guards]

        def take(unopened: Sequence[Var]) -> list[Index]:
            ready = [guard for guard in guards if guard.variables.isdisjoint(unopened)]
            guards[:] = [guard for guard in guards if guard not in ready]
            return ready

        with ExitStack() as stack:
            stack.enter_context(self._unless_negative(take(nest.axes)))
            for depth, axis in enumerate(outer):
                ready = take([*outer[depth + 1 :], *inner])
                limits = [guard for guard in ready if (guard.step(axis) or 0) < 0]
                end = self._range(axis, limits)[1]
                stack.enter_context(self._unless_negative([end - 1]))
                stack.enter_context(self.over(Span(axis, end)))
                stack.enter_context(self._unless_negative([guard for guard in ready if guard not in limits]))
            ranges = {axis: self._range(axis, [g for g in guards if axis in g.variables]) for axis in inner}
            stack.enter_context(self._unless_negative([end - start - 1 for start, end in ranges.values()]))
            spans, moved = [], dict[Var, Index]()
            for side, most in sides:
                if side is None:
                    spans.append(Span())
                    continue
                start, end = ranges[side]
                count = end - start
                if min(count.high, side.high + 1) > most:
                    done = stack.enter_context(self.counting("strip", count.ceil_div(most))) * most
                    start, count = start + done, minimum(as_index(most), count - done)
                within = Var(self.kernel.names.fresh(side.name), 0, max(min(count.high - 1, side.high), 0))
                spans.append(Span(within, count))
                moved[side] = start + within.index
            yield nest.store.mapped(lambda index: index.replace(moved)), spans

    def _range(self, axis: Var, guards: Sequence[Index]) -> tuple[Index, Index]:
        """The first value that the guards allow, and the one after the last."""
        starts, ends = [ZERO], [] if math.isinf(axis.high) else [as_index(int(axis.high) + 1)]
        for guard in guards:
            step, rest = guard.step(axis) or 0, guard.replace({axis: 0})
            if step < 0:
                ends.append(rest // -step + 1)
            else:
                starts.append((rest * -1).ceil_div(step))
        if not ends:
            raise self.refusal(f"the extent of the loop {axis} has no bound; split it")
        return reduce(maximum, starts), reduce(minimum, ends)


def _without_whole_axes(guard: Index, axes: Sequence[Var]) -> Index:
    """A guard that can only cut between one run of an axis and the next does not depend on it."""
    for axis in axes:
        if guard.step(axis) == -1 and math.isfinite(axis.high):
            at_end = guard.replace({axis: int(axis.high)})
            guard = at_end if at_end.is_multiple(int(axis.high) + 1) else guard
    return guard


def strip(access: Access, span: Span, step: Index, width: int) -> Access:
    """The part of a tile that is `width` wide along one side, after `step` such parts."""
    part = {span.axis: step * width + Var("within", 0, min(width, span.most) - 1).index} if span.axis else {}
    return access.mapped(lambda index: index.replace(part))


def can_span(nest: Nest, *axes: Var | None) -> bool:
    """Whether the guards leave a rectangle of these axes."""
    steps = ([guard.step(axis) for axis in axes] for guard in nest.guards)
    return all(None not in row and sum(step != 0 for step in row) <= 1 for row in steps)
