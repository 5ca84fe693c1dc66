#define ASCENDC_CUBE_ONLY
#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace matmul;

enum How { DERIVED, UPPER, LOWER, BUFFERED, SHAPED, OWN_MODULE, SPECIALISED, };

#define POLICY template <const auto& MM_CFG, class IMPL, class A, class B, class C, class Bias> struct
#define SIX <MM_CFG, IMPL, A, B, C, Bias>
POLICY Derived : Impl::Detail::MatmulPolicy SIX {
    using CopyCubeInA = Impl::Detail::CopyCubeIn<IMPL, MatmulInputAType<A, typename A::T>, MM_CFG>;
};
POLICY Upper : Impl::Detail::TrianUpperMatmulPolicy SIX {};

template <class IMPL, class Input> class OwnCopy {
    MATMUL_USE_MODULE_ON(CubeInBuffer, Input::TAG);
    __aicore__ inline void Reset() { MATMUL_MODULE(CubeInBuffer)->template Reset<true>(); }
};
POLICY Own : Impl::Detail::MatmulPolicy SIX {
    using CopyCubeInB = OwnCopy<IMPL, MatmulInputBType<B>>;
};
constexpr MatmulConfig OTHER = GetNormalConfig();
template <class IMPL> class AscendC::Impl::Detail::MatmulContext<IMPL, OTHER> {};

using Halves = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Floats = MatmulType<TPosition::GM, CubeFormat::ND, float>;
template <size_t... sizes> using Ints = Std::tuple<Std::Int<sizes>...>;
constexpr auto FIXED =
    GetMatmulApiTiling<Halves, Halves, Floats, Floats, Ints<48, 48, 48>, Ints<32, 16, 48, 16>, Ints<16, 16, 16>>(CFG_MDL);
static_assert(FIXED.stepM == 2 && FIXED.stepKa == 3 && FIXED.stepKb == 1 && FIXED.depthA1 == 12);
static_assert(Align(17u, 16u) == 32 && AlignDown<int>(17, 16) == 16 && __is_same(decltype(CeilAlign(1u, 8u)), unsigned));
static_assert(DoMatmulMDL(FIXED) && !GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulBiasParams{false}).enableSetBias);

template <template <const auto&, typename...> class Policy, const auto& config = CFG_MDL>
__aicore__ inline void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR c, const TCubeTiling& t) {
    GlobalTensor<half> left, right;
    GlobalTensor<float> out;
    left.SetGlobalBuffer((__gm__ half*)a), right.SetGlobalBuffer((__gm__ half*)b), out.SetGlobalBuffer((__gm__ float*)c);
    MatmulImpl<Halves, Halves, Floats, Floats, config, MatmulCallBackFunc<>, Policy> mm;
    mm.Init(&t);
    mm.SetTensorA(left), mm.SetTensorB(right);
    mm.IterateAll(out);
}

extern "C" __global__ __cube__ void policies(int how, GM_ADDR a, GM_ADDR b, GM_ADDR c, TCubeTiling t) {
    TPipe pipe;
    if (how == DERIVED) Multiply<Derived>(a, b, c, t);
    if (how == UPPER) Multiply<Upper>(a, b, c, t);
    if (how == LOWER) Multiply<Impl::Detail::TrianLowerMatmulPolicy>(a, b, c, t);
    if (how == BUFFERED) Multiply<Impl::Detail::NBuffer33MatmulPolicy>(a, b, c, t);
    if (how == SHAPED) Multiply<Derived, FIXED>(a, b, c, t);
    if (how == OWN_MODULE) Multiply<Own>(a, b, c, t);
    if (how == SPECIALISED) Multiply<Derived, OTHER>(a, b, c, t);
}
