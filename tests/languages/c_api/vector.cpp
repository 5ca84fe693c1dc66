#include "c_api/asc_simd.h"

enum How {
    ADD, STRIDED, SUB_SCALAR, AXPY, FMA, ADD_RELU_NARROW, FLOOR, SHIFT, SELECT, SUMS, LARGEST, GATHER, SORT, TRANSPOSE,
    DEQUANTISE, RAGGED, ATOMIC, ARRAYS, NO_FLAG, NO_BARRIER, MASK_LEFT, TOO_MANY_REPEATS, TOO_LARGE, SQUEEZE,
};
constexpr uint32_t N = 256;

struct Pair {
    float first[N], second[N];
};

template <class T> __aicore__ inline __ubuf__ T* as(__ubuf__ float* data) { return (__ubuf__ T*)data; }

__aicore__ inline void through_other_arrays(__ubuf__ float* z, __ubuf__ float* x, __ubuf__ float* y) {
    __ubuf__ Pair pair;
    extern __ubuf__ float dynamic[];
    alignas(256) float __ubuf__ rows[2][N / 2];
    static_assert(sizeof rows == 4 * N);
    asc_add(pair.first, x, y, N), asc_mul(pair.second, x, y, N), asc_sub(dynamic, x, y, N);
    asc_duplicate_sync(&rows[0][0], (uint64_t)rows % 256, N);
    asc_add_sync(z, pair.first, pair.second, N), asc_add_sync(z, z, dynamic, N), asc_add_sync(z, z, rows[0], N);
}

__global__ __aicore__ void vector(int how, __gm__ float* a, __gm__ float* b, __gm__ float* c) {
    asc_init();
    __ubuf__ float x[N], y[N];
    __ubuf__ float z[N];
    __ubuf__ float t[2 * N];
    asc_duplicate_sync(z, 0, N);
    asc_copy_gm2ub(x, a, sizeof x);
    asc_copy_gm2ub(y, b, 1, sizeof y / 32, 0, 0);
    if (how != NO_FLAG) asc_sync_mte2(0);

    if (how == ADD || how == NO_FLAG) asc_add(z, x, y, N - 3);
    if (how == STRIDED) asc_set_vector_mask(0, -1), asc_mul(z, x, y, 2, 1, 2, 1, 8, 16, 0);
    if (how == SUB_SCALAR) asc_sub_scalar(z, x, 1.5f, N);
    if (how == AXPY) asc_float2half_sync(as<half>(t), x, N), asc_axpy(z, as<half>(t), 3, N);
    if (how == FMA) asc_abs_sync(z, x, N), asc_fma(z, x, y, N);
    if (how == ADD_RELU_NARROW) asc_add_relu_sync(as<half>(t), x, y, N), asc_half2float(z, as<half>(t), N);
    if (how == FLOOR) asc_float2int64_rd_sync(as<int64_t>(t), x, N), asc_int642float_rn(z, as<int64_t>(t), N);
    if (how == SHIFT) {
        asc_float2int32_rz_sync(as<int32_t>(t), x, N);
        asc_shiftright_sync(as<int32_t>(t), as<int32_t>(t), 1, N);
        asc_int322float(z, as<int32_t>(t), N);
    }
    if (how == SELECT) asc_set_vector_mask(0, -1), asc_lt_sync(x, y, 1, 1, 1, 1, 8, 8, 8), asc_select(z, x, y, 64);
    if (how == SUMS) asc_repeat_reduce_sum(z, x, N), asc_datablock_reduce_max(z + 8, y, N);
    if (how == LARGEST) {
        asc_repeat_reduce_max_only_value_sync(t, x, 64);
        float largest;
        uint32_t index;
        asc_get_reduce_max_cnt(largest, index);
        z[0] = largest, z[1] = (int)index;
    }
    if (how == GATHER) {
        for (uint32_t i = 0; i < N; i++) as<uint32_t>(t)[i] = 4 * (N - 1 - i);
        asc_sync();
        asc_gather(z, x, as<uint32_t>(t), N);
    }
    if (how == SORT) {
        asc_duplicate_sync(as<uint32_t>(y), 0, 128);
        asc_bitsort_sync(t, x, as<uint32_t>(y), 4);
        __ubuf__ float* lists[] = {t, t + 64, t + 128, t + 192};
        asc_mrgsort4_sync(z, lists, 1, 32, 32, 32, 32, false, 15);
    }
    if (how == TRANSPOSE) {
        __ubuf__ uint16_t *from[16], *to[16];
        for (int i = 0; i < 16; i++) from[i] = as<uint16_t>(x) + 16 * i, to[i] = as<uint16_t>(z) + 16 * i;
        asc_set_va_reg(VA0, to), asc_set_va_reg(VA1, to + 8), asc_set_va_reg(VA2, from), asc_set_va_reg(VA3, from + 8);
        asc_transto5hd_b16_sync(VA0, VA2, 1, 0, 0);
        asc_transpose(as<uint16_t>(z) + N, as<uint16_t>(y));
    }
    if (how == DEQUANTISE) {
        asc_float2int32_rz_sync(as<int32_t>(t), x, N);
        asc_set_deq_scale(half(0.5f));
        asc_deq_int322half_sync(as<half>(y), as<int32_t>(t), N), asc_half2float(z, as<half>(y), N);
    }
    if (how == RAGGED) asc_set_copy_pad_val(7.f), asc_copy_gm2ub_align(z, a, 1, 12, 2, 3, 0, 0);
    if (how == ATOMIC) asc_copy_ub2gm_sync(c, y, sizeof y), asc_copy_ub2ub(z, x, sizeof x), asc_set_atomic_max_float();
    if (how == ARRAYS) through_other_arrays(z, x, y);
    if (how == NO_BARRIER) {
        asc_add(t, x, y, N);
        asc_relu(z, t, N);
    }
    if (how == MASK_LEFT) asc_abs_sync(t, x, 5), asc_add(z, x, y, 1, 1, 1, 1, 8, 8, 8);
    if (how == TOO_MANY_REPEATS) asc_exp(z, x, 256, 1, 1, 0, 0);
    if (how == TOO_LARGE) {
        __ubuf__ uint8_t whole[192 * 1024];
    }
    if (how == SQUEEZE) asc_squeeze(as<uint32_t>(z), as<uint32_t>(x), as<uint32_t>(y), 1, 1, 1, 1, 8, 8, 8);

    asc_sync();
    asc_copy_ub2gm_align_sync(c, z, sizeof z);
    asc_init();
}
