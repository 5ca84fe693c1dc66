"""Where in the source an instruction comes from."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    library: bool
    """In davsim's, the compiler's or a language's library, and so not the user's to change."""


class SiteTrait(StrEnum):
    """Those that checks and costs read. A language may state more, for its own passes."""

    LITERAL = "literal"
    """A scalar store, or an instruction with scalar data, where all of that is constants in the source."""
    OUTLINED = "outlined"
    """Inside a function that the user marked `noinline`."""
    TENSOR_API = "tensor_api"
    """Inside a call of a tensor API that davsim stands in for. The chip's parameters give the time of the vendor's."""
    QUEUE = "queue"
    """Inside a call of that API which takes a tensor from a queue, or gives it one."""
    ALLOCATION = "allocation"
    """Inside a call of that API which sets memory aside for a queue or a buffer."""


@dataclass(frozen=True)
class Site:
    frames: tuple[Frame, ...]
    """The call chain, innermost first."""
    feeds: frozenset[str] = frozenset()
    """What a scalar load's value goes on to decide: `address`, `branch`, `loop` (when a wait ends), `operand`."""
    traits: frozenset[str] = frozenset()
    high_level_call: str = ""
    """The call that it is inside, if the instructions of that call are davsim's own choice and not the vendor's."""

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
