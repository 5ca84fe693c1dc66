// The fields of a tiling that follow from its shape and from the rows that it takes at a time.
//
// The host's tiling functions fill them in with these. A call applies the same to a copy of the tiling that it is
// given, and reports the first field that comes out differently. So each sets only fields that the vendor's calls
// depend on.
#pragma once

#include "../kernel_tiling/structs.h"
#include "scratch_sizes.h"

namespace AscendC::DavsimLowering::DavsimHighLevel {

// `total` things, `each` at a time, and then a tail.
struct Rounds {
    int64_t each, count, tail, beforeTail;

    constexpr Rounds(int64_t total, int64_t each)
        : each(each), count(each > 0 ? total / each : 0), tail(each > 0 ? total % each : 0), beforeTail(total - tail) {}
};

template <typename Tiling>
constexpr void PlanSoftMaxRounds(Tiling& t, const Rounds& rows) {
    t.splitM = t.reduceM = rows.each, t.splitK = t.srcK;
    t.splitSize = rows.each * t.srcK, t.reduceSize = rows.each * t.reduceK;
    t.rangeM = rows.count, t.tailM = rows.tail;
    t.tailSplitSize = rows.tail * t.srcK, t.tailReduceSize = rows.tail * t.reduceK;
}

template <typename Tiling>
constexpr Tiling SoftMaxPlan(int64_t rows, int64_t width, int64_t perRow, int64_t together) {
    Tiling t;
    t.srcM = t.outMaxM = rows, t.srcK = width, t.srcSize = rows * width;
    t.outMaxK = t.reduceK = perRow, t.outMaxSize = rows * perRow;
    PlanSoftMaxRounds(t, {rows, together});
    return t;
}

// Of the rows that fit, a softmax takes all that there are, or else a multiple of `unit` if it can.
constexpr int64_t SoftMaxRows(int64_t fitting, int64_t rows, int64_t unit = 8) {
    if (fitting >= rows) return rows;
    return fitting > unit ? fitting / unit * unit : fitting;
}

// In basic blocks it takes a multiple of eight that leaves no tail, and few enough for the repeats of one instruction.
constexpr int64_t BASIC_BLOCK_LIMIT = 256 * LANES;
constexpr bool IsBasicBlock(int64_t rows, int64_t width) { return rows % 8 == 0 && width % LANES == 0; }
constexpr int64_t FewEnoughRows(int64_t rows, int64_t width) {
    return rows * width < BASIC_BLOCK_LIMIT ? rows : FewEnoughRows(rows / 2, width);
}
constexpr int64_t BasicBlockRows(int64_t fitting, int64_t rows, int64_t width) {
    if (Smaller(fitting, rows) <= 8 || !IsBasicBlock(rows, width)) return Smaller(fitting, rows);
    int64_t divisor = 8;
    for (int64_t tried = 16; tried <= Smaller(fitting, rows); tried += 8)
        if (rows % tried == 0) divisor = tried;
    return FewEnoughRows(divisor, width);
}

constexpr void PlanRmsNorm(tiling::RmsNormTiling& t, const Rounds& rows) {
    t.reciprocalOfHLength = 1.f / static_cast<int32_t>(t.originalHLength);
    t.mainBsLength = rows.each, t.mainBshLength = rows.each * t.hLength;
    t.mainBsLengthAlign = Padded(Larger(t.mainBsLengthAlign, rows.each), 8);
    t.loopRound = rows.count, t.tailBsLength = rows.tail;
    if (rows.tail > 0) t.tailBshLength = rows.tail * t.hLength, t.inputTailPos = rows.beforeTail * t.hLength;
}

// What the tilings of the layer, deep and group norms share.
template <typename Tiling>
constexpr void PlanNormRounds(Tiling& t, const Rounds& rows, int64_t width) {
    t.meanVarRoundSize = rows.each, t.inputRoundSize = rows.each * width;
    t.loopRound = rows.count, t.inputTailSize = rows.tail * width;
    if (rows.tail == 0) return;
    t.meanVarTailSize = rows.tail, t.meanVarTailPos = rows.beforeTail, t.inputTailPos = rows.beforeTail * width;
}

template <typename Tiling>
constexpr void PlanLayerNorm(Tiling& t, const Rounds& rows) {
    PlanNormRounds(t, rows, t.hLength);
    t.bsCurLength = rows.each, t.bshCurLength = t.inputRoundSize;
    t.lastDimValueBack = 1.f / static_cast<int32_t>(t.originalHLength);
}

constexpr void PlanSeparateNorm(tiling::LayerNormSeparateTiling& t, const Rounds& rows, int64_t length, int64_t width) {
    PlanNormRounds(t, rows, width);
    t.aCurLength = rows.each, t.arCurLength = t.inputRoundSize;
    t.rLength = length, t.rValueBack = 1.f / length;
}

constexpr void PlanGroupNorm(tiling::GroupNormTiling& t, const Rounds& groups) {
    t.dhwAlignSize = t.d * t.hwAlignSize, t.factor = 1.f / static_cast<int32_t>(t.d * t.hw);
    PlanNormRounds(t, groups, t.dhwAlignSize);
    t.bsCurLength = groups.each, t.bshCurLength = t.inputRoundSize;
}

constexpr void PlanBatchNorm(tiling::BatchNormTiling& t, const Rounds& columns) {
    t.firstDimValueBack = 1.f / static_cast<int32_t>(t.originalBLength);
    t.shCurLength = columns.each, t.bshCurLength = columns.each * t.originalBLength;
    t.shCurLengthBlockNum = columns.each / 8;
    t.loopRound = columns.count, t.inputTailSize = columns.tail * t.originalBLength;
    if (columns.tail > 0) t.meanVarTailSize = columns.tail, t.inputTailPos = t.meanVarTailPos = columns.beforeTail;
}

constexpr void PlanNormGradient(tiling::LayerNormGradTiling& t, const Rounds& rows) {
    const float share = 1.f / static_cast<int32_t>(t.originalHLength);
    t.lastDimValueBack = __builtin_bit_cast(uint32_t, share);
    t.lastDimValueBackMulTwo = __builtin_bit_cast(uint32_t, 2 * share);
    t.nohCalSize = rows.each, t.oneCalSize = rows.each * t.hLength;
    t.loopNum = rows.count, t.nohTailSize = rows.tail, t.tailSize = rows.tail * t.hLength;
}

constexpr void PlanAffineGradient(tiling::LayerNormGradBetaTiling& t, const Rounds& rows) {
    t.bsCurLength = rows.each, t.oneCalSize = t.bshCurLength = rows.each * t.hLength;
    t.loopRound = rows.count, t.inputTailSize = rows.tail * t.hLength;
    if (rows.tail > 0) t.bsTailSize = rows.tail, t.inputTailPos = rows.beforeTail * t.hLength;
}

// Rows of whole blocks are padded in place, 255 at a time.
constexpr void PlanAlignedPad(tiling::PadTiling& t, int64_t elementBytes) {
    const Rounds rows(t.srcHeight, 255);
    t.blocksPerRow = t.srcWidth / PerBlock(elementBytes), t.widthWithoutLastBlock = t.srcWidth - PerBlock(elementBytes);
    t.heightTiling = rows.each, t.heightFractal = rows.count, t.heightFractalTail = rows.tail;
    t.mainLoopOffset = rows.each * t.srcWidth;
    t.tailBlockOffset = rows.beforeTail * t.srcWidth + t.widthWithoutLastBlock;
}

// Other rows go through two halves of the scratch, with a block for each element, sixteen elements to a unit.
template <typename Tiling>
constexpr void PlanPadScratch(Tiling& t, int64_t units, int64_t elementBytes) {
    const Rounds columns(t.srcWidth, FRACTAL_SIDE * units);
    t.tmpBuffer1BlockNum = units, t.tmpBuffer1RowNum = t.widthTiling = columns.each;
    t.tmpBuffer2Offset = columns.each * PerBlock(elementBytes);
    t.widthFractal = columns.count, t.widthFractalTail = columns.tail;
}
constexpr void PlanUnalignedPad(tiling::PadTiling& t, int64_t units, int64_t elementBytes) {
    PlanPadScratch(t, units, elementBytes);
    t.widthFractalTailAlingned = Padded(t.widthFractalTail, PerBlock(elementBytes));
    t.maxRepeatTimes = 254;
    const Rounds elements(t.srcHeight * t.srcWidth, t.widthTiling);
    const Rounds repeats(elements.each / 8, t.maxRepeatTimes), lastRepeats(elements.tail / 8, t.maxRepeatTimes);
    t.brcbTiling = elements.each, t.brcbFractal = elements.count, t.brcbFractalTail = elements.tail;
    t.brcbTilingRepeatTimes = repeats.count, t.brcbTilingRepeatTimesTail = repeats.tail;
    t.brcbFractalTailRepeatTimes = lastRepeats.count, t.brcbFractalTailRepeatTimesTail = lastRepeats.tail;
}

// Batches of heads, each `height` by `width`. A plain transpose has one.
struct Heads {
    uint32_t batches, count, height, width;
};

// The meaning of each field depends on `type`, a TransposeType. `held` elements of scratch serve the first two.
constexpr tiling::ConfusionTransposeTiling TransposePlan(int64_t type, Heads heads, uint32_t block, uint32_t held) {
    constexpr uint32_t F = FRACTAL_SIDE;
    const uint32_t b = heads.batches, n = heads.count, d = heads.width, h = n * d;
    const uint32_t s16 = Padded(heads.height, F), d16 = Padded(d, F), h16 = Padded(h, F);
    const uint32_t strip = s16 * F, split = n * s16 * d16, merged = s16 * h16;
    switch (type) {
    case 1:
    case 2: {
        const uint32_t rounds = held > 0 ? strip / held : 0;
        return {block,    b,     n,      d16,                   s16,       d16 / F, held,    held / F,
                strip, rounds, strip - rounds * held, s16 * d16, split, n * d16, n * F, held / F * rounds * n * d16};
    }
    case 3:
        return {block, b,       n,   d,       F / block, h,           h16 / F, s16 / F, h16,
                s16,   d16 / F, d16, d16 - d, strip,     n * d16 / F, split,   merged};
    case 4:
        return {block, b, n, d, h, h16 / F, s16 / F, d16 / F, d16, d16 - d, strip, n * d16 / F, s16 * d16, d16 * F,
                d16 * block, split, merged, F / block};
    case 5:
    case 6:
        return {block, b,     n,       d,           h,     h16 / F, s16 / F,  d16 / F,
                h16,   strip, h16 * F, h16 * block, split, merged,  F / block};
    default: return {block, heads.height, d, heads.height / F, heads.height, d / block};
    }
}

// In a mask for gathering, every `step`-th bit of the first `count` steps: the word of `bits` bits at `index`.
constexpr uint32_t EveryNthBit(int64_t count, int step, int bits, int index) {
    uint32_t word = 0;
    for (int bit = 0; bit < bits && index * bits + bit < count * step; bit += step) word |= 1u << bit;
    return word;
}

// Offsets count elements of the scores' type, and a pair of score and index takes eight bytes.
constexpr void PlanTopK(tiling::TopkTiling& t, int64_t length, int64_t k, int64_t elementBytes, bool indexed) {
    const int64_t pair = 8 / elementBytes;
    t.sortRepeat = length / 32, t.mrgSortRepeat = t.copyUbToUbBlockCount = length / 4;
    t.innerDataSize = length * pair;
    t.mrgSortSrc1offset = t.mrgSortTwoQueueSrc1Offset = pair, t.mrgSortSrc2offset = 2 * pair;
    t.mrgSortSrc3offset = 3 * pair;
    t.kAlignFourBytes = Padded(k, 8), t.maskVreducev2FourBytes = 2 * k;
    if (elementBytes != FLOAT_BYTES) t.kAlignTwoBytes = Padded(k, 16), t.maskVreducev2TwoBytes = 4 * k;
    if (!indexed) t.srcIndexOffset = 2 * length * pair;
}

// `count` elements are sorted at once. Their pairs are followed by negated scores, two blocks of masks, and indices.
constexpr void PlanSmallTopK(tiling::TopkTiling& t, int64_t count, int64_t k, int64_t elementBytes, bool indexed,
                             bool largest) {
    t.allDataSize = count, t.innerDataSize = count * 8 / elementBytes;
    t.topkMrgSrc1MaskSizeOffset = t.innerDataSize + (largest ? 0 : count);
    if (!indexed) t.topkNSmallSrcIndexOffset = t.topkMrgSrc1MaskSizeOffset + 2 * PerBlock(elementBytes);
    t.vreduceIdxMask0 = EveryNthBit(k, 2, 32, 0) << 1, t.vreduceIdxMask1 = EveryNthBit(k, 2, 32, 1) << 1;
    if (elementBytes == FLOAT_BYTES) {
        t.vreduceValMask0 = t.vreduceIdxMask0 >> 1, t.vreduceValMask1 = t.vreduceIdxMask1 >> 1;
        return;
    }
    uint16_t* const words[] = {&t.vreducehalfValMask0, &t.vreducehalfValMask1, &t.vreducehalfValMask2,
                               &t.vreducehalfValMask3, &t.vreducehalfValMask4, &t.vreducehalfValMask5,
                               &t.vreducehalfValMask6, &t.vreducehalfValMask7};
    for (int index = 0; index < 8; index++) *words[index] = EveryNthBit(k, 4, 16, index);
}

}  // namespace AscendC::DavsimLowering::DavsimHighLevel
