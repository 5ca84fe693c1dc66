"""Follows undefined device memory across launches and copies, and judges it when the host takes it as a result.

The engine knows which bytes are undefined. This keeps, for each block, the lines that made them so.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.hosts.acl.memory import Block, Memory, Span
from davsim.hosts.acl.misuse import Misuse
from davsim.hosts.acl.races import Submitted
from davsim.isa.model.footprints import ends
from davsim.isa.model.records import GLOBAL_SPACE, READ, WRITE
from davsim.sim.cores.execution import Execution
from davsim.sim.cores.explain_unset import Cause, cause_of, distinct
from davsim.sim.dependencies.footprint import Footprint
from davsim.sim.engine.labels import DEFINED, UNKNOWN, UNWRITTEN, Origins
from davsim.sim.engine.state import GRANULE_BYTES
from davsim.traces.findings import Finding, Location

_WORKSPACE = re.compile(r"work_?space|scratch", re.IGNORECASE)
_UNTRACED = Cause("memory that was never written", ())


@dataclass(frozen=True)
class _Garbage:
    """Bytes that were computed from undefined ones and stored."""

    cause: Cause
    stored: tuple[Location, ...]
    start: int
    end: int
    """These two are the offsets between which the bytes lie."""
    is_from_device: bool
    """Whether they come from unwritten bytes of an allocation, rather than from a core's own memory."""
    involves_kernel: bool = True
    """False if a framework's own operators made them from memory that no kernel was given."""


@dataclass
class _History:
    """Of a block that has undefined bytes."""

    left_by: tuple[Location, ...] = ()
    """The last launch to write it, or else the last that was given it."""
    is_argument: bool = False
    is_output: bool = False
    """Whether a kernel wrote part of it."""
    is_read: bool = False
    """By a kernel."""
    workspace: range = range(0)
    garbage: dict[tuple[Location, ...], _Garbage] = field(default_factory=dict)
    """By the lines of its cause, the latest last."""

    def add(self, garbage: _Garbage) -> None:
        known = self.garbage.pop(garbage.cause.locations, garbage)
        start, end = min(known.start, garbage.start), max(known.end, garbage.end)
        self.garbage[garbage.cause.locations] = replace(garbage, start=start, end=end)


class _Taken(NamedTuple):
    """Bytes of a block that the host takes as a result."""

    block: Block
    history: _History
    start: int
    labels: Array
    """From that offset on. The bytes that are not taken count as defined."""
    size_bytes: int
    subject: str
    here: tuple[Location, ...]


class HostCopy(NamedTuple):
    """An output in the host's memory, with an error that stands unless the undefined bytes are spare room."""

    error: Finding
    address: int
    is_defined: Array
    is_blamed: Array
    """The undefined bytes that the error is about."""


