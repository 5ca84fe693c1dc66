"""Groups a recording's rows into visits: each time that a core comes to a user's line, and what it does there."""

import os
import re
from collections.abc import Callable, Hashable
from functools import cached_property
from pathlib import Path, PurePath
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, suggest
from davsim.isa.model.records import AUTOMATIC, CONTINUES
from davsim.isa.model.sites import Frame
from davsim.sim.check.folding import runners
from davsim.traces.names.spelling import without_comments
from davsim.traces.recording import Recording

_BRANCH = re.compile(r"[{}#]|\b(?:if|else|for|while|do|switch|case|break|continue|return|goto)\b")
_MOST_LINES = 24

Chain = tuple[Frame, ...]
"""The user's calls that lead to a row, outermost first."""


class Line(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        return f"{PurePath(self.file).name}:{self.number}"


class Spans(NamedTuple):
    """The first and the last row of each visit, by first row. Rows of other cores may lie between the two."""

    first: Array
    last: Array


class Visits:
    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._chains = [site.user_frames[::-1] for site in recording.sites]
        rows = np.flatnonzero(recording.rows["marks"] & AUTOMATIC == 0)
        self._rows = rows = rows[np.argsort(runners(recording, rows), kind="stable")]
        self._runners, sites = runners(recording, rows), recording.rows["site"][rows]
        # A call is known by its line and the library's function. An instruction outside a library is a call by itself.
        call_keys = self._numbered(lambda site: (self._chains[site], recording.sites[site].call or site))
        is_direct = np.array([not site.call for site in recording.sites])
        starts = is_direct[sites] | (recording.rows["marks"][rows] & CONTINUES == 0)
        self._calls = np.flatnonzero(starts | _changes(call_keys[sites]) | _changes(self._runners))
        """Indices into `_rows`."""
        self._call_sites = sites[self._calls]
        self._call_keys = call_keys[self._call_sites]
        self._by_depth: dict[int, Spans] = {}
        self._straight: dict[Line, list[Line]] = {}

    def chain(self, row: int) -> Chain:
        return self._chains[int(self.recording.rows["site"][row])]

    def rows_beside(self, row: int) -> Array:
        """All those of the row's block on its core."""
        runner = runners(self.recording, np.array([row]))[0]
        return self._rows[np.searchsorted(self._runners, runner) : np.searchsorted(self._runners, runner, "right")]

    def at_depth(self, depth: int) -> Spans:
        """With whatever is more than `depth` calls deep counted as part of its caller's line."""
        if depth not in self._by_depth:
            self._by_depth[depth] = self._spans(lambda site: self._chains[site][:depth])
        return self._by_depth[depth]

    def of_line(self, line: Line) -> Spans:
        """With the functions that it calls."""
        return self._spans(lambda site: self._chains[site][: depth_of(line, self._chains[site])] or None)

    @cached_property
    def lines(self) -> dict[str, list[int]]:
        """By file, those that some core visits."""
        found: dict[str, set[int]] = {}
        for site in np.unique(self._call_sites).tolist():
            for frame in self._chains[site]:
                found.setdefault(frame.file, set()).add(frame.line)
        return {file: sorted(numbers) for file, numbers in found.items()}

    def file_named(self, name: str) -> str:
        """By its path, or by the end of that."""
        files, parts = [*dict.fromkeys([*self.lines, *self.recording.sources])], PurePath(name).parts
        same = [file for file in files if "\0" not in name and os.path.realpath(name) == os.path.realpath(file)]
        found = same or [file for file in files if parts and PurePath(file).parts[-len(parts) :] == parts]
        if not found:
            hint = suggest(PurePath(name).name, [Path(file).name for file in files])
            raise ArgumentError(f"the kernel has no file {name!r}; {hint}")
        if len(found) > 1:
            raise ArgumentError(f"{name!r} may be {' or '.join(found)}; give more of its path")
        return found[0]

    def line_named(self, text: str, usual_file: str, *, to_pass: bool = False) -> Line:
        """From `FILE:LINE` or `LINE`. Some core must visit it, or with `to_pass` be seen to pass it."""
        name, _, digits = text.strip().rpartition(":")
        if not (digits.isascii() and digits.isdecimal() and len(digits) < 10):
            raise ArgumentError(f"{text!r} is not a line; write FILE:LINE, as in {Path(usual_file).name}:12")
        line = Line(self.file_named(name) if name else usual_file, int(digits))
        if line.number in self.lines.get(line.file, ()) or (to_pass and self._straight_from(line)):
            return line
        count, nearest = len(self.recording.sources.get(line.file, "").splitlines()), self.nearest(line)
        cause = "issues no instruction in this run" if 0 < line.number <= count else f"is not among its {count} lines"
        hint = f"the nearest line with an instruction is {nearest}" if nearest else "no line of that file has one"
        raise ArgumentError(f"{line} {cause}; {hint}")

    def passes(self, line: Line) -> Array:
        """For each time that a core passes a line, the first row that follows. It is empty if nothing shows any.

        A call such as `AllocTensor` issues nothing on some passes. The plain statements below it then stand in.
        """
        found = [(self.of_line(own), own.number) for own in self._straight_from(line)]
        if not found:
            return np.zeros(0, np.int64)
        first = np.concatenate([spans.first for spans, _ in found])
        numbers = np.concatenate([np.full(len(spans.first), number) for spans, number in found])
        order = np.lexsort((first, runners(self.recording, first)))
        is_new = _changes(runners(self.recording, first[order]))
        is_new[1:] |= np.diff(numbers[order]) <= 0
        return np.sort(first[order[is_new]])

    def depth_near(self, line: Line, row: int) -> int:
        """For a row from `passes`: how many calls deep the line is."""
        return max(depth_of(own, self.chain(row)) for own in self._straight_from(line))

    def _straight_from(self, line: Line) -> list[Line]:
        """Those with a visit among the line and the statements that are sure to follow it."""
        if line not in self._straight:
            numbers = [line.number]
            if self._is_plain(line, 0) and not re.search(r"(?:\)|\belse|,)\s*$", self._code(line, -1)):
                while len(numbers) < _MOST_LINES and (
                    self._is_plain(line, len(numbers)) or not self._code(line, len(numbers))
                ):
                    numbers.append(numbers[-1] + 1)
            self._straight[line] = [Line(line.file, at) for at in numbers if at in self.lines.get(line.file, ())]
        return self._straight[line]

    def _code(self, line: Line, below: int) -> str:
        return without_comments(self.recording.source_line(line.file, line.number + below)).strip()

    def _is_plain(self, line: Line, below: int) -> bool:
        """Whether it ends a statement, and neither branches nor opens or closes a block."""
        code = re.sub(r"\{[^{};]*\}", "", self._code(line, below))
        return code.endswith(";") and not _BRANCH.search(code)

    def nearest(self, line: Line) -> Line | None:
        """Of two that are as near, the later."""
        numbers = self.lines.get(line.file, [])
        return Line(line.file, min(numbers, key=lambda at: (abs(at - line.number), -at))) if numbers else None

    def _numbered(self, key_of_site: Callable[[int], Hashable]) -> Array:
        """By site, a number for its key; -1 for None."""
        numbers: dict[Hashable, int] = {None: -1}
        return np.array([numbers.setdefault(key_of_site(site), len(numbers)) for site in range(len(self._chains))])

    def _spans(self, group_of_site: Callable[[int], Hashable]) -> Spans:
        """A visit ends when the core leaves the group, or when a loop brings it back to the visit's first call."""
        groups, calls = self._numbered(group_of_site)[self._call_sites], self._calls
        is_arrival = _changes(groups) | _changes(self._runners[calls])
        arrival = np.maximum.accumulate(np.where(is_arrival, np.arange(len(calls)), 0))
        starts = np.flatnonzero(self._call_keys == self._call_keys[arrival])
        ends = np.append(calls[starts], len(self._rows))[1:] - 1
        first, last = (self._rows[at[groups[starts] >= 0]] for at in (calls[starts], ends))
        order = np.argsort(first)
        return Spans(first[order], last[order])


def depth_of(line: Line, chain: Chain) -> int:
    """How many calls deep the line is in the chain, from 1; 0 if it is not there."""
    return next((depth for depth, frame in enumerate(chain, 1) if frame[:2] == line), 0)


def core_named(recording: Recording, text: str, used: list[int]) -> int:
    """One of the cores `used`, from `3`, `vector3` or `cube 0`. A bare number means the first kind that has it."""
    cores, squeezed = recording.machine.cores, text.lower().replace(" ", "").replace("core", "")
    kind = squeezed.rstrip("0123456789")
    digits = squeezed[len(kind) :]
    if not 0 < len(digits) < 10:
        raise ArgumentError(f"{text!r} is not a core; write its number, or its kind and its number, as in vector0")
    nearest = min(used, key=lambda core: (kind not in ("", cores[core].kind), abs(cores[core].index - int(digits))))
    if kind not in ("", cores[nearest].kind) or cores[nearest].index != int(digits):
        raise ArgumentError(
            f"{kind} core {digits} does not run this; the nearest that does is {cores[nearest]}".strip()
        )
    return nearest


def check_block(block: int, used: Array) -> None:
    nearest = min(np.unique(used).tolist(), key=lambda other: abs(other - block))
    if nearest != block:
        raise ArgumentError(f"block {block} does not run this; the nearest that does is block {nearest}")


def _changes(values: Array) -> Array:
    """Whether each differs from the one before it. The first does."""
    changes = np.ones(len(values), bool)
    changes[1:] = values[1:] != values[:-1]
    return changes
