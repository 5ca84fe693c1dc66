extern "C" __global__ __aicore__ void broken(GM_ADDR workspace, GM_ADDR tiling) {}
