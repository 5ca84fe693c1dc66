"""Which instruction wrote an element of an array, which one computed it, and which one read it."""

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import jit
from davsim.isa.model.footprints import run_starts
from davsim.isa.model.instruction import Trait
from davsim.isa.model.records import GLOBAL_SPACE, READ, WRITE
from davsim.sim.precision.replays import Output, Replays

_MOST_COPIES = 8


@jit
def _paint(
    writers: Array, start: int, item_bytes: int, space: int, mode: int, order: Array, rows: Array, accesses: Array
) -> None:
    """Gives each element from the address `start` on the last of the rows `order` that touches it in this mode."""
    end = start + len(writers) * item_bytes
    for row in order:
        for number in range(rows[row].access_start, rows[row].access_start + rows[row].access_count):
            access = accesses[number]
            if access.space != space or not access.mode & mode or access.address >= end:
                continue
            for outer in range(access.outer_count):
                for inner in range(access.count):
                    first = access.address + outer * access.outer_stride + inner * access.stride - start
                    last = min((first + access.size - 1) // item_bytes, len(writers) - 1)
                    for element in range(max(first // item_bytes, 0), last + 1):
                        writers[element] = row


def _last_writers(replays: Replays, order: Array, space: int, start: int, count: int, item_bytes: int) -> Array:
    writers, recording = np.full(count, -1, np.int32), replays.recording
    _paint(writers, start, item_bytes, space, WRITE, order, recording.rows, recording.accesses)
    return writers


def writers_of(replays: Replays, output: Output, count: int) -> Array:
    """For each of `count` equal parts of the output, the row that last wrote it, or -1."""
    per_byte = max(count // output.size_bytes, 1)
    item_bytes = output.size_bytes * per_byte // count
    return np.repeat(
        _last_writers(replays, replays.work, GLOBAL_SPACE, output.address, count // per_byte, item_bytes), per_byte
    )


def readers_of(replays: Replays, array: Output) -> Array:
    """For each element, the row that last read it, or -1."""
    readers, recording = np.full(int(np.prod(array.shape)), -1, np.int32), replays.recording
    item_bytes = array.dtype.itemsize
    _paint(readers, array.address, item_bytes, GLOBAL_SPACE, READ, replays.work, recording.rows, recording.accesses)
    return readers


def maker_of(replays: Replays, row: int, address: int) -> int:
    """Follows a byte of global memory back from the row that wrote it, through plain copies within the core."""
    recording, space = replays.recording, GLOBAL_SPACE
    for _ in range(_MOST_COPIES):
        footprint = recording.footprint(row)
        reads, writes = (footprint[footprint["mode"] & (READ | WRITE) == mode] for mode in (READ, WRITE))
        is_copy = Trait.COPIES in replays.place_at(row).form.instruction.traits and not replays.arithmetic(row)
        if not is_copy or len(reads) != 1 or len(writes) != 1:
            break
        (source,), (target,) = reads, writes
        sources, targets = run_starts(source), run_starts(target)
        if source["space"] == GLOBAL_SPACE or len(sources) * int(source["size"]) != len(targets) * int(target["size"]):
            break
        run = int(np.flatnonzero((targets <= address) & (address < targets + target["size"]))[-1])
        source_run, offset = divmod(run * int(target["size"]) + address - int(targets[run]), int(source["size"]))
        space, address = int(source["space"]), int(sources[source_run]) + offset
        earlier = replays.work[: int(np.argmax(replays.work == row))]
        here = np.all([recording.rows[key][earlier] == recording.rows[key][row] for key in ("core", "block")], axis=0)
        row = int(_last_writers(replays, earlier[here], space, address, 1, 1)[0])
        if row < 0:
            break
    return row
