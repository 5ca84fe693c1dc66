// One row at a time, in float. The build defines DTYPE_X, and makes RmsNormTilingData from the host's declaration.
#include "kernel_operator.h"

using namespace AscendC;

template <typename T, bool scaled>
__aicore__ inline void Normalise(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, const RmsNormTilingData& tiling) {
    const uint32_t columns = tiling.columns;
    GlobalTensor<T> xGm, yGm;
    xGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
    yGm.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));

    TPipe pipe;
    TQue<TPosition::VECIN, 1> xQueue, gammaQueue;
    TQue<TPosition::VECOUT, 1> yQueue;
    TBuf<TPosition::VECCALC> rowBuffer, squareBuffer;
    pipe.InitBuffer(xQueue, 2, columns * sizeof(T));
    pipe.InitBuffer(yQueue, 2, columns * sizeof(T));
    pipe.InitBuffer(rowBuffer, columns * sizeof(float));
    pipe.InitBuffer(squareBuffer, columns * sizeof(float));
    LocalTensor<float> row = rowBuffer.Get<float>(), squares = squareBuffer.Get<float>(), weights;

    if constexpr (scaled) {
        GlobalTensor<float> gammaGm;
        gammaGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(gamma));
        pipe.InitBuffer(gammaQueue, 1, columns * sizeof(float));
        weights = gammaQueue.AllocTensor<float>();
        DataCopyPad(weights, gammaGm, DataCopyExtParams(1, columns * sizeof(float), 0, 0, 0), {});
        gammaQueue.EnQue(weights);
        weights = gammaQueue.DeQue<float>();
    }

    const DataCopyExtParams oneRow(1, columns * sizeof(T), 0, 0, 0);
    const uint32_t first = GetBlockIdx() * tiling.rowsPerBlock;
    for (uint64_t i = first; i < first + tiling.rowsPerBlock && i < tiling.rows; i++) {
        LocalTensor<T> xLocal = xQueue.AllocTensor<T>();
        DataCopyPad(xLocal, xGm[i * columns], oneRow, {});
        xQueue.EnQue(xLocal);
        xLocal = xQueue.DeQue<T>();
        if constexpr (sizeof(T) == sizeof(float)) Adds(row, xLocal, 0.0f, columns);
        else Cast(row, xLocal, RoundMode::CAST_NONE, columns);
        xQueue.FreeTensor(xLocal);

        Mul(squares, row, row, columns);
        ReduceSum(squares, squares, squares, columns);
        Muls(row, row, 1.0f / sqrt(squares.GetValue(0) / static_cast<int32_t>(columns) + tiling.eps), columns);
        if constexpr (scaled) Mul(row, row, weights, columns);

        LocalTensor<T> yLocal = yQueue.AllocTensor<T>();
        if constexpr (sizeof(T) == sizeof(float)) Adds(yLocal, row, 0.0f, columns);
        else Cast(yLocal, row, RoundMode::CAST_RINT, columns);
        yQueue.EnQue(yLocal);
        yLocal = yQueue.DeQue<T>();
        DataCopyPad(yGm[i * columns], yLocal, oneRow);
        yQueue.FreeTensor(yLocal);
    }
    if constexpr (scaled) gammaQueue.FreeTensor(weights);
}

extern "C" __global__ __aicore__ void rms_norm(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(1)) {
        Normalise<DTYPE_X, false>(x, gamma, y, data);
    } else if (TILING_KEY_IS(2)) {
        Normalise<DTYPE_X, true>(x, gamma, y, data);
    }
}
