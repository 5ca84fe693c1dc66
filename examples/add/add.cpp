// z = x + y for any length, on any number of vector cores.
// Each core takes every block_num-th tile. With two sets of buffers, one tile loads while the last is added and stored.
constexpr int64_t TILE = 8192;  // elements: 32 KB

extern "C" __global__ __aicore__ void add(__gm__ float* x, __gm__ float* y, __gm__ float* z, int64_t n) {
  set_atomic_none();
  set_mask_count();
  for (int buffer = 0; buffer < 2; ++buffer) {  // Both sets start free.
    set_flag(PIPE_V, PIPE_MTE2, buffer);
    set_flag(PIPE_MTE3, PIPE_V, buffer);
  }
  int buffer = 0;
  for (int64_t start = get_block_idx() * TILE; start < n; start += get_block_num() * TILE, buffer ^= 1) {
    const int64_t count = n - start < TILE ? n - start : TILE;
    __ubuf__ float* a = (__ubuf__ float*)0 + 3 * TILE * buffer;
    __ubuf__ float *b = a + TILE, *sum = b + TILE;

    wait_flag(PIPE_V, PIPE_MTE2, buffer);
    copy_gm_to_ubuf_align_b32(a, x + start, 0, 1, count * sizeof(float), 0, 0, 0, 0);
    copy_gm_to_ubuf_align_b32(b, y + start, 0, 1, count * sizeof(float), 0, 0, 0, 0);
    set_flag(PIPE_MTE2, PIPE_V, buffer);

    wait_flag(PIPE_MTE2, PIPE_V, buffer);
    wait_flag(PIPE_MTE3, PIPE_V, buffer);
    set_vector_mask(0, count);
    vadd(sum, a, b, 1, 1, 1, 1, 8, 8, 8);
    set_flag(PIPE_V, PIPE_MTE2, buffer);
    set_flag(PIPE_V, PIPE_MTE3, buffer);

    wait_flag(PIPE_V, PIPE_MTE3, buffer);
    copy_ubuf_to_gm_align_b32(z + start, sum, 0, 1, count * sizeof(float), 0, 0, 0, 0);
    set_flag(PIPE_MTE3, PIPE_V, buffer);
  }
  for (int buffer = 0; buffer < 2; ++buffer) {  // A flag left raised would upset the next kernel.
    wait_flag(PIPE_V, PIPE_MTE2, buffer);
    wait_flag(PIPE_MTE3, PIPE_V, buffer);
  }
  set_mask_norm();
  set_vector_mask(-1, -1);
}
