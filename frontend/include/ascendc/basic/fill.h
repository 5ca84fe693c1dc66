// Filling
#pragma once

namespace AscendC {

/// Duplicate: `vector_dup`, for 16-bit and 32-bit types
template <typename T, bool isSetMask = true>
inline void Duplicate(const LocalTensor<T>& dst, const T& scalar, Lowering::Mask mask, int64_t repeats,
                      uint16_t blockStride, uint8_t repeatStride) {
    ASCENDC_TYPES(Duplicate, T, int16_t, uint16_t, half, bfloat16_t, int32_t, uint32_t, float);
    if constexpr (g_coreType == AIV && (sizeof(T) == 2 || sizeof(T) == 4)) {
        const T value = scalar;
        Lowering::Apply<T, isSetMask>(mask);
        vector_dup(Lowering::Strided<T>(dst, 0, repeats, blockStride, repeatStride), value, repeats, blockStride, 1,
                   repeatStride, 0);
    }
}
template <typename T>
inline void Duplicate(const LocalTensor<T>& dst, const T& scalar, const int32_t& count) {
    ASCENDC_COUNTED(true, Duplicate<T, false>(dst, scalar, 0, 1, 1, 8));
}

/// DuplicateImpl: an undocumented form over a pointer
template <typename T>
inline void DuplicateImpl(T* dst, const T& scalar, const int32_t& count) {
    Duplicate(LocalTensor<T>(TPosition::VECCALC, reinterpret_cast<uint64_t>(dst), 0), scalar, count);
}

/// Brcb, BrcbRepeatParams: each element to a block of its own
struct BrcbRepeatParams {
    constexpr BrcbRepeatParams() {}
    constexpr BrcbRepeatParams(uint16_t blockStride, uint16_t repeatStride)
        : dstBlkStride(blockStride), dstRepStride(repeatStride) {}
    uint16_t dstBlkStride = 1, dstRepStride = 8;
};

template <typename T>
inline void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& p) {
    using namespace Lowering;
    ASCENDC_MOVES_WORDS(T) {
        ResetMask();
        vbrcb(OperandAs<Word<T>>(dst, 0, Span(repeats, p.dstRepStride, Span(8, p.dstBlkStride, 1)) * ONE_BLK_SIZE),
              OperandAs<Word<T>>(src, 1, Bytes<T>(8 * repeats)), p.dstBlkStride, p.dstRepStride, repeats);
    }
}

/// CreateVecIndex: consecutive numbers, for int16_t, int32_t, half, float
template <typename T>
inline void CreateVecIndex(const LocalTensor<T>& dst, const T& first, uint32_t count) {
    using namespace Lowering;
    ASCENDC_VECTOR_ONLY {
        // The scalar unit writes one block, which the vector unit then doubles.
        Order<HardEvent::V_S>();
        for (int i = 0; i < Least(count, PER_BLOCK<T>); i++) dst.SetValue(i, first + static_cast<T>(i));
        Order<HardEvent::S_V>();
        for (int64_t done = PER_BLOCK<T>; done < count; done *= 2) {
            Adds(dst[done], dst, static_cast<T>(done), Least(done, count - done));
            PipeBarrier<PIPE_V>();
        }
    }
}
template <typename T>
inline void CreateVecIndex(const LocalTensor<T>& dst, const T& first, Lowering::Mask mask, int64_t repeats,
                           uint16_t blockStride, uint8_t repeatStride) {
    using namespace Lowering;
    const LocalTensor<T> ramp = Scratch<T>();
    CreateVecIndex(ramp, first, PER_REPEAT<T>);
    Apply<T>(mask);
    for (int64_t i = 0; i < repeats; i++)
        Adds<T, false>(dst[i * repeatStride * PER_BLOCK<T>], ramp, static_cast<T>(i * PER_REPEAT<T>), 0, 1,
                       {blockStride, 1, 0, 0});
    PipeBarrier<PIPE_V>();
}

/// InitOutput, InitGlobalMemory: fill GM, also spelt `Fill`, through the part of UB that the pipe has not handed out
template <typename T>
inline void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, const T value) {
    using namespace Lowering;
    // Eight-byte elements are filled as pairs of words, and single bytes in pairs.
    using Unit = std::conditional_t<sizeof(T) == 1, uint16_t, std::conditional_t<sizeof(T) == 8, uint32_t, T>>;
    ASCENDC_VECTOR_ONLY {
        const uint64_t bits = sizeof(T) == 1 ? BitsOf(value) * 0x0101 : BitsOf(value);
        if (sizeof(T) == 8 && bits >> 32 != (bits & UINT32_MAX))
            return Refuse("does not take this 64-bit value on A2 and A3");
        LocalTensor<T> filled;
        if (!PopStackBuffer<T, TPosition::VECCALC>(filled)) filled = Scratch<T>();
        const int64_t most = Least(count, filled.GetSize());
        Order<HardEvent::MTE3_V>();
        Duplicate(filled.template ReinterpretCast<Unit>(), FromBits<Unit>(bits), Units(most * sizeof(T), sizeof(Unit)));
        Order<HardEvent::V_MTE3>();
        for (uint64_t done = 0; done < count; done += most)
            DataCopyPad(dst[done], filled, DataCopyExtParams(1, Least(most, count - done) * sizeof(T), 0, 0, 0));
        PipeBarrier<PIPE_MTE3>();
    }
}
template <typename T>
inline void InitOutput(const GlobalTensor<T>& dst, uint32_t count, T value = T{}) {
    InitGlobalMemory(dst, count, value);
}
template <typename T>
inline void Fill(const GlobalTensor<T>& dst, uint64_t count, const T value) { InitGlobalMemory(dst, count, value); }

}  // namespace AscendC
