"""What published libraries take for granted beyond the manual."""

import numpy as np
import pytest

import davsim
from support.ascendc import Snippets

snippets = Snippets(
    "names",
    """
#define KEEP_FP16_
namespace library {
template <class A, class B, std::enable_if_t<std::is_integral_v<A>, int> = 0>
__aicore__ constexpr auto min(A const& a, B const& b) { return b < a ? b : a; }
template <class A, class B> __aicore__ constexpr auto max(A a, B b) { return b > a ? b : a; }
}
template <typename T> __aicore__ T Align(T a, T b) { return a + b; }
__aicore__ inline int64_t Neg(int64_t a) { return -a; }
template <typename T> constexpr int IS_BFLOAT = 0;
template <> constexpr int IS_BFLOAT<bfloat16_t> = 1;
extern "C" __global__ __aicore__ void names(int which, __gm__ float* z, int n) {
    CASES
}
""",
)


def value(code, expected):
    """`n` is 3."""
    return pytest.param(snippets.add(code), expected, id=code[:60])


@pytest.mark.parametrize(
    ("which", "expected"),
    [
        value("*z = SizeOfBits<int4b_t>::value + SizeOfBits<half>::value;", 20),
        value("using namespace library; *z = int(min(7u, uint32_t(n))) + min(int8_t(n), 9L) + max(1.5f, 0.f);", 7.5),
        value("*z = std::max(n, 5) + std::min(n, 5) + std::ceil(n / 2.f) + std::pow(2.f, float(n));", 18),
        value("*z = std::log(float(n));", np.log(3)),
        value("*z = IS_BFLOAT<__bf16>;", 1),
        value("*z = Align(n, 4);", 7),
        value("*z = NumericLimits<half>::Max();", np.finfo("f2").max),
        value("*z = Std::is_tuple_v<Std::tuple<int>> + 2 * Std::is_tuple<int>::value + Std::ceil_align(n, 8);", 9),
        value("LoadData2DMxParams p(1, 2, n); FixpipeParamsC310<> f(4, 5, 6, 7); *z = p.xStep + f.mSize;", 8),
        value("uint8_t from[2] = {4, 5}, to[2]; copy_data_align64(to, from, 2); *z = int(to[1]);", 5),
        value("*z = Neg(n);", -3),
        value("Hccl<> unused; if (n == 4) unused.Init(GetHcclContext<HCCL_GROUP_ID_0>()); *z = 1;", 1),
        value(
            "LocalTensor<float> t(TPosition::VECCALC, 0, 128); float* p = (float*)t.GetPhyAddr();"
            "DropOutBitModeInit(t[64]); DuplicateIntrinsicsImpl(p, 2.f, 1, 1, 8); PipeBarrier<PIPE_V>();"
            "BlockReduceSumIntrinsicsImpl(p + 64, p, 1, 1, 1, 8); PipeBarrier<PIPE_ALL>(); *z = t(64) + t(72);",
            16,
        ),
        value("icache_preload(n); *z = 1;", 1),
        value(
            "LocalTensor<float> t(TPosition::VECCALC, 0, 128); float* p = (float*)t.GetPhyAddr(); Duplicate(t, 2.f, 8);"
            "AddsImpl(p, p, 1.5f, 8); MulImpl<float, true>(p, p, p, 8, 1, {}); SqrtImpl(p + 8, p, 8);"
            "CastImpl((int32_t*)p + 16, p, RoundMode::CAST_CEIL, 8); PipeBarrier<PIPE_ALL>();"
            "*z = t(15) + t.ReinterpretCast<int32_t>()(23);",
            3.5 + 13,
        ),
        value(
            "TPipe pipe; TBuf<> a, b; pipe.InitBuffer(a, 96); pipe.InitBuffer(b, 64); LocalTensor<float> t;"
            "t.SetAddr(b.GetBufferAddr(b.Get<half>().GetBufferHandle())); t(1) = t.GetSize();"
            "*z = pipe.GetAbsAddr<TPosition::VECCALC, float>(96, 8)(1);",
            16,
        ),
        value(
            "*z = 0; if IMPL_MODE_IS(KEEP_FP16) *z += 1; if IMPL_MODE_IS(ENABLE_FLOAT32_EXECUTION) *z += 2;",
            1,
        ),
        value("AippParams<half> p{}; *z = float(p.dtcParams.dtcVarCh1) + DEFAULT_FMA_CONFIG.isReuseSource;", 1),
    ],
)
def test_values(which, expected):
    z = np.zeros(1, "f4")
    assert snippets.kernel.run(which, z, 3).ok
    assert z[0] == pytest.approx(expected)


