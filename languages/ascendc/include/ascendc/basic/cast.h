// Casts
#pragma once

namespace AscendC {

namespace DavsimLowering {

#define ASCENDC_FROM(Src, Dst) else if constexpr (__is_same(U, Src) && __is_same(T, Dst))
#define ASCENDC_MODE(name, intrinsic) \
    if (mode == RoundMode::CAST_##name) return intrinsic(dst, src, ASCENDC_UNARY_STRIDES), true;
#define ASCENDC_ROUNDINGS(stem)                                                                \
    ASCENDC_MODE(RINT, stem##r) ASCENDC_MODE(FLOOR, stem##f) ASCENDC_MODE(CEIL, stem##c)       \
    ASCENDC_MODE(ROUND, stem##a) ASCENDC_MODE(TRUNC, stem##z)
#define ASCENDC_ALL_MODES(stem) ASCENDC_MODE(NONE, stem) ASCENDC_ROUNDINGS(stem)

// False if the chip has no such conversion.
template <typename T, typename U>
inline bool Convert(Stored<T>* dst, Stored<U>* src, RoundMode mode, int64_t repeats, const UnaryRepeatParams& p) {
    if constexpr (__is_same(U, int32_t) && __is_same(T, half)) return vconv_deq(dst, src, ASCENDC_UNARY_STRIDES), true;
    ASCENDC_FROM(int4b_t, half) { ASCENDC_MODE(NONE, vconv_s42f16) }
    ASCENDC_FROM(int8_t, half) { ASCENDC_MODE(NONE, vconv_s82f16) }
    ASCENDC_FROM(uint8_t, half) { ASCENDC_MODE(NONE, vconv_u82f16) }
    ASCENDC_FROM(int16_t, half) { ASCENDC_ALL_MODES(vconv_s162f16) }
    ASCENDC_FROM(int16_t, float) { ASCENDC_MODE(NONE, vconv_s162f32) }
    ASCENDC_FROM(half, int4b_t) { ASCENDC_ALL_MODES(vconv_f162s4) }
    ASCENDC_FROM(half, int8_t) { ASCENDC_ALL_MODES(vconv_f162s8) }
    ASCENDC_FROM(half, uint8_t) { ASCENDC_ALL_MODES(vconv_f162u8) }
    ASCENDC_FROM(half, int16_t) { ASCENDC_ROUNDINGS(vconv_f162s16) }
    ASCENDC_FROM(half, int32_t) { ASCENDC_ROUNDINGS(vconv_f162s32) }
    ASCENDC_FROM(half, float) { ASCENDC_MODE(NONE, vconv_f162f32) }
    ASCENDC_FROM(bfloat16_t, int32_t) { ASCENDC_ROUNDINGS(vconv_bf162s32) }
    ASCENDC_FROM(bfloat16_t, float) { ASCENDC_MODE(NONE, vconv_bf162f32) }
    ASCENDC_FROM(int32_t, int16_t) { ASCENDC_MODE(NONE, vconv_s322s16) }
    ASCENDC_FROM(int32_t, float) { ASCENDC_ALL_MODES(vconv_s322f32) }
    ASCENDC_FROM(int32_t, int64_t) { ASCENDC_MODE(NONE, vconv_s322s64) }
    ASCENDC_FROM(float, int16_t) { ASCENDC_ROUNDINGS(vconv_f322s16) }
    ASCENDC_FROM(float, half) { ASCENDC_ALL_MODES(vconv_f322f16) ASCENDC_MODE(ODD, vconv_f322f16o) }
    ASCENDC_FROM(float, bfloat16_t) { ASCENDC_ROUNDINGS(vconv_f322bf16) }
    ASCENDC_FROM(float, int32_t) { ASCENDC_ROUNDINGS(vconv_f322s32) }
    ASCENDC_FROM(float, float) { ASCENDC_ROUNDINGS(vconv_f322f32) }
    ASCENDC_FROM(float, int64_t) { ASCENDC_ROUNDINGS(vconv_f322s64) }
    ASCENDC_FROM(int64_t, int32_t) { ASCENDC_MODE(NONE, vconv_s642s32) }
    ASCENDC_FROM(int64_t, float) { ASCENDC_ROUNDINGS(vconv_s642f32) }
    return false;
}

#undef ASCENDC_FROM
#undef ASCENDC_MODE
#undef ASCENDC_ROUNDINGS
#undef ASCENDC_ALL_MODES

constexpr uint64_t DeqWord(float scale, int16_t offset, bool isSigned) {
    return BitsOf(scale) | (offset & 0x1FFULL) << 37 | uint64_t{isSigned} << 46;
}

}  // namespace DavsimLowering

/// Cast: every pair of types and rounding mode that A2 has. Any other is refused if the call is reached
template <typename T, typename U, bool isSetMask = true>
inline void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode, DavsimLowering::Mask mask,
                 int64_t repeats, const UnaryRepeatParams& p) {
    using Lane = DavsimLowering::Wider<T, U>;
    ASCENDC_VECTOR_ONLY {
        DavsimLowering::Apply<Lane, isSetMask>(mask);
        if (!DavsimLowering::Convert<T, U>(ASCENDC_UNARY_OPERANDS(Lane), mode, repeats, p))
            DavsimLowering::Refuse("does not take this pair of types with this RoundMode on A2 and A3");
    }
}
template <typename T, typename U>
inline void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& mode, uint32_t count) {
    ASCENDC_COUNTED(true, Cast<T, U, false>(dst, src, mode, 0, 1, DavsimLowering::DENSE_UNARY<T, U>));
}

/// SetDeqScale, VdeqInfo, CastDequant, CastDeq, AddDeqRelu: casts with a scale
struct VdeqInfo {
    VdeqInfo() = default;
    VdeqInfo(const float scales[16], const int16_t offsets[16], const bool signs[16]) {
        for (int i = 0; i < 16; i++) vdeqScale[i] = scales[i], vdeqOffset[i] = offsets[i], vdeqSignMode[i] = signs[i];
    }
    float vdeqScale[16] = {};
    int16_t vdeqOffset[16] = {};
    bool vdeqSignMode[16] = {};
};

inline void SetDeqScale(half scale) { ASCENDC_VECTOR_ONLY set_deqscale(scale); }
inline void SetDeqScale(float scale, int16_t offset, bool isSigned) {
    ASCENDC_VECTOR_ONLY set_deqscale(DavsimLowering::DeqWord(scale, offset, isSigned));
}
template <typename T>
inline void SetDeqScale(const LocalTensor<T>& table, const VdeqInfo& info) {
    ASCENDC_VECTOR_ONLY {
        for (int i = 0; i < 16; i++)
            table.SetValue(i, DavsimLowering::DeqWord(info.vdeqScale[i], info.vdeqOffset[i], info.vdeqSignMode[i]));
        set_deqscale(table.GetPhyAddr() / ONE_BLK_SIZE);
    }
}

#define ASCENDC_CAST_DEQUANT(Name)                                                                                  \
    template <typename T, typename U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true>           \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, DavsimLowering::Mask mask, int64_t repeats,    \
                     const UnaryRepeatParams& p) {                                                                  \
        ASCENDC_TYPES(Name, U, int16_t, int32_t);                                                                   \
        ASCENDC_VECTOR_ONLY {                                                                                       \
            DavsimLowering::Apply<U, isSetMask>(mask);                                                                    \
            if constexpr (sizeof(U) == 4)                                                                           \
                vconv_deq(ASCENDC_UNARY_OPERANDS(U), ASCENDC_UNARY_STRIDES);                                        \
            else if constexpr (isVecDeq && halfBlock)                                                               \
                vconv_vdeqs162b8h(ASCENDC_UNARY_OPERANDS(U), ASCENDC_UNARY_STRIDES);                                \
            else if constexpr (isVecDeq)                                                                            \
                vconv_vdeqs162b8l(ASCENDC_UNARY_OPERANDS(U), ASCENDC_UNARY_STRIDES);                                \
            else if constexpr (halfBlock)                                                                           \
                vconv_deqs162b8h(ASCENDC_UNARY_OPERANDS(U), ASCENDC_UNARY_STRIDES);                                 \
            else                                                                                                    \
                vconv_deqs162b8l(ASCENDC_UNARY_OPERANDS(U), ASCENDC_UNARY_STRIDES);                                 \
        }                                                                                                           \
    }                                                                                                               \
    template <typename T, typename U, bool isVecDeq = true, bool halfBlock = true>                                  \
    inline void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count) {                        \
        ASCENDC_COUNTED(true,                                                                                       \
                        Name<T, U, false, isVecDeq, halfBlock>(dst, src, 0, 1, {1, 1, sizeof(U) == 4 ? 4 : 8, 8})); \
    }
