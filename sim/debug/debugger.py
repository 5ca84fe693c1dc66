"""Moves to and fro through a launch that has already run. The prompt and the editor's adapter are views of this."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError
from davsim.sim.debug.block_order import block_by_block
from davsim.sim.debug.expressions import Expression
from davsim.sim.debug.moment import Moment, Subject
from davsim.sim.debug.operands import Watched, watch_rows
from davsim.sim.debug.playback import Playback
from davsim.sim.debug.public import only_launch
from davsim.sim.debug.stops import Breakpoint, Findings, Stop, Watchpoint
from davsim.sim.debug.tensors import global_tensors
from davsim.sim.debug.variables import Variables
from davsim.sim.debug.visits import Line, Visits, check_block, core_named
from davsim.sim.result import Result


class Debugger:
    """It starts before the launch's first instruction. Each move returns the reasons for which it stopped."""

    def __init__(self, result: Result) -> None:
        kept, findings = block_by_block(only_launch(result), result.findings)
        self.recording = recording = kept.execution.recording
        if not len(recording.rows):
            raise ArgumentError("the kernel issues no instruction, so there is nothing to step through")
        assert result._analysis
        visits = Visits(recording)
        variables = Variables(result._analysis._relaunches, visits)
        self.subject = Subject(Playback(kept), visits, global_tensors(kept), variables)
        self.findings = Findings(self.subject, findings)
        self.points: dict[int, Breakpoint | Watchpoint] = {}
        self.catches_findings = False
        self.moment = Moment(self.subject, 0, 0, 1)
        self._has_moved = False
        self._numbers = count(1)

    def close(self) -> None:
        self.subject.playback.close()
        self.subject.variables.close()

    def line_named(self, text: str) -> Line:
        return self.subject.visits.line_named(text, self.moment.chain[-1].file, to_pass=True)

    def break_at(self, line: Line, condition: str = "") -> Breakpoint:
        point = Breakpoint(0, self.subject, line, Expression(condition) if condition else None)
        point.check()
        point.number = next(self._numbers)
        self.points[point.number] = point
        return point

    def watch(self, text: str) -> Watchpoint:
        point = Watchpoint(0, self.moment, Expression(text))
        point.number = next(self._numbers)
        self.points[point.number] = point
        return point

    def restart(self) -> list[Stop]:
        self.moment, self._has_moved = Moment(self.subject, 0, 0, 1), False
        return [Stop(self.moment, "start")]

    def resume(self) -> list[Stop]:
        total = len(self.recording.rows)
        start, end = self.moment.issued + self._has_moved, total + 1
        stops: list[Stop] = []
        for source in self._sources():
            for stop in source.stops(start, end):
                stops.append(stop)
                end = stop.moment.issued + 1
                break
        stops = [stop for stop in stops if stop.moment.issued == end - 1]
        return self._go(stops or [Stop(self._on_core(total, self.moment.core), "end")])

    def resume_backwards(self) -> list[Stop]:
        """Conditions are tried from the start on, since memory can only be replayed forwards."""
        stops = [stop for source in self._sources() for stop in deque(source.stops(0, self.moment.issued), 1)]
        latest = max((stop.moment.issued for stop in stops), default=0)
        return self._go([stop for stop in stops if stop.moment.issued == latest]) if stops else self.restart()

    def step(self) -> list[Stop]:
        """To the next line, which may be in a function that this one calls."""
        moment = self.moment
        if moment.upcoming is not None and moment.depth < len(moment.whole_chain):
            return self._go([Stop(replace(moment, depth=moment.depth + 1), "step")])
        return self._forward(self._visit_starts(moment.depth + 1), moment.depth + 1)

    def step_over(self) -> list[Stop]:
        return self._forward(self._visit_starts(self.moment.depth), self.moment.depth)

    def step_out(self) -> list[Stop]:
        depth = self.moment.depth - 1
        return self._forward(self._visit_starts(depth) if depth else self.moment.rows[:0], max(depth, 1))

    def step_instruction(self) -> list[Stop]:
        return self._forward(self.moment.rows, None)

    def step_back(self) -> list[Stop]:
        """To the line before, with its calls taken as part of it."""
        starts = self._visit_starts(self.moment.depth)
        earlier = starts[starts < self.moment.issued]
        if not len(earlier):
            return self._go([Stop(self.moment, "step", "this is the block's first line")])
        return self._arrive(int(earlier[-1]), self.moment.depth)

    def go_to_finding(self, number: int) -> list[Stop]:
        total = len(self.findings.findings)
        if not 1 <= number <= total:
            hint = f"the nearest is finding {min(max(number, 1), total)}" if total else "the run has none"
            raise ArgumentError(f"there is no finding {number}; {hint}")
        return self._go([self.findings.stop_at(number - 1)])

    def cores(self) -> list[int]:
        return [int(core) for core in np.unique(self.recording.rows["core"])]

    def seen_from(self, core: int) -> Moment:
        return self.moment if core == self.moment.core else self._on_core(self.moment.issued, core)

    def choose_core(self, text: str) -> None:
        """The moment stays."""
        self.moment = self.seen_from(core_named(self.recording, text, self.cores()))

    def go_to_block(self, block: int) -> list[Stop]:
        """To its first line."""
        blocks = self.recording.rows["block"]
        check_block(block, blocks)
        row = int(np.argmax(blocks == block))
        return self._go([Stop(Moment(self.subject, row, row, 1), "step")])

    def operands(self) -> Watched:
        """Of the line that is about to run, as they are and as they will be."""
        moment = self.moment
        if moment.upcoming is None:
            raise ArgumentError("this block has no line left to run; go `back` first")
        line = Line(*moment.chain[-1][:2])
        spans = self.subject.visits.of_line(line)
        on_core = self.recording.rows["core"][spans.first] == moment.core
        at = int(np.searchsorted(spans.first[on_core], moment.upcoming, "right")) - 1
        rows = moment.rows[(spans.first[on_core][at] <= moment.rows) & (moment.rows <= spans.last[on_core][at])]
        return watch_rows(self.subject.playback, self.subject.arrays, line, rows, (at + 1, int(on_core.sum())))

    def _sources(self) -> Iterator[Breakpoint | Watchpoint | Findings]:
        yield from self.points.values()
        if self.catches_findings:
            yield self.findings

    def _go(self, stops: list[Stop]) -> list[Stop]:
        self.moment, self._has_moved = stops[0].moment, True
        points = [self.points.get(stop.number) for stop in stops]
        return [
            stop._replace(text=point.describe(stop)) if isinstance(point, Watchpoint) else stop
            for stop, point in zip(stops, points, strict=True)
        ]

    def _on_core(self, issued: int, core: int) -> Moment:
        """In the block that the core has last issued a row of, or else its first."""
        rows = np.flatnonzero(self.recording.rows["core"] == core)
        moment = Moment(self.subject, issued, int(rows[max(int(np.searchsorted(rows, issued)) - 1, 0)]), 1)
        return replace(moment, depth=len(moment.whole_chain))

    def _visit_starts(self, depth: int) -> Array:
        """Of the block that is looked at."""
        return np.intersect1d(self.subject.visits.at_depth(depth).first, self.moment.rows, assume_unique=True)

    def _forward(self, starts: Array, depth: int | None) -> list[Stop]:
        """To the next of these rows. After the last comes the block's end, and after that the next block."""
        moment, total = self.moment, len(self.recording.rows)
        if moment.upcoming is None:
            if moment.issued == total:
                return self._go([Stop(moment, "end")])
            return self._go([Stop(Moment(self.subject, moment.issued, moment.issued, 1), "step")])
        later = starts[starts > moment.upcoming]
        if len(later):
            return self._arrive(int(later[0]), depth)
        # What the block has issued may wait for another core before it runs.
        playback, end = self.subject.playback, int(moment.rows[-1]) + 1
        ran = moment.rows[playback.positions[moment.rows] < len(playback.order)]
        end = max(end, int(playback.issued_after(ran).max(initial=0)))
        return self._go([Stop(replace(moment, issued=end, hit=None), "step")])

    def _arrive(self, row: int, depth: int | None) -> list[Stop]:
        """A call that is entered anew is shown at the caller's line first. With no `depth`, the innermost is shown."""
        old, new = self.moment.whole_chain, self.subject.visits.chain(row)
        common = next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), len(new))
        depth = len(new) if depth is None else min(depth, common + 1, len(new))
        return self._go([Stop(Moment(self.subject, row, row, depth), "step")])
