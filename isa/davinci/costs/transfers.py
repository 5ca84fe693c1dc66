"""What moving data costs: between the buffers of a core, and to and from GM."""

import numpy as np

from davsim.isa.davinci.chip import Chip
from davsim.isa.davinci.costs.l2 import LINE_BYTES, size_of
from davsim.isa.davinci.hardware import FRACTAL_BYTES, FRACTAL_ROWS, GM, SPACES, SPR
from davsim.isa.davinci.parameters import Figures
from davsim.isa.dtypes import Array
from davsim.isa.jit import inlined, native
from davsim.isa.raw import Record
from davsim.isa.records import ATOMIC, WRITE, Op

HBM, L2_READ, L2_WRITE = range(3)
SMALL, MISALIGNED, CONTENTION = "small transfers", "misaligned transfers", "same-address contention"
_SECTOR_BYTES = 128
_SAMPLED_RUNS = 16
"""Runs that start on blocks repeat their places within a line after this many."""

_PATH_FIELDS = ("bytes_per_cycle", "request_cycles", "start_cycles", "latency")
_MISS_FIELDS = ("miss_bytes_per_cycle", "miss_request_cycles")
_PLACES = {
    "bursts_at": ("bursts",),
    "rows_at": ("rows", "m"),
    "times_at": ("matrices", "nz2nd"),
    "stride_at": ("stride_w",),
}
"""Which operands say how many bursts there are, how many rows change layout, and how far a window moves."""
PATH = np.dtype([*((name, "f8") for name in _PATH_FIELDS + _MISS_FIELDS), *((name, "i8") for name in _PLACES)])
_MEMORY_FIELDS = (
    *("miss_latency", "burst_cycles", "transfers_in_flight"),
    *("straddle_penalty", "same_address_penalty", "atomic_penalty", "crowding_penalty"),
)
MEMORY = np.dtype([(name, "f8") for name in (*_MEMORY_FIELDS, "write_back_weight", "counts_requests")])


def describe_memory(entry: Record, figures: Figures, visits: Array, without: frozenset[str]) -> None:
    for name in _MEMORY_FIELDS:
        entry[name] = figures[f"memory.{name}"]
    # HBM loses time when it turns between reading and writing, so only where there is both.
    fetched, written = (int(visits[name].astype(np.int64).sum()) for name in ("fetched", "written_back"))
    entry["write_back_weight"] = 1 + figures["memory.turnaround_penalty"] * min(fetched / max(written, 1), 1)
    entry["counts_requests"] = SMALL not in without
    entry["straddle_penalty"] *= MISALIGNED not in without
    entry["same_address_penalty"] *= CONTENTION not in without


def path_rates(chip: Chip, figures: Figures) -> dict[str, float]:
    """In bytes per cycle, for the whole chip."""
    cubes = chip.cores.get("cube") or chip.cores["unified"]
    hbm = figures["memory.hbm_gb_per_s"] * 1000 / chip.clock_mhz
    return {
        "HBM": hbm,
        **{f"L2 {way}": figures[f"memory.l2_{way}_bytes_per_cycle"] * cubes for way in ("read", "write")},
    }


def note_crowds(visits: Array, chip: Chip) -> None:
    present = np.zeros((int(visits["launch"].max(initial=0)) + 1, sum(chip.cores.values())), np.bool_)
    present[visits["launch"], visits["core"]] = True
    kinds = np.split(present, np.cumsum(list(chip.cores.values()))[:-1], axis=1)
    crowds = np.max([(kind.sum(axis=1) - 1) / max(kind.shape[1] - 1, 1) for kind in kinds], axis=0)
    visits["crowd"] = crowds.astype(np.float32)[visits["launch"]]


def describe_path(entry: Record, op: Op, figures: Figures) -> None:
    """An op's first address is its target and its second its source. One with no source fills."""
    spaces = [info.space for info in op.operands if info.role == "address"]
    target, source = (*spaces, SPR, SPR)[:2]
    rows = (
        f"{SPACES[source]}_to_{SPACES[target]}".lower(),
        "load" if source == GM else "store" if target == GM else "local",
    )
    for name in _PATH_FIELDS + _MISS_FIELDS * (source == GM):
        entry[name] = figures[figures.find("path", rows, name)]
    special = "window_" if op.cost == "img2col" else "nd2nz_" if "nd2nz" in op.name else ""
    rate = figures.find("path", rows, f"{special}bytes_per_cycle", "bytes_per_cycle")
    entry["bytes_per_cycle"] = figures.rely_on(rate, op.name)
    for place, names in _PLACES.items():
        entry[place] = next((index for index, info in enumerate(op.operands) if info.name in names), -1)


