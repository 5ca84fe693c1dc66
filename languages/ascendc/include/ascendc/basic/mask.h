// Masks and strides
#pragma once

namespace AscendC {

/// UnaryRepeatParams, BinaryRepeatParams: strides in blocks, within a repeat and between repeats
struct UnaryRepeatParams {
    constexpr UnaryRepeatParams() {}
    constexpr UnaryRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint8_t dstRep, uint8_t srcRep, bool upper = false)
        : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep), halfBlock(upper) {}

    uint32_t blockNumber = DEFAULT_BLK_NUM;
    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
};

struct BinaryRepeatParams {
    constexpr BinaryRepeatParams() {}
    constexpr BinaryRepeatParams(uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk, uint8_t dstRep, uint8_t src0Rep,
                                 uint8_t src1Rep)
        : dstBlkStride(dstBlk), src0BlkStride(src0Blk), src1BlkStride(src1Blk),
          dstRepStride(dstRep), src0RepStride(src0Rep), src1RepStride(src1Rep) {}

    uint32_t blockNumber = DEFAULT_BLK_NUM;
    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
    bool repeatStrideMode = false, strideSizeMode = false;
};

namespace DavsimLowering {

// What the API last put in the mask registers, which no instruction reads back.
struct MaskRegisters {
    uint64_t high = FULL_MASK, low = FULL_MASK;
    bool counting = false;
};
inline MaskRegisters maskRegisters;

inline void WriteMask(uint64_t high, uint64_t low) {
    ASCENDC_VECTOR_ONLY {
        maskRegisters.high = high;
        maskRegisters.low = low;
        set_vector_mask(high, low);
    }
}

inline void WriteMaskMode(bool counting) {
    maskRegisters.counting = counting;
    if (counting) set_mask_count();
    else set_mask_norm();
}

// A `mask` argument in either of its forms: so many leading lanes, or an array with a bit for each lane.
struct Mask {
    template <typename N, std::enable_if_t<std::is_convertible_v<N, uint64_t>, bool> = true>
    constexpr Mask(N count) : lanes(count) {}
    constexpr Mask(const uint64_t* words) : bits(words) {}

    uint64_t lanes = 0;
    const uint64_t* bits = nullptr;
};

constexpr uint64_t LowBits(uint64_t count) { return count >= 64 ? FULL_MASK : (1ULL << count) - 1; }

template <typename T, bool isSetMask = true>
inline void Apply(Mask mask) {
    if constexpr (!isSetMask) return;
    // Kernels pass arrays of one word for 32-bit types.
    else if (mask.bits != nullptr) WriteMask(PER_REPEAT<T> > 64 ? mask.bits[1] : 0, mask.bits[0]);
    // A number becomes bits even in counter mode, where those bits then count as a far larger number.
    else WriteMask(mask.lanes > 64 ? LowBits(mask.lanes - 64) : 0, LowBits(mask.lanes));
}

// The count forms of the API work in counter mode, and leave a full mask in normal mode behind.
inline void StartCounting(int64_t count) {
    ASCENDC_VECTOR_ONLY {
        WriteMaskMode(true);
        WriteMask(0, count);
    }
}

inline void StopCounting() {
    ASCENDC_VECTOR_ONLY {
        WriteMaskMode(false);
        WriteMask(FULL_MASK, FULL_MASK);
    }
}

ASCENDC_OUTLINED void ScreenRepeats(ASCENDC_PIECE_PARAMETERS, int argument, int64_t repeats, int64_t blockStride,
                                    int64_t repeatStride, int64_t perRepeat, int64_t perBlock) {
    const MaskRegisters& mask = maskRegisters;
    int64_t lanes = mask.high ? 128 - __builtin_clzll(mask.high) : 64 - __builtin_clzll(mask.low | 1);
    if (mask.counting) {
        repeats = Units(mask.low, perRepeat);
        lanes = repeatStride < 8 * blockStride && repeats > 1 ? perRepeat : mask.low - (repeats - 1) * perRepeat;
    }
    const int64_t blocks = Span(Units(Least(lanes, perRepeat), perBlock), blockStride, 1);
    Screen(address, length, start, bytes, handle, position, argument,
           Span(repeats, repeatStride, blocks) * ONE_BLK_SIZE);
}

// An operand of a masked instruction, whose repeats have as many lanes as fit in 256 bytes of `Lane`.
template <typename Lane, typename As = void, typename T>
inline auto* Strided(const LocalTensor<T>& tensor, int argument, int64_t repeats, int64_t blockStride,
                     int64_t repeatStride) {
    ScreenRepeats(ASCENDC_PIECES(tensor.address_), argument, repeats, blockStride, repeatStride, PER_REPEAT<Lane>,
                  PER_BLOCK<T>);
    return reinterpret_cast<std::conditional_t<std::is_void_v<As>, Stored<T>, As>*>(tensor.GetPhyAddr());
}

// The repeat stride that makes a tensor of T contiguous, beside operands of type U.
template <typename T, typename U> constexpr uint8_t DENSE = 8 * BITS<T> / BITS<Wider<T, U>>;
template <typename T, typename U> constexpr UnaryRepeatParams DENSE_UNARY{1, 1, DENSE<T, U>, DENSE<U, T>};
template <typename T, typename U>
constexpr BinaryRepeatParams DENSE_BINARY{1, 1, 1, DENSE<T, U>, DENSE<U, T>, DENSE<U, T>};

}  // namespace DavsimLowering

/// SetMaskCount, SetMaskNorm, SetVectorMask, ResetMask: set the mask outside a call
inline void SetMaskCount() { DavsimLowering::WriteMaskMode(true); }
inline void SetMaskNorm() { DavsimLowering::WriteMaskMode(false); }
inline void ResetMask() { DavsimLowering::WriteMask(FULL_MASK, FULL_MASK); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
inline void SetVectorMask(uint64_t high, uint64_t low) { DavsimLowering::WriteMask(high, low); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
inline void SetVectorMask(int32_t length) {
    using namespace DavsimLowering;
    if constexpr (mode == MaskMode::COUNTER) WriteMask(0, length);
    else Apply<T>(length);
}

}  // namespace AscendC
