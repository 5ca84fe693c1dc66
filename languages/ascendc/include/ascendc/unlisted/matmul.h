// Unlisted: types beside Matmul
//
// Only lib/matmul_intf.h brings these. Kernels without it define such names for themselves.
#pragma once

#define L0AUF_SIZE DAVSIM_L0A_BYTES
#define L0BUF_SIZE DAVSIM_L0B_BYTES

namespace AscendC {

template <typename T, typename U> constexpr bool IsSameTypeV = __is_same(T, U);
template <typename T, typename... Types> constexpr bool IsTypeOneOfV = SupportType<T, Types...>();

enum class McgShfMode { SINGLE_DST_MODE, DUAL_DST_SPLIT_M, DUAL_DST_SPLIT_N, RESERVED };

}  // namespace AscendC