@inlined
def operand(operands: Array, place: int, default: int) -> int:
    return int(operands[place]) if place >= 0 else default


@inlined
def _next_request(left: int) -> int:
    """A run is cut from its start into 512, 256 and 128 B. What is left over takes one more of 128 B."""
    return LINE_BYTES if left >= LINE_BYTES else 2 * _SECTOR_BYTES if left >= 2 * _SECTOR_BYTES else _SECTOR_BYTES


@native
def _requests(access: Record, memory: Record, rate: float, request_cycles: float) -> float:
    """The cycles that the access's requests take at `rate` bytes a cycle, and at least `request_cycles` each."""
    runs = np.int64(access.count) * access.outer_count
    sampled, cycles = min(runs, _SAMPLED_RUNS), 0.0
    if (access.stride | access.outer_stride) % LINE_BYTES == 0:
        sampled = 1
    for run in range(sampled):
        offset = (
            access.address + run // access.count * access.outer_stride + run % access.count * access.stride
        ) % LINE_BYTES
        left = np.int64(access.size)
        while left > 0:
            size = _next_request(left)
            alike, taken = max(left // LINE_BYTES, 1), min(size, left)
            each = max(size / rate, request_cycles) if memory.counts_requests else taken / rate
            cycles += alike * each * (1 + memory.straddle_penalty * (offset + taken > LINE_BYTES))
            offset, left = (offset + size) % LINE_BYTES, left - alike * size
    return float(cycles * runs / sampled)


@native
def global_cost(cost: Record, operands: Array, footprint: Array, path: Record, memory: Record, visit: Record) -> None:
    late, data = visit.late / visit.lines, 0.0
    # L2 answers later when many cores ask, and a core has only so many reads in flight.
    slowing = 1 + memory.crowding_penalty * visit.crowd
    for access in footprint:
        if access.space == GM:
            hit = _requests(access, memory, path.bytes_per_cycle, path.request_cycles)
            hit *= 1 if access.mode & WRITE else slowing
            miss = hit
            if late and path.miss_bytes_per_cycle:
                miss = _requests(access, memory, path.miss_bytes_per_cycle, path.miss_request_cycles)
            factor = 1 + memory.same_address_penalty * visit.contended / visit.lines
            factor *= 1 + memory.atomic_penalty * ((access.mode & ATOMIC) != 0)
            data += factor * (hit + late * max(miss - hit, 0.0))
            cost.traffic[L2_WRITE if access.mode & WRITE else L2_READ] += factor * _requests(access, memory, 1.0, 0.0)
    if memory.counts_requests:
        # Bursts that adjoin share their requests, but rows that change layout do not.
        rows = operand(operands, path.rows_at, 0) * operand(operands, path.times_at, 1)
        row_cycles = path.request_cycles * (1 if cost.traffic[L2_WRITE] else slowing)
        data = max(data, operand(operands, path.bursts_at, 0) * memory.burst_cycles, rows * row_cycles)
    data += path.start_cycles
    # The first line to miss exposes the whole of the latency, unless it is well into the transfer.
    whole = data + slowing * path.latency + memory.miss_latency * min(4 * late, 1.0)
    cost.busy = max(data, whole / memory.transfers_in_flight * memory.counts_requests)
    cost.latency = whole - cost.busy
    cost.traffic[HBM] = (visit.fetched + visit.written_back * memory.write_back_weight) * LINE_BYTES


@inlined
def written_bytes(footprint: Array) -> int:
    size = 0
    for access in footprint:
        if access.mode & WRITE:
            size += size_of(access)
    return size


@inlined
def local_cost(cost: Record, operands: Array, footprint: Array, path: Record) -> None:
    """A window that skips columns reads L1 up to 16 times for each fractal."""
    stride, rate = operand(operands, path.stride_at, 1), path.bytes_per_cycle
    if stride > 1:
        rate = min(rate, FRACTAL_BYTES / (2 * stride if stride in (2, 4, 8) else FRACTAL_ROWS))
    cost.busy, cost.latency = path.start_cycles + written_bytes(footprint) / rate, path.latency
