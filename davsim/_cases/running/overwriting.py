"""Findings for stores into arrays that a case gives only as inputs. The recorded writes decide, not the values."""

from collections.abc import Iterator, Mapping

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import GLOBAL_SPACE, WRITE
from davsim.sim.options import Options
from davsim.sim.result import Result
from davsim.sim.verdict.judging import Judge
from davsim.traces.findings import Finding, occurrence_note
from davsim.traces.recording import Recording, Region


def with_overwritten_inputs(result: Result, options: Options, inputs: Mapping[str, str]) -> Result:
    """Also adds the findings to the trace. `inputs` maps the kernel's names to the case's."""
    recording = result.trace._recording
    regions = {region: name for region in recording.regions if (name := _input_in(region, inputs))}
    if not regions:
        return result
    accesses = recording.accesses
    stores = np.flatnonzero((accesses["space"] == GLOBAL_SPACE) & (accesses["mode"] & WRITE != 0))
    found = [finding for region, name in regions.items() for finding in _findings(recording, region, name, stores)]
    if not found:
        return result
    recording.findings = [*recording.findings, *found]
    return result.with_findings(*Judge(options).sift(found, recording))


def _input_in(region: Region, inputs: Mapping[str, str]) -> str | None:
    """By the convention of Ascend C, a parameter that is named as a workspace is one, however it was given."""
    is_scratch = region.role != "array" or "workspace" in region.name.lower()
    return None if is_scratch else inputs.get(region.name.partition("[")[0])


def _findings(recording: Recording, region: Region, name: str, stores: Array) -> Iterator[Finding]:
    """One for each line that stores."""
    offsets = recording.accesses["address"][stores] - region.address
    inside = stores[(offsets >= 0) & (offsets < region.size_bytes)]
    if not len(inside):
        return
    rows = recording.rows
    starts = rows["access_start"]
    storing = np.flatnonzero(np.searchsorted(inside, starts + rows["access_count"]) > np.searchsorted(inside, starts))
    by_line: dict[object, list[int]] = {}
    for site in np.unique(rows["site"][storing]).tolist():
        by_line.setdefault(recording.locate_site(site), []).append(site)
    for sites in by_line.values():
        own = storing[np.isin(rows["site"][storing], sites)]
        first, cores = int(own[0]), rows["core"][own]
        yield Finding(
            "overwrite",
            "error",
            f"the kernel writes to {name}, which is only an input",
            recording.locate(first, "write"),
            fix=(
                f"store somewhere else. If {name} is changed in place, give its data with --out {name}=... instead;\n"
                f"if it is a scratch or sync buffer, add --uncompared {name}"
            ),
            count=len(own),
            notes=(occurrence_note(len(own), len(np.unique(cores)), recording.machine.cores[cores[0]]),),
            _rows=(first,),
        )
