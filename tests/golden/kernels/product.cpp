// z = x y', for x and y of 16 rows by K, each stored as a row of fractals. `type` is as in judged.cpp.
constexpr int K = 256;

template <class T> __aicore__ inline void Multiply(__gm__ uint8_t* x, __gm__ uint8_t* y, __gm__ uint8_t* z, int k, QuantMode_t narrowing) {
    constexpr int FRACTALS = 16 * K * sizeof(T) / 512;
    load_gm_to_ca((__ca__ T*)0, (__gm__ T*)x, 0, FRACTALS, 1, 0, 0, inc);
    load_gm_to_cb((__cb__ T*)0, (__gm__ T*)y, 0, FRACTALS, 1, 0, 0, inc);
    pipe_barrier(PIPE_ALL);
    mad((__cc__ float*)0, (__ca__ T*)0, (__cb__ T*)0, 16, k, 16, 0, false, false, true);
    pipe_barrier(PIPE_ALL);
    set_nd_para(1);
    copy_matrix_cc_to_gm((__gm__ T*)z, (__cc__ float*)0, 0, 16, 16, 16, 16, 0, narrowing, 0, false, true);
}

extern "C" __global__ __aicore__ void product(__gm__ uint8_t* x, __gm__ uint8_t* y, __gm__ uint8_t* z, int type, int dropped) {
    if (type == 0) Multiply<half>(x, y, z, K - dropped, F322F16);
    if (type == 1) Multiply<bfloat16_t>(x, y, z, K - dropped, F322BF16);
    if (type == 2) Multiply<float>(x, y, z, K - dropped, NoQuant);
}
