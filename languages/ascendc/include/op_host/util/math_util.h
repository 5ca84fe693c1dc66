// Arithmetic helpers of the vendor's operator libraries. A divisor of zero is not an error.
#pragma once
#include <cmath>
#include <cstdint>
#include <limits>

namespace Ops::Base {

template <class T> constexpr T FloorDiv(T value, T divisor) { return divisor == 0 ? value : value / divisor; }
template <class T> constexpr T CeilDiv(T value, T divisor) {
    return divisor == 0 ? value : value / divisor + (value % divisor != 0 && (value < 0) == (divisor < 0));
}
template <class T> constexpr T FloorAlign(T value, T unit) { return unit == 0 ? 0 : value / unit * unit; }
template <class T> constexpr T CeilAlign(T value, T unit) { return CeilDiv(value, unit) * unit; }
template <class T> bool IsFloatEqual(T a, T b) { return std::fabs(a - b) <= std::numeric_limits<T>::epsilon(); }

// The rest is for hosts. Kernels include this header for the above, and may define these names themselves.
#ifndef __CCE__
inline uint64_t LastPow2(uint64_t value) { return value == 0 ? 1 : uint64_t{1} << (63 - __builtin_clzll(value)); }
uint32_t MurmurHash(const void* data, uint32_t bytes, uint32_t seed = 271828);

struct SplitResult {
    int32_t splitCount = 0;
    int64_t splitFactor = 0, splitTailFactor = 0;
};
inline SplitResult DavsimPieces(int64_t length, int64_t piece) {
    const int64_t count = CeilDiv(length, piece);
    return {static_cast<int32_t>(count), piece, length - (count - 1) * piece};
}
inline bool SplitIntoEqualByParts(int64_t length, int32_t parts, SplitResult& result) {
    if (length <= 0 || parts <= 0) return false;
    result = DavsimPieces(length, CeilDiv<int64_t>(length, parts));
    return true;
}
// A single piece is all tail.
inline bool SplitIntoEqualByFactor(int64_t length, int32_t piece, SplitResult& result) {
    if (length <= 0 || piece <= 0) return false;
    result = length <= piece ? SplitResult{1, 0, length} : DavsimPieces(length, piece);
    return true;
}
#endif

}  // namespace Ops::Base
