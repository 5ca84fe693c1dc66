// Reductions of a whole tensor
#pragma once

namespace AscendC {

namespace DavsimLowering {

// What one level of a reduction reads: so many repeats under a mask, then `tail` more lanes.
struct Extent {
    Mask mask;
    int64_t repeats, repeatStride, tail = 0;
    uint64_t tailLanes = FULL_MASK;  // Thins out the tail.
    int64_t Results() const { return repeats + (tail > 0); }
};

constexpr uint64_t EVEN_LANES[2] = {0x5555555555555555, 0x5555555555555555};

template <typename T>
inline Extent Contiguous(int64_t count) { return {PER_REPEAT<T>, count / PER_REPEAT<T>, 8, count % PER_REPEAT<T>}; }

// The values among so many pairs of a value and an index.
template <typename T>
inline Extent ValuesOf(int64_t pairs) {
    return {EVEN_LANES, 2 * pairs / PER_REPEAT<T>, 8, 2 * pairs % PER_REPEAT<T>, EVEN_LANES[0]};
}

inline bool IsEmpty(Mask mask, int64_t lanes) {
    return mask.bits == nullptr ? mask.lanes == 0 : mask.bits[0] == 0 && (lanes <= 64 || mask.bits[1] == 0);
}

// One result for each repeat of `extent`.
template <ReduceType type, typename T>
inline void ReduceLevel(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Extent& extent, ReduceOrder order) {
    const int64_t width = order == ReduceOrder::ORDER_VALUE_INDEX ? 2 : 1, step = extent.repeatStride * PER_BLOCK<T>;
    const bool inPlace = dst.GetPhyAddr() == src.GetPhyAddr();  // The temporary tensor may be the source.
    for (int64_t done = 0; done < extent.repeats; done += MAX_REPEAT_TIMES) {
        const int64_t now = Least(MAX_REPEAT_TIMES, extent.repeats - done);
        ReduceRepeat<type>(dst[done * width], src[done * step], extent.mask, now, 1, 1, extent.repeatStride, order);
        if (inPlace && done + now < extent.Results()) PipeBarrier<PIPE_V>();
    }
    if (extent.tail > 0) {
        const uint64_t mask[2] = {extent.tailLanes & LowBits(extent.tail),
                                  extent.tail > 64 ? extent.tailLanes & LowBits(extent.tail - 64) : 0};
        ReduceRepeat<type>(dst[extent.repeats * width], src[extent.repeats * step], mask, 1, 1, 1, 8, order);
    }
}

template <ReduceType type, typename T>
inline void ReduceToPairs(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Extent& extent) {
    ReduceLevel<type>(dst, src, extent, ReduceOrder::ORDER_VALUE_INDEX);
    PipeBarrier<PIPE_V>();
}

// In the vendor's library the scalar unit stores most results, and these flags follow. Kernels count on them.
inline void PublishResult() {
    Order<HardEvent::S_V>();
    Order<HardEvent::S_MTE3>();
}

template <ReduceType type, typename T>
inline void ReduceLast(const LocalTensor<T>& dst, const LocalTensor<T>& work, const Extent& extent) {
    ReduceLevel<type>(dst, work, extent, ReduceOrder::ORDER_ONLY_VALUE);
    Order<HardEvent::V_S>();
    PublishResult();
}

template <typename T>
inline void SumRepeats(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
                       const Extent& extent) {
    constexpr ReduceType SUM = ReduceType::SUM;
    const Extent sums = Contiguous<T>(extent.repeats);
    RequireScratch(work, Bytes<T>(extent.repeats));
    ReduceLevel<SUM>(work, src, extent, ReduceOrder::ORDER_ONLY_VALUE);
    PipeBarrier<PIPE_V>();
    if (sums.Results() > 1) {
        ReduceLevel<SUM>(work, work, sums, ReduceOrder::ORDER_ONLY_VALUE);
        PipeBarrier<PIPE_V>();
        return ReduceLevel<SUM>(dst, work, Contiguous<T>(sums.Results()), ReduceOrder::ORDER_ONLY_VALUE);
    }
    ReduceLast<SUM>(dst, work, sums);
    // The vendor's library adds the sums in counter mode, and leaves their number behind as the mask's bits.
    if (extent.repeats == 1) Apply<T>(extent.mask);
    else WriteMask(0, extent.repeats);
}

// Every level stores an index beside each value, even when none is wanted. `tail` elements follow the repeats.
template <ReduceType type, typename T>
inline void FindValue(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
                      const Extent& extent, int64_t tail) {
    RequireScratch(work, Bytes<T>(2 * extent.repeats));
    ReduceToPairs<type>(work, src, extent);
    int64_t pairs = extent.repeats;
    for (int64_t few = 1; pairs > few; few = tail > 0 ? 1 : PER_REPEAT<T> / 2) {
        ReduceToPairs<type>(work, work, ValuesOf<T>(pairs));
        pairs = ValuesOf<T>(pairs).Results();
    }
    if (tail > 0) ReduceToPairs<type>(work[2 * pairs++], src[extent.repeats * PER_REPEAT<T>], Contiguous<T>(tail));
    ReduceLast<type>(dst, work, ValuesOf<T>(pairs));
    if (extent.repeats == 1) Apply<T>(extent.mask);
}

// Each level keeps its pairs, in blocks of its own. The scalar unit then follows the winner back to the source.
template <ReduceType type, typename T>
inline void FindIndex(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
                      const Extent& extent, int64_t tail) {
    if (extent.repeats == 1 && tail == 0) return ReduceLevel<type>(dst, src, extent, ReduceOrder::ORDER_VALUE_INDEX);
    int64_t starts[8], depth = 0, used = 0;
    for (int64_t pairs = extent.repeats;; pairs = ValuesOf<T>(pairs).Results()) {
        starts[depth++] = used;
        used += RoundUp(2 * pairs, PER_BLOCK<T>);
        if (pairs == 1) break;
    }
    RequireScratch(work, Bytes<T>(used));
    Extent level = extent;
    for (int i = 0; i < depth; i++, level = ValuesOf<T>(level.Results()))
        ReduceToPairs<type>(work[starts[i]], i == 0 ? src : work[starts[i - 1]], level);
    Order<HardEvent::V_S>();
    const auto indices = work.template ReinterpretCast<Word<T>>();
    T value = work.GetValue(starts[depth - 1]);
    int64_t index = 0;
    while (depth-- > 0) {
        const int64_t step = depth == 0 ? extent.repeatStride * PER_BLOCK<T> : PER_REPEAT<T>;
        index = index / 2 * step + indices.GetValue(starts[depth] + index + 1);
    }
    if (tail > 0) {
        // The winner so far meets that of the tail, within the first block of the scratch.
        const int64_t tailStart = extent.repeats * PER_REPEAT<T>;
        work.SetValue(0, value);
        Order<HardEvent::S_V>();
        ReduceToPairs<type>(work[2], src[tailStart], Contiguous<T>(tail));
        ReduceToPairs<type>(work[4], work, ValuesOf<T>(2));
        Order<HardEvent::V_S>();
        value = work.GetValue(4);
        if (indices.GetValue(5) != 0) index = tailStart + indices.GetValue(3);
    }
    dst.SetValue(0, value);
    dst.SetValue(1, FromBits<T>(index));
    PublishResult();
}

// It works in normal mode, and leaves the mask of its last step behind.
template <ReduceType type, typename T>
inline void FindExtreme(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
                        const Extent& extent, int64_t tail, bool indexed) {
    ASCENDC_VECTOR_ONLY {
        if (extent.repeats <= 0 || IsEmpty(extent.mask, PER_REPEAT<T>)) return;
        if (indexed) FindIndex<type>(dst, src, work, extent, tail);
        else FindValue<type>(dst, src, work, extent, tail);
        if (tail > 0) Apply<T>(2);
    }
}

template <ReduceType type, typename T>
inline void FindExtreme(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work, int64_t count,
                        bool indexed) {
    constexpr int64_t lanes = PER_REPEAT<T>;
    if (count < lanes) FindExtreme<type>(dst, src, work, {count, 1, 8}, 0, indexed);
    else FindExtreme<type>(dst, src, work, {lanes, count / lanes, 8}, count % lanes, indexed);
}

}  // namespace DavsimLowering

/// ReduceSum, ReduceMax, ReduceMin: a whole tensor, adding in the order that the manual gives for A2
template <typename T, bool isSetMask = true>
inline void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>&,
                      const int32_t count) {
    ASCENDC_TYPES(ReduceSum, T, half, float);
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        if (count == 0) return;
        ASCENDC_COUNTED(isSetMask,
                        vcadd(reinterpret_cast<T*>(dst.GetPhyAddr()), Strided<T>(src, 1, 1, 1, 8), 1, 1, 1, 8, true));
        Order<HardEvent::V_S>();
        dst.SetValue(0, GetAccVal<T>());
        PublishResult();
    }
}
template <typename T>
inline void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,
                      DavsimLowering::Mask mask, int32_t repeats, int32_t srcRepStride) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        if (repeats > 0 && !IsEmpty(mask, PER_REPEAT<T>)) SumRepeats(dst, src, work, {mask, repeats, srcRepStride});
    }
}

#define ASCENDC_EXTREME(Name, TYPE)                                                                         \
    template <typename T>                                                                                   \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,      \
                     const int32_t count, bool indexed = false) {                                           \
        DavsimLowering::FindExtreme<ReduceType::TYPE>(dst, src, work, count, indexed);                            \
    }                                                                                                       \
    template <typename T>                                                                                   \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& work,      \
                     DavsimLowering::Mask mask, int32_t repeats, int32_t srcRepStride, bool indexed = false) {    \
        DavsimLowering::FindExtreme<ReduceType::TYPE>(dst, src, work, {mask, repeats, srcRepStride}, 0, indexed); \
    }
ASCENDC_EXTREME(ReduceMax, MAX)
ASCENDC_EXTREME(ReduceMin, MIN)
#undef ASCENDC_EXTREME

}  // namespace AscendC
