// Filling
#pragma once

namespace AscendC {

/// Duplicate: `vector_dup`, for 16-bit and 32-bit types
template <typename T, bool isSetMask = true>
inline void Duplicate(const LocalTensor<T>& dst, const T& scalar, DavsimLowering::Mask mask, int64_t repeats,
                      uint16_t blockStride, uint8_t repeatStride) {
    ASCENDC_TYPES(Duplicate, T, int16_t, uint16_t, half, bfloat16_t, int32_t, uint32_t, float);
    if constexpr (g_coreType == AIV && (sizeof(T) == 2 || sizeof(T) == 4)) {
        const T value = scalar;
        DavsimLowering::Apply<T, isSetMask>(mask);
        vector_dup(DavsimLowering::Strided<T>(dst, 0, repeats, blockStride, repeatStride), value, repeats, blockStride, 1,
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
    // These have no effect.
    uint32_t blockNumber = 8;
    uint8_t src0BlkStride = 1, src1BlkStride = 1, src0RepStride = 8, src1RepStride = 8;
};

template <typename T>
inline void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& p) {
    using namespace DavsimLowering;
    ASCENDC_MOVES_WORDS(T) {
        ResetMask();
        vbrcb(OperandAs<Word<T>>(dst, 0, Span(repeats, p.dstRepStride, Span(8, p.dstBlkStride, 1)) * ONE_BLK_SIZE),
              OperandAs<Word<T>>(src, 1, Bytes<T>(8 * repeats)), p.dstBlkStride, p.dstRepStride, repeats);
    }
}

namespace DavsimLowering {

template <typename T>
inline T Counted(T first, int offset) {
    if constexpr (std::is_integral_v<T>) return first + offset;
    else return static_cast<T>(static_cast<float>(first) + offset);
}

// Makes each further run of `width` numbers from the run `pitch` elements before it, up to `count` numbers.
template <typename T>
inline void CountOn(const LocalTensor<T>& dst, int64_t width, int64_t pitch, int64_t count) {
    for (int64_t run = 1; run * width < count; run++) {
        const int64_t lanes = Least(width, count - run * width);
        Adds(dst[run * pitch], dst[(run - 1) * pitch], static_cast<T>(width), lanes, 1, {});
        if (width == PER_BLOCK<T> || lanes == width) PipeBarrier<PIPE_V>();
    }
}

// Up to a repeat of numbers. The scalar unit writes the first block.
template <typename T>
inline void CountRepeat(const LocalTensor<T>& dst, T first, int64_t count, int64_t blockStride) {
    for (int i = 0; i < Least(count, PER_BLOCK<T>); i++) dst.SetValue(i, Counted(first, i));
    Order<HardEvent::S_V>();
    CountOn(dst, PER_BLOCK<T>, blockStride * PER_BLOCK<T>, count);
}

}  // namespace DavsimLowering

/// CreateVecIndex: consecutive numbers, for int16_t, int32_t, half, float
template <typename T>
inline void CreateVecIndex(const LocalTensor<T>& dst, const T& first, uint32_t count) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        CountRepeat(dst, first, Least(count, PER_REPEAT<T>), 1);
        CountOn(dst, PER_REPEAT<T>, PER_REPEAT<T>, count);
    }
}
template <typename T>
inline void CreateVecIndex(const LocalTensor<T>& dst, const T& first, DavsimLowering::Mask mask, int64_t repeats,
                           uint16_t blockStride, uint8_t repeatStride) {
    using namespace DavsimLowering;
    constexpr int64_t perBlock = PER_BLOCK<T>;
    ASCENDC_VECTOR_ONLY {
        if (mask.bits == nullptr) {
            CountRepeat(dst, first, mask.lanes, blockStride);
        } else {
            for (int i = 0; i < PER_REPEAT<T>; i++)
                if (mask.bits[i / 64] >> i % 64 & 1)
                    dst.SetValue(i / perBlock * blockStride * perBlock + i % perBlock, Counted(first, i));
            Order<HardEvent::S_V>();
        }
        for (int64_t i = 1; i < repeats; i++) {
            Adds(dst[i * repeatStride * perBlock], dst[(i - 1) * repeatStride * perBlock],
                 static_cast<T>(PER_REPEAT<T>), mask, 1, {blockStride, blockStride, 8, 8});
            PipeBarrier<PIPE_V>();
        }
    }
}

