"""A report as a headline and tables of text, which the text, Markdown and HTML views each lay out in their own way."""

from dataclasses import dataclass

from davsim.traces.findings import Location
from davsim.traces.report.model import LineCost, Report

MOST_LINES = 10
_MOST_TASKS = 20


class Verbatim(str):
    """Source text or a file's name."""


class Place(Verbatim):
    """Such as `add.cpp:14,16`."""

    lines: tuple[Location | LineCost, ...]


@dataclass(frozen=True)
class Table:
    title: str
    columns: str
    """Names, separated by `|`. One that starts with `>` holds numbers."""
    rows: list[tuple[str, ...]]
    caption: str = ""
    wide: bool = False

    @property
    def header(self) -> list[str]:
        return [name.removeprefix(">") for name in self.columns.split("|")]

    def is_number(self, column: int) -> bool:
        return self.columns.split("|")[column].startswith(">")


def headline(report: Report) -> list[str]:
    time = f"{report.cycles:,} cycles, {report.time_us:,.2f} us on {report.chip}; bound: {report.bound}"
    return [time, report.bound_reason, *(f"note: {note}" for note in report.notes)]


def tables(report: Report) -> list[Table]:
    of_tasks = (_critical_tasks, _needless_edges, _idle_cores)
    every = (_advice, *of_tasks, _critical_path, _pipes, _cores, _paths, _buffers, _roofline)
    return [table for make in every if (table := make(report)).rows]


def size(count: float) -> str:
    for unit in ("B", "KiB", "MiB"):
        if count < 1024:
            return f"{count:.4g} {unit}"
        count /= 1024
    return f"{count:.4g} GiB"


def place(*lines: Location | LineCost) -> Place:
    by_file: dict[str, set[int]] = {}
    for line in lines:
        by_file.setdefault(line.file.rpartition("/")[2], set()).add(line.line)
    text = Place(" ".join(f"{file}:{','.join(map(str, sorted(numbers)))}" for file, numbers in by_file.items()))
    text.lines = lines
    return text


def excerpt(text: str, most: int = 80) -> Verbatim:
    text = " ".join(text.split())
    return Verbatim(text if len(text) <= most else text[: most - 3] + "...")


def _advice(report: Report) -> Table:
    rows: list[tuple[str, ...]] = [
        (f"{advice.gain:.1%}", f"{advice.saved_cycles:,}", place(*advice.locations), advice.message)
        for advice in report.advice
    ]
    caption = "Each gain is from timing the trace again with that one change. Gains do not add up."
    return Table("Advice", ">gain|>cycles|where|what to change", rows, caption, wide=True)


def _critical_tasks(report: Report) -> Table:
    every = report.critical_tasks
    longest = sorted(every, key=lambda task: -task.cycles)[:_MOST_TASKS]
    rows: list[tuple[str, ...]] = [
        (f"{task.start_cycles:,}", f"{task.cycles:,}", task.core, task.waited_for, task.task)
        for task in sorted(longest, key=lambda task: task.start_cycles)
    ]
    share = sum(task.cycles for task in every) / max(report.cycles, 1)
    caption = f"{len(every):,} in a row, which run for {share:.0%} of the time."
    if len(every) > len(rows):
        caption += f" These are the {len(rows)} longest."
    return Table("Critical tasks", ">start|>cycles|core|waited for|task", rows, caption, wide=True)


def _needless_edges(report: Report) -> Table:
    every = report.needless_edges
    rows: list[tuple[str, ...]] = [(edge.earlier, edge.later, place(*edge.locations)) for edge in every[:_MOST_TASKS]]
    caption = f"{len(every):,} in all. With this run's data, they can all be removed."
    return Table("Edges that no data needs", "from|to|submitted at", rows, caption, wide=True)


def _idle_cores(report: Report) -> Table:
    rows: list[tuple[str, ...]] = [
        (use.core, f"{use.used} of {use.available}", f"{use.blocks:,}", f"{use.idle:.1%}", f"{use.all_idle:.1%}")
        for use in report.idle_cores
    ]
    caption = "Shares of the time from the first task's start to the last one's end."
    return Table("Idle cores", "kind|>used|>blocks|>idle|>all idle", rows, caption)


def _critical_path(report: Report) -> Table:
    total = max(report.cycles, 1)
    rows: list[tuple[str, ...]] = [
        (f"{line.critical_cycles / total:.1%}", f"{line.critical_cycles:,}", place(line), excerpt(line.text))
        for line in report.lines[:MOST_LINES]
        if line.critical_cycles >= total / 500
    ]
    parts = sorted(report.critical_cycles.items(), key=lambda part: -part[1])
    caption = ", ".join(f"{name} {cycles / total:.0%}" for name, cycles in parts if cycles)
    return Table("Critical path", ">share|>cycles|where|source", rows, caption, wide=True)


def _pipes(report: Report) -> Table:
    rows: list[tuple[str, ...]] = [
        (
            *(use.core, use.pipe, f"{use.instructions:,}"),
            *(f"{use.busy_cycles:,.0f}", f"{use.busy:.1%}", f"{use.stalled_cycles:,.0f}", f"{use.stalled:.1%}"),
        )
        for use in report.pipes
    ]
    columns = "core|pipe|>instructions|>busy cycles|>busy|>stalled cycles|>stalled"
    return Table("Pipes", columns, rows, "Cycles are the mean over the cores that ran.")


def _cores(report: Report) -> Table:
    rows: list[tuple[str, ...]] = [
        (
            *(cores.core, f"{cores.used} of {cores.available}"),
            *(f"{cycles:,.0f}" for cycles in (cores.first_cycles, cores.mean_cycles, cores.last_cycles)),
            f"{cores.imbalance:.1%}",
        )
        for cores in report.cores
    ]
    return Table("Cores", "kind|>used|>first ends|>mean|>last ends|>imbalance", rows)


def _paths(report: Report) -> Table:
    rows: list[tuple[str, ...]] = [
        (
            *(f"{path.source} to {path.target}", f"{path.transfers:,}"),
            *(size(path.bytes), size(path.bytes / path.transfers), f"{path.gb_per_s:,.1f}"),
        )
        for path in report.paths
    ]
    return Table("Bytes per path", "path|>transfers|>bytes|>each|>GB/s", rows)


def _buffers(report: Report) -> Table:
    rows: list[tuple[str, ...]] = [
        (use.memory, size(use.peak_bytes), size(use.capacity_bytes), f"{use.peak_bytes / use.capacity_bytes:.0%}")
        for use in report.buffers
    ]
    return Table("Buffers", "memory|>peak use|>capacity|>share", rows)


def _roofline(report: Report) -> Table:
    rows: list[tuple[str, ...]] = [
        (
            *(point.pipe, f"{point.operations_per_byte:,.3g}", f"{point.gops:,.1f}", f"{point.roof_gops:,.1f}"),
            *(f"{point.gops / point.roof_gops:.1%}", "compute" if point.roof_gops == point.peak_gops else "bandwidth"),
        )
        for point in report.roofline
    ]
    return Table("Roofline", "pipe|>op/byte|>Gop/s|>roof Gop/s|>of roof|roof is", rows)
