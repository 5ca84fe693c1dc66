// c = LeakyRelu(a @ b.T). Each block's cube core multiplies ROWS rows into c, and its two vector cores then finish half
// of those rows each.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint16_t ROWS = 64, N = 128, K = 128;
constexpr uint16_t PRODUCT_READY = 0;

template <typename T>
__aicore__ inline GlobalTensor<T> From(GM_ADDR address, uint64_t offset) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address) + offset);
    return tensor;
}

// Brings a matrix of K columns through L1 into L0A or L0B. Returns it once it is ready for the cube unit.
template <typename L1Queue, typename L0Queue>
__aicore__ inline LocalTensor<half> Load(TPipe& pipe, L1Queue& l1, L0Queue& l0, const GlobalTensor<half>& src, uint16_t rows) {
    pipe.InitBuffer(l1, 1, rows * K * sizeof(half));
    pipe.InitBuffer(l0, 1, rows * K * sizeof(half));
    LocalTensor<half> staged = l1.template AllocTensor<half>();
    DataCopy(staged, src, Nd2NzParams(1, rows, K, 0, K, rows, 1, 0));
    l1.EnQue(staged);

    staged = l1.template DeQue<half>();
    const LocalTensor<half> operand = l0.template AllocTensor<half>();
    if constexpr (Std::is_same_v<L0Queue, TQue<TPosition::A2, 1>>) {
        // L0A holds the fractals row by row, and L1 column by column.
        for (int i = 0; i < rows / 16; i++)
            LoadData(operand[i * 16 * K], staged, LoadData2DParams(i, K / 16, rows / 16, 0, 0, false, 0));
    } else {
        LoadData(operand, staged, LoadData2DParams(0, rows / 16 * K / 16, 1, 0, 0, false, 0));
    }
    l1.FreeTensor(staged);
    l0.EnQue(operand);
    return l0.template DeQue<half>();
}

__aicore__ inline void Multiply(TPipe& pipe, GM_ADDR a, GM_ADDR b, GM_ADDR c) {
    TQue<TPosition::A1, 1> a1;
    TQue<TPosition::A2, 1> a2;
    TQue<TPosition::B1, 1> b1;
    TQue<TPosition::B2, 1> b2;
    TQue<TPosition::CO1, 1> co1;
    LocalTensor<half> left = Load(pipe, a1, a2, From<half>(a, GetBlockIdx() * ROWS * K), ROWS);
    LocalTensor<half> right = Load(pipe, b1, b2, From<half>(b, 0), N);

    pipe.InitBuffer(co1, 1, ROWS * N * sizeof(float));
    LocalTensor<float> product = co1.AllocTensor<float>();
    Mmad(product, left, right, MmadParams(ROWS, N, K, 0, false, true));
    a2.FreeTensor(left);
    b2.FreeTensor(right);
    co1.EnQue(product);

    product = co1.DeQue<float>();
    Fixpipe(From<float>(c, GetBlockIdx() * ROWS * N), product, FixpipeParamsV220(N, ROWS, ROWS, N, false));
    co1.FreeTensor(product);
    CrossCoreSetFlag<2, PIPE_FIX>(PRODUCT_READY);
}

__aicore__ inline void Activate(TPipe& pipe, GM_ADDR c, float slope) {
    constexpr uint32_t count = ROWS / 2 * N;
    const GlobalTensor<float> rows = From<float>(c, GetBlockIdx() * count);
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, count * sizeof(float));

    CrossCoreWaitFlag(PRODUCT_READY);
    LocalTensor<float> tile = queue.AllocTensor<float>();
    DataCopy(tile, rows, count);
    queue.EnQue<TPosition::GM, TPosition::VECIN>(tile);
    tile = queue.DeQue<TPosition::GM, TPosition::VECIN, float>();
    LeakyRelu(tile, tile, slope, count);
    queue.EnQue<TPosition::VECOUT, TPosition::GM>(tile);
    tile = queue.DeQue<TPosition::VECOUT, TPosition::GM, float>();
    DataCopy(rows, tile, count);
    queue.FreeTensor(tile);
}

extern "C" __global__ __aicore__ void matmul_relu(GM_ADDR a, GM_ADDR b, GM_ADDR c, float slope) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    TPipe pipe;
    if ASCEND_IS_AIC Multiply(pipe, a, b, c);
    if ASCEND_IS_AIV Activate(pipe, c, slope);
}
