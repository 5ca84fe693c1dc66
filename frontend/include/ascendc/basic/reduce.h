// Reductions
#pragma once

namespace AscendC {

/// ReduceType, ReduceOrder: what a reduction computes, and how it stores value and index
enum class ReduceType : uint8_t { SUM, MAX, MIN, NONE };
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

namespace Lowering {

// The results of a reduction, of which each repeat gives `bytes`.
template <typename T>
inline T* Results(const LocalTensor<T>& dst, int64_t repeats, int64_t stride, int64_t bytes) {
    if (maskRegisters.counting) repeats = Units(maskRegisters.low, PER_REPEAT<T>);
    return Operand(dst, 0, Span(repeats, stride, 1) * bytes);
}

}  // namespace Lowering

#define ASCENDC_REDUCE_STRIDES int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride
#define ASCENDC_REDUCE(intrinsic, bytes, ...)                                                             \
    intrinsic(Lowering::Results(dst, repeats, dstRepStride, bytes),                                       \
              Lowering::Strided<T>(src, 1, repeats, srcBlkStride, srcRepStride), repeats, dstRepStride,   \
              srcBlkStride, srcRepStride, ##__VA_ARGS__)

/// ReduceRepeat, WholeReduceSum, WholeReduceMax, WholeReduceMin, RepeatReduceSum: each repeat, for half and float
template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
inline void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, Lowering::Mask mask, int32_t repeats,
                         ASCENDC_REDUCE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {
    ASCENDC_TYPES(A reduction, T, half, float);
    ASCENDC_VECTOR_ONLY {
        const int64_t bytes = order == ReduceOrder::ORDER_ONLY_VALUE   ? sizeof(T)
                              : order == ReduceOrder::ORDER_ONLY_INDEX ? 4
                                                                       : 2 * sizeof(T);
        Lowering::Apply<T, isSetMask>(mask);
        if constexpr (type == ReduceType::SUM) ASCENDC_REDUCE(vcadd, sizeof(T), false);
        else if constexpr (type == ReduceType::MAX) ASCENDC_REDUCE(vcmax, bytes, static_cast<Order_t>(order));
        else ASCENDC_REDUCE(vcmin, bytes, static_cast<Order_t>(order));
    }
}

/// ReduceDataBlock, BlockReduceSum, BlockReduceMax, BlockReduceMin: each block
template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
inline void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, Lowering::Mask mask, int32_t repeats,
                            ASCENDC_REDUCE_STRIDES) {
    ASCENDC_TYPES(A reduction, T, half, float);
    ASCENDC_VECTOR_ONLY {
        Lowering::Apply<T, isSetMask>(mask);
        if constexpr (type == ReduceType::SUM) ASCENDC_REDUCE(vcgadd, 8 * sizeof(T));
        else if constexpr (type == ReduceType::MAX) ASCENDC_REDUCE(vcgmax, 8 * sizeof(T));
        else ASCENDC_REDUCE(vcgmin, 8 * sizeof(T));
    }
}

/// ReducePairElem, PairReduceSum: each pair
template <ReduceType type, typename T, typename U = T, bool isSetMask = true>
inline void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, Lowering::Mask mask, int32_t repeats,
                           ASCENDC_REDUCE_STRIDES) {
    ASCENDC_TYPES(A reduction, T, half, float);
    static_assert(type == ReduceType::SUM, "pairs can only be summed");
    ASCENDC_VECTOR_ONLY {
        Lowering::Apply<T, isSetMask>(mask);
        ASCENDC_REDUCE(vcpadd, ONE_REPEAT_BYTE_SIZE / 2);
    }
}

// The older names. Those for blocks and pairs take the repeats before the mask.
#define ASCENDC_WHOLE_REDUCE(Name, TYPE)                                                                         \
    template <typename T, bool isSetMask = true, typename = T>                                                   \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, Lowering::Mask mask, int32_t repeats, \
                     ASCENDC_REDUCE_STRIDES, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {               \
        ReduceRepeat<ReduceType::TYPE, T, T, isSetMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride,     \
                                                        srcRepStride, order);                                    \
    }
#define ASCENDC_PART_REDUCE(Name, Newer, TYPE)                                                                    \
    template <typename T, bool isSetMask = true>                                                                  \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, Lowering::Mask mask,  \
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
    return Lowering::FromBits<T>(g_coreType == AIV ? get_acc_val() : 0);
}
template <typename T = int64_t> inline T GetAccVal() { return GetReduceRepeatSumSpr<T>(); }
template <typename T>
inline void GetReduceRepeatMaxMinSpr(T& value, T& index) {
    const uint64_t word = g_coreType == AIV ? get_max_min_cnt() : 0;
    value = Lowering::FromBits<T>(word);
    index = Lowering::FromBits<T>(word >> 32);
}
template <typename T> inline void GetReduceMaxMinCount(T& value, T& index) { GetReduceRepeatMaxMinSpr(value, index); }
template <typename T>
inline void GetReduceMaxMinCount(T& value) {
    T index;
    GetReduceRepeatMaxMinSpr(value, index);
}

