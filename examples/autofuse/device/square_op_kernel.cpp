// y = x * x, written for davsim in the form that Autofuse generates for the graph engine.
#include "kernel_operator.h"
#include "autofuse_tiling_data.h"

using namespace AscendC;

KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);

inline __aicore__ void Square(GM_ADDR x, GM_ADDR y, const AutofuseTilingData& t, uint8_t buffers) {
  GlobalTensor<float> source, target;
  source.SetGlobalBuffer((__gm__ float*)x);
  target.SetGlobalBuffer((__gm__ float*)y);
  TPipe pipe;
  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
  pipe.InitBuffer(in, buffers, t.queue_size);
  pipe.InitBuffer(out, buffers, t.queue_size);

  const uint32_t total = t.s0 * t.s1;
  for (uint32_t start = GetBlockIdx() * t.tile_size; start < total; start += t.block_dim * t.tile_size) {
    const uint32_t count = total - start < t.tile_size ? total - start : t.tile_size;
    const DataCopyExtParams bytes{1, count * uint32_t(sizeof(float)), 0, 0, 0};
    LocalTensor<float> values = in.AllocTensor<float>();
    DataCopyPad(values, source[start], bytes, {});
    in.EnQue(values);
    values = in.DeQue<float>();
    LocalTensor<float> squares = out.AllocTensor<float>();
    Mul(squares, values, values, count);
    in.FreeTensor(values);
    out.EnQue(squares);
    squares = out.DeQue<float>();
    DataCopyPad(target[start], squares, bytes);
    out.FreeTensor(squares);
  }
}

extern "C" __global__ __aicore__ void square(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR gm_tiling_data) {
  REGISTER_TILING_DEFAULT(AutofuseTilingData);
  GET_TILING_DATA(t, gm_tiling_data);
  if (TILING_KEY_IS(0)) {
    Square(x, y, t, 1);
  } else if (TILING_KEY_IS(1)) {
    Square(x, y, t, 2);
  }
}
