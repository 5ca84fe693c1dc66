"""What moving data costs: between the buffers of a core, and to and from GM."""

import numpy as np

from davsim.base.arrays import Array
from davsim.base.jit import inlined
from davsim.base.raw import Record
from davsim.isa.davinci.common.chip import Chip
from davsim.isa.davinci.common.hardware import FRACTAL_BYTES, FRACTAL_ROWS, GM, L0C, SPACES, SPR
from davsim.isa.davinci.common.parameters import Figures
from davsim.isa.davinci.costs.l2 import LINE_BYTES, Use, size_of
from davsim.isa.model.records import ATOMIC, READ, WRITE, Op
from davsim.isa.model.step import ceil_div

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
    "filter_at": ("filter_w",),
    "image_at": ("fmatrix",),
}
"""Which operands say how many bursts there are, how many rows change layout, and what window moves over what image."""
_RATES = (*_PATH_FIELDS, *_MISS_FIELDS, "window_bytes_per_cycle", "source_bytes_per_cycle")
PATH = np.dtype([*((name, "f8") for name in _RATES), *((name, "i8") for name in _PLACES)])
_MEMORY_FIELDS = (
    *("miss_latency", "crowded_latency", "burst_cycles", "transfers_in_flight"),
    *("straddle_penalty", "same_address_penalty", "atomic_penalty", "crowding_penalty"),
)
MEMORY = np.dtype([(name, "f8") for name in (*_MEMORY_FIELDS, "write_back_weight", "counts_requests", "crowd")])
"""`crowd` is the current launch's, from `crowds`: L2 answers later and more slowly when many cores ask."""


def describe_memory(entry: Record, figures: Figures, use: Use, without: frozenset[str]) -> None:
    for name in _MEMORY_FIELDS:
        entry[name] = figures[f"memory.{name}"]
    # HBM loses time when it turns between reading and writing, so only where there is both.
    entry["write_back_weight"] = 1 + figures["memory.turnaround_penalty"] * min(
        use.fetched / max(use.written_back, 1), 1
    )
    entry["counts_requests"] = SMALL not in without
    entry["straddle_penalty"] *= MISALIGNED not in without
    entry["same_address_penalty"] *= CONTENTION not in without


def path_rates(chip: Chip, figures: Figures) -> dict[str, float]:
    """In bytes per cycle, for the whole chip."""
    cubes = min(chip.cores.values())
    hbm = figures["memory.hbm_gb_per_s"] * 1000 / chip.clock_mhz
    return {
        "HBM": hbm,
        **{f"L2 {way}": figures[f"memory.l2_{way}_bytes_per_cycle"] * cubes for way in ("read", "write")},
    }


def crowds(use: Use, chip: Chip) -> Array:
    """For each launch: from 0 if it has one core that uses GM, to 1 if all the cores of one kind do."""
    kinds = np.split(use.present, np.cumsum(list(chip.cores.values()))[:-1], axis=1)
    return np.asarray(np.max([(kind.sum(axis=1) - 1) / max(kind.shape[1] - 1, 1) for kind in kinds], axis=0))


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
    if op.cost == "img2col":
        entry["window_bytes_per_cycle"] = figures[
            figures.find("path", rows, "window_bytes_per_cycle", "bytes_per_cycle")
        ]
    if source == L0C:
        entry["source_bytes_per_cycle"] = figures["cube.drain_bytes_per_cycle"]
    rate = figures.find("path", rows, "nd2nz_" * ("nd2nz" in op.name) + "bytes_per_cycle", "bytes_per_cycle")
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