class Unwritten:
    def __init__(self, misuse: Misuse, memory: Memory, defer: Callable[[HostCopy], None]) -> None:
        """`defer` takes the errors that depend on what the host reads of its copy."""
        self._misuse, self._memory, self._defer = misuse, memory, defer
        self._histories: dict[Block, _History] = {}
        self._judges = True

    def resume(self) -> None:
        """Judges again after a launch that was stopped. What has been left unwritten so far is let off."""
        if not self._judges:
            for block in self._histories:
                self._memory.mark_written(block.whole)
            self._judges, self._histories = True, {}

    def forget(self, block: Block) -> None:
        self._histories.pop(block, None)

    def note_launch(self, execution: Execution, launch: Submitted, pointers: Mapping[str, int]) -> None:
        """`pointers` are the launch's arguments, by the names of their parameters."""
        if not (self._memory.tracks and execution.origins):
            return
        # What a kernel that was stopped leaves unwritten is no news.
        self._judges &= execution.recording.launches[-1].complete
        given = [block for block in map(self._memory.block_at, pointers.values()) if block and block.allocation]
        written = self._memory.written_blocks()
        involved = [block for block in dict.fromkeys([*given, *written]) if _has_undefined(block.whole)]
        inherited = [
            garbage
            for block, history in self._histories.items()
            if history.garbage and (_pieces(launch.footprint, block)["mode"] != WRITE).any()
            for garbage in history.garbage.values()
        ]
        for block in written:
            if block in involved:
                self._note_garbage(block, execution, execution.origins, launch.footprint, inherited)
            else:
                self.forget(block)
        for block in involved:
            history = self._histories.setdefault(block, _History())
            history.workspace = _workspace(block, pointers) or history.workspace
            history.is_argument = True
            history.is_read |= bool((_pieces(launch.footprint, block)["mode"] == READ).any())
            if block in written or not history.is_output:
                history.is_output = block in written
                history.left_by = (
                    *_noted(launch.lines, f"this launch leaves bytes of {block.name} unwritten"),
                    *_noted(_store_near(launch.footprint, block, None), f"last store to {block.name}"),
                )

    def _note_garbage(
        self, block: Block, execution: Execution, origins: Origins, footprint: Footprint, inherited: list[_Garbage]
    ) -> None:
        assert block.allocation
        history = self._histories.setdefault(block, _History())
        offsets, labels = block.allocation.computed_from_undefined()
        labels = origins.table["whole"][labels]
        if UNKNOWN not in labels:
            history.garbage.clear()
        for label in np.unique(labels).tolist():
            start, last = offsets[labels == label][[0, -1]].tolist()
            stored = _noted(_store_near(footprint, block, start), f"stored to {block.name}")
            if label == UNKNOWN:  # The engine's mark for what an earlier launch computed.
                for garbage in inherited:
                    history.add(replace(garbage, stored=stored, start=start, end=last + 1, involves_kernel=True))
                continue
            cause, source = cause_of(execution.recording, origins, label), self._source(origins.table[label])
            if source:
                cause = cause._replace(locations=(*self._why_unwritten(source), *cause.locations))
            history.add(_Garbage(cause, stored, start, last + 1, is_from_device=source is not None))
        block.allocation.forget_origins()

    def _source(self, origin: Array) -> Block | None:
        """The block whose unwritten bytes a label stands for."""
        address = int(origin["start"])
        block = self._memory.block_at(address) if origin["space"] == GLOBAL_SPACE else None
        return block if block and address < block.address + block.size_bytes else None

    def _why_unwritten(self, block: Block) -> tuple[Location, ...]:
        history = self._histories.get(block)
        made = self._misuse.locate(block.made, f"{block.name} is allocated here")
        return (*made, *history.left_by) if history and history.is_output else made

    def note_copy(self, target: Span, source: Span) -> None:
        """Within the device."""
        if not (self._memory.tracks and _has_undefined(source)):
            self._memory.mark_written(target)
            return
        assert target.block and target.allocation and source.block and source.allocation
        labels = target.allocation.labels(*target.bounds)
        target.rows_in(labels)[:] = source.rows_in(source.allocation.labels(*source.bounds))
        target.allocation.set_labels(target.bounds[0], labels)
        self.inherit(target, source)

    def inherit(self, target: Span, source: Span) -> None:
        """Undefined bytes of the target come from those of the source."""
        assert target.block and source.block
        history, theirs = self._histories.setdefault(target.block, _History()), self._histories.get(source.block)
        if theirs is None:
            return
        copied = self._misuse.locate(self._misuse.call, f"copied to {target.block.name}")
        if theirs.is_output:
            history.is_output, history.left_by = True, distinct((*theirs.left_by, *copied))
        start, end = target.bounds
        for garbage in _within(theirs, *source.bounds):
            history.add(replace(garbage, stored=distinct((*garbage.stored, *copied)), start=start, end=end))

    def note_output(self, block: Block) -> None:
        """A kernel that is not simulated has written part of it."""
        history = self._histories.setdefault(block, _History())
        history.is_argument = history.is_output = True
        history.left_by = self._misuse.locate(self._misuse.call, f"this call leaves bytes of {block.name} unwritten")

    def note_computed(
        self, target: Block, start: int, end: int, sources: Iterable[Block], *, is_kernel: bool = False
    ) -> None:
        """An operator that is not simulated has stored bytes within these offsets, from undefined ones."""
        here = self._misuse.locate(self._misuse.call, f"computed by {self._misuse.call.name}")[:1]
        made = []
        for source in sources:
            theirs = self._histories.get(source, _History())
            made += [replace(item, stored=distinct((*item.stored, *here))) for item in theirs.garbage.values()]
            if not theirs.garbage or (theirs.is_output and _has_unwritten(source)):
                cause = Cause(f"bytes of {source.name} that were never written", self._why_unwritten(source))
                is_result = is_kernel or (theirs.is_argument and not _WORKSPACE.search(source.name))
                made.append(_Garbage(cause, here, start, end, is_from_device=True, involves_kernel=is_result))
        history = self._histories.setdefault(target, _History())
        for garbage in made:
            history.add(replace(garbage, start=start, end=end))

    def is_unread_output(self, block: Block) -> bool:
        """Whether kernels wrote part of it and read none, so that it is no scratch space."""
        history = self._histories.get(block)
        return history is not None and history.is_output and not history.is_read

    def judge(self, span: Span, takes: str, here: tuple[Location, ...], copy_address: int = 0) -> None:
        """The host takes these bytes as a result. `takes` says how, as in `aclrtMemcpy copies back`.

        `copy_address` is where it has them, if they are in one piece there."""
        if not (self._memory.tracks and span.block and _has_undefined(span)):
            return
        is_taken = np.zeros(span.rows.extent_bytes, np.bool_)
        span.rows_in(is_taken)[:] = True
        taken = self._taken(span.block, span.bounds[0], is_taken, takes, here)
        if taken is None:
            return
        is_defined = taken.labels == DEFINED
        for finding, is_blamed in (
            (_unwritten_finding(taken), taken.labels == UNWRITTEN),
            (_garbage_finding(taken), taken.labels > UNWRITTEN),
        ):
            if finding and finding.severity == "error" and copy_address and is_defined.any():
                self._defer(HostCopy(finding, copy_address, is_defined, is_blamed))
            elif finding:
                self._misuse.add(finding)

    def findings(
        self, block: Block, start: int, is_taken: Array, takes: str, here: tuple[Location, ...]
    ) -> list[Finding]:
        """As `judge`, for any bytes from the offset `start` on, and reporting nothing."""
        taken = self._taken(block, start, is_taken, takes, here)
        return list(filter(None, (_unwritten_finding(taken), _garbage_finding(taken)))) if taken else []

    def of_unread_output(self, block: Block) -> list[Finding]:
        """The error, if kernels wrote part of it and nothing has read it."""
        if not (self.is_unread_output(block) and _has_undefined(block.whole)):
            return []
        made = self._misuse.locate(block.made, "allocated here")
        taken = self._taken(block, 0, np.ones(block.size_bytes, np.bool_), "the host is left with the", made)
        return list(filter(None, [_unwritten_finding(taken)])) if taken else []

    def _taken(
        self, block: Block, start: int, is_taken: Array, takes: str, here: tuple[Location, ...]
    ) -> _Taken | None:
        history = self._histories.get(block, _History())
        if not (self._judges and block.allocation) or _WORKSPACE.search(block.name) or start in history.workspace:
            return None
        labels = block.allocation.labels(start, start + len(is_taken))
        labels[~is_taken] = DEFINED
        count = int(np.count_nonzero(is_taken))
        return _Taken(block, history, start, labels, count, f"{takes} {count:,} bytes of {block.name}", here)


