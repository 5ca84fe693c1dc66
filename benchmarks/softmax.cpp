// Softmax of half rows in Ascend C, computed in float, in the two usual styles.
#include "kernel_operator.h"

using namespace AscendC;

// Moves tiles of `count` elements through queues, and has `compute` change each in place, as floats.
template <typename Compute>
__aicore__ inline void ForEachTile(TPipe& pipe, GM_ADDR x, GM_ADDR y, uint32_t tiles, uint32_t count, Compute compute) {
    TQue<TPosition::VECIN, 2> input;
    TQue<TPosition::VECOUT, 2> output;
    TBuf<> values, work;
    GlobalTensor<half> source, target;
    source.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(x));
    target.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(y));
    pipe.InitBuffer(input, 2, count * sizeof(half));
    pipe.InitBuffer(output, 2, count * sizeof(half));
    pipe.InitBuffer(values, count * sizeof(float));
    pipe.InitBuffer(work, count * sizeof(float));
    const LocalTensor<float> tile = values.Get<float>();

    for (uint64_t index = GetBlockIdx(); index < tiles; index += GetBlockNum()) {
        LocalTensor<half> loaded = input.AllocTensor<half>();
        DataCopy(loaded, source[index * count], count);
        input.EnQue(loaded);
        loaded = input.DeQue<half>();
        Cast(tile, loaded, RoundMode::CAST_NONE, count);
        input.FreeTensor(loaded);

        compute(tile, work.Get<float>());

        LocalTensor<half> result = output.AllocTensor<half>();
        Cast(result, tile, RoundMode::CAST_RINT, count);
        output.EnQue(result);
        result = output.DeQue<half>();
        DataCopy(target[index * count], result, count);
        output.FreeTensor(result);
    }
}

// Eight rows at a time, all on the vector unit.
extern "C" __global__ __aicore__ void by_tiles(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t columns) {
    constexpr uint32_t ROWS = 8;
    TPipe pipe;
    ForEachTile(pipe, x, y, rows / ROWS, ROWS * columns, [=](LocalTensor<float> tile, LocalTensor<float> work) {
        const uint32_t count = ROWS * columns, repeats = columns / 64;
        const LocalTensor<float> perRow = work[count / 2], spread = perRow[64];
        const BinaryRepeatParams eachRow(1, 1, 0, columns / 8, columns / 8, 1);
        WholeReduceMax(work, tile, 64, count / 64, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);
        WholeReduceMax(perRow, work, repeats, ROWS, 1, 1, repeats / 8, ReduceOrder::ORDER_ONLY_VALUE);
        Brcb(spread, perRow, 1, {1, 8});
        for (uint32_t at = 0; at < columns; at += 64) Sub(tile[at], tile[at], spread, 64, ROWS, eachRow);
        Exp(tile, tile, count);
        WholeReduceSum(work, tile, 64, count / 64, 1, 1, 8);
        WholeReduceSum(perRow, work, repeats, ROWS, 1, 1, repeats / 8);
        Brcb(spread, perRow, 1, {1, 8});
        for (uint32_t at = 0; at < columns; at += 64) Div(tile[at], tile[at], spread, 64, ROWS, eachRow);
    });
}

// A row at a time, with the maximum and the sum read by the scalar unit.
extern "C" __global__ __aicore__ void by_rows(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t columns) {
    TPipe pipe;
    ForEachTile(pipe, x, y, rows, columns, [=](LocalTensor<float> row, LocalTensor<float> work) {
        ReduceMax(work, row, work, columns);
        Adds(row, row, -work.GetValue(0), columns);
        Exp(row, row, columns);
        ReduceSum(work, row, work, columns);
        Muls(row, row, 1 / work.GetValue(0), columns);
    });
}