namespace Lowering {

// What a whole reduction reads: so many repeats under a mask, then `tail` more elements.
struct Extent {
    Mask mask;
    int64_t repeats, repeatStride, tail;
    int64_t Results() const { return repeats + (tail > 0); }
};

template <typename T>
inline Extent Contiguous(int64_t count) { return {PER_REPEAT<T>, count / PER_REPEAT<T>, 8, count % PER_REPEAT<T>}; }

// One result for each repeat of `extent`. `lanes` thins out the tail's mask.
template <ReduceType type, typename T>
inline void ReduceLevel(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Extent& extent, ReduceOrder order,
                        uint64_t lanes = FULL_MASK) {
    const int64_t width = order == ReduceOrder::ORDER_VALUE_INDEX ? 2 : 1, step = extent.repeatStride * PER_BLOCK<T>;
    for (int64_t done = 0; done < extent.repeats; done += MAX_REPEAT_TIMES) {
        ReduceRepeat<type>(dst[done * width], src[done * step], extent.mask,
                           Least(MAX_REPEAT_TIMES, extent.repeats - done), 1, 1, extent.repeatStride, order);
        // The manual lets the temporary tensor be the source.
        if (dst.GetPhyAddr() == src.GetPhyAddr()) PipeBarrier<PIPE_V>();
    }
    if (extent.tail > 0) {
        const uint64_t mask[2] = {lanes & LowBits(extent.tail),
                                  extent.tail > 64 ? lanes & LowBits(extent.tail - 64) : 0};
        ReduceRepeat<type>(dst[extent.repeats * width], src[extent.repeats * step], mask, 1, 1, 1, 8, order);
    }
    PipeBarrier<PIPE_V>();
}

template <ReduceType type, typename T>
inline void ReduceValue(const LocalTensor<T>& dst, LocalTensor<T> src, const LocalTensor<T>& work, Extent extent) {
    for (bool last = false; !last; src = work, extent = Contiguous<T>(extent.Results())) {
        last = extent.Results() <= 1;
        ReduceLevel<type>(last ? dst : work, src, extent, ReduceOrder::ORDER_ONLY_VALUE);
    }
}

// Each level keeps its pairs of value and index. The scalar unit then follows the winner back to the source.
template <ReduceType type, typename T>
inline void ReduceWithIndex(const LocalTensor<T>& dst, LocalTensor<T> src, LocalTensor<T> work, Extent extent) {
    constexpr uint64_t VALUES = 0x5555555555555555, valueLanes[2] = {VALUES, VALUES};
    const int64_t firstStep = extent.repeatStride * PER_BLOCK<T>;
    LocalTensor<Word<T>> levels[8];
    int depth = 0;
    if (extent.Results() == 0) return;
    for (bool last = false; !last; depth++) {
        last = extent.Results() == 1;
        ReduceLevel<type>(work, src, extent, ReduceOrder::ORDER_VALUE_INDEX, depth == 0 ? FULL_MASK : VALUES);
        levels[depth] = work.template ReinterpretCast<Word<T>>();
        src = work;
        work = work[RoundUp(2 * extent.Results(), PER_BLOCK<T>)];
        extent = Contiguous<T>(2 * extent.Results());
        extent.mask = valueLanes;
    }
    Order<HardEvent::V_S>();
    const T value = src.GetValue(0);
    int64_t index = 0;
    while (depth-- > 0) index = index / 2 * (depth == 0 ? firstStep : PER_REPEAT<T>)+levels[depth].GetValue(index + 1);
    dst.SetValue(0, value);
    dst.SetValue(1, FromBits<T>(index));
    Order<HardEvent::S_V>();
    Order<HardEvent::S_MTE3>();
}

template <ReduceType type, typename T>
inline void Reduce(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, Extent extent,
                   bool indexed) {
    ASCENDC_VECTOR_ONLY {
        if (maskRegisters.counting) SetMaskNorm();
        if (indexed) ReduceWithIndex<type>(dst, src, work, extent);
        else ReduceValue<type>(dst, src, work, extent);
        ResetMask();
    }
}

}  // namespace Lowering

/// ReduceSum, ReduceMax, ReduceMin: a whole tensor, adding in the order that the manual gives for A2
template <typename T, bool isSetMask = true>
inline void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>&,
                      const int32_t count) {
    ASCENDC_TYPES(ReduceSum, T, half, float);
    using namespace Lowering;
    ASCENDC_VECTOR_ONLY {
        if (isSetMask && count == 0) return;
        ASCENDC_COUNTED(isSetMask,
                        vcadd(reinterpret_cast<T*>(dst.GetPhyAddr()), Strided<T>(src, 1, 1, 1, 8), 1, 1, 1, 8, true));
        Order<HardEvent::V_S>();
        dst.SetValue(0, GetAccVal<T>());
        Order<HardEvent::S_V>();
        Order<HardEvent::S_MTE3>();
    }
}
template <typename T>
inline void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
                      Lowering::Mask mask, int32_t repeats, int32_t srcRepStride) {
    Lowering::Reduce<ReduceType::SUM>(dst, src, work, {mask, repeats, srcRepStride, 0}, false);
}

#define ASCENDC_EXTREME(Name, TYPE)                                                                               \
    template <typename T>                                                                                         \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,            \
                     const int32_t count, bool indexed = false) {                                                 \
        Lowering::Reduce<ReduceType::TYPE>(dst, src, work, Lowering::Contiguous<T>(count), indexed);              \
    }                                                                                                             \
    template <typename T>                                                                                         \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,            \
                     Lowering::Mask mask, int32_t repeats, int32_t srcRepStride, bool indexed = false) {          \
        Lowering::Reduce<ReduceType::TYPE>(dst, src, work, {mask, repeats, srcRepStride, 0}, indexed);            \
    }
ASCENDC_EXTREME(ReduceMax, MAX)
ASCENDC_EXTREME(ReduceMin, MIN)
#undef ASCENDC_EXTREME

}  // namespace AscendC
