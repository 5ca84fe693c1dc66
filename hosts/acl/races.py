"""Races between streams, and between a stream and the host's calls, loads and stores."""

from collections.abc import Callable

from davsim.hosts.acl.memory import Memory
from davsim.hosts.acl.misuse import Misuse
from davsim.hosts.acl.streams import Stream, StreamName, Streams
from davsim.hosts.cxx.process import Mark, Process
from davsim.isa.model.records import READ, WRITE
from davsim.sim.dependencies.footprint import Footprint, Rows
from davsim.sim.dependencies.pending import Activity, Race
from davsim.sim.graph import Work
from davsim.traces.findings import Location

Submitted = Activity[StreamName | None]

_MARKS = {READ: Mark.STOPS_STORES, WRITE: Mark.STOPS_STORES | Mark.STOPS_LOADS}
"""By what a pending copy does to the host's memory."""


class Races:
    def __init__(self, process: Process, misuse: Misuse, memory: Memory, streams: Streams, *, checks: bool) -> None:
        self._process, self._misuse, self._memory, self._streams = process, misuse, memory, streams
        self._checks = checks
        self._marked: dict[tuple[int, Rows, int], Work] = {}
        """The last copy to use host memory, by its mode, its bytes and its chain. Marks outlast the copy, until the
        host runs into one."""
        self.has_watched = False
        """Whether the host was ever left running beside a copy that uses its memory."""

    def activity(self, label: str, stream: Stream | None, measure: Callable[[], Footprint]) -> Submitted:
        """Of the call that is being served."""
        if stream is None:
            return Activity(label, self._misuse.locate(self._misuse.call, "on the host"), None, measure)
        place = "the default stream" if stream.name.own == "nullptr" else stream.name.own
        return Activity(label, self._misuse.locate(self._misuse.call, f"queued on {place}"), stream.name, measure)

    def check_queued(self, work: Work, activity: Submitted) -> None:
        if self._checks:
            self._report(work, activity)
            self._streams.pending.add(work, activity)

    def check_call(self, stream: Stream | None, *touched: tuple[int, Rows], verb: str = "") -> None:
        """Queues the call on the stream. With none, the host does it at once and waits for nothing."""
        activity = self.activity(self._misuse.call.name, stream, lambda: Footprint.of_rows(*touched))
        if stream:
            self.check_queued(self._streams.advance(stream), activity)
        else:
            self._report(self._streams.host, activity, verb)

    def watch(self, mode: int, rows: Rows, work: Work) -> None:
        """Has the program stop at a load or a store that contends with a copy's use of its memory."""
        if self._checks:
            self._marked[mode, rows, work.chain], self.has_watched = work, True
            self._mark(rows, _MARKS[mode])

    def check_host_access(self, mode: int, rows: Rows) -> None:
        """The program has run into a mark. A copy that it races with is reported once."""
        host = self._streams.host
        has_raced = self._report(host, self.activity("the host", None, lambda: Footprint.of_rows((mode, rows))))
        done = [key for key, work in self._marked.items() if host.reaches(work) or (has_raced and _meet(key[1], rows))]
        for key in done:
            del self._marked[key]
            self._mark(key[1], Mark.NONE)
        for copy_mode, live, _ in self._marked:
            if any(_meet(live, cleared) for _, cleared, _ in done):
                self._mark(live, _MARKS[copy_mode])

    def _mark(self, rows: Rows, mark: Mark) -> None:
        for start in rows.starts():
            self._process.mark(start, rows.width_bytes, mark)

    def _report(self, work: Work, activity: Submitted, verb: str = "") -> bool:
        races = self._streams.pending.races(work, activity)
        for race in races:
            self._misuse.add(race.finding(self._memory.name_bytes, _fix(race), verb))
        return bool(races)


def _meet(first: Rows, second: Rows) -> bool:
    """Whether their bounds do."""
    return first.address < second.address + second.extent_bytes and second.address < first.address + first.extent_bytes


def _fix(race: Race[StreamName | None]) -> str:
    earlier, later = race.earlier, race.later
    assert earlier.owner
    if later.owner is None:
        return f"before {_place(later.lines, 'this')} add aclrtSynchronizeStream({earlier.owner.awaited});"
    if earlier.owner.awaited == later.owner.awaited:
        recorder, waiter = earlier.owner.own, later.owner.own
    else:
        recorder, waiter = earlier.owner.awaited, later.owner.awaited
    return (
        f"after {_place(earlier.lines, 'the first')} add aclrtRecordEvent(event, {recorder});\n"
        f"before {_place(later.lines, 'the second')} add aclrtStreamWaitEvent({waiter}, event);"
    )


def _place(lines: tuple[Location, ...], unknown: str) -> str:
    return f"{lines[0].file.rpartition('/')[2]}:{lines[0].line}" if lines else unknown
