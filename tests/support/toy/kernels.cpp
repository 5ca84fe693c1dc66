static_assert(__TOY__ == 7, "the target's macros are defined");

template <bool waits> __aicore__ void double_words(__gm__ float* x, __gm__ float* z) {
  constexpr int WORDS = DAVSIM_SCRATCH_BYTES / 16;
  __ubuf__ float *in = (__ubuf__ float*)0, *out = in + WORDS;
  fetch(in, x + get_block_idx() * WORDS, WORDS);
  if (waits) drain();
  vadd(out, in, WORDS);
  drain();
  send(z + get_block_idx() * WORDS, out, WORDS);
}

extern "C" __global__ __aicore__ void right(__gm__ float* x, __gm__ float* z) { double_words<true>(x, z); }
extern "C" __global__ __aicore__ void racy(__gm__ float* x, __gm__ float* z) { double_words<false>(x, z); }
extern "C" __global__ __aicore__ void scalar(__gm__ float* x, __gm__ float* z) { z[0] = x[0]; }
