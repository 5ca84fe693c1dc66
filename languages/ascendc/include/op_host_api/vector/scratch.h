// The scratch that high-level vector calls need, in bytes: the vendor's figures for A2 and A3.
#pragma once

#include "../../ascendc/high_level/options.h"
#include "../../ascendc/high_level/tiling_plans.h"
#include "../../op_host/graph/tensor.h"
#include "../../op_host/tiling/platform/platform_ascendc.h"

namespace AscendC {

namespace DavsimLowering::DavsimHighLevel {

inline int64_t Elements(const ge::Shape& shape) { return Larger(shape.GetShapeSize(), 1); }
inline int64_t LastAxis(const ge::Shape& shape) { return Larger(shape.GetDim(shape.GetDimNum() - 1), 1); }
inline int64_t RowCount(const ge::Shape& shape) { return Elements(shape) / LastAxis(shape); }

// A norm's shape is [B, S, H], perhaps with the unpadded H as a fourth number.
struct NormSize {
    int64_t batches, sequence, rows, width, length;

    NormSize(const ge::Shape& shape, const ge::Shape& original) : length(LastAxis(original)) {
        width = shape.GetDimNum() == 4 ? Larger(shape.GetDim(2), 1) : LastAxis(shape);
        rows = shape.GetDimNum() == 4 ? shape.GetDim(0) * shape.GetDim(1) : RowCount(shape);
        batches = shape.GetDimNum() > 2 ? Larger(shape.GetDim(0), 1) : 1, sequence = rows / batches;
    }
    NormSize(const ge::Shape& shape) : NormSize(shape, shape) {}
};

// A group norm's shape is [N, C, H, W].
struct GroupSize {
    int64_t images, channels, pixels, pitch, groups, width;

