// Every STEP-th element. How many there are is reported as the output's shape.
#include "kernel_operator.h"
#include "pick_key.h"

template <typename T, uint32_t STEP, bool NEGATE>
__global__ __aicore__ void pick(__gm__ T* x, __gm__ T* y, __gm__ uint64_t* shape, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(picking::PickTiling);
    GET_TILING_DATA(data, tiling);
#ifdef KNOWN_LENGTH
    static_assert(data.length == KNOWN_LENGTH);
#endif
    uint64_t count = 0;
    for (uint64_t i = data.start; i < data.length; i += STEP) y[count++] = NEGATE ? -x[i] : x[i];
    shape[0] = 1, shape[1] = count;
    dcci(shape, ENTIRE_DATA_CACHE);
}
