"""A target from outside davsim: tiles with one scratch memory, a pipe that moves words and a pipe that adds them."""

import json

import numpy as np

from davsim.base.jit import native
from davsim.isa.model.costs import COST, Costs, SharedPath
from davsim.isa.model.footprints import access_bytes, access_rows
from davsim.isa.model.instruction import Address, Arithmetic, Field, Instruction, Routine, layout
from davsim.isa.model.machine import Core, Machine, Memory
from davsim.isa.model.records import READ, WRITE, Kind
from davsim.isa.model.step import compute, current, load, move, operands, store, touch
from davsim.isa.model.target import Target
from davsim.isa.numerics.dtypes import f32
from davsim.isa.semantics.kernels import add, depends_on, elementwise

ISSUE, MOVER, ADDER = range(3)
GLOBAL, SCRATCH = range(2)
DST, SRC = range(2)
WORD_BYTES = 4


def _operands(target, source):
    return Address("dst", target, WORD_BYTES), Address("src", source, WORD_BYTES), Field("words", 10)


_LAYOUT = layout(_operands(GLOBAL, GLOBAL))


@native
def _plan(address):
    step = current(address)
    op = operands(step, _LAYOUT)
    touch(step, DST, WRITE, op.dst, op.words * WORD_BYTES, 1, 0)
    touch(step, SRC, READ, op.src, op.words * WORD_BYTES, 1, 0)
    return 0


@native
def _copy(address):
    step = current(address)
    op = operands(step, _LAYOUT)
    move(step, (DST, op.dst, 0), (SRC, op.src, 0), op.words * WORD_BYTES, 1)
    return 0


@native
def _double(address):
    step = current(address)
    op, lanes = operands(step, _LAYOUT), step.scratch
    load(step, 0, (SRC, op.src, 0), lanes, op.words, 1, 0)
    compute(step, lanes, lanes, lanes, lanes, op.words)
    store(step, (DST, op.dst, 0), lanes, op.words, 1, 0)
    return 0


@native
def _nothing(address):
    return 0


def _work(name, pipe, target, source, routine):
    signatures, types = (("dst", "src", "words"),), ({"dst": f32, "src": f32},)
    return Instruction(
        name, pipe, _operands(target, source), signatures, _plan, "work", name, types, lambda *_: routine
    )


_SUM = Arithmetic(f32, (f32,), elementwise(add), depends_on("a"), f32)
_TABLE = (
    _work("fetch", MOVER, SCRATCH, GLOBAL, Routine(_copy)),
    _work("send", MOVER, GLOBAL, SCRATCH, Routine(_copy)),
    # DaVinci has another instruction of this name.
    _work("vadd", ADDER, SCRATCH, SCRATCH, Routine(_double, _SUM)),
    Instruction("drain", ISSUE, (), ((),), _nothing, "fence", "Waits for every pipe", kind=Kind.FENCE),
)


class ToyTarget(Target):
    name = "toy"

    def __init__(self):
        self.layouts, self.macros = {"tile": ("tile",)}, {"tile": ("__TOY__=7",)}

    @property
    def instructions(self):
        return {entry.name: entry for entry in _TABLE}

    def machine(self, settings, origin):
        return Toy(settings)


TARGET = ToyTarget()


class Toy(Machine):
    target = TARGET
    clock_mhz = 100
    pipes = ("issue", "mover", "adder")
    compute_pipes = (ADDER,)
    memories = (Memory("GM", 0), Memory("SCRATCH", 4096))
    block_bytes = WORD_BYTES

    def __init__(self, settings):
        self.settings, self.name = settings, settings["name"]
        self.cores = tuple(Core("tile", index) for index in range(settings["tiles"]))

    def costs(self, stream, conditions):
        """An instruction takes as long as writing its words does, and nothing else takes any time."""
        rows, writes = np.zeros(len(stream.rows), COST), stream.accesses["mode"] == WRITE
        words = access_bytes(stream.accesses)[writes] / WORD_BYTES
        rows["busy"][access_rows(stream)[writes]] = words / self.settings["words_per_cycle"]
        return Costs(rows=rows, paths=(SharedPath("memory", 64),), queue_depths=(4, 4, 4))

    def describe(self):
        return json.dumps(self.settings)
