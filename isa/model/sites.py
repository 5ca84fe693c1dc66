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
    """For a scalar load, what its value goes on to decide: `address`, `branch`, `loop` (when a wait ends), `operand`.

    For a scalar store or an instruction with scalar data, `literal` if all of that is constants in the source.
    For any site, `outlined` if it runs inside a function that the user marked `noinline`.
    """

    @property
    def steers(self) -> bool:
        """Whether it loads a value that decides an address or a branch."""
        return not self.feeds.isdisjoint(("address", "branch", "loop"))

    @property
    def call(self) -> str:
        """The library's function that the user's line called; empty if that line holds the instruction itself."""
        user = next((depth for depth, frame in enumerate(self.frames) if not frame.library), len(self.frames))
        return self.frames[user - 1].function if user else ""

    def name(self, instruction: str) -> str:
        """An instruction from here, as the user knows it."""
        return f"{self.call} ({instruction})" if self.call not in ("", instruction) else instruction

    @property
    def user_frames(self) -> tuple[Frame, ...]:
        return tuple(frame for frame in self.frames if not frame.library) or self.frames[-1:]
