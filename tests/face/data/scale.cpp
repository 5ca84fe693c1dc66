// z = 2 x, for any length. The cores take whole tiles in turn, and the last core also takes the tail.
// Faults can be planted with -DLOSE_TAIL or -DTRUST_LOOP.
#ifndef TILE
#define TILE 256
#endif
static_assert(TILE % 128 == 0, "a tile is whole repeats");

extern "C" __global__ __aicore__ void scale(__gm__ half* x, __gm__ half* z, int32_t n) {
  __ubuf__ half *tile = (__ubuf__ half*)0, *rest = tile + TILE;
  const int me = get_block_idx(), cores = get_block_num(), tiles = n / TILE;
  int tail = me == cores - 1 ? n % TILE : 0;
#ifdef LOSE_TAIL
  if (tiles > 1) tail = tail / 16 * 16;
#endif
  set_atomic_none(); set_mask_norm(); set_vector_mask(-1, -1);
  if (tail) {
    copy_gm_to_ubuf_align_b16(rest, x + tiles * TILE, 0, 1, 2 * tail, 0, 0, 0, 0);  // loads the tail
  }
  for (int i = me; i < tiles; i += cores) {
    copy_gm_to_ubuf(tile, x + i * TILE, 0, 1, TILE / 16, 0, 0);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0); wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    vmuls(tile, tile, (half)2, TILE / 128, 1, 1, 8, 8);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0); wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    copy_ubuf_to_gm(z + i * TILE, tile, 0, 1, TILE / 16, 0, 0);
    set_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0); wait_flag(PIPE_MTE3, PIPE_MTE2, EVENT_ID0);
  }
  if (tail) {
#ifndef TRUST_LOOP
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID1); wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID1);
#endif
    vmuls(rest, rest, (half)2, (tail + 127) / 128, 1, 1, 8, 8);  // scales the tail
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID1); wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID1);
    copy_ubuf_to_gm_align_b16(z + tiles * TILE, rest, 0, 1, 2 * tail, 0, 0, 0, 0);
  }
  pipe_barrier(PIPE_ALL);
}
