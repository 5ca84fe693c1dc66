// Unlisted: beside Matmul
//
// Only lib/matmul_intf.h brings these. Kernels without it define such names for themselves.
#pragma once

namespace AscendC {

/// Align, AlignDown: to a multiple, or 0 for multiples of 0
template <typename T> constexpr T Align(T value, T unit) { return unit == 0 ? 0 : (value + unit - 1) / unit * unit; }
template <typename T> constexpr T AlignDown(T value, T unit) { return unit == 0 ? 0 : value / unit * unit; }

}  // namespace AscendC
