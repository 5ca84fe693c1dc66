// Kernels that store what they were given, so that a test can read it back.
#include "kernel_operator.h"

struct Pair { int32_t first, second; };

__aicore__ inline void Store(GM_ADDR out, int64_t value) {
    AscendC::GlobalTensor<int64_t> tensor;
    tensor.SetGlobalBuffer((__gm__ int64_t*)out, 1);
    tensor.SetValue(0, value);
    AscendC::DataCacheCleanAndInvalid<int64_t, AscendC::CacheLine::SINGLE_CACHE_LINE>(tensor);
}

extern "C" __global__ __aicore__ void weigh(GM_ADDR out, int16_t count, float factor, Pair pair) {
    Store(out, WEIGHT * count + (int64_t)(factor * pair.first) + pair.second);
}

#if __CCE_AICORE__ >= 220
extern "C" __global__ __aicore__ void guarded(GM_ADDR out) { Store(out, 220); }
#endif

// The distances from `out` to the system's workspace, and to the one that the kernel is handed.
extern "C" __global__ __aicore__ void split(GM_ADDR out, GM_ADDR scratch, GM_ADDR tiling) {
    Store(out, AscendC::GetSysWorkSpacePtr() - out);
    Store(out + 64, scratch - out);
}
