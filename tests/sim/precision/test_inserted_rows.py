import numpy as np

import davsim
from davsim.isa.model.records import AUTOMATIC
from davsim.testing import assert_passes

SOURCE = """#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void k(GM_ADDR z) {
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 32);
    LocalTensor<float> local = buffer.Get<float>();
    GlobalTensor<float> out;
    out.SetGlobalBuffer((__gm__ float*)z);
    for (int i = 0; i < 8; ++i) local.SetValue(i, i);
    DataCopy(out, local, 8);
}
"""


def test_a_launch_whose_only_flags_are_automatic_is_compared_and_analysed(tmp_path):
    (tmp_path / "k.cpp").write_text(SOURCE)
    z = davsim.output(8, np.float32)
    result = davsim.compile(tmp_path / "k.cpp").run(z, precision=True)
    assert (result.trace._recording.rows["marks"] & AUTOMATIC).any()
    assert_passes(result, z=(z, np.arange(8, dtype=np.float32)))
    assert result.precision.diagnose(z, np.ones(8)).verdict == "logic"
