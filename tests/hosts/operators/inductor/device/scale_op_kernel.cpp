// y = x * factor + 1, in the form that Autofuse generates for Inductor. Each tile goes by way of the workspace.
#include "kernel_operator.h"
#include "autofuse_tiling_data.h"

using namespace AscendC;

inline __aicore__ void Scale(GM_ADDR x, float factor, GM_ADDR y, GM_ADDR workspace, const AutofuseTilingData& t) {
  GlobalTensor<float> source, spare, target;
  source.SetGlobalBuffer((__gm__ float*)x);
  spare.SetGlobalBuffer((__gm__ float*)workspace);
  target.SetGlobalBuffer((__gm__ float*)y);
  TPipe pipe;
  TBuf<TPosition::VECCALC> buffer;
  const uint32_t size = t.group.tile_size;
  pipe.InitBuffer(buffer, size * sizeof(float));
  const LocalTensor<float> tile = buffer.Get<float>();
  for (uint32_t start = GetBlockIdx() * size; start < t.group.s0; start += t.block_dim * size) {
    DataCopy(tile, source[start], size), PipeBarrier<PIPE_ALL>();
    DataCopy(spare[start], tile, size), PipeBarrier<PIPE_ALL>();
    DataCopy(tile, spare[start], size), PipeBarrier<PIPE_ALL>();
    Muls(tile, tile, factor, size);
    Adds(tile, tile, 1.f, size), PipeBarrier<PIPE_ALL>();  // The compiler adds the barrier before this.
    DataCopy(target[start], tile, size), PipeBarrier<PIPE_ALL>();
  }
}

extern "C" __global__ __aicore__ void scale(GM_ADDR x, float factor, GM_ADDR y, GM_ADDR workspace, AutofuseTilingData t) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  Scale(x, factor, y, workspace, t);
}

extern "C" int64_t AutofuseLaunch(uint32_t blockDim, void* stream, void* x, float factor, void* y, void* workspace,
                                  AutofuseTilingData* tiling_data) {
  scale<<<blockDim, nullptr, stream>>>((uint8_t*)x, factor, (uint8_t*)y, (uint8_t*)workspace, *tiling_data);
  return 0;
}
