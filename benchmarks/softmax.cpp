// Softmax of half rows in Ascend C, as it is usually written: a row at a time, in float, through queues.
#include "kernel_operator.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void softmax(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t columns) {
    TPipe pipe;
    TQue<TPosition::VECIN, 2> input;
    TQue<TPosition::VECOUT, 2> output;
    TBuf<> values, work;
    GlobalTensor<half> source, target;
    source.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(x));
    target.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(y));
    pipe.InitBuffer(input, 2, columns * sizeof(half));
    pipe.InitBuffer(output, 2, columns * sizeof(half));
    pipe.InitBuffer(values, columns * sizeof(float));
    pipe.InitBuffer(work, columns * sizeof(float));
    const LocalTensor<float> row = values.Get<float>(), reduced = work.Get<float>();

    for (uint64_t index = GetBlockIdx(); index < rows; index += GetBlockNum()) {
        LocalTensor<half> loaded = input.AllocTensor<half>();
        DataCopy(loaded, source[index * columns], columns);
        input.EnQue(loaded);
        loaded = input.DeQue<half>();
        Cast(row, loaded, RoundMode::CAST_NONE, columns);
        input.FreeTensor(loaded);

        ReduceMax(reduced, row, reduced, columns);
        Adds(row, row, -reduced.GetValue(0), columns);
        Exp(row, row, columns);
        ReduceSum(reduced, row, reduced, columns);
        Muls(row, row, 1 / reduced.GetValue(0), columns);

        LocalTensor<half> result = output.AllocTensor<half>();
        Cast(result, row, RoundMode::CAST_RINT, columns);
        output.EnQue(result);
        result = output.DeQue<half>();
        DataCopy(target[index * columns], result, columns);
        output.FreeTensor(result);
    }
}
