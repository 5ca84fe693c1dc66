// The high-level API's tiling structures as plain structs, in `AscendC::tiling`. Hosts and kernels share them.
//
// ASCENDC_FIELDS_<Name>(F, T) lists a structure's fields in their order in memory, as F(type, name).
#pragma once

#include <stdint.h>

#if __has_include("../high_level/tiling_data.h")
#include "../high_level/tiling_data.h"
#endif
#ifndef ASCENDC_VECTOR_TILINGS
#define ASCENDC_VECTOR_TILINGS(S)
#endif

#define ASCENDC_FIELDS_TCubeTiling(F, T)                                                                              \
    F(T, usedCoreNum) F(T, M) F(T, N) F(T, Ka) F(T, Kb) F(T, singleCoreM) F(T, singleCoreN) F(T, singleCoreK)         \
    F(T, baseM) F(T, baseN) F(T, baseK) F(T, depthA1) F(T, depthB1) F(T, stepM) F(T, stepN) F(T, isBias)              \
    F(T, transLength) F(T, iterateOrder) F(T, shareMode) F(T, shareL1Size) F(T, shareL0CSize) F(T, shareUbSize)       \
    F(T, batchM) F(T, batchN) F(T, singleBatchM) F(T, singleBatchN) F(T, stepKa) F(T, stepKb) F(T, depthAL1CacheUB)   \
    F(T, depthBL1CacheUB) F(T, dbL0A) F(T, dbL0B) F(T, dbL0C) F(T, ALayoutInfoB) F(T, ALayoutInfoS)                   \
    F(T, ALayoutInfoN) F(T, ALayoutInfoG) F(T, ALayoutInfoD) F(T, BLayoutInfoB) F(T, BLayoutInfoS) F(T, BLayoutInfoN) \
    F(T, BLayoutInfoG) F(T, BLayoutInfoD) F(T, CLayoutInfoB) F(T, CLayoutInfoS1) F(T, CLayoutInfoN)                   \
    F(T, CLayoutInfoG) F(T, CLayoutInfoS2) F(T, BatchNum) F(T, mxTypePara)

// `S` takes a structure's name and the type of most of its fields.
#define ASCENDC_TILINGS(S) S(TCubeTiling, int32_t) ASCENDC_VECTOR_TILINGS(S)

namespace AscendC::tiling {
#define ASCENDC_PLAIN_FIELD(Type, name) Type name = 0;
#define ASCENDC_PLAIN_TILING(Name, Type) struct Name { ASCENDC_FIELDS_##Name(ASCENDC_PLAIN_FIELD, Type) };
ASCENDC_TILINGS(ASCENDC_PLAIN_TILING)
#undef ASCENDC_PLAIN_TILING
#undef ASCENDC_PLAIN_FIELD
}  // namespace AscendC::tiling
