// Softmax along the rows of a half matrix, computed in float. A row has at most 4096 elements.
constexpr int MOST_COLUMNS = 4096;

// Leaves the result in `result[0]`. Each pass turns a block of eight floats into one.
template <bool IS_SUM>
__aicore__ inline void reduce(__ubuf__ float* result, __ubuf__ float* spare, __ubuf__ float* row, int count) {
  __ubuf__ float* source = row;
  for (int pass = 0; pass == 0 || count > 1; ++pass, count = (count + 7) / 8) {
    __ubuf__ float* target = count <= 8 ? result : spare + pass % 2 * MOST_COLUMNS / 8;
    set_vector_mask(0, count);
    if constexpr (IS_SUM) vcgadd(target, source, 1, 1, 1, 8);
    else vcgmax(target, source, 1, 1, 1, 8);
    pipe_barrier(PIPE_V);
    source = target;
  }
}

__aicore__ inline float read_result(__ubuf__ float* result) {
  set_flag(PIPE_V, PIPE_S, EVENT_ID0);
  wait_flag(PIPE_V, PIPE_S, EVENT_ID0);
  const float value = result[0];
  set_flag(PIPE_S, PIPE_V, EVENT_ID0);
  wait_flag(PIPE_S, PIPE_V, EVENT_ID0);
  return value;
}

extern "C" __global__ __aicore__ void softmax(__gm__ half* x, __gm__ half* y, int32_t rows, int32_t columns) {
  __ubuf__ half *in = (__ubuf__ half*)0, *out = in + MOST_COLUMNS;
  __ubuf__ float* row = (__ubuf__ float*)(out + MOST_COLUMNS);
  __ubuf__ float *spare = row + MOST_COLUMNS, *result = spare + MOST_COLUMNS / 4;
  set_atomic_none();
  set_mask_count();
  set_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
  set_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
  for (int64_t i = get_block_idx(); i < rows; i += get_block_num()) {
    wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
    copy_gm_to_ubuf_align_b16(in, x + i * columns, 0, 1, columns * sizeof(half), 0, 0, 0, 0);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    set_vector_mask(0, columns);
    vconv_f162f32(row, in, 1, 1, 1, 8, 4);
    set_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
    pipe_barrier(PIPE_V);

    reduce<false>(result, spare, row, columns);
    const float largest = read_result(result);
    set_vector_mask(0, columns);
    vadds(row, row, -largest, 1, 1, 1, 8, 8);
    pipe_barrier(PIPE_V);
    vexp(row, row, 1, 1, 1, 8, 8);
    pipe_barrier(PIPE_V);

    reduce<true>(result, spare, row, columns);
    const float total = read_result(result);
    set_vector_mask(0, columns);
    vmuls(row, row, 1.0f / total, 1, 1, 1, 8, 8);
    pipe_barrier(PIPE_V);

    wait_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
    vconv_f322f16(out, row, 1, 1, 1, 4, 8);
    pipe_barrier(PIPE_V);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    copy_ubuf_to_gm_align_b16(y + i * columns, out, 0, 1, columns * sizeof(half), 0, 0, 0, 0);
    set_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
  }
  wait_flag(PIPE_V, PIPE_MTE2, EVENT_ID0);
  wait_flag(PIPE_MTE3, PIPE_V, EVENT_ID0);
  set_mask_norm();
  set_vector_mask(-1, -1);
}
