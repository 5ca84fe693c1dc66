// Standard library
#pragma once

#include <initializer_list>
#include <limits>

#ifdef _LIBCPP_VERSION
// <algorithm>, <cmath>, <tuple> and <utility> would bring in <math.h>, and kernels have names such as `exp`. These parts
// of the bundled library declare nothing outside `std`.
#include <__algorithm/max.h>
#include <__algorithm/min.h>
#include <__math/abs.h>
#include <__math/exponential_functions.h>
#include <__math/logarithms.h>
#include <__math/roots.h>
#include <__math/rounding_functions.h>
#include <__math/traits.h>

/// std::min, std::max, std::abs, std::fabs, std::sqrt, std::exp, std::pow, std::log, std::log2, std::ceil, std::floor,
/// std::round, std::isnan, std::isinf, std::isfinite: need no include of their own
namespace std {
using __math::abs, __math::fabs, __math::sqrt, __math::exp, __math::pow, __math::log, __math::log2, __math::ceil,
    __math::floor, __math::round, __math::isnan, __math::isinf, __math::isfinite;
}
#else  // The host's build against libstdc++, which skips the bodies of device functions.
#include <algorithm>
#endif

namespace AscendC::Std {

/// Std::tuple, Std::make_tuple, Std::get, Std::tuple_size, Std::tuple_element, Std::integer_sequence,
/// Std::index_sequence, Std::make_index_sequence, Std::move, Std::forward: as in C++
using std::declval;
template <typename T>
constexpr std::remove_reference_t<T>&& move(T&& value) {
    return static_cast<std::remove_reference_t<T>&&>(value);
}
template <typename T> constexpr T&& forward(std::remove_reference_t<T>& value) { return static_cast<T&&>(value); }

template <typename T, T... values>
struct integer_sequence {
    using value_type = T;
    static constexpr size_t size() { return sizeof...(values); }
};
template <size_t... values> using index_sequence = integer_sequence<size_t, values...>;
template <typename T, T count> using make_integer_sequence = __make_integer_seq<integer_sequence, T, count>;
template <size_t count> using make_index_sequence = make_integer_sequence<size_t, count>;

template <typename... Types> struct tuple {};
template <typename First, typename... Rest>
struct tuple<First, Rest...> {
    constexpr tuple() : first(), rest() {}
    constexpr tuple(const First& head, const Rest&... tail) : first(head), rest(tail...) {}
    First first;
    tuple<Rest...> rest;
};
template <typename... Types> tuple(Types...) -> tuple<Types...>;
template <typename... Types> constexpr tuple<Types...> make_tuple(Types... values) { return {values...}; }
template <size_t index, typename Tuple>
constexpr auto& get(Tuple&& items) {
    if constexpr (index == 0) return items.first;
    else return Std::get<index - 1>(items.rest);
}
template <typename Tuple> struct tuple_size;
template <typename... Types> struct tuple_size<tuple<Types...>> : std::integral_constant<size_t, sizeof...(Types)> {};
template <typename Tuple> constexpr size_t tuple_size_v = tuple_size<std::remove_cv_t<Tuple>>::value;
template <size_t index, typename Tuple> struct tuple_element;
template <size_t index, typename... Types>
struct tuple_element<index, tuple<Types...>> { using type = __type_pack_element<index, Types...>; };

/// Std::is_same, Std::is_same_v, Std::enable_if, Std::conditional, Std::integral_constant, Std::is_integral,
/// Std::is_floating_point, Std::is_array, Std::is_base_of, Std::is_const, Std::is_convertible, Std::is_pointer,
/// Std::is_reference, Std::is_void, Std::add_const, Std::add_pointer, Std::remove_cv, Std::remove_pointer,
/// Std::remove_reference: type traits, with their `_t` and `_v` forms
using std::is_same, std::is_same_v, std::enable_if, std::enable_if_t, std::conditional, std::conditional_t,
    std::integral_constant, std::bool_constant, std::true_type, std::false_type, std::is_integral, std::is_integral_v,
    std::is_array, std::is_array_v, std::is_base_of, std::is_base_of_v, std::is_const, std::is_const_v,
    std::is_convertible, std::is_convertible_v, std::is_pointer, std::is_pointer_v, std::is_reference,
    std::is_reference_v, std::is_void, std::is_void_v, std::add_const, std::add_const_t, std::add_cv, std::add_cv_t,
    std::add_volatile, std::add_volatile_t, std::add_pointer, std::add_pointer_t, std::add_lvalue_reference,
    std::add_lvalue_reference_t, std::add_rvalue_reference, std::add_rvalue_reference_t, std::remove_const,
    std::remove_const_t, std::remove_cv, std::remove_cv_t, std::remove_volatile, std::remove_volatile_t,
    std::remove_pointer, std::remove_pointer_t, std::remove_reference, std::remove_reference_t, std::decay,
    std::decay_t;

template <size_t value> using Int = integral_constant<size_t, value>;
template <typename T>
constexpr bool is_floating_point_v = std::is_floating_point_v<T> || SupportType<remove_cv_t<T>, half, bfloat16_t>();
template <typename T> struct is_floating_point : bool_constant<is_floating_point_v<T>> {};
template <typename T, typename... Types> constexpr bool is_one_of_v = SupportType<T, Types...>();

/// Std::max, Std::min, Std::abs, Std::sqrt: scalar arithmetic
template <typename T, typename U> constexpr T max(T a, U b) { return a > b ? a : static_cast<T>(b); }
template <typename T, typename U> constexpr T min(T a, U b) { return a < b ? a : static_cast<T>(b); }
template <typename T>
constexpr T abs(T value) {
    static_assert(is_one_of_v<T, int8_t, int16_t, int32_t, int64_t, float>,
                  "Std::abs takes only signed integers and float");
    return value < 0 ? -value : value;
}
template <typename T>
inline T sqrt(T value) {
    static_assert(is_one_of_v<T, float, int64_t>, "Std::sqrt takes only float and int64_t");
    return static_cast<T>(__builtin_elementwise_sqrt(static_cast<double>(value)));
}

}  // namespace AscendC::Std