ASCENDC_CAST_DEQUANT(CastDequant)
ASCENDC_CAST_DEQUANT(CastDeq)
#undef ASCENDC_CAST_DEQUANT

// It overwrites both its sources with intermediate results.
template <bool isSetMask = true>
inline void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0, const LocalTensor<int32_t>& src1,
                       DavsimLowering::Mask mask, int64_t repeats, const BinaryRepeatParams& p) {
    using namespace DavsimLowering;
    constexpr int64_t most = TMP_UB_SIZE / ONE_REPEAT_BYTE_SIZE, lanes = PER_REPEAT<int32_t>;
    const auto sums = Scratch<int32_t>();
    Apply<int32_t, isSetMask>(mask);
    const MaskRegisters given = maskRegisters;
    if (given.counting) repeats = Units(given.low, lanes);
    for (int64_t done = 0; done < repeats; done += most) {
        const int64_t now = Least(most, repeats - done);
        const auto out = dst[done * p.dstRepStride * PER_BLOCK<half>];
        const auto first = src0[done * p.src0RepStride * 8], second = src1[done * p.src1RepStride * 8];
        const auto scaled = second.ReinterpretCast<half>();
        if (given.counting) WriteMask(0, Least(most * lanes, given.low - done * lanes));
        Add<int32_t, false>(sums, first, second, 0, now,
                            {1, p.src0BlkStride, p.src1BlkStride, 8, p.src0RepStride, p.src1RepStride});
        PipeBarrier<PIPE_V>();
        Cast<float, int32_t, false>(first.ReinterpretCast<float>(), sums, RoundMode::CAST_NONE, 0, now, {});
        PipeBarrier<PIPE_V>();
        Cast<half, int32_t, false>(scaled, sums, RoundMode::CAST_NONE, 0, now, {1, 1, 4, 8});
        PipeBarrier<PIPE_V>();
        // In counter mode a repeat of halves has twice the lanes, so it steps over two repeats of the cast.
        const uint8_t steps = given.counting ? 2 : 1;
        if (!given.counting) WriteMask(0, given.low);
        Relu<half, false>(out, scaled, 0, now,
                          UnaryRepeatParams(p.dstBlkStride, 1, steps * p.dstRepStride, steps * 4));
        PipeBarrier<PIPE_V>();
    }
    WriteMask(given.high, given.low);
}
template <typename T, typename U, bool isSetMask = true>
inline void AddDeqRelu(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
                       DavsimLowering::Mask mask, int64_t repeats, const BinaryRepeatParams& p) {
    AddDeqRelu<isSetMask>(dst, src0, src1, mask, repeats, p);
}
template <typename = half, typename = int32_t>
inline void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0, const LocalTensor<int32_t>& src1,
                       const int32_t& count) {
    ASCENDC_COUNTED(true, AddDeqRelu<false>(dst, src0, src1, 0, 1, DavsimLowering::DENSE_BINARY<half, int32_t>));
}

}  // namespace AscendC
