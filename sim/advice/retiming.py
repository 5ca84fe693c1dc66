"""Times a changed recording, and turns the cycles that it saves against the unchanged one into `Advice`."""

from collections.abc import Iterable
from dataclasses import dataclass

from davsim.base.progress import announce
from davsim.isa.model.costs import Costs
from davsim.sim.timing import estimate
from davsim.traces.findings import Location
from davsim.traces.recording import Recording
from davsim.traces.report.model import Advice

_FEW_ROWS = 1000
"""Below this, timing again many times costs less than loading the compiled engine."""


@dataclass
class Baseline:
    recording: Recording
    costs: Costs
    l2: str

    def __post_init__(self) -> None:
        # Not the stored figure, which another version of davsim may have made.
        self.cycles = self.retime(self.recording, self.costs)

    def retime(self, recording: Recording, costs: Costs | None = None) -> int:
        announce("timing changes to the kernel")
        engine = "simpy" if len(recording.rows) < _FEW_ROWS else "replay"
        timing = estimate(recording, l2=self.l2, engine=engine, costs=costs)
        # A change with which the kernel does not finish gains nothing.
        finishes = recording is self.recording or (timing.end[recording.order] >= 0).all()
        return timing.cycles if finishes else self.cycles

    def gain(self, cycles: int) -> float:
        return 1 - cycles / self.cycles if self.cycles else 0.0

    def advice(self, kind: str, message: str, sites: Iterable[int], cycles: int) -> Advice:
        places: dict[Location, None] = {}
        for site in sites:
            places.update(dict.fromkeys(self.recording.locate_site(site)[:1]))
        cycles = min(cycles, self.cycles)
        return Advice(kind, message, tuple(places), self.cycles - cycles, self.gain(cycles))
