// Unlisted: type traits
#pragma once

namespace AscendC {

template <bool truth> struct BoolInst { using Type = BoolInst; static constexpr bool value = truth; };
template <typename... Types> struct Tuple {};
template <typename T> struct GetPadValueType { using Type = T; };
template <bool first, bool second, class Both, class First, class Second, class Neither>
struct ConditionalMulti
    : Conditional<first, std::conditional_t<second, Both, First>, std::conditional_t<second, Second, Neither>> {};
template <typename T, int... sizes> constexpr bool SupportBytes() { return ((sizeof(T) == sizes) || ...); }
template <auto value, auto... values> constexpr bool SupportEnum() { return ((value == values) || ...); }

/// NumericLimits: with `Max`, `Min`, `Lowest`, `Infinity`, `NegativeInfinity`, `QuietNaN`, `SignalingNaN`, `DeNormMin`
template <typename T>
struct NumericLimits {
    ASCENDC_TYPES(NumericLimits, T, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, half, float);
#define ASCENDC_LIMIT(Name, halfBits, other)                                             \
    static constexpr T Name() {                                                          \
        if constexpr (__is_same(T, half)) return DavsimLowering::FromBits<T>(halfBits);  \
        else return other;                                                               \
    }
    ASCENDC_LIMIT(Max, 0x7bff, std::numeric_limits<T>::max())
    ASCENDC_LIMIT(Min, 0x0400, std::numeric_limits<T>::min())
    ASCENDC_LIMIT(Lowest, 0xfbff, std::numeric_limits<T>::lowest())
    ASCENDC_LIMIT(Infinity, 0x7c00, std::numeric_limits<T>::infinity())
    ASCENDC_LIMIT(NegativeInfinity, 0xfc00, -std::numeric_limits<T>::infinity())
    ASCENDC_LIMIT(QuietNaN, 0x7e00, std::numeric_limits<T>::quiet_NaN())
    ASCENDC_LIMIT(SignalingNaN, 0x7d00, std::numeric_limits<T>::signaling_NaN())
    ASCENDC_LIMIT(DeNormMin, 0x0001, std::numeric_limits<T>::denorm_min())
#undef ASCENDC_LIMIT
};

namespace Std {

using std::is_class, std::is_class_v, std::is_union, std::is_union_v, std::is_function, std::is_function_v,
    std::is_lvalue_reference, std::is_lvalue_reference_v, std::is_rvalue_reference, std::is_rvalue_reference_v,
    std::remove_extent, std::remove_extent_t;

template <typename T> using remove_cvref_t = remove_cv_t<remove_reference_t<T>>;
template <typename T> struct remove_cvref { using type = remove_cvref_t<T>; };
template <typename T, typename U> using IsSame = bool_constant<is_same_v<T, U>>;
template <typename T, typename U> using IsNotSame = bool_constant<!is_same_v<T, U>>;
template <typename T, typename... Types> struct is_one_of : bool_constant<is_one_of_v<T, Types...>> {};

template <auto value, typename T> struct is_constant : false_type {};
template <auto value, typename T, T own> struct is_constant<value, integral_constant<T, own>> : bool_constant<value == own> {};
template <auto value, typename T> struct is_constant<value, const T> : is_constant<value, T> {};
template <auto value, typename T> struct is_constant<value, T&> : is_constant<value, T> {};

// Whatever has a `tuple_size`.
template <typename T, typename = void> constexpr bool is_tuple_v = false;
template <typename T> constexpr bool is_tuple_v<T, std::void_t<decltype(tuple_size<remove_cvref_t<T>>::value)>> = true;
template <typename T> struct is_tuple : bool_constant<is_tuple_v<T>> {};

template <typename T, T... values> using IntegerSequence = integer_sequence<T, values...>;
template <typename T, T count> using MakeIntegerSequence = make_integer_sequence<T, count>;

template <typename T, typename U> constexpr auto divide(const T& a, const U& b) { return a / b; }
template <typename T, typename U> constexpr auto ceil_division(const T& a, const U& b) { return (a + b - 1) / b; }
template <typename T, typename U> constexpr auto ceil_align(const T& a, const U& b) { return ceil_division(a, b) * b; }

}  // namespace Std

}  // namespace AscendC
