"""Everything that one run leaves behind. It stands alone: checking, timing and reports need nothing else."""

import bisect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.conventions import Conventions
from davsim.isa.model.machine import Machine
from davsim.isa.model.records import ACCESS, EDGE, ROW, Stream
from davsim.isa.model.sites import Site
from davsim.traces.findings import Finding, Location
from davsim.traces.names.buffers import Buffer, Namer, best_name
from davsim.traces.verdict import Verdict

LOG_LINE = np.dtype([("file", "i4"), ("line", "i4")])
"""Where a vendor dump logs a row. The file is an index into `Recording.sources`."""
WHOLE_GRAPH = "graph"
"""The `core` of a record that stands for a task graph's call. Its `block_dim` counts the tasks that ran on cores."""


@dataclass(frozen=True)
class Region:
    """An array in global memory."""

    name: str
    address: int
    size_bytes: int
    role: str = "array"
    """`array`, `output` or `workspace`; or `private` for scratch of which a runtime gives each core its own."""


@dataclass(frozen=True)
class LaunchRecord:
    kernel: str
    block_dim: int
    core: str
    """The kind of core that ran it, or `mix`."""
    complete: bool = True
    """False if a fault stopped it, so that what should hold at the end of a kernel cannot be judged."""
    language: str = ""
    """Its name, for readers. Nothing depends on it."""
    conventions: Conventions = field(default_factory=Conventions)
    after: tuple[int, ...] | None = None
    """The device's launches, counted from 0, that it follows directly or through copies and waits. None if unknown."""


@dataclass(frozen=True)
class Touch:
    """Bytes of global memory that a runtime itself reads or writes, such as the operand of a task's predicate."""

    mode: int
    address: int
    size_bytes: int


@dataclass(frozen=True)
class TaskRecord:
    name: str
    """The subject of a sentence, such as `task 3 (add)`."""
    after: tuple[int, ...] = ()
    """The tasks that it waits for. All are earlier in its graph."""
    launch: int = -1
    """Negative if it runs on no core, and only passes dependencies on."""
    lines: tuple[Location, ...] = ()
    """Those that submitted it."""
    touches: tuple[Touch, ...] = ()
    is_wait: bool = False
    """Whether it stands for a wait of the runtime's, whose edges the user did not ask for."""
    fix: str = "make $later wait for $earlier"
    """How to add an edge that leads to it."""


@dataclass(frozen=True)
class GraphRecord:
    """One call of a task graph. Its launches have consecutive numbers, in an order that its edges allow."""

    name: str
    tasks: tuple[TaskRecord, ...]
    """In the order in which their values were computed."""
    drains: bool = True
    """Whether the runtime waits for a core's pipes before it takes a task for finished."""

    @cached_property
    def launches(self) -> range:
        numbers = [task.launch for task in self.tasks if task.launch >= 0]
        return range(min(numbers, default=0), max(numbers, default=-1) + 1)

    @cached_property
    def task_of_launch(self) -> Array:
        """For each of `launches`, the index of its task."""
        launches = np.array([task.launch for task in self.tasks], np.int64)
        return np.argsort(launches, kind="stable")[np.count_nonzero(launches < 0) :]

    def with_launches(self, number: Callable[[int], int]) -> "GraphRecord":
        tasks = (replace(task, launch=number(task.launch)) if task.launch >= 0 else task for task in self.tasks)
        return replace(self, tasks=tuple(tasks))


@dataclass(eq=False)
class Timing:
    """In cycles. The arrays are int64 with one entry per row, -1 where the row never got that far."""

    issue: Array
    start: Array
    end: Array
    cycles: int
    notes: tuple[str, ...] = ()
    """What a reader of these figures should know, such as an uncalibrated chip."""
    issue_cycles: tuple[float, ...] = ()
    """For each core, what its issue pipe spends on scalar work and on handing rows over."""
    l2: str = "cold"
    """The state that the chip's cache was taken to start in."""


