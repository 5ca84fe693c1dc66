"""Gates that a launch leaves full, where they would stall the next."""

from collections.abc import Iterator

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.footprints import accesses_of, common_bytes, ends, run_starts, spread
from davsim.isa.model.ordering import Breach
from davsim.isa.model.records import GATE_EMPTY, GATE_FLIP, GATE_FULL, WRITE
from davsim.sim.check.folding import finding, groups, places
from davsim.traces.findings import Finding
from davsim.traces.recording import Recording


def gate_findings(recording: Recording, modes: Array) -> Iterator[Finding]:
    """`modes` is the mode of every access."""
    if not (modes & GATE_FLIP).any():
        return
    rows, name = recording.rows, recording.machine.ordering.gate_name
    indices, owners = accesses_of(recording, recording.order)
    flips = modes[indices] & GATE_FLIP != 0
    last = _last_flips(recording, indices[flips], owners[flips])
    left, raisers = indices[flips][last], owners[flips][last]
    complete = np.array([launch.complete for launch in recording.launches], bool)
    full = (modes[left] & GATE_EMPTY != 0) & complete[rows["launch"][raisers]]
    left, raisers = left[full], raisers[full]
    for members in groups(places(recording, raisers)):
        row, access = raisers[members[0]], recording.accesses[left[members[0]]]
        parts = [(row, "raises them")]
        later = (owners > row) & (rows["core"][owners] == rows["core"][row]) & (modes[indices] & WRITE == 0)
        later &= recording.accesses["space"][indices] == access["space"]
        for index, reader in zip(indices[later], owners[later], strict=True):
            if common_bytes(access, recording.accesses[index]):
                partly = modes[index] & (GATE_FULL | GATE_FLIP) == GATE_FULL | GATE_FLIP
                parts.append((reader, "clears only some" if partly else "reads without clearing them"))
                break
        where = recording.name_bytes(int(access["space"]), int(access["address"]), int(ends(access)), row)
        message = f"{name}s of {where} are still raised when the kernel ends"
        fix = f"read the whole result with the {name} enabled so that it is cleared, or do not raise it"
        note = "the next kernel that waits for them to be clear is reported to stall"
        yield finding(recording, "flag", Breach("error", message, fix), parts, raisers[members], [note])


def _last_flips(recording: Recording, indices: Array, owners: Array) -> Array:
    """Which of these accesses, given in the order of execution, are the last of their launch to flip some gate."""
    accesses, rows, size = recording.accesses[indices], recording.rows[owners], recording.machine.gate_bytes
    shape = (accesses[name] for name in ("space", "address", "size", "count", "stride", "outer_count", "outer_stride"))
    last: dict[tuple[int, int, int, int], int] = {}
    for i in sorted(int(members[-1]) for members in groups(rows["launch"], rows["core"], *shape)):
        starts = np.sort(run_starts(accesses[i]))
        gates, _ = spread(starts // size, (starts + accesses["size"][i] - 1) // size - starts // size + 1)
        owner = int(rows["launch"][i]), int(rows["core"][i]), int(accesses["space"][i])
        last.update({(*owner, gate): i for gate in gates.tolist()})
    return np.unique(np.array(list(last.values()), np.int64))
