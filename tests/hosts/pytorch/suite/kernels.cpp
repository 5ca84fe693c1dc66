// Copies of 32-bit words, right and wrong, for a program that loads them with ctypes.
#include "kernel_operator.h"

using namespace AscendC;

template <bool kWaits>
__aicore__ inline void CopyWords(GM_ADDR x, GM_ADDR y, uint32_t count) {
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
    to.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
    LocalTensor<float> local(TPosition::VECCALC, 0, 1024);
    DataCopy(local, from, count);
    if (kWaits) PipeBarrier<PIPE_ALL>();
    DataCopy(to, local, count);  // the store
}

__global__ __vector__ void copy(GM_ADDR x, GM_ADDR y, uint32_t count) { CopyWords<true>(x, y, count); }
__global__ __vector__ void racy(GM_ADDR x, GM_ADDR y, uint32_t count) { CopyWords<false>(x, y, count); }
__global__ __vector__ void staged(GM_ADDR x, GM_ADDR workspace, uint32_t count) { CopyWords<true>(x, workspace, count); }
__global__ __vector__ void hangs(GM_ADDR x, GM_ADDR y, uint32_t count) { WaitFlag<HardEvent::V_MTE3>(0); }

#define LAUNCHER(kernel)                                                              \
    extern "C" void launch_##kernel(void* stream, uint8_t* x, uint8_t* y, uint32_t count) { \
        kernel<<<1, nullptr, stream>>>(x, y, count);                                  \
    }
LAUNCHER(copy)
LAUNCHER(racy)
LAUNCHER(staged)
LAUNCHER(hangs)
