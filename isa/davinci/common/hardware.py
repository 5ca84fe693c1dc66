"""The names of a DaVinci core's pipes, memories and registers."""

from enum import IntEnum

from davsim.isa.model.instruction import Register

BLOCK_BYTES = 32
REPEAT_BYTES = 256
FRACTAL_BYTES = 512
FRACTAL_ROWS = 16


class Revision(IntEnum):
    """`step.revision`, where a shared plan differs by generation."""

    C100 = 100
    C220 = 220


PIPES = ("S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX")
S, V, M, MTE1, MTE2, MTE3, FIX = range(len(PIPES))

# As kernels number them, in `pipe_t`. The first six are the same.
PIPE_T_ALL = 6
PIPE_T_FIX = 10
PIPE_T_LABELS = (*enumerate(PIPES[:FIX]), (PIPE_T_ALL, "ALL"), (PIPE_T_FIX, "FIX"))

SPACES = ("GM", "UB", "L1", "L0A", "L0B", "L0C", "BT", "FB", "SPR")
GM, UB, L1, L0A, L0B, L0C, BT, FB, SPR = range(len(SPACES))
QUALIFIERS = {GM: "__gm__", UB: "__ubuf__", L1: "__cbuf__", L0A: "__ca__", L0B: "__cb__", L0C: "__cc__", FB: "__fbuf__"}

# Registers that a pipe writes as it executes are modelled as a small memory, SPR, so that ordering and definedness
# apply to them as to any other result. These are their addresses.
CMPMASK, ACC_VAL, RSVD_CNT, VMS4_SR, STATUS_WORD, MAX_MIN_CNT = range(0, 6 * BLOCK_BYTES, BLOCK_BYTES)
SPARSE_INDICES = 8 * BLOCK_BYTES
"""The cube's buffer of 4:2 sparsity indices: two bits for each byte of L0B."""
SPR_BYTES = SPARSE_INDICES + (16 << 10)

STATUS_ADDRESS = 0x40000
"""Where compiled kernels note an overflow, through a pointer with no qualifier. It stands for STATUS_WORD."""

# Registers that the scalar unit sets. An instruction uses the values that they had when it was issued.
_NAMES = (
    *("ctrl", "mask_high", "mask_low", "ffts_base", "padding", "mov_pad_val", "fmatrix", "fmatrix_b", "l1_3d_size"),
    *("l3d_rpt", "nd_para", "quant_pre", "fpc", "lrelu_alpha", "deqscale", "st_atomic_cfg"),
    *("l0_set_value", "sys_cnt", "hardware_flags"),
    *(f"va{register}_{entry}" for register in range(8) for entry in range(8)),
)
REGISTERS = {name: Register(name, index) for index, name in enumerate(_NAMES)}

# Fields of `ctrl`
CTRL_ATOMIC_TYPE = 6  # 3 bits
CTRL_ATOMIC_OP = 9  # 2 bits
CTRL_HF32 = 46
CTRL_HF32_TIES_AWAY = 47
CTRL_INF_NAN = 48  # While clear, f16 and bf16 results saturate
CTRL_MASK_COUNT = 56
CTRL_CASTS_WRAP = 59  # While clear, conversions to integers saturate
CTRL_C100_ATOMIC = 60  # 2 bits; 1 makes stores to GM fp32 additions

_INITIAL = {"ctrl": 1 << CTRL_INF_NAN, "mask_high": -1, "mask_low": -1, "l3d_rpt": 1 << 16}
INITIAL_REGISTERS = tuple(_INITIAL.get(name, 0) for name in _NAMES)
