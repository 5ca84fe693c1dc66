// High level: options that hosts and kernels share
#pragma once

#include <cstdint>

namespace AscendC {

/// TopKMode: whether `TopK` pads the rows of its results
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };

/// SortConfig, SortType: for `GetSortMaxMinTmpSize` on the host
enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};

enum class DataFormat : uint8_t;
struct TransDataConfig {
    DataFormat srcFormat, dstFormat;
};

enum class ReducePattern : uint32_t {
    AR,
    RA,
    R,
    ARA,
    ARAR,
    ARARA,
    ARARAR,
    ARARARA,
    ARARARAR,
    ARARARARA,
    RAR,
    RARA,
    RARAR,
    RARARA,
    RARARAR,
    RARARARA,
};

}  // namespace AscendC
