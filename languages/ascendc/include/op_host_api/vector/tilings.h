// Tilings of the high-level vector calls, with the vendor's values for A2 and A3.
//
// Each function chooses how many rows go at a time in the scratch that it is told of, and tiling_plans.h has what
// follows from that. It fills in either the plain struct or the class in `optiling`.
#pragma once

#include "../tiling/tiling_classes.h"
#include "scratch.h"

namespace AscendC {

namespace DavsimLowering::DavsimHighLevel {

template <typename Plain> bool Assign(Plain& target, const Plain& plain) { return target = plain, true; }
template <typename Class, typename Plain>
bool Assign(Class& target, const Plain& plain) {
    return target.DavsimAssign(plain), true;
}

// Basic blocks are chosen wherever the shape allows them.
template <typename Plain = tiling::SoftMaxTiling>
Plain SoftMaxInScratch(const ge::Shape& shape, int64_t elementBytes, int64_t workBytes, int64_t rowFloats) {
    const int64_t rows = RowCount(shape), width = LastAxis(shape), fitting = workBytes / FLOAT_BYTES / rowFloats;
    return SoftMaxPlan<Plain>(rows, width, PerBlock(elementBytes),
                              BasicBlockRows(SoftMaxRows(fitting, rows), rows, width));
}

template <typename Plain>
Plain WithShape(const NormSize& size) {
    Plain t;
    t.bLength = size.batches, t.sLength = size.sequence, t.hLength = size.width, t.originalHLength = size.length;
    return t;
}

// Whether rows of whole blocks hold the original shape.
inline bool Pads(const ge::Shape& shape, const ge::Shape& original, int64_t elementBytes) {
    return shape.GetDimNum() == 3 && original.GetDimNum() == 3 && shape.GetDim(0) == original.GetDim(0) &&
           shape.GetDim(1) == original.GetDim(1) && original.GetDim(2) > 0 && original.GetDim(2) <= shape.GetDim(2) &&
           shape.GetDim(2) % PerBlock(elementBytes) == 0;
}

// The scratch of most norms: for half two statistics as floats, and then so many equal copies of a round.
struct Copies {
    int64_t count, statisticFloats, start, workFloats;

    Copies(int64_t count, int64_t statistics, int64_t elementBytes, int64_t workBytes)
        : count(count), statisticFloats(Padded(statistics, 8)),
          start(elementBytes == FLOAT_BYTES ? 0 : 2 * statisticFloats), workFloats(workBytes / FLOAT_BYTES) {}

    int64_t Fitting(int64_t floats) const { return Larger(workFloats - start, 0) / count / Larger(floats, 1); }

