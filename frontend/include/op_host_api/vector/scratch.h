// The scratch that high-level vector calls need, in bytes. These are the sizes of davsim's sequences, not the vendor's.
#pragma once

#include "../../ascendc/high_level/options.h"
#include "../../ascendc/high_level/scratch_sizes.h"
#include "../../op_host/graph/tensor.h"
#include "../../op_host/tiling/platform/platform_ascendc.h"

namespace AscendC {

namespace Lowering::HighLevel {

struct Sizes {
    uint32_t most, least;
    bool Into(uint32_t& maxValue, uint32_t& minValue) const { return maxValue = most, minValue = least, true; }
};

inline Sizes SizesOf(const Need& need, int64_t repeats, int64_t elementBytes = 4) {
    return {static_cast<uint32_t>(need.Most(repeats, elementBytes)),
            static_cast<uint32_t>(need.Least(repeats, elementBytes))};
}
inline int64_t Elements(const ge::Shape& shape) { return Larger(shape.GetShapeSize(), 1); }
inline int64_t LastAxis(const ge::Shape& shape) { return Larger(shape.GetDim(shape.GetDimNum() - 1), 1); }

inline Sizes ForElements(const Need& need, const ge::Shape& shape, int64_t elementBytes = 4) {
    return SizesOf(need, Groups(Elements(shape), LANES), elementBytes);
}
inline Sizes ForRows(const Need& need, const ge::Shape& shape, int64_t elementBytes = 4) {
    return SizesOf(need, RepeatsOfRows(Elements(shape) / LastAxis(shape), LastAxis(shape)), elementBytes);
}

// A layer norm's shape may have the unpadded length of a row as a fourth number.
inline ge::Shape WithoutOriginal(const ge::Shape& shape) {
    return shape.GetDimNum() == 4 ? ge::Shape({shape.GetDim(0), shape.GetDim(1), shape.GetDim(2)}) : shape;
}

// Scratch as a multiple of the source's size, and a constant. Bits and statistics take less than one more multiple.
inline void Factors(const Need& need, int64_t elementBytes, uint32_t& multiple, uint32_t& extraBytes) {
    multiple = Groups(4 * need.Registers(elementBytes), Larger(elementBytes, 1)) + (need.selects || need.statistics);
    multiple = Larger(multiple, 1);  // Tiling functions divide by it.
    extraBytes = need.statistics * REPEAT_BYTES;
}

}  // namespace Lowering::HighLevel

namespace HighLevel = Lowering::HighLevel;

#define DAVSIM_RESULTS uint32_t& maxValue, uint32_t& minValue
#define DAVSIM_SOURCE const ge::Shape& shape, uint32_t typeSize
#define DAVSIM_PLATFORM_PARAMETER const platform_ascendc::PlatformAscendC&
#define DAVSIM_ELEMENTS(need) HighLevel::ForElements(HighLevel::Needs::need, shape, typeSize)
#define DAVSIM_FLOATS(need) HighLevel::ForElements(HighLevel::Needs::need, shape)
#define DAVSIM_ROWS(need) HighLevel::ForRows(HighLevel::Needs::need, shape)

// The helpers differ in their parameters, and in whether they give both sizes or one.
#define DAVSIM_BOTH(Name, sizes, ...) \
    inline bool Get##Name##MaxMinTmpSize(__VA_ARGS__) { return sizes.Into(maxValue, minValue); }
#define DAVSIM_EACH(Name, sizes, ...)                                         \
    inline uint32_t Get##Name##MaxTmpSize(__VA_ARGS__) { return sizes.most; } \
    inline uint32_t Get##Name##MinTmpSize(__VA_ARGS__) { return sizes.least; }
#define DAVSIM_FACTORS(Name, need, typeBytes, ...)                                                     \
    inline void Get##Name##TmpBufferFactorSize(__VA_ARGS__ uint32_t& multiple, uint32_t& extraBytes) { \
        HighLevel::Factors(HighLevel::Needs::need, typeBytes, multiple, extraBytes);                   \
    }
#define DAVSIM_USUAL(Name, sizes) DAVSIM_BOTH(Name, sizes, DAVSIM_SOURCE, bool, DAVSIM_RESULTS)
#define DAVSIM_ELEMENTWISE(Name, need)        \
    DAVSIM_USUAL(Name, DAVSIM_ELEMENTS(need)) \
    DAVSIM_FACTORS(Name, need, typeSize, uint32_t typeSize, )

