"""Variables that a kernel's file defines `__gm__`: constant tables, and words that all cores share."""

import numpy as np
import pytest

import davsim
from support.kernels import compile_text, kernel_file, lines
from support.programs import execute

CCE = """\
const __gm__ float table[16] = {0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225};
static __gm__ int32_t tally = 5;
using Element = __gm__ float;

extern "C" __global__ __aicore__ void copy(Element* y, int blocks) {
  __ubuf__ float* ub = (__ubuf__ float*)0;
  copy_gm_to_ubuf(ub, (__gm__ float*)table, 0, 1, blocks, 0, 0);
  pipe_barrier(PIPE_ALL);
  copy_ubuf_to_gm(y, ub, 0, 1, 2, 0, 0);
}
extern "C" __global__ __aicore__ void look_up(__gm__ float* y, int index) { y[0] = table[index]; }
extern "C" __global__ __aicore__ void count(__gm__ int32_t* y) {
  tally += 1;
  dcci(&tally, SINGLE_CACHE_LINE, CACHELINE_OUT);
  y[get_block_idx() * 32] = tally;
}
"""
ASCENDC = """\
#include "kernel_operator.h"
using namespace AscendC;
template <class T> struct Ramp { constexpr static __gm__ T steps[8] = {0, 1, 2, 3, 4, 5, 6, 7}; };
static volatile __gm__ uint32_t launches[16] = {0};

extern "C" __global__ __aicore__ void ramp(GM_ADDR y) {
  static const __gm__ float offsets[8] __attribute__((aligned(32))) = {0.1f, 0.1f, 0.1f, 0.1f, 0.1f, 0.1f, 0.1f, 0.1f};
  TPipe pipe;
  TBuf<> buffer;
  pipe.InitBuffer(buffer, 64);
  LocalTensor<float> local = buffer.Get<float>();
  GlobalTensor<float> steps, more, out;
  steps.SetGlobalBuffer((__gm__ float*)Ramp<float>::steps, 8);
  more.SetGlobalBuffer((__gm__ float*)offsets, 8);
  out.SetGlobalBuffer((__gm__ float*)y, 8);
  DataCopy(local, steps, 8);
  DataCopy(local[8], more, 8);
  PipeBarrier<PIPE_ALL>();
  Add(local, local, local[8], 8);
  PipeBarrier<PIPE_ALL>();
  DataCopy(out, local, 8);
}

__global__ __aicore__ void announce() {
  launches[0] = launches[0] + 1;
  printf("launch %u\\n", launches[0]);
  dcci((__gm__ void*)launches, SINGLE_CACHE_LINE, CACHELINE_OUT);
}

#ifdef WITH_MAIN
#include "acl/acl.h"
int main() {
  aclInit(nullptr);
  aclrtSetDevice(0);
  announce<<<1, nullptr, nullptr>>>();
  announce<<<1, nullptr, nullptr>>>();
  aclrtSynchronizeDevice();
  aclrtResetDevice(0);
  return aclFinalize();
}
#endif
"""
SQUARES = np.arange(16, dtype=np.float32) ** 2


@pytest.mark.parametrize("schedule", ["program", "timed", "adversarial"])
def test_a_table_is_copied_like_any_array(schedule):
    y = davsim.output(16, "f32")
    assert compile_text(CCE, entry="copy").run(y, 2, schedule=schedule).findings == []
    np.testing.assert_array_equal(y, SQUARES)


def test_a_read_past_a_table_names_it():
    [finding] = compile_text(CCE, entry="copy").run(davsim.output(16, "f32"), 8).findings
    assert (finding.kind, finding.severity, lines(finding)) == ("out-of-bounds", "error", {7})
    assert "192 B past the end of table (64 B)" in finding.message


def test_scalar_code_reads_a_table():
    y = davsim.output(1, "f32")
    assert compile_text(CCE, entry="look_up").run(y, 7).ok
    assert y[0] == 49
    assert not compile_text(CCE, entry="look_up").run(y, 100).ok


def test_cores_share_a_variable_and_each_run_starts_afresh():
    kernel, y = compile_text(CCE, entry="count"), np.zeros(64, np.int32)
    for _ in range(2):
        assert kernel.run(y).ok
        assert y[0] == 6
    races = [finding for finding in kernel.run(y, block_dim=2).findings if finding.kind == "race"]
    assert any("tally" in finding.message for finding in races)


def test_tables_of_classes_and_functions_in_a_precision_replay():
    y = davsim.output(8, "f32")
    result = compile_text(ASCENDC, entry="ramp").run(y, precision=True)
    assert result.findings == []
    np.testing.assert_array_equal(y, np.arange(8, dtype=np.float32) + np.float32(0.1))
    np.testing.assert_array_equal(result.precision.shadow(y), np.arange(8) + np.float64(np.float32(0.1)))


def test_a_variable_lasts_from_launch_to_launch(capfd, tmp_path):
    done = execute(capfd, tmp_path, kernel_file(ASCENDC, ".asc"), "-DWITH_MAIN")
    assert (done.status, done.findings) == (0, [])
    assert "launch 1\n" in done.text
    assert "launch 2\n" in done.text
