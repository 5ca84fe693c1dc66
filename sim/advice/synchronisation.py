"""Advice on flags and barriers. Each change is checked for hazards together with all the changes before it."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from davsim.base.arrays import Array
from davsim.base.progress import announce
from davsim.isa.model.records import AUTOMATIC, CACHED, WRITE, Kind
from davsim.sim.advice import edits
from davsim.sim.advice.retiming import Baseline
from davsim.sim.check import check
from davsim.sim.check.races.search import Races, find_races
from davsim.traces import timeline
from davsim.traces.recording import Recording
from davsim.traces.report.model import Advice

_ROWS_TO_CHECK = 20_000_000
"""In all trials together, which bounds their time."""
_LEAST_TRIALS, _MOST_TRIALS = 6, 64
_MOST_FLAGS = 3
_SYNCHRONISES = re.compile("flag|barrier|sync", re.IGNORECASE)


class Trials:
    def __init__(self, baseline: Baseline, races: Races) -> None:
        self.baseline, self.races = baseline, races
        self.changed = self.recording = baseline.recording
        every = _candidates(self.recording)
        most = min(max(_ROWS_TO_CHECK // max(len(self.recording.rows), 1), _LEAST_TRIALS), _MOST_TRIALS)
        self.candidates, self.untried = every[:most], len(every[most:])

    def advise(self) -> Iterator[Advice]:
        found, needed = [], []
        for sites in self.candidates:
            announce("trying the kernel without each flag and barrier")
            if advice := self._remove(sites):
                found.append(advice)
            else:
                needed.append(sites)
        # Flags say nothing of when cached stores are written back, which a fence may be there for.
        if not np.any(self.recording.accesses["mode"] & (CACHED | WRITE) == CACHED | WRITE):
            found += filter(None, map(self._narrow, needed))
        yield from found
        if len(found) > 1:
            together = self.baseline.advice(
                "all", "make all of these changes to flags and barriers", (), self.baseline.retime(self.changed)
            )
            if together.saved_cycles > max(advice.saved_cycles for advice in found):
                yield together

    def _new_conflicts(self, trial: Recording) -> Array:
        return find_races(trial, atoms=self.races.atoms).conflicts

    def _remove(self, sites: list[int]) -> Advice | None:
        rows = _rows_at(self.recording, sites)
        trial = edits.without_rows(self.changed, rows)
        if len(self._new_conflicts(trial)) > len(self.races.conflicts) or _hazards(trial) - _hazards(self.changed):
            return None
        self.changed = trial
        cycles = self.baseline.retime(edits.without_rows(self.recording, rows))
        what = "flag" if self.recording.rows["kind"][rows[0]] in (Kind.SIGNAL, Kind.WAIT) else "barrier"
        remove = "remove its sets and waits" if what == "flag" else "remove it"
        return self.baseline.advice(
            f"needless-{what}", f"this {what} orders nothing that needs it in this run; {remove}", sites, cycles
        )

    def _narrow(self, sites: list[int]) -> Advice | None:
        """A fence that only a few pairs of pipes need."""
        recording, rows = self.changed, self.changed.rows
        fences = _rows_at(recording, sites)
        if np.any(rows["kind"][fences] != Kind.FENCE):
            return None
        conflicts = self._new_conflicts(edits.without_rows(recording, fences))
        conflicts = conflicts[~np.isin(_keys(recording, conflicts), _keys(self.recording, self.races.conflicts))]
        early = np.minimum(conflicts["first"], conflicts["second"])
        late = np.maximum(conflicts["first"], conflicts["second"])
        if not len(conflicts) or np.any(rows["core"][early] != rows["core"][late]):
            return None
        unique, examples = np.unique(np.stack([rows["pipe"][early], rows["pipe"][late]], 1), axis=0, return_index=True)
        pairs = [(source, target) for source, target in unique.tolist()]
        conventions = recording.conventions_at(fences[0])
        code = [
            self.recording.machine.ordering.remedy(recording, int(early[i]), int(late[i]), conventions)
            for i in examples
        ]
        trial = edits.with_flags_for(recording, fences, pairs)
        if len(pairs) > _MOST_FLAGS or None in code or len(self._new_conflicts(trial)) > len(self.races.conflicts):
            return None
        self.changed = trial
        cycles = self.baseline.retime(edits.with_flags_for(self.recording, _rows_at(self.recording, sites), pairs))
        message = f"this barrier holds every pipe; replace it with {' '.join(' '.join(map(str, code)).split())}"
        return self.baseline.advice("barrier-to-flag", message, sites, cycles)


def _keys(recording: Recording, conflicts: Array) -> Array:
    sites = recording.rows["site"].astype(np.int64)
    keys: Array = sites[conflicts["first"]] << 32 | sites[conflicts["second"]]
    return keys


def _hazards(recording: Recording) -> set[object]:
    return {(finding.kind, finding.severity, finding.locations) for finding in check(recording)}


def _rows_at(recording: Recording, sites: list[int]) -> Array:
    rows = recording.rows
    return np.flatnonzero(np.isin(rows["site"], sites) & _is_written_sync(rows))


def _is_written_sync(rows: Array) -> Array:
    kinds = (Kind.SIGNAL, Kind.WAIT, Kind.BARRIER, Kind.FENCE)
    written: Array = np.isin(rows["kind"], kinds) & (rows["marks"] & AUTOMATIC == 0)
    return written


def _candidates(recording: Recording) -> list[list[int]]:
    """Sets of sites that can only go together, those that stall longest first."""
    rows, timing = recording.rows, timeline.timing_of(recording)
    sites, sync = rows["site"], np.flatnonzero(_is_written_sync(rows))
    # The optimiser may copy a call, and its copies are still one line to remove.
    copies = defaultdict[object, set[int]](set)
    for row in sync[np.unique(sites[sync], return_index=True)[1]]:
        copies[recording.sites[sites[row]].frames, rows["op"][row], rows["pipe"][row]].add(int(sites[row]))
    groups = {site: group for group in copies.values() for site in group}
    paired = sync[rows["event"][sync] >= 0]
    for key in np.unique(sites[paired].astype(np.int64) << 32 | sites[rows["event"][paired]]).tolist():
        joined = groups[key >> 32] | groups.get(key & 0xFFFFFFFF, set())
        groups.update(dict.fromkeys(joined, joined))
    # Whatever ends a core's work is there for the next kernel's sake.
    last = np.full(len(recording.machine.cores), -1)
    np.maximum.at(
        last, rows["core"], np.where(np.isin(rows["kind"], (Kind.STATE, Kind.NOTE)), -1, np.arange(len(rows)))
    )
    closing = {int(sites[row]) for row in last if row >= 0 and rows["kind"][row] == Kind.FENCE}
    closing = {site for site in closing if np.isin(_rows_at(recording, [site]), last).all()}
    stalled = np.bincount(sites[sync], timing.end[sync] - timing.start[sync], len(recording.sites))
    distinct = sorted({tuple(sorted(group)) for group in groups.values() if not group <= closing})
    editable = [list(group) for group in distinct if all(_is_editable(recording, site) for site in group)]
    return sorted(editable, key=lambda group: -stalled[group].sum())


def _is_editable(recording: Recording, site: int) -> bool:
    """Synchronisation inside a library is the user's to change only where that is all that the call asks for."""
    frames = recording.sites[site].frames
    return bool(frames) and (not frames[0].library or bool(_SYNCHRONISES.search(recording.locate_site(site)[0].text)))
