// z = x + y for any length. Two buffers in each queue let the next tile load while this one is added.
#include "kernel_operator.h"

using namespace AscendC;

struct AddTiling {
    uint32_t length;
    uint32_t tileLength;
};

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR tiling) {
    const AddTiling sizes = *reinterpret_cast<__gm__ AddTiling*>(tiling);
    GlobalTensor<float> xGm, yGm, zGm;
    xGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x), sizes.length);
    yGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y), sizes.length);
    zGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(z), sizes.length);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue, yQueue;
    TQue<TPosition::VECOUT, 1> zQueue;
    pipe.InitBuffer(xQueue, 2, sizes.tileLength * sizeof(float));
    pipe.InitBuffer(yQueue, 2, sizes.tileLength * sizeof(float));
    pipe.InitBuffer(zQueue, 2, sizes.tileLength * sizeof(float));

    const uint32_t step = GetBlockNum() * sizes.tileLength;
    for (uint32_t start = GetBlockIdx() * sizes.tileLength; start < sizes.length; start += step) {
        // The last tile is ragged. DataCopyPad takes its length in bytes, where DataCopy would round it down to 32.
        const uint32_t count = Std::min(sizes.tileLength, sizes.length - start);
        const DataCopyExtParams tile(1, count * sizeof(float), 0, 0, 0);

        LocalTensor<float> xLocal = xQueue.AllocTensor<float>();
        LocalTensor<float> yLocal = yQueue.AllocTensor<float>();
        DataCopyPad(xLocal, xGm[start], tile, {});
        DataCopyPad(yLocal, yGm[start], tile, {});
        xQueue.EnQue(xLocal);
        yQueue.EnQue(yLocal);

        xLocal = xQueue.DeQue<float>();
        yLocal = yQueue.DeQue<float>();
        LocalTensor<float> zLocal = zQueue.AllocTensor<float>();
        Add(zLocal, xLocal, yLocal, count);
        zQueue.EnQue(zLocal);
        xQueue.FreeTensor(xLocal);
        yQueue.FreeTensor(yLocal);

        zLocal = zQueue.DeQue<float>();
        DataCopyPad(zGm[start], zLocal, tile);
        zQueue.FreeTensor(zLocal);
    }
}
