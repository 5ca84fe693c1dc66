// Scalar arithmetic
#pragma once

/// sqrt, abs, max, min: on the scalar unit. Any other function of these names takes precedence where it fits
template <typename T, std::enable_if_t<std::is_arithmetic_v<T> || __is_same(T, half), bool> = true, typename... None>
inline T sqrt(T value, None...) { return static_cast<T>(__builtin_elementwise_sqrt(static_cast<double>(value))); }
template <typename T, std::enable_if_t<std::is_arithmetic_v<T> || __is_same(T, half), bool> = true, typename... None>
constexpr T abs(T value, None...) { return value < 0 ? -value : value; }

namespace AscendC {

/// DivCeil, Ceil, CeilDivision, AlignUp, ConstCeil: integer rounding
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }

/// GetBitCount, ScalarGetCountOfValue, CountLeadingZero, ScalarCountLeadingZero, GetSFFValue, ScalarGetSFFValue,
/// CountBitsCntSameAsSignBit, GetScalarBitcodeValue: bits
template <int bit> inline int64_t GetBitCount(uint64_t value) { return __builtin_popcountll(bit ? value : ~value); }
template <int bit> inline int64_t GetSFFValue(uint64_t value) { return __builtin_ctzg(bit ? value : ~value, -1); }
inline int64_t CountLeadingZero(uint64_t value) { return __builtin_clzg(value, 64); }
inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
    return value == 0 || value == -1 ? -1 : CountLeadingZero(value < 0 ? ~value : value) - 1;
}
template <int bit> inline int64_t ScalarGetCountOfValue(uint64_t value) { return GetBitCount<bit>(value); }
template <int bit> inline int64_t ScalarGetSFFValue(uint64_t value) { return GetSFFValue<bit>(value); }
inline int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

template <typename T> constexpr uint64_t GetScalarBitcodeValue(T value) { return DavsimLowering::BitsOf(value); }
template <typename T, typename U>
constexpr U GetScalarBitcodeValue(T value) {
    return DavsimLowering::FromBits<U>(DavsimLowering::BitsOf(value));
}

/// ToFloat, ToBfloat16, ScalarCast: conversions, also spelt `Cast`
template <typename T> inline float ToFloat(const T& value) { return static_cast<float>(value); }
inline bfloat16_t ToBfloat16(const float& value) { return static_cast<bfloat16_t>(value); }
inline bfloat16_t Cast(const float& value) { return ToBfloat16(value); }
inline float Cast(const bfloat16_t& value) { return ToFloat(value); }
template <typename T, typename U = float, std::enable_if_t<__is_same(T, bfloat16_t) && __is_same(U, float), int> = 0>
inline U Cast(T value) { return ToFloat(value); }

namespace DavsimLowering {

template <RoundMode mode>
inline int32_t RoundToInteger(float value) {
    if (value != value) return 0;
    if (value >= 0x1p31f || value <= -0x1p31f) return value > 0 ? INT32_MAX : INT32_MIN;
    const int32_t whole = value, away = value < 0 ? -1 : 1;
    const float rest = (value - whole) * away;
    if constexpr (mode == RoundMode::CAST_FLOOR) return whole - (value < whole);
    else if constexpr (mode == RoundMode::CAST_CEIL) return whole + (value > whole);
    else return whole + away * (rest > 0.5f || (rest == 0.5f && (mode == RoundMode::CAST_ROUND || whole & 1)));
}

inline half RoundToOdd(float value) {
    const half nearest = static_cast<half>(value);
    if (nearest == value || value != value) return nearest;
    return FromBits<half>((BitsOf(nearest) - (__builtin_fabsf(nearest) > __builtin_fabsf(value))) | 1);
}

}  // namespace DavsimLowering

template <typename T, typename U, RoundMode mode>
inline U ScalarCast(T value) {
    ASCENDC_TYPES(ScalarCast, U, half, int32_t);
    constexpr bool toInteger = mode == RoundMode::CAST_RINT || mode == RoundMode::CAST_ROUND ||
                               mode == RoundMode::CAST_FLOOR || mode == RoundMode::CAST_CEIL;
    if (__is_same(U, int32_t) ? !toInteger : mode != RoundMode::CAST_ODD)
        DavsimLowering::Refuse("of a scalar takes only CAST_ODD for half, and RINT, ROUND, FLOOR or CEIL for int32_t");
    if constexpr (__is_same(U, int32_t)) return DavsimLowering::RoundToInteger<mode>(value);
    else return DavsimLowering::RoundToOdd(value);
}
template <typename T, typename U, RoundMode mode> inline U Cast(T value) { return ScalarCast<T, U, mode>(value); }

}  // namespace AscendC
