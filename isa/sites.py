"""Where in the source an instruction comes from."""

from dataclasses import dataclass
from typing import NamedTuple


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    library: bool
    """In davsim's, the compiler's or PTO's headers, and so not the user's to change."""


@dataclass(frozen=True)
class Site:
    frames: tuple[Frame, ...]
    """The call chain, innermost first."""
    feeds: frozenset[str] = frozenset()
    """For a scalar load, what its value goes on to decide: `address`, `branch`, `loop` (when one ends), `operand`."""

    @property
    def user_frames(self) -> tuple[Frame, ...]:
        return tuple(frame for frame in self.frames if not frame.library) or self.frames[-1:]
