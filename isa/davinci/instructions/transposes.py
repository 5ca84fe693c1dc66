"""Transposes inside UB."""

from davsim.isa.davinci.hardware import BLOCK_BYTES, FRACTAL_BYTES, UB, V
from davsim.isa.davinci.table import define
from davsim.isa.dtypes import f16, i16, u16
from davsim.isa.instruction import Address, Instruction, Routine, layout
from davsim.isa.jit import native
from davsim.isa.raw import Record, copy_bytes
from davsim.isa.records import READ, WRITE
from davsim.isa.step import copy_runs, current, operands, plane_address, touch

_DST, _SRC = range(2)
_OPERANDS = (Address("dst", UB, BLOCK_BYTES), Address("src", UB, BLOCK_BYTES))
_LAYOUT = layout(_OPERANDS)


@native
def transpose_fractal(step: Record, target: tuple[int, int], source: tuple[int, int]) -> None:
    """16 x 16 elements of 2 bytes, possibly in place. Each side is an operand and an address."""
    element, row = 2 * step.scale, BLOCK_BYTES * step.scale
    copy_bytes(step.scratch, plane_address(step, source[0], source[1]), FRACTAL_BYTES * step.scale)
    for i in range(16):
        copy_runs(
            plane_address(step, target[0], target[1]) + i * row, step.scratch + i * element, element, 16, element, row
        )


@native
def _plan(address: int) -> int:
    step = current(address)
    touch(step, _DST, WRITE, operands(step, _LAYOUT).dst, FRACTAL_BYTES, 1, 0)
    touch(step, _SRC, READ, operands(step, _LAYOUT).src, FRACTAL_BYTES, 1, 0)
    return 0


@native
def _run(address: int) -> int:
    step = current(address)
    transpose_fractal(step, (_DST, operands(step, _LAYOUT).dst), (_SRC, operands(step, _LAYOUT).src))
    return 0


define(
    Instruction(
        "vtranspose",
        V,
        _OPERANDS,
        (("dst", "src"),),
        _plan,
        "transpose",
        "Transposes one 16 x 16 tile of 16-bit elements",
        tuple({"dst": dtype, "src": dtype} for dtype in (u16, i16, f16)),
        lambda _types, _mode: Routine(_run),
    )
)
