// Layer normalisation of half rows, computed in float. It has no barriers: like most Ascend C, it leaves the order of
// its vector instructions, and of GetValue after ReduceSum, to the compiler's automatic synchronisation.
#include "kernel_operator.h"

using namespace AscendC;

class LayerNormRows {
public:
    __aicore__ inline LayerNormRows(TPipe& pipe, uint32_t columns) : columns(columns) {
        pipe.InitBuffer(input, 2, columns * sizeof(half));
        pipe.InitBuffer(output, 2, columns * sizeof(half));
        for (TBuf<>* buffer : {&gamma, &beta, &values, &work}) pipe.InitBuffer(*buffer, columns * sizeof(float));
    }

    __aicore__ inline void Prepare(const GlobalTensor<half>& gammaGm, const GlobalTensor<half>& betaGm) {
        Load(gamma.Get<float>(), gammaGm);
        Load(beta.Get<float>(), betaGm);
    }

    __aicore__ inline void Normalise(const GlobalTensor<half>& y, const GlobalTensor<half>& x, float epsilon) {
        const LocalTensor<float> row = values.Get<float>(), squares = work.Get<float>();
        Load(row, x);
        Adds(row, row, -Mean(row), columns);
        Mul(squares, row, row, columns);
        Muls(row, row, 1 / sqrt(Mean(squares) + epsilon), columns);
        FusedMulAdd(row, gamma.Get<float>(), beta.Get<float>(), columns);

        LocalTensor<half> result = output.AllocTensor<half>();
        Cast(result, row, RoundMode::CAST_RINT, columns);
        output.EnQue(result);
        result = output.DeQue<half>();
        DataCopyPad(y, result, Row());
        output.FreeTensor(result);
    }

private:
    __aicore__ inline DataCopyExtParams Row() const { return DataCopyExtParams(1, columns * sizeof(half), 0, 0, 0); }

    __aicore__ inline void Load(const LocalTensor<float>& dst, const GlobalTensor<half>& src) {
        LocalTensor<half> loaded = input.AllocTensor<half>();
        DataCopyPad(loaded, src, Row(), {});
        input.EnQue(loaded);
        loaded = input.DeQue<half>();
        Cast(dst, loaded, RoundMode::CAST_NONE, columns);
        input.FreeTensor(loaded);
    }

    __aicore__ inline float Mean(const LocalTensor<float>& row) {
        const LocalTensor<float> sum = work.Get<float>();
        ReduceSum(sum, row, sum, columns);
        return sum.GetValue(0) / static_cast<int32_t>(columns);
    }

    TQue<TPosition::VECIN, 1> input;
    TQue<TPosition::VECOUT, 1> output;
    TBuf<> gamma, beta, values, work;
    uint32_t columns;
};

__aicore__ inline GlobalTensor<half> Halves(GM_ADDR address) {
    GlobalTensor<half> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ half*>(address));
    return tensor;
}

extern "C" __global__ __aicore__ void layer_norm(GM_ADDR x, GM_ADDR gamma, GM_ADDR beta, GM_ADDR y, uint32_t rows,
                                                 uint32_t columns, float epsilon) {
    TPipe pipe;
    LayerNormRows op(pipe, columns);
    op.Prepare(Halves(gamma), Halves(beta));
    for (uint64_t row = GetBlockIdx(); row < rows; row += GetBlockNum())
        op.Normalise(Halves(y)[row * columns], Halves(x)[row * columns], epsilon);
}
