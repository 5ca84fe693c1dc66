// Intrinsics that are plain scalar arithmetic, and other spellings of those in the instruction table.
#pragma once

#define DAVSIM_SCALAR __attribute__((always_inline)) inline

DAVSIM_SCALAR constexpr uint64_t sbitset0(uint64_t word, int64_t bit) { return word & ~(1ULL << (bit & 63)); }
DAVSIM_SCALAR constexpr uint64_t sbitset1(uint64_t word, int64_t bit) { return word | 1ULL << (bit & 63); }
DAVSIM_SCALAR constexpr int64_t bcnt0(uint64_t word) { return __builtin_popcountll(~word); }
DAVSIM_SCALAR constexpr int64_t bcnt1(uint64_t word) { return __builtin_popcountll(word); }
DAVSIM_SCALAR constexpr int64_t sff1(uint64_t word) { return word ? __builtin_ctzll(word) : -1; }
DAVSIM_SCALAR constexpr int64_t sff0(uint64_t word) { return sff1(~word); }
DAVSIM_SCALAR constexpr int64_t clz(uint64_t word) { return word ? __builtin_clzll(word) : 64; }
DAVSIM_SCALAR constexpr int64_t sflbits(int64_t word) { return word == word >> 63 ? -1 : clz(word ^ word >> 63) - 1; }

// Saturates. `away` says, from the dropped fraction and the parity, whether to step away from zero.
template <class Away>
DAVSIM_SCALAR int64_t __davsim_to_s32(float value, Away away) {
  if (!(__builtin_fabsf(value) < 0x1p31f)) return value > 0 ? INT32_MAX : value < 0 ? INT32_MIN : 0;
  const int64_t whole = value;
  return whole + (value < 0 ? -1 : 1) * away(__builtin_fabsf(value - whole), whole & 1);
}
#define DAVSIM_TO_S32(suffix, away) \
  DAVSIM_SCALAR int64_t conv_f322s32##suffix(float value) { \
    return __davsim_to_s32(value, [=](float rest, bool odd) { return away; }); \
  }
DAVSIM_TO_S32(r, rest > 0.5f || (rest == 0.5f && odd))
DAVSIM_TO_S32(a, rest >= 0.5f)
DAVSIM_TO_S32(f, rest > 0 && value < 0)
DAVSIM_TO_S32(c, rest > 0 && value > 0)
#undef DAVSIM_TO_S32

DAVSIM_SCALAR half conv_f322f16o(float value) {
  const half nearest = value;
  if (nearest == value || value != value) return nearest;
  const uint16_t towards_zero = __builtin_bit_cast(uint16_t, nearest) - (__builtin_fabsf(nearest) > __builtin_fabsf(value));
  return __builtin_bit_cast(half, (uint16_t)(towards_zero | 1));
}

// There is no instruction cache here, so a prefetch is over at once.
DAVSIM_SCALAR void preload(const void*, int64_t = 0) {}
DAVSIM_SCALAR void dc_preload(const __gm__ void*, int64_t) {}
DAVSIM_SCALAR void icache_preload(int64_t) {}
DAVSIM_SCALAR int64_t get_icache_prl_st() { return 0; }

// These take a half as well as a word. As plain overloads, the two would be ambiguous for an `int`.
template <class T> struct __davsim_if_half;
template <> struct __davsim_if_half<half> { using type = void; };
template <class T> DAVSIM_SCALAR typename __davsim_if_half<T>::type set_deqscale(T scale) {
  set_deqscale(__builtin_bit_cast(uint16_t, scale));
}
#define DAVSIM_FILL_WITH_HALF(name) \
  template <class Pointer, class T> \
  DAVSIM_SCALAR typename __davsim_if_half<T>::type name(Pointer dst, int64_t config, T value) { \
    name(dst, config, __builtin_bit_cast(uint16_t, value) * 0x10001LL); \
  }
DAVSIM_FILL_WITH_HALF(create_cbuf_matrix)
DAVSIM_FILL_WITH_HALF(create_ca_matrix)
DAVSIM_FILL_WITH_HALF(create_cb_matrix)
#undef DAVSIM_FILL_WITH_HALF

// Kernels name the element type.
template <class T> struct __davsim_named { using type = T; };
template <class T> DAVSIM_SCALAR void st_atomic(typename __davsim_named<T>::type value, __gm__ typename __davsim_named<T>::type* dst) {
  st_atomic(value, dst);
}

// The hardware raises such a flag part-way through a later instruction, which a record cannot say. So it is raised when
// it is awaited, after all the source pipe's work so far: never too early, but perhaps later than on the hardware.
// The race check goes by the hardware's moment (isa/davinci/rules/hardware_flags.py).
#define hset_flag(...) ({ using namespace __cce_memories; hset_flag(__VA_ARGS__); })
#define hwait_flag(source, target, ...) ({ \
    using namespace __cce_memories; \
    hwait_flag(source, target, __VA_ARGS__); \
    set_flag(source, target, EVENT_ID7); \
    wait_flag(source, target, EVENT_ID7); \
  })

#ifdef DAVSIM_ADDRESS_SPACES
DAVSIM_SCALAR void dcci(const volatile __ubuf__ void* line, int64_t entire, int64_t type = CACHELINE_UB) {
  dcci((__gm__ void*)(uint64_t)line, entire, type);
}
#endif

// Libraries name these intrinsics of a later chip in templates that they instantiate only there. A call is an error,
// unless the chip has the intrinsic, whose own declaration then fits better.
void set_intra_block(...);
void wait_intra_block(...);

#undef DAVSIM_SCALAR
