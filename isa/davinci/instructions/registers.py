"""Setting and reading the registers that other instructions capture."""

import numpy as np

from davsim.base.jit import native
from davsim.base.raw import Record, pointer
from davsim.isa.davinci.common import hardware
from davsim.isa.davinci.common.hardware import REGISTERS, Revision, S
from davsim.isa.davinci.common.table import SHARED, Table, define
from davsim.isa.model.instruction import Field, Instruction, Native, Operand, Register, Scalar, Spread, Trait
from davsim.isa.model.records import Kind
from davsim.isa.model.rules import not_modelled
from davsim.isa.model.step import bit_field, constant, current, reject
from davsim.isa.numerics.dtypes import DType, bf16, f16, f32, u32

_CTRL, _FIRST_VA, _SYS_CNT, _ST_ATOMIC = (
    REGISTERS[name].index for name in ("ctrl", "va0_0", "sys_cnt", "st_atomic_cfg")
)
_VA_ENTRIES = 8
_TICKS_PER_READ = 50
_CLEARS_UNIT_FLAGS = not_modelled("{op} with bit 63 set, which clears the unit flags,")


@native
def set_bits(step: Record, register: int, start: int, width: int, value: int) -> None:
    registers, mask = pointer(step.registers, np.int64), bit_field(-1, 0, width) << start
    registers[register] = registers[register] & ~mask | value << start & mask
    pointer(step.register_rows, np.int64)[register] = step.row


@native
def _assign(address: int) -> int:
    """The constants are how many registers there are, and then for each its index and its operand's."""
    step = current(address)
    for i in range(constant(step, 0)):
        set_bits(step, constant(step, 1 + 2 * i), 0, 64, pointer(step.operands, np.int64)[constant(step, 2 + 2 * i)])
    return 0


@native
def assign_ctrl_field(address: int) -> int:
    """The constants are the field's first bit, its width and its value."""
    step = current(address)
    set_bits(step, _CTRL, constant(step, 0), constant(step, 1), constant(step, 2))
    return 0


@native
def _end_atomics(address: int) -> int:
    step = current(address)
    if step.revision == Revision.C100:
        set_bits(step, _CTRL, hardware.CTRL_C100_ATOMIC, 2, 0)
    else:
        set_bits(step, _CTRL, hardware.CTRL_ATOMIC_TYPE, 3, 0)
    return 0


@native
def _first_operand(address: int) -> int:
    step = current(address)
    step.result = pointer(step.operands, np.int64)[0]
    return 0


@native
def _assign_fpc(address: int) -> int:
    step = current(address)
    return reject(step, _CLEARS_UNIT_FLAGS, 0, 0) if pointer(step.operands, np.int64)[0] < 0 else _assign(address)


@native
def _assign_addresses(address: int) -> int:
    step = current(address)
    words = pointer(step.operands, np.int64)
    for i in range(_VA_ENTRIES):
        set_bits(step, _FIRST_VA + words[0] * _VA_ENTRIES + i, 0, 64, words[1 + i])
    return 0


@native
def _assign_scalar_atomics(address: int) -> int:
    step = current(address)
    words = pointer(step.operands, np.int64)
    set_bits(step, _ST_ATOMIC, 0, 64, words[0] | words[1] << 3)
    return 0


@native
def _tick(address: int) -> int:
    step = current(address)
    step.result = pointer(step.registers, np.int64)[_SYS_CNT] + _TICKS_PER_READ
    set_bits(step, _SYS_CNT, 0, 64, step.result)
    return 0


def define_state(
    name: str,
    operands: tuple[Operand, ...],
    plan: Native,
    summary: str,
    constants: tuple[int, ...] = (),
    returns: str = "void",
    scalar: DType | None = None,
    note: str = "",
    traits: Trait = Trait.NONE,
    table: Table = SHARED,
) -> None:
    signature = tuple(item.name for item in operands if not isinstance(item, Register) and item.name != "result")
    table.define(
        Instruction(
            name, S, operands, (signature,), plan, "register", summary, ({operands[0].name: scalar} if scalar else {},),
            kind=Kind.STATE, constants=constants, returns=returns, traits=traits, note=note,
        )
    )  # fmt: skip


