// `count` small instructions, each with a flag pair: a load, an add and a store, round and round.
extern "C" __global__ __aicore__ void small(__gm__ float* x, __gm__ float* y, int64_t count) {
  __ubuf__ float *in = (__ubuf__ float*)0, *out = in + 64;
  set_atomic_none(); set_mask_norm(); set_vector_mask(-1, -1);
  for (int64_t i = 0; i < count; i += 3) {
    copy_gm_to_ubuf(in, x, 0, 1, 8, 0, 0);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0); wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    vadd(out, in, in, 1, 1, 1, 1, 8, 8, 8);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0); wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    copy_ubuf_to_gm(y, out, 0, 1, 8, 0, 0);
    set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0); wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
  }
}
