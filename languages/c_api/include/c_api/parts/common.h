// What the other parts share.
#pragma once

#include <cstdint>
#include <type_traits>

namespace davsim::c_api {

#ifdef __DAV_C220_CUBE__
constexpr bool ON_CUBE = true;
#else
constexpr bool ON_CUBE = false;
#endif

template <class T, class... Types> constexpr bool ONE_OF = (__is_same(T, Types) || ...);
// A scalar takes its type from the pointers.
template <class T> using Same = typename std::enable_if<true, T>::type;
template <class T>
using Word = std::conditional_t<sizeof(T) == 1, uint8_t, std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>>;
template <class T> constexpr uint64_t bits_of(T value) { return __builtin_bit_cast(Word<T>, value); }

DAVSIM_INLINE int64_t not_modelled(const char* what) { return davsim_request("not_modelled", (int64_t)what); }
DAVSIM_INLINE void note(const char* line) {
    static const char* latest;
    if (line != latest) davsim_request("note", (int64_t)line);
    latest = line;
}

}  // namespace davsim::c_api

#define ASC_IS_AIC constexpr(::davsim::c_api::ON_CUBE)
#define ASC_IS_AIV constexpr(!::davsim::c_api::ON_CUBE)
#define ASC_IS_NOT_AIC ASC_IS_AIV
#define ASC_IS_NOT_AIV ASC_IS_AIC

// The C++ API has these too. A device's build reads that first, and the host's build needs no more than the name.
namespace AscendC {
struct int4b_t;
#if !defined(ASCEND_IS_AIC) && !defined(DAVSIM_HOST)
#define ASCEND_IS_AIC ASC_IS_AIC
#define ASCEND_IS_AIV ASC_IS_AIV
struct int4b_t {
    uint8_t storage;
};
#endif
}  // namespace AscendC
using AscendC::int4b_t;

namespace davsim::c_api {
template <class T> constexpr int64_t BITS = 8 * sizeof(T);
template <> inline constexpr int64_t BITS<int4b_t> = 4;
}  // namespace davsim::c_api

constexpr uint16_t ASC_C_API_DATABLOCK_NUM = 8, ASC_C_API_ONE_DATABLOCK_SIZE = 32;
constexpr uint8_t ASC_C_API_MRGSORT_ELEMENT_LEN = 4, ASC_VDEQ_SIZE = 16;

#define DAVSIM_ASC_TEXT(...) #__VA_ARGS__
#define DAVSIM_ASC_TYPES(name, T, ...)                     \
    static_assert(::davsim::c_api::ONE_OF<T, __VA_ARGS__>, \
                  #name " does not take this type on A2 and A3, only " DAVSIM_ASC_TEXT(__VA_ARGS__))

// `name_sync` is the form of `name` with so many arguments, and then a barrier of all pipes.
#define DAVSIM_ASC_SYNC(name, arity)                                                                \
    template <class... Arguments, std::enable_if_t<sizeof...(Arguments) == arity, int> = 0> \
    DAVSIM_INLINE void name##_sync(Arguments... arguments) {                                        \
        name(arguments...);                                                                         \
        pipe_barrier(PIPE_ALL);                                                                     \
    }

// A vector instruction over `count` elements. As on the chip, the count then stays in the mask, as bits.
#define DAVSIM_ASC_COUNTED(...)    \
    if ASC_IS_AIV {                \
        set_mask_count();          \
        set_vector_mask(0, count); \
        __VA_ARGS__;               \
        set_mask_norm();           \
    }

// The form of an intrinsic for the width of T.
#define DAVSIM_ASC_BY_WIDTH(T, intrinsic, b32, ...)                  \
    if constexpr (sizeof(T) == 1) intrinsic##_b8(__VA_ARGS__);       \
    else if constexpr (sizeof(T) == 2) intrinsic##_b16(__VA_ARGS__); \
    else intrinsic##_##b32(__VA_ARGS__)
