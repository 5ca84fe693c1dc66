"""VTA's instruction table, and how a decoded instruction becomes records: its pops, its work, its pushes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import pointer
from davsim.isa.model.instruction import Address, Field, Form, Instruction, Native, Operand, Routine, Types
from davsim.isa.model.records import READ, Kind
from davsim.isa.model.rules import rule
from davsim.isa.model.step import current, reject, touch
from davsim.isa.numerics.dtypes import i8, i32, u32
from davsim.isa.vta import compute, transfers
from davsim.isa.vta.config import ACC, DRAM, INP, UOP, UOP_BYTES, WGT, Config
from davsim.isa.vta.encoding import MEMORIES, OPERATIONS, Decoded

PIPES = ("fetch", "load", "compute", "store")
FETCH, LOAD, COMPUTE, STORE = range(len(PIPES))

_NO_NEIGHBOUR = rule(
    "flag", "this module has no neighbour on that side, so the token bit does nothing", severity="warning"
)
_TOKEN_OPERANDS = tuple(Field(name, labels=tuple(enumerate(PIPES))) for name in ("source", "target"))
_LOADS = {"UOP": (UOP, u32), "WGT": (WGT, i8), "INP": (INP, i8), "ACC": (ACC, i32), "ACC_8BIT": (ACC, i8)}


@native
def _plan_token(address: int) -> int:
    step = current(address)
    source, target = pointer(step.operands, np.int64)[0], pointer(step.operands, np.int64)[1]
    step.pipe, step.channel = source if step.kind == Kind.SIGNAL else target, source * len(PIPES) + target
    if min(source, target) < LOAD or max(source, target) > STORE:
        step.kind = Kind.NOTE
        reject(step, _NO_NEIGHBOUR, 0, 0)
    return 0


@native
def _plan_finish(address: int) -> int:
    """The host reads the results as soon as this runs. Stores are in order, so a byte of the last stands for all."""
    step = current(address)
    touch(step, 0, READ, pointer(step.operands, np.int64)[0], pointer(step.operands, np.int64)[1], 1, 0)
    return 0


@native
def _no_footprint(address: int) -> int:
    return 0


def _entry(name: str, pipe: int, operands: tuple[Operand, ...], plan: Native, types: Types, **more: Any) -> Instruction:
    run = more.pop("run", None)
    routine = (lambda _types, _mode: Routine(run)) if run else None
    cost = name.partition("_")[0].lower()
    return Instruction(
        name, pipe, operands, (tuple(item.name for item in operands),), plan, cost, name, (types,), routine, **more
    )


def _instructions(config: Config) -> Iterator[Instruction]:
    yield _entry("push", FETCH, _TOKEN_OPERANDS, _plan_token, {}, kind=Kind.SIGNAL)
    yield _entry("pop", FETCH, _TOKEN_OPERANDS, _plan_token, {}, kind=Kind.WAIT)
    yield _entry("FINISH", COMPUTE, (Address("last_store", DRAM), Field("stored")), _plan_finish, {"last_store": i8})
    for memory, (space, dtype) in _LOADS.items():
        sizes = (config.element_bytes(space), dram_element_bytes(config, memory))
        types = {"sram": i32 if space == ACC else dtype, "dram": dtype}
        operands, pipe = transfers.transfer_operands(space), LOAD if space in (WGT, INP) else COMPUTE
        yield _entry(
            f"LOAD_{memory}", pipe, operands, transfers.plan_load, types, run=transfers.run_load, constants=sizes
        )
    # The hardware stores from OUT, a narrowed copy of what GEMM and ALU write to ACC. Reading ACC is what VTA's own
    # simulator does, and it asks for the same tokens.
    yield _entry(
        "STORE",
        STORE,
        transfers.transfer_operands(ACC),
        transfers.plan_store,
        {"sram": i32, "dram": i8},
        run=transfers.run_store,
        constants=(config.element_bytes(ACC), config.lanes),
    )
    yield _entry(
        "GEMM",
        COMPUTE,
        compute.loop_operands(INP),
        compute.plan_loops,
        {"uops": u32, "dst": i32, "src": i8, "wgt": i8},
        run=compute.gemm_runner(config.batch, config.block_in, config.block_out),
        late_plan=compute.late_plan_gemm,
        constants=compute.loop_constants(config, INP),
    )
    for operation in OPERATIONS:
        yield _entry(
            f"ALU_{operation}",
            COMPUTE,
            compute.loop_operands(ACC),
            compute.plan_loops,
            {"uops": u32, "dst": i32, "src": i32},
            run=compute.alu_runner(operation),
            late_plan=compute.late_plan_alu,
            constants=compute.loop_constants(config, ACC),
        )


@cache
def forms(config: Config, *, tokens_only: bool = False) -> dict[str, Form]:
    """With `tokens_only`, no instruction touches memory."""
    table = {}
    for entry in _instructions(config):
        idle = replace(entry, plan=_no_footprint, routine=None) if tokens_only and entry.kind == Kind.WORK else entry
        table[entry.name] = next(idle.forms())
    return table


def dram_element_bytes(config: Config, memory: str) -> int:
    return config.lanes if memory in ("OUT", "ACC_8BIT") else config.element_bytes(_LOADS[memory][0])


def records(program: list[Decoded], config: Config) -> Iterator[tuple[int, str, dict[str, int]]]:
    """The index of each record's instruction, the name of its form, and its operands."""
    table, last_store = forms(config), {"last_store": 0, "stored": 0}
    for index, instruction in enumerate(program):
        name, fields = _work(instruction, config)
        pipe = table[name].instruction.pipe
        if name == "STORE" and fields["x_size"] and fields["y_size"]:
            last_store = {"last_store": fields["dram"], "stored": 1}
        sides = (("prev", pipe - 1), ("next", pipe + 1))
        yield from ((index, "pop", {"source": other, "target": pipe}) for side, other in sides if fields[f"pop_{side}"])
        yield index, name, last_store if name == "FINISH" else fields
        yield from (
            (index, "push", {"source": pipe, "target": other}) for side, other in sides if fields[f"push_{side}"]
        )


def _work(instruction: Decoded, config: Config) -> tuple[str, dict[str, int]]:
    opcode, fields = instruction.opcode, instruction.fields
    if "mem" in fields:
        memory = MEMORIES[fields["mem"]]
        sram = fields["sram"] * config.element_bytes(ACC if opcode == "STORE" else _LOADS[memory][0])
        dram = fields["dram"] * dram_element_bytes(config, memory)
        return opcode if opcode == "STORE" else f"LOAD_{memory}", fields | {"sram": sram, "dram": dram}
    if opcode == "FINISH":
        return opcode, fields
    uops = {"uops": fields["uop_begin"] * UOP_BYTES, "uop_count": max(fields["uop_end"] - fields["uop_begin"], 0)}
    return opcode if opcode == "GEMM" else f"ALU_{OPERATIONS[fields['op']]}", fields | uops
