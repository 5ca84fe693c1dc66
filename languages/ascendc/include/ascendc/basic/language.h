// Language
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

/// GM_ADDR: a pointer to bytes of global memory
#ifndef GM_ADDR
#define GM_ADDR __gm__ uint8_t*
#endif

/// __inout_pipe__, __in_pipe__, __out_pipe__, __sync_alias__, __check_sync_alias__, __sync_noalias__:
/// accepted, with no effect
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define __check_sync_alias__
#define __sync_noalias__

/// __schedmode__: ignored with a note, since no two launches share the cores here
#define __schedmode__(...) __attribute__((annotate("davsim.schedmode")))

/// __kfc_workspace__: marks the parameter that brings the system workspace, and moves it on to the user's part. Without
/// the mark, one named like `workspace` brings it and stays as it is
#define __kfc_workspace__ __attribute__((annotate("davsim.workspace")))

/// PRELOAD, ENABLE_DETERMINISTIC, ENABLE_PRINTF: requests to the instruction cache and the build, with no effect
#define PRELOAD(length)
#define ENABLE_DETERMINISTIC()
#define ENABLE_PRINTF()

/// float16_t, float32_t: other names for half and float
using float16_t = half;
using float32_t = float;

/// likely, unlikely: branch hints
#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

/// KERNEL_TASK_TYPE_DEFAULT, KERNEL_TASK_TYPE, KernelMetaType: choose the cores that a kernel runs on
enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
    KERNEL_TYPE_AICORE,
    KERNEL_TYPE_VECTORCORE,
    KERNEL_TYPE_MIX_AICORE,
    KERNEL_TYPE_MIX_VECTOR_CORE,
    KERNEL_TYPE_MAX,
};
// The front end looks for a call of this in what a kernel can reach. The key is -1 for the default.
template <int type, int64_t key> __attribute__((noinline, optnone)) void davsim_kernel_type() {}
#define KERNEL_TASK_TYPE(key, type) davsim_kernel_type<type, static_cast<int64_t>(key)>()
// The default may also stand outside any function, for all the kernels of a file. Its key is then -3.
namespace {
enum davsim_private {};  // Keeps each file's variables to itself.
}
template <int type> __attribute__((used)) void davsim_file_type() { davsim_kernel_type<type, -3>(); }
template <int type, bool inFunction>
constexpr davsim_private davsim_default_type() {
    if constexpr (inFunction) davsim_kernel_type<type, -1>();
    else (void)&davsim_file_type<type>;
    return {};
}
#define KERNEL_TASK_TYPE_DEFAULT(type) ASCENDC_NUMBERED_TYPE(__COUNTER__, type)
#define ASCENDC_NUMBERED_TYPE(number, type) ASCENDC_DEFAULT_TYPE(number, type)
#define ASCENDC_DEFAULT_TYPE(number, type) \
    davsim_private davsim_type##number = davsim_default_type<type, __builtin_FUNCTION()[0] != 0>()

namespace AscendC {

/// AIC, AIV, MIX, g_coreType, ASCEND_IS_AIC, ASCEND_IS_AIV, ASCEND_IS_NOT_AIC, ASCEND_IS_NOT_AIV, Async, EngineType:
/// tell cube code from vector code
constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

}  // namespace AscendC

#ifdef __DAV_C220_CUBE__
constexpr int32_t g_coreType = AscendC::AIC;
#else
constexpr int32_t g_coreType = AscendC::AIV;
#endif
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)

namespace AscendC {

using ::g_coreType;

enum class EngineType : int32_t { AIC = 1, AIV = 2 };

template <EngineType engine, auto function, class... Args>
inline void Async(Args... args) {
    if constexpr (static_cast<int32_t>(engine) == g_coreType) function(args...);
}

/// int4b_t: two to a byte, the first in the low half
struct int4b_t {
    uint8_t storage;
    int4b_t() = default;
    constexpr int4b_t(int value) : storage(value & 15) {}
    constexpr operator int() const { return (storage & 7) - (storage & 8); }
};

/// TPosition, QuePosition, Hardware, GetPhyType: where a tensor lives
enum class TPosition : uint8_t {
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC,
    LCM = VECCALC, SPM, SHM = SPM, TSCM, C2PIPE2GM, C2PIPE2LOCAL, MAX,
};
using QuePosition = TPosition;

// In the order of davsim's own numbers for memories.
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };

// A hexadecimal digit for each position, the first lowest. Every copy asks, so this has no branches.
constexpr Hardware GetPhyType(TPosition position) {
    return static_cast<Hardware>(0x1722'1110'5624'2320ULL >> 4 * (static_cast<int>(position) & 15) & 15);
}

/// RoundMode, CMPMODE, SELMODE, MaskMode, DataFormat: modes
enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD, UNKNOWN = 255 };
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class MaskMode : uint8_t { NORMAL, COUNTER };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };

/// PrimT, SizeOfBits, IsSameType, TrueType, FalseType, Conditional, SupportType: type traits
template <typename T, typename = void> struct DavsimElementOf { using type = T; };
template <typename T> struct DavsimElementOf<T, std::void_t<typename T::LiteType>> { using type = typename T::LiteType; };
template <typename T> using PrimT = typename DavsimElementOf<T>::type;
template <typename T> struct SizeOfBits { static constexpr uint32_t value = __is_same(T, int4b_t) ? 4 : 8 * sizeof(T); };
struct TrueType { static constexpr bool value = true; };
struct FalseType { static constexpr bool value = false; };
template <typename T, typename U> struct IsSameType : FalseType {};
template <typename T> struct IsSameType<T, T> : TrueType {};
template <bool condition, typename T, typename U> struct Conditional { using type = T; };
template <typename T, typename U> struct Conditional<false, T, U> { using type = U; };
template <typename T, typename... Types>
constexpr bool SupportType() { return (__is_same(T, Types) || ...); }

}  // namespace AscendC

using AscendC::int4b_t;

/// DT_FLOAT, DT_FLOAT16, DT_BF16, FORMAT_ND, FORMAT_FRACTAL_NZ: the framework's numbers for types and formats
// Macros, because kernels compare them with ORIG_DTYPE_* and FORMAT_* in `#if`.
#ifndef DT_FLOAT
#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT16 6
#define DT_UINT16 7
#define DT_UINT32 8
#define DT_INT64 9
#define DT_UINT64 10
#define DT_DOUBLE 11
#define DT_BOOL 12
#define DT_STRING 13
#define DT_COMPLEX64 16
#define DT_COMPLEX128 17
#define DT_BF16 27
#define DT_INT4 29
#define DT_UINT1 30
#define DT_COMPLEX32 33
#define DT_HIFLOAT8 34
#define DT_FLOAT8_E5M2 35
#define DT_FLOAT8_E4M3FN 36
#define DT_FLOAT8_E8M0 37
#define DT_FLOAT4_E2M1 40
#define DT_FLOAT4_E1M2 41
#endif
#ifndef FORMAT_ND
#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_NC1HWC0 3
#define FORMAT_FRACTAL_Z 4
#define FORMAT_FRACTAL_Z_C04 13
#define FORMAT_HWCN 16
#define FORMAT_NDHWC 27
#define FORMAT_FRACTAL_NZ 29
#define FORMAT_NCDHW 30
#define FORMAT_DHWCN 31
#define FORMAT_NDC1HWC0 32
#define FORMAT_FRACTAL_Z_3D 33
#endif
