#include "kernel_operator.h"
#define ASCENDC_CUBE_ONLY
#include "lib/matmul_intf.h"
using namespace AscendC;

template <typename T, CubeFormat format = CubeFormat::ND, LayoutMode layout = LayoutMode::NONE>
using Of = MatmulType<TPosition::GM, format, T, true, layout>;
template <typename T> __aicore__ GlobalTensor<T> Gm(const __gm__ void* address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

enum How { FRACTALS, CALLBACKS, STACKS_TO_FRACTALS, STACKS, HEADS, ALL_IN_L1, };

// B is stored as N rows of `depth` elements.
__aicore__ void CopyB(const LocalTensor<int8_t>& to, const __gm__ void* b, int alongK, int alongN, int k, int n,
                      uint64_t depth, uint64_t) {
    DataCopy(to.ReinterpretCast<half>(), Gm<half>(b)[alongN * 32 * depth + alongK * 16],
             Nd2NzParams(1, n, k, 0, depth, Align(n, 16), 1, 0));
}
__aicore__ void CopyC(const __gm__ void* c, const LocalTensor<int8_t>& sums, const void* asked, uint64_t, uint64_t) {
    const auto& p = *static_cast<const DataCopyOutParams*>(asked);
    const int m = p.burstLen / 2;
    Fixpipe(Gm<float>(c), sums.ReinterpretCast<float>(), FixpipeParamsV220(p.oriNSize, m, Align(m, 16), p.dstStride, false));
}

struct Call {
    int32_t how, m, countA, countB;
};

template <class In, class Out, class Callbacks = MatmulCallBackFunc<>>
__aicore__ void Multiply(GM_ADDR a, GM_ADDR b, GM_ADDR c, const TCubeTiling& t, const Call& call) {
    MatmulImpl<In, In, Out, Of<float>, CFG_NORM, Callbacks> mm;
    mm.Init(&t);
    mm.SetUserDefInfo(t.singleCoreK);
    mm.SetTail(call.m);
    mm.SetTensorA(Gm<half>(a)), mm.SetTensorB(Gm<half>(b), true);
    if constexpr (In::layout == LayoutMode::NONE) mm.IterateAll(Gm<float>(c));
    else mm.SetBatchNum(call.countA, call.countB), mm.IterateBatch(Gm<float>(c), false, 0, false);
    mm.End();
}

extern "C" __global__ __aicore__ void layouts(GM_ADDR a, GM_ADDR b, GM_ADDR c, TCubeTiling t, Call call) {
    TPipe pipe;
    constexpr auto ND = CubeFormat::ND, NZ = CubeFormat::NZ;
    constexpr auto STACKED = LayoutMode::BNGS1S2;
    if (call.how == FRACTALS) Multiply<Of<half>, Of<float, NZ>>(a, b, c, t, call);
    if (call.how == CALLBACKS) Multiply<Of<half>, Of<float>, MatmulCallBackFunc<CopyC, nullptr, CopyB>>(a, b, c, t, call);
    if (call.how == STACKS_TO_FRACTALS) Multiply<Of<half, ND, STACKED>, Of<float, NZ, STACKED>>(a, b, c, t, call);
    if (call.how == STACKS) Multiply<Of<half, ND, STACKED>, Of<float, ND, STACKED>>(a, b, c, t, call);
    if (call.how == HEADS) Multiply<Of<half, ND, LayoutMode::BSNGD>, Of<float, ND, STACKED>>(a, b, c, t, call);
    if (call.how != ALL_IN_L1) return;

    TBuf<TPosition::A1> l1;
    pipe.InitBuffer(l1, TOTAL_L1_SIZE);
    const auto left = l1.Get<half>(), right = left[64 * 1024];
    DataCopy(left, Gm<half>(a), Nd2NzParams(1, t.M, t.Ka, 0, t.Ka, Align(t.M, 16), 1, 0));
    DataCopy(right, Gm<half>(b), Nd2NzParams(1, t.N, t.Ka, 0, t.Ka, Align(t.N, 16), 1, 0));
    PipeBarrier<PIPE_ALL>();
    using Held = MatmulType<TPosition::A1, NZ, half, true>;
    MatmulImpl<Held, Held, Of<float>> mm;
    mm.Init(&t);
    mm.SetTensorA(left), mm.SetTensorB(right, true);
    mm.IterateAll(Gm<float>(c));
}
