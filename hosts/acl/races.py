"""Races between streams, and between a stream and the host's calls, loads and stores."""

from collections.abc import Callable, Sequence

from davsim.hosts.acl.memory import Block, Memory
from davsim.hosts.acl.misuse import Misuse
from davsim.hosts.acl.streams import DEFAULT_STREAM, Stream, StreamName, Streams
from davsim.isa.model.records import WRITE
from davsim.sim.dependencies.footprint import Footprint, Rows
from davsim.sim.dependencies.pending import Activity, Race
from davsim.sim.graph import Work
from davsim.traces.findings import Location

Submitted = Activity[StreamName | None]


class Races:
    def __init__(self, misuse: Misuse, memory: Memory, streams: Streams, *, checks: bool) -> None:
        self._misuse, self._memory, self._streams = misuse, memory, streams
        self.checks = checks
        self.fix: Callable[[Race[StreamName | None]], str] = _fix_in_acl
        """Words the wait that is missing."""

    def activity(self, label: str, stream: Stream | None, measure: Callable[[], Footprint]) -> Submitted:
        """Of the call that is being served."""
        if stream is None:
            return Activity(label, self._misuse.locate(self._misuse.call, "on the host"), None, measure)
        place = "the default stream" if stream.name.own == DEFAULT_STREAM else stream.name.own
        return Activity(label, self._misuse.locate(self._misuse.call, f"queued on {place}"), stream.name, measure)

    def check_queued(self, work: Work, activity: Submitted) -> None:
        if self.checks:
            self._report(work, activity)
            self._streams.pending.add(work, activity)

    def check_call(self, stream: Stream | None, *touched: tuple[int, Rows], verb: str = "") -> None:
        """Queues the call on the stream. With none, the host does it at once and waits for nothing."""
        activity = self.activity(self._misuse.call.name, stream, lambda: Footprint.of_rows(*touched))
        if stream:
            self.check_queued(self._streams.advance(stream), activity)
        else:
            self._report(self._streams.host, activity, verb)

    def check_host_access(self, mode: int, rows: Rows) -> bool:
        """A load or a store by the host's own code. Returns whether it races."""
        return self._report(
            self._streams.host, self.activity("the host", None, lambda: Footprint.of_rows((mode, rows)))
        )

    def check_reuse(self, stream: Stream, block: Block, fix: str) -> None:
        """An allocator may hand this freed block out again, to work on the stream."""
        activity = self.activity("the next tensor", stream, lambda: Footprint.of_rows((WRITE, block.whole.rows)))
        for race in self._streams.pending.races(self._streams.position(stream), activity):
            self._misuse.add(race.finding(self._memory.name_bytes, fix, "may take the place of"))

    def _report(self, work: Work, activity: Submitted, verb: str = "") -> bool:
        races = self._streams.pending.races(work, activity)
        for race in races:
            self._misuse.add(race.finding(self._memory.name_bytes, self.fix(race), verb))
        return bool(races)


def _fix_in_acl(race: Race[StreamName | None]) -> str:
    earlier, later = race.earlier, race.later
    assert earlier.owner
    if later.owner is None:
        return f"before {place_of(later.lines, 'this')} add aclrtSynchronizeStream({earlier.owner.awaited});"
    if earlier.owner.awaited == later.owner.awaited:
        recorder, waiter = earlier.owner.own, later.owner.own
    else:
        recorder, waiter = earlier.owner.awaited, later.owner.awaited
    return (
        f"after {place_of(earlier.lines, 'the first')} add aclrtRecordEvent(event, {recorder});\n"
        f"before {place_of(later.lines, 'the second')} add aclrtStreamWaitEvent({waiter}, event);"
    )


def place_of(lines: Sequence[Location], unknown: str) -> str:
    return f"{lines[0].file.rpartition('/')[2]}:{lines[0].line}" if lines else unknown
