#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;

template <TPosition at, typename T, CubeFormat format = CubeFormat::ND, LayoutMode layout = LayoutMode::NONE>
using Of = MatmulType<at, format, T, true, layout>;
using Halves = Of<TPosition::GM, half>;
using Floats = Of<TPosition::GM, float>;
template <typename T> __aicore__ GlobalTensor<T> Gm(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

enum How {
    ALL, LATER, UNAWAITED, BLOCKS, AHEAD, TWO_PLACES, FROM_UB, GM_TO_TSCM, UB_TO_TSCM, PADDED,  // C = relu(A B + bias)
    PARTIAL_SUMS, BATCH, GROUP_SUMS, BROADCAST, COLUMN_SUMS, CHAIN, ROWS_PADDED, ROWS_PADDED_AHEAD, SEQUENTIAL, NARROW,
};

// Each vector core has its own A, and its own C.
extern "C" __global__ __aicore__ void mixed(int how, GM_ADDR a, GM_ADDR b, GM_ADDR bias, GM_ADDR c, GM_ADDR workspace,
                                            TCubeTiling t) {
    TPipe pipe;
    Matmul<Halves, Halves, Of<TPosition::VECIN, float>, Floats> mm;
    using Heads = Of<TPosition::GM, half, CubeFormat::ND, LayoutMode::BSNGD>;
    Matmul<Heads, Heads, Of<TPosition::GM, float, CubeFormat::ND, LayoutMode::BNGS1S2>, Floats> heads;
    using Stack = Of<TPosition::GM, half, CubeFormat::ND, LayoutMode::NORMAL>;
    Matmul<Stack, Stack, Of<TPosition::TSCM, half, CubeFormat::NZ, LayoutMode::NORMAL>, Floats> toNz;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t, heads, &t, toNz, &t);
    const int core = GetBlockIdx(), batches = max(t.BatchNum, 1), size = t.M * t.N;
    const auto left = Gm<half>(a)[core * batches * t.M * t.Ka], right = Gm<half>(b);
    const auto out = Gm<float>(c)[core * batches * size];
    const auto spare = Gm<float>(GetUserWorkspace(workspace))[core * size];
    if (how == BATCH || how == GROUP_SUMS) {
        heads.SetTensorA(left), heads.SetTensorB(right, true);
        if (how == BATCH) heads.SetBias(Gm<float>(bias));
        return heads.IterateBatch(out, batches, batches, false);
    }
    toNz.SetTensorA(left), toNz.SetTensorB(right);
    if (how == BROADCAST) return toNz.IterateBatch(Gm<half>(c)[core * batches * size], batches, 1, false);

    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> results;
    TSCM<TPosition::GM> l1;
    pipe.InitBuffer(in, 1, 64 * 1024), pipe.InitBuffer(results, 1, 64 * 1024), pipe.InitBuffer(l1, 1, 32 * 1024);
    const auto finish = [&](const LocalTensor<float>& sums, int row, int column, int m, int n) {
        in.EnQue(sums), in.DeQue<float>();
        const auto result = results.AllocTensor<float>();
        Relu(result, sums, m * n);
        in.FreeTensor(sums), results.EnQue(result), results.DeQue<float>();
        DataCopyPad(out[row * t.N + column], result, DataCopyExtParams(m, 4 * n, 0, 4 * (t.N - n), 0));
        results.FreeTensor(result);
    };
    mm.SetTensorA(left), mm.SetTensorB(right), mm.SetBias(Gm<float>(bias));

    if (how == COLUMN_SUMS) {
        mm.SetTensorA(half(1)), mm.SetTail(1), mm.DisableBias();
        mm.IterateAll(out);
    } else if (how == SEQUENTIAL) {
        mm.IterateAll(Gm<float>(c)[core * Align(t.M, t.baseM) * Align(t.N, t.baseN)], 0, true);
    } else if (how == NARROW) {
        const auto sums = in.AllocTensor<float>();
        mm.SetTail(-1, 16), mm.IterateAll(sums);
        PipeBarrier<PIPE_ALL>();
        DataCopy(Gm<float>(c)[core * t.M * 16], sums, DataCopyParams(t.M, 2, (t.N - 16) / 8, 0));
        in.FreeTensor(sums);
    } else if (how == CHAIN) {
        const auto first = l1.AllocTensor<half>();
        toNz.SetOrgShape(Align(t.M, 16), t.N, t.Ka);  // An operand in L1 has whole fractals.
        toNz.IterateAll(first);
        mm.SetTensorA(first);
        mm.IterateAll(out);
        l1.FreeTensor(first);
    } else if (how == ROWS_PADDED || how == ROWS_PADDED_AHEAD) {
        const auto sums = in.AllocTensor<float>();
        if (how == ROWS_PADDED) mm.Iterate(), mm.GetTensorC<true, true>(sums, 0, false, t.M, t.N);
        else mm.SetWorkspace(spare), mm.Iterate<false>(), mm.GetTensorC<false, true>(sums, 0, false, t.M, t.N);
        PipeBarrier<PIPE_ALL>();
        const int padded = t.M * Align(t.N, 8);
        DataCopy(Gm<float>(c)[core * padded], sums, padded);
        in.FreeTensor(sums);
    } else if (how == PARTIAL_SUMS) {
        mm.SetTail(-1, -1, t.Ka / 2);
        mm.Iterate();
        mm.SetTensorA(left[t.Ka / 2]), mm.SetTensorB(right[t.Ka / 2 * t.N]);
        mm.Iterate(true);
        mm.GetTensorC(out);
    } else if (how == BLOCKS || how == AHEAD || how == TWO_PLACES) {
        if (how == AHEAD) mm.SetWorkspace(spare), mm.Iterate<false>();
        for (int column = 0; column < t.N; column += t.baseN)
            for (int row = 0; row < t.M; row += t.baseM) {
                const auto sums = in.AllocTensor<float>();
                if (how == AHEAD) mm.GetTensorC<false>(sums, 0, true);
                else if (how == TWO_PLACES) mm.Iterate(), mm.GetTensorC(spare, sums, 0, true);
                else mm.Iterate(), mm.GetTensorC(sums, 0, true);
                finish(sums, row, column, min(t.baseM, t.M - row), min(t.baseN, t.N - column));
            }
    } else if (how == LATER || how == UNAWAITED) {
        mm.IterateAll<false>(spare, 0, false, true);
        const auto sums = in.AllocTensor<float>();
        if (how == LATER) mm.WaitIterateAll();
        DataCopy(sums, spare, size);
        finish(sums, 0, 0, t.M, t.N);
    } else {
        const Nd2NzParams fractals(1, t.M, t.Ka, 0, t.Ka, (t.M + 15) / 16 * 16, 1, 0);
        const auto staged = results.AllocTensor<half>(), inL1 = l1.AllocTensor<half>();
        DataCopy(staged, left, t.M * t.Ka);
        const auto row = (how == FROM_UB ? staged : inL1)[12 * 1024].ReinterpretCast<float>();
        DataCopy(row, Gm<float>(bias), t.N);
        PipeBarrier<PIPE_ALL>();
        if (how == GM_TO_TSCM) DataCopy(inL1, left, fractals);
        if (how == UB_TO_TSCM) DataCopy(inL1, staged, fractals);
        if (how == PADDED) {
            // The rows are 6 bytes further apart on their way through GM.
            Nd2NzParams spread = fractals;
            spread.srcDValue += 3;
            DataCopyPad(inL1, staged, DataCopyExtParams(t.M, 2 * t.Ka, 0, 6, 0), spread);
        }
        if (how != ALL) mm.SetTensorA(how == FROM_UB ? staged : inL1), mm.SetBias(row);
        const auto sums = in.AllocTensor<float>();
        mm.IterateAll(sums);
        results.FreeTensor(staged), l1.FreeTensor(inL1);
        finish(sums, 0, 0, t.M, t.N);
    }
    mm.End();
}
