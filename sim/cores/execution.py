"""What the two ways of running a program have in common: where they pause, and what they leave."""

from dataclasses import dataclass, field
from typing import Protocol

from davsim.isa.model.instruction import Form
from davsim.isa.model.machine import Core
from davsim.isa.model.records import Op
from davsim.isa.model.sites import Frame, Site
from davsim.sim.engine.labels import Origins
from davsim.traces.recording import Recording


@dataclass(eq=False)
class Execution:
    """A launch that has run, and has been neither checked nor timed."""

    recording: Recording
    forms: dict[Op, Form]
    """Each instruction's compiled form, for replaying the rows."""
    coverage: dict[str, dict[int, bool]] = field(default_factory=dict)
    """For each user file, its lines that have an effect, and whether any core reached them."""
    origins: Origins | None = None
    """What the labels of definedness stand for."""


@dataclass(frozen=True)
class Position:
    """The instruction that a paused launch will issue next."""

    instruction: str
    site: Site
    core: Core
    block: int
    issued: int
    """How many instructions all cores have issued before it."""

    @property
    def frame(self) -> Frame:
        """The user's own line."""
        return self.site.user_frames[0]


class Run(Protocol):
    def advance(self, *, pausing: bool) -> Position | Execution:
        """Runs to the end or, with `pausing`, until just before the next instruction at which it has not paused."""

    def close(self) -> None:
        """Frees what an unfinished run holds."""