    template <typename Plain>
    void Place(Plain& t, int64_t floats) const {
        t.varianceTmpTensorPos = statisticFloats, t.tmpBufSize = workFloats, t.oneTmpSize = floats;
        t.firstTmpStartPos = start, t.secondTmpStartPos = start + floats, t.thirdTmpStartPos = start + 2 * floats;
    }
    template <typename Plain>
    void PlaceRows(Plain& t, int64_t rows, int64_t width, int64_t together) const {
        Place(t, together * width);
        t.numberOfTmpBuf = count, t.meanTmpTensorSize = t.varianceTmpTensorSize = statisticFloats;
        t.inputXSize = t.inputTailPos = rows * width, t.meanVarSize = t.meanVarTailPos = rows;
    }
};

// With no room for one row, the tiling stays empty.
template <typename Plain>
Plain LayerNormInScratch(const NormSize& size, int64_t workBytes, int64_t elementBytes, bool reuse, bool basic) {
    const Copies copies(Reported::NormCopies(elementBytes, reuse), size.rows, elementBytes, workBytes);
    int64_t together = Smaller(copies.Fitting(size.width), size.rows);
    if (basic && together >= 8) together -= together % 8;
    if (together == 0) return {};
    Plain t = WithShape<Plain>(size);
    copies.PlaceRows(t, size.rows, size.width, together);
    PlanLayerNorm(t, {size.rows, together});
    return t;
}

// Small groups are summed in two steps: at most eight equal runs, of at most a repeat each. Zero if a group is not
// small.
inline int64_t RunsOfSmallGroup(const GroupSize& size) {
    const int64_t blocks = size.width / 8;
    int64_t run = 8;
    while (blocks % run != 0) run--;
    return size.pitch <= LANES && blocks <= 8 * run ? blocks / run : 0;
}

}  // namespace DavsimLowering::DavsimHighLevel

template <typename Tiling>
void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t workBytes, Tiling& out) {
    using namespace DavsimHighLevel;
    Assign(out,
           SoftMaxInScratch(shape, typeSize, workBytes, Reported::SoftMaxRow(LastAxis(shape), PerBlock(typeSize))));
}
template <typename Tiling>
void LogSoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t workBytes, Tiling& out) {
    using namespace DavsimHighLevel;
    const int64_t rowFloats = Reported::SoftMaxRow(LastAxis(shape), PerBlock(typeSize));
    Assign(out, SoftMaxInScratch<tiling::LogSoftMaxTiling>(shape, typeSize, workBytes, rowFloats));
}
template <typename Tiling>
void SoftMaxFlashTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t workBytes, Tiling& out,
                            bool update = false) {
    using namespace DavsimHighLevel;
    const int64_t rowFloats = Reported::FlashRow(LastAxis(shape), PerBlock(typeSize), update);
    Assign(out, SoftMaxInScratch(shape, typeSize, workBytes, rowFloats));
}
template <typename Tiling>
void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t workBytes, Tiling& out,
                           bool front = false) {
    using namespace DavsimHighLevel;
    Assign(out,
           SoftMaxInScratch(shape, typeSize, workBytes, Reported::SoftMaxGradRow(LastAxis(shape), typeSize, front)));
}
template <typename Tiling>
void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t statisticSize, uint32_t workBytes,
                              Tiling& out, bool, bool isBasicBlock = false, bool packed = false) {
    using namespace DavsimHighLevel;
    const int64_t rows = RowCount(shape), width = LastAxis(shape);
    const bool basic = isBasicBlock && IsBasicBlock(rows, width);
    int64_t fitting = workBytes / FLOAT_BYTES / OnHost::FlashV2Row(width, typeSize, statisticSize, basic);
    if (basic) fitting = BasicBlockRows(fitting, rows, width);
    const int64_t together = SoftMaxRows(fitting, rows, packed ? PerBlock(typeSize) : 8);
    Assign(out, SoftMaxPlan<tiling::SoftMaxTiling>(rows, width, PerBlock(statisticSize), together));
}
template <typename Tiling>
void SoftMaxFlashV3TilingFunc(const ge::Shape& shape, uint32_t, uint32_t statisticSize, uint32_t workBytes, Tiling& out,
                              bool, bool = false) {
    using namespace DavsimHighLevel;
    const int64_t rows = RowCount(shape), width = LastAxis(shape), perRow = PerBlock(statisticSize);
    const int64_t fitting = workBytes / FLOAT_BYTES / Reported::FlashV3Row(width, perRow);
    Assign(out, SoftMaxPlan<tiling::SoftMaxTiling>(rows, width, perRow, SoftMaxRows(fitting, rows)));
}

inline bool IsBasicBlockInSoftMax(const tiling::SoftMaxTiling& plan, uint32_t typeSize = 2) {
    return plan.tailM == 0 && plan.srcK % 64 == 0 && plan.srcK < 2048 && plan.srcK * typeSize >= 256;
}
inline bool IsBasicBlockInSoftMax(const optiling::SoftMaxTiling& plan, uint32_t typeSize = 2) {
    return IsBasicBlockInSoftMax(plan.DavsimPlain(), typeSize);
}

