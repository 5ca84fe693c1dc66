"""Races in words."""

from collections.abc import Iterator

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import common_bytes
from davsim.isa.model.ordering import Breach
from davsim.isa.model.records import ATOMIC, READ, WRITE
from davsim.sim.check.disputes import COMPILERS_OWN, ONE_CALL
from davsim.sim.check.folding import finding, groups, places, runner_names, runners
from davsim.sim.check.races.fixes import verified_fix
from davsim.sim.check.races.search import Races
from davsim.traces.findings import ACCESS_WORDS, Finding
from davsim.traces.recording import Recording

_FIX_BUDGET_ROWS = 30_000_000
"""Each fix is verified by checking the whole trace again, so a huge trace has only its first few verified."""


def race_findings(recording: Recording, races: Races) -> Iterator[Finding]:
    conflicts, rows = races.conflicts, recording.rows
    if not len(conflicts):
        return
    first, second = conflicts["first"], conflicts["second"]
    across = runners(recording, first) != runners(recording, second)
    # Within a core the two directions of a pair need different fixes. Across cores, which ran first is chance.
    swap = np.where(across, places(recording, first) > places(recording, second), first > second)
    early, late = np.where(swap, second, first), np.where(swap, first, second)
    keys = places(recording, early), places(recording, late), rows["pipe"][early], rows["pipe"][late], across
    is_error = races.is_error
    fixes_left = max(3, _FIX_BUDGET_ROWS // len(rows))
    for members in groups(*keys):
        members = members[np.argsort(~is_error[members], kind="stable")]  # An error speaks for its group.
        lead, fix, notes = members[0], None, []
        dispute = races.disputes[lead]
        if dispute == ONE_CALL:
            notes.append(f"both are inside this one call, at {_library_lines(recording, early[lead], late[lead])}")
        if across[lead] and dispute != COMPILERS_OWN:
            if rows["core"][first[lead]] == rows["core"][second[lead]]:
                notes.append("they took turns on one core here, but a device gives a block to any core that falls free")
            notes.append(recording.machine.ordering.across_cores_advice)
        elif dispute not in (ONE_CALL, COMPILERS_OWN) and fixes_left > 0:
            fixes_left -= 1
            fix = verified_fix(recording, races, int(early[lead]), int(late[lead]))
        message, parts = _describe(recording, conflicts[lead], bool(swap[lead] and not across[lead]))
        breach = Breach("error", message, fix, dispute)
        yield finding(recording, "race", breach, parts, second[members], [note for note in notes if note])


def _library_lines(recording: Recording, early: int, late: int) -> str:
    first, second = (recording.sites[site] for site in recording.rows["site"][[early, late]])
    # The outermost frames that differ are the two statements that lack a flag between them.
    pairs = list(zip(reversed(first.frames), reversed(second.frames), strict=False))
    frames = next((pair for pair in pairs if pair[0] != pair[1]), pairs[-1])
    lines = dict.fromkeys(f"{frame.file.rpartition('/')[2]}:{frame.line}" for frame in frames)
    return " and ".join(lines)


def _describe(recording: Recording, conflict: Array, swap: bool) -> tuple[str, list[tuple[int, str]]]:
    sides = [(int(conflict[name]), recording.accesses[conflict[f"{name}_access"]]) for name in ("first", "second")]
    (early, early_access), (late, late_access) = sides[::-1] if swap else sides
    late_access = _telling_access(recording, late, late_access, early_access)
    machine, rows = recording.machine, recording.rows
    start, end = common_bytes(early_access, late_access) or (0, 0)
    where = recording.name_bytes(int(late_access["space"]), start, end, late)
    (early_role, _, doing), (late_role, does, _) = _words(early_access), _words(late_access)
    early_pipe, late_pipe = machine.pipes[rows["pipe"][early]], machine.pipes[rows["pipe"][late]]
    subject, other = (machine.ordering.unit(int(rows["pipe"][row])) for row in (late, early))
    if len(set(runner_names(recording, early, late))) > 1:
        other, subject = runner_names(recording, early, late)
        early_pipe, late_pipe = f"{early_pipe} of {other}", f"{late_pipe} of {subject}"
    elif subject == other:
        other = "an earlier instruction of the same pipe"
    elif " " in other and not other.startswith("the "):
        other = f"the {other}"
    message = f"{subject} {does} {where} while {other} may still be {doing} it"
    return message, [(early, f"{early_role}, {early_pipe}"), (late, f"{late_role}, {late_pipe}")]


def _telling_access(recording: Recording, row: int, access: Array, earlier: Array) -> Array:
    """An instruction that works in place both reads and overwrites the earlier result. The read says more."""
    if earlier["mode"] & WRITE:
        for other in recording.footprint(row):
            if other["mode"] & (READ | WRITE) == READ and common_bytes(other, earlier):
                return np.asarray(other)
    return access


def _words(access: Array) -> tuple[str, str, str]:
    mode = int(access["mode"])
    return ACCESS_WORDS[ATOMIC if mode & ATOMIC else WRITE if mode & WRITE else READ]
