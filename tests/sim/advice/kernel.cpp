// z = exp(x), tile by tile, written in several ways. Tests find lines by the words in their comments.
constexpr int TILE = 8192;
enum Way { SINGLE, DOUBLE, FENCES, NEEDLESS, RACY, COMPUTE, SCALAR, BARRIERS, CONFLICTS, SMALL, MISALIGNED };

extern "C" __global__ __aicore__ void tiles(__gm__ float *x, __gm__ float *z, int count, int way) {
    set_atomic_none();
    set_mask_norm();
    set_vector_mask(-1, -1);
    int buffers = way == DOUBLE ? 2 : 1;
    if (way != FENCES)
        for (int b = 0; b < buffers; b++) set_flag(PIPE_MTE3, PIPE_MTE2, (event_t)b);
    for (int i = get_block_idx(); i < count; i += get_block_num()) {
        event_t id = (event_t)(i / get_block_num() % buffers);
        auto in = (__ubuf__ float *)(uintptr_t)(id * 8 * TILE), out = in + TILE;
        if (way != FENCES) wait_flag(PIPE_MTE3, PIPE_MTE2, id);
        if (way == SMALL) copy_gm_to_ubuf(in, x, 0, TILE / 8, 1, 1, 0);  // small
        else if (way == MISALIGNED) copy_gm_to_ubuf(in, x + 8, 0, 64, 16, 16, 0);  // misaligned
        else copy_gm_to_ubuf(in, x + i * TILE, 0, 1, TILE / 8, 0, 0);  // load
        if (way == FENCES) {
            pipe_barrier(PIPE_ALL);  // first fence
        } else if (way != RACY) {
            set_flag(PIPE_MTE2, PIPE_V, id);
            wait_flag(PIPE_MTE2, PIPE_V, id);
        }
        if (way == NEEDLESS) {
            set_flag(PIPE_V, PIPE_S, EVENT_ID3);  // needless set
            wait_flag(PIPE_V, PIPE_S, EVENT_ID3);  // needless wait
            pipe_barrier(PIPE_V);  // needless barrier
        }
        vexp(out, in, TILE / 64, 1, 1, 8, 8);  // exp
        for (int k = 0; k < (way == COMPUTE ? 20 : way == BARRIERS ? 400 : way == CONFLICTS ? 4 : 0); k++) {
            pipe_barrier(PIPE_V);
            if (way == CONFLICTS) vabs(out, in, 64, 16, 16, 1, 1);  // conflicts
            else vabs(out, out, way == COMPUTE ? TILE / 64 : 1, 1, 1, 8, 8);  // abs
        }
        volatile int spin = 0;
        while (way == SCALAR && spin < 5000) spin = spin + 1;
        if (way == FENCES) {
            pipe_barrier(PIPE_ALL);  // second fence
        } else {
            set_flag(PIPE_V, PIPE_MTE3, id);
            wait_flag(PIPE_V, PIPE_MTE3, id);
        }
        copy_ubuf_to_gm(z + i * TILE, out, 0, 1, TILE / 8, 0, 0);  // store
        if (way == FENCES) pipe_barrier(PIPE_ALL);  // third fence
        else set_flag(PIPE_MTE3, PIPE_MTE2, id);
    }
    if (way != FENCES)
        for (int b = 0; b < buffers; b++) wait_flag(PIPE_MTE3, PIPE_MTE2, (event_t)b);
    pipe_barrier(PIPE_ALL);
}
