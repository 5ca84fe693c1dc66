// Small kernels whose dependencies numpy can state. Each marked line is a fault that `fault` switches on.
#define FENCE pipe_barrier(PIPE_ALL)
#define START set_atomic_none(), set_mask_norm(), set_vector_mask(-1, -1)
#define UB(type, address) ((__ubuf__ type*)(address))

enum { NONE, STUCK_ROW, LIVE_TABLE, UNREAD_TILE, SHORT_MASK, OTHER_SCALE };

// y = (x + res + table) * 2, for rows of 64.
extern "C" __global__ __aicore__ void rows(__gm__ float* x, __gm__ float* res, __gm__ float* y, int count, int fault) {
  __ubuf__ float *a = UB(float, 0), *b = a + 64, *table = b + 64, *sum = table + 64;
  START;
  vector_dup(table, 1.0f, 1, 1, 1, 8, 8), FENCE;
  for (int i = get_block_idx() * count; i < (get_block_idx() + 1) * count; ++i) {
    copy_gm_to_ubuf(a, x + i * 64, 0, 1, 8, 0, 0), FENCE;
    copy_gm_to_ubuf(b, res + (fault == STUCK_ROW ? 0 : i * 64), 0, 1, 8, 0, 0), FENCE;  // STUCK_ROW
    vmuls(fault == UNREAD_TILE ? b : a, a, 1.0f, 1, 1, 1, 8, 8), FENCE;                 // UNREAD_TILE
    vadd(a, a, b, 1, 1, 1, 1, 8, 8, 8), FENCE;
    __ubuf__ float* total = fault == LIVE_TABLE ? table : sum;
    vadd(a, a, table, 1, 1, 1, 1, 8, 8, 8), FENCE;
    vadds(total, a, 0.0f, 1, 1, 1, 8, 8), FENCE;  // LIVE_TABLE
    set_vector_mask(0, fault == SHORT_MASK ? 0xFFFFFFFFll : -1);
    vmuls(total, total, fault == OTHER_SCALE ? 3.0f : 2.0f, 1, 1, 1, 8, 8), FENCE;  // SHORT_MASK OTHER_SCALE
    set_vector_mask(-1, -1);
    copy_ubuf_to_gm(y + i * 64, total, 0, 1, 8, 0, 0), FENCE;
  }
}

// y = x[offsets / 4] * (the sum of x[64:72]), where x has 128 elements and y has 64.
extern "C" __global__ __aicore__ void routed(__gm__ float* x, __gm__ uint32_t* offsets, __gm__ float* y) {
  __ubuf__ float *in = UB(float, 0), *picked = in + 128, *sums = picked + 64;
  START;
  copy_gm_to_ubuf(in, x, 0, 1, 16, 0, 0), copy_gm_to_ubuf(UB(uint32_t, 2048), offsets, 0, 1, 8, 0, 0), FENCE;
  vgather((__ubuf__ uint32_t*)picked, UB(uint32_t, 2048), 0, 8, 1), FENCE;
  vcgadd(sums, in, 2, 1, 1, 8), FENCE;
  const float scale = sums[8] + 0.5f;  // LOAD
  FENCE, vmuls(picked, picked, scale, 1, 1, 1, 8, 8), FENCE;
  copy_ubuf_to_gm(y, picked, 0, 1, 8, 0, 0), FENCE;
}

// y = x added up `count` times.
extern "C" __global__ __aicore__ void long_sum(__gm__ float* x, __gm__ float* y, int count) {
  __ubuf__ float *in = UB(float, 0), *total = in + 64;
  START;
  copy_gm_to_ubuf(in, x, 0, 1, 8, 0, 0), vector_dup(total, 0.0f, 1, 1, 1, 8, 8), FENCE;
  for (int i = 0; i < count; ++i) vadd(total, total, in, 1, 1, 1, 1, 8, 8, 8), FENCE;
  copy_ubuf_to_gm(y, total, 0, 1, 8, 0, 0), FENCE;
}
