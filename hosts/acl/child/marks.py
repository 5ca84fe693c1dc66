"""Has a host program stop at a load or a store that contends with a pending copy's use of its memory."""

from davsim.hosts.acl.races import Races
from davsim.hosts.acl.streams import Streams
from davsim.hosts.cxx.process import Mark, Process
from davsim.isa.model.records import READ, WRITE
from davsim.sim.dependencies.footprint import Rows
from davsim.sim.graph import Work

_MARKS = {READ: Mark.STOPS_STORES, WRITE: Mark.STOPS_STORES | Mark.STOPS_LOADS}
"""By what a pending copy does to the host's memory."""


class MarkedCopies:
    def __init__(self, process: Process, races: Races, streams: Streams) -> None:
        self._process, self._races, self._streams = process, races, streams
        self._marked: dict[tuple[int, Rows, int], Work] = {}
        """The last copy to use host memory, by its mode, its bytes and its chain. Marks outlast the copy, until the
        host runs into one."""
        self.has_watched = False
        """Whether the host was ever left running beside a copy that uses its memory."""

    def watch(self, mode: int, rows: Rows, work: Work) -> None:
        self._marked[mode, rows, work.chain], self.has_watched = work, True
        self._mark(rows, _MARKS[mode])

    def check_access(self, mode: int, rows: Rows) -> None:
        """The program has run into a mark. A copy that it races with is reported once."""
        host, has_raced = self._streams.host, self._races.check_host_access(mode, rows)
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


def _meet(first: Rows, second: Rows) -> bool:
    """Whether their bounds do."""
    return first.address < second.address + second.extent_bytes and second.address < first.address + first.extent_bytes
