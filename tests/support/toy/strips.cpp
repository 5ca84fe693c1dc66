#include <strips.h>

extern "C" __global__ __aicore__ void right(__gm__ float* x, __gm__ float* z) {
  const int last = strips::count() - 1;
  strips::load(last, x);
  strips::hand_over(PIPE_MTE2, PIPE_V, 1);
  strips::twice(last);
  strips::hand_over(PIPE_V, PIPE_MTE3, 1);
  strips::store(z, last);
}

extern "C" __global__ __aicore__ void racy(__gm__ float* x, __gm__ float* z) {
  strips::load(0, x);
  strips::twice(0);
  strips::hand_over(PIPE_V, PIPE_MTE3, 1);
  strips::store(z, 0);
}

extern "C" __global__ __aicore__ void wasteful(__gm__ float* x, __gm__ float* z) {
  strips::load(0, x);
}
