"""The fields of a performance report. They are also the keys of `davsim report --json`: never rename one."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from davsim.base.arrays import Array
from davsim.traces.findings import Finding, Location
from davsim.traces.usage import PipeUse


@dataclass(frozen=True)
class Balance:
    """When the cores of one kind finish."""

    core: str
    used: int
    available: int
    first_cycles: int
    mean_cycles: float
    last_cycles: int
    imbalance: float
    """How much later than the mean the last one finishes, as a share of the mean."""


@dataclass(frozen=True)
class BufferUse:
    memory: str
    peak_bytes: int
    """The end of the highest bytes that any core touches."""
    capacity_bytes: int


@dataclass(frozen=True)
class Traffic:
    source: str
    target: str
    transfers: int
    bytes: int
    gb_per_s: float
    """Over all cores and the whole of the kernel's time."""


@dataclass(frozen=True)
class LineCost:
    file: str
    line: int
    text: str
    instructions: int
    busy_cycles: int
    """Summed over cores, like `stalled_cycles`."""
    stalled_cycles: int
    critical_cycles: int
    """Its part of the chain of instructions that decides when the kernel ends."""


@dataclass(frozen=True)
class Roofline:
    """One compute pipe against the whole chip's limits."""

    pipe: str
    operations: int
    operations_per_byte: float
    """Per byte moved to or from global memory."""
    gops: float
    peak_gops: float
    peak_gb_per_s: float

    @property
    def roof_gops(self) -> float:
        return min(self.peak_gops, self.operations_per_byte * self.peak_gb_per_s)


@dataclass(frozen=True)
class CriticalTask:
    """A link in the chain of tasks that decides when a graph ends."""

    task: str
    core: str
    start_cycles: int
    cycles: int
    waited_for: str
    """`dependency`, `core` if it was ready before a core was free, or `launch`."""


@dataclass(frozen=True)
class IdleCores:
    """The cores of one kind while task graphs run. The shares are of all their time."""

    core: str
    used: int
    available: int
    blocks: int
    idle: float
    all_idle: float
    """With none of them at work."""


@dataclass(frozen=True)
class NeedlessEdge:
    """A dependency that no data needs."""

    earlier: str
    later: str
    locations: tuple[Location, ...]
    """Where the later task was submitted."""


@dataclass(frozen=True)
class Advice:
    kind: str
    message: str
    locations: tuple[Location, ...]
    saved_cycles: int
    """From timing the trace again with this one change."""
    gain: float
    """As a share of the kernel's cycles."""


@dataclass(frozen=True)
class Report:
    kernel: str
    chip: str
    cycles: int
    time_us: float
    instructions: int
    bound: str
    """`compute`, `memory`, `scalar` or `synchronisation`."""
    bound_reason: str
    critical_cycles: dict[str, int]
    """The critical path by what it is spent on: the four bounds, and `launch`. They add up to `cycles`."""
    pipes: tuple[PipeUse, ...]
    cores: tuple[Balance, ...]
    buffers: tuple[BufferUse, ...]
    paths: tuple[Traffic, ...]
    lines: tuple[LineCost, ...]
    """Most critical first."""
    roofline: tuple[Roofline, ...]
    critical_tasks: tuple[CriticalTask, ...]
    """In order of time. Like the next two, only for task graphs."""
    idle_cores: tuple[IdleCores, ...]
    needless_edges: tuple[NeedlessEdge, ...]
    advice: tuple[Advice, ...]
    """Largest gain first."""
    findings: tuple[Finding, ...]
    verdicts: dict[str, str]
    notes: tuple[str, ...]
    _sites: Array
    """For each site: its instructions, and its busy, stalled and critical cycles."""
    _critical_rows: Array

    def as_json(self) -> dict[str, Any]:
        def public(fields: list[tuple[str, Any]]) -> dict[str, Any]:
            return {name: value for name, value in fields if not name.startswith("_")}

        return dataclasses.asdict(self, dict_factory=public)
