"""Compare masks are undefined lane by lane, and a register must be set before an instruction depends on it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import davsim
from support.kernels import compile_text

MASKS = """\
#define AT(type, address) ((__ubuf__ type*)(address))
#define SYNC pipe_barrier(PIPE_ALL)
enum { SELECTS, IN_REGISTER, COMBINES, BRANCHES, COMPACTS, FORGETS };
extern "C" __global__ __aicore__ void k(__gm__ float* y, int route, uint64_t written, uint64_t used) {
  auto x = AT(float, 0), ones = AT(float, 256), out = AT(float, 512);
  auto bits = AT(uint8_t, 1024), more = AT(uint8_t, 1056);
  set_mask_norm(); set_vector_mask(-1, -1);
  vector_dup(ones, 1.0f, 2, 1, 1, 8, 8);
  set_vector_mask(0, written); vector_dup(x, 2.0f, 1, 1, 1, 8, 8); set_vector_mask(-1, -1); SYNC;
  vcmpv_gt(bits, x, ones, 1, 1, 1, 1, 8, 8, 8); SYNC;
  if (route == BRANCHES) {
    if (*AT(uint64_t, bits) & used & ~written) SYNC;
  } else if (route == COMPACTS) {
    set_mask_count(); set_vector_mask(0, 64 - __builtin_clzll(used));
    vreducev2(AT(uint32_t, out), AT(uint32_t, ones), AT(uint32_t, bits), 1, 1, 0, 8, 0);
    set_mask_norm();
  } else {
    if (route == COMBINES) {  // Lanes that are not used are cleared, and then all are.
      *AT(uint64_t, more) = used; SYNC; set_vector_mask(0, 15);
      vnot(AT(uint16_t, bits), AT(uint16_t, bits), 1, 1, 1, 8, 8); SYNC;
      vand(AT(uint16_t, bits), AT(uint16_t, bits), AT(uint16_t, more), 1, 1, 1, 1, 8, 8, 8); SYNC;
      used = -1;
    }
    if (route == IN_REGISTER) vcmp_gt(x, ones, 1, 1, 1, 1, 8, 8, 8); else if (route != FORGETS) set_cmpmask(bits);
    SYNC; set_vector_mask(0, used);
    vsel(out, ones, ones, 1, 1, 1, 1, 8, 8, 8); SYNC;
    copy_ubuf_to_gm(y, out, 0, 1, 8, 0, 0);
  }
  set_vector_mask(-1, -1);
}
"""
SELECTS, IN_REGISTER, COMBINES, BRANCHES, COMPACTS, FORGETS = range(6)
ALL = 2**64 - 1
LANES = (
    st.integers(1, ALL)
    | st.integers(1, 64).map(lambda lanes: 2**lanes - 1)
    | st.integers(0, 63).map(lambda lane: ALL ^ 1 << lane)
)


@given(st.integers(SELECTS, COMPACTS), LANES, LANES)
def test_exactly_the_unwritten_lanes_that_are_used_count(route, written, used):
    findings = compile_text(MASKS).run(np.zeros(64, np.float32), route, written, used, timing=False).findings
    spoilt = ~written & (2 ** used.bit_length() - 1 if route == COMPACTS else used)
    assert [finding.kind for finding in findings] == (["uninitialized"] if spoilt else [])
    if spoilt and route < BRANCHES:
        assert findings[0].message.startswith(f"{4 * spoilt.bit_count()} of the 256 bytes")


def test_a_compare_mask_that_nothing_set():
    [finding] = compile_text(MASKS).run(np.zeros(64, np.float32), FORGETS, ALL, ALL).findings
    assert "come from the compare mask, which nothing set" in finding.message


# For each register: the instruction that sets it, one that depends on it, and one that captures it and does not.
VECTOR = {
    "mask": (
        "set_vector_mask(-1, -1)",
        "vector_dup(UB(half, 0), (half)1, 1, 1, 1, 8, 8)",
        "vcmpv_eq(UB(uint8_t, 512), UB(half, 0), UB(half, 0), 1, 1, 1, 1, 8, 8, 8)",
    ),
    "dequantisation scale": (
        "set_deqscale((half)1)",
        "set_vector_mask(-1, -1); vconv_deq(UB(half, 512), UB(int, 0), 1, 1, 1, 4, 8)",
        "set_vector_mask(-1, -1); vconv_deq(UB(half, 512), UB(int, 0), 0, 1, 1, 4, 8)",
    ),
    "address list VA3": (
        "set_va_reg_sb(VA3, list)",
        "set_va_reg_sb(VA0, list); set_va_reg_sb(VA1, list); set_va_reg_sb(VA2, list); "
        "scatter_vnchwconv_b16(VA0, VA2, 1, 0, 0)",
        "set_va_reg_sb(VA0, list); set_va_reg_sb(VA1, list); scatter_vnchwconv_b16(VA0, VA0, 1, 0, 0)",
    ),
    "padding value": (
        "set_mov_pad_val(0)",
        "copy_gm_to_ubuf_align_b32(UB(int, 0), y, 0, 1, 28, 0, 1, 0, 0); SYNC; y[16] = UB(int, 0)[7]",
        "copy_gm_to_ubuf_align_b32(UB(int, 0), y, 0, 1, 28, 0, 1, 0, 0); SYNC; y[16] = UB(int, 0)[6]",
    ),
    "operation of st_atomic": ("set_st_atomic_cfg(5, 0)", "st_atomic<int>(1, y)", ""),
}
FIXPIPE = "copy_matrix_cc_to_gm((__gm__ {0}*)y, (__cc__ {1}*)0, 0, 16, 16, 16, 16, 0, {2}, {3}, false, {4})"
PLAIN_FIXPIPE = FIXPIPE.format("float", "float", "NoQuant", 1, "false")
IMG2COL = (
    "img2colv2_cbuf_to_ca((__ca__ half*)0, (__cbuf__ half*)0, "
    "16, 16, 0, 0, 1, 1, 1, 1, 1, 1, false, false, false, {}, 16)"
)
CUBE = {
    "number of matrices": ("set_nd_para(1)", FIXPIPE.format("float", "float", "NoQuant", 0, "true"), PLAIN_FIXPIPE),
    "quantisation scale": ("set_quant_pre(0)", FIXPIPE.format("half", "int", "DEQF16", 0, "false"), PLAIN_FIXPIPE),
    "tables": (
        "set_fpc(0)",
        FIXPIPE.format("half", "int", "VDEQF16", 0, "false"),
        "set_quant_pre(0); " + FIXPIPE.format("int8_t", "int", "REQ8", 0, "false"),
    ),
    "leaky ReLU": ("set_lrelu_alpha(0.5f)", FIXPIPE.format("float", "float", "NoQuant", 2, "false"), PLAIN_FIXPIPE),
    "img2col's image": ("set_fmatrix(0x40004)", IMG2COL.format("false"), ""),
    "second image": (
        "set_fmatrix_b(0x40004)",
        "set_fmatrix(0x40004); " + IMG2COL.format("true"),
        "set_fmatrix(0x40004); " + IMG2COL.format("false"),
    ),
    "the padding value": (
        "set_padding(0)",
        "set_fmatrix(0x100040004); " + IMG2COL.format("false"),
        "set_fmatrix(0x40004); " + IMG2COL.format("false"),
    ),
    "fill value": ("set_l0_set_value_h((half)1)", "set_l1_2d((__cbuf__ half*)0, 0x10001)", ""),
}


def registers_source(table):
    cases = "".join(
        f"  case {number}: if (sets) {{ {setter}; }} if (depends) {{ {user}; }} else {{ {other}; }} break;\n"
        for number, (setter, user, other) in enumerate(table.values())
    )
    return (
        "#define UB(type, address) ((__ubuf__ type*)(address))\n#define SYNC pipe_barrier(PIPE_ALL)\n"
        'extern "C" __global__ __aicore__ void k(__gm__ int* y, int number, int sets, int depends) {\n'
        f"  uint64_t list[8] = {{0, 32, 64, 96, 128, 160, 192, 224}};\n  switch (number) {{\n{cases}  }}\n}}\n"
    )


@pytest.mark.parametrize("words", [*VECTOR, *CUBE])
def test_a_register_that_nothing_set(words):
    table, core = (VECTOR, "vector") if words in VECTOR else (CUBE, "cube")

    def findings(sets, depends):
        kernel = compile_text(registers_source(table), core=core)
        result = kernel.run(
            davsim.workspace(1024) if core == "cube" else np.zeros(32, np.int32),
            list(table).index(words),
            sets,
            depends,
        )
        return [finding for finding in result.findings if finding.kind == "state"]

    [finding] = findings(sets=0, depends=1)
    assert finding.severity == "error"
    assert words in finding.message
    assert findings(sets=1, depends=1) == findings(sets=0, depends=0) == []
