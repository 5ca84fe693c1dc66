// Arithmetic helpers of the vendor's operator libraries. A divisor of zero is not an error.
#pragma once
#include <cmath>
#include <limits>

namespace Ops::Base {

template <class T> constexpr T FloorDiv(T value, T divisor) { return divisor == 0 ? value : value / divisor; }
template <class T> constexpr T CeilDiv(T value, T divisor) {
    return divisor == 0 ? value : value / divisor + (value % divisor != 0 && (value < 0) == (divisor < 0));
}
template <class T> constexpr T FloorAlign(T value, T unit) { return unit == 0 ? 0 : value / unit * unit; }
template <class T> constexpr T CeilAlign(T value, T unit) { return CeilDiv(value, unit) * unit; }
template <class T> bool IsFloatEqual(T a, T b) { return std::fabs(a - b) <= std::numeric_limits<T>::epsilon(); }

}  // namespace Ops::Base
