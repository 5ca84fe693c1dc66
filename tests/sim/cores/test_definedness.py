"""Bytes that were never written are reported where they matter, and only there."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import davsim
from support import EXAMPLES
from support.kernels import compile_body, lines

START = "__ubuf__ float* ub = (__ubuf__ float*)0; set_atomic_none(); set_mask_norm(); set_vector_mask(-1, -1);\n"
PARTLY_LOADED = (
    START
    + """\
  vector_dup(ub, 1.0f, 1, 1, 1, 8, 8); set_vector_mask(0, filled); vector_dup(ub + 64, 2.0f, 1, 1, 1, 8, 8);
  pipe_barrier(PIPE_V); set_vector_mask(0, added);
  vadd(ub, ub, ub + 64, 1, 1, 1, 1, 8, 8, 8);
  pipe_barrier(PIPE_ALL); set_vector_mask(-1, -1);
  copy_ubuf_to_gm_align_b32(y, ub, 0, 1, 4 * stored, 0, 0, 0, 0);"""
)
MASKS = st.integers(1, 2**64 - 1) | st.integers(1, 64).map(lambda lanes: 2**lanes - 1)


@given(MASKS, MASKS, st.integers(1, 64))
def test_exactly_the_lanes_that_reach_the_output_count(filled, added, stored):
    kernel = compile_body(PARTLY_LOADED, "__gm__ float* y, uint64_t filled, uint64_t added, int stored")
    findings = kernel.run(np.zeros(64, np.float32), filled, added, stored).findings
    undefined = (added & ~filled & (2**stored - 1)).bit_count()
    assert [finding.message.split()[0] for finding in findings] == [str(4 * undefined)] * bool(undefined)
    assert [lines(finding) for finding in findings] == [{5, 7}] * bool(undefined)


def test_unwritten_output_is_reported_and_workspace_is_not():
    kernel = compile_body("y[0] = 1; y[2] = 1;")
    [finding] = kernel.run(None, davsim.output(3, "f32")).findings
    assert (finding.kind, finding.message) == (
        "uninitialized",
        "4 of the 12 bytes of y were never written, the first at offset 4",
    )
    assert kernel.run(None, davsim.workspace(12)).findings == []
    assert kernel.run(None, davsim.output(3, "f32"), check=False).findings == []
    filled = davsim.output(3, "f32")
    filled[:] = 0
    assert kernel.run(None, filled).findings == []


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("if (ub[0] > 0) pipe_barrier(PIPE_V);", "decides a branch"),
        ("y[(int)ub[0]] = 1;", "decides an address"),
        ("y[0] = 2 * ub[0];", "come from memory"),
        ("vector_dup(ub + 64, ub[0], 1, 1, 1, 8, 8); pipe_barrier(PIPE_ALL); y[0] = ub[64];", "come from memory"),
        ("ub[1] = ub[0] + 1; y[0] = 1;", None),
    ],
)
def test_scalar_code(statement, words):
    findings = compile_body(START + statement).run(None, np.zeros(8, np.float32)).findings
    reported = [finding for finding in findings if finding.kind == "uninitialized"]
    assert [(words in finding.message, lines(finding)) for finding in reported] == [(True, {3})] * bool(words)


def test_without_values_arrays_are_untouched_and_the_time_is_the_same():
    kernel, size = davsim.compile(EXAMPLES / "add/add.cpp"), 100_003
    x, z = np.ones(size, np.float32), np.zeros(size, np.float32)
    estimate = kernel.run(x, x, z, size, block_dim=4, values=False)
    assert estimate.findings == []
    assert not z.any()
    assert estimate.cycles == kernel.run(x, x, z, size, block_dim=4).cycles


def test_without_values_a_branch_on_data_is_pointed_out():
    body = (
        START
        + "copy_gm_to_ubuf(ub, x, 0, 1, (int)y[0], 0, 0); pipe_barrier(PIPE_ALL);\nif (ub[0] > 0) pipe_barrier(PIPE_V);"
    )
    result = compile_body(body).run(np.ones(1 << 20, np.float32), np.array([512], np.float32), values=False)
    assert [(finding.severity, lines(finding)) for finding in result.findings] == [("warning", {4})]
    assert "values=False" in result.findings[0].message


CLEARED = """\
  __ubuf__ int32_t* ints = (__ubuf__ int32_t*)ub;
  if (way == 0) vsub(ints, ints, ints, 1, 1, 1, 1, 8, 8, 8);
  if (way == 1) vmuls(ints, ints, 0, 1, 1, 1, 8, 8);
  if (way == 2) vsub(ints, ints, ints + 64, 1, 1, 1, 1, 8, 8, 8);
  if (way == 3) vsub(ints, ints, ints, 1, 1, 1, 2, 8, 8, 8);
  if (way == 4) vmuls(ints, ints, 2, 1, 1, 1, 8, 8);
  if (way == 5) vsub(ub, ub, ub, 1, 1, 1, 1, 8, 8, 8);
  if (way == 6) vmuls(ub, ub, 0.0f, 1, 1, 1, 8, 8);
  pipe_barrier(PIPE_ALL);
  copy_ubuf_to_gm(y, ub, 0, 1, 8, 0, 0);"""


@pytest.mark.parametrize(("way", "is_cleared"), [(0, True), (1, True), *((way, False) for way in range(2, 7))])
def test_only_integer_arithmetic_clears_unwritten_memory(way, is_cleared):
    result = compile_body(START + CLEARED, "__gm__ float* y, int way").run(davsim.output(64, "f32"), way)
    assert any(finding.kind == "uninitialized" for finding in result.findings) != is_cleared