// A round has a float copy of each row, or two for half, and a block for the sums of each eight.
template <typename Tiling>
bool GetRmsNormTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t workBytes, uint32_t typeSize,
                          Tiling& out, bool basic = false) {
    using namespace DavsimHighLevel;
    const NormSize size(shape, original);
    const int64_t least = OnHost::RmsNorm(size, typeSize).least, rowBytes = least - BLOCK_BYTES;
    if (!Pads(shape, original, typeSize) || (basic && !OnHost::FitsRmsBlocks(size)) || workBytes < least) return false;
    int64_t together = Smaller(size.rows, workBytes / rowBytes);
    while (together * rowBytes + BlocksOfFloats(together) > workBytes) together--;
    if (!basic) together = Smaller(together, 255);
    else if (together >= 8) together -= together % 8;
    auto t = WithShape<tiling::RmsNormTiling>(size);
    t.inputTailPos = size.rows * size.width;
    PlanRmsNorm(t, {size.rows, together});
    return Assign(out, t);
}

template <typename Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t workBytes, uint32_t typeSize, bool reuse, Tiling& out) {
    using namespace DavsimHighLevel;
    Assign(out, LayerNormInScratch<tiling::LayerNormTiling>(shape, workBytes, typeSize, reuse, false));
}
template <typename Tiling>
void GetLayerNormNDTillingInfo(const ge::Shape& shape, uint32_t workBytes, uint32_t typeSize, bool reuse, Tiling& out) {
    GetLayerNormNDTilingInfo(shape, workBytes, typeSize, reuse, out);
}

// The variances come first, and then two copies of a round.
template <typename Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t workBytes, uint32_t typeSize, bool, bool, Tiling& out) {
    using namespace DavsimHighLevel;
    const int64_t rows = RowCount(shape), length = LastAxis(shape), width = Padded(length, PerBlock(typeSize));
    const int64_t start = Padded(rows, 8), together = Smaller(rows, (workBytes / FLOAT_BYTES - start) / (2 * width));
    if (together <= 0) return;
    tiling::LayerNormSeparateTiling t;
    t.aLength = t.meanVarSize = t.meanVarTailPos = rows, t.inputXSize = t.inputTailPos = rows * width;
    t.numberOfTmpBuf = 2, t.tmpBufSize = workBytes / FLOAT_BYTES, t.oneTmpSize = together * width;
    t.varianceTmpTensorSize = t.firstTmpStartPos = start, t.secondTmpStartPos = start + t.oneTmpSize;
    PlanSeparateNorm(t, {rows, together}, length, width);
    Assign(out, t);
}

template <typename Tiling>
bool GetDeepNormTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t workBytes, uint32_t typeSize,
                           bool reuse, bool basic, Tiling& out) {
    using namespace DavsimHighLevel;
    constexpr int64_t WIDEST = 255 * 8;  // A stride of floats.
    const NormSize size(shape, original);
    if (!Pads(shape, original, typeSize) || size.width > WIDEST) return false;
    if (workBytes < OnHost::Norm(size, typeSize, reuse).least) return false;
    if (basic && (!IsBasicBlock(size.rows, size.width) || size.length != size.width)) return false;
    return Assign(out, LayerNormInScratch<tiling::DeepNormTiling>(size, workBytes, typeSize, reuse, basic));
}

// The rows of a round are rounded up to a block, although they may then not fit.
template <typename Tiling>
void GetLayerNormGradNDTilingInfo(const ge::Shape& shape, uint32_t workBytes, uint32_t typeSize, bool reuse,
                                  Tiling& out) {
    using namespace DavsimHighLevel;
    const NormSize size(shape);
    const int64_t copies = OnHost::GradientCopies(typeSize, reuse);
    const int64_t together = Padded(workBytes / FLOAT_BYTES / copies / size.width, PerBlock(typeSize));
    auto t = WithShape<tiling::LayerNormGradTiling>(size);
    PlanNormGradient(t, {size.rows, together});
    t.stackBufferSize = workBytes;
    t.tmpTensorBSHSize = t.pdVarTensorSize = t.pdMeanTensorSize = t.x1TensorSize = t.x2TensorSize = t.x3TensorSize =
        t.tmpTensorSize = t.tmpTensor1Size = t.tmpTensor2Size = t.oneCalSize;
    uint32_t last = 0;
    const auto next = [&] { return last += t.oneCalSize; };
    t.pdVarTensorPos = next(), t.pdMeanTensorPos = next();
    if (typeSize != FLOAT_BYTES || !reuse) t.x1TensorPos = next(), t.x2TensorPos = next();
    t.x3TensorPos = next();
    if (typeSize != FLOAT_BYTES) t.tmpTensorPos = next(), t.tmpTensor1Pos = next(), t.tmpTensor2Pos = next();
    Assign(out, t);
}

