"""High-level vector calls as snippets of one kernel, with a guard around the scratch that they are given."""

import re

import numpy as np

from support.ascendc import BUFFER_BYTES, Snippets, padded

_SCRATCH_BYTES = 65536 + 256
_MARK = 0x5A
_FRAME = f"""
#define TENSORS(D, S) auto dst = out.Get<D>(); auto a = first.Get<S>(), b = second.Get<S>()
template <class T> __aicore__ LocalTensor<T> At(TBuf<>& pool, int bytes) {{ return pool.Get<T>()[bytes / sizeof(T)]; }}
// Whole tilings for `rows` rows, two at a time. test_high_level_host.py covers those that hosts make.
template <class Tiling> __aicore__ Tiling Shaped(uint32_t rows, uint32_t length, uint32_t width) {{
    Tiling t;
    t.bLength = 1, t.sLength = rows, t.hLength = width, t.originalHLength = length;
    return t;
}}
template <class Tiling> __aicore__ void PlaceCopies(Tiling& t, uint32_t floats, uint32_t statistics) {{
    t.meanVarSize = statistics, t.varianceTmpTensorPos = (statistics + 7) / 8 * 8;
    t.firstTmpStartPos = 2 * t.varianceTmpTensorPos;
    t.secondTmpStartPos = t.firstTmpStartPos + floats, t.thirdTmpStartPos = t.secondTmpStartPos + floats;
}}
__aicore__ inline RmsNormTiling RmsTiling(uint32_t rows, uint32_t length, uint32_t width) {{
    auto t = Shaped<RmsNormTiling>(rows, length, width);
    return DavsimHighLevel::PlanRmsNorm(t, {{rows, 2}}), t;
}}
template <class Tiling> __aicore__ Tiling NormTiling(uint32_t rows, uint32_t length, uint32_t width) {{
    auto t = Shaped<Tiling>(rows, length, width);
    return PlaceCopies(t, 2 * width, rows), DavsimHighLevel::PlanLayerNorm(t, {{rows, 2}}), t;
}}
extern "C" __global__ __aicore__ void call(int which, GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR w, uint32_t given,
                                           uint32_t m, uint32_t n, uint32_t k) {{
    TPipe pipe;
    TBuf<> out, first, second, spare;
    for (auto* buffer : {{&out, &first, &second}}) pipe.InitBuffer(*buffer, {BUFFER_BYTES});
    pipe.InitBuffer(spare, {_SCRATCH_BYTES});
    GlobalTensor<uint8_t> xGm, yGm, zGm, wGm;
    xGm.SetGlobalBuffer(x), yGm.SetGlobalBuffer(y), zGm.SetGlobalBuffer(z), wGm.SetGlobalBuffer(w);
    auto work = spare.Get<uint8_t>();
    const auto rest = work[given];
    work.SetSize(given);
    DataCopy(first.Get<uint8_t>(), xGm, {BUFFER_BYTES});
    DataCopy(second.Get<uint8_t>(), yGm, {BUFFER_BYTES});
    DataCopy(out.Get<uint8_t>(), zGm, {BUFFER_BYTES});
    DataCopy(rest, wGm, rest.GetSize());
    SetFlag<HardEvent::MTE2_V>(0), WaitFlag<HardEvent::MTE2_V>(0);
    CASES
    SetFlag<HardEvent::V_MTE3>(0), WaitFlag<HardEvent::V_MTE3>(0);
    DataCopy(zGm, out.Get<uint8_t>(), {BUFFER_BYTES});
    DataCopy(wGm, rest, rest.GetSize());
}}
"""
C_TYPES = {"f2": "half", "f4": "float", "i1": "int8_t", "u1": "uint8_t", "i2": "int16_t", "i4": "int32_t"}


class Calls(Snippets):
    """Each sees the tensors `dst`, `a`, `b` and `work`, and the numbers `m`, `n` and `k`.

    Only the vector pipe is ordered around it, nothing is synchronised automatically, and `work` starts unwritten.
    """

    def __init__(self, name):
        super().__init__(name, _FRAME, auto_sync=False)

    def add(self, code, source="f4", target=None):
        types = f"{C_TYPES.get(target or source, target)}, {C_TYPES.get(source, source)}"
        return super().add(f"using T = {C_TYPES.get(source, source)}; TENSORS({types}); {code};")

    def result(self, which, a=(), b=(), dst=(), m=0, n=0, k=0, scratch=8192, **options):
        z, guard = padded(dst), np.full(_SCRATCH_BYTES, _MARK, np.uint8)
        result = self.kernel.run(which, padded(a), padded(b), z, guard, scratch, m, n, k, **options)
        assert (guard == _MARK).all()
        return result, z

    def least_scratch(self, which, **options):
        """The size that the call asks for when it is given none."""
        result, _ = self.result(which, timing=False, **options | {"scratch": 0})
        sizes = [re.fullmatch(r"give it at least (\d+) bytes", found.fix or "") for found in result.findings]
        return max((-(-int(size[1]) // 32) * 32 for size in sizes if size), default=0)

    def run(self, which, dtype, *arrays, tolerated=(), **options):
        """All of `dst` afterwards. What was not given starts as zeros. Warnings with a `tolerated` phrase may occur."""
        result, z = self.result(which, *arrays, timing=False, **options)
        others = [f for f in result.findings if f.severity == "error" or not any(t in f.message for t in tolerated)]
        assert not others, "\n".join(map(str, others))
        return z.view(dtype)
