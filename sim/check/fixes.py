"""The flag pair or barrier that removes a race within a core, offered only if the trace is free of it afterwards."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress, takewhile

import numpy as np

from davsim.isa.dtypes import Array
from davsim.isa.sites import Frame
from davsim.sim.check.edges import edges_before, neighbours, order_with
from davsim.sim.check.folding import places
from davsim.sim.check.races import Races, find_races
from davsim.traces.recording import Recording

_LOOP = re.compile(r"\b(for|while)\s*\(")
_CONTROL = re.compile(r"[{}]|\b(for|while|do|if|else|case|default|break|continue|return|goto)\b")
_HEADER_WITHOUT_BRACE = re.compile(r"^\s*(\}\s*)?(else|(else\s+)?(for|while|if)\b.*\))\s*(//.*)?$")


def verified_fix(recording: Recording, races: Races, source: int, target: int) -> str | None:
    """`source` and `target` are the rows of one occurrence of the race, in program order."""
    rows = recording.rows
    language = recording.launches[rows["launch"][target]].language
    code = recording.machine.ordering.remedy(recording, source, target, language)
    if code is None:
        return None
    for where, before in _placements(recording, target):
        edges = edges_before(recording, before, int(rows["pipe"][source]), int(rows["pipe"][target]))
        if (order := order_with(recording, edges)) is not None:
            after = find_races(replace(recording, order=order), edges=edges, atoms=races.atoms).conflicts
            if not _still_races(recording, after, source, target):
                return f"{where} add\n{code}"
    return None


def _still_races(recording: Recording, conflicts: Array, source: int, target: int) -> bool:
    rows = recording.rows
    early, late = (pick(conflicts["first"], conflicts["second"]) for pick in (np.minimum, np.maximum))
    same = rows["core"][early] == rows["core"][late]
    for side, row in ((early, source), (late, target)):
        numbers = places(recording, np.append(side, row))
        same &= (numbers[:-1] == numbers[-1]) & (rows["pipe"][side] == rows["pipe"][row])
    return bool(same.any())


def _placements(recording: Recording, target: int) -> Iterator[tuple[str, Array]]:
    """Where the code could go, in words and as the rows that it would come just before."""
    rows, site = recording.rows, recording.sites[recording.rows["site"][target]]
    name = recording.ops[rows["op"][target]].name
    if site.user_frames:
        frame = site.user_frames[0]
        line = f"line {frame.line}" + (f" of {frame.file.rpartition('/')[2]}" if len(recording.sources) > 1 else "")
        above = recording.source_line(frame.file, frame.line - 1)
        braces = ", in braces with it," if _HEADER_WITHOUT_BRACE.match(above) else ""
        yield f"before {line}{braces}", _starts_of_line(recording, frame)
        if site.frames[0].library:
            return
        where = f"on {line}, just before `{name}`,"
    else:
        where = f"just before this `{name}`"
    yield where, np.flatnonzero(rows["site"] == rows["site"][target])


def _starts_of_line(recording: Recording, frame: Frame) -> Array:
    """The first row of each execution of a line."""
    sites = recording.rows["site"]
    on_line = np.array([any(other[:2] == frame[:2] for other in site.frames) for site in recording.sites])
    rows = np.flatnonzero(on_line[sites])
    previous = neighbours(recording, np.arange(len(sites)), rows, after=False)
    starts = (previous < 0) | ~on_line[sites[previous]]
    if not _LOOP.search(recording.source_line(frame.file, frame.line)) and not _has_company(recording, frame):
        # A line that is the whole body of a loop follows itself.
        starts |= np.isin(sites[rows], sites[rows[starts]])
    return np.compress(starts, rows)


def _has_company(recording: Recording, frame: Frame) -> bool:
    """Whether a line that always runs with this one issues instructions too. Rows that repeat with nothing between
    them then come from a loop inside the library, where no code of the user's can go."""
    issuing = compress(recording.sites, np.bincount(recording.rows["site"]))
    busy = {other.line for site in issuing for other in site.frames if other.file == frame.file}

    def is_plain(line: int) -> bool:
        text, above = (recording.source_line(frame.file, number) for number in (line, line - 1))
        return not (_CONTROL.search(text) or _HEADER_WITHOUT_BRACE.match(above))

    sides = range(frame.line - 1, 0, -1), range(frame.line + 1, max(busy) + 1)
    known = bool(recording.source_line(frame.file, frame.line))
    return known and is_plain(frame.line) and any(line in busy for side in sides for line in takewhile(is_plain, side))
