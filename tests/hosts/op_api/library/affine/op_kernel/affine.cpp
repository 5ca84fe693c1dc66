#include "affine_tiling.h"
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void affine(GM_ADDR x, GM_ADDR y, GM_ADDR seen, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(AffineTiling);
    GET_TILING_DATA(data, tiling);
    for (int64_t i = 0; i < data.count; i++) ((__gm__ float*)y)[i] = ((__gm__ float*)x)[i] * data.factor + data.shift;
    if (auto* out = (__gm__ int64_t*)seen) out[0] = data.origin, out[1] = data.stored, out[2] = data.format;
    dcci(y, ENTIRE_DATA_CACHE);
}
