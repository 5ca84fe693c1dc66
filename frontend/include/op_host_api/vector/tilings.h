// Tilings of the high-level vector calls. They carry the shape; each call cuts its work to fit the scratch that it
// gets.
//
// Each function fills in either the plain struct or the class in `optiling`.
#pragma once

#include "../tiling/tiling_classes.h"
#include "scratch.h"

namespace AscendC {

namespace Lowering::HighLevel {

template <typename Plain> bool Assign(Plain& target, const Plain& plain) { return target = plain, true; }
template <typename Class, typename Plain>
bool Assign(Class& target, const Plain& plain) {
    return target.DavsimAssign(plain), true;
}

template <typename Plain, typename Tiling>
void PlanSoftMax(const ge::Shape& shape, uint32_t statisticBytes, uint32_t workBytes, Tiling& tiling) {
    Assign(tiling, SoftMaxPlan<Plain>(Elements(shape) / LastAxis(shape), LastAxis(shape), statisticBytes, workBytes));
}

// The shape is [B, S, H], or has fewer axes.
template <typename Plain>
Plain RowsPlan(const ge::Shape& shape, int64_t originalLength) {
    Plain plain;
    plain.hLength = LastAxis(shape);
    plain.bLength = shape.GetDimNum() > 2 ? shape.GetDim(0) : 1;
    plain.sLength = Elements(shape) / plain.hLength / Larger(plain.bLength, 1);
    plain.originalHLength = originalLength;
    return plain;
}

inline tiling::LayerNormTiling LayerNormPlan(const ge::Shape& shape) {
    auto plain = RowsPlan<tiling::LayerNormTiling>(WithoutOriginal(shape), LastAxis(shape));
    plain.meanVarSize = plain.bLength * plain.sLength;
    plain.inputXSize = plain.meanVarSize * plain.hLength;
    plain.lastDimValueBack = 1.f / plain.originalHLength;
    return plain;
}

}  // namespace Lowering::HighLevel

template <typename Tiling>
void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t workBytes, Tiling& out) {
    HighLevel::PlanSoftMax<tiling::SoftMaxTiling>(shape, typeSize, workBytes, out);
}
template <typename Tiling>
void LogSoftMaxTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t workBytes, Tiling& out) {
    HighLevel::PlanSoftMax<tiling::LogSoftMaxTiling>(shape, typeSize, workBytes, out);
}
template <typename Tiling>
void SoftMaxFlashTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t workBytes, Tiling& out, bool = false) {
    SoftMaxTilingFunc(shape, typeSize, workBytes, out);
}
template <typename Tiling>
void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t typeSize, uint32_t workBytes, Tiling& out, bool = false) {
    SoftMaxTilingFunc(shape, typeSize, workBytes, out);
}
template <typename Tiling>
void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t, uint32_t statisticSize, uint32_t workBytes, Tiling& out,
                              bool, bool = false, bool = false) {
    SoftMaxTilingFunc(shape, statisticSize, workBytes, out);
}
template <typename Tiling>
void SoftMaxFlashV3TilingFunc(const ge::Shape& shape, uint32_t, uint32_t statisticSize, uint32_t workBytes, Tiling& out,
                              bool, bool = false) {
    SoftMaxTilingFunc(shape, statisticSize, workBytes, out);
}

inline bool IsBasicBlockInSoftMax(const tiling::SoftMaxTiling& plan, uint32_t typeSize = 2) {
    return plan.srcM % 8 == 0 && plan.srcK % 64 == 0 && plan.srcK < 2048 && plan.srcK * typeSize >= 256;
}
inline bool IsBasicBlockInSoftMax(const optiling::SoftMaxTiling& plan, uint32_t typeSize = 2) {
    return IsBasicBlockInSoftMax(plan.DavsimPlain(), typeSize);
}

template <typename Tiling>
bool GetRmsNormTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t, uint32_t, Tiling& out,
                          bool = false) {
    auto plain = HighLevel::RowsPlan<tiling::RmsNormTiling>(shape, HighLevel::LastAxis(original));
    plain.reciprocalOfHLength = 1.f / plain.originalHLength;
    return HighLevel::Assign(out, plain) && plain.originalHLength <= plain.hLength;
}

template <typename Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, Tiling& out) {
    HighLevel::Assign(out, HighLevel::LayerNormPlan(shape));
}
template <typename Tiling>
void GetLayerNormNDTillingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, Tiling& out) {
    HighLevel::Assign(out, HighLevel::LayerNormPlan(shape));
}
template <typename Tiling>
void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, bool, Tiling& out) {
    tiling::LayerNormSeparateTiling plain;
    plain.inputXSize = HighLevel::Elements(shape), plain.rLength = HighLevel::LastAxis(shape);
    plain.aLength = plain.meanVarSize = plain.inputXSize / plain.rLength;
    plain.rValueBack = 1.f / plain.rLength;
    HighLevel::Assign(out, plain);
}

