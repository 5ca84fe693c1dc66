// z = x + y for matrices of 64 columns. Each block takes `rows` rows.
#include <pto/pto-inst.hpp>

using namespace pto;

template <class T, int rows> __global__ AICORE void add(__gm__ T* x, __gm__ T* y, __gm__ T* z) {
  using Matrix = GlobalTensor<T, Shape<1, 1, 1, rows, 64>, pto::Stride<1, 1, 1, 64, 1>>;
  const int64_t start = get_block_idx() * rows * 64;
  Matrix xGlobal(x + start), yGlobal(y + start), zGlobal(z + start);
  Tile<TileType::Vec, T, rows, 64> a, b;
  TASSIGN(a, 0);
  TASSIGN(b, rows * 64 * sizeof(T));

  set_atomic_none();
  set_mask_norm();
  set_vector_mask(-1, -1);
  TLOAD(a, xGlobal);
  TLOAD(b, yGlobal);
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  TADD(a, a, b);
  set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  TSTORE(zGlobal, a);
}
