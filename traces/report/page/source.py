"""The page's listings of the source, with each line's cycles, and the links that lead to them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.traces.findings import Finding, Location
from davsim.traces.recording import Recording
from davsim.traces.report.model import LineCost, Report

_MOST_LINES_IN_FULL = 400
_CONTEXT_LINES = 3

Line = tuple[str, int]


class Piece(NamedTuple):
    text: str
    target: str = ""
    """The id of the line that it links to, if any."""


class ListedLine(NamedTuple):
    id: str
    number: int | str
    text: str
    figures: tuple[str, ...] = ("",) * 4
    heat: int = 0
    severity: str = ""
    calls: bool = False
    """Whether its figures include those of other lines."""


class Source:
    """A long file is listed only around the lines that something links to, so ask for the listings last."""

    def __init__(self, report: Report, recording: Recording, findings: Sequence[Finding]) -> None:
        self._report, self._recording = report, recording
        self._files = list(recording.sources)
        self._lengths = {file: text.rstrip("\n").count("\n") + 1 for file, text in recording.sources.items()}
        self._linked: dict[Line, str] = {}
        """With the text of each, which is all that is known of a file that the recording does not hold."""
        self.severities = {
            (place.file, place.line): finding.severity
            for finding in sorted(findings, key=lambda finding: finding.severity == "error")
            for place in finding.locations
        }

    def target(self, place: Location | LineCost) -> str:
        """The id of its row in the listings; empty if there is nothing to show."""
        is_held = place.file in self._lengths
        if not (0 < place.line <= self._lengths[place.file] if is_held else place.text):
            return ""
        if place.file not in self._files:
            self._files.append(place.file)
        self._linked[place.file, place.line] = place.text
        return self._id(place.file, place.line)

    def pieces(self, text: str, places: Iterable[Location | LineCost] = ()) -> Iterator[Piece]:
        """`text`, cut at each `add.cpp:14,16` and `line 14`. `places` tell apart files of one name."""
        places = list(places)
        names = {_name(file) for file in (*self._lengths, *(place.file for place in places))}
        prefixes = "|".join([*(re.escape(f"{name}:") for name in sorted(names, key=len, reverse=True)), "line "])
        done = 0
        for match in re.finditer(rf"(?<![\w.-])({prefixes})([0-9]{{1,9}}(?:,[0-9]{{1,9}})*)(?![0-9])", text):
            yield Piece(text[done : match.start()])
            done, name = match.end(), None if match[1] == "line " else match[1][:-1]
            first, *others = match[2].split(",")
            yield Piece(match[1] + first, self._resolve(name, int(first), places))
            for number in others:
                yield Piece(",")
                yield Piece(number, self._resolve(name, int(number), places))
        yield Piece(text[done:])

    def _resolve(self, name: str | None, line: int, places: list[Location | LineCost]) -> str:
        meant = {place.file: place for place in places if place.line == line and name in (None, _name(place.file))}
        found = list(meant.values()) or [Location(file, line) for file in self._lengths if _name(file) == name]
        return self.target(found[0]) if len(found) == 1 else ""

    def _id(self, file: str, line: int) -> str:
        return f"line-{self._files.index(file)}-{line}"

    def listings(self) -> dict[str, list[ListedLine]]:
        totals: dict[Line, Array] = defaultdict(lambda: np.zeros(4, np.int64))
        callers: set[Line] = set()
        for site, figures in zip(self._recording.sites, self._report._sites, strict=True):
            if figures.any():
                chain = [(frame.file, frame.line) for frame in site.user_frames]
                callers |= set(chain) - set(chain[:1])
                for line in set(chain):
                    totals[line] += figures
        listings = {}
        for file in self._files:
            shown = self._shown(file, {line for name, line in (*totals, *self._linked) if name == file})
            lines = []
            for previous, number in zip([0, *shown], shown, strict=False):
                if number > previous + 1:
                    lines.append(ListedLine("", "...", ""))
                lines.append(self._listed((file, number), totals[file, number].tolist(), (file, number) in callers))
            if lines:
                listings[file] = lines
        return listings

    def _shown(self, file: str, notable: set[int]) -> list[int]:
        if file not in self._lengths:
            return sorted(notable)
        count = self._lengths[file]
        reach = count if count <= _MOST_LINES_IN_FULL else _CONTEXT_LINES
        return sorted({n for line in notable for n in range(max(line - reach, 1), min(line + reach, count) + 1)})

    def _listed(self, line: Line, figures: list[int], calls: bool) -> ListedLine:
        return ListedLine(
            self._id(*line),
            line[1],
            self._recording.source_line(*line) or self._linked.get(line, ""),
            tuple(f"{figure:,}" if figure else "" for figure in figures),
            round(40 * min(figures[3] / max(self._report.cycles, 1), 1) ** 0.5),
            self.severities.get(line, ""),
            calls,
        )


def _name(file: str) -> str:
    return file.rpartition("/")[2]
