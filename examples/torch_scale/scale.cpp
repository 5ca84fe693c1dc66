// y = x * factor for any length.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, float factor, uint32_t length, uint32_t tileLength) {
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x), length);
    yGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y), length);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue;
    TQue<TPosition::VECOUT, 1> yQueue;
    pipe.InitBuffer(xQueue, 2, tileLength * sizeof(float));
    pipe.InitBuffer(yQueue, 2, tileLength * sizeof(float));

    for (uint32_t start = GetBlockIdx() * tileLength; start < length; start += GetBlockNum() * tileLength) {
        const uint32_t count = Std::min(tileLength, length - start);
        const DataCopyExtParams tile(1, count * sizeof(float), 0, 0, 0);

        LocalTensor<float> xLocal = xQueue.AllocTensor<float>();
        DataCopyPad(xLocal, xGm[start], tile, {});
        xQueue.EnQue(xLocal);

        xLocal = xQueue.DeQue<float>();
        LocalTensor<float> yLocal = yQueue.AllocTensor<float>();
        Muls(yLocal, xLocal, factor, count);
        yQueue.EnQue(yLocal);
        xQueue.FreeTensor(xLocal);

        yLocal = yQueue.DeQue<float>();
        DataCopyPad(yGm[start], yLocal, tile);
        yQueue.FreeTensor(yLocal);
    }
}
