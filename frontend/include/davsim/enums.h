// The named values that intrinsics take.
#pragma once

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t : int { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

enum pad_t { PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 };
enum bm_t { BM_DISABLE, BM_ENABLE };
enum csize_t { CSIZE0, CSIZE1 };
enum ConvRelu_t { CRMODE_NONE, CRMODE_F32toF16_NONE, CRMODE_F32toF16_RELU };
enum QuantMode_t { NoQuant = 0, F322F16 = 1, F322BF16 = 16 };

enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

// In a namespace, so that a kernel's own `inc` and `dec` do not collide with these.
namespace __cce_scalar {
enum addr_cal_mode_t { inc, dec };
}
using namespace __cce_scalar;
