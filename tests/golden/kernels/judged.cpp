// Right kernels and faulty twins over N elements of x and y, one for each value of `work`.
// `type` is 0 for half, which is also computed in half, 1 for bfloat16 and 2 for float.
#include "kernel_operator.h"
using namespace AscendC;

constexpr int N = 256;
enum Work {
    SUM, SOFTMAX, NORM, MASKED, LEAKY, SOFTPLUS, SCALAR_DOT, NAIVE_NORM, HUGE_CONSTANT, THROUGH_HALF,
    ESTIMATE, NEWTON, SCALAR_ESTIMATE, QUANTISE, SPOIL,
};

#define DO(call) do { call; PipeBarrier<PIPE_ALL>(); } while (0)

template <class T> __aicore__ inline GlobalTensor<T> Global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

template <class C> __aicore__ inline float Total(LocalTensor<C> values, LocalTensor<C> spare, int count) {
    DO(ReduceSum(spare, values, spare[N], count));
    return (float)spare.GetValue(0);
}

// Leaves the result in `a`, and returns its length.
template <class C>
__aicore__ inline int Compute(LocalTensor<C> a, LocalTensor<C> b, LocalTensor<C> c, int work, float knob) {
    switch (work) {
    case SUM:
        DO(a.SetValue(0, (C)Total(a, c, N - (int)knob)));
        return 1;
    case SOFTMAX:
        DO(ReduceMax(c, a, c[N], N));
        DO(Adds(a, a, (C)-(float)c.GetValue(0), N));
        if (knob < 0) DO(Maxs(a, a, (C)knob, N));
        DO(Exp(a, a, N));
        DO(Duplicate(b, (C)Total(a, c, N), N));
        DO(Div(a, a, b, N));
        break;
    case NORM:
        DO(Adds(a, a, (C)(-Total(a, c, N) / N), N));
        DO(Mul(b, a, a, N));
        DO(Duplicate(b, (C)(Total(b, c, N) / N), N));
        DO(Sqrt(b, b, N));
        DO(Div(a, a, b, N));
        break;
    case NAIVE_NORM: {
        float mean = Total(a, c, N) / N;
        DO(Mul(b, a, a, N));
        DO(Duplicate(b, (C)(Total(b, c, N) / N - mean * mean), N));
        DO(Sqrt(b, b, N));
        DO(Adds(a, a, (C)-mean, N));
        DO(Div(a, a, b, N));
        break;
    }
    case MASKED:  // y is 1 to keep an element and 0 to mask it.
        DO(Adds(b, b, (C)-1, N));
        DO(Muls(b, b, (C)30000, N));
        DO(Muls(a, a, (C)knob, N));
        DO(Add(a, a, b, N));
        break;
    case LEAKY:
        DO(LeakyRelu(a, a, (C)knob, N));
        break;
    case SOFTPLUS:
        DO(Exp(a, a, N));
        DO(Adds(a, a, (C)1, N));
        DO(Ln(a, a, N));
        break;
    case SCALAR_DOT: {
        float total = 0;
        for (int i = 0; i < N; ++i) total += (float)a.GetValue(i) * (float)b.GetValue(i);
        DO(a.SetValue(0, (C)total));
        return 1;
    }
    case HUGE_CONSTANT:
        DO(Adds(a, a, (C)knob, N));
        DO(Adds(a, a, (C)-knob, N));
        DO(Add(a, a, b, N));
        break;
    case THROUGH_HALF:
        if constexpr (sizeof(C) == 4) {
            DO(Cast(c.template ReinterpretCast<half>(), a, RoundMode::CAST_RINT, N));
            DO(Cast(a, c.template ReinterpretCast<half>(), RoundMode::CAST_NONE, N));
        }
        DO(Add(a, a, b, N));
        break;
    case ESTIMATE:
    case NEWTON:
        DO(Reciprocal(b, a, N));  // ESTIMATE
        if (work == NEWTON) {
            DO(Mul(c, a, b, N));
            DO(Muls(c, c, (C)-1, N));
            DO(Adds(c, c, (C)2, N));
            DO(Mul(b, b, c, N));
        }
        DO(Adds(a, b, (C)0, N));
        break;
    case SCALAR_ESTIMATE:
        DO(Rsqrt(b, b, N));  // SCALAR_ESTIMATE
        DO(Muls(a, a, (C)(3 * (float)b.GetValue(0)), N));
        break;
    case QUANTISE:
        if constexpr (sizeof(C) == 4) {
            DO(Muls(b, a, 1 / knob, N));  // QUANTISE
            DO(Cast(a.template ReinterpretCast<int32_t>(), b, RoundMode::CAST_RINT, N));
        }
        break;
    }
    return N;
}

template <class T, class C> __aicore__ inline void Run(GM_ADDR x, GM_ADDR y, GM_ADDR z, int work, float knob) {
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 5 * N * sizeof(C));
    LocalTensor<C> a = buffer.Get<C>(), b = a[N], c = a[2 * N];
    constexpr bool widens = sizeof(T) < sizeof(C);
    LocalTensor<T> stored = (widens ? a[4 * N] : a).template ReinterpretCast<T>();
    DO(DataCopy(stored, Global<T>(x), N));
    DO(DataCopy(stored[N], Global<T>(y), N));
    if constexpr (widens) DO(Cast(a, stored, RoundMode::CAST_NONE, 2 * N));
    if (work == SPOIL) DO(DataCopy(Global<T>(y), stored[N], N));  // SPOIL
    uint32_t count = Compute(a, b, c, work, knob);
    if constexpr (widens) DO(Cast(stored, a, RoundMode::CAST_RINT, count));
    DO(DataCopyPad(Global<T>(z), stored, DataCopyExtParams(1, count * sizeof(T), 0, 0, 0)));
}

extern "C" __global__ __aicore__ void judged(GM_ADDR x, GM_ADDR y, GM_ADDR z, int work, int type, float knob) {
    if (type == 0) Run<half, half>(x, y, z, work, knob);
    if (type == 1) Run<bfloat16_t, float>(x, y, z, work, knob);
    if (type == 2) Run<float, float>(x, y, z, work, knob);
}
