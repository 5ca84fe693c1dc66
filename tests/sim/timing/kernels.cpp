// Each kernel's arguments choose among the cases that the timing tests compare.
#ifndef CUBE
constexpr int TILE = 4096;  // floats

__aicore__ inline void stream(__gm__ float* x, __gm__ float* y, int tiles, int buffers) {
  set_mask_norm();
  set_vector_mask(-1, -1);
  for (int i = 0; i < tiles; ++i) {
    auto id = event_t(i % buffers);
    auto tile = (__ubuf__ float*)0 + id * TILE;
    int64_t at = (get_block_idx() * tiles + i) * TILE;
    if (i >= buffers) wait_flag(PIPE_MTE3, PIPE_MTE2, id);
    copy_gm_to_ubuf(tile, x + at, 0, 1, TILE / 8, 0, 0);
    set_flag(PIPE_MTE2, PIPE_V, id);
    wait_flag(PIPE_MTE2, PIPE_V, id);
    vexp(tile, tile, TILE / 64, 1, 1, 8, 8);
    set_flag(PIPE_V, PIPE_MTE3, id);
    wait_flag(PIPE_V, PIPE_MTE3, id);
    copy_ubuf_to_gm(y + at, tile, 0, 1, TILE / 8, 0, 0);
    if (i + buffers < tiles) set_flag(PIPE_MTE3, PIPE_MTE2, id);
  }
}

extern "C" __global__ __aicore__ void pipeline(__gm__ float* x, __gm__ float* y, int tiles, int buffers) {
  stream(x, y, tiles, buffers);
}

extern "C" __global__ __aicore__ void hinted(__gm__ float* x, __gm__ float* y, int tiles, int64_t bytes, bool bypass) {
  note_l2_bypass((int64_t)x, 0, true, true);
  note_l2_bypass((int64_t)x, bytes, bypass, bypass);
  stream(x, y, tiles, 2);
}

extern "C" __global__ __aicore__ void adds(int turns, int repeats, int src1, int dst_block, bool barrier) {
  set_mask_norm();
  set_vector_mask(-1, -1);
  for (int i = 0; i < turns; ++i) {
    vadd((__ubuf__ float*)0x10000, (__ubuf__ float*)0, (__ubuf__ float*)0 + src1 / 4, repeats, dst_block, 1, 1, 8, 8, 8);
    if (barrier) pipe_barrier(PIPE_V);
  }
}

// Transposes 16 rows that lie `pitch` bytes apart.
extern "C" __global__ __aicore__ void transposes(int turns, int pitch) {
  uint64_t rows[32];
  for (int i = 0; i < 16; ++i) rows[i] = 0x10000 + 32 * i, rows[16 + i] = pitch * i;
  set_va_reg_sb(VA0, rows), set_va_reg_sb(VA1, rows + 8), set_va_reg_sb(VA2, rows + 16), set_va_reg_sb(VA3, rows + 24);
  for (int i = 0; i < turns; ++i) scatter_vnchwconv_b16(VA0, VA2, 8, 16, 1);
}

// Turn i of block b loads from byte `first + b * block_step + i % span * step`.
extern "C" __global__ __aicore__ void loads(__gm__ uint8_t* x, int turns, int span, int step, int block_step, int first,
                                            int bursts, int burst_blocks, int gap, bool barrier) {
  for (int i = 0; i < turns; ++i) {
    auto from = x + first + get_block_idx() * block_step + int64_t(i % span) * step;
    copy_gm_to_ubuf((__ubuf__ uint8_t*)0, from, 0, bursts, burst_blocks, gap, 0);
    if (barrier) pipe_barrier(PIPE_MTE2);
  }
}

extern "C" __global__ __aicore__ void scalar_sum(__gm__ float* x, int count, int step) {
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += x[i * step];
  *(__ubuf__ float*)0 = sum;
}
#else
template <typename T, typename Sum>
__aicore__ void multiply(int turns, int m, int k, int n) {
  for (int i = 0; i < turns; ++i) mad((__cc__ Sum*)0, (__ca__ T*)0, (__cb__ T*)0, m, k, n, 0, false, false, true);
}

extern "C" __global__ __aicore__ void mads(int turns, int bits, int m, int k, int n) {
  if (bits == 8) multiply<int8_t, int32_t>(turns, m, k, n);
  if (bits == 16) multiply<half, float>(turns, m, k, n);
  if (bits == 32) multiply<float, float>(turns, m, k, n);
}

// 16 fractals of a 3 x 3 convolution's left matrix.
extern "C" __global__ __aicore__ void windows(int turns, int width, int stride) {
  set_fmatrix(width | 64 << 16);
  for (int i = 0; i < turns; ++i)
    img2colv2_cbuf_to_ca((__ca__ half*)0, (__cbuf__ half*)0, 64, 64, 0, 0, stride, 1, 3, 3, 1, 1, false, false, false, false, 16);
}
#endif
