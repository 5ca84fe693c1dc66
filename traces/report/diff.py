"""Two reports in; out, the figures that differ, as a headline and tables."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from davsim.traces.report.model import Report
from davsim.traces.report.tables import MOST_LINES, Table, Verbatim, excerpt


@dataclass(frozen=True)
class Change:
    name: str
    before: float
    after: float


def _lines(report: Report) -> dict[str, float]:
    """By text, since an edit moves line numbers."""
    cycles: Counter[str] = Counter()
    for line in report.lines:
        cycles[excerpt(line.text) or f"line {line.line}"] += line.critical_cycles
    return dict(cycles)


_FIGURES: dict[str, tuple[str, Callable[[Report], dict[str, float]]]] = {
    "critical_cycles": ("Critical path, cycles", lambda report: dict(report.critical_cycles)),
    "busy_cycles": ("Busy cycles", lambda report: {f"{p.core} {p.pipe}": p.busy_cycles for p in report.pipes}),
    "stalled_cycles": ("Stalled cycles", lambda report: {f"{p.core} {p.pipe}": p.stalled_cycles for p in report.pipes}),
    "cores": ("Cores used", lambda report: {cores.core: cores.used for cores in report.cores}),
    "path_bytes": ("Bytes per path", lambda report: {f"{p.source} to {p.target}": p.bytes for p in report.paths}),
    "buffer_bytes": ("Peak buffer use, bytes", lambda report: {use.memory: use.peak_bytes for use in report.buffers}),
    "findings": ("Hazards", lambda report: dict(Counter(f"{f.severity}[{f.kind}]" for f in report.findings))),
    "lines": ("Critical cycles by source line", _lines),
}


def changes(before: Report, after: Report) -> dict[str, list[Change]]:
    """For each group of figures, those that differ, by the size of the difference."""
    found = {}
    for key, (_, figures) in _FIGURES.items():
        old, new = figures(before), figures(after)
        every = [Change(name, old.get(name, 0), new.get(name, 0)) for name in {**old, **new}]
        found[key] = sorted((c for c in every if c.before != c.after), key=lambda c: -abs(c.after - c.before))
    return found


def headline(before: Report, after: Report) -> list[str]:
    if before.time_us == after.time_us or not (before.time_us and after.time_us):
        verdict = f"{after.time_us - before.time_us:+.2f} us"
    elif after.time_us < before.time_us:
        verdict = f"{before.time_us / after.time_us:.2f}x faster"
    else:
        verdict = f"{after.time_us / before.time_us:.2f}x slower"
    return [
        f"{before.cycles:,} -> {after.cycles:,} cycles ({after.cycles - before.cycles:+,}), "
        f"{before.time_us:,.2f} -> {after.time_us:,.2f} us: {verdict}",
        f"chip: {before.chip} -> {after.chip}; bound: {before.bound} -> {after.bound}",
        *(f"note: {note}" for note in dict.fromkeys(before.notes + after.notes)),
    ]


def tables(before: Report, after: Report) -> list[Table]:
    def row(key: str, change: Change) -> tuple[str, ...]:
        name = Verbatim(change.name) if key == "lines" else change.name
        return name, f"{change.before:,.0f}", f"{change.after:,.0f}", f"{change.after - change.before:+,.0f}"

    return [
        Table(_FIGURES[key][0], "what|>before|>after|>change", [row(key, change) for change in found[:MOST_LINES]])
        for key, found in changes(before, after).items()
        if found
    ]
