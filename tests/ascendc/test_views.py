"""Views of one buffer. Passing the end of one is a warning, unless another's data is damaged or reaches a result."""

import numpy as np
import pytest

from support.ascendc import Snippets

snippets = Snippets(
    "views",
    """
extern "C" __global__ __aicore__ void views(int which, GM_ADDR x, GM_ADDR z, int n) {
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer((__gm__ float*)x), out.SetGlobalBuffer((__gm__ float*)z);
    TPipe pipe;
    TBuf<> arena;
    pipe.InitBuffer(arena, 4096);
    const auto a = arena.GetWithOffset<float>(64, 0), b = arena.GetWithOffset<float>(64, 256);
    const auto c = arena.GetWithOffset<float>(128, 1024);
    const auto load = [&](LocalTensor<float> to) { Barrier(), DataCopy(to, in, 64), Barrier(); };
    const auto store = [&](LocalTensor<float> from, int m = 64) { Barrier(), DataCopy(out, from, m), Barrier(); };
    CASES
}
""",
)


def case(name, code, severity):
    return pytest.param(snippets.add(code), severity, id=name)


@pytest.mark.parametrize(
    ("which", "severity"),
    [
        case("a write into nothing", "Duplicate(b, 1.f, n); store(b);", "warning"),
        case("a write over live data", "load(b); Duplicate(a, 1.f, n); store(b);", "error"),
        case("a write over dead data", "load(b); store(b); Duplicate(a, 1.f, n); load(b); store(b);", "warning"),
        case("two views filled at once", "Duplicate(a, 1.f, n); if (n > 64) store(b);", "warning"),
        case(
            "damage in a later round",
            "for (int i = 0; i < 3; i++) { Duplicate(a, 1.f, n); if (i) store(b); load(b); }",
            "error",
        ),
        case("surplus lanes dropped", "load(a), load(b); Abs(c, a, n); Exp(c, c, n); store(c);", "warning"),
        case("surplus lanes kept", "load(a), load(b); Abs(c, a, n); Exp(c, c, n); store(c, n);", "error"),
        case(
            "surplus lanes summed",
            "load(a), load(b); WholeReduceSum(c, a, 64, n / 64, 1, 1, 8); out(0) = c(n / 128);",
            "error",
        ),
        case("a copy out of another's data", "load(a), load(b); store(a, n);", "error"),
        case("a scalar load", "load(a), load(b); out(0) = a.GetValue(n - 1);", "error"),
        case("SetSize", "auto t = c; load(t), load(t[64]); t.SetSize(64); store(t, n);", "warning"),
        case(
            "tensors from addresses",
            "LocalTensor<float> t(TPosition::VECCALC, 2048, 64), u(TPosition::VECCALC, 2304, 64);"
            "load(u); Duplicate(t, 1.f, n); store(u);",
            "error",
        ),
    ],
)
def test_an_overstep(which, severity):
    def findings(n):
        return snippets.kernel.run(which, np.ones(128, "f4"), np.zeros(128, "f4"), n, timing=False).findings

    assert not findings(64)
    (found,) = findings(128)
    assert (found.kind, found.severity) == ("out-of-bounds", severity)
    assert "past the end of its view" in found.message
