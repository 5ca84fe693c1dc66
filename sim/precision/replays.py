"""Running one launch again from its first memory: with a shadow, with other instructions, or disturbed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.golden.diagnosis import Line
from davsim.isa.model.instruction import Arithmetic, Form, Instruction
from davsim.isa.model.records import Kind, Op
from davsim.isa.numerics.dtypes import BY_NAME, short_name
from davsim.sim.engine.engine import ExtraPlane
from davsim.sim.engine.memory import Allocation, GlobalMemory
from davsim.sim.engine.replay import replay
from davsim.sim.precision import probe, shadow, slots
from davsim.sim.precision.state import CONTEXT, EXACT, PLACE, QUEUE_ITEMS, SCALAR_READ
from davsim.traces.recording import Recording


@dataclass(frozen=True)
class Output:
    """A contiguous array in global memory."""

    name: str
    address: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def size_bytes(self) -> int:
        return int(np.prod(self.shape)) * self.dtype.itemsize

    def find_in(self, memory: GlobalMemory) -> tuple[Allocation, int]:
        allocation = next(item for item in reversed(memory.allocations) if item.address <= self.address)
        return allocation, self.address - allocation.address

    def held_in(self, memory: GlobalMemory) -> Array:
        allocation, start = self.find_in(memory)
        return allocation.data[start:][: self.size_bytes].view(self.dtype).reshape(self.shape)


@dataclass(frozen=True, eq=False)
class Place:
    """One instruction at one call site."""

    number: int
    site: int
    form: Form
    first_row: int


@dataclass(frozen=True, eq=False)
class Replayed:
    memory: GlobalMemory
    finished: bool
    places: Array
    """PLACE, by number."""
    reads: Array
    """SCALAR_READ."""

    @cached_property
    def lost(self) -> Array:
        """The reads at which a shadow that differs from the real value came to an end."""
        return np.asarray(self.reads[(self.reads["stored"] == 0) & (self.reads["real"] != self.reads["shadow"])])

    def real(self, output: Output) -> Array:
        return output.held_in(self.memory)

    def shadow(self, output: Output) -> Array:
        """In float64, or as they really are if the type has no shadow."""
        dtype, (allocation, start) = BY_NAME.get(short_name(output.dtype)), output.find_in(self.memory)
        if dtype is None or not slots.has_shadow(dtype):
            return self.real(output)
        held = allocation.extra_plane(slots.SCALE)[slots.SCALE * start :][: slots.SCALE * output.size_bytes]
        with np.errstate(invalid="ignore"):
            return slots.decode(held, self.real(output).ravel(), dtype).reshape(output.shape)


class Replays:
    def __init__(self, recording: Recording, forms: Mapping[Op, Form], before: GlobalMemory) -> None:
        """`before` is a snapshot from before the launch, and is never changed."""
        self.recording, self._forms, self._before = recording, dict(forms), before

    @cached_property
    def work(self) -> Array:
        """The rows that touch memory, as they ran."""
        rows, order = self.recording.rows, self.recording.order
        return np.asarray(order[(rows["kind"][order] == Kind.WORK) & (rows["access_count"][order] > 0)])

    def ran(self, test: Callable[[Instruction], bool]) -> bool:
        """Whether the program issued any such instruction. Those that a language inserted have no form."""
        chosen = {op for op, form in self._forms.items() if test(form.instruction)}
        numbers = [number for number, op in enumerate(self.recording.ops) if op in chosen]
        return bool(numbers) and bool(np.isin(self.recording.rows["op"], numbers).any())

    @cached_property
    def _numbering(self) -> tuple[list[Place], Array]:
        rows = self.recording.rows[self.work]
        _, firsts, numbers = np.unique(rows["site"].astype(np.int64) << 16 | rows["op"], True, True)
        by_start, place_of_row = np.argsort(firsts), np.zeros(len(self.recording.rows), np.int32)
        place_of_row[self.work] = np.argsort(by_start)[numbers]
        places = [
            Place(number, int(rows["site"][at]), self._forms[self.recording.ops[rows["op"][at]]], int(self.work[at]))
            for number, at in enumerate(firsts[by_start])
        ]
        return places, place_of_row

    @property
    def places(self) -> list[Place]:
        """In the order in which they first ran."""
        return self._numbering[0]

    def place_of(self, rows: Array) -> Array:
        return np.asarray(self._numbering[1][rows])

    def place_at(self, row: int) -> Place:
        return self.places[int(self._numbering[1][row])]

    def arithmetic(self, row: int) -> Arithmetic | None:
        form = self.place_at(row).form
        routine = form.instruction.routine
        return routine(form.types, int(self.recording.rows["mode"][row])).arithmetic if routine else None

    def shadowed(
        self,
        treatments: Mapping[Place, int] | None = None,
        *,
        otherwise: int = EXACT,
        probing: bool = False,
        swaps: Mapping[Place, Form] | None = None,
    ) -> Replayed:
        places = np.zeros(len(self.places) + 1, PLACE)
        places["treatment"] = otherwise
        for place, treatment in (treatments or {}).items():
            places["treatment"][place.number] = treatment
        return self._run(places, slots.SCALE, swaps or {}, probing=probing)

    def swapped(self, swaps: Mapping[Place, Form]) -> Replayed:
        """With other instructions, which must take the same operands, at some places."""
        return self._run(np.zeros(len(self.places) + 1, PLACE), 0, swaps)

    def disturbed(self, bounds: Mapping[Place, float], direction: int, seed: int = 0) -> Replayed:
        """`direction` is 1, -1, or 0 for either at random."""
        places = np.zeros(len(self.places) + 1, PLACE)
        for place, bound in bounds.items():
            places["bound"][place.number] = bound
        return self._run(places, 0, {}, direction=direction, noise=seed)

    def _run(self, places: Array, scale: int, swaps: Mapping[Place, Form], **settings: int) -> Replayed:
        loads = [place.number for place in self.places if shadow.is_scalar_load(place.form)]
        reads = np.zeros(np.count_nonzero(np.isin(self.place_of(self.work), loads)) + 1, SCALAR_READ)
        queues, context = np.empty((2, QUEUE_ITEMS)), np.zeros(1, CONTEXT)
        context["loaded"]["data"], context["stored"]["data"] = (queue.ctypes.data for queue in queues)
        tables = {"place_of_row": self._numbering[1], "places": places, "reads": reads}
        for name, value in ({name: table.ctypes.data for name, table in tables.items()} | settings).items():
            context[name] = value
        context["row"], memory = -1, self._before.snapshot()
        extra = ExtraPlane(scale, shadow.bind if scale else None, context.ctypes.data, probe.bind)
        recording, forms = self._with(swaps), self._forms | {form.op: form for form in swaps.values()}
        stopped = replay(recording, forms, memory, strict=False, extra=extra, adapt=shadow.adapt if scale else None)
        return Replayed(memory, stopped < 0, places, reads[: context["read_count"][0]])

    def _with(self, swaps: Mapping[Place, Form]) -> Recording:
        if not swaps:
            return self.recording
        rows, ops = self.recording.rows.copy(), self.recording.ops
        for place, form in swaps.items():
            ops += () if form.op in ops else (form.op,)
            rows["op"][self.work[self.place_of(self.work) == place.number]] = ops.index(form.op)
        return replace(self.recording, rows=rows, ops=ops)

    def by_line(self, places: Sequence[Place]) -> list[list[Place]]:
        """Those of one line of the user's, reached through the same calls, go together."""
        groups: dict[object, list[Place]] = {}
        for place in places:
            frames = self.recording.sites[place.site].user_frames
            groups.setdefault(tuple(frame[:2] for frame in frames), []).append(place)
        return list(groups.values())

    def line_at(self, place: Place) -> Line:
        return Line(**self.line_facts(place), error=0.0)

    def where(self, place: Place) -> str:
        return self.line_at(place)._place

    def line_facts(self, place: Place) -> dict[str, Any]:
        """The fields of a `Line` that say which it is."""
        here, *callers = self.recording.locate_site(place.site)
        stored = place.form.types.get("dst")
        return {
            "file": here.file,
            "line": here.line,
            "text": here.text.strip(),
            "callers": tuple((caller.file, caller.line) for caller in callers),
            "instruction": place.form.instruction.name,
            "dtype": stored.name if stored and stored.kind != "v" else "",
        }
