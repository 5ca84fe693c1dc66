"""A faulty kernel ends as a finding at its line, with the host unharmed."""

import platform

import numpy as np
import pytest

import davsim
from support.kernels import compile_body, compile_text, lines

PARAMETERS = "__gm__ float* x, __gm__ float* y, int fault, int zero"
FAULTS = {
    # name: (statement, kind, words of the message)
    "null write": ("*(__gm__ float*)nullptr = 1;", "out-of-bounds", "null pointer"),
    "null read": ("y[0] = ((__gm__ float*)(uint64_t)zero)[3];", "out-of-bounds", "null pointer"),
    "plain null": ("*(volatile int*)(uint64_t)zero = 1;", "crash", "null pointer"),
    "wild write": ("*(volatile int*)0x7f0012345678 = 1;", "out-of-bounds", "0x7f0012345678"),
    "wild gm read": ("y[0] = x[1ll << 40];", "out-of-bounds", "in no array"),
    "scalar past array": ("y[64 + zero] = 1;", "out-of-bounds", "4 B past the end of y"),
    "scalar before array": ("y[0] = x[zero - 1];", "out-of-bounds", "before the start of x"),
    "scalar past UB": ("ub[192 * 256 + zero] = 1;", "out-of-bounds", "UB ends at 0x30000"),
    "scalar into L1": ("*(__cbuf__ float*)64 = 1;", "crash", "only GM and UB"),
    "dma from null": ("copy_gm_to_ubuf(ub, (__gm__ float*)0, 0, 1, 1, 0, 0);", "out-of-bounds", "null pointer"),
    "dma to host": (
        "int local[8]; copy_ubuf_to_gm((__gm__ int*)(uint64_t)local, ub, 0, 1, 1, 0, 0);",
        "out-of-bounds",
        "no array",
    ),
    "dma far past": ("copy_ubuf_to_gm(y, ub, 0, 4095, 1, 0, 65535);", "out-of-bounds", "past the end of y"),
    "dma past UB": ("copy_gm_to_ubuf(ub + 192 * 256 - 8, x, 0, 1, 2, 0, 0);", "out-of-bounds", "UB ends"),
    "negative UB": ("vector_dup(ub - 64, 0.0f, 1, 1, 1, 8, 8);", "out-of-bounds", "UB starts"),
    "no such buffer": ("copy_gm_to_cbuf((__cbuf__ float*)0, x, 0, 1, 1, 0, 0);", "out-of-bounds", "has no L1"),
    "division of constants": ("y[0] = 3 % 0;", "crash", "division by zero"),
    "overflowing division": ("y[0] = (INT32_MIN + zero) / (zero - 1);", "crash", "overflows"),
    "local array": ("int local[4] = {}; local[fault] = 1; y[0] = local[zero];", "out-of-bounds", "local array"),
    "recursion": ("y[0] = deeper(fault);", "crash", "stack overflow"),
    "huge frame": ("volatile char big[(1 << 30) + zero]; big[0] = 1;", "crash", "stack overflow"),
    "wild call": ("((void (*)())(uint64_t)(8 + zero))();", "crash", "SIGSEGV"),
    "trap": ("__builtin_trap();", "crash", "aborted"),
    "empty loop": ("while (true) {}", "limit", "never ends"),
    "counting loop": ("for (volatile int64_t i = 0; i >= 0; ++i) {}", "limit", "turns of scalar loops"),
    "busy loop": ("for (;;) pipe_barrier(PIPE_V);", "limit", "instructions"),
    "lone wait": ("wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);", "deadlock", "never comes"),
    "scalar wait": ("wait_flag(PIPE_V, PIPE_S, EVENT_ID0); set_flag(PIPE_V, PIPE_S, EVENT_ID0);", "deadlock", "never"),
    "spin": ("while (((volatile __gm__ float*)x)[0] != 5) {}", "deadlock", "polls"),
    "repeat cut": ("vector_dup(ub, 0.0f, 256 + zero, 1, 1, 8, 8);", "bad-operand", "repeat = 256"),
    "misaligned": ("vector_dup(ub + 1, 0.0f, 1, 1, 1, 8, 8);", "misaligned", "0x4"),
    "event id": ("set_flag(PIPE_V, PIPE_S, 8); wait_flag(PIPE_V, PIPE_S, 8);", "flag", "event 8"),
}
FIRST_LINE = 4
SOURCE = (
    "__aicore__ int deeper(int n) { volatile int kept = n; return deeper(n + 1) + kept; }\n"
    f'extern "C" __global__ __aicore__ void k({PARAMETERS}) {{\n'
    "  __ubuf__ float* ub = (__ubuf__ float*)0; set_mask_norm(); set_vector_mask(-1, -1); set_atomic_none();\n"
    + "".join(f"  if (fault == {i}) {{ {statement} }}\n" for i, (statement, _, _) in enumerate(FAULTS.values()))
    + "}\n"
)


