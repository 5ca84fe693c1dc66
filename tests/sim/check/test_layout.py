"""A hazard verdict depends on the program, not on its lines, its macros or its data."""

import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from support.kernels import compile_text

FRAME = """#include "kernel_operator.h"
using namespace AscendC;
MACROS
extern "C" __global__ __aicore__ void k(int which, int n, GM_ADDR xAt, GM_ADDR yAt) {
    TPipe pipe;
    TBuf<> buffer;
    pipe.InitBuffer(buffer, 2048);
    auto a = buffer.Get<float>(), b = a[256];
    GlobalTensor<float> x, y;
    x.SetGlobalBuffer((__gm__ float*)xAt), y.SetGlobalBuffer((__gm__ float*)yAt);
    const int me = GetBlockIdx(), i = 0;
    DataCopy(a, x[512], 512);
    PipeBarrier<PIPE_ALL>();
    CASES
}
"""
tensors, offsets = (
    st.sampled_from("ab"),
    st.sampled_from(("0", "8 * i", "64 * me", "64 * me + 8 * i", "256 * me + 64 * i")),
)
calls = st.one_of(
    st.builds("DataCopy({}, x[{}], 64);".format, tensors, offsets),
    st.builds("DataCopy(y[{}], {}, 64);".format, offsets, tensors),
    st.builds("Adds({}, {}, 1.0f, 64);".format, tensors, tensors),
    st.builds("Duplicate({}, {}.GetValue(0), 64);".format, tensors, tensors),
    st.builds("PipeBarrier<PIPE_{}>();".format, st.sampled_from(("ALL", "ALL", "ALL", "MTE2", "MTE3"))),
)
statements = st.tuples(st.booleans(), calls)
"""Whether the call is the body of a loop, and the call."""
programs = st.lists(st.lists(statements, min_size=2, max_size=4), min_size=10, max_size=10)
LOOP = "for (int i = 0; i < n; i++)"


def layouts(program, number):
    """The macros that it needs, and the program in braces on many lines, on one line, and inside a macro."""
    spread = "\n".join(f"{LOOP} {{\n{call}\n}}" if loops else call for loops, call in program)
    joined = " ".join(f"{LOOP} {call}" if loops else call for loops, call in program)
    return f"#define PROGRAM_{number} {joined}", (spread, joined, f"PROGRAM_{number}")


def verdict(kernel, which, x):
    """The worst of each kind, since findings on one line fold into one."""
    findings = kernel.run(which, 2, x, np.zeros(1024, np.float32), block_dim=2, timing=False).findings
    return {found.kind: found.severity for found in sorted(findings, key=lambda found: found.severity, reverse=True)}


@settings(max_examples=5, phases=[Phase.generate])
@given(programs)
def test_layout_and_data_change_no_verdict(programs):
    macros, texts = zip(*(layouts(program, number) for number, program in enumerate(programs)), strict=True)
    bodies = [body for three in texts for body in three]
    cases = "".join(f"if (which == {which}) {{\n{body}\n}}\n" for which, body in enumerate(bodies))
    kernel = compile_text(FRAME.replace("MACROS", "\n".join(macros)).replace("CASES", cases))
    data = np.zeros(1024, np.float32), np.random.default_rng(0).standard_normal(1024, np.float32)
    for number, three in enumerate(texts):
        first, *others = [verdict(kernel, 3 * number + layout, x) for layout in range(3) for x in data]
        assert others == [first] * len(others), three[0]