template <typename Tiling>
bool GetDeepNormTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t, uint32_t, bool, bool,
                           Tiling& out) {
    auto plain = HighLevel::RowsPlan<tiling::DeepNormTiling>(shape, HighLevel::LastAxis(original));
    plain.lastDimValueBack = 1.f / plain.originalHLength;
    return HighLevel::Assign(out, plain) && plain.originalHLength <= plain.hLength;
}

template <typename Tiling>
void GetLayerNormGradNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, Tiling& out) {
    using namespace HighLevel;
    Assign(out, RowsPlan<tiling::LayerNormGradTiling>(WithoutOriginal(shape), LastAxis(shape)));
}
template <typename Tiling>
void GetLayerNormGradBetaNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, Tiling& out) {
    using namespace HighLevel;
    Assign(out, RowsPlan<tiling::LayerNormGradBetaTiling>(WithoutOriginal(shape), LastAxis(shape)));
}

template <typename Tiling>
void GetGroupNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t typeSize, bool, uint32_t groups, Tiling& out) {
    using namespace HighLevel;
    const int64_t perBlock = BLOCK_BYTES / Larger(typeSize, 1);
    tiling::GroupNormTiling plain;
    plain.n = shape.GetDim(0), plain.c = shape.GetDim(1), plain.hw = Elements(shape) / Larger(plain.n * plain.c, 1);
    plain.g = groups, plain.d = plain.c / Larger(groups, 1);
    plain.hwAlignSize = Groups(plain.hw, perBlock) * perBlock, plain.dhwAlignSize = plain.d * plain.hwAlignSize;
    plain.inputXSize = plain.n * plain.c * plain.hwAlignSize, plain.meanVarSize = plain.n * groups;
    plain.factor = 1.f / (plain.d * plain.hw);
    Assign(out, plain);
}

template <typename Tiling>
bool GetBatchNormNDTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t, uint32_t, bool, Tiling& out,
                              bool = false) {
    tiling::BatchNormTiling plain;
    plain.originalBLength = original.GetDim(0);
    plain.meanVarSize = HighLevel::Elements(shape) / HighLevel::Larger(shape.GetDim(0), 1);
    plain.firstDimValueBack = 1.f / plain.originalBLength;
    return HighLevel::Assign(out, plain) && plain.originalBLength > 0;
}

template <typename Tiling>
void PadTilingFunc(const ge::Shape& shape, const ge::Shape& original, uint32_t, uint32_t, Tiling& out) {
    tiling::PadTiling plain;
    plain.srcHeight = shape.GetDim(0), plain.srcWidth = shape.GetDim(1), plain.srcOriWidth = original.GetDim(1);
    HighLevel::Assign(out, plain);
}
template <typename Tiling>
void UnPadTilingFunc(const ge::Shape& shape, uint32_t, uint32_t, Tiling& out) {
    tiling::UnPadTiling plain;
    plain.srcHeight = shape.GetDim(0), plain.srcWidth = shape.GetDim(1);
    HighLevel::Assign(out, plain);
}

template <typename Tiling>
void GetConfusionTransposeOnlyTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, Tiling& out) {
    tiling::ConfusionTransposeTiling plain;
    plain.param0 = shape.GetDim(0), plain.param1 = shape.GetDim(1);
    plain.param2 = shape.GetDim(2), plain.param3 = shape.GetDim(3);
    HighLevel::Assign(out, plain);
}
template <typename Tiling>
void GetTransposeTilingInfo(const ge::Shape& shape, uint32_t workBytes, uint32_t typeSize, uint32_t, Tiling& out) {
    GetConfusionTransposeOnlyTilingInfo(shape, workBytes, typeSize, out);
}
template <typename Tiling>
void GetConfusionTransposeTilingInfo(const ge::Shape& shape, uint32_t workBytes, uint32_t typeSize, uint32_t,
                                     Tiling& out) {
    GetConfusionTransposeOnlyTilingInfo(shape, workBytes, typeSize, out);
}

template <typename Tiling>
bool TopKTilingFunc(const platform_ascendc::PlatformAscendC&, int32_t inner, int32_t outter, int32_t k, uint32_t, bool,
                    TopKMode, bool, Tiling& out) {
    tiling::TopkTiling plain;
    plain.allDataSize = inner * outter, plain.innerDataSize = 2 * inner, plain.sortRepeat = inner / 32;
    plain.tmpLocalSize = HighLevel::TopKBytes(inner) / sizeof(float);
    plain.kAlignFourBytes = HighLevel::Groups(k, 8) * 8, plain.kAlignTwoBytes = HighLevel::Groups(k, 16) * 16;
    return HighLevel::Assign(out, plain) && inner % 32 == 0 && k > 0 && k <= inner;
}

}  // namespace AscendC
