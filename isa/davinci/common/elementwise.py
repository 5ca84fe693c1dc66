"""The family of vector instructions whose every lane is a formula of the same lane of its inputs."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import TypeVar

from davsim.base.jit import inlined, native
from davsim.base.raw import Record
from davsim.isa.davinci.common import saturation, vector
from davsim.isa.davinci.common.hardware import V
from davsim.isa.davinci.common.table import define
from davsim.isa.davinci.common.vector import (
    CHUNK_LANES,
    DST,
    SCALAR,
    SRC0,
    SRC1,
    VECTOR,
    Sweep,
    Walk,
    buffer_address,
    walk,
)
from davsim.isa.model.instruction import (
    Arithmetic,
    Field,
    Instruction,
    Native,
    Operand,
    Rounding,
    Routine,
    Signature,
    Trait,
    Types,
)
from davsim.isa.model.records import READ, WRITE
from davsim.isa.model.step import compute, constant, current, element_bits, fetch, operands
from davsim.isa.numerics.dtypes import DType, f32
from davsim.isa.semantics.kernels import Formula, depends_on, elementwise, inputs_of, unchanged
from davsim.isa.semantics.lanes import lane_for

F = TypeVar("F", bound=Formula)
Staged = Callable[[Formula], Formula]
"""Builds a formula of several steps, given what becomes of each partial result."""

OPTION = 1
"""The bit of the mode that holds the instruction's last, optional argument."""

_READS_DST = 0
_OPERAND_OF_INPUT = {"a": "src0", "b": "src1", "scalar": "scalar"}


@native
def _target_and_sweeps(step: Record) -> tuple[Walk, tuple[Sweep, Sweep]]:
    """A comparison packs its bits from repeat to repeat, and takes no notice of a lane mask."""
    op, lanes = operands(step, VECTOR), vector.lanes_per_repeat(step)
    whole, rest = vector.sweeps(step, lanes)
    if element_bits(step, DST) != 1:
        return walk(step, DST), (whole, rest)
    whole = whole if vector.counts_elements(step) else vector.unmasked(op.repeat, lanes)
    return vector.packed_walk(DST, op.dst, lanes // 8, 1), (whole, rest)


@inlined
def _mode(op: Record) -> int:
    return saturation.float_mode(op.ctrl) | saturation.cast_mode(op.ctrl) | int(op.option) & OPTION


@native
def plan_lanes(address: int) -> int:
    step = current(address)
    step.mode = _mode(operands(step, VECTOR))
    vector.blame_count(step)
    dst, sweeps = _target_and_sweeps(step)
    for sweep in sweeps:
        vector.touch_lanes(step, dst, WRITE | READ * constant(step, _READS_DST), sweep)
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
    src0, src1, out = walk(step, SRC0), walk(step, SRC1), buffer_address(step, 3)
    dst, sweeps = _target_and_sweeps(step)
    old = vector.with_bits(dst, dst.bits * constant(step, _READS_DST))
    for sweep in sweeps:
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


def lanewise_arithmetic(
    formula: Formula, types: Types, exact: Formula | None = None, keeps_bits: bool = False
) -> Arithmetic:
    inputs, scalar = inputs_of(formula), (SCALAR, types.get("scalar", f32))
    return Arithmetic(
        lane_for(types.get("src0", types["dst"])),
        (types.get("src0"), types.get("src1"), types["dst"] if "dst" in inputs else None),
        elementwise(formula, scalar, keeps_bits),
        depends_on(*inputs),
        types["dst"],
        exact=exact and elementwise(exact, scalar),
    )


def define_lanewise(
    name: str,
    types: Iterable[Types],
    arithmetic: Callable[[Types, int], Arithmetic],
    *,
    cost: str,
    summary: str,
    reads_dst: bool = False,
    bounded: bool = False,
    estimate_error: float = 0,
    traits: Trait = Trait.NONE,
    rounding: Rounding | None = None,
    option: Field | None = None,
    extra: tuple[Operand, ...] = (),
    plan: Native = plan_lanes,
    run: Native = run_lanes,
) -> None:
    """The argument list follows from which operands the types name. `option` is a last, optional argument."""
    types = tuple(types)
    start = tuple(operand for operand in ("dst", "src0", "src1", "scalar") if operand in types[0])
    signatures: list[Signature] = [(*start, *vector.ONE_SOURCE), (*start, vector.PACKED_ONE_SOURCE)]
    if "src1" in start:
        signatures = [(*start, *vector.TWO_SOURCES), (*start, vector.PACKED_TWO_SOURCES)]
    if option:
        signatures += [(*signature, option.name) for signature in signatures]
    block_bits, repeat_bits = (8, 8) if "src1" in start else (16, 12)
    define(
        Instruction(
            name,
            V,
            (*vector.vector_operands(block_bits, repeat_bits, option=option or Field("option")), *extra),
            tuple(signatures),
            plan,
            cost,
            summary,
            types,
            lambda chosen, mode: Routine(run, arithmetic(chosen, mode)),
            constants=(reads_dst,),
            bounded=bounded,
            estimate_error=estimate_error,
            traits=traits,
            rounding=rounding,
        )
    )


def _types(formula: Formula, dtypes: Iterable[DType | tuple[DType, DType]]) -> Iterable[Types]:
    """A pair is the type of the result and that of the sources."""
    sources = [_OPERAND_OF_INPUT[name] for name in inputs_of(formula) if name != "dst"]
    for item in dtypes:
        target, source = item if isinstance(item, tuple) else (item, item)
        yield {"dst": target, **dict.fromkeys(sources, source)}


def lanewise(
    *dtypes: DType,
    cost: str,
    bounded: bool = False,
    estimate_error: float = 0,
    traits: Trait = Trait.NONE,
    keeps_bits: bool = False,
) -> Callable[[F], F]:
    """Defines the instruction that a formula names and describes, with all operands of one type. See `inputs_of`."""

    def register(formula: F) -> F:
        def arithmetic(types: Types, mode: int) -> Arithmetic:
            plain = lanewise_arithmetic(formula, types, keeps_bits=keeps_bits)
            return plain if keeps_bits else saturation.in_mode(plain, mode)

        summary, types = formula.__doc__ or "", _types(formula, dtypes)
        define_lanewise(
            formula.__name__,
            types,
            arithmetic,
            cost=cost,
            summary=summary,
            bounded=bounded,
            estimate_error=estimate_error,
            traits=traits,
        )
        return formula

    return register


def staged(
    *dtypes: DType | tuple[DType, DType], cost: str, bounded: bool = False, traits: Trait = Trait.NONE
) -> Callable[[Staged], Staged]:
    """As `lanewise`, for a formula whose partial results are held in the type of the result."""

    def register(build: Staged) -> Staged:
        formula = cache(build)

        def arithmetic(types: Types, mode: int) -> Arithmetic:
            rounded = formula(saturation.held_as(types["dst"], mode))
            return saturation.in_mode(lanewise_arithmetic(rounded, types, formula(unchanged)), mode)

        define_lanewise(
            build.__name__,
            _types(formula(unchanged), dtypes),
            arithmetic,
            cost=cost,
            summary=build.__doc__ or "",
            reads_dst="dst" in inputs_of(formula(unchanged)),
            bounded=bounded,
            traits=traits,
        )
        return build

    return register
