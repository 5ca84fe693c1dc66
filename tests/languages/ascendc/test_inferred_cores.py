"""Which cores run a kernel that claims buffers in every memory, as a library's resource class does."""

import numpy as np
import pytest

from support.kernels import compile_text

SOURCE = """#include "kernel_operator.h"
using namespace AscendC;
template <bool hands_over> __aicore__ inline void body(GM_ADDR y) {
    TPipe pipe;
    TBuf<TPosition::A1> l1;
    TBuf<TPosition::C2PIPE2GM> parameters;
    TBuf<TPosition::VECCALC> ub;
    pipe.InitBuffer(l1, 512 * 1024), pipe.InitBuffer(parameters, 7 * 1024), pipe.InitBuffer(ub, 32);
    if ASCEND_IS_AIC {
        if constexpr (hands_over) CrossCoreSetFlag<2, PIPE_FIX>(0);
    } else {
        if constexpr (hands_over) CrossCoreWaitFlag(0);
        GlobalTensor<float> to;
        to.SetGlobalBuffer((__gm__ float*)y);
        Duplicate(ub.Get<float>(), 1.0f, 8);
        PipeBarrier<PIPE_ALL>();
        DataCopy(to[8 * GetBlockIdx()], ub.Get<float>(), 8);
    }
}
extern "C" __global__ __aicore__ void alone(GM_ADDR y) { body<false>(y); }
extern "C" __global__ __aicore__ void paired(GM_ADDR y) { body<true>(y); }
"""


@pytest.mark.parametrize(("entry", "vector_cores"), [("alone", 1), ("paired", 2)])
def test_an_idle_cube_core_is_left_out(entry, vector_cores):
    y = np.zeros(16, np.float32)
    assert compile_text(SOURCE, entry=entry).run(y).findings == []
    assert y.sum() == 8 * vector_cores
