// Comparing and selecting
#pragma once

namespace AscendC {

#define ASCENDC_BY_COMPARISON(stem, ...)                                                                  \
    if (mode == CMPMODE::EQ) stem##_eq(__VA_ARGS__);                                                      \
    else if constexpr (__is_same(T, int32_t)) DavsimLowering::Refuse("can compare int32_t only for equality on A2 and A3"); \
    else if (mode == CMPMODE::NE) stem##_ne(__VA_ARGS__);                                                 \
    else if (mode == CMPMODE::LT) stem##_lt(__VA_ARGS__);                                                 \
    else if (mode == CMPMODE::LE) stem##_le(__VA_ARGS__);                                                 \
    else if (mode == CMPMODE::GT) stem##_gt(__VA_ARGS__);                                                 \
    else stem##_ge(__VA_ARGS__)

namespace DavsimLowering {

// Comparisons into memory ignore the mask.
template <typename T>
inline T* Unmasked(const LocalTensor<T>& tensor, int argument, int64_t repeats, int64_t blockStride,
                   int64_t repeatStride) {
    return Operand(tensor, argument, Span(repeats, repeatStride, Span(8, blockStride, 1)) * ONE_BLK_SIZE);
}

// Calls `compare(first element, first byte of the result, repeats)` over the whole repeats of `count` elements.
template <typename T, typename F>
inline void CompareCounted(uint32_t count, F compare) {
    constexpr int64_t lanes = PER_REPEAT<T>, most = 252;  // So that each part's result starts on a block.
    ASCENDC_VECTOR_ONLY {
        if (count % lanes != 0) Report(Fault::ROUNDED_DOWN, Hardware::GM, 0, count, count - count % lanes);
        for (int64_t done = 0; done < count / lanes; done += most)
            compare(done * lanes, done * lanes / 8, Least(most, count / lanes - done));
    }
}

// Puts a word in the compare-mask register, by way of 32 copies in the API's scratch. `Select` by count has switched
// to counter mode; its other forms take normal mode for granted.
template <typename W>
inline void WriteCmpMask(W word, bool byCount) {
    constexpr int COPIES = 32;
    const auto scratch = Scratch<W>();
    WriteMask(0, byCount ? COPIES : LowBits(COPIES));
    Duplicate<W, false>(scratch, word, 0, 1, 1, 8);
    PipeBarrier<PIPE_V>();
    set_cmpmask(OperandAs<void>(scratch, -1, 16));
    PipeBarrier<PIPE_V>();
}

template <typename U>
inline void PointAtBits(const LocalTensor<U>& bits, SELMODE mode, bool byCount) {
    if (mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) return Refuse("in VSEL_TENSOR_SCALAR_MODE takes a scalar as src1");
    if (mode == SELMODE::VSEL_TENSOR_TENSOR_MODE) return WriteCmpMask<uint32_t>(bits.GetPhyAddr(), byCount);
    set_cmpmask(OperandAs<void>(bits, 1, 16));
    PipeBarrier<PIPE_V>();
}

// `vsel` only moves elements, so the types of one width share an instruction.
template <typename T> using Selected = std::conditional_t<sizeof(T) == 2, half, float>;

template <typename T>
inline void Choose(const LocalTensor<T>& dst, const LocalTensor<T>& src0, int argument, void* src1, SELMODE mode,
                   int64_t repeats, const BinaryRepeatParams& p) {
    if constexpr (SupportType<T, half, float>())
        vsel(Strided<T>(dst, 0, repeats, p.dstBlkStride, p.dstRepStride),
             Strided<T>(src0, argument, repeats, p.src0BlkStride, p.src0RepStride), src1, ASCENDC_BINARY_STRIDES,
             static_cast<int64_t>(mode));
    else Refuse("does not take this type on A2 and A3, only half and float; use ReinterpretCast");
}

template <typename T, typename U>
inline void ChooseOrScalar(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
                           SELMODE mode, int64_t repeats, const BinaryRepeatParams& p) {
    const int64_t lanes = maskRegisters.counting ? maskRegisters.low : repeats * PER_REPEAT<T>;
    Choose(dst, src0, 2, OperandAs<void>(bits, 1, Units(lanes, 8)), mode, repeats, p);
}

// A scalar of a type that `Choose` will refuse may have any size.
template <typename T> using ScalarWord = Word<Selected<T>>;

}  // namespace DavsimLowering

/// Compare, Compares, CompareScalar: a bit for each lane, for half and float, and for equality of int32_t. Those into
/// memory neither use nor set the mask
template <typename T, typename U, bool isSetMask = true>
inline void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
                    DavsimLowering::Mask, int64_t repeats, const BinaryRepeatParams& p) {
    ASCENDC_TYPES(Compare, T, half, float, int32_t);
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        auto* bits = OperandAs<uint8_t>(dst, 0, repeats * PER_REPEAT<T> / 8);
        T* a = Unmasked(src0, 1, repeats, p.src0BlkStride, p.src0RepStride);
        T* b = Unmasked(src1, 2, repeats, p.src1BlkStride, p.src1RepStride);
        ASCENDC_BY_COMPARISON(vcmpv, bits, a, b, ASCENDC_BINARY_STRIDES);
    }
}
template <typename T, typename U>
inline void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
                    uint32_t count) {
    DavsimLowering::CompareCounted<T>(count, [&](int64_t first, int64_t byte, int64_t repeats) {
        Compare<T, U, false>(dst[byte / sizeof(U)], src0[first], src1[first], mode, 0, repeats, {});
    });
}

