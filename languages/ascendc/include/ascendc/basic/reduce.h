// Reductions
#pragma once

namespace AscendC {

/// ReduceType, ReduceOrder: what a reduction computes, and how it stores value and index
enum class ReduceType { NONE = -1, SUM, MAX, MIN };
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

namespace DavsimLowering {

// The results of a reduction, of which each repeat gives `bytes`.
template <typename T>
inline T* Results(const LocalTensor<T>& dst, int64_t repeats, int64_t stride, int64_t bytes) {
    if (maskRegisters.counting) repeats = Units(maskRegisters.low, PER_REPEAT<T>);
    return Operand(dst, 0, Span(repeats, stride, 1) * bytes);
}

}  // namespace DavsimLowering

#define ASCENDC_REDUCE_STRIDES int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride
#define ASCENDC_REDUCE(intrinsic, bytes, ...)                                                             \
    intrinsic(DavsimLowering::Results(dst, repeats, dstRepStride, bytes),                                       \
              DavsimLowering::Strided<T>(src, 1, repeats, srcBlkStride, srcRepStride), repeats, dstRepStride,   \
              srcBlkStride, srcRepStride, ##__VA_ARGS__)

/// ReduceRepeat, WholeReduceSum, WholeReduceMax, WholeReduceMin, RepeatReduceSum: each repeat, for half and float
template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
inline void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, DavsimLowering::Mask mask, int32_t repeats,
                         ASCENDC_REDUCE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    ASCENDC_TYPES(A reduction, T, half, float);
    ASCENDC_VECTOR_ONLY {
        const int64_t bytes = order == ReduceOrder::ORDER_ONLY_VALUE   ? sizeof(T)
                              : order == ReduceOrder::ORDER_ONLY_INDEX ? 4
                                                                       : 2 * sizeof(T);
        DavsimLowering::Apply<T, isSetMask>(mask);
        if constexpr (type == ReduceType::SUM) ASCENDC_REDUCE(vcadd, sizeof(T), false);
        else if constexpr (type == ReduceType::MAX) ASCENDC_REDUCE(vcmax, bytes, static_cast<Order_t>(order));
        else ASCENDC_REDUCE(vcmin, bytes, static_cast<Order_t>(order));
    }
}

/// ReduceDataBlock, BlockReduceSum, BlockReduceMax, BlockReduceMin: each block
template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
inline void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, DavsimLowering::Mask mask, int32_t repeats,
                            ASCENDC_REDUCE_STRIDES) {
    ASCENDC_TYPES(A reduction, T, half, float);
    ASCENDC_VECTOR_ONLY {
        DavsimLowering::Apply<T, isSetMask>(mask);
        if constexpr (type == ReduceType::SUM) ASCENDC_REDUCE(vcgadd, 8 * sizeof(T));
        else if constexpr (type == ReduceType::MAX) ASCENDC_REDUCE(vcgmax, 8 * sizeof(T));
        else ASCENDC_REDUCE(vcgmin, 8 * sizeof(T));
    }
}

/// ReducePairElem, PairReduceSum: each pair
template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
inline void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, DavsimLowering::Mask mask, int32_t repeats,
                           ASCENDC_REDUCE_STRIDES) {
    ASCENDC_TYPES(A reduction, T, half, float);
    static_assert(type == ReduceType::SUM, "pairs can only be summed");
    ASCENDC_VECTOR_ONLY {
        DavsimLowering::Apply<T, isSetMask>(mask);
        ASCENDC_REDUCE(vcpadd, ONE_REPEAT_BYTE_SIZE / 2);
    }
}

// The older names. Those for blocks and pairs take the repeats before the mask.
#define ASCENDC_WHOLE_REDUCE(Name, TYPE)                                                                         \
    template <typename T, bool isSetMask = true, typename = T>                                                   \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, DavsimLowering::Mask mask, int32_t repeats, \
                     ASCENDC_REDUCE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {               \
        ReduceRepeat<ReduceType::TYPE, T, T, isSetMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride,     \
                                                        srcRepStride, order);                                    \
    }
#define ASCENDC_PART_REDUCE(Name, Newer, TYPE)                                                                    \
    template <typename T, bool isSetMask = true>                                                                  \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, DavsimLowering::Mask mask,  \
                     ASCENDC_REDUCE_STRIDES) {                                                                    \
        Newer<ReduceType::TYPE, T, T, isSetMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride); \
    }
ASCENDC_WHOLE_REDUCE(WholeReduceSum, SUM)
ASCENDC_WHOLE_REDUCE(WholeReduceMax, MAX)
ASCENDC_WHOLE_REDUCE(WholeReduceMin, MIN)
ASCENDC_PART_REDUCE(BlockReduceSum, ReduceDataBlock, SUM)
ASCENDC_PART_REDUCE(BlockReduceMax, ReduceDataBlock, MAX)
ASCENDC_PART_REDUCE(BlockReduceMin, ReduceDataBlock, MIN)
ASCENDC_PART_REDUCE(PairReduceSum, ReducePairElem, SUM)
#undef ASCENDC_WHOLE_REDUCE
#undef ASCENDC_PART_REDUCE
#undef ASCENDC_REDUCE
#undef ASCENDC_REDUCE_STRIDES

template <typename T, bool isSetMask = true, typename = T>
inline void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, int32_t mask,
                            int32_t /* dstBlkStride */, int32_t srcBlkStride, int32_t dstRepStride,
                            int32_t srcRepStride) {
    WholeReduceSum<T, isSetMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride);
}

/// GetReduceRepeatSumSpr, GetAccVal, GetReduceRepeatMaxMinSpr, GetReduceMaxMinCount: results left in registers
template <typename T>
inline T GetReduceRepeatSumSpr() {
    return DavsimLowering::FromBits<T>(g_coreType == AIV ? get_acc_val() : 0);
}
template <typename T = int64_t> inline T GetAccVal() { return GetReduceRepeatSumSpr<T>(); }
template <typename T>
inline void GetReduceRepeatMaxMinSpr(T& value, T& index) {
    const uint64_t word = g_coreType == AIV ? get_max_min_cnt() : 0;
    value = DavsimLowering::FromBits<T>(word);
    index = DavsimLowering::FromBits<T>(word >> 32);
}
template <typename T> inline void GetReduceMaxMinCount(T& value, T& index) { GetReduceRepeatMaxMinSpr(value, index); }
template <typename T>
inline void GetReduceMaxMinCount(T&) { DavsimLowering::Refuse("needs an index as its second argument on A2 and A3"); }

}  // namespace AscendC

#include "reduce_whole.h"
