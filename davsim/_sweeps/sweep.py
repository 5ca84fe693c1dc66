"""Running the candidates that have no stored result yet, and ranking them all."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from davsim._cases.casefile import write_case
from davsim._cases.model import Case, describe_point
from davsim._cases.naming import file_name
from davsim._cases.results.outcome import Outcome
from davsim._sweeps.cluster import run_on_cluster
from davsim._sweeps.journal import Journal
from davsim._sweeps.sources import content_digest, dependencies, installation_digest
from davsim._sweeps.workers import run_locally
from davsim.base.errors import ArgumentError, suggest
from davsim.base.files import cache_folder
from davsim.base.fingerprint import digest
from davsim.base.progress import announce
from davsim.sim.accepted.acceptance import open_acceptance
from davsim.sim.accepted.entries import add_entries, entry_from


class Sweep:
    def __init__(self, cases: Sequence[Case], results: Path | None = None, extra_files: Sequence[Path] = ()) -> None:
        """Results are kept in `results`. Without that they are kept in the cache, until `forget` is called."""
        self._cases = cases
        for path, update in {(case.setting("accepted"), case.setting("update_accepted")) for case in cases}:
            open_acceptance(path, update)  # A bad file stops the sweep at once, and a new one is there to be sent.
        self._paths = dependencies(cases, extra_files)
        self._digest = content_digest(self._paths)
        # A golden finds numpy loaded already, so it is not among what that is seen to read.
        common = (self._digest, installation_digest(), np.__version__)
        self._keys = [digest(common, repr(case.settings()), case.setting("update_accepted")) for case in cases]
        self._temporary = results is None
        self._journal = Journal(results or cache_folder("sweeps") / f"{digest(self._keys)}.jsonl", self._temporary)
        stored = self._journal.outcomes
        # What could not run is tried again: the cause may have been a full disk or a missing package.
        self._outcomes = {key: stored[key] for key in self._keys if key in stored and stored[key].status != "error"}
        self.resumed = len(self._outcomes)

    def run(self, jobs: int | None, scheduler: str | None) -> list[tuple[Case, Outcome]]:
        waiting = [(key, case) for key, case in zip(self._keys, self._cases, strict=True) if key not in self._outcomes]
        cases, started = [case for _, case in waiting], time.monotonic()
        if waiting:
            announce(f"sweep: {self.resumed} of {len(self._cases)} done")
            finishing = (
                run_on_cluster(cases, scheduler, self._paths, self._digest) if scheduler else run_locally(cases, jobs)
            )
            dropped = sum(not outcome.ok for outcome in self._outcomes.values())
            with closing(finishing):
                for done, (position, outcome) in enumerate(finishing, 1):
                    key, case = waiting[position]
                    self._journal.add(key, case.name(), outcome)
                    self._outcomes[key] = replace(outcome, reads={})
                    dropped += not outcome.ok
                    left = (time.monotonic() - started) / done * (len(waiting) - done)
                    count = f"{len(self._cases) - len(waiting) + done} of {len(self._cases)}"
                    announce(f"sweep: {count} done, {dropped} dropped, about {left:.0f} s left")
        finished = [(case, self._outcomes[key]) for key, case in zip(self._keys, self._cases, strict=True)]
        for case, outcome in finished:
            if outcome.added_entries:  # A cluster's worker has added them only to its own copy.
                add_entries(case.setting("accepted"), map(entry_from, outcome.added_entries))
        return finished

    def forget(self) -> None:
        if self._temporary:
            self._journal.path.unlink(missing_ok=True)


@dataclass(frozen=True)
class Row:
    case: Case
    outcome: Outcome
    group: str
    rank: int | None
    """From 1 within the group. None for a candidate that was dropped."""


def check_groups(cases: Sequence[Case], per: Sequence[str]) -> None:
    axes = dict.fromkeys(name for case in cases for name in case.point)
    for name in per:
        if name not in axes:
            raise ArgumentError(f"--per {name}: the sweep has no such axis; {suggest(name, axes)}")


def ranked(results: Sequence[tuple[Case, Outcome]], per: Sequence[str]) -> list[Row]:
    """By cycles, among candidates that agree on the axes `per`. Ties and dropped candidates keep the grid's order."""
    groups: dict[str, list[tuple[Case, Outcome]]] = {}
    for case, outcome in results:
        groups.setdefault(describe_point({name: case.point.get(name) for name in per}), []).append((case, outcome))
    rows = []
    for group, members in groups.items():
        members.sort(key=lambda member: (0, member[1].cycles or 0) if member[1].ok else (1, 0))
        rows += [Row(case, outcome, group, at if outcome.ok else None) for at, (case, outcome) in enumerate(members, 1)]
    return rows


def mixes_sizes(rows: Sequence[Row]) -> bool:
    """Whether candidates with unequal amounts of work compete, so that the smallest would win."""
    sizes = {(row.group, *(output["size"] for output in row.outcome.comparisons.values())) for row in rows if row.rank}
    return len(sizes) > len({row.group for row in rows if row.rank})


def save_best(rows: Sequence[Row], count: int, folder: Path) -> list[Path]:
    paths = []
    for row in rows:
        if row.rank is not None and row.rank <= count:
            paths.append(folder / f"{file_name(f'{row.group} best {row.rank}')}.case.toml")
            cycles = "" if row.outcome.cycles is None else f": {row.outcome.cycles} cycles on {row.outcome.chip}"
            comment = f"Rank {row.rank} of a sweep, at {describe_point(row.case.point)}{cycles}"
            write_case(replace(row.case, sweep={}), paths[-1], comment)
    return paths
