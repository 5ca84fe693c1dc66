// davsim's tuning bank is empty, so a look-up always misses, and the tiling function works out its own tiling.
#pragma once
#include "tuning_tiling_registry.h"

namespace RuntimeKb {
enum : uint32_t { SUCCESS, FAILED };
inline uint32_t QueryBank(const void*, size_t, const std::string&, const std::string&, uint32_t,
                          tuningtiling::TuningTilingDefPtr&) {
    return FAILED;
}
}  // namespace RuntimeKb
