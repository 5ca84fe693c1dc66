"""While the control register asks for it, a store to global memory combines with what is there."""

from davsim.base.errors import NotModelledError
from davsim.base.jit import native
from davsim.base.raw import Record
from davsim.isa.davinci.common import saturation
from davsim.isa.davinci.common.hardware import CTRL_ATOMIC_OP, CTRL_ATOMIC_TYPE, CTRL_C100_ATOMIC, Revision
from davsim.isa.model.instruction import Arithmetic
from davsim.isa.model.records import ATOMIC, READ, WRITE
from davsim.isa.model.step import bit_field, compute, load, move, store
from davsim.isa.numerics import floats
from davsim.isa.numerics.dtypes import DType, bf16, f16, f32, i8, i16, i32
from davsim.isa.semantics.kernels import Formula, add, depends_on, elementwise
from davsim.isa.semantics.lanes import lane_for

TYPE_CODES = {f32: 1, f16: 2, i16: 3, i32: 4, i8: 5, bf16: 6}
OP_CODES = {"add": 0, "max": 1, "min": 2}
MODE_MASK = 31
"""These bits of an atomic mode are a type code with an operation code above it. A plain store's mode is 0."""

_ELEMENT_BYTES = (1, 4, 2, 2, 4, 1, 2, 1)
_CHUNK_BYTES = 4096


@native
def atomic_mode(step: Record, ctrl: int) -> int:
    if step.revision == Revision.C100:
        return 1 if bit_field(ctrl, CTRL_C100_ATOMIC, 2) == 1 else 0
    type_code = bit_field(ctrl, CTRL_ATOMIC_TYPE, 3)
    return type_code | bit_field(ctrl, CTRL_ATOMIC_OP, 2) << 3 | saturation.float_mode(ctrl) if type_code else 0


@native
def store_access(mode: int) -> int:
    return READ | WRITE | ATOMIC if mode else WRITE


def decode(mode: int) -> tuple[DType, Formula]:
    mode &= MODE_MASK
    dtype = next((dtype for dtype, code in TYPE_CODES.items() if code == mode & 7), None)
    if dtype is None or mode >> 3 not in OP_CODES.values():
        raise NotModelledError(f"atomic type {mode & 7} with operation {mode >> 3}")
    return dtype, (add, floats.maximum, floats.minimum)[mode >> 3]


def arithmetic(mode: int) -> Arithmetic | None:
    if mode == 0:
        return None
    dtype, formula = decode(mode)
    plain = Arithmetic(lane_for(dtype), (dtype, dtype), elementwise(formula), depends_on("a", "b"), dtype)
    return saturation.in_mode(plain, mode)


@native
def deliver(step: Record, target: tuple[int, int, int], source: tuple[int, int, int], size: int, count: int) -> None:
    """`step.move`, for an instruction whose mode is an atomic mode."""
    if step.mode == 0:
        move(step, target, source, size, count)
        return
    new, old, out = step.scratch, step.scratch + 8 * _CHUNK_BYTES, step.scratch + 16 * _CHUNK_BYTES
    for run in range(count):
        for done in range(0, size, _CHUNK_BYTES):
            lanes = min(size - done, _CHUNK_BYTES) // _ELEMENT_BYTES[step.mode & 7]
            to = (target[0], target[1] + run * target[2] + done, 0)
            load(step, 0, (source[0], source[1] + run * source[2] + done, 0), new, lanes, 1, 0)
            load(step, 1, to, old, lanes, 1, 0)
            compute(step, out, new, old, old, lanes)
            store(step, to, out, lanes, 1, 0)
