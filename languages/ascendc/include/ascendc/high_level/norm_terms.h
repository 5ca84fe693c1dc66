// The shape and the scratch that each normalisation's tiling stands for. None of it is public.
#pragma once

#include "tiling_checks.h"

namespace AscendC::DavsimLowering::DavsimHighLevel {

struct NormShape {
    int64_t rows, length, width;
    int64_t summed;  // The columns that enter the sums. Some of the vendor's take in the padding too.
    Use use;
    bool inRounds = false;
};

// The calls take no notice of bLength and sLength, so a tiling may leave them out.
template <typename Tiling>
inline int64_t RowsOf(const Work& work, const Tiling& tiling, int64_t covered) {
    ASCENDC_FILLED(work, tiling, hLength);
    ASCENDC_FILLED(work, tiling, originalHLength);
    const int64_t declared = int64_t{tiling.bLength} * tiling.sLength;
    return declared > 0 ? declared : Filled(work, "bLength * sLength", covered);
}

inline void RequireBasicBlock(const Work& work, bool basic, int64_t width) {
    if (basic && width % LANES != 0)
        work.Reject("needs rows that are a multiple of 64 with isBasicBlock, and they have {a} elements", width);
}

template <typename T>
inline NormShape RmsNormShape(const Work& work, const RmsNormTiling& tiling, bool basic) {
    const int64_t together = ASCENDC_FILLED(work, tiling, mainBsLength), width = tiling.hLength;
    const int64_t rows = RowsOf(work, tiling, tiling.loopRound * together + tiling.tailBsLength);
    RequireBasicBlock(work, basic, width);
    RmsNormTiling wanted = tiling;
    PlanRmsNorm(wanted, {rows, together});
    Matches(work, tiling, wanted);
    const int64_t floats =
        wanted.mainBsLengthAlign + (__is_same(T, half) ? together : 0) * width + Smaller(together, rows) * width;
    return {rows, tiling.originalHLength, width, basic ? width : tiling.originalHLength,
            Reaching(floats * FLOAT_BYTES)};
}

// Three copies of a round, of which the source may serve as one. For half, the statistics wait there as floats.
template <typename T, typename Tiling>
inline Use CopiesOfRound(const Work& work, const Tiling& tiling, int64_t floats, int64_t statistics, bool reuse) {
    constexpr bool wide = __is_same(T, float);
    return Reaching(Spanned(work, {ASCENDC_AREA(tiling, meanTmpTensorPos, wide ? 0 : statistics),
                                   ASCENDC_AREA(tiling, varianceTmpTensorPos, wide ? 0 : statistics),
                                   ASCENDC_AREA(tiling, firstTmpStartPos, floats),
                                   ASCENDC_AREA(tiling, secondTmpStartPos, floats),
                                   ASCENDC_AREA(tiling, thirdTmpStartPos, wide && reuse ? 0 : floats)}));
}

// The vendor's calls leave the lengths of a tail in the tiling, which then no longer serves for a second call.
template <typename Tiling>
inline Tiling& Overwritten(const Tiling& tiling) {
    return const_cast<Tiling&>(tiling);
}

template <typename T, typename Tiling>
inline NormShape LayerNormShape(const Work& work, const Tiling& tiling, bool reuse, bool sumsPadding) {
    const int64_t together = ASCENDC_FILLED(work, tiling, meanVarRoundSize), width = tiling.hLength;
    const Rounds rounds(RowsOf(work, tiling, tiling.loopRound * together + tiling.meanVarTailSize), together);
    const int64_t rows = rounds.beforeTail + rounds.tail;
    Tiling wanted = tiling;
    PlanLayerNorm(wanted, rounds);
    if (__is_same(T, half)) wanted.meanVarSize = rows;
    if (rounds.count == 0) wanted.bsCurLength = tiling.bsCurLength, wanted.bshCurLength = tiling.bshCurLength;
    Matches(work, tiling, wanted);
    if (rounds.tail > 0)
        Overwritten(tiling).bsCurLength = rounds.tail, Overwritten(tiling).bshCurLength = rounds.tail * width;
    return {rows, tiling.originalHLength, width, sumsPadding ? width : tiling.originalHLength,
            CopiesOfRound<T>(work, tiling, Smaller(together, rows) * width, rows, reuse), rows > together};
}

// The tiling governs the statistics, and the rest is `Normalize` in the scratch after the variances.
template <typename U>
inline NormShape SeparateNormShape(const Work& work, const LayerNormSeparateTiling& tiling, int64_t rows,
                                   int64_t length, int64_t width) {
    const int64_t together = ASCENDC_FILLED(work, tiling, meanVarRoundSize);
    const int64_t covered = Larger(rows, tiling.loopRound * together + tiling.inputTailSize / Larger(width, 1));
    const Rounds rounds(covered, together);
    LayerNormSeparateTiling wanted = tiling;
    PlanSeparateNorm(wanted, rounds, length, width);
    Matches(work, tiling, wanted);
    if (rounds.tail > 0)
        Overwritten(tiling).aCurLength = rounds.tail, Overwritten(tiling).arCurLength = rounds.tail * width;
    const int64_t floats = Smaller(together, covered) * width, start = tiling.firstTmpStartPos * FLOAT_BYTES;
    const int64_t spanned = Spanned(work, {ASCENDC_AREA(tiling, varianceTmpTensorPos, covered),
                                           ASCENDC_AREA(tiling, firstTmpStartPos, floats),
                                           ASCENDC_AREA(tiling, secondTmpStartPos, floats)});
    return {rows, length, width, length,
            Reaching(Larger(spanned, start + Reported::Normalize(rows, width, sizeof(U)).least))};
}

template <typename U>
inline NormShape NormalizeShape(const Work& work, int64_t rows, int64_t length, int64_t width) {
    const int64_t rowBytes = 2 * width * FLOAT_BYTES, factors = __is_same(U, half) ? rowBytes : 0;
    return {rows, length, width, length,
            Between({Reported::Normalize(rows, width, sizeof(U)).least, factors + rows * rowBytes}, work)};
}

template <typename T>
inline Use GroupNormUse(const Work& work, const GroupNormTiling& tiling, bool reuse) {
    const int64_t groups = ASCENDC_FILLED(work, tiling, n) * ASCENDC_FILLED(work, tiling, g);
    const int64_t together = ASCENDC_FILLED(work, tiling, meanVarRoundSize);
    ASCENDC_FILLED(work, tiling, d), ASCENDC_FILLED(work, tiling, hw), ASCENDC_FILLED(work, tiling, hwAlignSize);
    GroupNormTiling wanted = tiling;
    if (__is_same(T, half)) wanted.c = tiling.g * tiling.d;
    PlanGroupNorm(wanted, {groups, together});
    Matches(work, tiling, wanted);
    return CopiesOfRound<T>(work, tiling, Smaller(together, groups) * wanted.dhwAlignSize, groups, reuse);
}

template <typename T>
inline Use BatchNormUse(const Work& work, const BatchNormTiling& tiling, bool basic) {
    const int64_t rows = ASCENDC_FILLED(work, tiling, originalBLength),
                  width = ASCENDC_FILLED(work, tiling, meanVarSize);
    const Rounds columns(width, ASCENDC_FILLED(work, tiling, shCurLength));
    RequireBasicBlock(work, basic, width);
    BatchNormTiling wanted = tiling;
    PlanBatchNorm(wanted, columns);
    if (__is_same(T, half)) wanted.castHalfRepStride = 4;
    Matches(work, tiling, wanted);
    if (columns.tail > 0) {
        BatchNormTiling& left = Overwritten(tiling);
        left.shCurLength = columns.tail, left.bshCurLength = columns.tail * rows,
        left.shCurLengthBlockNum = columns.tail / 8;
    }
    return CopiesOfRound<T>(work, tiling, Smaller(columns.each, width) * rows, width, false);
}

// The vendor's tiling function rounds the rows up to a block, and so may plan beyond the scratch that it was told of.
template <typename T>
inline NormShape NormGradientShape(const Work& work, const LayerNormGradTiling& tiling, bool reuse) {
    const int64_t together = ASCENDC_FILLED(work, tiling, nohCalSize), width = tiling.hLength;
    const int64_t rows = RowsOf(work, tiling, tiling.loopNum * together + tiling.nohTailSize);
    LayerNormGradTiling wanted = tiling;
    PlanNormGradient(wanted, {rows, together});
    Matches(work, tiling, wanted);
    const int64_t floats = Smaller(together, rows) * width, converted = __is_same(T, half) ? floats : 0;
    const int64_t copied = reuse && __is_same(T, float) ? 0 : floats;
    Use use = Reaching(
        Spanned(work, {ASCENDC_AREA(tiling, tmpTensorBSHPos, floats), ASCENDC_AREA(tiling, pdVarTensorPos, floats),
                       ASCENDC_AREA(tiling, pdMeanTensorPos, floats), ASCENDC_AREA(tiling, x1TensorPos, copied),
                       ASCENDC_AREA(tiling, x2TensorPos, copied), ASCENDC_AREA(tiling, x3TensorPos, floats),
                       ASCENDC_AREA(tiling, tmpTensorPos, converted), ASCENDC_AREA(tiling, tmpTensor1Pos, converted),
                       ASCENDC_AREA(tiling, tmpTensor2Pos, converted)}));
    if (tiling.stackBufferSize > 0) use.least = Smaller(use.least, tiling.stackBufferSize);
    return {rows, tiling.originalHLength, width, width, use};
}

template <typename T>
inline NormShape AffineGradientShape(const Work& work, const LayerNormGradBetaTiling& tiling, bool reuse) {
    const int64_t together = ASCENDC_FILLED(work, tiling, bsCurLength), width = tiling.hLength;
    const int64_t rows = RowsOf(work, tiling, tiling.loopRound * together + tiling.bsTailSize);
    LayerNormGradBetaTiling wanted = tiling;
    PlanAffineGradient(wanted, {rows, Smaller(together, rows)});
    if (together > 1) wanted.originalHLength = width;  // The vendor's sequence steps from row to row by it.
    Matches(work, tiling, wanted);
    constexpr bool wide = __is_same(T, float);
    const int64_t floats = wanted.oneCalSize;
    const int64_t spanned = Spanned(work, {ASCENDC_AREA(tiling, gammaTempTensorPos, wide ? 0 : width),
                                           ASCENDC_AREA(tiling, betaTempTensorPos, wide ? 0 : width),
                                           ASCENDC_AREA(tiling, inputDyTmpTensorPos, wide ? 0 : floats),
                                           ASCENDC_AREA(tiling, resForGammaTmpTensorPos, wide && reuse ? 0 : floats)});
    return {rows, tiling.originalHLength, width, width, Reaching(spanned)};
}

}  // namespace AscendC::DavsimLowering::DavsimHighLevel
