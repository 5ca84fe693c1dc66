#include "c_api/asc_simd.h"

constexpr int M = 32, K = 48, N = 16;

// c = relu(a b' + 2), where b' is the transpose of b. The vector cores take the ReLU.
__global__ __aicore__ void product(__gm__ half* a, __gm__ half* b, __gm__ float* c) {
    asc_init();
    __cbuf__ half a1[M * K], b1[N * K];
    __cbuf__ float bias[N];
    __ca__ half a2[M * K];
    __cb__ half b2[N * K];
    __cc__ float sums[M * N];
    __ubuf__ float rows[M / 2 * N];
    if ASC_IS_AIC {
        asc_fill_value_config shape;
        shape.repeat = 1, shape.blk_num = sizeof bias / 32;
        asc_fill_l1(bias, __builtin_bit_cast(uint32_t, 2.f), shape);
        asc_copy_gm2l1_nd2nz(a1, a, 1, M, K, 0, K, M, 1, 0);
        asc_copy_gm2l1_nd2nz_sync(b1, b, 1, N, K, 0, K, N, 1, 0);
        for (int row = 0; row < M / 16; row++) asc_copy_l12l0a(a2 + row * 16 * K, a1, row, K / 16, M / 16, 0);
        asc_copy_l12bt(0, bias, 0, 1, 1, 0, 0);
        asc_copy_l12l0b_sync(b2, b1, 0, K / 16, 1, 0);
        asc_mmad(sums, a2, b2, M, K, N, 0, false, true, false);
        asc_sync_notify(PIPE_M, PIPE_FIX, EVENT_ID0);
        asc_sync_wait(PIPE_M, PIPE_FIX, EVENT_ID0);
        asc_set_l0c_copy_params(1, 0, 0);
        asc_copy_l0c2gm(c, sums, N, M, N, M, 0, 0, 0, false, true);
        asc_sync_block_arrive(PIPE_FIX, 3);
    } else {
        __gm__ float* mine = c + asc_get_sub_block_id() * M / 2 * N;
        asc_sync_block_wait(PIPE_MTE2, 3);
        asc_copy_gm2ub_sync(rows, mine, sizeof rows);
        asc_relu_sync(rows, rows, M / 2 * N);
        asc_copy_ub2gm_sync(mine, rows, sizeof rows);
    }
    asc_init();
}
