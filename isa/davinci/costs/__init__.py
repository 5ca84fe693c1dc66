"""What DaVinci's instructions cost, from their operands, their footprints and the chip's parameters."""

from typing import Any

import numpy as np

from davsim.base.arrays import Array
from davsim.base.errors import ArgumentError, suggest
from davsim.base.jit import inlined, jit
from davsim.base.raw import Record
from davsim.isa.davinci.common.chip import Chip
from davsim.isa.davinci.common.hardware import GM, PIPES, M, S, V
from davsim.isa.davinci.common.parameters import Figures
from davsim.isa.davinci.costs import compute, transfers
from davsim.isa.davinci.costs.compute import UNIT, cube_cost, vector_cost
from davsim.isa.davinci.costs.l2 import VISIT, Use, use_of, visit_l2
from davsim.isa.davinci.costs.transfers import MEMORY, PATH, global_cost, local_cost
from davsim.isa.model.costs import COST, Conditions, Costs, SharedPath
from davsim.isa.model.records import AUTOMATIC, CACHED, WRITE, Kind, Scope, Stream
from davsim.isa.model.sites import SiteTrait

LOSSES = (compute.CONFLICTS, transfers.SMALL, transfers.MISALIGNED, transfers.CONTENTION)
_CACHE_LINE_BYTES = 64
_WORK, _SIGNAL, _WAIT, _BARRIER, _FENCE, _STATE, _NOTE = map(int, Kind)
_WITHIN_CORE = int(Scope.CORE)

_FIGURES = {
    "launch": ("start_cycles",),
    "scalar": ("op_cycles", "issue_cycles", "load_cycles", "ub_load_cycles", "store_cycles", "flush_cycles"),
    "sync": ("flag_cycles", "flag_latency", "cross_core_latency", "barrier_cycles", "fence_cycles"),
}
_CORE = np.dtype(
    [*((name, "f8") for names in _FIGURES.values() for name in names), ("l2_latency", "f8"), ("memory", MEMORY)]
)
_OP = np.dtype([("unit", UNIT), ("path", PATH), ("flushes", "i8")])
_UNCALIBRATED = {
    "measured": None,
    "family": "{} is uncalibrated: it is timed with figures measured on the 910B1 and 910B3, which have the same cores",
    "none": "{} is uncalibrated: no measurement of it or its cores is known, so take its times as a rough guide",
}
_SORTS = "sorts are timed at their specified rate, and the one sorting kernel measured took 2.2 times its estimate"


@inlined
def _scalar_cost(cost: Record, row: Record, footprint: Array, core: Record, visit: Record, tags: Array) -> None:
    """The scalar unit stalls until an access is done. `tags` is its data cache."""
    for access in footprint:
        load_cycles = core.load_cycles if access.space == GM else core.ub_load_cycles
        cost.busy += core.store_cycles if access.mode & WRITE else load_cycles
        if access.space == GM:
            line = access.address // _CACHE_LINE_BYTES
            tag = line + 1 + (np.int64(row.launch) << 48) if access.mode & CACHED else 0
            if tag == 0 or tags[line % len(tags)] != tag:
                cost.busy += core.l2_latency + core.memory.miss_latency * (visit.late > 0)
            tags[line % len(tags)] = tag


@inlined
def _control_cost(cost: Record, row: Record, core: Record) -> None:
    if row.kind in (_SIGNAL, _WAIT):
        cost.busy = core.flag_cycles
    if row.kind == _SIGNAL:
        cost.latency = core.flag_latency if row.scope == _WITHIN_CORE else core.cross_core_latency
    elif row.kind in (_BARRIER, _FENCE):
        cost.busy = core.barrier_cycles if row.kind == _BARRIER else core.fence_cycles


@inlined
def _cost_each_row(
    costs: Array,
    stream: tuple[Array, Array, Array, Array],
    cores: Array,
    ops: Array,
    visits: tuple[Array, Array],
    scratch: tuple[Array, Array, Array],
) -> None:
    """`visits` are the rows' own, and an empty one to stand in for the rows that made none."""
    (rows, operands, accesses, calls), core, visited = stream, cores[0], 0
    (made, absent), (tags, launches, crowds) = visits, scratch
    for index in range(len(rows)):
        row, cost, visit = rows[index], costs[index], absent[0]
        op = ops[row.op]
        cost.issue = row.scalar_ops * core.op_cycles + (core.issue_cycles if row.kind != _NOTE else 0.0)
        if launches[row.core] != row.launch:
            launches[row.core] = row.launch
            cost.issue += core.start_cycles
        if not row.marks & AUTOMATIC:
            cost.issue += calls[row.site, row.kind]
        if visited < len(made) and made[visited].row == index:
            visit, visited = made[visited], visited + 1
        if op.flushes:
            cost.busy = core.flush_cycles
            for line in range(tags.shape[1]):
                tags[row.core, line] = 0
        elif row.kind != _WORK:
            _control_cost(cost, row, core)
        else:
            own, footprint = operands[row.operand_start :], accesses[row.access_start :][: row.access_count]
            if row.pipe == S:
                _scalar_cost(cost, row, footprint, core, visit, tags[row.core])
            elif row.pipe == V:
                vector_cost(cost, own, footprint, op.unit)
            elif row.pipe == M:
                cube_cost(cost, own, op.unit)
            elif visit.lines:
                core.memory.crowd = crowds[row.launch]
                global_cost(cost, own, footprint, op.path, core.memory, visit)
            else:
                local_cost(cost, own, footprint, op.path)


