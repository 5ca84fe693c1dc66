// The CCE language on a stock clang. Every unit starts with this.
#pragma once
#include <stddef.h>
#include <stdint.h>

#ifdef DAVSIM_HOST
#define DAVSIM_RUNS_ON(where) __davsim_##where##__  // For frontend/source/syntax.py.
#define __host_aicore__
#else
#define DAVSIM_RUNS_ON(where)
#define __host_aicore__ __attribute__((annotate("davsim.device")))  // For frontend/dialect.
#endif
#define __global__ DAVSIM_RUNS_ON(kernel) __attribute__((annotate("davsim.kernel")))
#define __aicore__ DAVSIM_RUNS_ON(device) __host_aicore__
#define __host__ DAVSIM_RUNS_ON(host)

// How many cube cores and vector cores run one block.
#define DAVSIM_CORES(cube, vector) __attribute__((annotate("davsim.cores=" #cube ":" #vector)))
#define __mix__(cube, vector) DAVSIM_CORES(cube, vector) __aicore__
// These start no scheduler of cross-core flags, and `__mix__(0, 1)` and `__mix__(1, 0)` do.
#define __vector__ __mix__(0, 1) __attribute__((annotate("davsim.alone=__vector__")))
#define __cube__ __mix__(1, 0) __attribute__((annotate("davsim.alone=__cube__")))

#define __forceinline__ inline __attribute__((always_inline))
#define __tf__
#define __in__
#define __out__
#define __inout__
#define __BLOCK_LOCAL__
#define __cce_get_tile_ptr(tile) (tile)

// Real address spaces tell a null GM pointer from UB address 0, and libraries specialise templates on them. But stock clang
// cannot call a member of a `__gm__` struct or copy one, so other code is built with none.
#ifdef DAVSIM_ADDRESS_SPACES
#define DAVSIM_SPACE(number) __attribute__((address_space(number)))
#define __gm__ DAVSIM_SPACE(1)
#else
#define DAVSIM_SPACE(number)
#define __gm__ __davsim_gm__  // syntax.py removes it, once it has marked the variables that are defined in GM.
#endif
#define __ubuf__ DAVSIM_SPACE(2)
#define __cbuf__ DAVSIM_SPACE(3)
#define __ca__ DAVSIM_SPACE(4)
#define __cb__ DAVSIM_SPACE(5)
#define __cc__ DAVSIM_SPACE(6)
#define __fbuf__ DAVSIM_SPACE(7)
#define __biasbuf__ DAVSIM_SPACE(8)

#define __fp16 _Float16
typedef _Float16 half, float16_t;
typedef float float32_t;
#ifdef DAVSIM_ADDRESS_SPACES
typedef __bf16 bfloat16_t;
#else
// clang refuses a cast between half and __bf16 even in a branch that is never taken, and templates are full of them.
struct bfloat16_t {
  __bf16 value;
  bfloat16_t() = default;
  template <class T, class = decltype(static_cast<float>(*static_cast<T*>(nullptr)))>
  constexpr bfloat16_t(T from) : value(static_cast<__bf16>(static_cast<float>(from))) {}
  constexpr operator float() const { return value; }
};
#define __bf16 bfloat16_t  // They are one type on the device.
#endif

#include "davsim/enums.h"

// The runtime sets these for each core.
extern "C" const int64_t block_idx __asm__("__davsim_block");
extern "C" const int64_t block_num __asm__("__davsim_blocks");
extern "C" const int64_t __davsim_subblock, __davsim_subblocks;

#define DAVSIM_INLINE __attribute__((always_inline)) inline
DAVSIM_INLINE int64_t get_block_idx() { return block_idx; }
DAVSIM_INLINE int64_t get_block_num() { return block_num; }
DAVSIM_INLINE int64_t get_subblockid() { return __davsim_subblock; }
DAVSIM_INLINE int64_t get_subblockdim() { return __davsim_subblocks; }
DAVSIM_INLINE uint64_t get_imm(uint64_t address) { return address; }

// Hands a request to the service of that name (a common one, or the language's), which also learns the caller's line.
extern "C" int64_t davsim_request(const char* service, int64_t a = 0, int64_t b = 0, int64_t c = 0, int64_t d = 0);

DAVSIM_INLINE int64_t get_coreid() { return davsim_request("core_number"); }

namespace davsim {
template <class T> DAVSIM_INLINE constexpr T* deferred(T* self) { return self; }  // For frontend/codegen.py.
}

// A trailing pack makes a template the least specialised, so any other function of these names that fits as well wins.
#define DAVSIM_CHOICE(name, comparison)                                 \
  template <class T, class U, class... None>                            \
  constexpr auto name(T a, U b, None...) -> decltype(a + b) {           \
    static_assert(sizeof...(None) == 0, #name " takes two arguments");  \
    return a comparison b ? a : b;                                      \
  }
DAVSIM_CHOICE(max, >)
DAVSIM_CHOICE(min, <)
#undef DAVSIM_CHOICE

#include "davsim/intrinsics.h"
#include "davsim/launch.h"
#include "davsim/printing.h"
