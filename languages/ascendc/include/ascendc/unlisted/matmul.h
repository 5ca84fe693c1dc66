// Unlisted: beside Matmul
//
// Only lib/matmul_intf.h brings these. Kernels without it define such names for themselves.
#pragma once

#define L0AUF_SIZE DAVSIM_L0A_BYTES
#define L0BUF_SIZE DAVSIM_L0B_BYTES

namespace AscendC {

/// Align, AlignDown: to a multiple, or 0 for multiples of 0
template <typename T> constexpr T Align(T value, T unit) { return unit == 0 ? 0 : (value + unit - 1) / unit * unit; }
template <typename T> constexpr T AlignDown(T value, T unit) { return unit == 0 ? 0 : value / unit * unit; }

template <typename T, typename U> constexpr bool IsSameTypeV = __is_same(T, U);
template <typename T, typename... Types> constexpr bool IsTypeOneOfV = SupportType<T, Types...>();

enum class McgShfMode { SINGLE_DST_MODE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N, RESERVED };

}  // namespace AscendC
