"""Findings for stores into arrays that a case gives only as inputs. The recorded writes decide, not the values."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

import davsim
from davsim._api.accepted.acceptance import open_acceptance
from davsim._api.cases.model import Case
from davsim._api.judging import Judging
from davsim.isa.dtypes import Array
from davsim.isa.records import GLOBAL_SPACE, WRITE
from davsim.sim.check import Policy
from davsim.traces.findings import Finding, occurrence_note
from davsim.traces.recording import Recording, Region

_KIND = "out-of-bounds"


def report_overwritten_inputs(case: Case, result: "davsim.Result", inputs: Collection[str]) -> None:
    """Adds to the result's findings, and to those that a stored trace keeps."""
    recording = result.trace._recording
    regions = [region for region in recording.regions if _is_input(region, inputs)]
    if not regions:
        return
    accesses = recording.accesses
    stores = np.flatnonzero((accesses["space"] == GLOBAL_SPACE) & (accesses["mode"] & WRITE != 0))
    found = [finding for region in regions for finding in _findings(recording, region, stores)]
    if not found:
        return
    acceptance = open_acceptance(case.accepted, bool(case.update_accepted))
    judging = Judging(check=False, timing=False, policy=Policy(case.suppress), acceptance=acceptance)
    judged = judging.judge(replace(recording, findings=found))
    result.accepted.extend(judged.accepted)
    result._added_entries.extend(judged._added_entries)
    result.findings.extend(judged.findings)
    result.findings.sort(key=lambda finding: finding.severity != "error")
    recording.findings = [*recording.findings, *found]


def _is_input(region: Region, inputs: Collection[str]) -> bool:
    """By the convention of Ascend C, a parameter that is named as a workspace is one, however it was given."""
    return region.role == "array" and region.name.partition("[")[0] in inputs and "workspace" not in region.name.lower()


def _findings(recording: Recording, region: Region, stores: Array) -> Iterator[Finding]:
    """One for each line that stores."""
    offsets = recording.accesses["address"][stores] - region.address
    inside = stores[(offsets >= 0) & (offsets < region.size_bytes)]
    if not len(inside):
        return
    rows, name = recording.rows, region.name.partition("[")[0]
    starts = rows["access_start"]
    storing = np.flatnonzero(np.searchsorted(inside, starts + rows["access_count"]) > np.searchsorted(inside, starts))
    by_line: dict[object, list[int]] = {}
    for site in np.unique(rows["site"][storing]).tolist():
        by_line.setdefault(recording.locate_site(site), []).append(site)
    for sites in by_line.values():
        own = storing[np.isin(rows["site"][storing], sites)]
        first, cores = int(own[0]), rows["core"][own]
        yield Finding(
            _KIND,
            "error",
            f"the kernel writes to {region.name}, which is only an input",
            recording.locate(first, "write"),
            fix=(
                f"store somewhere else. If {name} is changed in place, give its data with --out {name}=... instead;\n"
                f"if it is a scratch or sync buffer, add --uncompared {name}"
            ),
            count=len(own),
            notes=(occurrence_note(len(own), len(np.unique(cores)), recording.machine.cores[cores[0]]),),
            _rows=(first,),
        )