@inlined
def _requests(access: Record, memory: Record) -> tuple[float, float, float]:
    """How many requests of 512, 256 and 128 B the access makes. One across the end of a line counts for more."""
    runs = access.outer_count * np.int64(access.count)
    sampled = min(runs, _SAMPLED_RUNS) if (access.stride | access.outer_stride) % LINE_BYTES else 1
    lines = halves = sectors = 0.0
    run = outer = 0
    for _ in range(sampled):
        offset = (access.address + outer * access.outer_stride + run * access.stride) % LINE_BYTES
        left = access.size
        while left > 0:
            size = _next_request(left)
            alike, taken = max(left // LINE_BYTES, 1), min(size, left)
            count = alike * (1 + memory.straddle_penalty * (offset + taken > LINE_BYTES))
            if size == LINE_BYTES:
                lines += count
            elif size > _SECTOR_BYTES:
                halves += count
            else:
                sectors += count if memory.counts_requests else count * taken / size
            offset, left = (offset + size) % LINE_BYTES, left - alike * size
        run, outer = (run + 1, outer) if run + 1 < access.count else (0, outer + 1)
    scale = float(runs) / sampled
    return lines * scale, halves * scale, sectors * scale


@inlined
def _cycles(requests: tuple[float, float, float], bytes_per_cycle: float, least_cycles: float) -> float:
    (lines, halves, sectors), each = requests, _SECTOR_BYTES / bytes_per_cycle
    return (
        lines * max(4 * each, least_cycles) + halves * max(2 * each, least_cycles) + sectors * max(each, least_cycles)
    )


@inlined
def global_cost(cost: Record, operands: Array, footprint: Array, path: Record, memory: Record, visit: Record) -> None:
    late, data = visit.late / visit.lines, 0.0
    for access in footprint:
        if access.space == GM:
            requests = _requests(access, memory)
            rate = path.bytes_per_cycle / (1 if access.mode & WRITE else 1 + memory.crowding_penalty * memory.crowd)
            miss = hit = _cycles(requests, rate, path.request_cycles * memory.counts_requests)
            if late and path.miss_bytes_per_cycle:
                miss = _cycles(requests, path.miss_bytes_per_cycle, path.miss_request_cycles * memory.counts_requests)
            factor = 1 + memory.same_address_penalty * visit.contended / visit.lines
            factor *= 1 + memory.atomic_penalty * ((access.mode & ATOMIC) != 0)
            data += factor * (hit + late * max(miss - hit, 0.0))
            cost.traffic[L2_WRITE if access.mode & WRITE else L2_READ] += factor * _cycles(requests, 1.0, 0.0)
    if memory.counts_requests:
        # Bursts that adjoin share their requests, but rows that change layout do not.
        rows = operand(operands, path.rows_at, 0) * operand(operands, path.times_at, 1)
        data = max(data, operand(operands, path.bursts_at, 0) * memory.burst_cycles, rows * path.request_cycles)
    data = path.start_cycles + max(data, _source_cycles(footprint, path))
    # The first line to miss exposes the whole of the latency, unless it is well into the transfer.
    whole = data + path.latency + memory.crowded_latency * memory.crowd + memory.miss_latency * min(4 * late, 1.0)
    cost.busy = max(data, whole / memory.transfers_in_flight * memory.counts_requests)
    cost.latency = whole - cost.busy
    cost.traffic[HBM] = (visit.fetched + visit.written_back * memory.write_back_weight) * LINE_BYTES


@inlined
def moved_bytes(footprint: Array, mode: int) -> int:
    size = 0
    for access in footprint:
        if access.mode & mode:
            size += size_of(access)
    return size


@inlined
def _source_cycles(footprint: Array, path: Record) -> float:
    """Where a transfer narrows its elements, reading them may take longer than writing them."""
    return float(moved_bytes(footprint, READ) / path.source_bytes_per_cycle) if path.source_bytes_per_cycle else 0.0


@inlined
def _window_rate(operands: Array, path: Record) -> float:
    """Of img2col. L1 is read more often for a fractal whose window skips columns or passes over several rows."""
    stride = operand(operands, path.stride_at, 1)
    if stride <= 1 and operand(operands, path.filter_at, 1) <= 1:
        return float(path.window_bytes_per_cycle)
    rows = ceil_div(FRACTAL_ROWS * stride, max(operand(operands, path.image_at, -1) & 0xFFFF, 1))
    reads = min(2 * stride + rows * (rows > 1), FRACTAL_ROWS) if stride in (1, 2, 4, 8) else FRACTAL_ROWS
    return float(FRACTAL_BYTES / (FRACTAL_BYTES / path.bytes_per_cycle + reads - 2))


@inlined
def local_cost(cost: Record, operands: Array, footprint: Array, path: Record) -> None:
    rate = _window_rate(operands, path) if path.window_bytes_per_cycle else path.bytes_per_cycle
    cost.busy = path.start_cycles + max(moved_bytes(footprint, WRITE) / rate, _source_cycles(footprint, path))
    cost.latency = path.latency