DAVSIM_ELEMENTWISE(Floor, InFloat)
DAVSIM_ELEMENTWISE(Ceil, InFloat)
DAVSIM_ELEMENTWISE(Trunc, InFloat)
DAVSIM_ELEMENTWISE(Round, InFloat)
DAVSIM_ELEMENTWISE(Frac, Frac)
DAVSIM_ELEMENTWISE(Fmod, Fmod)
DAVSIM_ELEMENTWISE(Sign, None)
DAVSIM_ELEMENTWISE(Xor, Xor)
DAVSIM_ELEMENTWISE(Axpy, Axpy)
DAVSIM_ELEMENTWISE(Log, None)
DAVSIM_ELEMENTWISE(Log10, None)
DAVSIM_ELEMENTWISE(Log2, InFloat)
DAVSIM_ELEMENTWISE(Exp, None)
DAVSIM_ELEMENTWISE(Sinh, Sinh)
DAVSIM_ELEMENTWISE(Cosh, Cosh)
DAVSIM_ELEMENTWISE(Tanh, Tanh)
DAVSIM_ELEMENTWISE(Asinh, Asinh)
DAVSIM_ELEMENTWISE(Acosh, Acosh)
DAVSIM_ELEMENTWISE(Atanh, Atanh)
DAVSIM_ELEMENTWISE(Sin, Sin)
DAVSIM_ELEMENTWISE(Cos, Sin)
DAVSIM_ELEMENTWISE(Tan, Tan)
DAVSIM_ELEMENTWISE(Asin, Atan)
DAVSIM_ELEMENTWISE(Acos, Atan)
DAVSIM_ELEMENTWISE(Atan, Atan)
DAVSIM_ELEMENTWISE(Erf, Erf)
DAVSIM_ELEMENTWISE(Erfc, Erfc)
DAVSIM_ELEMENTWISE(Lgamma, Gamma)
DAVSIM_ELEMENTWISE(Digamma, Gamma)
DAVSIM_ELEMENTWISE(Sigmoid, Sigmoid)
DAVSIM_ELEMENTWISE(GeGLU, Glu)
DAVSIM_ELEMENTWISE(ReGlu, Glu)

inline void GetClampMaxMinTmpSize(const ge::Shape&, uint32_t, bool, DAVSIM_RESULTS) { maxValue = minValue = 0; }
inline void GetClampTmpBufferFactorSize(uint32_t, uint32_t& multiple, uint32_t& extraBytes) {
    multiple = 1, extraBytes = 0;
}
DAVSIM_BOTH(Round, DAVSIM_ELEMENTS(InFloat), DAVSIM_PLATFORM_PARAMETER, DAVSIM_SOURCE, bool, DAVSIM_RESULTS)
DAVSIM_FACTORS(Round, InFloat, typeSize, DAVSIM_PLATFORM_PARAMETER, uint32_t typeSize, )
DAVSIM_BOTH(Power, HighLevel::ForElements(HighLevel::Needs::Power, HighLevel::Elements(a) > 1 ? a : b, typeSize),
            const ge::Shape& a, const ge::Shape& b, bool, uint32_t typeSize, bool, DAVSIM_RESULTS)
DAVSIM_FACTORS(Power, Power, typeSize, bool, bool, bool, uint32_t typeSize, )

// One helper serves all three forms of Gelu.
DAVSIM_BOTH(Gelu, DAVSIM_ELEMENTS(FasterGeluV2), DAVSIM_SOURCE, DAVSIM_RESULTS)
DAVSIM_EACH(Gelu, DAVSIM_ELEMENTS(FasterGeluV2), DAVSIM_SOURCE)
DAVSIM_BOTH(SwiGLU, DAVSIM_ELEMENTS(Glu), DAVSIM_SOURCE, DAVSIM_RESULTS, bool)
DAVSIM_FACTORS(SwiGLU, Glu, typeSize, uint32_t typeSize, )
inline void GetSiluTmpSize(const ge::Shape&, uint32_t, bool, DAVSIM_RESULTS) { maxValue = minValue = 0; }
inline void GetSwishTmpSize(const ge::Shape&, uint32_t, bool, DAVSIM_RESULTS) { maxValue = minValue = 0; }
inline void GetArangeMaxMinTmpSize(DAVSIM_RESULTS) { maxValue = minValue = 0; }
inline void GetArithProgressionMaxMinTmpSize(DAVSIM_RESULTS) { maxValue = minValue = 0; }

DAVSIM_EACH(SoftMax, DAVSIM_ROWS(SoftMax), DAVSIM_SOURCE, bool)
DAVSIM_EACH(LogSoftMax, DAVSIM_ROWS(SoftMax), DAVSIM_SOURCE, bool)
DAVSIM_EACH(SoftMaxFlash, DAVSIM_ROWS(SoftMax), DAVSIM_SOURCE, bool, bool)
DAVSIM_EACH(SoftMaxFlashV2, DAVSIM_ROWS(SoftMax), DAVSIM_SOURCE, uint32_t, bool, bool = false, bool = false)
DAVSIM_BOTH(SoftMaxFlashV3, DAVSIM_ROWS(SoftMaxV3), DAVSIM_SOURCE, uint32_t, DAVSIM_RESULTS, bool, bool = false)
DAVSIM_EACH(SoftMaxGrad, DAVSIM_ROWS(SoftMax), DAVSIM_SOURCE, bool, bool)

