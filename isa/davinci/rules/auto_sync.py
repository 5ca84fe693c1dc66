"""What the vendor's compiler orders by itself under `--cce-auto-sync`, and with which instructions."""

from davsim.isa.davinci.common.hardware import MTE2, MTE3, S, V
from davsim.isa.davinci.common.table import SHARED
from davsim.isa.davinci.instructions.synchronisation import EVENT_IDS
from davsim.isa.model.ordering import Inserted
from davsim.isa.model.records import Kind, Op

_EVENT_ID = 7


def _op(name: str) -> Op:
    return next(SHARED.instructions[name].forms()).op


def _flag(source: int, target: int) -> tuple[Inserted, ...]:
    operands, channel = (source, target, _EVENT_ID), (source * 8 + target) * EVENT_IDS + _EVENT_ID
    return (
        Inserted(_op("set_flag"), operands, Kind.SIGNAL, source, channel),
        Inserted(_op("wait_flag"), operands, Kind.WAIT, target, channel),
    )


def automatic_orderings(core_kind: str) -> dict[tuple[int, int], tuple[Inserted, ...]]:
    if core_kind != "vector":
        return {}
    flags = {pair: _flag(*pair) for pipe in (V, MTE2, MTE3) for pair in ((S, pipe), (pipe, S))}
    return {**flags, (V, V): (Inserted(_op("pipe_barrier"), (V,), Kind.BARRIER, V),)}
