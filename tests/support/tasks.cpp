// Leaves for task graphs. Each takes its arguments as 64-bit words.
typedef __gm__ float* Floats;

#ifndef __DAV_CUBE__
// y = x + addend, on `rows` rows of `width` floats that lie `pitch` floats apart.
template <bool atomic>
__aicore__ inline void add_to_rows(Floats x, Floats y, int64_t addend, int64_t rows, int64_t width, int64_t pitch) {
  auto tile = (__ubuf__ float*)0;
  set_vector_mask(-1, -1);
  copy_gm_to_ubuf(tile, x, 0, rows, width / 8, (pitch - width) / 8, 0);  // load
  set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
  vadds(tile, tile, (float)addend, rows * width / 64, 1, 1, 8, 8);
  set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
  if (atomic) set_atomic_f32();
  copy_ubuf_to_gm(y, tile, 0, rows, width / 8, 0, (pitch - width) / 8);  // store
  if (atomic) set_atomic_none();
}

extern "C" __global__ __aicore__ void add(Floats x, Floats y, int64_t addend, int64_t rows, int64_t width, int64_t pitch) {
  add_to_rows<false>(x, y, addend, rows, width, pitch);
}

extern "C" __global__ __aicore__ void accumulate(Floats x, Floats y, int64_t addend, int64_t rows, int64_t width, int64_t pitch) {
  add_to_rows<true>(x, y, addend, rows, width, pitch);
}

extern "C" __global__ __aicore__ void add_and_wait(Floats x, Floats y, int64_t addend, int64_t rows, int64_t width, int64_t pitch) {
  add_to_rows<false>(x, y, addend, rows, width, pitch);
  set_flag(PIPE_MTE3, PIPE_S, EVENT_ID0);
  wait_flag(PIPE_MTE3, PIPE_S, EVENT_ID0);
}

extern "C" __global__ __aicore__ void mark(Floats y) {
  *y = 1;
  dcci(y, SINGLE_CACHE_LINE, CACHELINE_OUT);
}

extern "C" __global__ __aicore__ void put(Floats y, int64_t value) {
  *y = value + get_block_idx() + get_subblockid();
  dcci(y, SINGLE_CACHE_LINE, CACHELINE_OUT);
}
#endif

// The halves of a mixed task: the cube core copies 128 floats to `middle`, and each vector core takes 64 on from there.
#ifdef __DAV_CUBE__
extern "C" __global__ __aicore__ void produce(Floats x, Floats middle, int64_t signals) {
  copy_gm_to_cbuf((__cbuf__ float*)0, x, 0, 1, 16, 0, 0, PAD_NONE);
  pipe_barrier(PIPE_ALL);
  copy_cbuf_to_gm(middle, (__cbuf__ float*)0, 0, 1, 16, 0, 0);
  if (signals) ffts_cross_core_sync(PIPE_MTE3, 1 | 2 << 4 | 3 << 8);
}
#else
extern "C" __global__ __aicore__ void consume_adding_1(Floats middle, Floats y) {
  wait_flag_dev(3);
  add_to_rows<false>(middle, y, 1, 1, 64, 64);
}

extern "C" __global__ __aicore__ void consume_adding_2(Floats middle, Floats y) {
  wait_flag_dev(3);
  add_to_rows<false>(middle, y, 2, 1, 64, 64);
}

// Each block stores its 64 floats, and once all have, passes on those of another.
extern "C" __global__ __aicore__ void exchange(Floats x, Floats own, Floats other, Floats y) {
  add_to_rows<false>(x, own, 0, 1, 64, 64);
  ffts_cross_core_sync(PIPE_MTE3, 1 | 0 << 4 | 4 << 8);
  wait_flag_dev(4);
  add_to_rows<false>(other, y, 0, 1, 64, 64);
}
#endif