// Half needs both results and both sources as floats, and float only the products.
template <typename Tiling>
void GetLayerNormGradBetaNDTilingInfo(const ge::Shape& shape, uint32_t workBytes, uint32_t typeSize, bool,
                                      Tiling& out) {
    using namespace DavsimHighLevel;
    const NormSize size(shape);
    const bool converts = typeSize != FLOAT_BYTES;
    auto t = WithShape<tiling::LayerNormGradBetaTiling>(size);
    t.stackBufferSize = workBytes / FLOAT_BYTES, t.numberOfTmpBuf = converts ? 2 : 1;
    t.bsLength = size.rows, t.bshLength = t.inputTailPos = size.rows * size.width;
    const int64_t fitting = t.stackBufferSize / size.width;
    PlanAffineGradient(t, {size.rows, Smaller(size.rows, converts ? Larger(fitting - 2, 0) / 2 : fitting)});
    if (converts) {
        t.betaTempTensorPos = size.width, t.inputDyTmpTensorPos = 2 * size.width;
        t.resForGammaTmpTensorPos = t.inputDyTmpTensorPos + t.oneCalSize;
    }
    Assign(out, t);
}

template <typename Tiling>
void GetGroupNormNDTilingInfo(const ge::Shape& shape, uint32_t workBytes, uint32_t typeSize, bool reuse,
                              uint32_t groups, Tiling& out) {
    using namespace DavsimHighLevel;
    const GroupSize size(shape, typeSize, groups);
    const Copies copies(Reported::NormCopies(typeSize, reuse), size.groups, typeSize,
                        workBytes / BLOCK_BYTES * BLOCK_BYTES);
    const int64_t runs = RunsOfSmallGroup(size);
    int64_t together = copies.Fitting(size.width);
    if (runs > 0) together = Smaller(together, 255 / runs / 8 * 8);
    // For half, a copy also has to hold gamma as floats.
    if (together == 0 || (typeSize != FLOAT_BYTES && together * size.width < size.channels)) return;
    together = Smaller(together, size.groups);
    tiling::GroupNormTiling t;
    t.n = size.images, t.c = size.channels, t.hw = size.pixels, t.hwAlignSize = size.pitch;
    t.g = groups, t.d = t.c / groups, t.smallShape = runs > 0;
    copies.PlaceRows(t, size.groups, size.width, together);
    PlanGroupNorm(t, {size.groups, together});
    Assign(out, t);
}

template <typename Tiling>
bool GetBatchNormNDTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t workBytes, uint32_t typeSize,
                              bool reuse, Tiling& out, bool basic = false) {
    using namespace DavsimHighLevel;
    const int64_t rows = original.GetDim(0), width = shape.GetDim(1) * shape.GetDim(2);
    uint32_t most = 0, least = 0;
    if (shape.GetDimNum() != 3 || original.GetDimNum() != 3 || width % PerBlock(typeSize) != 0) return false;
    if (!GetBatchNormMaxMinTmpSize(shape, original, typeSize, reuse, most, least, basic) || workBytes < least)
        return false;
    const Copies copies(3, width, typeSize, workBytes);
    const int64_t unit = basic ? LANES : PerBlock(typeSize),
                  columns = Smaller(copies.Fitting(rows * unit) * unit, width);
    tiling::BatchNormTiling t;
    t.originalBLength = rows, t.meanVarSize = t.inputTailPos = t.meanVarTailPos = width;
    t.castHalfRepStride = 4, t.castHalfOutRepStride = width / PerBlock(2);
    copies.Place(t, columns * rows);
    PlanBatchNorm(t, {width, columns});
    return rows * columns > 0 && Assign(out, t);
}

