"""The instructions whose effect depends on a register that a kernel has to set first.

Not among them are `ctrl`, `l3d_rpt` and `l1_3d_size`, whose usual values the vendor's own libraries take for granted,
and `mov_pad_val`, whose bytes are followed as data.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from davsim.base.arrays import Array
from davsim.isa.davinci.common.facts import Facts
from davsim.isa.davinci.common.hardware import CTRL_MASK_COUNT
from davsim.isa.model.columns import has_operand, op_test, operand_column, rows_of
from davsim.isa.model.records import Op, Stream

MASK_SETTERS = ("set_vector_mask", "set_vector_mask_dup")

_UNMASKED = ("vcmpv", "vreducev2")
"""Starts of the names of instructions that read the mask only as a count."""
_UNSCALED = ("NoQuant", "F322F16", "F322BF16")
_LEAKY_RELU, _PRELU = 2, 3
_WIDENING_PAD_MODES = range(1, 6)
_VA_REGISTERS = 8


class RegisterUse(NamedTuple):
    rows: Array
    setters: Callable[[], Array]
    """Finds the rows that set the register."""
    message: str
    fix: str
    register: str = ""
    """Its name in `Conventions.managed_registers`, if a language can manage it."""


def register_uses(stream: Stream, facts: Facts, with_mask: bool) -> Iterator[RegisterUse]:
    """The uses of the mask take long to find, so they are left out unless asked for."""
    yield from _conversion_uses(stream)
    yield from _image_uses(stream)
    yield from _address_uses(stream)
    yield _use(stream, _readers(stream, "l0_set_value"), "the fill value", "set_l0_set_value")
    yield _use(stream, _readers(stream, "config"), "the operation of st_atomic", "set_st_atomic_cfg")
    if facts.resets_registers:
        return
    yield _use(stream, _padding_readers(stream), "the padding value", "set_padding")._replace(register="padding")
    if with_mask:
        yield RegisterUse(
            _mask_readers(stream),
            partial(rows_of, stream, lambda op: op.name in MASK_SETTERS),
            "the vector mask is used before it is set, so the previous kernel decides which lanes run",
            "start the kernel with\nset_mask_norm(); set_vector_mask(-1, -1);",
            "mask",
        )
    yield RegisterUse(
        _readers(stream, "ffts_base"),
        partial(rows_of, stream, lambda op: op.name == "set_ffts_base_addr"),
        "a cross-core flag is set before the FFTS base address is",
        "pass the address from the host and start the kernel with\nset_ffts_base_addr(address);",
        "ffts_base",
    )


def _use(stream: Stream, rows: Array, what: str, setter: str, api: str = "") -> RegisterUse:
    """`api` is Ascend C's name for the setter."""
    names = {setter, *(f"{setter}_{suffix}" for suffix in ("h", "bf16", "ui"))}
    return RegisterUse(
        rows,
        partial(rows_of, stream, lambda op: op.name in names),
        f"{what} is used before it is set, so the previous kernel decides it",
        f"call {setter} first" + (f", or {api} in Ascend C" if api else ""),
    )


def _readers(stream: Stream, register: str) -> Array:
    """The rows that capture this register, but for vector instructions with no lanes to work on."""

    def captures(op: Op) -> bool:
        return has_operand(op, register) and op.operands[op.index(register)].role == "register"

    rows = rows_of(stream, captures)
    is_vector = op_test(stream, rows, lambda op: has_operand(op, "mask_low"))
    return np.compress(~is_vector | (stream.rows["access_count"][rows] > 0), rows)


def _mask_readers(stream: Stream) -> Array:
    rows = _readers(stream, "mask_low")
    unmasked = op_test(stream, rows, lambda op: op.name.startswith(_UNMASKED))
    unmasked[unmasked] = operand_column(stream, rows[unmasked], "ctrl") >> CTRL_MASK_COUNT & 1 == 0
    return np.compress(~unmasked, rows)


def _conversion_uses(stream: Stream) -> Iterator[RegisterUse]:
    yield _use(stream, _readers(stream, "deqscale"), "the dequantisation scale", "set_deqscale", "SetDeqScale")
    rows = _readers(stream, "quant_pre")
    quant, relu, to_rows = (operand_column(stream, rows, name) for name in ("quant", "relu", "nz2nd"))
    modes = {mode for op in stream.ops for info in op.operands if info.name == "quant" for mode in info.labels}
    by_table = np.isin(quant, [number for number, name in modes if name.startswith("V")])
    by_word = ~by_table & ~np.isin(quant, [number for number, name in modes if name in _UNSCALED])
    for chosen, what, setter, api in (
        (to_rows != 0, "the fixpipe's number of matrices", "set_nd_para", "SetFixpipeNz2ndFlag"),
        (by_word, "the fixpipe's quantisation scale", "set_quant_pre", "SetFixpipePreQuantFlag"),
        (by_table | (relu == _PRELU), "the address of the fixpipe's tables", "set_fpc", "SetFixPipeConfig"),
        (relu == _LEAKY_RELU, "the slope of the fixpipe's leaky ReLU", "set_lrelu_alpha", ""),
    ):
        yield _use(stream, rows[chosen], what, setter, api)


def _image_uses(stream: Stream) -> Iterator[RegisterUse]:
    rows = _readers(stream, "fmatrix")
    is_second = operand_column(stream, rows, "second_image") != 0
    yield _use(stream, rows[~is_second], "the size of img2col's image", "set_fmatrix", "SetFmatrix")
    yield _use(stream, rows[is_second], "the size of img2col's second image", "set_fmatrix_b", "SetFmatrix")


def _padding_readers(stream: Stream) -> Array:
    rows = _readers(stream, "padding")
    is_second, first, second, mode = (
        operand_column(stream, rows, name) for name in ("second_image", "fmatrix", "fmatrix_b", "pad_mode")
    )
    has_margins = np.where(is_second != 0, second, first) >> 32 != 0
    return np.compress(has_margins | np.isin(mode, _WIDENING_PAD_MODES), rows)


def _address_uses(stream: Stream) -> Iterator[RegisterUse]:
    """Each side of `scatter_vnchwconv` takes two VA registers."""

    def setters(register: int) -> Array:
        rows = rows_of(stream, lambda op: op.name == "set_va_reg_sb")
        return np.compress(operand_column(stream, rows, "register") == register, rows)

    rows = rows_of(stream, lambda op: has_operand(op, "dst_registers"))
    rows = rows[stream.rows["access_count"][rows] > 0]
    firsts = np.stack([operand_column(stream, rows, name) for name in ("dst_registers", "src_registers")])
    for register in range(_VA_REGISTERS):
        chosen = ((register - firsts) % _VA_REGISTERS < 2).any(axis=0)
        use = _use(stream, rows[chosen], f"the address list VA{register}", "set_va_reg_sb")
        yield use._replace(setters=partial(setters, register))