@pytest.mark.parametrize(("number", "name"), list(enumerate(FAULTS)), ids=list(FAULTS))
def test_fault_is_a_finding(number, name):
    _, kind, words = FAULTS[name]
    if name == "overflowing division" and platform.machine() != "x86_64":
        pytest.xfail("only x86 traps")
    host = np.zeros((3, 64), np.float32)
    limits = davsim.Limits(instructions=5000, branches=20_000_000)
    result = compile_text(SOURCE, core="vector").run(
        np.zeros(64, np.float32), host[1], number, 0, limits=limits, check=False
    )
    finding = result.findings[0]
    assert (finding.kind, finding.severity) == (kind, "error"), str(result)
    assert words in finding.message
    assert FIRST_LINE + number in lines(finding)
    assert not host[::2].any()


COPY = """\
  __ubuf__ float* ub = (__ubuf__ float*)0; set_atomic_none();
  copy_gm_to_ubuf(ub, x, 0, 1, loaded, 0, 0);
  pipe_barrier(PIPE_ALL);
  copy_ubuf_to_gm(y, ub, 0, 1, stored, 0, 0);"""


@pytest.mark.parametrize(
    ("loaded", "stored", "y_size", "expected"),
    [
        (2, 1, 8, []),
        (3, 1, 8, [("warning", 3)]),
        (4, 1, 8, [("error", 3)]),
        (2, 1, 7, [("error", 5)]),
        (2, 2, 7, [("error", 5)]),
    ],
)
def test_whole_blocks_past_an_array(loaded, stored, y_size, expected):
    x, host = np.arange(9, dtype=np.float32), np.full(32, -1, np.float32)
    kernel = compile_body(COPY, "__gm__ float* x, __gm__ float* y, int loaded, int stored")
    result = kernel.run(x, host[:y_size], loaded, stored)
    assert [(finding.severity, *lines(finding)) for finding in result.findings] == expected
    np.testing.assert_array_equal(host, [*x[:y_size], *[-1] * (32 - y_size)])


def test_unused_stride_may_be_anything():
    body = "set_mask_norm(); set_vector_mask(-1, -1); vector_dup((__ubuf__ float*)0, 0.0f, 1, 1, -5, 1 << 20, 1 << 20);"
    assert compile_body(body, "").run().findings == []


def test_deadlock_gives_the_cycle():
    body = """\
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID1);
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  set_flag(PIPE_V, PIPE_MTE2, EVENT_ID1);"""
    [finding] = compile_body(body, "").run(block_dim=3, check=False).findings
    assert "V waits for MTE2 waits for V" in finding.message
    assert lines(finding) == {2, 3}


def test_signal_among_all_cores_hangs_with_more_blocks_than_cores():
    kernel = compile_body("ffts_cross_core_sync(PIPE_MTE3, 1); wait_flag_dev(0);", "", core="vector")
    assert kernel.run(block_dim=40, check=False).findings == []
    [finding] = kernel.run(block_dim=41, check=False).findings
    assert finding.kind == "deadlock"
    assert "not all 41 blocks" in str(finding)


def test_unmodelled_mode_is_an_error_with_its_line():
    body = "set_ctrl(7 << 6);\ncopy_ubuf_to_gm(y, (__ubuf__ float*)0, 0, 1, 1, 0, 0);"
    with pytest.raises(davsim.NotModelledError, match=r":3: copy_ubuf_to_gm with atomic type 7"):
        compile_body(body).run(None, np.zeros(8, np.float32))


def test_copying_a_struct_again_is_no_polling(tmp_path):
    """The zeros that it copies leave the kernel's stack as it was."""
    (tmp_path / "k.cpp").write_text(
        "struct Plan { int64_t words[16]; };\n"
        "__attribute__((noinline)) __aicore__ int64_t word(Plan& plan, int index) { return plan.words[index]++; }\n"
        'extern "C" __global__ __aicore__ void k(__gm__ int64_t* x, int index) {\n'
        "  Plan plan;\n"
        "  for (int i = 0; i < index; i++) __builtin_memcpy(&plan, (void*)x, sizeof plan), x += word(plan, i);\n"
        "}\n"
    )
    assert not davsim.compile(tmp_path / "k.cpp").run(np.zeros(64, np.int64), 5).findings


@pytest.mark.parametrize(("which", "value"), [(0, 2), (1, 3)])
def test_instructions_that_only_a_pointer_to_a_function_reaches(tmp_path, which, value):
    (tmp_path / "k.cpp").write_text(
        "__aicore__ void two(__ubuf__ float* ub) { vector_dup(ub, 2.f, 1, 1, 1, 8, 8); }\n"
        "__aicore__ void three(__ubuf__ float* ub) { vector_dup(ub, 3.f, 1, 1, 1, 8, 8); }\n"
        'extern "C" __global__ __aicore__ void k(__gm__ float* y, int which) {\n'
        "  void (*fills[])(__ubuf__ float*) = {two, three};\n"
        "  set_mask_norm(); set_vector_mask(-1, -1); set_atomic_none();\n"
        "  fills[which]((__ubuf__ float*)0);\n"
        "  pipe_barrier(PIPE_ALL);\n"
        "  copy_ubuf_to_gm(y, (__ubuf__ float*)0, 0, 1, 8, 0, 0);\n"
        "}\n"
    )
    y = np.zeros(64, np.float32)
    assert not davsim.compile(tmp_path / "k.cpp").run(y, which).findings
    assert (y == value).all()