// These are not told how many rows there are.
#define DAVSIM_ANY_ROWS HighLevel::SizesOf(HighLevel::Needs::Reduce, HighLevel::RepeatsOfRows(8, length), typeSize)
DAVSIM_BOTH(Sum, DAVSIM_ANY_ROWS, uint32_t length, uint32_t typeSize, bool, DAVSIM_RESULTS)
DAVSIM_BOTH(Mean, DAVSIM_ANY_ROWS, uint32_t length, uint32_t typeSize, uint32_t, bool, DAVSIM_RESULTS)
DAVSIM_FACTORS(Mean, Reduce, typeSize, uint32_t typeSize, )
#define DAVSIM_REDUCTION(Name, simple)                                                                         \
    DAVSIM_BOTH(Name, (simple && ge::DavsimBits(type) == 32 ? DAVSIM_ROWS(Reduce) : DAVSIM_ROWS(ReduceBytes)), \
                const ge::Shape& shape, ge::DataType type, ReducePattern, bool, bool, DAVSIM_RESULTS)
DAVSIM_REDUCTION(ReduceSum, true)
DAVSIM_REDUCTION(ReduceMean, true)
DAVSIM_REDUCTION(ReduceProd, false)
DAVSIM_REDUCTION(ReduceMax, true)
DAVSIM_REDUCTION(ReduceMin, true)
DAVSIM_REDUCTION(ReduceAny, true)
DAVSIM_REDUCTION(ReduceAll, true)
DAVSIM_USUAL(ReduceXorSum, DAVSIM_FLOATS(ReduceBytes))
DAVSIM_BOTH(CumSum, DAVSIM_ELEMENTS(CumSum), DAVSIM_SOURCE, bool, bool, DAVSIM_RESULTS)

#define DAVSIM_NORM(need) HighLevel::ForRows(HighLevel::Needs::need, HighLevel::WithoutOriginal(shape))
DAVSIM_BOTH(RmsNorm, DAVSIM_NORM(Norm), DAVSIM_SOURCE, DAVSIM_RESULTS, bool = false)
DAVSIM_USUAL(LayerNorm, DAVSIM_NORM(Norm))
DAVSIM_BOTH(LayerNorm, DAVSIM_NORM(Norm), DAVSIM_SOURCE, bool, bool, bool, DAVSIM_RESULTS)
DAVSIM_BOTH(Normalize, DAVSIM_NORM(Norm), DAVSIM_SOURCE, uint32_t, bool, bool, bool, DAVSIM_RESULTS)
DAVSIM_BOTH(DeepNorm, DAVSIM_NORM(Norm), DAVSIM_SOURCE, bool, bool, DAVSIM_RESULTS)
DAVSIM_USUAL(LayerNormGrad, DAVSIM_NORM(NormGrad))
DAVSIM_USUAL(LayerNormGradBeta, DAVSIM_NORM(Columns))
DAVSIM_BOTH(GroupNorm, DAVSIM_ROWS(NormGrad), DAVSIM_SOURCE, bool, uint32_t, DAVSIM_RESULTS)
DAVSIM_BOTH(BatchNorm, DAVSIM_FLOATS(Columns), const ge::Shape& shape, const ge::Shape&, uint32_t, bool, DAVSIM_RESULTS,
            bool = false)
DAVSIM_BOTH(WelfordUpdate, DAVSIM_ELEMENTS(Welford), DAVSIM_SOURCE, uint32_t, bool, bool, DAVSIM_RESULTS)
DAVSIM_USUAL(WelfordFinalize, DAVSIM_FLOATS(NormGrad))

