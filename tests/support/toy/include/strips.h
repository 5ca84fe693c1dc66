// A strip is 64 floats in UB. Strips go by number.
#pragma once

namespace strips {

__aicore__ inline __ubuf__ float* at(int strip) { return (__ubuf__ float*)0 + 64 * strip; }
__aicore__ inline int count() { return davsim_request("strip_count"); }

__aicore__ inline void load(int strip, __gm__ float* from) { copy_gm_to_ubuf(at(strip), from, 0, 1, 8, 0, 0); }
__aicore__ inline void store(__gm__ float* to, int strip) { copy_ubuf_to_gm(to, at(strip), 0, 1, 8, 0, 0); }

__aicore__ inline void twice(int strip) {
  set_mask_norm();
  set_vector_mask(-1, -1);
  vmuls(at(strip), at(strip), 2.0f, 1, 1, 1, 8, 8);
}

__aicore__ inline void hand_over(pipe_t from, pipe_t to, int event) {
  set_flag(from, to, (event_t)event);
  wait_flag(from, to, (event_t)event);
}

}  // namespace strips
