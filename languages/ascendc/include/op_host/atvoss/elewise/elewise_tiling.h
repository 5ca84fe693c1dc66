// The vendor's template library for later chips. Headers that A2's tiling shares with theirs name these types.
#pragma once
#include "../../tiling_base_util.h"

namespace Ops::Base {

class ElewiseBaseTiling;
class ReduceOpTiling;
template <class Graph> class BroadcastBaseTiling;
struct ReduceOpInputParam;

constexpr uint64_t CACHE_BUF_SIZE = 16 << 10;

struct ReduceTilingKey {
    uint32_t patternID = 0, loopARCount = 0, loopInnerARCount = 0;
    bool isContiguous = true, batchInvariant = false;
};
struct EleBaseTilingData {
    int64_t dim0;
    int32_t coreNum, ubFormer;
    int64_t blockFormer, blockNum, ubLoopOfFormerBlock, ubLoopOfTailBlock, ubTailOfFormerBlock, ubTailOfTailBlock;
    int64_t elemNum;
    uint64_t scheMode;
};
using EleBaseTilingDataV2 = EleBaseTilingData;
struct EleBaseTilingData16B {
    int64_t dim0;
    int32_t coreNum, ubFormer;
};
struct EleBaseTilingData24B : EleBaseTilingData16B { char scalarData[8]; };
struct EleBaseTilingData32B : EleBaseTilingData16B { char scalarData[16]; };
struct ReduceOpTilingData {
    uint64_t factorACntPerCore, factorATotalCnt, ubFactorA, factorRCntPerCore, factorRTotalCnt, ubFactorR, groupR;
    uint64_t outSize, basicBlock, resultBlock;
    int32_t coreNum, realCoreNum, useNddma;
    float meanVar;
    uint64_t shape[9];
    int64_t stride[9], dstStride[9];
    uint64_t sliceNum[9], sliceShape[9], sliceStride[9];
};
struct ElewiseCompileInfo {
    bool isAscendC;
    uint64_t coreNum, ubSize;
};
struct BroadcastCompileInfo : ElewiseCompileInfo {};
struct ReduceOpCompileInfo {
    uint64_t vectorCoreNum, ubSize, cacheLineSize, ubBlockSize, vRegSize;
};

}  // namespace Ops::Base
