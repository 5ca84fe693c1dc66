// The 16-bit floats of host code. Each converts to float, and rounds to the nearest even on the way back.
#pragma once
#include <algorithm>  // Programs count on the vendor's header to bring these in.
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace op {

struct fp16_t {
    uint16_t val = 0;
    fp16_t() = default;
    // A uint16_t is the bits here, and a number in an assignment.
    constexpr fp16_t(uint16_t bits) : val(bits) {}
    template <class T, class = decltype(static_cast<float>(std::declval<T>()))> fp16_t(const T& number) { *this = number; }
    template <class T> fp16_t& operator=(const T& number) {
        using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
        val = __builtin_bit_cast(uint16_t, static_cast<_Float16>(static_cast<Wide>(number)));
        return *this;
    }
    float toFloat() const { return __builtin_bit_cast(_Float16, val); }
    double toDouble() const { return toFloat(); }
    operator float() const { return toFloat(); }
    int IsInf() const { return (val & 0x7FFF) != 0x7C00 ? 0 : val >> 15 ? -1 : 1; }
};

struct bfloat16 {
    struct from_bits_t {};
    static constexpr from_bits_t from_bits() { return {}; }
    static constexpr uint16_t NAN_VALUE = 0x7FC0;

    uint16_t value = 0;
    bfloat16() = default;
    constexpr bfloat16(uint16_t bits, from_bits_t) : value(bits) {}
    template <class T, class = decltype(static_cast<float>(std::declval<T>()))>
    bfloat16(const T& number) : value(__builtin_bit_cast(uint16_t, static_cast<__bf16>(static_cast<float>(number)))) {}
    operator float() const { return __builtin_bit_cast(float, static_cast<uint32_t>(value) << 16); }
    bool IsZero() const { return (value & 0x7FFF) == 0; }
    static bfloat16 round_to_bfloat16(float number) { return number; }
    static constexpr bfloat16 epsilon() { return {0x3C00, from_bits()}; }
    static constexpr bfloat16 highest() { return {0x7F7F, from_bits()}; }
    static constexpr bfloat16 lowest() { return {0xFF7F, from_bits()}; }
    static constexpr bfloat16 min_positive_normal() { return {0x0080, from_bits()}; }
};

template <class T> using DavsimIfHalf = std::enable_if_t<std::is_same_v<T, fp16_t> || std::is_same_v<T, bfloat16>, T>;

// Two of a kind give a third, rounded. Beside any other number, each counts as a float.
#define DAVSIM_ARITHMETIC(sign)                                                                                      \
    template <class T> DavsimIfHalf<T> operator sign(T a, T b) { return static_cast<float>(a) sign static_cast<float>(b); } \
    template <class T, class U> DavsimIfHalf<T>& operator sign##=(T& a, const U& b) { return a = a sign T(b); }
DAVSIM_ARITHMETIC(+)
DAVSIM_ARITHMETIC(-)
DAVSIM_ARITHMETIC(*)
DAVSIM_ARITHMETIC(/)
#undef DAVSIM_ARITHMETIC

}  // namespace op
