"""Microbenchmarks as short streams of instructions, timed from their costs alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.common.chip import Chip
from davsim.isa.davinci.common.hardware import GM, MTE2
from davsim.isa.davinci.costs import costs
from davsim.isa.model.costs import Conditions, Costs
from davsim.isa.model.records import ACCESS, EDGE, READ, ROW, WRITE, Op, OperandInfo, Stream

_APART = 1 << 20
"""Between the parts of GM that different instructions use."""


@dataclass(frozen=True)
class Call:
    op: Op
    pipe: int
    operands: dict[str, int] = field(default_factory=dict)
    accesses: tuple[tuple[int, int, int, int], ...] = ()
    """Each a space, a mode, and the size and the number of runs that start on lines of their own."""


def transfer(source: int, target: int, size: int, runs: int = 1, cost: str = "copy") -> Call:
    ends = (OperandInfo("dst", "address", target, "void"), OperandInfo("src", "address", source, "void"))
    return Call(Op("transfer", ends, cost), MTE2, accesses=((source, READ, size, runs), (target, WRITE, size, runs)))


@dataclass(frozen=True)
class Trial:
    calls: tuple[Call, ...]
    mode: str
    """How the calls were repeated, and so what one turn takes:

    `stream` back to back; `paired` with two buffers; `isolated` once; `barriers` with one after each call;
    `launch` not at all, which leaves the cost of the task.
    """
    warm: bool = True
    cores: int = 1


class Bench:
    """Trials, built once and timed for any number of chips."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self._trials = trials
        self._starts = np.cumsum([0, *(len(trial.calls) for trial in trials)]).tolist()
        self._stream = _stream_of(call for trial in trials for call in trial.calls)

    def cycles(self, chip: Chip) -> Array:
        by_state = {warm: costs(chip, self._stream, Conditions(warm)) for warm in {t.warm for t in self._trials}}
        timed = zip(self._trials, self._starts, strict=False)
        return np.array([_turn(chip, trial, by_state[trial.warm], start) for trial, start in timed])


def _turn(chip: Chip, trial: Trial, found: Costs, start: int) -> float:
    if trial.mode == "launch":
        return chip.timing["launch.task_cycles"].value
    rows = found.rows[start : start + len(trial.calls)]
    busy, latencies = sum(rows["busy"].tolist()), rows["latency"].tolist()
    if trial.cores > 1:
        moved = rows["traffic"].sum(axis=0) * trial.cores
        busy = max(busy, *(size / path.bytes_per_cycle for size, path in zip(moved, found.paths, strict=True)))
    if trial.mode == "barriers":
        return float(busy + sum(latencies) + len(rows) * chip.timing["sync.barrier_cycles"].value)
    whole = busy + latencies[-1]
    return float({"stream": busy, "paired": max(busy, whole / 2), "isolated": whole}[trial.mode])


def _stream_of(calls: Iterable[Call]) -> Stream:
    ops: dict[Op, int] = {}
    listed = list(calls)
    rows, operands, accesses = np.zeros(len(listed), ROW), list[int](), list[tuple[int, ...]]()
    address = 0
    for row, call in zip(rows, listed, strict=True):
        row["op"], row["pipe"] = ops.setdefault(call.op, len(ops)), call.pipe
        row["operand_start"] = len(operands)
        row["access_start"] = len(accesses)
        row["access_count"] = len(call.accesses)
        operands += [call.operands.get(info.name, 0) for info in call.op.operands]
        for space, mode, size, runs in call.accesses:
            pitch = -(-size // 512) * 512
            accesses.append((address * (space == GM), pitch, 0, size, runs, 1, mode, space, 0))
            address += -(-pitch * runs // _APART) * _APART * (space == GM)
    return Stream(
        rows=rows,
        operands=np.array(operands, np.int64),
        accesses=np.array(accesses, ACCESS),
        edges=np.zeros(0, EDGE),
        order=np.arange(len(rows), dtype=np.int32),
        ops=tuple(ops),
    )