def _unwritten_finding(taken: _Taken) -> Finding | None:
    history, is_unwritten = taken.history, taken.labels == UNWRITTEN
    count = np.count_nonzero(is_unwritten)
    if count < taken.size_bytes and not (history.is_output and count):
        return None
    amount = "none of which was ever" if count == taken.size_bytes else f"{count:,} of which were never"
    message = f"{taken.subject}, {amount} written, the first at offset {taken.start + is_unwritten.argmax()}"
    locations = distinct((*history.left_by, *taken.here))
    if not (history.is_output or history.is_argument):
        return Finding("uninitialized", "warning", message, locations)
    fix = f"have the kernel write them; or, if they are no result, leave them out or clear {taken.block.name} first"
    return Finding("uninitialized", "error", message, locations, fix)


def _garbage_finding(taken: _Taken) -> Finding | None:
    """A store moves whole granules, so what a core leaves after a result, in the same one, may be padding."""
    offsets, allocation = taken.start + np.flatnonzero(taken.labels > UNWRITTEN), taken.block.allocation
    if not (len(offsets) and allocation):
        return None
    heads = offsets - offsets % GRANULE_BYTES
    fills_granules = bool((allocation.labels(heads[0], heads[-1] + 1)[heads - heads[0]] == DEFINED).all())
    known = _within(taken.history, taken.start, taken.start + len(taken.labels))
    known = known or [_Garbage(_UNTRACED, (), 0, 0, is_from_device=True)]
    garbage = max(reversed(known), key=lambda item: (item.involves_kernel, item.is_from_device))
    cause, locations = garbage.cause, distinct((*garbage.cause.locations, *garbage.stored, *taken.here))
    message = f"{taken.subject}, {len(offsets):,} of which come from {cause.words}, the first at offset {offsets[0]}"
    if fills_granules and not garbage.is_from_device:
        note = f"they only fill up blocks of {GRANULE_BYTES} B that start with results, and so may be padding"
        return Finding(cause.kind, "warning", message, locations, cause.fix, notes=(note,))
    return Finding(cause.kind, "error" if garbage.involves_kernel else "warning", message, locations, cause.fix)


