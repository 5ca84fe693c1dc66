"""Shows a launch one block after another where that changes nothing, since the turns that cores took confuse."""

from dataclasses import replace

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import EdgeKind, Scope
from davsim.sim.cores.kept import KeptLaunch
from davsim.sim.engine.replay import replay
from davsim.traces.findings import Finding


def block_by_block(kept: KeptLaunch, findings: list[Finding]) -> tuple[KeptLaunch, list[Finding]]:
    """Both with their rows numbered anew; or as they are, if blocks wait for each other or their order shows."""
    recording = kept.execution.recording
    blocks = recording.rows["block"]
    communicate = (recording.rows["scope"] == Scope.PEERS).any() or (recording.edges["kind"] == EdgeKind.POLL).any()
    if communicate or not recording.launches[-1].complete or (np.diff(blocks) >= 0).all():
        return kept, findings
    order = recording.order[np.argsort(blocks[recording.order], kind="stable")]
    if not _gives_the_same(kept, order):
        return kept, findings
    old = np.argsort(blocks, kind="stable")
    new = np.argsort(old).astype(np.int32)
    rows, edges = recording.rows[old], recording.edges.copy()
    rows["event"] = np.where(rows["event"] >= 0, new[np.maximum(rows["event"], 0)], rows["event"])
    edges["source"], edges["target"] = new[edges["source"]], new[edges["target"]]
    findings = [replace(found, _rows=tuple(int(new[row]) for row in found._rows)) for found in findings]
    recording = replace(recording, rows=rows, order=new[order], edges=edges, findings=[], timing=None)
    return replace(kept, execution=replace(kept.execution, recording=recording)), findings


def _gives_the_same(kept: KeptLaunch, order: Array) -> bool:
    """Every scalar load, and all of global memory at the end."""
    recording, forms = kept.execution.recording, kept.execution.forms
    real, other = kept.before.snapshot(), kept.before.snapshot()
    replay(recording, forms, real)
    is_whole = replay(recording, forms, other, order) < 0
    return is_whole and all(np.array_equal(a.data, b.data) for a, b in zip(real, other, strict=True))