def test_a_queue_at_co2_takes_no_room(tmp_path):
    path = tmp_path / "kernel.cpp"
    path.write_text("""#include "kernel_operator.h"
        using namespace AscendC;
        enum class Relu : uint8_t { NONE };
        extern "C" __global__ __cube__ void kernel(int n) {
            TPipe pipe;
            TQue<TPosition::CO2, 1> unused;
            pipe.InitBuffer(unused, 1, 4096);
            if (n) copy_matrix_cc_to_cbuf((half*)0, (float*)0, 0, 16, 16, 16, 16, 0, F322F16, Relu::NONE, false, false);
        }""")
    assert not davsim.compile(path).run(0).findings


def test_calls_that_are_only_declared_are_listed_once_when_one_is_reached(tmp_path):
    path = tmp_path / "kernel.cpp"
    path.write_text("""#include "kernel_operator.h"
        #include "hccl/hccl.h"
        using namespace AscendC;
        extern "C" __global__ __aicore__ void kernel(GM_ADDR z, int n) {
            LocalTensor<float> a(TPosition::VECCALC, 0, 64);
            if (n == 1) Interleave<float, true>(a, a, {1, 2});
            if (n == 2) Hccl<>().AllReduce<true>(z, z, 8, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM);
            if (n == 3) Interleave(a, a, a, a, 1, 2, a, 3.f);
        }""")
    kernel, z = davsim.compile(path), np.zeros(8, "u1")
    assert kernel.run(z, 0).ok
    with pytest.raises(davsim.Error) as raised:
        kernel.run(z, 2)
    reached, other = str(raised.value).splitlines()
    assert reached.endswith(":7: error: 'AllReduce' communicates between devices, and several devices are not modelled")
    assert "'Interleave' is part of Ascend C for other chips" in other
    assert all(f"kernel.cpp:{line}" in other for line in (6, 8))


def test_calls_that_are_only_declared_follow_the_errors(tmp_path):
    path = tmp_path / "kernel.cpp"
    path.write_text("""#include "lib/conv/conv3d/conv3d_api.h"
        using namespace AscendC;
        using Image = ConvApi::ConvType<TPosition::GM, ConvCommonApi::ConvFormat::NDC1HWC0, half>;
        __aicore__ inline int Neg(int a) { return -a; }
        extern "C" __global__ __aicore__ void kernel(GM_ADDR z) {
            Conv3dApi::Conv3D<Image, Image, Image> conv;
            conv.Init(z), *z = Neg(1) + oops;
            BrcbImpl(z, z);
            AscendC::GetHcclContext<0>();
        }""")
    with pytest.raises(davsim.Error) as raised:
        davsim.compile(path)
    inner, slip, _, convolution, communication = str(raised.value).splitlines()
    assert ":8: error: 'BrcbImpl'" in inner
    assert "call Brcb instead" in inner
    assert ":7: error: use of undeclared identifier 'oops'" in slip
    assert ":6: note: 'Conv3D' is part of Ascend C, but davsim does not model it" in convolution
    assert ":9: note: 'GetHcclContext' communicates between devices" in communication


def test_a_missing_member_is_an_error_only_where_its_template_is_instantiated(tmp_path):
    source = """#include "kernel_operator.h"
        template <bool rope> struct Op {
            __aicore__ int Get() { if constexpr (rope) return this->gone; else return 5; }
        };
        extern "C" __global__ __aicore__ void kernel(GM_ADDR z) { *z = Op<ROPE>().Get(); }"""
    path, z = tmp_path / "kernel.cpp", np.zeros(1, "u1")
    path.write_text(source)
    assert davsim.compile(path, defines={"ROPE": "false"}).run(z).ok
    assert z[0] == 5
    with pytest.raises(davsim.Error, match="no member named 'gone'"):
        davsim.compile(path, defines={"ROPE": "true"})


def test_matmul_brings_align_and_a_ceil_that_keeps_its_type(tmp_path):
    path = tmp_path / "kernel.cpp"
    path.write_text("""#include "lib/matmul_intf.h"
        static_assert(matmul::Align<uint32_t>(60, 8) == 64 && matmul::AlignDown(60, 8) == 56);
        static_assert(AscendC::Ceil(1L << 40, 256L) == 1L << 32 && __is_same(decltype(AscendC::Ceil(5, 2)), int));
        template <typename T> constexpr T Ceil(T, T) { return 7; }
        using namespace AscendC;
        static_assert(Ceil(5, 2) == 7);
        extern "C" __global__ __aicore__ void kernel() {}""")
    assert davsim.compile(path).run().ok


def test_a_list_of_tiling_keys_has_any_length(tmp_path):
    path, z = tmp_path / "kernel.cpp", np.zeros(1, "u1")
    path.write_text("""#include "kernel_operator.h"
        extern "C" __global__ __aicore__ void kernel(GM_ADDR z) {
            *z = TILING_KEY_LIST(1, 2, 3) + 2 * TILING_KEY_LIST(4) + 4 * TILING_KEY_LIST(3, 5);
        }""")
    assert davsim.compile(path).run(z, tiling_key=3).ok
    assert z[0] == 5
