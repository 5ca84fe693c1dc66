// The words in which a host describes a Matmul.
#pragma once
#include <map>

#include "../../../op_host/graph/types.h"
#include "../../../op_host/tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

// With the framework's numbers, since hosts cast one to the other.
#define DAVSIM_ENTRY(name, number, bits) DT_##name = number,
enum class DataType : int32_t { DAVSIM_GE_TYPES(DAVSIM_ENTRY) DT_BFLOAT16 = DT_BF16 };
#undef DAVSIM_ENTRY

// A file that holds a kernel has its own `half`, and often its own constants of these names.
#ifndef __CCE__
using half = double;  // As in the vendor's header, so a host's `sizeof(half)` is 8.
constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4, BITS_PER_BYTE = 8;
constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32;

// Of each type with a fixed size, in units of this many bits.
inline std::map<DataType, uint32_t> DavsimSizes(uint32_t unit) {
#define DAVSIM_ENTRY(name, number, bits) if (bits != 0) sizes[DataType{number}] = (bits + unit - 1) / unit;
    std::map<DataType, uint32_t> sizes;
    DAVSIM_GE_TYPES(DAVSIM_ENTRY)
#undef DAVSIM_ENTRY
    return sizes;
}
inline const std::map<DataType, uint32_t> DTYPE_BYTE_TAB = DavsimSizes(8), DTYPE_BIT_TAB = DavsimSizes(1);
#endif

enum class TPosition : int32_t {
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, MAX,
};
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class TilingPolicy : int32_t { FIXED_A_TSCM, FIXED_B_TSCM, FIXED_A_B_TSCM, NO_POLICY };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
    MatmulConfigParams(int32_t type = 1, bool cacheUb = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool vectorNd2Nz = false)
        : mmConfigType(type), enableL1CacheUB(cacheUb), scheduleType(schedule), traverse(order),
          enVecND2NZ(vectorNd2Nz) {}
    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
};

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

}  // namespace matmul_tiling
