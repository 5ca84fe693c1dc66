// y = 2 x, one tile at a time. One flag pair is missing: nothing makes the multiply wait for the load.
extern "C" __global__ __aicore__ void scale(__gm__ float* x, __gm__ float* y, int32_t n) {
  __ubuf__ float *in = (__ubuf__ float*)0, *out = (__ubuf__ float*)0x1000;
  set_mask_norm();
  set_vector_mask(-1, -1);
  for (int start = 1024 * get_block_idx(); start < n; start += 1024 * get_block_num()) {
    copy_gm_to_ubuf(in, x + start, 0, 1, 128, 0, 0);
    vmuls(out, in, 2.0f, 16, 1, 1, 8, 8);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    copy_ubuf_to_gm(y + start, out, 0, 1, 128, 0, 0);
    pipe_barrier(PIPE_ALL);
  }
}
