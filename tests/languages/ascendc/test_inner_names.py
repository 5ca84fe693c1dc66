"""The vendor's inner functions and other libraries that generated kernels reach."""

import numpy as np
import pytest

import davsim

ROWS = """
#include "kernel_operator.h"
using namespace AscendC;
typedef float Four __attribute__((vector_size(16)));

extern "C" __global__ __aicore__ void rows(GM_ADDR x, GM_ADDR y, uint32_t count, uint32_t scratchRows, bool reuse) {
    volatile Four unused = {};
    TPipe pipe;
    TBuf<TPosition::VECCALC> inBuffer, outBuffer, scratchBuffer;
    pipe.InitBuffer(inBuffer, count * 64), pipe.InitBuffer(outBuffer, 64);
    pipe.InitBuffer(scratchBuffer, scratchRows * 64);
    const auto in = inBuffer.Get<int32_t>(), out = outBuffer.Get<int32_t>(), scratch = scratchBuffer.Get<int32_t>();
    GlobalTensor<int32_t> source, target;
    source.SetGlobalBuffer((__gm__ int32_t*)x), target.SetGlobalBuffer((__gm__ int32_t*)y);
    DataCopy(in, source, count * 16);
    PipeBarrier<PIPE_ALL>();
    if (reuse) Internal::BinaryReduceByFirstAxis<int32_t, true, Add<int32_t, false>>(out, in, scratch, count, 16, 16);
    else Internal::BinaryReduceByFirstAxis<int32_t, false, Add<int32_t, false>>(out, in, scratch, count, 16, 16);
    SetMaskNorm(), ResetMask();
    Adds(out, out, int32_t(MAX_REPEAT_NUM), 16);
    Adds(out, out, -255, 16);
    PipeBarrier<PIPE_ALL>();
    DataCopy(target, out, 16);
}
"""


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    source = tmp_path_factory.mktemp("rows") / "rows.cpp"
    source.write_text(ROWS)
    return davsim.compile(source)


@pytest.mark.parametrize("reuse", [False, True])
@pytest.mark.parametrize(("count", "scratch_rows"), [(1, 1), (2, 1), (3, 2), (8, 4), (13, 8)])
def test_rows_are_added_in_pairs(rows, count, scratch_rows, reuse):
    x, y = np.random.default_rng(0).integers(-999, 999, (count, 16), np.int32), davsim.output(16, np.int32)
    assert rows.run(x, y, count, scratch_rows, reuse).findings == []
    np.testing.assert_array_equal(y, x.sum(0))


def test_a_variable_of_a_vector_type_does_not_cost_the_source_lines(rows):
    result = rows.run(np.zeros((8, 16), np.int32), davsim.output(8, np.int32), 8, 4, False)
    assert "DataCopy(target, out, 16)" in str(result.findings[0])
