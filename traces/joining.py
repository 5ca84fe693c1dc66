"""The recordings of launches that followed each other on one device, as one recording."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import Op
from davsim.isa.model.sites import Site
from davsim.traces.findings import Finding
from davsim.traces.recording import GraphRecord, Recording, Timing
from davsim.traces.verdict import of_all


def join(parts: Sequence[Recording]) -> Recording:
    ops: dict[Op, int] = {}
    sites: dict[Site, int] = {}
    rows, edges, order, findings = [], [], [], list[Finding]()
    graphs: list[GraphRecord] = []
    first_row = first_operand = first_access = first_launch = 0
    for part in parts:
        own = part.rows.copy()
        own["op"] = np.array([ops.setdefault(op, len(ops)) for op in part.ops], np.int64)[own["op"]]
        own["site"] = np.array([sites.setdefault(site, len(sites)) for site in part.sites], np.int64)[own["site"]]
        own["event"] = _shifted(own["event"], first_row)
        own["launch"] += first_launch
        own["operand_start"] += first_operand
        own["access_start"] += first_access
        rows.append(own)
        edges.append(part.edges.copy())
        edges[-1]["source"] += first_row
        edges[-1]["target"] += first_row
        order.append(part.order + first_row)
        findings += [moved(found, first_row) for found in part.findings]
        graphs += [graph.with_launches(first_launch.__add__) for graph in part.graphs]
        first_row, first_launch = first_row + len(own), first_launch + len(part.launches)
        first_operand, first_access = first_operand + len(part.operands), first_access + len(part.accesses)
    timings = [part.timing for part in parts if part.timing]
    judged = [part.verdict for part in parts if part.verdict]
    return Recording(
        rows=_concatenated(rows),
        operands=_concatenated([part.operands for part in parts]),
        accesses=_concatenated([part.accesses for part in parts]),
        edges=_concatenated(edges),
        order=_concatenated(order),
        ops=tuple(ops),
        machine=parts[0].machine,
        sites=tuple(sites),
        sources={file: text for part in parts for file, text in part.sources.items()},
        launches=tuple(launch for part in parts for launch in part.launches),
        regions=tuple(sorted({region for part in parts for region in part.regions}, key=lambda item: item.address)),
        graphs=tuple(graphs),
        findings=list(dict.fromkeys(findings)),
        timing=_one_after_another(timings) if len(timings) == len(parts) else None,
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        is_vendor_dump=any(part.is_vendor_dump for part in parts),
        verdicts={title: text for part in parts for title, text in part.verdicts.items()},
        verdict=of_all(judged) if judged else None,
    )


def moved(finding: Finding, first_row: int) -> Finding:
    """A launch's finding, once its rows start at `first_row`."""
    return replace(finding, _rows=tuple(row + first_row for row in finding._rows))


def _concatenated(arrays: Sequence[Array]) -> Array:
    """numpy would otherwise drop a structured type's padding."""
    return np.concatenate(arrays, dtype=arrays[0].dtype)


def _shifted(numbers: Array, offset: int) -> Array:
    """Negative numbers stand for none, and stay."""
    return np.where(numbers >= 0, numbers + offset, numbers)


def _one_after_another(timings: Sequence[Timing]) -> Timing:
    starts = np.cumsum([0, *(timing.cycles for timing in timings)]).tolist()

    def column(name: str) -> Array:
        return np.concatenate(
            [_shifted(getattr(timing, name), at) for timing, at in zip(timings, starts, strict=False)]
        )

    return replace(
        timings[0],
        issue=column("issue"),
        start=column("start"),
        end=column("end"),
        cycles=starts[-1],
        notes=tuple(dict.fromkeys(note for timing in timings for note in timing.notes)),
        issue_cycles=tuple(np.sum([timing.issue_cycles for timing in timings], axis=0).tolist()),
    )
