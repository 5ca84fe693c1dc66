// c = a b on the cube cores, for row-major half matrices whose sizes are multiples of 16. c is float.
// Each core takes every block_num-th tile of c. L1, L0A and L0B are double-buffered along k.
constexpr int TILE_M = 128, TILE_N = 256, TILE_K = 64, L1_K = 256;
constexpr int FRACTAL = 16 * 16;

__aicore__ inline int at_most(int value, int limit) { return value < limit ? value : limit; }

// Strips of 16 columns, one after another: the NZ layout.
__aicore__ inline void load_strips(__cbuf__ half* to, __gm__ half* from, int rows, int columns, int pitch) {
  copy_gm_to_cbuf_multi_nd2nz_b16(to, from, 0, 1, rows, columns, 0, pitch, rows, 1, 0);
}

extern "C" __global__ __aicore__ void matmul(__gm__ half* a, __gm__ half* b, __gm__ float* c, int32_t m, int32_t k,
                                             int32_t n) {
  __cc__ float* total = (__cc__ float*)0;
  set_atomic_none();
  set_nd_para(1);
  for (int buffer = 0; buffer < 2; ++buffer) {
    set_flag(PIPE_MTE1, PIPE_MTE2, buffer);
    set_flag(PIPE_M, PIPE_MTE1, buffer);
  }
  set_flag(PIPE_FIX, PIPE_M, EVENT_ID0);

  const int across = (n + TILE_N - 1) / TILE_N, tiles = (m + TILE_M - 1) / TILE_M * across;
  int l1 = 0, l0 = 0;
  for (int tile = get_block_idx(); tile < tiles; tile += get_block_num()) {
    const int64_t top = tile / across * TILE_M, left = tile % across * TILE_N;
    const int rows = at_most(m - top, TILE_M), columns = at_most(n - left, TILE_N);
    wait_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
    for (int64_t loaded = 0; loaded < k; loaded += L1_K, l1 ^= 1) {
      const int held = at_most(k - loaded, L1_K);
      __cbuf__ half* a1 = (__cbuf__ half*)0 + l1 * (TILE_M + TILE_N) * L1_K;
      __cbuf__ half* b1 = a1 + TILE_M * L1_K;
      wait_flag(PIPE_MTE1, PIPE_MTE2, l1);
      load_strips(a1, a + top * k + loaded, rows, held, k);
      load_strips(b1, b + loaded * n + left, held, columns, n);
      set_flag(PIPE_MTE2, PIPE_MTE1, l1);
      wait_flag(PIPE_MTE2, PIPE_MTE1, l1);

      for (int done = 0; done < held; done += TILE_K, l0 ^= 1) {
        const int depth = at_most(held - done, TILE_K);
        __ca__ half* a0 = (__ca__ half*)0 + l0 * TILE_M * TILE_K;
        __cb__ half* b0 = (__cb__ half*)0 + l0 * TILE_K * TILE_N;
        // The cube wants both operands a row of fractals at a time, and b's fractals transposed.
        wait_flag(PIPE_M, PIPE_MTE1, l0);
        for (int i = 0; i < depth / 16; ++i) {
          const int strip = done / 16 + i;
          load_cbuf_to_ca(a0 + i * FRACTAL, a1, strip * rows / 16, rows / 16, 1, depth / 16 - 1, 0, false, inc);
          load_cbuf_to_cb(b0 + i * columns / 16 * FRACTAL, b1, strip, columns / 16, held / 16, 0, 0, true, inc);
        }
        set_flag(PIPE_MTE1, PIPE_M, l0);

        wait_flag(PIPE_MTE1, PIPE_M, l0);
        mad(total, a0, b0, rows, depth, columns, 0, false, false, loaded + done == 0);
        if (rows / 16 * (columns / 16) < 10) pipe_barrier(PIPE_M);  // Larger tiles need none.
        set_flag(PIPE_M, PIPE_MTE1, l0);
      }
      set_flag(PIPE_MTE1, PIPE_MTE2, l1);
    }
    set_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
    wait_flag(PIPE_M, PIPE_FIX, EVENT_ID0);
    copy_matrix_cc_to_gm(c + top * n + left, total, 0, columns, rows, n, rows, 0, NoQuant, 0, false, true);
    set_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
  }

  for (int buffer = 0; buffer < 2; ++buffer) {
    wait_flag(PIPE_MTE1, PIPE_MTE2, buffer);
    wait_flag(PIPE_M, PIPE_MTE1, buffer);
  }
  wait_flag(PIPE_FIX, PIPE_M, EVENT_ID0);
}
