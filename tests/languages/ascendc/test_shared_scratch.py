"""A high-level function whose result lies in its own scratch."""

import numpy as np
import pytest

import davsim

SOURCE = """
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void k(GM_ADDR x, GM_ADDR y, int scratch_bytes) {
    TPipe pipe;
    TBuf<> in, out;
    pipe.InitBuffer(in, 1024), pipe.InitBuffer(out, scratch_bytes);
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer((__gm__ float*)x), to.SetGlobalBuffer((__gm__ float*)y);
    DataCopy(in.Get<float>(), from, 256);
    PipeBarrier<PIPE_ALL>();
    Gelu(out.Get<float>(), in.Get<float>(), out.Get<uint8_t>(), 256);
    PipeBarrier<PIPE_ALL>();
    DataCopy(to, out.Get<float>(), 256);
}"""
X = np.random.default_rng(0).standard_normal(256).astype(np.float32)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("scratch") / "k.cpp"
    path.write_text(SOURCE)
    kernel = davsim.compile(path)

    def run(scratch_bytes):
        y = np.zeros_like(X)
        findings = kernel.run(X, y, scratch_bytes, timing=False).findings
        return y, [(found.severity, found.kind) for found in findings]

    return run


def test_gelu_may_end_over_scratch_that_holds_all_its_work(run):
    y, findings = run(2048)
    assert findings == [("warning", "overlap")]
    np.testing.assert_allclose(y, X / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (X + 0.044715 * X**3))), 1e-4, 1e-6)


def test_in_less_it_overwrites_its_first_results(run):
    assert run(1024)[1] == [("error", "overlap")]
