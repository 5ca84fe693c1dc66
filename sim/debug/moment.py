"""A launch at one moment, as seen from one block on one core: its line, and what its names hold."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, suggest
from davsim.isa.model.records import GLOBAL_SPACE
from davsim.sim.debug.playback import Playback
from davsim.sim.debug.tensors import BYTES, Masked, Tensor, local_tensor, meant_at
from davsim.sim.debug.variables import Variables
from davsim.sim.debug.visits import Chain, Visits

_NUMBER_TYPES = r"u?int(?:\d+_t)?|unsigned|long|short|size_t|float|half|bool"


@dataclass(frozen=True)
class Subject:
    """What all moments of a launch share."""

    playback: Playback
    visits: Visits
    arrays: list[Tensor]
    variables: Variables


@dataclass(frozen=True)
class Moment:
    subject: Subject
    issued: int
    """How many rows all cores have issued."""
    focus: int
    """Any row of the block and the core that are looked at."""
    depth: int
    """How many calls deep the line that is shown lies, from 1."""
    hit: int | None = None
    """In a breakpoint's condition, how often the core has come to it."""

    @property
    def core(self) -> int:
        return int(self.subject.playback.recording.rows["core"][self.focus])

    @property
    def block(self) -> int:
        return int(self.subject.playback.recording.rows["block"][self.focus])

    @cached_property
    def rows(self) -> Array:
        """All those of the block on the core."""
        return self.subject.visits.rows_beside(self.focus)

    @cached_property
    def upcoming(self) -> int | None:
        """The row that it issues next; None if it has issued all."""
        if self.issued == self.focus:
            return self.focus
        at = int(np.searchsorted(self.rows, self.issued))
        return int(self.rows[at]) if at < len(self.rows) else None

    @cached_property
    def whole_chain(self) -> Chain:
        """Of the next row, or else of the last."""
        return self.subject.visits.chain(int(self.rows[-1]) if self.upcoming is None else self.upcoming)

    @property
    def chain(self) -> Chain:
        return self.whole_chain[: self.depth]

    def local_tensors(self) -> dict[str, Tensor]:
        buffers = self.subject.playback.recording.buffers_at(self.focus)
        return {name: self._local_tensor(name) for name in dict.fromkeys(buffer.name for buffer in buffers)}

    def _local_tensor(self, name: str) -> Tensor:
        recording = self.subject.playback.recording
        buffers = recording.buffers_at(self.focus)
        namesakes = [buffer for buffer in buffers if buffer.name == name]
        return local_tensor(meant_at(recording, namesakes, self.issued, self.chain[-1]), buffers)

    def numbers(self) -> dict[str, Masked]:
        known = {"block": self.block, "core": self.subject.playback.recording.machine.cores[self.core].index}
        if self.hit is not None:
            known["hit"] = self.hit
        return {name: np.ma.asarray(number) for name, number in known.items()}

    @cached_property
    def variables(self) -> dict[str, Masked]:
        """The scalar program's, as the line sees them. Raises ArgumentError where they cannot be had."""
        if self.upcoming is None:
            raise ArgumentError("a block has no scalar variables after its last instruction")
        return self.subject.variables.at(self.upcoming, self.chain[-1])

    def look_up(self, name: str) -> Tensor | Masked:
        """Variables take long to find, so they come first only for a name that the source declares as a number."""
        recording, path, frame = self.subject.playback.recording, name.replace("->", "."), self.chain[-1]
        is_number = _is_declared_as_number(path, recording.sources.get(frame.file, ""), frame.line)
        # A condition comes here at every hit, so the usual names are tried by themselves.
        if not is_number and path in (numbers := self.numbers()):
            return numbers[path]
        if not is_number and any(buffer.name == path for buffer in recording.buffers_at(self.focus)):
            return self._local_tensor(path)
        known, obstacle = self._without_variables, ""
        if not is_number and path in known:
            return known[path]
        try:
            known = known | self.variables
        except ArgumentError as error:
            obstacle = f" ({error})"
        if path not in known:
            members = [other for other in known if other.startswith(f"{path}.")]
            hint = f"give one of its members: {', '.join(members)}" if members else suggest(path, known)
            raise ArgumentError(f"no tensor or number is called {name!r} here{obstacle}; {hint}")
        return known[path]

    @cached_property
    def _without_variables(self) -> dict[str, Tensor | Masked]:
        """A local tensor hides an array of the same name, which is also `GM.name`."""
        machine = self.subject.playback.recording.machine
        known: dict[str, Tensor | Masked] = {}
        for space, memory in enumerate(machine.memories):
            if space != GLOBAL_SPACE and machine.has_memory(machine.cores[self.core].kind, space):
                known[memory.name] = Tensor(memory.name, space, 0, BYTES, (memory.size_bytes,))
        for prefix in ("", f"{machine.memories[GLOBAL_SPACE].name}."):
            known |= {prefix + array.name: array for array in self.subject.arrays}
        return known | self.local_tensors() | self.numbers()

    def read(self, tensor: Tensor, offsets: Array) -> Masked:
        playback = self.subject.playback
        return tensor.read(playback, playback.executed_before(self.issued), self.focus, offsets)


@lru_cache(maxsize=256)
def _is_declared_as_number(name: str, source: str, line: int) -> bool:
    above = "\n".join(source.split("\n")[:line])
    return re.search(rf"\b(?:{_NUMBER_TYPES})\s+{re.escape(name)}\b", above) is not None