@dataclass(eq=False, kw_only=True)
class Recording(Stream):
    machine: Machine
    sites: tuple[Site, ...]
    """Named by ROW.site."""
    sources: dict[str, str]
    """The text of each user file that a site names."""
    launches: tuple[LaunchRecord, ...]
    """Named by ROW.launch. Each launch ends before the next starts, unless both are tasks of one graph."""
    regions: tuple[Region, ...]
    graphs: tuple[GraphRecord, ...] = ()
    findings: list[Finding] = field(default_factory=list)
    """Those made during execution. The rest are recomputed from the rows."""
    timing: Timing | None = None
    notes: tuple[str, ...] = ()
    """What the recording leaves out, such as instructions of a vendor dump that could not be decoded."""
    is_vendor_dump: bool = False
    """Whether it was read from the logs of the vendor's simulator. Its timing is then the vendor's."""
    gaps: tuple[str, ...] = ()
    """Those of the notes that keep a vendor dump from passing, such as a log that is cut short."""
    log_lines: Array | None = None
    """For a vendor dump, one LOG_LINE per row. Its sites are addresses, which all cores and executions share."""
    verdicts: dict[str, str] = field(default_factory=dict)
    """Comparison and precision results as text, by title, for reports to show."""
    verdict: Verdict | None = None
    """None if nothing has judged it, as with a vendor dump."""

    @classmethod
    def of_no_task(cls, machine: Machine, graph: str) -> "Recording":
        """Of a graph that was stopped before its first task."""
        return cls(
            rows=np.zeros(0, ROW),
            operands=np.zeros(0, np.int64),
            accesses=np.zeros(0, ACCESS),
            edges=np.zeros(0, EDGE),
            order=np.zeros(0, np.int32),
            ops=(),
            machine=machine,
            sites=(),
            sources={},
            launches=(LaunchRecord(graph, 0, WHOLE_GRAPH, complete=False),),
            regions=(),
        )

    @cached_property
    def _lines(self) -> dict[str, list[str]]:
        return {file: text.split("\n") for file, text in self.sources.items()}

    def conventions_at(self, row: int) -> Conventions:
        return self.launches[int(self.rows["launch"][row])].conventions

    def rows_of_launches(self, launches: range) -> slice:
        numbers = self.rows["launch"]
        return slice(bisect.bisect_left(numbers, launches.start), bisect.bisect_left(numbers, launches.stop))

    def source_line(self, file: str, line: int) -> str:
        lines = self._lines.get(file, [])
        return lines[line - 1] if 0 < line <= len(lines) else ""

    def locate_site(self, site: int, note: str = "") -> tuple[Location, ...]:
        """The user's line, then the lines that it was called from."""
        return tuple(
            Location(file, line, "called from here" if depth else note, self.source_line(file, line))
            for depth, (file, line, _, _) in enumerate(self.sites[site].user_frames)
        )

    def locate(self, row: int, note: str = "") -> tuple[Location, ...]:
        if self.log_lines is None:
            return self.locate_site(int(self.rows["site"][row]), note)
        number, line = self.log_lines[row].tolist()
        file = list(self.sources)[number]
        return (Location(file, line, note, self.source_line(file, line)),)

    def region_near(self, address: int) -> Region | None:
        def distance(region: Region) -> int:
            return max(region.address - address, address - (region.address + region.size_bytes - 1), 0)

        return min(self.regions, key=distance, default=None)

    @cached_property
    def _buffers(self) -> dict[tuple[int, int, int], list[Buffer]]:
        """By launch, core and block, as far as they have been asked for."""
        return {}

    def buffers_at(self, row: int) -> list[Buffer]:
        """The named local buffers of the row's block on its core, in order of memory and address."""
        launch, core, block = key = self.rows[["launch", "core", "block"]][row].tolist()
        if key not in self._buffers:
            span = self.rows_of_launches(range(launch, launch + 1))
            rows = span.start + np.flatnonzero((self.rows["core"][span] == core) & (self.rows["block"][span] == block))
            namer = Namer(self, self.machine, self.sites, self._lines, self.conventions_at(row).plain_calls)
            self._buffers[key] = [] if self.is_vendor_dump else namer.buffers(rows)
        return self._buffers[key]

    def buffers_of(self, core: int, launch: int = 0) -> list[Buffer]:
        """Those of the first block that the core runs in the launch."""
        span = self.rows_of_launches(range(launch, launch + 1))
        on_core = self.rows["core"][span] == core
        return self.buffers_at(span.start + int(on_core.argmax())) if on_core.any() else []

    def buffer_holding(self, space: int, start: int, end: int, row: int) -> Buffer | None:
        """The one by whose name the user best knows these local bytes, at the time of the row."""
        line = "".join(place.text for place in self.locate(row)[:1])
        return best_name(self.buffers_at(row), space, start, end, row, line)

    def name_bytes(self, space: int, start: int, end: int, row: int = -1) -> str:
        """Such as `x[0x0040:0x0080]` for bytes of the array `x`, or `xLocal[16:32]` for elements of a local tensor.

        Local bytes have names only at a `row`, as far as the source gives any. The rest are like `UB[0x0000:0x2000]`.
        """
        if space and row >= 0 and (buffer := self.buffer_holding(space, int(start), int(end), int(row))):
            return buffer.spell(int(start), int(end))
        name = self.machine.memories[space].name
        region = None if space else self.region_near(start)
        if region is not None:
            name, start, end = region.name, start - region.address, end - region.address
        return f"{name}[{start:#06x}:{end:#06x}]"
