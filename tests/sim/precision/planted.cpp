// One fault for each value of `fault`. The line to blame ends with the fault's name.
// x and y hold ROWS rows of N halves. Every instruction is followed by a full barrier.
constexpr int N = 128, ROWS = 64;

enum Fault {
    LONG_SUM, EXP_OVERFLOW, VARIANCE, SQUARE_OVERFLOW, UNDERFLOW, NARROW_MIDDLE, SATURATION, THROUGH_SCALAR, QUANTISED,
    LOST_TAIL, WRONG_STRIDE, ONE_CORE, TRANSPOSED, WRONG_SCALE, HALF_MASK, SHORT_SUM, CEILING, BIASED,
    ROOT, RECIPROCAL, INVERSE_ROOT, SCALAR_COPY, SCALAR_SUM, NONE,
};

#define DO(call) do { call; pipe_barrier(PIPE_ALL); } while (0)
#define ONE 1, 1, 1, 8, 8
#define TWO 1, 1, 1, 1, 8, 8, 8

extern "C" __global__ __aicore__ void planted(__gm__ half* x, __gm__ half* y, __gm__ half* z, int fault) {
    __ubuf__ half* a = (__ubuf__ half*)0;
    __ubuf__ half* b = a + ROWS * N;
    __ubuf__ half* c = b + ROWS * N;
    __ubuf__ half* d = c + ROWS * N;
    __ubuf__ float* wide = (__ubuf__ float*)(d + ROWS * N);
    __ubuf__ int8_t* bytes = (__ubuf__ int8_t*)wide;
    int rows = 1;
    set_vector_mask(~0ull, ~0ull);
    DO(copy_gm_to_ubuf(a, x, 0, 1, ROWS * N / 16, 0, 0));
    DO(copy_gm_to_ubuf(b, y, 0, 1, ROWS * N / 16, 0, 0));
    DO(vector_dup(c, (half)0, ROWS, 1, 1, 8, 8));
    DO(vector_dup(d, (half)0, ROWS, 1, 1, 8, 8));

    switch (fault) {
    case LONG_SUM:
    case SHORT_SUM:
    case THROUGH_SCALAR:
    case SCALAR_COPY:
        DO(vmul(a, a, b, ROWS, 1, 1, 1, 8, 8, 8));
        for (int pass = fault == SHORT_SUM ? 8 : 0; pass < 64; ++pass)
            DO(vadd(c, c, a, ROWS, 1, 1, 1, 0, 0, 8));  // LONG_SUM THROUGH_SCALAR SCALAR_COPY
        for (int i = 0; fault == SCALAR_COPY && i < N; ++i) c[i] = c[0];
        if (fault == THROUGH_SCALAR) {
            half scale = (half)(1000.0f / (float)c[0]);
            DO(vmuls(c, b, scale, ONE));
        }
        DO(vmuls(c, c, (half)0.125, ONE));
        break;
    case EXP_OVERFLOW:
        DO(vadd(a, a, b, ROWS, 1, 1, 1, 8, 8, 8));
        DO(vexp(a, a, ROWS, 1, 1, 8, 8));  // EXP_OVERFLOW
        for (int row = 0; row < 4; ++row)
            DO(vadd(d, d, a + row * N, TWO));
        DO(vdiv(c, a, d, TWO));
        break;
    case VARIANCE:
        for (int row = 0; row < 4; ++row) {
            DO(vadd(d, d, a + row * N, TWO));
            DO(vmul(b, a + row * N, a + row * N, TWO));
            DO(vadd(c, c, b, TWO));
        }
        DO(vmuls(c, c, (half)0.25, ONE));
        DO(vmuls(d, d, (half)0.25, ONE));
        DO(vmul(d, d, d, TWO));
        DO(vsub(c, c, d, TWO));  // VARIANCE
        break;
    case SQUARE_OVERFLOW:
        DO(vmul(d, a, a, TWO));  // SQUARE_OVERFLOW
        DO(vadd(d, d, b, TWO));
        DO(vsqrt(d, d, ONE));
        DO(vdiv(c, a, d, TWO));
        break;
    case UNDERFLOW:
        DO(vmul(c, a, b, TWO));  // UNDERFLOW
        DO(vmuls(c, c, (half)3, ONE));
        DO(vsqrt(c, c, ONE));
        break;
    case NARROW_MIDDLE:
        DO(vconv_f162f32(wide, a, 2, 1, 1, 8, 4));
        DO(vmuls(wide, wide, 9.1f, 2, 1, 1, 8, 8));
        DO(vconv_f322bf16r((__ubuf__ bfloat16_t*)d, wide, 2, 1, 1, 4, 8));  // NARROW_MIDDLE
        DO(vconv_bf162f32(wide, (__ubuf__ bfloat16_t*)d, 2, 1, 1, 8, 4));
        DO(vexp(wide, wide, 2, 1, 1, 8, 8));
        DO(vconv_f322f16(c, wide, 2, 1, 1, 4, 8));
        break;
    case QUANTISED:
        DO(vadds(a, a, (half)1000, ONE));  // QUANTISED
        DO(vconv_f162s32f((__ubuf__ int32_t*)wide, a, 2, 1, 1, 8, 4));
        DO(vconv_s322f32(wide, (__ubuf__ int32_t*)wide, 2, 1, 1, 8, 8));
        DO(vadds(wide, wide, -1000.0f, 2, 1, 1, 8, 8));
        DO(vconv_f322f16(c, wide, 2, 1, 1, 4, 8));
        break;
    case SATURATION:
        DO(vmul(a, a, b, TWO));
        DO(vconv_f162s8(bytes, a, 1, 1, 1, 4, 8));  // SATURATION
        DO(vconv_s82f16(c, bytes, 1, 1, 1, 8, 4));
        break;
    case CEILING:
        DO(vconv_f162s8c(bytes, a, 1, 1, 1, 4, 8));  // CEILING
        DO(vconv_s82f16(c, bytes, 1, 1, 1, 8, 4));
        break;
    case BIASED:
        DO(vconv_f162f32(wide, a, 2, 1, 1, 8, 4));
        DO(vmuls(wide, wide, 1.25f, 2, 1, 1, 8, 8));
        DO(vconv_f322f16z(c, wide, 2, 1, 1, 4, 8));  // BIASED
        break;
    case SCALAR_SUM:
        for (int i = 0; i < ROWS * N; ++i) c[i % 16] = (half)((float)c[i % 16] + (float)a[i]);
        break;
    case ROOT:
        DO(vsqrt(c, a, ONE));  // ROOT
        break;
    case RECIPROCAL:
        DO(vrec(c, a, ONE));  // RECIPROCAL
        break;
    case INVERSE_ROOT:
        DO(vrsqrt(c, a, ONE));  // INVERSE_ROOT
        break;
    case TRANSPOSED:
        rows = 2;
        DO(vtranspose((__ubuf__ uint16_t*)c, (__ubuf__ uint16_t*)a));
        break;
    default:
        rows = ROWS;
        if (fault == HALF_MASK) set_vector_mask(0, ~0ull);
        DO(vadd(c, a, b, ROWS, 1, 1, 1, 8, 8, fault == WRONG_STRIDE ? 7 : 8));  // HALF_MASK WRONG_STRIDE
        if (fault == WRONG_SCALE) DO(vmuls(c, c, (half)1.03125, ROWS, 1, 1, 8, 8));
    }

    int share = rows * N / get_block_num(), start = share * get_block_idx();
    int from = fault == ONE_CORE && get_block_idx() == 2 ? 0 : start;
    DO(copy_ubuf_to_gm(z + start, c + from, 0, 1, share / 16 - (fault == LOST_TAIL ? 3 : 0), 0, 0));  // STORE
}