namespace DavsimLowering::DavsimHighLevel {

// The form that our high-level calls get. It waits for the vector pipe, works in either mode and leaves a full mask.
template <typename T>
inline void CreateVecIndex(const LocalTensor<T>& dst, const T& first, int64_t count) {
    ASCENDC_VECTOR_ONLY {
        Order<HardEvent::V_S>();
        CountRepeat(dst, first, Least(count, PER_BLOCK<T>), 1);
        for (int64_t done = PER_BLOCK<T>; done < count; done *= 2) {
            Adds(dst[done], dst, static_cast<T>(done), Least(done, count - done));
            PipeBarrier<PIPE_V>();
        }
    }
}

}  // namespace DavsimLowering::DavsimHighLevel

namespace DavsimLowering {

// The word with which the last fill of GM covered its part of UB, and where that part starts.
inline uint64_t lastFill = FULL_MASK;

// Fills up to `stagingBytes` of the UB that the pipe has not handed out, and copies that out as often as it takes.
template <typename T>
inline void FillGlobal(const GlobalTensor<T>& dst, uint64_t count, const T value, int64_t stagingBytes) {
    ASCENDC_VECTOR_ONLY {
        ASCENDC_TYPES(A fill of GM, T, int16_t, uint16_t, half, bfloat16_t, int32_t, uint32_t, float);
        LocalTensor<T> filled;
        PopStackBuffer<T, TPosition::VECCALC>(filled);
        const int64_t most = Least(stagingBytes / sizeof(T), filled.GetSize());
        if (most == 0) return Report(Fault::TOO_LITTLE_SCRATCH, Hardware::GM, 0, 0, ONE_BLK_SIZE);
        // Nothing makes a fill wait for the copies of the last one. That is harmless if it writes the same bytes
        // again, and then a flag stands for that fact.
        const uint32_t word = sizeof(T) == 2 ? BitsOf(value) * 0x10001u : BitsOf(value);
        const uint64_t fill = filled.GetPhyAddr() << 32 | word;
        if (fill == lastFill) Order<HardEvent::MTE3_V>(), PipeBarrier<PIPE_V>();
        lastFill = fill;
        Duplicate(filled, value, most);
        Order<HardEvent::V_MTE3>();
        for (uint64_t done = 0; done < count; done += most)
            DataCopyPad(dst[done], filled, DataCopyExtParams(1, Least(most, count - done) * sizeof(T), 0, 0, 0));
    }
}

}  // namespace DavsimLowering

/// InitOutput, InitGlobalMemory: fill GM, also spelt `Fill`, through the part of UB that the pipe has not handed out.
/// Only `InitGlobalMemory` ends with a barrier, of MTE3
template <typename T>
inline void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, const T value) {
    DavsimLowering::FillGlobal(dst, count, value, MAX_REPEAT_TIMES * ONE_REPEAT_BYTE_SIZE);
    ASCENDC_VECTOR_ONLY PipeBarrier<PIPE_MTE3>();
}
template <typename T>
inline void InitOutput(const GlobalTensor<T>& dst, uint32_t count, T value = T{}) {
    DavsimLowering::FillGlobal(dst, count, value, MAX_REPEAT_TIMES * ONE_BLK_SIZE);
}
template <typename T>
inline void Fill(const GlobalTensor<T>& dst, uint64_t count, const T value) { InitGlobalMemory(dst, count, value); }

}  // namespace AscendC