// Into the compare-mask register.
template <typename T, bool isSetMask = true>
inline void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, DavsimLowering::Mask mask,
                    const BinaryRepeatParams& p) {
    ASCENDC_TYPES(Compare, T, half, float);
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        constexpr int64_t repeats = 1;
        Apply<T, isSetMask>(mask);
        T *a = Strided<T>(src0, 0, 1, p.src0BlkStride, 0), *b = Strided<T>(src1, 1, 1, p.src1BlkStride, 0);
        ASCENDC_BY_COMPARISON(vcmp, a, b, ASCENDC_BINARY_STRIDES);
    }
}

#define ASCENDC_COMPARE_SCALAR(Name)                                                                     \
    template <typename T, typename U, bool isSetMask = true>                                             \
    inline void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, const T scalar, CMPMODE mode, \
                     DavsimLowering::Mask, int64_t repeats, const UnaryRepeatParams& p) {                      \
        ASCENDC_TYPES(Name, T, half, float, int32_t);                                                    \
        using namespace DavsimLowering;                                                                        \
        ASCENDC_VECTOR_ONLY {                                                                            \
            auto* bits = OperandAs<uint8_t>(dst, 0, repeats * PER_REPEAT<T> / 8);                        \
            T* a = Unmasked(src, 1, repeats, p.srcBlkStride, p.srcRepStride);                            \
            ASCENDC_BY_COMPARISON(vcmpvs, bits, a, scalar, ASCENDC_UNARY_STRIDES);                       \
        }                                                                                                \
    }                                                                                                    \
    template <typename T, typename U>                                                                    \
    inline void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, const T scalar, CMPMODE mode, \
                     uint32_t count) {                                                                   \
        DavsimLowering::CompareCounted<T>(count, [&](int64_t first, int64_t byte, int64_t repeats) {           \
            Name<T, U, false>(dst[byte / sizeof(U)], src[first], scalar, mode, 0, repeats, {});          \
        });                                                                                              \
    }
ASCENDC_COMPARE_SCALAR(Compares)
ASCENDC_COMPARE_SCALAR(CompareScalar)
#undef ASCENDC_COMPARE_SCALAR
#undef ASCENDC_BY_COMPARISON

ASCENDC_OPERATOR(==, Compare(dst, src0, src1, CMPMODE::EQ, src0.GetSize()))
ASCENDC_OPERATOR(!=, Compare(dst, src0, src1, CMPMODE::NE, src0.GetSize()))
ASCENDC_OPERATOR(<, Compare(dst, src0, src1, CMPMODE::LT, src0.GetSize()))
ASCENDC_OPERATOR(<=, Compare(dst, src0, src1, CMPMODE::LE, src0.GetSize()))
ASCENDC_OPERATOR(>, Compare(dst, src0, src1, CMPMODE::GT, src0.GetSize()))
ASCENDC_OPERATOR(>=, Compare(dst, src0, src1, CMPMODE::GE, src0.GetSize()))

/// GetCmpMask, SetCmpMask: the compare-mask register
template <typename T>
inline void GetCmpMask(const LocalTensor<T>& dst) {
    ASCENDC_VECTOR_ONLY get_cmpmask(DavsimLowering::OperandAs<void>(dst, 0, 16));
}
template <typename T>
inline void SetCmpMask(const LocalTensor<T>& src) {
    ASCENDC_VECTOR_ONLY set_cmpmask(DavsimLowering::OperandAs<void>(src, 0, 16));
}