// Only rows that end inside a block need gathering.
inline void GetBroadCastMaxMinTmpSize(DAVSIM_PLATFORM_PARAMETER, const ge::Shape& source, DAVSIM_SOURCE, bool,
                                      DAVSIM_RESULTS) {
    using namespace HighLevel;
    const int64_t given = Elements(source);
    if (given == Elements(shape) || LastAxis(source) > 1) maxValue = minValue = 0;
    else if (typeSize == 1 || (given > 1 && LastAxis(shape) * typeSize % BLOCK_BYTES != 0))
        DAVSIM_FLOATS(Permute).Into(maxValue, minValue);
    else SizesOf(Needs::Reduce, given == 1 ? 1 : 2 * Groups(given, 16)).Into(maxValue, minValue);
}
DAVSIM_BOTH(Pad, DAVSIM_ROWS(Permute), DAVSIM_SOURCE, DAVSIM_RESULTS)
DAVSIM_BOTH(UnPad, DAVSIM_ROWS(Permute), DAVSIM_PLATFORM_PARAMETER, DAVSIM_SOURCE, DAVSIM_RESULTS)
DAVSIM_BOTH(Transpose, DAVSIM_ROWS(Permute), DAVSIM_SOURCE, uint32_t, DAVSIM_RESULTS)
DAVSIM_BOTH(TransData, DAVSIM_ROWS(Permute), DAVSIM_PLATFORM_PARAMETER, const ge::Shape&, const ge::Shape& shape,
            ge::DataType, const TransDataConfig&, DAVSIM_RESULTS)
DAVSIM_BOTH(ConfusionTranspose, DAVSIM_ROWS(Permute), DAVSIM_SOURCE, uint32_t, DAVSIM_RESULTS)

#define DAVSIM_ANTIQUANT const ge::Shape& shape, const ge::Shape&, bool, ge::DataType, ge::DataType
DAVSIM_BOTH(AscendQuant, DAVSIM_ROWS(Quantise), DAVSIM_SOURCE, DAVSIM_RESULTS)
DAVSIM_BOTH(AscendDequant, DAVSIM_ROWS(Quantise), DAVSIM_SOURCE, DAVSIM_RESULTS)
DAVSIM_BOTH(AscendAntiQuant, DAVSIM_ROWS(Quantise), DAVSIM_ANTIQUANT, DAVSIM_RESULTS)
DAVSIM_EACH(AscendAntiQuant, DAVSIM_ROWS(Quantise), DAVSIM_ANTIQUANT)
DAVSIM_FACTORS(AscendQuant, Quantise, 2, )
DAVSIM_FACTORS(AscendDequant, Quantise, 4, const ge::Shape&, )
DAVSIM_FACTORS(AscendAntiQuant, Quantise, 2, DAVSIM_ANTIQUANT, )

#define DAVSIM_SELECT const ge::Shape&, const ge::Shape&, uint32_t, const ge::Shape& shape, uint32_t, bool
DAVSIM_BOTH(Select, DAVSIM_ROWS(Masking), DAVSIM_SELECT, DAVSIM_RESULTS)
DAVSIM_EACH(Select, DAVSIM_ROWS(Masking), DAVSIM_SELECT)
DAVSIM_BOTH(SelectWithBytesMask, DAVSIM_ROWS(Masking), DAVSIM_SELECT, DAVSIM_RESULTS)
DAVSIM_EACH(SelectWithBytesMask, DAVSIM_ROWS(Masking), DAVSIM_SELECT)
DAVSIM_USUAL(DropOut, DAVSIM_ROWS(Masking))
DAVSIM_EACH(DropOut, DAVSIM_ROWS(Masking), DAVSIM_SOURCE, bool)

inline bool GetTopKMaxMinTmpSize(DAVSIM_PLATFORM_PARAMETER, int32_t inner, int32_t, bool, bool, TopKMode, bool,
                                 uint32_t, DAVSIM_RESULTS) {
    maxValue = minValue = HighLevel::TopKBytes(inner);
    return true;
}
// For `Sort` and `Concat` of the basic API: a pair of score and index takes eight bytes.
inline uint32_t GetSortTmpSize(DAVSIM_PLATFORM_PARAMETER, uint32_t count, uint32_t) { return 8 * count; }
inline void GetSortMaxMinTmpSize(const ge::Shape& shape, ge::DataType, ge::DataType, bool, const SortConfig&,
                                 DAVSIM_RESULTS) {
    maxValue = minValue = 8 * HighLevel::Elements(shape);
}
inline uint32_t GetConcatTmpSize(DAVSIM_PLATFORM_PARAMETER, uint32_t, uint32_t) { return 0; }

#undef DAVSIM_RESULTS
#undef DAVSIM_SOURCE
#undef DAVSIM_PLATFORM_PARAMETER
#undef DAVSIM_ELEMENTS
#undef DAVSIM_FLOATS
#undef DAVSIM_ROWS
#undef DAVSIM_BOTH
#undef DAVSIM_EACH
#undef DAVSIM_FACTORS
#undef DAVSIM_USUAL
#undef DAVSIM_ELEMENTWISE
#undef DAVSIM_ANY_ROWS
#undef DAVSIM_REDUCTION
#undef DAVSIM_NORM
#undef DAVSIM_ANTIQUANT
#undef DAVSIM_SELECT

}  // namespace AscendC
