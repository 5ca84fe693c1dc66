// The vendor's template library for later chips. Headers that A2's tiling shares with theirs point at these types.
#pragma once
#include "../../tiling_base_util.h"

namespace Ops::Base {
struct EleBaseTilingData;
struct EleBaseTilingDataV2;
struct ElewiseCompileInfo {
    bool isAscendC;
    uint64_t coreNum, ubSize;
};
}  // namespace Ops::Base
