#include "kernel_operator.h"
#include "lib/matmul_intf.h"
using namespace AscendC;

enum How { RIGHT, RESERVED_FLAG, UNANNOUNCED, ONE_WAIT_FOR_TWO, BIAS, TAIL, BLOCKS, IDLE, };

constexpr MatmulConfig Trimmed() {
    MatmulConfig config = GetMDLConfig();
    config.enableSetBias = config.enableSetTail = false;
    config.iterateMode = ITERATE_MODE_ALL, config.doMTE2Preload = 1;
    return config;
}
constexpr MatmulConfig TRIMMED = Trimmed();

// Each vector core makes the same product twice, and then reads the second.
extern "C" __global__ __aicore__ void terms(int how, GM_ADDR a, GM_ADDR c, GM_ADDR workspace, TCubeTiling t) {
    TPipe pipe;
    using Halves = MatmulType<TPosition::GM, CubeFormat::ND, half>;
    using Floats = MatmulType<TPosition::GM, CubeFormat::ND, float>;
    Matmul<Halves, Halves, Floats, Floats, TRIMMED> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &t);
    GlobalTensor<half> in;
    GlobalTensor<float> out;
    const int size = t.M * t.N;
    in.SetGlobalBuffer((__gm__ half*)a), out.SetGlobalBuffer((__gm__ float*)c + 2 * size * GetBlockIdx());
    TBuf<> copy;
    pipe.InitBuffer(copy, 4 * size);

    if (how == IDLE) return CrossCoreSetFlag<1, PIPE_MTE2>(0), CrossCoreWaitFlag(0);

    mm.SetTensorA(in), mm.SetTensorB(in);
    mm.SetTail(how == TAIL ? t.M / 2 : t.M);
    if (how == BIAS) mm.SetBias(out);
    if (how == BLOCKS) mm.Iterate();
    mm.IterateAll<false>(out, 0, false, how != UNANNOUNCED);
    mm.IterateAll<false>(out[size], 0, false, how != UNANNOUNCED);
    mm.WaitIterateAll();
    if (how != ONE_WAIT_FOR_TWO) mm.WaitIterateAll();
    DataCopy(copy.Get<float>(), out[size], size);

    const int flag = how == RESERVED_FLAG ? 1 : 2;
    CrossCoreSetFlag<1, PIPE_MTE2>(flag);
    CrossCoreWaitFlag(flag);
}