def define_setter(name: str, register: str, summary: str, scalar: DType | None = None, plan: Native = _assign) -> None:
    operand = Scalar(register) if scalar else Field(register)
    define_state(name, (operand,), plan, summary, (1, REGISTERS[register].index, 0), scalar=scalar)


_HIGH, _LOW = REGISTERS["mask_high"].index, REGISTERS["mask_low"].index
_MASK = (Field("mask_high"), Field("mask_low"))
define_state("set_vector_mask", _MASK, _assign, "The lane mask, or the element count", (2, _HIGH, 0, _LOW, 1))
define_state("set_vector_mask_dup", (Field("mask"),), _assign, "Both words of the lane mask", (2, _HIGH, 0, _LOW, 0))

define_setter("set_ctrl", "ctrl", "The control register")
define_setter("set_ffts_base_addr", "ffts_base", "Where cross-core flags are kept")
define_setter("set_fmatrix", "fmatrix", "The image's size and padding, for img2col")
define_setter("set_l1_3d_size", "l1_3d_size", "The size of the image buffer, for img2col")
define_setter("set_padding", "padding", "The value that img2col pads with")
define_setter("set_mov_pad_val", "mov_pad_val", "The value that aligned loads pad with")
define_setter("set_nd_para", "nd_para", "The number and strides of the matrices that the fixpipe turns into rows")
define_setter("set_fmatrix_b", "fmatrix_b", "A second image's size and padding, for img2col")
define_setter("set_l3d_rpt", "l3d_rpt", "The stride, number and direction of img2col's repeats")
define_setter("set_quant_pre", "quant_pre", "The fixpipe's quantisation word")
define_setter("set_fpc", "fpc", "Where the fixpipe's tables lie in its buffer", plan=_assign_fpc)
define_setter("set_lrelu_alpha", "lrelu_alpha", "The slope of the fixpipe's leaky ReLU", f32)
define_setter("set_deqscale", "deqscale", "The scale of the `vconv_deq` family, or where its table lies")
for _suffix, _dtype in (("h", f16), ("bf16", bf16), ("ui", u32)):
    define_setter(
        f"set_l0_set_value_{_suffix}", "l0_set_value", "The value that `set_l1_2d` and its like write", _dtype
    )

_ENTRIES = tuple(f"address{i}" for i in range(_VA_ENTRIES))
define(
    Instruction(
        "set_va_reg_sb",
        S,
        (Field("register", 3), *map(Field, _ENTRIES)),
        (("register", Spread("addresses", _ENTRIES)),),
        _assign_addresses,
        "register",
        "Eight addresses of blocks, for `scatter_vnchwconv`",
        kind=Kind.STATE,
    )
)
define_state(
    "set_st_atomic_cfg", (Field("type", 3), Field("operation", 2)), _assign_scalar_atomics, "What `st_atomic` does"
)
define_state(
    "get_sys_cnt",
    (Field("result"),),
    _tick,
    f"Reads the system counter. It is no clock here: it goes up by {_TICKS_PER_READ} at each read",
    returns="int64_t",
    note="GetSystemCycle and get_sys_cnt rise at each call, but do not follow simulated time",
)
define_state(
    "set_cond",
    (Field("word"),),
    _assign,
    "Passes a word to the scheduler of a task graph. Nothing reads it here",
    (0,),
    note="set_cond was ignored: a task's followers start when it has ended, and never earlier",
)

define_state("set_mask_norm", (), assign_ctrl_field, "The mask enables lanes", (hardware.CTRL_MASK_COUNT, 1, 0))
define_state("set_mask_count", (), assign_ctrl_field, "The mask counts elements", (hardware.CTRL_MASK_COUNT, 1, 1))

define_state("set_atomic_none", (), _end_atomics, "Stores to GM are plain")

define_state("get_ctrl", (REGISTERS["ctrl"],), _first_operand, "Reads the control register", returns="int64_t")
define_state(
    "get_status",
    (Field("result"),),
    _first_operand,
    "Reads the status register. It is not modelled: a kernel that uses the result is refused",
    returns="int64_t",
    traits=Trait.READS_STATUS,
)