    GroupSize(const ge::Shape& shape, int64_t elementBytes, int64_t perImage)
        : images(shape.GetDim(0)), channels(shape.GetDim(1)), pixels(Elements(shape) / Larger(images * channels, 1)),
          pitch(Padded(pixels, PerBlock(elementBytes))), groups(images * perImage),
          width(channels / Larger(perImage, 1) * pitch) {}
};

// The sizes that take more than one formula of scratch_sizes.h, or that only hosts ask for.
namespace OnHost {

inline Sizes OfFloatRows(const ge::Shape& shape, int64_t rowFloats) {
    return ByTheRow(RowCount(shape), rowFloats * FLOAT_BYTES);
}

// In basic blocks, rows of 1,024 take a second repeat each.
inline int64_t FlashV2Row(int64_t width, int64_t elementBytes, int64_t statisticBytes, bool basic) {
    return Reported::FlashV2Row(width, elementBytes, PerBlock(statisticBytes), basic) +
           (basic && width == 1024 ? LANES : 0);
}
inline Sizes FlashV2(const ge::Shape& shape, int64_t elementBytes, int64_t statisticBytes, bool basic, bool packed) {
    const int64_t rows = RowCount(shape), width = LastAxis(shape);
    const bool wholeRepeats = basic && width % LANES == 0, blocks = basic && IsBasicBlock(rows, width);
    const int64_t fewest = packed ? Smaller(PerBlock(elementBytes), rows) : wholeRepeats ? 8 : 1;
    const int64_t most = blocks ? FewEnoughRows(rows, width) : rows;
    return {fewest * FlashV2Row(width, elementBytes, statisticBytes, wholeRepeats) * FLOAT_BYTES,
            most * FlashV2Row(width, elementBytes, statisticBytes, blocks) * FLOAT_BYTES};
}

inline Sizes RmsNorm(const NormSize& size, int64_t elementBytes) {
    const int64_t rowBytes = (elementBytes == FLOAT_BYTES ? 1 : 2) * size.width * FLOAT_BYTES;
    return {rowBytes + BLOCK_BYTES, size.rows * rowBytes + Padded(size.rows, PerBlock(elementBytes)) * FLOAT_BYTES};
}
inline Sizes Norm(const NormSize& size, int64_t elementBytes, bool reuse) {
    return Reported::Norm(size.rows, size.width, elementBytes, reuse);
}
inline Sizes Normalize(const ge::Shape& shape, int64_t gammaBytes, int64_t elementBytes) {
    return Reported::Normalize(RowCount(shape), Padded(LastAxis(shape), PerBlock(elementBytes)), gammaBytes);
}
inline Sizes SeparateNorm(const ge::Shape& shape, int64_t elementBytes) {
    const Sizes rest = Normalize(shape, elementBytes, elementBytes);
    const int64_t variances = BlocksOfFloats(RowCount(shape));
    return {variances + rest.least, variances + rest.most};
}
inline int64_t GradientCopies(int64_t elementBytes, bool reuse) {
    return elementBytes != FLOAT_BYTES ? 9 : reuse ? 4 : 6;
}
inline Sizes NormGradient(const NormSize& size, int64_t elementBytes, bool reuse) {
    const int64_t rowBytes = GradientCopies(elementBytes, reuse) * size.width * elementBytes;
    return {Smaller(size.rows, size.width) * rowBytes, Larger(size.rows, size.width) * rowBytes};
}
inline Sizes AffineGradient(const NormSize& size, int64_t elementBytes) {
    return ByTheRow(size.rows, (elementBytes == FLOAT_BYTES ? 2 : 4) * size.width * FLOAT_BYTES);
}
inline Sizes BatchNorm(int64_t rows, int64_t width, int64_t elementBytes, bool basic) {
    const int64_t statistics = 2 * BlocksOfFloats(width), fewest = basic ? LANES : PerBlock(elementBytes);
    return {3 * rows * fewest * FLOAT_BYTES + statistics, 3 * BlocksOfFloats(rows * width) + statistics};
}

inline bool FitsRmsBlocks(const NormSize& size) { return IsBasicBlock(size.rows, size.width) && size.width < 2048; }

enum class Reduction { SUM, PRODUCT, COMPARISON };
inline int64_t Reduce(Reduction kind, const ge::Shape& shape, ge::DataType type, ReducePattern pattern, bool reuse) {
    const int64_t rows = RowCount(shape), length = LastAxis(shape), elementBytes = ge::DavsimBits(type) / 8;
    if (pattern != ReducePattern::AR) return reuse ? 0 : Reported::ReducedColumns(rows, length, elementBytes);
    if (elementBytes == 1) return Reported::RowsOfBytes(rows, length);
    if (kind == Reduction::PRODUCT) return reuse ? REPEAT_BYTES : Reported::MultipliedRows(rows, length);
    if (reuse) return 0;
    return kind == Reduction::SUM ? Reported::SummedRows(rows, length)
                                  : Reported::ComparedRows(rows, length, elementBytes);
}

inline Sizes AntiQuant(const ge::Shape& shape, const ge::Shape& scales, bool transposed, ge::DataType result) {
    if (result == ge::DT_FLOAT16) return {};
    return Reported::AntiQuant(Elements(shape), shape.GetDim(0), Elements(scales), transposed);
}

inline Sizes Select(const ge::Shape& first, const ge::Shape& second, const ge::Shape& mask, int64_t maskBytes,
                    bool reuse) {
    const ge::Shape& shape = Elements(first) > 1 ? first : second;
    const bool copied = !reuse && LastAxis(mask) != LastAxis(shape) && LastAxis(mask) > 1;
    return Reported::Select(Elements(shape), copied ? Elements(shape) * maskBytes : 0);
}

inline Sizes TransData(const ge::Shape& from, const ge::Shape& to, const TransDataConfig& config) {
    constexpr DataFormat WEIGHTS{7};  // FRACTAL_Z_3D. Only kernels have the names.
    const bool toPlain = to.GetDimNum() == 5;
    const ge::Shape& plain = toPlain ? to : from;
    return Always(Reported::TransData(plain.GetDim(0), plain.GetDim(1), plain.GetDim(2),
                                      plain.GetDim(3) * plain.GetDim(4), toPlain,
                                      config.srcFormat == WEIGHTS || config.dstFormat == WEIGHTS));
}

inline bool IsTensor(const ge::Shape& shape) { return shape.GetDimNum() != 1 || shape.GetDim(0) != 1; }

}  // namespace OnHost

}  // namespace DavsimLowering::DavsimHighLevel

namespace DavsimHighLevel = DavsimLowering::DavsimHighLevel;

#define DAVSIM_RESULTS uint32_t& maxValue, uint32_t& minValue
#define DAVSIM_SOURCE const ge::Shape& shape, uint32_t typeSize
#define DAVSIM_PLATFORM_PARAMETER const platform_ascendc::PlatformAscendC&

// The helpers differ in their parameters, and in whether they give both sizes or one.
#define DAVSIM_BOTH_IF(Name, possible, sizes, ...)      \
    inline bool Get##Name##MaxMinTmpSize(__VA_ARGS__) { \
        using namespace DavsimLowering::DavsimHighLevel;            \
        if (!(possible)) return false;                  \
        const Sizes found = sizes;                      \
        maxValue = found.most, minValue = found.least;  \
        return true;                                    \
    }
