// A CPU debug program that does what each of its arguments names.
#include <cstdio>
#include <string>

#include "tikicpulib.h"

// Copies `blocks` blocks of 32 B, by way of `spare`.
extern "C" __global__ __aicore__ void move(GM_ADDR from, GM_ADDR to, GM_ADDR spare, int blocks, bool adds) {
  __ubuf__ float* tile = (__ubuf__ float*)0;
  copy_gm_to_ubuf(tile, (__gm__ float*)from, 0, 1, blocks, 0, 0);
  pipe_barrier(PIPE_ALL);
  copy_ubuf_to_gm((__gm__ float*)spare, tile, 0, 1, blocks, 0, 0);
  pipe_barrier(PIPE_ALL);
  copy_gm_to_ubuf(tile, (__gm__ float*)spare, 0, 1, blocks, 0, 0);
  pipe_barrier(PIPE_ALL);
  if (adds) set_atomic_f32(), set_atomic_add();
  copy_ubuf_to_gm((__gm__ float*)to, tile, 0, 1, blocks, 0, 0);
  pipe_barrier(PIPE_ALL);
  set_atomic_none();
}

extern "C" float total(const float* values, int count);

int main(int count, char** arguments) {
  float *x = (float*)AscendC::GmAlloc(256), *y = (float*)AscendC::GmAlloc(256);
  uint8_t* spare = (uint8_t*)AscendC::GmAlloc(1024);
  for (int i = 0; i < 56; ++i) x[i] = i;
  for (int i = 1; i < count; ++i) {
    const std::string what = arguments[i];
    if (what == "rest") memset(x + 56, 0, 32);
    if (what == "clear") memset(y, 0, 256);
    if (what == "all" || what == "most" || what == "add")
      ICPU_RUN_KF(move, 1, (uint8_t*)x, (uint8_t*)y, spare, what == "most" ? 7 : 8, what == "add");
    if (what == "read") printf("total %g\n", total(y, 64));
    if (what == "read_most") printf("total %g\n", total(y, 56));
  }
  AscendC::GmFree(x), AscendC::GmFree(y), AscendC::GmFree(spare);
}
