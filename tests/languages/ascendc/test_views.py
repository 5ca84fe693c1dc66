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
    const auto d = arena.GetWithOffset<float>(256, 3072);
    // The second half of `c` gets the data of `b` if n is 128.
    const auto overread = [&] { load(a), load(b), Duplicate(c, 0.f, 128), Duplicate(d, 0.f, 256), Abs(c, a, n); };
    CASES
}
""",
)


def case(name, code, severity):
    return pytest.param(snippets.add(code), severity, id=name)


# How `c` gets into `d`, and where a block of `d` starts that has only its first half, or some of its second.
REARRANGED = {
    "Brcb": ("Brcb(d, c[56], 2, {})", 56, 64),
    "a stride of zero": ("Add(d, d, c[56], 64, 2, {1, 1, 0, 8, 8, 1})", 56, 120),
    "Transpose": (
        "Transpose(c.ReinterpretCast<half>(), c.ReinterpretCast<half>()); Abs(d, c, 4), Abs(d[8], c, 8)",
        0,
        8,
    ),
    "TransDataTo5HD": (
        "LocalTensor<float> to[16], from[16]; for (int i = 0; i < 16; i++) to[i] = d[8 * i], from[i] = c[8 * i];"
        "TransDataTo5HD<float>(to, from, {})",
        112,
        8,
    ),
    "GatherMask": ("uint64_t count; GatherMask(d, c, 1, false, 0, {1, 2, 8, 0}, count)", 24, 32),
    "Gather": (
        "Duplicate(d[192].ReinterpretCast<uint32_t>(), 0u, 8); for (int i = 0; i < 2; i++)"
        "Gather(d[8 * i], c, d[192].ReinterpretCast<uint32_t>(), 256 * i, 8)",
        0,
        8,
    ),
    "Sort32": ("Sort32(d, c[32], a.ReinterpretCast<uint32_t>(), 2)", 56, 64),
    "MrgSort": (
        "uint16_t sizes[] = {8, 8, 0, 0}; for (int i = 0; i < 2; i++)"
        "MrgSort(d[32 * i], {c, c[48 + 16 * i], c, c}, {sizes, false, 3, 1})",
        24,
        32,
    ),
    "the bits of Select": (
        "auto bits = d[192].ReinterpretCast<uint8_t>(); CompareScalar(bits, c, 0.f, CMPMODE::GT, 128);"
        "Select(d, bits, d, 1.f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128)",
        56,
        64,
    ),
    "both sources of Select": (
        "Select(d, d[192].ReinterpretCast<uint8_t>(), c, c, SELMODE::VSEL_TENSOR_TENSOR_MODE, 128)",
        56,
        64,
    ),
}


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
        *(
            case(f"{name}, {fate}", f"overread(); {code}; store(d[{start}], 8);", severity)
            for name, (code, dropped, kept) in REARRANGED.items()
            for fate, start, severity in (("dropped", dropped, "warning"), ("kept", kept, "error"))
        ),
        case(
            "surplus lanes that a selection may drop",
            "overread(); Select(c, d.ReinterpretCast<uint8_t>(), c, 0.f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128);"
            "store(c, 128);",
            "warning",
        ),
        case(
            "one of many oversteps of a line",
            "load(a), load(b); for (int i = 0; i < 24; i++) { Abs(c, a, 64 + (n - 64) * (i + 8) / 32);"
            "if (i == 12) store(c, n > 64 ? 72 : 64); }",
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
