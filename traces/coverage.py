"""How much of a vendor dump the checks see, and whether that is enough for a pass.

A race takes only two instructions, so no share of them is enough: the one store that was left out may be the one that
races. A dump passes only if every transfer, every vector and cube instruction and every flag was checked. Scalar loads
and stores outside UB are the exception, and a pass counts them: every kernel has hundreds, on its stack and arguments.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.model.records import ISSUE_PIPE, READ, WRITE
from davsim.traces.recording import Recording

UNDECODED, NO_MEMORY = "undecoded", "no_memory"
"""Cost classes of the ops that are not in the instruction table."""
_MOST_NAMES = 8


@dataclass(frozen=True)
class Coverage:
    instructions: int
    cores: int
    memory_instructions: int
    """Transfers, and vector and cube instructions."""
    memory_instructions_checked: int
    scalar_accesses: int
    """None of them is checked."""
    gaps: tuple[str, ...]
    """Why the dump cannot pass, if it cannot."""

    def __str__(self) -> str:
        text = (
            f"{self.memory_instructions_checked:,} of {self.memory_instructions:,} transfers and vector or cube "
            f"instructions on {self.cores} core{'' if self.cores == 1 else 's'} were checked for races"
        )
        return f"{text}, and none of {self.scalar_accesses:,} scalar loads and stores" if self.scalar_accesses else text


def coverage(recording: Recording) -> Coverage | None:
    """None unless the recording is of a dump."""
    if not recording.is_vendor_dump:
        return None
    rows = recording.rows
    ran = recording.executed()
    undecoded = undecoded_rows(recording)
    scalar = rows["pipe"] == ISSUE_PIPE
    left_out = np.concatenate([[0], np.cumsum(recording.accesses["mode"] & (READ | WRITE) == 0)])
    in_part = left_out[rows["access_start"] + rows["access_count"]] > left_out[rows["access_start"]]
    decoded, unknown = rows["access_count"] > 0, undecoded & ~scalar
    checked = int((decoded & ran & ~in_part).sum())
    total = int((decoded | unknown).sum())

    gaps = list(recording.gaps)
    if not gaps and not ran.all():
        gaps.append(f"{(~ran).sum():,} instructions wait for a flag, or follow one that does, and were not checked")
    if not gaps and in_part.any():
        gaps.append(f"the accesses of {in_part.sum():,} instructions were not checked for races")
    if unknown.any():
        gaps.append(
            f"{unknown.sum():,} of {total:,} transfers and vector or cube instructions could not be decoded "
            f"and were not checked for races: {_names(recording, unknown)}"
        )
    elif not total and undecoded.any():
        gaps.append("memory was not checked for races: only scalar instructions touch it, and they are not decoded")
    cores = len(np.unique(rows["core"]))
    return Coverage(len(rows), cores, total, checked, int((undecoded & scalar).sum()), tuple(gaps))


def undecoded_rows(recording: Recording) -> Array:
    """bool, by row."""
    return np.asarray(np.array([op.cost == UNDECODED for op in recording.ops], bool)[recording.rows["op"]])


def decoding_note(recording: Recording) -> str:
    undecoded = undecoded_rows(recording)
    note = f"{undecoded.sum():,} of {len(undecoded):,} instructions could not be decoded"
    return f"{note} and were not checked for races: {_names(recording, undecoded)}" if undecoded.any() else note


def are_written(recording: Recording, accesses: Array, owners: Array) -> Array:
    """bool, for accesses of the rows `owners`. Those left out of the race check have no mode, so operands tell."""
    destinations = np.array([op.index("dst") if "dst" in op.present else -1 for op in recording.ops], np.int64)
    is_destination = accesses["operand"] == destinations[recording.rows["op"][owners]]
    written: Array = np.where(accesses["mode"] & (READ | WRITE) == 0, is_destination, accesses["mode"] & WRITE != 0)
    return written


def _names(recording: Recording, chosen: Array) -> str:
    counts = Counter(recording.ops[op].name for op in recording.rows["op"][chosen].tolist())
    common = ", ".join(f"{name} {count:,}" for name, count in counts.most_common(_MOST_NAMES))
    return f"{common}, ..." if len(counts) > _MOST_NAMES else common