def _has_undefined(span: Span) -> bool:
    """Within its bounds."""
    return span.allocation is not None and not span.allocation.is_defined(*span.bounds)


def _has_unwritten(block: Block) -> bool:
    return block.allocation is not None and UNWRITTEN in block.allocation.undefined()[1]


def _within(history: _History, start: int, end: int) -> list[_Garbage]:
    return [garbage for garbage in history.garbage.values() if garbage.start < end and start < garbage.end]


def _pieces(footprint: Footprint, block: Block) -> Array:
    return footprint.within(block.address, block.address + block.size_bytes)


def _store_near(footprint: Footprint, block: Block, offset: int | None) -> tuple[Location, ...]:
    """The lines of the store whose bounds hold the offset, or else of the one that reaches furthest."""
    stores = _pieces(footprint, block)
    stores = stores[stores["mode"] != READ]
    if offset is not None:
        stores = stores[(stores["address"] <= block.address + offset) & (block.address + offset < ends(stores))]
    return footprint.lines[int(stores["place"][ends(stores).argmax()])] if len(stores) else ()


def _workspace(block: Block, pointers: Mapping[str, int]) -> range:
    """The offsets from a parameter that is named as a workspace up to the next argument."""
    offsets = {name: address - block.address for name, address in pointers.items()}
    for name, start in offsets.items():
        if 0 <= start < block.size_bytes and _WORKSPACE.search(name):
            return range(start, min([block.size_bytes, *(other for other in offsets.values() if other > start)]))
    return range(0)


def _noted(lines: Iterable[Location], note: str) -> tuple[Location, ...]:
    """The first gets the note, and the lines that called it keep theirs."""
    return tuple(line if depth else replace(line, note=note) for depth, line in enumerate(lines))