/// Select: for half and float, in all three modes. A mask argument is always set, whatever `isSetMask` says
template <typename T, typename U, bool isSetMask = true>
inline void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
                   const LocalTensor<T>& src1, SELMODE mode, DavsimLowering::Mask mask, int64_t repeats,
                   const BinaryRepeatParams& p) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        PointAtBits(selMask, mode, false);
        Apply<T>(mask);
        Choose(dst, src0, 2, Strided<T>(src1, 3, repeats, p.src1BlkStride, p.src1RepStride), mode, repeats, p);
    }
}
template <typename T, typename U, bool isSetMask = true>
inline void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, T src1,
                   SELMODE mode, DavsimLowering::Mask mask, int64_t repeats, const BinaryRepeatParams& p) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        WriteCmpMask<ScalarWord<T>>(BitsOf(src1), false);
        Apply<T>(mask);
        ChooseOrScalar(dst, selMask, src0, mode, repeats, p);
    }
}
template <typename T, typename U>
inline void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
                   const LocalTensor<T>& src1, SELMODE mode, uint32_t count) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        SetMaskCount();
        PointAtBits(selMask, mode, true);
        WriteMask(0, count);
        Choose(dst, src0, 2, Strided<T>(src1, 3, 1, 1, 8), mode, 1, {});
        PipeBarrier<PIPE_V>();
        StopCounting();
    }
}
template <typename T, typename U>
inline void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, T src1,
                   SELMODE mode, uint32_t count) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY {
        SetMaskCount();
        WriteCmpMask<ScalarWord<T>>(BitsOf(src1), true);
        WriteMask(0, count);
        ChooseOrScalar(dst, selMask, src0, mode, 1, {});
        StopCounting();
    }
}

// These two take the mask and the compare-mask register as they are.
template <typename T, typename U>
inline void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
                   int64_t repeats, const BinaryRepeatParams& p) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY ChooseOrScalar(dst, selMask, src0, SELMODE::VSEL_TENSOR_SCALAR_MODE, repeats, p);
}
template <typename T, SELMODE mode>
inline void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t repeats,
                   const BinaryRepeatParams& p) {
    using namespace DavsimLowering;
    ASCENDC_VECTOR_ONLY Choose(dst, src0, 1, Strided<T>(src1, 2, repeats, p.src1BlkStride, p.src1RepStride), mode,
                               repeats, p);
}

/// GatherMask, GetGatherMaskRemainCount, GatherMaskParams, GatherMaskMode: keep the elements that a pattern or a
/// tensor of bits picks
struct GatherMaskParams {
    constexpr GatherMaskParams() {}
    constexpr GatherMaskParams(uint8_t blockStride, uint16_t repeats, uint16_t src0Repeat, uint8_t src1Repeat)
        : src0BlockStride(blockStride),
          repeatTimes(repeats),
          src0RepeatStride(src0Repeat),
          src1RepeatStride(src1Repeat) {}
    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0, src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

namespace DavsimLowering {

// Leaves `count` behind as the bits of a mask in normal mode.
template <typename T>
inline void Keep(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint64_t bitsAddress, int pattern, bool counting,
                 uint32_t count, const GatherMaskParams& p) {
    ASCENDC_MOVES_WORDS(T) {
        const int64_t lanes = counting ? count : PER_REPEAT<T>;
        const int64_t blocks =
            Span(p.repeatTimes, p.src0RepeatStride, Span(Units(lanes, PER_BLOCK<T>), p.src0BlockStride, 1));
        const int64_t kept = Units(lanes, pattern == 0 || pattern == 7 ? 1 : pattern <= 2 ? 2 : 4) * p.repeatTimes;
        WriteMaskMode(counting);
        WriteMask(0, count);
        vreducev2(OperandAs<Word<T>>(dst, 0, Bytes<T>(kept)), OperandAs<Word<T>>(src, 1, blocks * ONE_BLK_SIZE),
                  reinterpret_cast<Word<T>*>(bitsAddress), p.repeatTimes, p.src0BlockStride, pattern,
                  p.src0RepeatStride, p.src1RepeatStride);
        SetMaskNorm();
    }
}

}  // namespace DavsimLowering

// The count is read with no flag, so it orders nothing else.
inline int64_t GetGatherMaskRemainCount() {
    if ASCEND_IS_AIC return 0;
    return get_rsvd_cnt();
}

template <typename T, typename U, GatherMaskMode = defaultGatherMaskMode>
inline void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& bits, bool counting,
                       uint32_t mask, const GatherMaskParams& params, uint64_t& kept) {
    ASCENDC_TYPES(A tensor of bits for GatherMask, U, uint16_t, uint32_t);
    DavsimLowering::Keep(dst, src, bits.GetPhyAddr(), 0, counting, mask, params);
    kept = GetGatherMaskRemainCount();
}
template <typename T, GatherMaskMode = defaultGatherMaskMode>
inline void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool counting,
                       uint32_t mask, const GatherMaskParams& params, uint64_t& kept) {
    DavsimLowering::Keep(dst, src, 0, pattern, counting, mask, params);
    kept = GetGatherMaskRemainCount();
}

}  // namespace AscendC