template <typename Tiling>
void PadTilingFunc(const ge::Shape& shape, const ge::Shape& original, uint32_t workBytes, uint32_t typeSize,
                   Tiling& out) {
    using namespace DavsimHighLevel;
    tiling::PadTiling t;
    t.srcHeight = shape.GetDim(0), t.srcWidth = shape.GetDim(1), t.srcOriWidth = original.GetDim(1);
    PlanAlignedPad(t, typeSize);
    if (const int64_t units = workBytes / Reported::Pad(1).least) PlanUnalignedPad(t, units, typeSize);
    Assign(out, t);
}
template <typename Tiling>
void UnPadTilingFunc(const ge::Shape& shape, uint32_t workBytes, uint32_t typeSize, Tiling& out) {
    using namespace DavsimHighLevel;
    tiling::UnPadTiling t;
    t.srcHeight = shape.GetDim(0), t.srcWidth = shape.GetDim(1);
    PlanPadScratch(t, workBytes / Reported::Pad(1).least, typeSize);
    // Here the last round always counts as the tail.
    if (t.widthFractalTail != 0) t.widthFractal++;
    else t.widthFractalTail = t.widthTiling;
    Assign(out, t);
}

template <typename Tiling>
void GetTransposeTilingInfo(const ge::Shape& shape, uint32_t workBytes, uint32_t typeSize, uint32_t type, Tiling& out) {
    using namespace DavsimHighLevel;
    const auto axis = [&](int index) { return static_cast<uint32_t>(shape.GetDim(index)); };
    const Heads heads = type <= 6 ? Heads{axis(0), axis(1), axis(2), axis(3)} : Heads{1, 1, axis(0), axis(1)};
    constexpr int64_t FRACTAL = FRACTAL_SIDE * FRACTAL_SIDE;
    Assign(out, TransposePlan(type, heads, PerBlock(typeSize), workBytes / Larger(typeSize, 1) / FRACTAL * FRACTAL));
}
template <typename Tiling>
void GetConfusionTransposeTilingInfo(const ge::Shape& shape, uint32_t workBytes, uint32_t typeSize, uint32_t type,
                                     Tiling& out) {
    GetTransposeTilingInfo(shape, workBytes, typeSize, type, out);
}
template <typename Tiling>
void GetConfusionTransposeOnlyTilingInfo(const ge::Shape& shape, uint32_t workBytes, uint32_t typeSize, Tiling& out) {
    constexpr uint32_t ND2ND_ONLY = 7;
    GetTransposeTilingInfo(shape, workBytes, typeSize, ND2ND_ONLY, out);
}

template <typename Tiling>
bool TopKTilingFunc(const platform_ascendc::PlatformAscendC&, int32_t inner, int32_t outter, int32_t k,
                    uint32_t typeSize, bool indexed, TopKMode mode, bool largest, Tiling& out) {
    using namespace DavsimHighLevel;
    if (typeSize == 0) return false;
    tiling::TopkTiling t;
    t.allDataSize = inner * outter, t.kAlignFourBytes = Padded(k, 8);
    if (mode == TopKMode::TOPK_NSMALL) {
        PlanSmallTopK(t, t.allDataSize, k, typeSize, indexed, largest);
        t.maskOffset = outter * k;
        t.tmpLocalSize = t.topkMrgSrc1MaskSizeOffset + (2 * BLOCK_BYTES + (indexed ? 0 : 4 * t.allDataSize)) / typeSize;
    } else {
        PlanTopK(t, inner, k, typeSize, indexed);
        t.kAlignTwoBytes = Padded(k, 16), t.maskVreducev2TwoBytes = 4 * k;
        t.maskOffset = outter * Padded(k, PerBlock(typeSize));
        t.mrgFourQueueTailPara1 = 2 * inner, t.mrgFourQueueTailPara2 = FLOAT_BYTES / typeSize;
        t.tmpLocalSize = Reported::TopK(outter, inner, false, indexed, largest) / typeSize;
    }
    return Assign(out, t) && inner % 32 == 0 && k > 0 && k <= inner;
}

}  // namespace AscendC
