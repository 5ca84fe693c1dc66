"""The family of vector instructions whose every lane is a formula of the same lane of its inputs."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from davsim.isa.davinci import vector
from davsim.isa.davinci.hardware import V
from davsim.isa.davinci.table import define
from davsim.isa.davinci.vector import CHUNK_LANES, DST, SCALAR, SRC0, SRC1, Sweep, Walk, buffer_address, walk
from davsim.isa.dtypes import DType, f32
from davsim.isa.instruction import Arithmetic, Field, Instruction, Routine, Types
from davsim.isa.jit import native
from davsim.isa.kernels import Formula, depends_on, elementwise, inputs_of
from davsim.isa.lanes import lane_for
from davsim.isa.raw import Record
from davsim.isa.records import READ, WRITE
from davsim.isa.step import compute, constant, current, fetch

F = TypeVar("F", bound=Formula)

_READS_DST = 0
_OPERAND_OF_INPUT = {"a": "src0", "b": "src1", "scalar": "scalar"}


@native
def plan_lanes(address: int) -> int:
    step = current(address)
    vector.blame_count(step)
    for sweep in vector.sweeps(step, vector.lanes_per_repeat(step)):
        vector.touch_lanes(step, walk(step, DST), WRITE | READ * constant(step, _READS_DST), sweep)
        vector.touch_lanes(step, walk(step, SRC0), READ, sweep)
        vector.touch_lanes(step, walk(step, SRC1), READ, sweep)
    return 0


@native
def input_lanes(step: Record, slot: int, path: Walk, sweep: Sweep, pitch: int) -> int:
    """The address of an operand's lanes, with repeats `pitch` lanes apart. They must not be changed."""
    buffer = buffer_address(step, slot)
    if path.bits == 0:
        return buffer
    if vector.is_dense(path, pitch):
        return fetch(step, slot, path.operand, vector.repeat_address(path, sweep.first), buffer, pitch * sweep.repeats)
    vector.gather(step, slot, path, sweep, buffer, pitch)
    return buffer


@native
def run_lanes(address: int) -> int:
    step = current(address)
    dst, src0, src1, out = walk(step, DST), walk(step, SRC0), walk(step, SRC1), buffer_address(step, 3)
    old = Walk(DST, dst.address, dst.block_bytes, dst.repeat_bytes, dst.bits * constant(step, _READS_DST))
    for sweep in vector.sweeps(step, vector.lanes_per_repeat(step)):
        if sweep.repeats == 0:
            continue
        pitch = vector.reach(sweep)
        most = CHUNK_LANES // pitch
        for source in (src0, src1, old):
            if sweep.repeats > 1 and vector.feeds_later_repeat(dst, source, sweep):
                most = 1
        for done in range(0, sweep.repeats, most):
            chunk = vector.part(sweep, done, most)
            a, b = input_lanes(step, 0, src0, chunk, pitch), input_lanes(step, 1, src1, chunk, pitch)
            compute(step, out, a, b, input_lanes(step, 2, old, chunk, pitch), pitch * chunk.repeats)
            vector.scatter(step, dst, chunk, out, pitch)
    return 0


def lanewise_arithmetic(formula: Formula, types: Types, keeps_bits: bool = False) -> Arithmetic:
    inputs = inputs_of(formula)
    loads = (types.get("src0"), types.get("src1"), types["dst"] if "dst" in inputs else None)
    kernel = elementwise(formula, (SCALAR, types.get("scalar", f32)), keeps_bits)
    return Arithmetic(lane_for(types.get("src0", types["dst"])), loads, kernel, depends_on(*inputs), types["dst"])


def define_lanewise(
    name: str,
    types: Iterable[Types],
    arithmetic: Callable[[Types, int], Arithmetic],
    *,
    cost: str,
    summary: str,
    reads_dst: bool = False,
    bounded: bool = False,
    option: Field | None = None,
) -> None:
    """The argument list follows from which operands the types name. `option` is a last, optional argument."""
    types = tuple(types)
    two_sources = "src1" in types[0]
    signature = (
        *(operand for operand in ("dst", "src0", "src1", "scalar") if operand in types[0]),
        *(vector.TWO_SOURCES if two_sources else vector.ONE_SOURCE),
    )
    stride_bits = (8, 8) if two_sources else (16, 12)
    define(
        Instruction(
            name,
            V,
            vector.vector_operands(*stride_bits, option) if option else vector.vector_operands(*stride_bits),
            (signature, (*signature, option.name)) if option else (signature,),
            plan_lanes,
            cost,
            summary,
            types,
            lambda chosen, mode: Routine(run_lanes, arithmetic(chosen, mode)),
            constants=(reads_dst,),
            bounded=bounded,
        )
    )


def lanewise(*dtypes: DType, cost: str, bounded: bool = False, keeps_bits: bool = False) -> Callable[[F], F]:
    """Defines the instruction that a formula names and describes, with all operands of one type. See `inputs_of`."""

    def register(formula: F) -> F:
        inputs = inputs_of(formula)
        names = ["dst", *(_OPERAND_OF_INPUT[name] for name in inputs if name != "dst")]
        define_lanewise(
            formula.__name__,
            (dict.fromkeys(names, dtype) for dtype in dtypes),
            lambda types, _: lanewise_arithmetic(formula, types, keeps_bits),
            cost=cost,
            summary=formula.__doc__ or "",
            reads_dst="dst" in inputs,
            bounded=bounded,
        )
        return formula

    return register