#define DAVSIM_BOTH(Name, sizes, ...) DAVSIM_BOTH_IF(Name, true, (sizes), __VA_ARGS__)
#define DAVSIM_ONE(Name, size, ...)          \
    inline uint32_t Name(__VA_ARGS__) {      \
        using namespace DavsimLowering::DavsimHighLevel; \
        return size;                         \
    }
#define DAVSIM_EACH(Name, sizes, ...)                            \
    DAVSIM_ONE(Get##Name##MaxTmpSize, (sizes).most, __VA_ARGS__) \
    DAVSIM_ONE(Get##Name##MinTmpSize, (sizes).least, __VA_ARGS__)
#define DAVSIM_FACTORS(Name, times, extra, ...)                                                        \
    inline void Get##Name##TmpBufferFactorSize(__VA_ARGS__ uint32_t& multiple, uint32_t& extraBytes) { \
        using namespace DavsimLowering::DavsimHighLevel;                                                           \
        multiple = times, extraBytes = extra;                                                          \
    }
#define DAVSIM_USUAL(Name, sizes) DAVSIM_BOTH(Name, sizes, DAVSIM_SOURCE, bool reuse, DAVSIM_RESULTS)
#define DAVSIM_MULTIPLES(Name) Reported::Name.For(Elements(shape), typeSize, reuse)
#define DAVSIM_TYPE_FACTORS(Name, times) DAVSIM_FACTORS(Name, times, 0, uint32_t typeSize, )
#define DAVSIM_ELEMENTWISE(Name)               \
    DAVSIM_USUAL(Name, DAVSIM_MULTIPLES(Name)) \
    DAVSIM_TYPE_FACTORS(Name, Reported::Name.For(typeSize))

DAVSIM_ELEMENTWISE(Floor)
DAVSIM_ELEMENTWISE(Ceil)
DAVSIM_ELEMENTWISE(Trunc)
DAVSIM_ELEMENTWISE(Round)
DAVSIM_ELEMENTWISE(Frac)
DAVSIM_ELEMENTWISE(Fmod)
DAVSIM_ELEMENTWISE(Sign)
DAVSIM_ELEMENTWISE(Xor)
DAVSIM_ELEMENTWISE(Log)
DAVSIM_ELEMENTWISE(Log10)
DAVSIM_ELEMENTWISE(Sinh)
DAVSIM_ELEMENTWISE(Cosh)
DAVSIM_ELEMENTWISE(Tanh)
DAVSIM_ELEMENTWISE(Asinh)
DAVSIM_ELEMENTWISE(Atanh)
DAVSIM_ELEMENTWISE(Sin)
DAVSIM_ELEMENTWISE(Cos)
DAVSIM_ELEMENTWISE(Tan)
DAVSIM_ELEMENTWISE(Asin)
DAVSIM_ELEMENTWISE(Acos)
DAVSIM_ELEMENTWISE(Atan)
DAVSIM_ELEMENTWISE(Erf)
DAVSIM_ELEMENTWISE(Erfc)
DAVSIM_ELEMENTWISE(Digamma)
DAVSIM_ELEMENTWISE(Sigmoid)
DAVSIM_ELEMENTWISE(GeGLU)

// The factors of these are not those of their sizes, or their sizes are no plain multiples.
DAVSIM_USUAL(Acosh, (Sizes{DAVSIM_MULTIPLES(Acosh).least, Larger(Elements(shape) * FLOAT_BYTES, 256 * typeSize)}))
DAVSIM_TYPE_FACTORS(Acosh, Reported::Acosh.For(typeSize))
DAVSIM_USUAL(Axpy, DAVSIM_MULTIPLES(Axpy))
DAVSIM_TYPE_FACTORS(Axpy, (Multiples{1, 4}.For(typeSize)))
DAVSIM_USUAL(Lgamma, DAVSIM_MULTIPLES(Lgamma))
DAVSIM_TYPE_FACTORS(Lgamma, (Multiples{8, 13}.For(typeSize)))
DAVSIM_USUAL(Log2, Reported::Log2(Elements(shape), typeSize))
DAVSIM_TYPE_FACTORS(Log2, (Multiples{0, 2}.For(typeSize)))
DAVSIM_USUAL(Exp, Reported::FloatArrays(Reported::ExpArrays(typeSize, reuse), Elements(shape)))
DAVSIM_TYPE_FACTORS(Exp, (Multiples{3, 8}.For(typeSize)))
DAVSIM_USUAL(Clamp, (Sizes{8 * PerBlock(typeSize), Larger(8 * PerBlock(typeSize), Elements(shape))}))
DAVSIM_TYPE_FACTORS(Clamp, 1)
DAVSIM_USUAL(ReGlu, typeSize == FLOAT_BYTES ? Always(REPEAT_BYTES) : DAVSIM_MULTIPLES(ReGlu))
DAVSIM_TYPE_FACTORS(ReGlu, Reported::ReGlu.For(typeSize))

DAVSIM_BOTH(Round, DAVSIM_MULTIPLES(Round), DAVSIM_PLATFORM_PARAMETER, DAVSIM_SOURCE, bool reuse, DAVSIM_RESULTS)
DAVSIM_FACTORS(Round, Reported::Round.For(typeSize), 0, DAVSIM_PLATFORM_PARAMETER, uint32_t typeSize, )
DAVSIM_BOTH(Power,
            Reported::Power(Elements(OnHost::IsTensor(a) ? a : b), typeSize, integers,
                            OnHost::IsTensor(a) && OnHost::IsTensor(b)),
            const ge::Shape& a, const ge::Shape& b, bool integers, uint32_t typeSize, bool, DAVSIM_RESULTS)
DAVSIM_FACTORS(Power, Reported::PowerArrays(typeSize, integers, bases && exponents) * PerBlock(typeSize) / 8,
               integers ? 0 : REPEAT_BYTES, bool bases, bool exponents, bool integers, uint32_t typeSize, )

// One helper serves all three forms of Gelu.
DAVSIM_BOTH(Gelu, Reported::Gelu(Elements(shape)), DAVSIM_SOURCE, DAVSIM_RESULTS)
DAVSIM_EACH(Gelu, Reported::Gelu(Elements(shape)), DAVSIM_SOURCE)
DAVSIM_BOTH(SwiGLU, DAVSIM_MULTIPLES(SwiGLU), DAVSIM_SOURCE, DAVSIM_RESULTS, bool reuse)
DAVSIM_TYPE_FACTORS(SwiGLU, Reported::SwiGLU.For(typeSize))
inline void GetSiluTmpSize(const ge::Shape&, uint32_t, bool, DAVSIM_RESULTS) { maxValue = minValue = 0; }
inline void GetSwishTmpSize(const ge::Shape&, uint32_t, bool, DAVSIM_RESULTS) { maxValue = minValue = 0; }
DAVSIM_BOTH(Arange, Sizes{}, DAVSIM_RESULTS)
DAVSIM_BOTH(ArithProgression, Sizes{}, DAVSIM_RESULTS)

#define DAVSIM_ROWS(Row, ...) OnHost::OfFloatRows(shape, Reported::Row(LastAxis(shape), __VA_ARGS__))
DAVSIM_EACH(SoftMax, DAVSIM_ROWS(SoftMaxRow, PerBlock(typeSize)), DAVSIM_SOURCE, bool)
DAVSIM_EACH(LogSoftMax, DAVSIM_ROWS(SoftMaxRow, PerBlock(typeSize)), DAVSIM_SOURCE, bool)
DAVSIM_EACH(SoftMaxFlash, DAVSIM_ROWS(FlashRow, PerBlock(typeSize), update), DAVSIM_SOURCE, bool update, bool)
DAVSIM_EACH(SoftMaxFlashV2, OnHost::FlashV2(shape, typeSize, statisticSize, basic, packed), DAVSIM_SOURCE,
            uint32_t statisticSize, bool, bool basic = false, bool packed = false)
DAVSIM_BOTH(SoftMaxFlashV3, DAVSIM_ROWS(FlashV3Row, PerBlock(statisticSize)), DAVSIM_SOURCE, uint32_t statisticSize,
            DAVSIM_RESULTS, bool, bool = false)
DAVSIM_EACH(SoftMaxGrad, DAVSIM_ROWS(SoftMaxGradRow, typeSize, front), DAVSIM_SOURCE, bool front, bool)

DAVSIM_BOTH(Sum, Always(Reported::Sum(length, typeSize)), uint32_t length, uint32_t typeSize, bool, DAVSIM_RESULTS)
DAVSIM_BOTH(Mean, Always(Reported::Mean(length, typeSize, sumSize)), uint32_t length, uint32_t typeSize,
            uint32_t sumSize, bool, DAVSIM_RESULTS)
DAVSIM_TYPE_FACTORS(Mean, 1)
#define DAVSIM_REDUCTION(Name, KIND)                                                                   \
    DAVSIM_BOTH(Name, Always(OnHost::Reduce(OnHost::Reduction::KIND, shape, type, pattern, reuse)),    \
                const ge::Shape& shape, ge::DataType type, ReducePattern pattern, bool, bool reuse, DAVSIM_RESULTS)
DAVSIM_REDUCTION(ReduceSum, SUM)
DAVSIM_REDUCTION(ReduceMean, SUM)
DAVSIM_REDUCTION(ReduceProd, PRODUCT)
DAVSIM_REDUCTION(ReduceMax, COMPARISON)
DAVSIM_REDUCTION(ReduceMin, COMPARISON)
DAVSIM_REDUCTION(ReduceAny, COMPARISON)
DAVSIM_REDUCTION(ReduceAll, COMPARISON)
DAVSIM_USUAL(ReduceXorSum, Always(Reported::XorSum(Elements(shape), reuse)))
DAVSIM_BOTH(CumSum, Reported::CumSum(RowCount(shape), LastAxis(shape), typeSize, lastAxis), DAVSIM_SOURCE,
            bool lastAxis, bool, DAVSIM_RESULTS)

DAVSIM_BOTH_IF(RmsNorm, !basic || OnHost::FitsRmsBlocks(shape), OnHost::RmsNorm(shape, typeSize), DAVSIM_SOURCE,
               DAVSIM_RESULTS, bool basic = false)
DAVSIM_USUAL(LayerNorm, OnHost::Norm(shape, typeSize, reuse))
DAVSIM_BOTH(LayerNorm, OnHost::SeparateNorm(shape, typeSize), DAVSIM_SOURCE, bool, bool, bool, DAVSIM_RESULTS)
DAVSIM_BOTH(Normalize, OnHost::Normalize(shape, gammaSize, typeSize), const ge::Shape& shape, uint32_t gammaSize,
            uint32_t typeSize, bool, bool, bool, DAVSIM_RESULTS)
DAVSIM_BOTH_IF(DeepNorm, !basic || IsBasicBlock(RowCount(shape), LastAxis(shape)), OnHost::Norm(shape, typeSize, reuse),
               DAVSIM_SOURCE, bool reuse, bool basic, DAVSIM_RESULTS)
DAVSIM_USUAL(LayerNormGrad, OnHost::NormGradient(shape, typeSize, reuse))
DAVSIM_USUAL(LayerNormGradBeta, OnHost::AffineGradient(shape, typeSize))
DAVSIM_BOTH(GroupNorm,
            Reported::Norm(shape.GetDim(0) * groups, GroupSize(shape, typeSize, groups).width, typeSize, reuse),
            DAVSIM_SOURCE, bool reuse, uint32_t groups, DAVSIM_RESULTS)
DAVSIM_BOTH_IF(BatchNorm, !basic || IsBasicBlock(original.GetDim(0), shape.GetDim(1) * shape.GetDim(2)),
               OnHost::BatchNorm(original.GetDim(0), shape.GetDim(1) * shape.GetDim(2), typeSize, basic),
               const ge::Shape& shape, const ge::Shape& original, uint32_t typeSize, bool, DAVSIM_RESULTS,
               bool basic = false)
DAVSIM_BOTH(WelfordUpdate, Reported::WelfordUpdate(Elements(shape), typeSize, reuse), DAVSIM_SOURCE, uint32_t,
            bool reuse, bool, DAVSIM_RESULTS)
DAVSIM_USUAL(WelfordFinalize, Reported::WelfordFinalize(shape.GetDim(0)))

DAVSIM_BOTH(BroadCast,
            Reported::Broadcast(Elements(source), RowCount(shape), LastAxis(shape), typeSize, LastAxis(source) == 1),
            DAVSIM_PLATFORM_PARAMETER, const ge::Shape& source, DAVSIM_SOURCE, bool, DAVSIM_RESULTS)
DAVSIM_BOTH(Pad, Reported::Pad(Elements(shape)), DAVSIM_SOURCE, DAVSIM_RESULTS)
DAVSIM_BOTH(UnPad, Sizes{}, DAVSIM_PLATFORM_PARAMETER, DAVSIM_SOURCE, DAVSIM_RESULTS)
DAVSIM_BOTH(Transpose, Reported::Transpose(type, shape.GetDim(2), typeSize), DAVSIM_SOURCE, uint32_t type,
            DAVSIM_RESULTS)
DAVSIM_BOTH(ConfusionTranspose, Reported::Transpose(type, shape.GetDim(2), typeSize), DAVSIM_SOURCE, uint32_t type,
            DAVSIM_RESULTS)
DAVSIM_BOTH(TransData, OnHost::TransData(from, to, config), DAVSIM_PLATFORM_PARAMETER, const ge::Shape& from,
            const ge::Shape& to, ge::DataType, const TransDataConfig& config, DAVSIM_RESULTS)

#define DAVSIM_ANTIQUANT \
    const ge::Shape &shape, const ge::Shape &scales, bool transposed, ge::DataType, ge::DataType result
#define DAVSIM_ANTIQUANT_SIZES OnHost::AntiQuant(shape, scales, transposed, result)
DAVSIM_BOTH(AscendQuant, Reported::Quant(Elements(shape)), DAVSIM_SOURCE, DAVSIM_RESULTS)
DAVSIM_BOTH(AscendDequant, Reported::Dequant(RowCount(shape), LastAxis(shape)), DAVSIM_SOURCE, DAVSIM_RESULTS)
DAVSIM_BOTH(AscendAntiQuant, DAVSIM_ANTIQUANT_SIZES, DAVSIM_ANTIQUANT, DAVSIM_RESULTS)
DAVSIM_EACH(AscendAntiQuant, DAVSIM_ANTIQUANT_SIZES, DAVSIM_ANTIQUANT)
DAVSIM_FACTORS(AscendQuant, 2, 0, )
DAVSIM_FACTORS(AscendDequant, shape.GetDimNum() == 2 ? 1 : 2, 8 + LANES + shape.GetDim(1), const ge::Shape& shape, )
DAVSIM_FACTORS(AscendAntiQuant, result != ge::DT_FLOAT16 && Elements(scales) == 1 ? 1 : 0,
               Elements(scales) == 1 ? 0 : DAVSIM_ANTIQUANT_SIZES.most, DAVSIM_ANTIQUANT, )

#define DAVSIM_SELECT \
    const ge::Shape &a, const ge::Shape &b, uint32_t, const ge::Shape &mask, uint32_t maskSize, bool reuse
#define DAVSIM_SELECTION(Name)                                                                    \
    DAVSIM_BOTH(Name, OnHost::Select(a, b, mask, maskSize, reuse), DAVSIM_SELECT, DAVSIM_RESULTS) \
    DAVSIM_EACH(Name, OnHost::Select(a, b, mask, maskSize, reuse), DAVSIM_SELECT)
DAVSIM_SELECTION(Select)
DAVSIM_SELECTION(SelectWithBytesMask)
DAVSIM_USUAL(DropOut, Reported::DropOut(Elements(shape)))
DAVSIM_EACH(DropOut, Reported::DropOut(Elements(shape)), DAVSIM_SOURCE, bool)

DAVSIM_BOTH(TopK, Always(Reported::TopK(outter, inner, mode == TopKMode::TOPK_NSMALL, indexed, largest)),
            DAVSIM_PLATFORM_PARAMETER, int32_t inner, int32_t outter, bool, bool indexed, TopKMode mode, bool largest,
            uint32_t, DAVSIM_RESULTS)

// For `Sort` and `Concat` of the basic API: a pair of score and index takes eight bytes.
inline uint32_t GetSortTmpSize(DAVSIM_PLATFORM_PARAMETER, uint32_t count, uint32_t) { return 8 * count; }
DAVSIM_BOTH(Sort, Always(8 * Elements(shape)), const ge::Shape& shape, ge::DataType, ge::DataType, bool,
            const SortConfig&, DAVSIM_RESULTS)
inline uint32_t GetConcatTmpSize(DAVSIM_PLATFORM_PARAMETER, uint32_t, uint32_t) { return 0; }

#undef DAVSIM_RESULTS
#undef DAVSIM_SOURCE
#undef DAVSIM_PLATFORM_PARAMETER
#undef DAVSIM_BOTH_IF
#undef DAVSIM_BOTH
#undef DAVSIM_ONE
#undef DAVSIM_EACH
#undef DAVSIM_FACTORS
#undef DAVSIM_USUAL
#undef DAVSIM_MULTIPLES
#undef DAVSIM_TYPE_FACTORS
#undef DAVSIM_ELEMENTWISE
#undef DAVSIM_ROWS
#undef DAVSIM_REDUCTION
#undef DAVSIM_ANTIQUANT
#undef DAVSIM_ANTIQUANT_SIZES
#undef DAVSIM_SELECT
#undef DAVSIM_SELECTION

}  // namespace AscendC