@jit
def _cost_rows(*arrays: Any) -> None:
    """The inlined function counts no references, which would otherwise take most of the time."""
    _cost_each_row(*arrays)


@jit
def _find_pipes(rows: Array, pipes: Array) -> bool:
    """Notes the pipe on which each op works. Returns whether any core signals another."""
    crosses = False
    for row in rows:
        if row.kind == _WORK:
            pipes[row.op] = row.pipe
        crosses |= row.kind == _SIGNAL and row.scope != _WITHIN_CORE
    return crosses


def _describe_ops(stream: Stream, figures: Figures, without: frozenset[str]) -> tuple[Array, tuple[float, ...]]:
    ops, peaks, pipes = np.zeros(len(stream.ops), _OP), [0.0] * len(stream.ops), np.full(len(stream.ops), S)
    if _find_pipes(stream.rows, pipes):
        figures.rely_on("sync.cross_core_latency", "cross-core flags")
    for index, (op, pipe) in enumerate(zip(stream.ops, pipes.tolist(), strict=True)):
        ops[index]["flushes"] = op.cost == "cache"
        if pipe == V:
            peaks[index] = compute.describe_vector(ops[index]["unit"], op, figures, without)
        elif pipe == M:
            peaks[index] = compute.describe_cube(ops[index]["unit"], op, figures)
        elif pipe != S:
            transfers.describe_path(ops[index]["path"], op, figures)
    return ops, tuple(peaks)


def _library_calls(conditions: Conditions, figures: Figures) -> Array:
    """By site and kind of row, the scalar time of the vendor's tensor API. The work in ours is not counted."""
    cycles = np.zeros((max(len(conditions.sites), 1), len(Kind)))
    for index, site in enumerate(conditions.sites):
        if SiteTrait.TENSOR_API in site.traits:
            cycles[index, _WORK] = figures["scalar.api_cycles"]
        if SiteTrait.QUEUE in site.traits:
            cycles[index, [_SIGNAL, _WAIT]] = figures["scalar.queue_cycles"]
        if SiteTrait.ALLOCATION in site.traits:
            cycles[index, _NOTE] = figures["scalar.buffer_cycles"]
    return cycles


def _describe_core(figures: Figures, use: Use, without: frozenset[str]) -> Array:
    cores = np.zeros(1, _CORE)
    for table, names in _FIGURES.items():
        for name in names:
            cores[name] = figures[f"{table}.{name}"]
    cores["l2_latency"] = figures["path.gm_to_ub.latency"]
    transfers.describe_memory(cores[0]["memory"], figures, use, without)
    return cores


def costs(chip: Chip, stream: Stream, conditions: Conditions) -> Costs:
    for name in conditions.without - set(LOSSES):
        raise ArgumentError(f"unknown loss {name!r}; {suggest(name, LOSSES)}")
    figures = Figures(chip.timing)
    ops, peaks = _describe_ops(stream, figures, conditions.without)
    visits = visit_l2(stream, int(chip.memory_bytes["L2"] * figures["memory.l2_usable_share"]), conditions)
    use = use_of(visits, int(stream.rows["launch"][-1:].sum()) + 1, sum(chip.cores.values()))
    absent, calls = np.zeros(1, VISIT), _library_calls(conditions, figures)
    tags = np.zeros((sum(chip.cores.values()), int(figures["scalar.cache_kib"]) * 1024 // _CACHE_LINE_BYTES), np.int64)
    rows, core = np.zeros(len(stream.rows), COST), _describe_core(figures, use, conditions.without)
    scratch = (tags, np.full(len(tags), -1), transfers.crowds(use, chip))
    _cost_rows(rows, (stream.rows, stream.operands, stream.accesses, calls), core, ops, (visits, absent), scratch)

    notes = [note.format(chip.name)] if (note := _UNCALIBRATED[chip.calibration]) else []
    if figures.guesses and chip.calibration != "none":
        notes.append(f"uncalibrated, and timed by a guess: {', '.join(sorted(figures.guesses))}")
    if any(op.cost == "sort" and lanes for op, lanes in zip(stream.ops, ops["unit"]["lanes"], strict=True)):
        notes.append(_SORTS)  # Only the ops that ran have lanes.
    return Costs(
        rows=rows,
        paths=tuple(SharedPath(*item) for item in transfers.path_rates(chip, figures).items()),
        queue_depths=(int(figures["sync.queue_depth"]),) * len(PIPES),
        launch_cycles=figures["launch.task_cycles"],
        crowding_cycles=figures["launch.crowding_cycles"],
        dispatch_cycles=figures["launch.dispatch_cycles"],
        block_cycles=figures["launch.block_cycles"],
        task_cycles=figures["task.dispatch_cycles"],
        peak_operations=peaks,
        losses=LOSSES,
        notes=tuple(notes),
    )
