"""The flag pair or barrier that removes a race within a core, offered only if the trace is free of it afterwards."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.sites import Frame
from davsim.sim.check.folding import places, runners
from davsim.sim.check.order.edges import edges_before, neighbours, order_with
from davsim.sim.check.order.library_calls import begins_call
from davsim.sim.check.races.search import Races, find_races
from davsim.traces.recording import Recording

_LOOP = re.compile(r"\b(for|while)\s*\(")
_HEADER_WITHOUT_BRACE = re.compile(r"^\s*(\}\s*)?(else|(else\s+)?(for|while|if)\b.*\))\s*(//.*)?$")


def verified_fix(recording: Recording, races: Races, source: int, target: int) -> str | None:
    """`source` and `target` are the rows of one occurrence of the race, in program order."""
    rows = recording.rows
    code = recording.machine.ordering.remedy(recording, source, target, recording.conventions_at(target))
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
    same = runners(recording, early) == runners(recording, late)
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
        place = recording.locate(target)[0]
        line = f"line {place.line}" + (f" of {place.file.rpartition('/')[2]}" if len(recording.sources) > 1 else "")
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
    if not _LOOP.search(recording.source_line(frame.file, frame.line)):
        # A line that is the whole body of a loop follows itself.
        starts |= np.isin(sites[rows], sites[rows[starts]]) & begins_call(recording, rows)
    return np.compress(starts, rows)
