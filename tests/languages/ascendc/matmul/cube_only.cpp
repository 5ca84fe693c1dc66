#include "kernel_operator.h"
#define ASCENDC_CUBE_ONLY
#include "lib/matmul_intf.h"
using namespace AscendC;

template <typename T, CubeFormat format = CubeFormat::ND> using In = MatmulType<TPosition::GM, format, T, true>;
template <typename T> __aicore__ GlobalTensor<T> Gm(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

constexpr uint8_t FIXED[sizeof(TCubeTiling)] = {2, 0, 0, 0, 1, 1};
static_assert(convert_from_bytes<TCubeTiling>(FIXED).usedCoreNum == 2 &&
              convert_from_bytes<TCubeTiling>(FIXED).M == 257);

struct Options {
    int32_t which, transA, transB, iterate, atomic;
};

// `extra` is the bias if the tiling has one, and otherwise any scales.
template <class A, class C, class Bias>
__aicore__ void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR extra, GM_ADDR c, TCubeTiling& t, const Options& o) {
    TPipe pipe;
    Matmul<A, A, C, Bias> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
    const int rows = (t.M + t.singleCoreM - 1) / t.singleCoreM;
    const int row = GetBlockIdx() % rows * t.singleCoreM, column = GetBlockIdx() / rows * t.singleCoreN;
    mm.SetTail(min(t.singleCoreM, t.M - row), min(t.singleCoreN, t.N - column));
    mm.SetTensorA(Gm<typename A::T>(a)[o.transA ? row : row * t.Ka], o.transA);
    mm.SetTensorB(Gm<typename A::T>(b)[o.transB ? column * t.Kb : column], o.transB);
    if (t.isBias) mm.SetBias(Gm<typename Bias::T>(extra)[column]);
    else if (extra != nullptr) mm.SetQuantVector(Gm<uint64_t>(extra)[column]);
    const auto out = Gm<typename C::T>(c)[row * t.N + column];
    if (!o.iterate) mm.IterateAll(out, o.atomic);
    else
        while (mm.Iterate()) mm.GetTensorC(out, o.atomic);
    mm.End();
}

extern "C" __global__ __aicore__ void products(GM_ADDR a, GM_ADDR b, GM_ADDR extra, GM_ADDR c, TCubeTiling t,
                                               Options o) {
    if (o.which == 0) Multiply<In<half>, In<float>, In<float>>(a, b, extra, c, t, o);
    if (o.which == 1) Multiply<In<float>, In<float>, In<float>>(a, b, extra, c, t, o);
    if (o.which == 2) Multiply<In<int8_t>, In<int32_t>, In<int32_t>>(a, b, extra, c, t, o);
    if (o.which == 3) Multiply<In<int8_t>, In<half>, In<int32_t>>(a, b, extra, c, t, o);
    if (o.which == 4)
        Multiply<In<bfloat16_t, CubeFormat::NZ>, In<bfloat16_t, CubeFormat::NZ>, In<float>>(a, b, extra, c, t, o);
    if (o.which == 5) Multiply<In<int16_t>, In<int32_t>, In<int32_t>>(a, b, extra, c, t, o);
}
